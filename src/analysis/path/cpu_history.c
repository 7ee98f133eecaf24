#include "analysis/path/cpu_history.h"

#include "base/numbers.h"

// An `age` of 0 is the latest run.
static struct cpu_run *run_at(struct cpu_runs *cpu, uint64_t age)
{
    return &cpu->recent[(cpu->count - 1 - age) % REMEMBERED_RUNS];
}

static void add_run(struct cpu_runs *cpu, struct cpu_run run)
{
    cpu->recent[cpu->count++ % REMEMBERED_RUNS] = run;
}

void cpu_history_add_running(struct cpu_history *history, const struct span *span)
{
    if (span->cpu == EVENT_NO_CPU)
        return;
    struct cpu_runs *cpu = vector_slot(history, span->cpu);
    cpu->count -= cpu->is_open && run_at(cpu, 0)->user.thread == span->thread;
    cpu->is_open = false;
    add_run(cpu, (struct cpu_run){span->start_ns, span->end_ns, {span->thread}});
}

// A thread that exits has no switch to end its run. A waiting thread is assumed to get the CPU
// next.
static void close_run(struct cpu_runs *cpu, const struct model *model, const struct span *ready)
{
    struct cpu_run *run = run_at(cpu, 0);
    uint64_t exit_ns = model->threads.items[run->user.thread].end_ns ?: ready->end_ns;
    run->end_ns = exit_ns > ready->start_ns && !ready->object ? ready->end_ns : exit_ns;
}

static const char *name_of(const struct model *model, struct cpu_user user)
{
    return user.unrecorded ? user.unrecorded->name : model->threads.items[user.thread].name;
}

static struct cpu_user main_user(struct cpu_runs *cpu, const struct model *model,
                                 const struct span *ready)
{
    const struct cpu_run *last = run_at(cpu, 0);
    if (last->end_ns <= ready->start_ns)
        return (struct cpu_user){0};
    if (last->start_ns <= ready->start_ns &&
        2 * (last->end_ns - ready->start_ns) >= ready->end_ns - ready->start_ns)
        return last->user;
    struct {
        struct cpu_user user;
        uint64_t ns;
    } totals[REMEMBERED_RUNS], best = {0};
    uint64_t known_ns = 0, since_ns = ready->start_ns;
    size_t count = 0;
    for (uint64_t age = 0; age < minimum(cpu->count, (uint64_t)REMEMBERED_RUNS); age++) {
        const struct cpu_run *run = run_at(cpu, age);
        uint64_t start_ns = maximum(run->start_ns, ready->start_ns);
        if (run->end_ns <= ready->start_ns)
            break;
        if (age == REMEMBERED_RUNS - 1)
            since_ns = start_ns;
        size_t i = 0;
        while (i < count && name_of(model, totals[i].user) != name_of(model, run->user))
            i++;
        if (i == count)
            totals[count++] = (__typeof__(best)){run->user};
        uint64_t ns = maximum(minimum(run->end_ns, ready->end_ns), start_ns) - start_ns;
        totals[i].ns += ns;
        known_ns += ns;
        best = totals[i].ns > best.ns ? totals[i] : best;
    }
    return 2 * known_ns >= ready->end_ns - minimum(since_ns, ready->end_ns) ? best.user
                                                                            : (struct cpu_user){0};
}

struct cpu_user cpu_history_add_ready(struct cpu_history *history, const struct model *model,
                                      const struct span *span)
{
    if (span->cpu == EVENT_NO_CPU)
        return (struct cpu_user){0};
    struct cpu_runs *cpu = vector_slot(history, span->cpu);
    if (cpu->is_open)
        close_run(cpu, model, span);
    bool is_throttled = wait_object_is(span->object, OBJECT_CGROUP);
    if (span->object && !is_throttled)
        add_run(cpu, (struct cpu_run){run_at(cpu, 0)->end_ns, span->end_ns, {0, span->object}});
    struct cpu_user user =
        is_throttled ? (struct cpu_user){0, span->object} : main_user(cpu, model, span);
    add_run(cpu, (struct cpu_run){span->end_ns, span->end_ns, {span->thread}});
    cpu->is_open = true;
    return user;
}
