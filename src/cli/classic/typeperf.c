// Windows' typeperf. Its options are words with one dash or a slash, so getopt cannot read them.
#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "cli/counters/modes.h"
#include "cli/counters/options.h"
#include "counters/query.h"
#include "render/escape.h"

struct listing {
    bool is_wanted;
    const char *object; // NULL for all.
};

struct typeperf {
    struct counters_request request;
    struct listing counters, instances;
    bool overwrites;
};

static void typeperf_deinit(struct typeperf *typeperf)
{
    counters_request_deinit(&typeperf->request);
}

static struct error *option_log_format(const char *text, void *target)
{
    static const char *const names[] = {"CSV", "TSV"};
    if (strcasecmp(text, "BIN") == 0 || strcasecmp(text, "SQL") == 0)
        return error_usage("%s logs are Windows' own; give CSV or TSV, or for a compact log use: "
                           "kerntide record --counter PATH",
                           text);
    unsigned index;
    TRY(parse_choice(text, names, ARRAY_COUNT(names), &index));
    *(char *)target = ",\t"[index];
    return NULL;
}

// [[hh:]mm:]ss, where the seconds may be any duration of ours.
static struct error *option_sample_interval(const char *text, void *target)
{
    uint64_t minutes = 0, ns;
    const char *rest = text;
    for (int part = 0; part < 2 && isdigit((unsigned char)*rest); part++) {
        char *end;
        uint64_t number = strtoull(rest, &end, 10);
        if (*end != ':' || number > MAX_COUNTER_INTERVAL_NS / NS_PER_SECOND / 3600)
            break;
        minutes = minutes * 60 + number;
        rest = end + 1;
    }
    struct error *err = parse_duration(rest, &ns);
    if (err || ns > MAX_COUNTER_INTERVAL_NS) {
        error_destroy(err);
        return error_usage("'%s' is no interval; write [[hh:]mm:]ss, such as 5 or 01:30", text);
    }
    *(uint64_t *)target = minutes * 60 * NS_PER_SECOND + ns;
    return check_counter_interval(*(uint64_t *)target);
}

static struct error *option_listing(const char *text, void *target)
{
    *(struct listing *)target = (struct listing){true, text};
    return NULL;
}

static struct error *option_computer(const char *text, void *target)
{
    AUTO_FREE char *path = text_format("\\\\%s\\System\\*", text + strspn(text, "\\"));
    CLEANUP(counter_query_destroyp) struct counter_query *query = NULL;
    return counter_query_create(&(const char *){path}, 1, NULL, &query);
}

static struct error *option_settings(const char *text, void *target)
{
    return error_usage("settings files are not read; give the options on the command line, and "
                       "the paths with -cf FILE");
}

static void list_options(struct typeperf *typeperf, struct cli_options *options)
{
    struct counters_request *request = &typeperf->request;
    add_options(
        options,
        {"-cf", 0, "FILE", "Take paths from FILE, one a line", option_counter_file, &request->list},
        {"--encoding", 0, "NAME", "Of that file, such as CP1251; otherwise it is detected",
         option_text, &request->spelling.encoding},
        {"-f", 0, "CSV|TSV", "The format (CSV)", option_log_format,
         &request->display.pdh_separator},
        {"-si", 0, "[[hh:]mm:]ss", "Between samples (1)", option_sample_interval,
         &request->interval_ns},
        {"-sc", 0, "N", "Stop after this many samples; otherwise at Ctrl-C", option_reading_count,
         &request->count},
        {"-o", 0, "FILE", "Write to FILE instead of standard output", option_text,
         &request->display.output.path},
        {"-y", 0, NULL, "Overwrite FILE without asking", option_flag, &typeperf->overwrites},
        {"-q", 0, "[OBJECT]", "List the counters", option_listing, &typeperf->counters},
        {"-qx", 0, "[OBJECT]", "List them for each instance", option_listing, &typeperf->instances},
        {"-s", 0, "COMPUTER", "Only this one can be named", option_computer, NULL},
        {"--wait", 0, NULL, "Allow paths that match nothing yet", option_flag, &request->waits},
        {"-config", 0, "FILE", NULL, option_settings, NULL});
}

static bool is_option(const char *word)
{
    return (*word == '-' || *word == '/') && word[1];
}

static const struct cli_option *find_option(const struct cli_options *options, const char *word)
{
    vector_for_each (option, options)
        if (strcasecmp(option->name + 1, word + 1) == 0)
            return option;
    return NULL;
}

static struct error *read_words(struct typeperf *typeperf, char **words)
{
    AUTO_VECTOR struct cli_options options = {0};
    list_options(typeperf, &options);
    while (*words) {
        const char *word = *words++;
        if (!is_option(word)) {
            TRY(path_list_add(&typeperf->request.list, word));
            continue;
        }
        if (text_equal(word, "--help") || text_equal(word + 1, "h") || text_equal(word + 1, "?"))
            exit_with_help(&typeperf_command, &options);
        const struct cli_option *option = find_option(&options, word);
        if (!option)
            return error_usage("'%s' is not an option; kerntide typeperf --help lists them", word);
        bool takes_value =
            option->parse == option_listing ? *words && !is_option(*words) : !!option->value_name;
        if (takes_value && !*words)
            return error_usage("%s needs a value; write %s %s", word, option->name,
                               option->value_name);
        struct error *err = option->parse(takes_value ? *words++ : NULL, option->target);
        if (err)
            return error_context(err, "%s", option->name);
    }
    return path_list_read_files(&typeperf->request.list, typeperf->request.spelling.encoding);
}

static struct error *confirm_overwriting(const char *path)
{
    struct stat status;
    if (!path || text_equal(path, "-") || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        !status.st_size)
        return NULL;
    if (isatty(STDIN_FILENO) && isatty(STDERR_FILENO)) {
        AUTO_VECTOR struct buffer name = {0};
        escape_for_terminal(&name, path);
        fprintf(stderr, "Overwrite %s? [y/N] ", buffer_text(&name));
        char reply[16];
        if (fgets(reply, sizeof(reply), stdin) && tolower((unsigned char)*reply) == 'y')
            return NULL;
    }
    return error_failure("%s exists, and was left as it is; add -y to overwrite it", path);
}

// Prints the paths in the form that -cf reads.
static struct error *list_paths(const struct typeperf *typeperf)
{
    const struct output *output = &typeperf->request.display.output;
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(typeperf->instances.is_wanted ? counter_list_paths(typeperf->instances.object, &answer)
                                      : counter_list_counters(typeperf->counters.object, &answer));
    const struct table *table = answer.main_table;
    FILE *file;
    TRY(output_open(output, &file));
    for (size_t row = 0; row < table_row_count(table); row++) {
        AUTO_FREE char *path =
            counter_path_on_one_line(table_row(table, row)[table_find_column(table, "path")].text);
        AUTO_VECTOR struct buffer safe = {0};
        escape_for_terminal(&safe, path);
        fprintf(file, "%s\n", buffer_text(&safe));
    }
    output_warnings(&answer);
    return output_close(output, file);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(typeperf_deinit) struct typeperf typeperf = {0};
    struct display_request *display = &typeperf.request.display;
    TRY(read_words(&typeperf, arguments + 1));
    bool lists = typeperf.counters.is_wanted || typeperf.instances.is_wanted;
    if (lists && typeperf.request.list.paths.count)
        return error_usage("-q and -qx list counters, and read none; give them one object at most");
    if (!lists && !typeperf.request.list.paths.count)
        return error_usage("no counter is named; give a path such as '\\Processor(_Total)\\%% "
                           "Processor Time', or list them with -q");
    if (!typeperf.overwrites)
        TRY(confirm_overwriting(display->output.path));
    if (!display->pdh_separator)
        display->pdh_separator = text_ends_with(display->output.path ?: "", ".tsv") ? '\t' : ',';
    return lists ? list_paths(&typeperf) : watch_counters(&typeperf.request);
}

const struct cli_command typeperf_command = {
    .name = "typeperf",
    .summary = "Log counters as Windows' typeperf does",
    .usage = "(PATH... | -cf FILE | -q [OBJECT] | -qx [OBJECT]) [OPTIONS]",
    .description =
        "Writes PDH-CSV or PDH-TSV, the logs of PerfMon: a column for each counter that\n"
        "is there at the first sample, and a row for each sample. kerntide counters\n"
        "also follows instances that come later, and replays these logs.",
    .examples = "  kerntide typeperf '\\Processor(_Total)\\% Processor Time' -sc 10\n"
                "  kerntide typeperf -qx PhysicalDisk -o disks.txt\n"
                "  kerntide typeperf -cf disks.txt -si 5 -f TSV -o disks.tsv\n",
    .run = run,
};
