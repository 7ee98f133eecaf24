// How far a trace can be trusted. Every answer about samples carries this.
#pragma once

#include "select/selection.h"

// The counts behind the summary and the warnings.
struct accounts {
    // Counts for the selection.
    uint64_t endings[STACK_ENDING_LIMIT];
    struct weight modes[MODE_LIMIT];
    // Counts for the whole trace.
    uint64_t incidents[INCIDENT_KIND_LIMIT]; // Their counts, summed.
    uint64_t samples, lost_samples, lost_events;
    uint64_t sampled_ns; // Without idle time.
    bool finished;
    const struct model_source *timer; // NULL if there is none.
};

struct accounts accounts_of(const struct selection *selection);
bool holds_only_events(const struct model *model);

// Adds the headlines and the one-row table `summary`. Unless the only source is a timer, also adds
// the hidden table `sources`.
struct table *add_summary(const struct selection *selection, struct answer *answer);
// Under --within, adds a headline that says how many activities were kept.
void add_within_headline(const struct selection *selection, struct answer *answer);
// Adds a warning for each way in which the trace falls short. `trace` is its path, for remedies.
void add_warnings(const struct selection *selection, const char *trace, struct answer *answer);
// Like `add_warnings`, for an answer that also covers events, and so does not warn of having no
// samples.
void add_warnings_with_events(const struct selection *selection, const char *path,
                              struct answer *answer);
// Adds only the warnings about the file and about what the recorder missed.
void add_trace_warnings(const struct model *model, struct answer *answer);
// Adds only the warnings about damage to the file and about how the recording ended.
void add_ending_warnings(const struct model *model, struct answer *answer);
#define UNKNOWN_EVENT_COUNT UINT64_MAX
// Adds only the warnings about lost events. `kept` counts the events that were not lost.
void add_event_loss_warnings(const struct model *model, uint64_t kept, struct answer *answer);
// Adds only the warning about CPU time that the samples do not cover.
void add_coverage_warning(const struct selection *selection, struct answer *answer);
// Warns that columns without a source's name add up the samples of several sources. Text output
// that sets the sources side by side hides those columns, and needs no warning.
void add_mixed_sources_warning(const struct selection *selection, bool is_text,
                               struct answer *answer);
// Adds only the warnings about modules without symbols.
void add_symbol_warnings(const struct selection *selection, const char *path,
                         struct answer *answer);
// Adds the table `modules`: what the trace knows of each.
void add_module_table(const struct selection *selection, struct answer *answer);
const char *incident_name(uint64_t kind);
// Adds the table `incidents`: each loss and fallback, with its time.
void add_incident_table(const struct model *model, struct answer *answer);
