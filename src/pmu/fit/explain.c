#include "pmu/fit/explain.h"

#include <errno.h>

#include "base/text.h"
#include "os/file.h"

static const char *separator(size_t index, size_t count)
{
    return !index ? "" : index + 1 < count ? ", " : " and ";
}

// Each holder's events are next to each other in the list.
static void describe_holders(const struct pmu_holders *holders, struct buffer *out)
{
    for (size_t first = 0, end = 0; first < holders->count; first = end) {
        const struct pmu_holder *holder = &holders->items[first];
        while (end < holders->count && holders->items[end].pid == holder->pid)
            end++;
        buffer_append_text(out, first ? ", and " : "");
        if (holder->session)
            buffer_printf(out, "session %s holds ", holder->session);
        else
            buffer_printf(out, "kerntide, in process %d, holds ", holder->pid);
        for (size_t i = first; i < end; i++)
            buffer_printf(out, "%s%s", separator(i - first, end - first), holders->items[i].event);
    }
    if (holders->items[0].session)
        buffer_printf(out, "; free them with: kerntide stop %s", holders->items[0].session);
    else
        buffer_append_text(out, "; wait for it to end");
}

static void describe_other_users(const struct pmu_holders *holders, size_t free_count,
                                 struct buffer *out)
{
    if (free_count)
        buffer_printf(out, "only %zu counter%s free for them, as ", free_count,
                      free_count == 1 ? " is" : "s are");
    else
        buffer_append_text(out, "no counter is free, as ");
    if (holders->count)
        describe_holders(holders, out);
    else if (file_read_number("/proc/sys/kernel/nmi_watchdog", 0) > 0)
        buffer_append_text(out, "the NMI watchdog holds one, and other programs may hold more; "
                                "free the watchdog's with: sudo sysctl kernel.nmi_watchdog=0");
    else
        buffer_append_text(out, "another program or user holds counters; end what counts whole "
                                "CPUs, such as perf stat -a");
}

struct error *explain_conflict(const struct candidate_events *conflict, enum trial_outcome outcome,
                               const struct pmu_holders *holders, bool is_hybrid)
{
    AUTO_VECTOR struct buffer text = {0};
    for (size_t i = 0; i < conflict->count; i++)
        buffer_printf(&text, "%s%s", separator(i, conflict->count), conflict->items[i].event->name);
    buffer_printf(&text, " cannot be counted%s", conflict->count > 1 ? " together" : "");
    if (is_hybrid)
        buffer_printf(&text, " on %s", conflict->items[0].encoding->pmu);
    buffer_append_text(&text, ": ");

    if (outcome == TRIAL_STARVED) {
        describe_other_users(holders, conflict->count - 1, &text);
        struct error *err = error_failure("%s", buffer_text(&text));
        err->number = EBUSY;
        return err;
    }
    if (outcome == TRIAL_REFUSED)
        buffer_printf(&text, "a core has only %zu counter%s for them", conflict->count - 1,
                      plural(conflict->count - 1));
    else
        rules_explain(conflict, &text);
    return error_failure("%s" PMU_CONFLICT_ADVICE, buffer_text(&text));
}
