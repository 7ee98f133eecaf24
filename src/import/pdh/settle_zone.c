// Works out a log's time zone.
//
// Windows logs the time of its wall clock, which jumps when summer time starts or ends. The heading
// has the zone's name, in the language of that Windows, and the offset that it had at first. An
// English name settles the zone. For any other, each zone with that offset is tried, to see if the
// log jumps just when its clocks did. An abbreviation narrows those to the zones that use it.
#include <ctype.h>

#include "base/numbers.h"
#include "base/text.h"
#include "import/pdh/wall_clock.h"
#include "import/pdh/windows_zones.h"

#define MINUTE_NS (HOUR_NS / 60)
#define MAX_BIAS_MINUTES (24L * 60)
#define ZONE_ADVICE                                                                                \
    "give its zone, as in --time-zone Europe/Berlin, or --time-zone +01:00 if its clock was "      \
    "never changed"

struct section {
    struct sheet *sheet;
    struct clock_rows rows;
    char *zone_name;
    struct day_vector days;
    struct time_zone zone;
    bool is_utc;
};

static void section_deinit(struct section *section)
{
    free(section->zone_name);
    vector_deinit(&section->days);
    vector_deinit(&section->zone);
}

// The corner is "(PDH-CSV 4.0) (ZONE)(BIAS)", where the bias is UTC less local time. It can be cut
// off anywhere. Returns where the bias starts, or NULL.
static const char *read_bias(const char *time_heading, int64_t *ret_offset_ns)
{
    const char *start = strrchr(time_heading, '(');
    if (!start)
        return NULL;
    char *end;
    long minutes = strtol(start + 1, &end, 10);
    if (end == start + 1 || *end != ')' || minutes <= -MAX_BIAS_MINUTES ||
        minutes >= MAX_BIAS_MINUTES)
        return NULL;
    *ret_offset_ns = -minutes * MINUTE_NS;
    return start;
}

static void read_time_heading(struct section *section, const char *time_heading)
{
    const char *bias = read_bias(time_heading, &section->rows.offset_ns);
    section->rows.has_offset = bias;
    const char *start = strstr(time_heading, ") ("),
               *end = bias ?: time_heading + strlen(time_heading);
    start = start ? start + strlen(") (") : end;
    end = start < end ? memrchr(start, ')', (size_t)(end - start)) : NULL;
    section->zone_name = text_format("%.*s", end ? (int)(end - start) : 0, start);
}

// Whether the zone is written like CET or +03. Our own logs write it so, and keep their first
// offset throughout; a script's may not.
static bool is_abbreviated(const struct section *section)
{
    const char *name = section->zone_name;
    return section->rows.has_offset && *name &&
           !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-")];
}

// No zone changes its clocks by less than half an hour.
static bool has_jump(const struct clock_rows *rows)
{
    for (size_t i = 1; i < rows->count; i++) {
        int64_t step_ns = rows->items[i].ns - rows->items[i - 1].ns;
        if (step_ns < 0 || step_ns >= HOUR_NS / 2)
            return true;
    }
    return false;
}

static int by_day(const void *left, const void *right)
{
    return three_way(*(const int64_t *)left, *(const int64_t *)right);
}

static void list_days(struct section *section)
{
    vector_for_each (row, &section->rows)
        if (!section->days.count || *vector_last(&section->days) != row->ns / DAY_NS)
            vector_push(&section->days, row->ns / DAY_NS);
    vector_sort(&section->days, by_day);
}

static void keep_offset(struct section *section, int64_t offset_ns)
{
    vector_for_each (row, &section->rows)
        row->ns -= offset_ns;
    section->is_utc = true;
}

// In any zone, a regularly spaced log that steps back an hour has had its clock changed.
static void undo_steps_back(struct section *section)
{
    struct sheet_row *rows = section->rows.items;
    int64_t shift_ns = 0;
    for (size_t i = 2; i < section->rows.count; i++) {
        rows[i].ns += shift_ns;
        int64_t usual_ns = rows[i - 1].ns - rows[i - 2].ns, step_ns = rows[i].ns - rows[i - 1].ns;
        if (step_ns >= 0 || step_ns < -HOUR_NS || usual_ns <= 0 ||
            llabs(step_ns + HOUR_NS - usual_ns) > usual_ns / 2)
            continue;
        shift_ns += HOUR_NS;
        rows[i].ns += HOUR_NS;
        sheet_note(section->sheet,
                   "at line %u the log's clock goes back an hour, which is taken for the end of "
                   "summer time",
                   rows[i].line);
    }
}

static bool try_zone(struct section *section, const char *name, struct zone_fit *ret)
{
    if (!time_zone_load(name, &section->days, &section->zone))
        return false;
    *ret = wall_clock_fit(&section->rows, &section->zone);
    return true;
}

// Converts the rows with the zone that was tried last.
static void adopt_zone(struct section *section)
{
    wall_clock_apply(&section->rows, &section->zone);
    section->is_utc = true;
}

static void note_change(struct section *section, size_t line)
{
    sheet_note(
        section->sheet,
        "by line %zu, summer time has started or ended; the log's times are corrected for that",
        line);
}

static struct error *refuse_change(size_t line)
{
    return error_failure("line %zu: the log's clock may have been changed for summer time before "
                         "this line, and its heading does not settle that; " ZONE_ADVICE,
                         line);
}

static struct error *use_given_zone(struct section *section, const char *given)
{
    int64_t offset_ns;
    if (read_utc_offset(given, &offset_ns)) {
        keep_offset(section, offset_ns);
        return NULL;
    }
    struct zone_fit fit;
    if (!try_zone(section, zone_of_windows_name(given) ?: given, &fit))
        return error_usage("there is no time zone '%s'%s; " ZONE_ADVICE, given,
                           time_zones_are_installed() ? "" : ", as tzdata is not installed");
    if (fit.skipped_line)
        return error_failure("line %zu has a time that the clocks of %s skipped; " ZONE_ADVICE,
                             fit.skipped_line, given);
    adopt_zone(section);
    return NULL;
}

// Windows can be set not to change its clock, so the log's own times decide whether it did.
static struct error *use_named_zone(struct section *section, const struct zone_fit *fit)
{
    size_t line = fit->shown_line ?: fit->denied_line ? 0 : fit->unclear_line;
    if (!line)
        return NULL;
    if (!fit->shown_line && section->rows.has_offset && !fit->reaches_offset)
        return refuse_change(line);
    adopt_zone(section);
    note_change(section, line);
    return NULL;
}

// Windows writes the offset that is in force, in summer too. Another one means that the clock did
// not follow the zone, or that the heading was written in another season.
static void check_offset(struct section *section, const char *name)
{
    if (!time_zone_load(name, &section->days, &section->zone))
        return;
    const struct sheet_row *first = section->rows.items;
    int64_t offsets[2];
    unsigned count = time_zone_offsets(&section->zone, first->ns, offsets);
    if (count && offsets[0] != section->rows.offset_ns &&
        offsets[count - 1] != section->rows.offset_ns)
        sheet_note(section->sheet,
                   "the offset in the log's heading is used, but %s had another at the time of "
                   "line %u; if the clock followed that zone, give --time-zone %s",
                   section->zone_name, first->line, name);
}

static bool has_abbreviation(const struct section *section)
{
    vector_for_each (period, &section->zone)
        if (period->offset_ns == section->rows.offset_ns &&
            text_equal(period->abbreviation, section->zone_name))
            return true;
    return false;
}

// Leaves out the zones that do not use the heading's abbreviation, unless none does.
static void list_candidates(struct section *section, struct text_vector *ret)
{
    for (size_t i = 0; i < windows_zone_count && is_abbreviated(section); i++)
        if (time_zone_load(windows_zones[i].zone, &section->days, &section->zone) &&
            has_abbreviation(section))
            vector_push(ret, windows_zones[i].zone);
    if (!ret->count)
        for (size_t i = 0; i < windows_zone_count; i++)
            vector_push(ret, windows_zones[i].zone);
}

// A quick test that saves a pass over the rows for most zones.
static bool may_have_changed(struct section *section, const char *name)
{
    if (!time_zone_load(name, &section->days, &section->zone) || section->zone.count == 1)
        return false;
    vector_for_each (period, &section->zone)
        if (!section->rows.has_offset || period->offset_ns == section->rows.offset_ns)
            return true;
    return false;
}

// Only warns for an abbreviated zone: our own logs must not be refused, and look like a script's.
static struct error *doubt_change(struct section *section, size_t line)
{
    if (!is_abbreviated(section))
        return refuse_change(line);
    sheet_note(section->sheet,
               "the log keeps its offset over the pause before line %zu, as kerntide's own do; if "
               "its clock was changed for summer time, give its zone, as in --time-zone "
               "Europe/Berlin",
               line);
    return NULL;
}

static struct error *search_zones(struct section *section)
{
    const char *best_name = NULL;
    struct zone_fit best = {0}, fit;
    size_t doubtful_line = 0;
    bool is_disputed = false;
    AUTO_VECTOR struct text_vector candidates = {0};
    list_candidates(section, &candidates);
    vector_for_each (name, &candidates) {
        if (!may_have_changed(section, *name))
            continue;
        fit = wall_clock_fit(&section->rows, &section->zone);
        if (fit.denied_line)
            continue;
        if (!section->rows.has_offset && fit.goes_forward)
            return refuse_change(fit.shown_line);
        if (fit.starts_at_offset && (fit.is_paused || !is_abbreviated(section)))
            doubtful_line = doubtful_line ?: fit.unclear_line;
        if (!fit.shown_line || !fit.reaches_offset || fit.starts_at_offset < best.starts_at_offset)
            continue;
        if (best_name && fit.starts_at_offset == best.starts_at_offset) {
            is_disputed |= fit.digest != best.digest;
            continue;
        }
        best_name = *name;
        best = fit;
        is_disputed = false;
    }
    if (is_disputed)
        return refuse_change(best.unclear_line ?: best.shown_line);
    if (!best_name || !try_zone(section, best_name, &fit))
        return doubtful_line ? doubt_change(section, doubtful_line) : NULL;
    adopt_zone(section);
    note_change(section, best.shown_line);
    return NULL;
}

static struct error *do_without_zones(struct section *section)
{
    static const char problem[] =
        "its times jump, and only the rules of time zones can tell if that is for summer time; "
        "install tzdata, or give --time-zone +01:00 if its clock was never changed";
    if (!is_abbreviated(section))
        return error_failure("%s", problem);
    if (!text_equal(section->zone_name, "UTC"))
        sheet_note(section->sheet, "the log keeps its offset, though %s", problem);
    return NULL;
}

static struct error *settle_section(struct section *section, const char *given)
{
    list_days(section);
    if (given)
        return use_given_zone(section, given);
    const char *name = zone_of_windows_name(section->zone_name);
    if (has_jump(&section->rows)) {
        if (!time_zones_are_installed())
            TRY(do_without_zones(section));
        struct zone_fit fit;
        TRY(name && try_zone(section, name, &fit) ? use_named_zone(section, &fit)
                                                  : search_zones(section));
    }
    if (section->is_utc)
        return NULL;
    if (name && section->rows.has_offset)
        check_offset(section, name);
    undo_steps_back(section);
    if (section->rows.has_offset)
        keep_offset(section, section->rows.offset_ns);
    return NULL;
}

// Concatenated logs each have a heading. A heading that has lost its bias joins its neighbour's
// section.
static size_t measure_section(const struct sheet_row *rows, size_t count,
                              const char **ret_time_heading)
{
    int64_t offset_ns;
    *ret_time_heading = rows[0].header->time_heading;
    for (size_t i = 1; i < count; i++) {
        const char *time_heading = rows[i].header->time_heading;
        if (time_heading == rows[i - 1].header->time_heading ||
            !read_bias(time_heading, &offset_ns) || text_equal(time_heading, *ret_time_heading))
            continue;
        if (read_bias(*ret_time_heading, &offset_ns))
            return i;
        *ret_time_heading = time_heading;
    }
    return count;
}

struct error *sheet_settle_zone(struct sheet *sheet, const char *time_zone)
{
    struct sheet_row *rows = sheet->rows.items;
    for (size_t left = sheet->rows.count; left;) {
        CLEANUP(section_deinit) struct section section = {sheet, {rows}};
        const char *time_heading;
        section.rows.count = measure_section(rows, left, &time_heading);
        read_time_heading(&section, time_heading);
        TRY(settle_section(&section, time_zone));
        sheet->times_are_utc = section.is_utc;
        rows += section.rows.count;
        left -= section.rows.count;
    }
    return NULL;
}
