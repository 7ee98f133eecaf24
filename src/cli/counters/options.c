#include "cli/counters/options.h"

#include "base/parse.h"
#include "cli/counters/modes.h"

void counters_request_deinit(struct counters_request *request)
{
    path_list_deinit(&request->list);
    filter_deinit(&request->filter);
}

struct error *option_counter_path(const char *text, void *target)
{
    return path_list_add(target, text);
}

struct error *option_counter_file(const char *text, void *target)
{
    path_list_add_file(target, text);
    return NULL;
}

struct error *option_reading_count(const char *text, void *target)
{
    TRY(parse_count(text, target));
    return *(uint64_t *)target ? NULL
                               : error_usage("0 is too few; give at least 1, or leave it out");
}

static struct error *option_dates(const char *text, void *target)
{
    static const char *const names[] = {[DATES_MONTH_FIRST] = "mdy", [DATES_DAY_FIRST] = "dmy"};
    return parse_choice(text, names, ARRAY_COUNT(names), target);
}

static struct error *option_decimal(const char *text, void *target)
{
    static const char *const names[] = {[DECIMAL_POINT] = "point", [DECIMAL_COMMA] = "comma"};
    return parse_choice(text, names, ARRAY_COUNT(names), target);
}

void add_log_options(struct cli_options *options, struct log_spelling *spelling)
{
    add_options(options,
                {"dates", 0, "mdy|dmy",
                 "For a PDH log that leaves it open: the order of 01/02/2024", option_dates,
                 &spelling->dates},
                {"decimal", 0, "point|comma", "The same, for its decimal mark", option_decimal,
                 &spelling->decimal},
                {"time-zone", 0, "ZONE",
                 "The same, for its time zone: Europe/Berlin, Windows' name for it, or +01:00 for "
                 "a clock that never changed",
                 option_text, &spelling->time_zone});
    add_encoding_option(options, &spelling->encoding);
}
