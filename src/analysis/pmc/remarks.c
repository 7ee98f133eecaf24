#include "analysis/pmc/tables.h"
#include "base/text.h"

static void append_list(struct buffer *out, const struct text_vector *items)
{
    for (size_t i = 0; i < items->count; i++)
        buffer_printf(out, "%s%s",
                      !i                     ? ""
                      : i + 1 < items->count ? ", "
                                             : " and ",
                      items->items[i]);
}

void add_pmc_headline(const struct model *model, const char *ending, struct answer *answer)
{
    AUTO_VECTOR struct text_vector sources = {0}, events = {0};
    vector_for_each (source, &model->pmc.sources)
        vector_push(&sources, source->name);
    vector_for_each (event, &model->pmc.events) {
        if (event->role == PMC_SWITCH || event->role == PMC_CHOSEN)
            vector_push(&events, event->name);
        else if (text_equal(event->name, "irq:irq_handler_entry"))
            vector_push(&events, "irq");
        else if (text_equal(event->name, "irq:softirq_entry"))
            vector_push(&events, "softirq");
    }
    AUTO_VECTOR struct buffer line = {0};
    append_list(&line, &sources);
    buffer_append_text(&line, ", read on ");
    append_list(&line, &events);
    answer_headline(answer, "%s for %s%s", buffer_text(&line),
                    format_duration(model->duration_ns).text, ending);
}

static void warn_of_gaps(const struct selection *selection, enum pmc_interval_kind kind,
                         struct answer *answer)
{
    const struct model *model = selection->model;
    uint64_t count = 0, span_ns = 0, first_ns = UINT64_MAX;
    vector_for_each (gap, &model->pmc.intervals) {
        if (gap->kind != kind || !selection_has_gap(selection, gap))
            continue;
        count++;
        span_ns += gap->end_ns - gap->start_ns;
        first_ns = minimum(first_ns, gap->start_ns);
    }
    if (count)
        answer_warn(answer,
                    "%s for %s of CPU time, first at %.6f s, so the counts that are marked "
                    "inexact may be too low, and threads that ran only then are missing; %s",
                    kind == PMC_MIXED ? "readings were lost" : "the counters were stopped",
                    format_duration(span_ns).text, seconds(first_ns),
                    kind == PMC_MIXED ? "raise --buffer, or read on fewer events"
                                      : "keep CPUs online, and other profilers off them");
}

static void warn_of_source(const struct model *model, size_t source, struct answer *answer)
{
    uint64_t counted = 0, all = 0, missing_ns = 0;
    pmc_for_each_exact (interval, &model->pmc) {
        bool is_counted = interval->counts[source] != PMC_NOT_COUNTED;
        all++;
        counted += is_counted;
        missing_ns += is_counted ? 0 : interval->end_ns - interval->start_ns;
    }
    // A note of the recorder's says why, and covers a source that was never counted.
    if (counted && counted < all)
        answer_warn(answer,
                    "%s was not counted for %s of CPU time, and is too low in the rows that are "
                    "marked inexact",
                    model->pmc.sources.items[source].name, format_duration(missing_ns).text);
}

static void warn_of_unseen(const struct selection *selection, struct answer *answer)
{
    const struct model *model = selection->model;
    uint64_t count = 0, unseen_ns = 0;
    pmc_for_each_exact (interval, &model->pmc) {
        if (interval->unseen_ns &&
            selection_has_on_cpu(selection, interval->cpu, interval->start_ns)) {
            count++;
            unseen_ns += interval->unseen_ns;
        }
    }
    if (count)
        answer_warn(
            answer,
            "%s time%s, a task that this kernel does not show ran just before a thread, for %s in "
            "all; that is taken out of clocks, but is in the other counts that are marked inexact",
            format_count(count).text, plural(count), format_duration(unseen_ns).text);
}

void add_pmc_warnings(const struct selection *selection, struct answer *answer)
{
    const struct model *model = selection->model;
    if (!model->pmc.sources.count)
        return;
    warn_of_gaps(selection, PMC_MIXED, answer);
    warn_of_gaps(selection, PMC_STOPPED, answer);
    warn_of_unseen(selection, answer);
    for (size_t i = 0; i < model->pmc.sources.count; i++)
        warn_of_source(model, i, answer);
    if (selection->narrows & NARROWS_WITHIN)
        answer_warn(answer, "--within keeps or drops each interval between two readings whole, by "
                            "its start; read the counters on more events for finer ones");
    if (selection->narrows & NARROWS_MODES)
        answer_warn(answer, "--mode was not applied to counts, which cannot be divided afterwards; "
                            "record one mode, as with --pmc instructions:u");
}
