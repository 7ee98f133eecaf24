// The tables of `kerntide why`, `locks` and `processes`.
#include "analysis/locks/locks.h"
#include "analysis/path/why.h"
#include "analysis/process_tree.h"
#include "viewer/path/viewed_path.h"
#include "viewer/questions.h"

// The span that the options of `why` choose. A sum has no row.
struct error *describe_subject(struct question *question, struct answer *answer)
{
    struct viewed_path *path;
    TRY(viewed_path_find(question, &path));
    if (path->subject.is_sum)
        return NULL;
    const struct subject_span *span = path->subject.chosen.items;
    struct table *table = answer_add_table(answer, "subject");
    table_id(table, "thread", 0, span->thread);
    table_id(table, "start_ns", 0, span->range.first_ns);
    table_id(table, "end_ns", 0, span->range.last_ns);
    table_end_row(table);
    return NULL;
}

struct error *report_why(struct question *question, struct answer *answer)
{
    struct viewed_path *path;
    TRY(viewed_path_find(question, &path));
    add_why_tables(question->model, &path->subject, (struct chain_request){0}, answer);
    return NULL;
}

struct error *report_locks(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    viewed_trace_spans(question->trace);
    TRY(question_select(question, &selection));
    add_lock_tables(selection, (struct lock_limits){0}, true, answer);
    return NULL;
}

struct error *report_processes(struct question *question, struct answer *answer)
{
    const struct selection *selection;
    viewed_trace_spans(question->trace);
    TRY(question_select(question, &selection));
    add_process_tree(selection, question->only_critical, answer);
    return NULL;
}
