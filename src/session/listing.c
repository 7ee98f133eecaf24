#include "session/listing.h"

#include <errno.h>

#include "base/numbers.h"
#include "base/target_text.h"
#include "base/utc_time.h"
#include "rotation/rotator.h"
#include "session/client.h"
#include "session/triggers/saved_trace.h"

static const char *const state_names[] = {
    [SESSION_STARTING] = "starting",   [SESSION_RECORDING] = "recording",
    [SESSION_FINISHING] = "finishing", [SESSION_HOLDING] = "ended",
    [SESSION_FINISHED] = "ended",      [SESSION_DEAD] = "dead",
};

static const char *start_time(const struct session_record *record, struct arena *arena)
{
    return record->start_unix_ns
               ? arena_copy_text(arena, format_utc_seconds(record->start_unix_ns).text)
               : NULL;
}

static void put_session(struct table *table, const struct session *session, bool silent)
{
    const struct session_record *record = &session->record;
    bool known = !silent && record->state != SESSION_STARTING && record->state != SESSION_DEAD;
    bool has_file = record->inode || (*record->path && !record->circular_size);
    struct totals totals = record->totals;
    // Once a circular session has written its file, the totals cover only that file.
    if (record->state == SESSION_FINISHED)
        totals.elapsed_ns += totals.overwritten_ns;
    table_text(table, "session", 0, session->name);
    table_text(table, "state", 0, silent ? "unresponsive" : state_names[record->state]);
    table_text(table, "mode", 0,
               record->circular_size      ? "circular"
               : session_rotates(session) ? "rotate"
                                          : "file");
    table_id_if(table, "pid", COLUMN_HIDDEN, session_is_live(session) && record->pid, record->pid);
    table_text(table, "started", COLUMN_HIDDEN, start_time(record, table->arena));
    table_count_if(table, "circular_bytes", COLUMN_HIDDEN, record->circular_size,
                   record->circular_size);
    table_ms_if(table, "elapsed_ms", COLUMN_HIDDEN, known, totals.elapsed_ns);
    table_ms_if(table, "held_ms", 0, known, totals.elapsed_ns - totals.overwritten_ns);
    table_count_if(table, "samples", 0, known, totals.samples);
    table_count_if(table, "events", 0, known, totals.events);
    table_count_if(table, "lost", 0, known, totals.lost_samples + totals.lost_events);
    table_count_if(table, "bytes", 0, known, totals.trace_size);
    table_text_copy(table, "target", COLUMN_LABEL, *record->target ? record->target : NULL);
    table_text_copy(table, "file", COLUMN_FOOTNOTE, has_file ? record->path : NULL);
    table_end_row(table);
}

// Refreshes the totals. If the recorder exits without answering, they are read from its record.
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

static void put_save(struct table *table, const char *session, const struct saved_trace *saved)
{
    table_text(table, "session", 0, session);
    table_text_copy(table, "fired", 0, format_utc_ms(saved->unix_ns).text);
    table_ms(table, "held_ms", 0, saved->totals.elapsed_ns);
    table_count(table, "bytes", COLUMN_HIDDEN, saved->totals.trace_size);
    table_text_copy(table, "file", 0, saved->path);
    table_text_copy(table, "condition", COLUMN_HIDDEN, saved->condition);
    table_text_copy(table, "cause", COLUMN_FOOTNOTE, saved->cause);
    table_end_row(table);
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
        if (!*saved.failure)
            put_save(table, session->name, &saved);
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
        put_session(answer->main_table, &session, err);
        add_saves(answer, saves, &session);
    }
    if (err && err->number != ENOENT)
        answer_warn(answer, "%s", err->message);
    if (!err && session_rotates(&session) && session.record.write_failure)
        answer_warn(answer,
                    "session %s could not write to %s: %s; it holds up to %s in memory until it "
                    "can, and counts what it drops as lost",
                    name, session.record.path, strerror((int)session.record.write_failure),
                    format_size(MAX_ROTATION_BACKLOG).text);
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
    struct table *saves = answer_add_table(answer, "saves");
    const struct session none = SESSION_NONE;
    put_session(table_blank_row(table), &none, true);
    put_save(table_blank_row(saves), NULL, &(struct saved_trace){0});
    answer->main_table = table;
    vector_for_each (name, names)
        add_session(answer, saves, *name, with_arguments);
    return saves;
}
