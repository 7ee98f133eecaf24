#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "render/render.h"
#include "support/harness.h"

typedef void renderer(const struct answer *answer, FILE *out);

#define TEXT(value)                                                                                \
    COLUMN_TEXT, (struct cell)                                                                     \
    {                                                                                              \
        true, .text = (value)                                                                      \
    }
#define INTEGER(type, value)                                                                       \
    type, (struct cell)                                                                            \
    {                                                                                              \
        true, .integer = (value)                                                                   \
    }

// Renders a table whose one cell is in the column `v`.
static void assert_output_has(renderer *render, enum column_type type, struct cell cell,
                              const char *expected)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct table *table = answer_add_table(&answer, "t");
    table_put(table, (struct column){"v", type}, cell);
    table_end_row(table);
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    render(&answer, out);
    fclose(out);
    if (!strstr(text, expected))
        fail_msg("expected %s in:\n%s", expected, text);
}

#define assert_json(cell, value) assert_output_has(render_json, cell, "{\"v\": " value "}")
#define assert_csv(cell, field) assert_output_has(render_csv, cell, "v\n" field "\n")

TEST(json_strings_are_valid_whatever_the_name)
{
    assert_json(TEXT("a\"b\\c"), "\"a\\\"b\\\\c\"");
    assert_json(TEXT("\n\x1b"), "\"\\u000a\\u001b\"");
    assert_json(TEXT("é\xffz"), "\"é\\ufffdz\"");
}

TEST(json_integers_become_strings_where_a_double_would_round)
{
    assert_json(INTEGER(COLUMN_COUNT, 9007199254740992), "9007199254740992");
    assert_json(INTEGER(COLUMN_COUNT, 9007199254740993), "\"9007199254740993\"");
    assert_json(INTEGER(COLUMN_ID, UINT64_MAX), "\"18446744073709551615\"");
    assert_json(INTEGER(COLUMN_ADDRESS, 0xffffffff81000000), "\"0xffffffff81000000\"");
}

TEST(null_is_not_zero)
{
    assert_output_has(render_json, COLUMN_COUNT, (struct cell){0}, "{\"v\": null}");
    assert_output_has(render_csv, COLUMN_COUNT, (struct cell){0}, "v\n\n");
    assert_json(INTEGER(COLUMN_COUNT, 0), "0");
    assert_json(INTEGER(COLUMN_BOOLEAN, 0), "false");
}

TEST(csv_quotes_fields_as_in_rfc_4180)
{
    assert_csv(TEXT("plain name"), "plain name");
    assert_csv(TEXT("max(int, int)"), "\"max(int, int)\"");
    assert_csv(TEXT("operator\"\"s"), "\"operator\"\"\"\"s\"");
    assert_csv(TEXT("two\nlines"), "two\\x0alines");
}

TEST(csv_text_cannot_start_a_formula)
{
    assert_csv(TEXT("=1+1"), "'=1+1");
    assert_csv(TEXT("+1"), "'+1");
    assert_csv(TEXT(" -1"), "' -1");
    assert_csv(TEXT("@SUM(1,2)"), "\"'@SUM(1,2)\"");
    assert_csv(TEXT("\t=1"), "\\x09=1");
    assert_csv(TEXT("a;=1"), "\"a;=1\"");
}

TEST(csv_numbers_are_plain)
{
    assert_csv(INTEGER(COLUMN_COUNT, 1234567), "1234567");
    assert_output_has(render_csv, COLUMN_REAL, (struct cell){true, .real = -100}, "v\n-100.0\n");
    assert_output_has(render_csv, COLUMN_REAL, (struct cell){true, .real = 1e-6}, "v\n0.000001\n");
}

static void render_uncut_text(const struct answer *answer, FILE *out)
{
    render_text(answer, 0, out);
}

TEST(text_tables_escape_names_and_group_digits)
{
    assert_output_has(render_uncut_text, TEXT("\x1b[2J"), "\\x1b[2J");
    assert_output_has(render_uncut_text, INTEGER(COLUMN_COUNT, 1234567), "1,234,567");
    assert_output_has(render_uncut_text, INTEGER(COLUMN_ID, 1234567), "1234567");
    assert_output_has(render_uncut_text, COLUMN_REAL, (struct cell){true, .real = -8e27}, "-8e+27");
}

TEST(cells_keep_their_own_types_in_a_column_of_any)
{
#define ANY(cell) COLUMN_ANY, cell
    assert_json(ANY(signed_cell(-5)), "-5");
    assert_json(ANY(signed_cell(INT64_MIN)), "\"-9223372036854775808\"");
    assert_json(ANY(real_cell(0.1)), "0.1");
    assert_json(ANY(real_cell(-__builtin_inf())), "\"-Infinity\"");
    assert_json(ANY(sized_cell(COLUMN_TEXT, "a\0\xffz", 3)), "\"a\\u0000\\ufffd\"");
    assert_json(ANY(sized_cell(COLUMN_BYTES, "\0\xab", 2)), "\"00ab\"");
    assert_json(ANY(sized_cell(COLUMN_JSON, "[1]", 3)), "[1]");
    assert_csv(ANY(signed_cell(-5)), "-5");
    assert_csv(ANY(unsigned_cell(UINT64_MAX)), "18446744073709551615");
    assert_csv(ANY(text_cell("-5")), "'-5");
    assert_csv(ANY(sized_cell(COLUMN_JSON, "[\"a\"]", 5)), "\"[\"\"a\"\"]\"");
}

TEST(a_record_shows_its_hidden_columns_and_a_table_does_not)
{
    for (int is_record = 0; is_record < 2; is_record++) {
        CLEANUP(answer_deinit) struct answer answer = {0};
        struct table *table = answer_add_table(&answer, "t");
        table->is_record = is_record;
        table_text(table, "v", COLUMN_HIDDEN, "value");
        table_end_row(table);
        char text[64] = "";
        FILE *out = fmemopen(text, sizeof(text), "w");
        render_text(&answer, 0, out);
        fclose(out);
        assert_int_equal(strstr(text, "value") != NULL, is_record);
    }
}

static enum row_step fail_at_the_third(struct row_cursor *rows)
{
    rows->error = rows->count == 2 ? error_failure("broken") : NULL;
    return rows->error ? ROW_END : ROW_READY;
}

static struct cell row_number(struct row_cursor *rows, size_t column)
{
    return unsigned_cell(rows->count);
}

TEST(json_of_a_stream_that_fails_is_left_open)
{
    struct row_cursor rows = {&(struct column){"v", COLUMN_ID}, 1, fail_at_the_third, row_number};
    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_add_stream(&answer, "t", &rows);
    char text[128] = "";
    FILE *out = fmemopen(text, sizeof(text), "w");
    render_json(&answer, out);
    fclose(out);
    assert_string_equal(text, "{\"tables\": {\n  \"t\": [\n    {\"v\": 1},\n    {\"v\": 2}");
    struct error *err = answer_take_error(&answer);
    assert_string_equal(err->message, "broken");
    error_destroy(err);
}

static void put_pair(struct table *table, uint64_t count)
{
    table_text(table, table_name(table, "name_%d", 1), 0, "a");
    table_count_if(table, "count", 0, count, count);
    table_end_row(table);
}

TEST(a_blank_row_leaves_only_its_columns)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct table *table = answer_add_table(&answer, "t");
    put_pair(table_blank_row(table), 9);
    put_pair(table, 0);
    put_pair(table, 2);
    char text[64] = "";
    FILE *out = fmemopen(text, sizeof(text), "w");
    render_csv(&answer, out);
    fclose(out);
    assert_string_equal(text, "name_1,count\na,\na,2\n");
}

TEST(a_row_with_a_cell_too_many_or_too_few_aborts)
{
    for (unsigned cells = 1; cells <= 3; cells += 2) {
        pid_t pid = fork();
        if (!pid) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){0});
            struct answer answer = {0};
            struct table *table = answer_add_table(&answer, "t");
            put_pair(table, 1);
            for (unsigned i = 0; i < cells; i++)
                table_count(table, "count", 0, 1);
            table_end_row(table);
            _exit(0);
        }
        int status;
        assert_int_equal(waitpid(pid, &status, 0), pid);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    }
}
