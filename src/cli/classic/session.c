#include "cli/classic/session.h"

#include <errno.h>

#include "base/text.h"
#include "cli/classic/intervals.h"
#include "cli/classic/native.h"
#include "cli/messages.h"
#include "session/session.h"

static bool is_default_name(const struct classic_line *line, const char *name)
{
    return text_equal(name, line->tool->command->name);
}

// The recorder checks again, under a lock. This is to say it in the tool's own words.
static struct error *check_name_is_free(const struct classic_line *line, const char *name)
{
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    bool is_taken = succeeds(session_init(&session, name)) && session.record.state != SESSION_DEAD;
    return is_taken ? error_failure("session %s has been started already; end it with -stop or "
                                    "-cancel, or name another with %s",
                                    name, line->tool->naming)
                    : NULL;
}

struct error *start_classic_session(struct classic_line *line, const char *name,
                                    flag_translator *translate, start_announcer *announce,
                                    int *status)
{
    CLEANUP(record_options_deinit) struct record_options record = {.dry_run = line->dry_run};
    AUTO_VECTOR struct cli_options options = {0};
    struct plan *plan = &record.plan;
    TRY(session_check_name(name));
    add_record_options(&options, &record);
    TRY(parse_native_options(line, &options));
    bool has_frequency = plan->timer_period_ns;
    plan->whole_system |= !plan_has_target(plan);
    TRY(translate(line, &record));
    if (!record.dry_run)
        TRY(check_name_is_free(line, name));
    TRY(record_options_complete(&record));
    bool is_usual_rate = plan->timer_period_ns == NS_PER_SECOND / DEFAULT_FREQUENCY_HZ;
    TRY(apply_intervals(line, has_frequency || !is_usual_rate, plan));
    return record.dry_run ? show_plan(&record) : start_session(name, &record, announce, status);
}

void say_recording(const char *name, const struct record_options *options, const char *stop)
{
    AUTO_FREE char *memory = text_format("%s of memory", format_size(options->circular_size).text);
    say("session %s is recording %sto %s; next: kerntide %s", name,
        options->plan.whole_system ? "the whole system " : "",
        options->circular_size ? memory : options->path, stop);
}

struct error *check_session_exists(const struct classic_line *line, const char *name)
{
    if (line->dry_run)
        return session_check_name(name);
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    struct error *err = session_init(&session, name);
    if (!err || err->number != ENOENT || !is_default_name(line, name))
        return err;
    error_destroy(err);
    return error_failure("%s is not recording; kerntide sessions lists what is, and one that was "
                         "started with sudo or %s needs that here too",
                         name, line->tool->naming);
}

struct error *stop_classic_session(struct classic_line *line, const char *name,
                                   const char *path_or_null, int *status)
{
    TRY(check_session_exists(line, name));
    return run_native(line, &stop_command, WORDS(name, path_or_null ? "-o" : NULL, path_or_null),
                      status);
}

struct error *cancel_classic_session(struct classic_line *line, const char *name, int *status)
{
    TRY(check_session_exists(line, name));
    return run_native(line, &cancel_command, WORDS(name), status);
}

struct error *mark_classic_session(struct classic_line *line, const char *name, const char *text,
                                   int *status)
{
    TRY(check_session_exists(line, name));
    return run_native(line, &mark_command, WORDS(name, text), status);
}
