#include "analysis/path/parts.h"

#include "analysis/absence.h"
#include "analysis/waits/waits.h"
#include "model/recorder.h"

#define RECORD_ALL "sudo kerntide record --profile why"

void put_path_columns(struct table *table, const struct schedule *schedule,
                      const struct path_row *row)
{
    const struct cause *cause = schedule_cause(schedule, row->cause);
    struct thread_names names = model_thread_names(schedule->model, row->thread);
    table_text(table, "process", COLUMN_HIDDEN, names.process);
    table_id_if(table, "tid", 0, !row->has_several_threads, names.tid);
    table_text(table, "thread", COLUMN_LABEL, names.thread);
    table_text(table, "state", COLUMN_LABEL,
               cause->key.gap == GAP_NOTHING ? NULL : activity_names[cause->key.activity]);
    table_text_copy(table, "function", COLUMN_LABEL, row->function);
    table_text_copy(table, "reason", COLUMN_LABEL, cause->reason);
}

bool schedule_lacks_stacks(const struct schedule *schedule)
{
    bool has_waits = false;
    vector_for_each (cause, &schedule->causes.all) {
        if (cause->key.stack)
            return false;
        has_waits |= cause->key.activity == ACTIVITY_BLOCKED && !cause->key.gap;
    }
    return has_waits;
}

void add_schedule_warnings(const struct schedule *schedule, struct answer *answer)
{
    const struct model *model = schedule->model;
    const struct {
        bool holds;
        const char *lack, *flag;
    } lacks[] = {
        {!schedule->has_switches, "context switches, so time off the CPU is not explained",
         "--stacks cswitch"},
        {schedule->has_switches && !schedule->causes.has_wakeups,
         "wake-ups, so no wait is followed to the thread that ended it", "--stacks wakeup"},
        {schedule->has_switches && schedule_lacks_stacks(schedule),
         "stacks of switches, so waits lack their functions and reasons", "--stacks cswitch"},
        {schedule->has_switches && !steps_are_defined(model, STEP_WAIT_ON),
         "wait events, so locks, files, peers and other users of a CPU have no names",
         "--trace wait"},
        {!schedule->has_samples, "samples, so running time has no functions", "-F 997"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(lacks); i++) {
        if (!lacks[i].holds)
            continue;
        AUTO_FREE char *how =
            text_format("add %s, or record everything with: " RECORD_ALL, lacks[i].flag);
        AUTO_FREE char *advice = absence_advice(
            model, advice_by_recorder(model, how,
                                      RECORD_CPU_ON_WINDOWS
                                      " has switches, wake-ups and stacks, but Windows does not "
                                      "log what a thread waits on"));
        answer_warn(answer, "the trace has no %s; %s", lacks[i].lack, advice);
    }
    bool has_go = false;
    vector_for_each (module, &model->modules)
        has_go |= module->flags & MODULE_GO;
    if (has_go)
        answer_warn(answer,
                    "the kernel does not see goroutines wait for Go's locks and channels; for "
                    "those, use the block and mutex profiles of Go's runtime");
    if (model->extract.narrows & NARROWS_TASKS || (model->mask && !model->mask->admits_unlisted))
        answer_warn(answer,
                    "a wait ends where its waker or holder is a thread that the filters leave "
                    "out; to follow it there, read the whole trace as text, JSON or CSV");
    if (schedule->has_switches)
        add_switch_warnings(model, answer);
}
