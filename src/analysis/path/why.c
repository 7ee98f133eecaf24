#include "analysis/path/why.h"

#include "analysis/path/chain.h"
#include "analysis/path/parts.h"
#include "analysis/path/sentences.h"
#include "base/memory.h"

struct why {
    const struct subject *subject;
    struct schedule schedule;
    struct path_rows rows;
    uint64_t total_ns[SIDE_COUNT];
    uint64_t counts[SIDE_COUNT];   // Of the spans.
    bool has_locks, has_processes; // `has_processes`: the rows' command lines differ.
};

struct thread_share {
    struct path_row row; // Only its thread.
    uint64_t ns[ACTIVITY_COUNT], total_ns;
};

static void why_deinit(struct why *why)
{
    path_rows_deinit(&why->rows);
    schedule_deinit(&why->schedule);
}

static void add_side(struct why *why, const struct subject_spans *spans, enum path_side side)
{
    CLEANUP(path_tally_deinit) struct path_tally tally = {&why->schedule};
    walk_sum_of_paths(&why->schedule, spans, path_tally_add, &tally);
    path_rows_add(&why->rows, &tally, side);
    why->total_ns[side] = tally.total_ns;
    why->counts[side] = spans->count;
}

static uint64_t mean_ns(const struct why *why, const uint64_t *ns, enum path_side side)
{
    return why->counts[side] ? ns[side] / why->counts[side] : 0;
}

static const char *describe_subject(const struct why *why, struct arena *arena)
{
    const struct subject *subject = why->subject;
    struct short_text total = format_span(why->total_ns[SIDE_CHOSEN]);
    if (!subject->is_sum) {
        const struct subject_span *span = subject->chosen.items;
        struct thread_names names = model_thread_names(why->schedule.model, span->thread);
        return arena_format(arena, "%s took %s on %s (tid %u), from %.6f s.", subject->description,
                            total.text, names.thread, names.tid, seconds(span->range.first_ns));
    }
    if (!subject->chosen.count)
        return "No instance is as slow as that.";
    AUTO_VECTOR struct buffer text = {0};
    buffer_printf(&text, "%s %s%s took %s, or %s each.", format_count(subject->chosen.count).text,
                  subject->description ?: "instance", plural(subject->chosen.count), total.text,
                  format_span(mean_ns(why, why->total_ns, SIDE_CHOSEN)).text);
    if (subject->usual_count)
        buffer_printf(&text, " The other %s took %s each", format_count(subject->usual_count).text,
                      format_span(mean_ns(why, why->total_ns, SIDE_USUAL)).text);
    if (subject->usual_count > subject->usual.count)
        buffer_printf(&text, ", going by %s of them", format_count(subject->usual.count).text);
    return arena_format(arena, "%s%s", buffer_text(&text), subject->usual_count ? "." : "");
}

static void add_sentences(const struct why *why, struct answer *answer)
{
    AUTO_VECTOR struct text_vector sentences = {0};
    vector_push(&sentences, describe_subject(why, &answer->arena));
    describe_path(&why->schedule, &why->rows, why->total_ns[SIDE_CHOSEN], &answer->arena,
                  &sentences);
    struct table *table = answer_add_table(answer, "sentences");
    table->hidden = true;
    vector_for_each (sentence, &sentences) {
        answer_headline(answer, "%s", *sentence);
        table_text(table, "sentence", 0, *sentence);
        table_end_row(table);
    }
}

static void put_row(struct table *table, const struct why *why, const struct path_row *row)
{
    table_percent(table, "percent", 0,
                  percent_of(row->ns[SIDE_CHOSEN], why->total_ns[SIDE_CHOSEN]));
    table_ms(table, "ms", 0, row->ns[SIDE_CHOSEN]);
    if (why->subject->is_sum) {
        table_ms(table, "each_ms", COLUMN_FINE, mean_ns(why, row->ns, SIDE_CHOSEN));
        table_ms_if(table, "usual_ms", why->counts[SIDE_USUAL] ? COLUMN_FINE : COLUMN_HIDDEN,
                    why->counts[SIDE_USUAL], mean_ns(why, row->ns, SIDE_USUAL));
    }
    put_path_columns(table, &why->schedule, row);
    table_text_copy(table, "lock", why->has_locks ? COLUMN_LABEL : COLUMN_HIDDEN,
                    lock_label(&why->schedule, row->lock));
    table_text_copy(table, "callers", COLUMN_HIDDEN, row->callers);
    table_end_row(table);
}

static struct table *add_path(const struct why *why, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "path");
    table->title = "Critical path";
    table->hidden = !why->total_ns[SIDE_CHOSEN];
    table->chart = (struct chart){"thread", {"ms"}};
    put_row(table_blank_row(table), why, &(struct path_row){0});
    vector_for_each (row, &why->rows.all)
        put_row(table, why, row);
    return table;
}

static int compare_shares(const void *left, const void *right)
{
    const struct thread_share *a = left, *b = right;
    return three_way(b->total_ns, a->total_ns) ?: three_way(a->row.thread, b->row.thread);
}

static void put_share(struct table *table, const struct why *why, const struct thread_share *share)
{
    static const char *const names[ACTIVITY_COUNT] = {"running_ms", "ready_ms", "blocked_ms"};
    const struct model *model = why->schedule.model;
    const struct model_thread *thread = &model->threads.items[share->row.thread];
    const struct model_process *process = &model->processes.items[thread->process];
    bool is_one = !share->row.has_several_threads;
    table_percent(table, "percent", 0, percent_of(share->total_ns, why->total_ns[SIDE_CHOSEN]));
    table_ms(table, "ms", 0, share->total_ns);
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        table_ms(table, names[activity], 0, share->ns[activity]);
    table_id_if(table, "pid", COLUMN_HIDDEN, is_one, process->pid);
    table_id_if(table, "tid", 0, is_one, thread->tid);
    table_text(table, "thread", COLUMN_LABEL, thread->name);
    table_text(table, "command", why->has_processes ? COLUMN_LABEL | COLUMN_COMMAND : COLUMN_HIDDEN,
               is_one ? process->command : NULL);
    table_end_row(table);
}

static struct table *add_threads(const struct why *why, struct answer *answer)
{
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    AUTO_VECTOR VECTOR(struct thread_share) shares = {0};
    vector_for_each (row, &why->rows.all) {
        if (!row->ns[SIDE_CHOSEN])
            break;
        const char *name = why->schedule.model->threads.items[row->thread].name;
        uint32_t number =
            id_map_number(&numbers, why->rows.joins_threads ? 0 : row->thread, (uintptr_t)name);
        if (number > shares.count)
            vector_push(&shares, {*row});
        struct thread_share *share = &shares.items[number - 1];
        share->row.has_several_threads |=
            row->has_several_threads || row->thread != share->row.thread;
        share->ns[schedule_cause(&why->schedule, row->cause)->key.activity] += row->ns[SIDE_CHOSEN];
        share->total_ns += row->ns[SIDE_CHOSEN];
    }
    vector_sort(&shares, compare_shares);
    struct table *table = answer_add_table(answer, "threads");
    table->title = "By thread";
    table->hidden = shares.count < 2;
    put_share(table_blank_row(table), why, &(struct thread_share){0});
    vector_for_each (share, &shares)
        put_share(table, why, share);
    return table;
}

static const char *command_of(const struct model *model, uint32_t thread)
{
    return model->processes.items[model->threads.items[thread].process].command;
}

struct why_tables add_why_tables(const struct model *model, const struct subject *subject,
                                 struct chain_request chain, struct answer *answer)
{
    CLEANUP(why_deinit) struct why why = {subject, .rows.joins_threads = subject->is_sum};
    schedule_init(&why.schedule, model, subject->range, NULL, NULL);
    schedule_finish(&why.schedule);
    add_side(&why, &subject->chosen, SIDE_CHOSEN);
    add_side(&why, &subject->usual, SIDE_USUAL);
    path_rows_sort(&why.rows);
    vector_for_each (row, &why.rows.all) {
        why.has_locks |= row->lock != 0;
        why.has_processes |=
            command_of(model, row->thread) != command_of(model, why.rows.all.items->thread);
    }

    add_schedule_warnings(&why.schedule, answer);
    add_sentences(&why, answer);
    // In a build, no one function counts for much, and the processes say more.
    bool is_spread =
        why.rows.all.count && 10 * why.rows.all.items->ns[SIDE_CHOSEN] < why.total_ns[SIDE_CHOSEN];
    struct why_tables tables = {.threads = is_spread ? add_threads(&why, answer) : NULL};
    tables.path = add_path(&why, answer);
    tables.threads = tables.threads ?: add_threads(&why, answer);
    if (chain.is_wanted)
        tables.chain = add_chain_table(&why.schedule, subject->chosen.items, chain.limit, answer);
    answer->main_table = tables.chain ?: tables.path;
    return tables;
}
