#include "analysis/locks/locks.h"

#include "analysis/locks/blame.h"
#include "analysis/path/parts.h"
#include "analysis/path/sentences.h"
#include "base/memory.h"

#define MAX_ALIGNED_LABEL 120

// The waiters or the holders of a lock that have one name and one stack.
struct lock_user {
    uint32_t lock;
    uint32_t rank; // The lock's rank, once it is known.
    const char *thread, *function, *callers, *stack;
    bool is_own; // As in a wait_place.
    struct wait_sum sum;
};

struct lock_users {
    VECTOR(struct lock_user) all;
    struct id_map numbers, keys;
};

struct lock_row {
    uint32_t lock;
    struct wait_sum sum;
    const struct lock_user *waiter, *holder; // The ones with the most time, or NULL.
    const struct path_row *doing;            // What the holders did for the most time, or NULL.
};

struct report {
    struct contention contention;
    struct lock_users waiters, holders;
    struct path_rows holding;
    VECTOR(struct lock_row) rows; // The most time first.
    struct id_vector ranks;       // By lock.
    struct lock_limits limits;
    bool whole_stacks;
};

static void lock_users_deinit(struct lock_users *lock_users)
{
    vector_deinit(&lock_users->all);
    id_map_deinit(&lock_users->numbers);
    id_map_deinit(&lock_users->keys);
}

static void report_deinit(struct report *report)
{
    lock_users_deinit(&report->waiters);
    lock_users_deinit(&report->holders);
    path_rows_deinit(&report->holding);
    vector_deinit(&report->rows);
    vector_deinit(&report->ranks);
    contention_deinit(&report->contention);
}

static void sum_add(struct wait_sum *sum, struct wait_sum more)
{
    sum->count += more.count;
    sum->ns += more.ns;
    sum->max_ns = maximum(sum->max_ns, more.max_ns);
}

static struct lock_user lock_user_at(struct report *report, uint32_t lock, uint32_t thread,
                                     const struct span *span)
{
    struct causes *causes = &report->contention.schedule.causes;
    const struct wait_place *place =
        &wait_groups_place(&causes->places, causes->model, span)->place;
    struct lock_user lock_user = {lock,
                                  .thread =
                                      thread ? causes->model->threads.items[thread].name : NULL,
                                  place->function,
                                  place->callers,
                                  report->limits.joins_stacks ? place->callers : place->stack,
                                  place->is_own};
    if (causes->contended_locks.items[lock].is_kernels) {
        lock_user.function = kernel_function_of(causes->model, span->stack) ?: place->function;
        lock_user.callers = place->function;
        lock_user.is_own = lock_user.function;
    }
    return lock_user;
}

static void lock_users_add(struct lock_users *lock_users, struct lock_user lock_user,
                           struct wait_sum sum)
{
    uint32_t key = id_map_number(&lock_users->keys, lock_user.lock, (uintptr_t)lock_user.thread);
    key =
        id_map_number(&lock_users->keys, key + (UINT32_C(1) << 31), (uintptr_t)lock_user.function);
    uint32_t number = id_map_number(&lock_users->numbers, key, (uintptr_t)lock_user.stack);
    if (number > lock_users->all.count)
        vector_push(&lock_users->all, lock_user);
    sum_add(&lock_users->all.items[number - 1].sum, sum);
}

static void find_waiters(struct report *report)
{
    struct schedule *schedule = &report->contention.schedule;
    for (uint32_t i = 0; i < report->contention.waits.count; i++) {
        const struct cause *cause = schedule_cause(schedule, i);
        struct wait_sum sum = report->contention.waits.items[i];
        if (!cause->contended || !sum.count)
            continue;
        struct span span = {.stack = cause->key.stack, cause->key.ending};
        lock_users_add(&report->waiters,
                       lock_user_at(report, cause->contended, cause->key.thread, &span), sum);
        struct lock_row *row = vector_slot(&report->rows, cause->contended);
        row->lock = cause->contended;
        sum_add(&row->sum, sum);
    }
}

static uint32_t asking_node(const struct model *model, uint32_t stack)
{
    uint32_t frame = find_asking_frame(model, stack, true);
    while (stack && model->stacks.items[stack].frame != frame)
        stack = model->stacks.items[stack].parent;
    return stack;
}

#define NO_CALLEE UINT32_MAX

// A function that ends with a tail call to unlock is missing from the stack of its release. Its
// call site is still there, and other stacks through that site show which function it calls.
static void find_callees(const struct contention *contention, struct id_map *ret)
{
    const struct model *model = contention->schedule.model;
    vector_for_each (blame, &contention->blames)
        *id_map_slot(ret, 0, asking_node(model, blame->stack)) = NO_CALLEE;
    for (uint32_t node = 1; ret->count && node < model->stacks.count; node++) {
        uint32_t parent = model->stacks.items[node].parent;
        if (parent && id_map_get(ret, 0, parent) == NO_CALLEE && asking_node(model, node) == node &&
            model->modules.items[model_leaf_frame(model, node)->module].kind == MODULE_BINARY)
            *id_map_slot(ret, 0, parent) = node;
    }
}

static void find_holders(struct report *report)
{
    struct schedule *schedule = &report->contention.schedule;
    CLEANUP(id_map_deinit) struct id_map callees = {0};
    find_callees(&report->contention, &callees);
    const struct model *model = schedule->model;
    vector_for_each (blame, &report->contention.blames) {
        struct lock_user lock_user =
            lock_user_at(report, blame->lock, blame->holder, &(struct span){.stack = blame->stack});
        uint32_t callee = id_map_get(&callees, 0, asking_node(model, blame->stack));
        if (callee != NO_CALLEE && lock_user.is_own &&
            !schedule->causes.contended_locks.items[blame->lock].is_kernels) {
            lock_user.callers = lock_user.function;
            lock_user.function =
                model->functions.items[model_leaf_frame(model, callee)->function].name;
        }
        lock_users_add(&report->holders, lock_user, (struct wait_sum){.ns = blame->ns});
    }
}

static int compare_locks(const void *left, const void *right)
{
    const struct lock_row *a = left, *b = right;
    return three_way(b->sum.ns, a->sum.ns) ?: three_way(a->lock, b->lock);
}

static int compare_lock_users(const void *left, const void *right)
{
    const struct lock_user *a = left, *b = right;
    return three_way(a->rank, b->rank) ?: three_way(b->sum.ns, a->sum.ns)
        ?: strcmp(a->thread ?: "", b->thread ?: "") ?: strcmp(a->stack ?: "", b->stack ?: "");
}

static void sort_lock_users(const struct report *report, struct lock_users *lock_users)
{
    vector_for_each (lock_user, &lock_users->all)
        lock_user->rank = report->ranks.items[lock_user->lock];
    vector_sort(&lock_users->all, compare_lock_users);
}

static void put_in_order(struct report *report)
{
    vector_retain(row, &report->rows, row->lock);
    vector_sort(&report->rows, compare_locks);
    vector_slot(&report->ranks, report->contention.schedule.causes.contended_locks.count);
    for (uint32_t rank = 0; rank < report->rows.count; rank++)
        report->ranks.items[report->rows.items[rank].lock] = rank;
    sort_lock_users(report, &report->waiters);
    sort_lock_users(report, &report->holders);
    path_rows_sort(&report->holding);
    struct lock_row *rows = report->rows.items;
    vector_for_each (lock_user, &report->waiters.all)
        rows[lock_user->rank].waiter = rows[lock_user->rank].waiter ?: lock_user;
    vector_for_each (lock_user, &report->holders.all)
        rows[lock_user->rank].holder = rows[lock_user->rank].holder ?: lock_user;
    vector_for_each (doing, &report->holding.all) {
        struct lock_row *row = &rows[report->ranks.items[doing->lock]];
        row->doing = row->doing ?: doing;
    }
}

static void put_sum(struct table *table, struct wait_sum sum)
{
    table_ms(table, "wait_ms", 0, sum.ns);
    table_count(table, "count", 0, sum.count);
    table_ms(table, "max_ms", 0, sum.max_ns);
}

static void put_lock(struct table *table, const struct schedule *schedule,
                     const struct lock_row *row)
{
    const struct contended_lock *lock = &schedule->causes.contended_locks.items[row->lock];
    const struct lock_user *holder = row->holder;
    put_sum(table, row->sum);
    table_text_copy(table, "lock", COLUMN_LABEL, lock->label);
    table_text_copy(table, "kind", COLUMN_LABEL, lock->kind);
    table_id(table, "lock_number", COLUMN_HIDDEN, row->lock);
    table_id_if(table, "pid", COLUMN_HIDDEN, !lock->is_kernels, lock->pid);
    table_text_copy(table, "waiter_function", COLUMN_LABEL,
                    row->waiter ? row->waiter->function : NULL);
    table_text(table, "holder", COLUMN_LABEL, holder ? holder->thread : NULL);
    // Tail calls can leave a release nothing but the runtime's frames.
    const char *function = holder ? holder->function : NULL;
    if (holder && holder->thread && !holder->is_own && row->doing)
        function = row->doing->function ?: function;
    table_text_copy(table, "holder_function", COLUMN_LABEL, function);
    table_text(table, "meanwhile", COLUMN_HIDDEN,
               row->doing && holder && holder->thread
                   ? describe_path_row(schedule, row->doing, table->arena)
                   : NULL);
    table_end_row(table);
}

static void put_lock_user(struct table *table, const struct report *report,
                          const struct lock_user *lock_user, bool is_waiter)
{
    if (is_waiter)
        put_sum(table, lock_user->sum);
    else
        table_ms(table, "wait_ms", 0, lock_user->sum.ns);
    table_text_copy(table, "lock", COLUMN_LABEL | COLUMN_DITTO,
                    lock_label(&report->contention.schedule, lock_user->lock));
    table_id(table, "lock_number", COLUMN_HIDDEN, lock_user->lock);
    table_text(table, "thread", COLUMN_LABEL, lock_user->thread ?: UNKNOWN_NAME);
    table_text_copy(table, "function", COLUMN_LABEL, lock_user->function);
    table_text_copy(table, "callers",
                    report->whole_stacks ? COLUMN_HIDDEN : COLUMN_LABEL | COLUMN_CALLERS,
                    lock_user->callers);
    table_text_copy(table, "stack", report->whole_stacks ? COLUMN_FOOTNOTE : COLUMN_HIDDEN,
                    lock_user->stack);
    table_end_row(table);
}

// `place` is the row's index among the rows of its lock.
static bool is_shown(const struct report *report, struct table *table, uint32_t rank,
                     uint64_t place)
{
    const struct lock_limits *limits = &report->limits;
    bool fits = (!limits->locks_in_detail || rank < limits->locks_in_detail) &&
                (!limits->details || place < limits->details);
    table->omitted_rows += !fits;
    return fits;
}

// A lock without a name has a long label in the middle of its rows, which text would not pad to.
static void align_labels(struct table *table)
{
    size_t column = (size_t)table_find_column(table, "lock"), width = 0;
    for (size_t row = 0; row < table_row_count(table); row++)
        width = maximum(width, strlen(table_row(table, row)[column].text ?: ""));
    table->columns.items[column].width = (uint8_t)minimum(width, (size_t)MAX_ALIGNED_LABEL);
}

static void add_lock_users(const struct report *report, bool are_waiters, struct answer *answer)
{
    const struct lock_users *lock_users = are_waiters ? &report->waiters : &report->holders;
    struct table *table = answer_add_table(answer, are_waiters ? "waiters" : "holders");
    table->title = are_waiters ? "Waiters" : "Holders, where they released it";
    table->hidden = !lock_users->all.count;
    put_lock_user(table_blank_row(table), report, &(struct lock_user){0}, are_waiters);
    uint64_t place = 0;
    vector_for_each (lock_user, &lock_users->all) {
        place = lock_user > lock_users->all.items && lock_user[-1].lock == lock_user->lock
                    ? place + 1
                    : 0;
        if (is_shown(report, table, lock_user->rank, place))
            put_lock_user(table, report, lock_user, are_waiters);
    }
    align_labels(table);
}

static void put_doing(struct table *table, const struct schedule *schedule,
                      const struct path_row *row)
{
    table_ms(table, "ms", 0, row->ns[SIDE_CHOSEN]);
    table_text_copy(table, "lock", COLUMN_LABEL | COLUMN_DITTO, lock_label(schedule, row->lock));
    table_id(table, "lock_number", COLUMN_HIDDEN, row->lock);
    put_path_columns(table, schedule, row);
    table_end_row(table);
}

static void add_holding(const struct report *report, struct answer *answer)
{
    const struct schedule *schedule = &report->contention.schedule;
    struct table *table = answer_add_table(answer, "holding");
    table->title = "What holders did while others waited";
    table->hidden = !report->holding.all.count;
    put_doing(table_blank_row(table), schedule, &(struct path_row){0});
    AUTO_VECTOR struct moments order = {0};
    for (uint32_t i = 0; i < report->holding.all.count; i++)
        vector_push(&order, {report->ranks.items[report->holding.all.items[i].lock], .who = i});
    moments_put_in_order(&order);
    uint64_t place = 0;
    vector_for_each (item, &order) {
        place = item > order.items && item[-1].time_ns == item->time_ns ? place + 1 : 0;
        if (is_shown(report, table, (uint32_t)item->time_ns, place))
            put_doing(table, schedule, &report->holding.all.items[item->who]);
    }
    align_labels(table);
}

static struct wait_sum sum_all(const struct report *report)
{
    struct wait_sum sum = {0};
    vector_for_each (row, &report->rows)
        sum_add(&sum, row->sum);
    return sum;
}

static void leave_out_small_locks(struct report *report)
{
    struct lock_limits *limits = &report->limits;
    uint64_t total_ns = sum_all(report).ns, count = 1;
    while (count < report->rows.count &&
           percent_of(report->rows.items[count].sum.ns, total_ns) >= limits->least_percent)
        count++;
    limits->locks = minimum(limits->locks ?: count, count);
    limits->locks_in_detail = minimum(limits->locks_in_detail ?: count, count);
}

static void add_headlines(const struct report *report, struct answer *answer)
{
    struct wait_sum sum = sum_all(report);
    if (sum.count)
        answer_headline(answer, "Threads waited %s time%s for %s lock%s, %s in all.",
                        format_count(sum.count).text, plural(sum.count),
                        format_count(report->rows.count).text, plural(report->rows.count),
                        format_span(sum.ns).text);
    else if (schedule_lacks_stacks(&report->contention.schedule))
        answer_headline(answer, "The trace cannot tell which of its waits were for a lock.");
    else
        answer_headline(answer, "No thread waited for a lock.");
    if (report->contention.parked_ns)
        answer_headline(answer, "Another %s were idle, on condition variables, barriers and joins.",
                        format_span(report->contention.parked_ns).text);
}

bool trace_has_lock_waits(const struct model *model)
{
    return timeline_has_switches(model) || steps_are_defined(model, STEP_LOCK_TAKEN);
}

struct table *add_lock_tables(const struct selection *selection, struct lock_limits limits,
                              bool whole_stacks, struct answer *answer)
{
    CLEANUP(report_deinit)
    struct report report = {.holding.joins_threads = true, .limits = limits, whole_stacks};
    contention_init(&report.contention, selection);
    const struct schedule *schedule = &report.contention.schedule;
    find_waiters(&report);
    find_holders(&report);
    path_rows_add(&report.holding, &report.contention.holding, SIDE_CHOSEN);
    put_in_order(&report);
    leave_out_small_locks(&report);

    add_headlines(&report, answer);
    add_schedule_warnings(schedule, answer);
    struct table *table = answer_add_table(answer, "locks");
    table->title = "Locks";
    table->chart = (struct chart){"lock", {"wait_ms"}};
    table->hidden = !report.rows.count;
    put_lock(table_blank_row(table), schedule, &(struct lock_row){0});
    vector_for_each (row, &report.rows)
        put_lock(table, schedule, row);
    table_truncate(table, report.limits.locks);
    align_labels(table);
    add_lock_users(&report, true, answer);
    add_lock_users(&report, false, answer);
    add_holding(&report, answer);
    return answer->main_table = table;
}
