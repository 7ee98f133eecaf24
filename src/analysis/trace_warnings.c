// Warnings that need only the definitions, so that they serve a live reader too.
#include "analysis/accounts.h"
#include "analysis/command_ending.h"
#include "base/text.h"

static void warn_of_damage(const struct model *model, struct answer *answer)
{
    struct trace_health health = model_health(model);
    if (health.damaged_parts)
        answer_warn(answer,
                    "the trace is damaged in %s place%s, the first at byte %s: %s sample%s lost, "
                    "and names defined there show as " DAMAGED_NAME
                    "; copy the file again if you can",
                    format_count(health.damaged_parts).text, plural(health.damaged_parts),
                    format_count(health.first_damage_offset).text,
                    format_count(health.damaged_samples).text, plural(health.damaged_samples));
    if (health.damaged_event_blocks)
        answer_warn(answer,
                    "%s block%s of events could not be read; how many events that is, no count of "
                    "losses can say",
                    format_count(health.damaged_event_blocks).text,
                    plural(health.damaged_event_blocks));
    vector_for_each (incident, &model->incidents) {
        if (incident->kind == INCIDENT_DAMAGE_DROPPED)
            answer_warn(answer, "this is a copy of a damaged trace: %s sample%s lost%s%s",
                        format_count(incident->count).text, plural(incident->count),
                        *incident->text ? ", and " : "", incident->text);
    }
}

void add_ending_warnings(const struct model *model, struct answer *answer)
{
    struct trace_health health = model_health(model);
    vector_for_each (remark, &model->remarks)
        answer_warn(answer, "%s", *remark);
    if (!model->has_end && !health.sealed)
        answer_warn(answer,
                    "the trace is unfinished: the recorder was killed or still runs, or the file "
                    "was cut short; this is its first %s, without source lines",
                    format_duration(model->duration_ns).text);
    else if (!model->has_end)
        answer_warn(answer, "the trace is unfinished: it was made from a file that is cut short");
    else if (!health.sealed)
        answer_warn(answer, "the end of the trace is cut off: the samples are there, but lines and "
                            "code may not be; kerntide symbolize adds them again");
    warn_of_damage(model, answer);
    if (health.unknown_chunks)
        answer_warn(answer, "the trace holds data that only a newer kerntide can show; upgrade to "
                            "see it");
    if (command_failed(&model->end))
        answer_warn(answer, "the command %s, so it may not have done all of its work",
                    describe_command_ending(&model->end, &answer->arena));
    if (model->has_end && model->end.reason == END_SIZE_LIMIT)
        answer_warn(answer, "the recording stopped early, at its size limit; raise --max-size");
    if (model->has_end && model->end.reason == END_WRITE_FAILED)
        answer_warn(answer, "the recording stopped early, because the disk was full or failing; "
                            "free some space, or record to another disk with -o");
}

struct loss {
    uint64_t count, first_ns, last_ns;
};

static struct loss loss_of_kind(const struct model *model, enum incident_kind kind)
{
    struct loss loss = {.first_ns = UINT64_MAX};
    vector_for_each (incident, &model->incidents) {
        if (incident->kind != kind)
            continue;
        loss.count += incident->count;
        loss.first_ns = minimum(loss.first_ns, incident->time_ns);
        loss.last_ns = maximum(loss.last_ns, incident->time_ns + incident->span_ns);
    }
    return loss;
}

void add_event_loss_warnings(const struct model *model, uint64_t kept, struct answer *answer)
{
    static const struct {
        enum incident_kind kind;
        const char *noun, *cause;
    } kinds[] = {
        {INCIDENT_EVENTS_LOST, "event",
         "a program's ring was full; raise --buffer, or ask for fewer levels or keywords"},
        {INCIDENT_EVENTS_OVERSIZED, "oversized event",
         "one event holds at most 64 KiB, and must fit its ring; shorten or split its fields"},
        {INCIDENT_KERNEL_EVENTS_LOST, "kernel event",
         "a CPU's ring was full; raise --buffer, or trace fewer events or stacks"},
        {INCIDENT_EVENTS_UNWRITTEN, "event",
         "the file could grow no more; give it more room, or keep the newest with --circular"},
        {INCIDENT_LOST_BY_ETW, "event",
         "Windows had no free buffer; record with more or larger buffers"},
        {INCIDENT_ETW_BUFFERS_LOST, "buffer",
         "Windows could not write to the file; record to a faster disk, or fewer events"},
    };
    if (model->extract.narrows)
        kept = model_number_property(model, PROPERTY_WHOLE_EVENTS, UNKNOWN_EVENT_COUNT);
    uint64_t written = kept;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        written += loss_of_kind(model, kinds[i].kind).count;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        struct loss loss = loss_of_kind(model, kinds[i].kind);
        if (!loss.count)
            continue;
        AUTO_FREE char *when = loss.first_ns == loss.last_ns
                                   ? text_format("at %.6f s", seconds(loss.first_ns))
                                   : text_format("between %.6f and %.6f s", seconds(loss.first_ns),
                                                 seconds(loss.last_ns));
        // The kernel's events fill other tables too, so their share is not known.
        AUTO_FREE char *share = kept != UNKNOWN_EVENT_COUNT && kinds[i].kind == INCIDENT_EVENTS_LOST
                                    ? text_format(" (%.1f%%)", percent_of(loss.count, written))
                                    : text_copy("");
        answer_warn(answer, "%s %s%s%s %s lost %s: %s", format_count(loss.count).text,
                    kinds[i].noun, plural(loss.count), share, loss.count == 1 ? "was" : "were",
                    when, kinds[i].cause);
    }
}
