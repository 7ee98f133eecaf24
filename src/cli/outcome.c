#include "cli/outcome.h"

#include <errno.h>

#include "base/shell_word.h"
#include "base/text.h"
#include "base/utc_time.h"
#include "cli/input.h"
#include "cli/messages.h"
#include "session/recorder.h"
#include "trace_writer/writer.h"

char *describe_counts(struct totals totals, const char *separator)
{
    bool has_events =
        totals.events || totals.lost_events ||
        !(totals.of_samples || totals.of_probes || totals.of_counters || totals.of_pmc);
    AUTO_FREE char *samples =
        text_format("%s sample%s", format_count(totals.samples).text, plural(totals.samples));
    AUTO_FREE char *events =
        text_format("%s event%s", format_count(totals.events).text, plural(totals.events));
    AUTO_VECTOR struct text_vector parts = {0};
    if (totals.samples || (totals.of_samples && !has_events))
        vector_push(&parts, samples);
    if (has_events)
        vector_push(&parts, events);
    if (totals.of_probes)
        vector_push(&parts, "probes");
    if (totals.of_pmc)
        vector_push(&parts, "counts");
    if (totals.of_counters)
        vector_push(&parts, "counters");
    struct buffer text = {0};
    for (size_t i = 0; i < parts.count; i++)
        buffer_printf(&text, "%s%s",
                      !i                    ? ""
                      : i + 1 < parts.count ? ", "
                                            : separator,
                      parts.items[i]);
    return buffer_text(&text);
}

void say_losses(struct totals totals, bool is_file_full)
{
    if (is_file_full && (totals.lost_samples || totals.lost_events)) {
        AUTO_FREE char *counts = describe_counts((struct totals){.samples = totals.lost_samples,
                                                                 .events = totals.lost_events,
                                                                 .of_samples = true},
                                                 " and ");
        say_warning("%s could not be kept, and the trace counts that as lost", counts);
        return;
    }
    if (totals.lost_samples)
        say_warning(
            "%s samples were lost; raise --buffer, or lower -F, or raise the interval of -e",
            format_count(totals.lost_samples).text);
    if (totals.lost_events)
        say_warning("%s event%s lost; kerntide info shows when and why, and a larger --buffer "
                    "mends a full ring",
                    format_count(totals.lost_events).text,
                    totals.lost_events == 1 ? " was" : "s were");
}

static char *describe_figures(struct totals totals)
{
    AUTO_FREE char *counts = describe_counts(totals, " and ");
    struct short_text span = format_duration(totals.elapsed_ns);
    struct short_text size = format_size(totals.trace_size);
    if (!totals.overwritten_ns)
        return text_format("%s in %s, %s", counts, span.text, size.text);
    return text_format("%s in the last %s of %s, %s", counts, span.text,
                       format_duration(totals.overwritten_ns + totals.elapsed_ns).text, size.text);
}

void say_figures(const char *path, struct totals totals)
{
    AUTO_FREE char *figures = describe_figures(totals);
    say("%s: %s", path, figures);
}

void say_outcome(const char *path, struct totals totals)
{
    AUTO_FREE char *figures = describe_figures(totals);
    bool is_profile = totals.samples || (totals.of_samples && !totals.events);
    const char *command = totals.of_paths    ? "why"
                          : is_profile       ? "report"
                          : totals.of_pmc    ? "pmc"
                          : totals.of_waits  ? "waits"
                          : totals.of_probes ? "probes"
                                             : "events";
    AUTO_FREE char *word = shell_word(path), *operand = trace_operand(path);
    if (totals.of_counters && !is_profile && !totals.events && !totals.of_waits &&
        !totals.of_probes && !totals.of_pmc)
        say("%s; next: kerntide counters --input %s, or kerntide view%s", figures, word, operand);
    else if (totals.of_counters)
        say("%s; next: kerntide %s%s, kerntide counters --input %s, or kerntide view%s", figures,
            command, operand, word, operand);
    else
        say("%s; next: kerntide %s%s, or kerntide view%s", figures, command, operand, operand);
}

struct error *explain_shortfall(const char *path, struct totals totals, int failure)
{
    if (failure == TRACE_FILE_CHANGED)
        return error_failure("something else emptied %s or wrote over it during the recording, so "
                             "the trace is lost; record again, to another file with -o",
                             path);
    if (failure == TRACE_SIZE_LIMIT_REACHED)
        say_warning("%s reached --max-size, and holds what came before that", path);
    else if (failure)
        return error_advice(error_system(failure, "cannot write all of %s", path), "%s; %s",
                            totals.overwritten_ns ? "it holds the newest part"
                                                  : "it holds what came before that",
                            write_failure_remedy(failure));
    if (totals.fails_strict)
        return error_failure("--strict: %s lacks some of the events that programs wrote; kerntide "
                             "info says why, and what to change",
                             path);
    return NULL;
}

void say_saved_trace(const struct saved_trace *saved, bool quiet)
{
    if (!*saved->failure && !quiet)
        say("saved %s, %s around %s: %s", saved->path,
            format_duration(saved->totals.elapsed_ns).text, format_utc_ms(saved->unix_ns).text,
            saved->cause);
    AUTO_FREE char *warning = saved_trace_warning(saved);
    if (warning)
        say_warning("%s", warning);
    if (saved->is_last && !quiet)
        say("that was the last that --max-saves allows, so conditions were not watched after it");
}

void say_saved_list(const struct session *session, bool quiet)
{
    struct saved_trace saved;
    for (size_t i = 0; saved_list_read(session, i, &saved); i++)
        say_saved_trace(&saved, quiet);
}
