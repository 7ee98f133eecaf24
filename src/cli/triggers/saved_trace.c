#include "cli/triggers/saved_trace.h"

#include "base/text.h"
#include "base/utc_time.h"
#include "cli/messages.h"

char *saved_trace_warning(const struct saved_trace *saved)
{
    if (*saved->failure)
        return text_format("nothing was saved for %s at %s: %s", saved->cause,
                           format_utc_ms(saved->unix_ns).text, saved->failure);
    if (saved->is_partial)
        return text_format("%s had room only for the newest part, %s; free some space, or raise "
                           "ulimit -f",
                           saved->path, format_duration(saved->totals.elapsed_ns).text);
    if (saved->is_cramped)
        return text_format("%s holds only %s around its condition; a larger --circular would "
                           "keep all of --save-before and --save-after",
                           saved->path, format_duration(saved->totals.elapsed_ns).text);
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
