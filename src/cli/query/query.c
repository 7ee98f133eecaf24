#include <errno.h>
#include <fcntl.h>

#include "cli/input.h"
#include "cli/query/prompt.h"
#include "cli/query/statements.h"
#include "os/file.h"
#include "os/saved_text.h"

#define MAX_SCRIPT_SIZE (16 * MIB)

struct request {
    struct input input; // The filter and the opener serve every trace.
    struct output output;
    const char *sql, *sql_path;
    bool shows_schema;
    struct text_vector traces;
    struct buffer text;
    struct arena arena;
};

static void request_deinit(struct request *request)
{
    input_deinit(&request->input);
    vector_deinit(&request->traces);
    vector_deinit(&request->text);
    arena_deinit(&request->arena);
}

// No statement is a single word, so one is taken for a file, even if that is missing.
static bool looks_like_sql(const char *operand)
{
    return !*operand || (strpbrk(operand, " \t\n(*;'\"") && access(operand, F_OK) != 0);
}

// SQL that starts with a comment would be taken for an option.
static void shield_comments(int count, char **arguments, struct arena *arena)
{
    for (int i = 1; i < count; i++)
        if (text_starts_with(arguments[i], "--") && strchr(arguments[i], '\n'))
            arguments[i] = arena_format(arena, " %s", arguments[i]);
}

static struct error *sort_operands(struct request *request, struct operands operands)
{
    if (request->input.path)
        vector_push(&request->traces, request->input.path);
    for (size_t i = 0; i < operands.count; i++) {
        const char *operand = operands.items[i];
        bool lacks_sql = !request->sql && !request->sql_path;
        if (lacks_sql && !request->shows_schema && looks_like_sql(operand))
            request->sql = operand;
        else if (lacks_sql && !request->shows_schema &&
                 (text_ends_with(operand, ".sql") || (!i && text_equal(operand, "-"))))
            request->sql_path = operand;
        else if (looks_like_sql(operand) && strcasestr(operand, "select"))
            return error_usage("'%s' is no trace; give all the SQL as one argument or one file, "
                               "and none with --schema",
                               operand);
        else
            vector_push(&request->traces, operand);
    }
    if (!request->traces.count)
        vector_push(&request->traces, DEFAULT_TRACE);
    if (!request->sql && !request->sql_path && !request->shows_schema && !isatty(STDIN_FILENO))
        request->sql_path = "-";
    vector_for_each (trace, &request->traces)
        if (text_equal(*trace, "-") && text_equal(request->sql_path ?: "", "-"))
            return error_usage("standard input cannot hold both the SQL and a trace; give the SQL "
                               "as an argument");
    return NULL;
}

static struct error *read_sql(struct request *request)
{
    const char *path = request->sql_path;
    bool is_piped = text_equal(path, "-");
    AUTO_CLOSE int fd = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    AUTO_VECTOR struct buffer saved = {0};
    int failure = fd < 0 ? errno : file_read_limited(fd, MAX_SCRIPT_SIZE, &saved);
    if (failure)
        return error_advice(
            error_system(failure, "cannot read SQL from %s", is_piped ? "standard input" : path),
            "name a file of at most %s", format_size(MAX_SCRIPT_SIZE).text);
    if (!is_piped)
        TRY(check_not_overwritten(path, request->output.path));
    TRY(saved_text_decode(buffer_bytes(&saved), NULL, &request->text, &(struct decoding){0}));
    request->sql = buffer_text(&request->text);
    return NULL;
}

static struct error *open_traces(struct request *request, struct database *database)
{
    TRY(check_filter(&request->input.filter));
    vector_for_each (path, &request->traces)
        TRY(output_add_input(&request->output, *path));
    TRY(output_check(&request->output));
    TRY(trace_opener_start(&request->input.opener));
    vector_for_each (path, &request->traces) {
        struct trace_reader *reader;
        TRY(trace_opener_open(&request->input.opener, *path, &reader));
        sql_traces_add(&database->traces, *path, reader);
    }
    return database_open(database);
}

static struct error *load_traces(const struct request *request, struct database *database)
{
    if (!request->sql || output_is_for_sending(&request->output))
        sql_traces_need_all(&database->traces);
    TRY(database_load(database, &request->input.filter));
    vector_for_each (trace, &database->traces.all)
        output_withhold(&request->output, trace->model, &trace->selection);
    return NULL;
}

static struct error *run_script(const struct request *request, struct database *database)
{
    CLEANUP(script_deinit) struct script script = {database, request->sql, .warns = true};
    CLEANUP(answer_deinit) struct answer answer = {0};
    script.answer = &answer;
    TRY(prepare_statements(&script, &request->output, 0));
    if (!answer.tables.count)
        return error_usage(
            "the SQL has no SELECT; give one, as in: kerntide query 'SELECT count(*) "
            "FROM samples'");
    TRY(load_traces(request, database));
    return run_statements(&script, &request->output);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(request_deinit) struct request request = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_options(&options,
                {"schema", 0, NULL, "List the tables and their columns, and what each means",
                 option_flag, &request.shows_schema},
                {"file", 'f', "FILE", "Read the SQL from FILE; - is standard input", option_text,
                 &request.sql_path});
    add_input_options(&options, &request.input, &request.output);
    add_output_options(&options, &request.output);
    shield_comments(count, arguments, &request.arena);
    struct operands operands;
    TRY(parse_options(&query_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(sort_operands(&request, operands));
    if (request.sql_path)
        TRY(read_sql(&request));
    if (!request.sql && !request.shows_schema && !is_standard_output(&request.output))
        return error_usage("-o takes the result of one query; give the SQL as an argument");

    CLEANUP(database_deinit) struct database database = {0};
    TRY(open_traces(&request, &database));
    if (request.shows_schema)
        return show_schema(&database, &request.output);
    if (request.sql)
        return run_script(&request, &database);
    TRY(load_traces(&request, &database));
    return run_prompt(&database, &request.output);
}

const struct cli_command query_command = {
    .name = "query",
    .summary = "Ask any question of traces, in SQL",
    .usage = "[SQL | FILE.sql] [TRACE...] [OPTIONS]",
    .description =
        "Runs SQLite's SQL on the tables of one trace or several: samples, events, activities,\n"
        "waits, counter_values and more. --schema explains them. Without SQL it reads standard\n"
        "input, or on a terminal gives a prompt. Filters apply to every table. Queries only read.",
    .examples =
        "  kerntide query --schema\n"
        "  kerntide query 'SELECT thread, count(*) FROM samples GROUP BY 1 ORDER BY 2 DESC'\n"
        "  kerntide query 'SELECT path, percentile(duration_ns, 99) FROM \"kernel:file_read\" "
        "GROUP BY 1'\n"
        "  kerntide query slow.sql old.tide new.tide -o slow.csv\n",
    .run = run,
};
