#include "analysis/waits/waits.h"

#include "base/numbers.h"
#include "base/text.h"
#include "model/deep_stacks.h"
#include "model/recorder.h"

struct tally {
    const struct model *model;
    bool has_wakeups;
    struct id_map thread_numbers;
    VECTOR(struct thread_times) threads;
    struct wait_groups waits;
};

static void tally_deinit(struct tally *tally)
{
    id_map_deinit(&tally->thread_numbers);
    vector_deinit(&tally->threads);
    wait_groups_deinit(&tally->waits);
}

static void add_span(struct tally *tally, const struct span *span)
{
    struct thread_times *times =
        vector_slot(&tally->threads, id_map_number(&tally->thread_numbers, span->thread, 0) - 1);
    thread_times_add(times, span);
    if (span->activity == ACTIVITY_BLOCKED)
        wait_groups_add(&tally->waits, tally->model, span);
}

// Sorts by running plus ready time, since on a whole machine most threads only sleep.
static int compare_threads(const void *left, const void *right)
{
    const struct thread_times *a = left, *b = right;
    return three_way(thread_lifetime_ns(b) - b->ns[ACTIVITY_BLOCKED],
                     thread_lifetime_ns(a) - a->ns[ACTIVITY_BLOCKED])
               ?: three_way(a->thread, b->thread);
}

static int compare_groups(const void *left, const void *right)
{
    const struct wait_group *a = left, *b = right;
    return three_way(b->total_ns, a->total_ns) ?: three_way(a->thread, b->thread) ?: three_way(b->count, a->count) ?: three_way(a->number, b->number);
}

static void put_thread(struct table *table, const struct model *model, uint32_t id)
{
    const struct model_thread *thread = &model->threads.items[id];
    table_text(table, "thread", COLUMN_LABEL, thread->name);
    table_id(table, "tid", 0, thread->tid);
    table_id(table, "pid", COLUMN_HIDDEN, model->processes.items[thread->process].pid);
}

static void put_times(struct table *table, const struct model *model,
                      const struct thread_times *times)
{
    static const char *const names[ACTIVITY_COUNT] = {"running_ms", "ready_ms", "blocked_ms"};
    put_thread(table, model, times->thread);
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        table_ms(table, names[activity], 0, times->ns[activity]);
    table_ms(table, "lifetime_ms", 0, thread_lifetime_ns(times));
    table_count(table, "waits", 0, times->waits);
    table_count(table, "preemptions", 0, times->preemptions);
    table_end_row(table);
}

static struct table *add_threads(const struct tally *tally, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "threads");
    table->title = "Threads";
    table->chart = (struct chart){"thread", {"running_ms", "ready_ms", "blocked_ms"}};
    put_times(table_blank_row(table), tally->model, &(struct thread_times){0});
    vector_for_each (times, &tally->threads)
        put_times(table, tally->model, times);
    return table;
}

// Thousands of threads can share a stack of kilobytes, so the answer has one copy of each text.
struct copies {
    struct arena *arena;
    struct id_map numbers;
    struct text_vector texts;
};

static const char *copy_once(struct copies *copies, const char *text)
{
    uint32_t number = id_map_number(&copies->numbers, 0, (uintptr_t)text);
    if (number > copies->texts.count)
        vector_push(&copies->texts, text ? arena_copy_text(copies->arena, text) : NULL);
    return copies->texts.items[number - 1];
}

static void put_waits(struct table *table, const struct tally *tally,
                      const struct wait_group *group, bool whole_stacks, struct copies *copies)
{
    const struct wait_place *place = &group->place;
    unsigned of_stack = tally->waits.any_stack ? COLUMN_LABEL : COLUMN_HIDDEN;
    put_thread(table, tally->model, group->thread);
    table_text(table, "reason", tally->waits.any_reason ? COLUMN_LABEL : COLUMN_HIDDEN,
               copy_once(copies, place->reason));
    table_text(table, "waker", tally->has_wakeups ? COLUMN_LABEL : COLUMN_HIDDEN,
               copy_once(copies, group->waker));
    table_text(table, "waker_kind", COLUMN_HIDDEN, copy_once(copies, group->waker_kind));
    table_id_if(table, "waker_tid", COLUMN_HIDDEN, group->waker_tid, group->waker_tid);
    table_text(table, "function", of_stack, copy_once(copies, place->function));
    table_text(table, "call", COLUMN_HIDDEN, copy_once(copies, place->call));
    table_text(table, "callers", whole_stacks ? COLUMN_HIDDEN : of_stack | COLUMN_CALLERS,
               copy_once(copies, place->callers));
    table_ms(table, "ms", 0, group->total_ns);
    table_count(table, "count", 0, group->count);
    table_ms(table, "max_ms", 0, group->max_ns);
    table_text(table, "stack", whole_stacks ? COLUMN_FOOTNOTE : COLUMN_HIDDEN,
               copy_once(copies, place->stack));
    table_end_row(table);
}

static struct table *add_waits(const struct tally *tally, bool whole_stacks, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "waits");
    table->title = "Blocked time";
    table->chart = (struct chart){tally->waits.any_stack ? "function" : "thread", {"ms"}};
    struct copies copies = {&answer->arena};
    put_waits(table_blank_row(table), tally, &(struct wait_group){0}, whole_stacks, &copies);
    vector_for_each (group, &tally->waits.groups)
        put_waits(table, tally, group, whole_stacks, &copies);
    id_map_deinit(&copies.numbers);
    vector_deinit(&copies.texts);
    return table;
}

static void add_headline(const struct tally *tally, struct answer *answer)
{
    uint64_t ns[ACTIVITY_COUNT] = {0};
    vector_for_each (times, &tally->threads)
        for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
            ns[activity] += times->ns[activity];
    answer_headline(answer, "%s thread%s: %s running, %s ready to run, %s blocked",
                    format_count(tally->threads.count).text, plural(tally->threads.count),
                    format_duration(ns[ACTIVITY_RUNNING]).text,
                    format_duration(ns[ACTIVITY_READY]).text,
                    format_duration(ns[ACTIVITY_BLOCKED]).text);
}

void add_switch_warnings(const struct model *model, struct answer *answer)
{
    uint64_t lost = 0, stackless = 0;
    vector_for_each (incident, &model->incidents) {
        if (incident->kind == INCIDENT_KERNEL_EVENTS_LOST ||
            incident->kind == INCIDENT_LOST_BY_PERF)
            lost += incident->count;
        if (incident->kind == INCIDENT_SWITCH_DETAILS_LOST)
            stackless += incident->count;
    }
    if (lost)
        answer_warn(answer, "a thread that switched while records were lost is counted as it was "
                            "last seen, so its split may be wrong; record with larger buffers");
    if (stackless)
        answer_warn(
            answer,
            "%s switches lost their stacks and reasons, though not their times; record with "
            "a larger --buffer",
            format_count(stackless).text);
    const char *cpus = model_property(model, PROPERTY_SWITCH_CPUS);
    if (cpus)
        answer_warn(answer,
                    "only some CPUs (%s) were recorded, so a thread that moved to another seems "
                    "not to have "
                    "run; record without -C",
                    cpus);
}

void add_wait_warnings(const struct model *model, bool lacks_stacks, struct answer *answer)
{
    if (!timeline_has_wakeups(model))
        answer_warn(
            answer,
            "the trace has no wake-ups, so the wait for a CPU after one counts as blocked; %s",
            advice_by_recorder(
                model,
                "as root, sudo kerntide record --profile waits adds the wakers, reasons and stacks",
                "record with: " RECORD_CPU_ON_WINDOWS));
    else if (lacks_stacks)
        answer_warn(answer, "the switches have no stacks, so functions and reasons are missing; %s",
                    advice_by_recorder(model, "record with --profile waits",
                                       "record with: " RECORD_CPU_ON_WINDOWS));
    add_switch_warnings(model, answer);
}

struct wait_tables add_wait_tables(const struct selection *selection, bool whole_stacks,
                                   struct answer *answer)
{
    const struct model *model = selection->model;
    CLEANUP(tally_deinit) struct tally tally = {model, timeline_has_wakeups(model)};
    CLEANUP(selected_spans_deinit) struct selected_spans spans;
    selected_spans_init(&spans, selection, &tally.waits.texts);
    for (const struct span *span; (span = selected_spans_next(&spans));)
        add_span(&tally, span);
    vector_sort(&tally.threads, compare_threads);
    vector_sort(&tally.waits.groups, compare_groups);
    add_headline(&tally, answer);
    add_wait_warnings(model, wait_groups_lack_stacks(&tally.waits), answer);
    if (tally.waits.any_shortened)
        answer_warn(answer, "there are so many deep stacks that some have " OMITTED_NAME
                            " for their middle, and share a row; kerntide report --source blocked "
                            "--tree has them whole");
    struct table *threads = add_threads(&tally, answer);
    return (struct wait_tables){threads, add_waits(&tally, whole_stacks, answer)};
}
