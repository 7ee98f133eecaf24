#include "session/listing.h"

#include <errno.h>

#include "base/numbers.h"
#include "base/target_text.h"
#include "base/utc_time.h"
#include "session/client.h"
#include "session/triggers/saved_trace.h"

static const char *const state_names[] = {
    [SESSION_STARTING] = "starting",   [SESSION_RECORDING] = "recording",
    [SESSION_FINISHING] = "finishing", [SESSION_HOLDING] = "ended",
    [SESSION_FINISHED] = "ended",      [SESSION_DEAD] = "dead",
};

static void add_columns(struct table *table)
{
    table_add_column(table, "session", COLUMN_TEXT, 0);
    table_add_column(table, "state", COLUMN_TEXT, 0);
    table_add_column(table, "mode", COLUMN_TEXT, 0);
    table_add_column(table, "pid", COLUMN_ID, COLUMN_HIDDEN);
    table_add_column(table, "started", COLUMN_TEXT, COLUMN_HIDDEN);
    table_add_column(table, "circular_bytes", COLUMN_COUNT, COLUMN_HIDDEN);
    table_add_column(table, "elapsed_ms", COLUMN_REAL, COLUMN_HIDDEN);
    table_add_column(table, "held_ms", COLUMN_REAL, 0);
    table_add_column(table, "samples", COLUMN_COUNT, 0);
    table_add_column(table, "events", COLUMN_COUNT, 0);
    table_add_column(table, "lost", COLUMN_COUNT, 0);
    table_add_column(table, "bytes", COLUMN_COUNT, 0);
    table_add_column(table, "target", COLUMN_TEXT, COLUMN_LABEL);
    table_add_column(table, "file", COLUMN_TEXT, COLUMN_FOOTNOTE);
}

static const char *start_time(const struct session_record *record, struct arena *arena)
{
    return record->start_unix_ns
               ? arena_copy_text(arena, format_utc_seconds(record->start_unix_ns).text)
               : NULL;
}

static void put_totals(struct table *table, const struct session_record *record)
{
    struct totals totals = record->totals;
    // Once a circular session has written its file, the totals are of that.
    if (record->state == SESSION_FINISHED)
        totals.elapsed_ns += totals.overwritten_ns;
    table_put_real(table, milliseconds(totals.elapsed_ns));
    table_put_real(table, milliseconds(totals.elapsed_ns - totals.overwritten_ns));
    table_put_integer(table, totals.samples);
    table_put_integer(table, totals.events);
    table_put_integer(table, totals.lost_samples + totals.lost_events);
    table_put_integer(table, totals.trace_size);
}

static void add_row(struct answer *answer, const struct session *session, bool silent)
{
    struct table *table = answer->main_table;
    const struct session_record *record = &session->record;
    table_put_text(table, session->name);
    table_put_text(table, silent ? "unresponsive" : state_names[record->state]);
    table_put_text(table, record->circular_size ? "circular" : "file");
    table_put_integer_if(table, session_is_live(session) && record->pid, record->pid);
    table_put_text(table, start_time(record, &answer->arena));
    table_put_integer_if(table, record->circular_size, record->circular_size);
    if (silent || record->state == SESSION_STARTING || record->state == SESSION_DEAD)
        table_put_nulls(table, 6);
    else
        put_totals(table, record);
    table_put_text(table, *record->target ? arena_copy_text(&answer->arena, record->target) : NULL);
    bool has_file = record->inode || (*record->path && !record->circular_size);
    table_put_text(table, has_file ? arena_copy_text(&answer->arena, record->path) : NULL);
}

// Brings the totals up to date. A recorder that exits instead has left them in its record.
static struct error *refresh(struct session *session)
{
    if (session->record.state != SESSION_RECORDING && session->record.state != SESSION_HOLDING)
        return NULL;
    struct error *err = session_ask(session, SESSION_DESCRIBE, NULL, -1);
    if (!err || err->number == ETIMEDOUT)
        return err;
    error_destroy(err);
    session_deinit(session);
    return session_init(session, session->name);
}

static struct table *add_saves_table(struct answer *answer)
{
    struct table *table = answer_add_table(answer, "saves");
    table_add_column(table, "session", COLUMN_TEXT, 0);
    table_add_column(table, "fired", COLUMN_TEXT, 0);
    table_add_column(table, "held_ms", COLUMN_REAL, 0);
    table_add_column(table, "bytes", COLUMN_COUNT, COLUMN_HIDDEN);
    table_add_column(table, "file", COLUMN_TEXT, 0);
    table_add_column(table, "condition", COLUMN_TEXT, COLUMN_HIDDEN);
    table_add_column(table, "cause", COLUMN_TEXT, COLUMN_FOOTNOTE);
    return table;
}

static void add_saves(struct answer *answer, struct table *table, const struct session *session)
{
    struct saved_trace saved;
    for (size_t i = 0; saved_list_read(session, i, &saved); i++) {
        AUTO_FREE char *warning = saved_trace_warning(&saved);
        if (warning)
            answer_warn(answer, "session %s: %s", session->name, warning);
        if (saved.is_last)
            answer_warn(answer,
                        "session %s has reached --max-saves, and no condition fires any more; to "
                        "save more, start it again",
                        session->name);
        if (*saved.failure)
            continue;
        table_put_text(table, session->name);
        table_put_text(table, arena_copy_text(&answer->arena, format_utc_ms(saved.unix_ns).text));
        table_put_real(table, milliseconds(saved.totals.elapsed_ns));
        table_put_integer(table, saved.totals.trace_size);
        table_put_text(table, arena_copy_text(&answer->arena, saved.path));
        table_put_text(table, arena_copy_text(&answer->arena, saved.condition));
        table_put_text(table, arena_copy_text(&answer->arena, saved.cause));
    }
}

static void add_session(struct answer *answer, struct table *saves, const char *name,
                        bool with_arguments)
{
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    struct error *err = session_init(&session, name) ?: refresh(&session);
    if (!err || err->number == ETIMEDOUT) {
        if (!with_arguments)
            session.record.target[target_length_without_arguments(session.record.target)] = '\0';
        add_row(answer, &session, err);
        add_saves(answer, saves, &session);
    }
    if (err && err->number != ENOENT)
        answer_warn(answer, "%s", err->message);
    if (!err && session.record.state == SESSION_DEAD) {
        AUTO_FREE char *death = describe_death(&session);
        answer_warn(answer, "%s; clear it with: kerntide cancel %s", death, name);
    }
    error_destroy(err);
}

struct table *add_session_tables(const struct text_vector *names, bool with_arguments,
                                 struct answer *answer)
{
    struct table *table = answer_add_table(answer, "sessions");
    add_columns(table);
    struct table *saves = add_saves_table(answer);
    answer->main_table = table;
    vector_for_each (name, names)
        add_session(answer, saves, *name, with_arguments);
    return saves;
}
