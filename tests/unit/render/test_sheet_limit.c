#include <libdeflate.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"
#include "render/render.h"
#include "support/harness.h"

// A sheet has 1,048,576 rows, and the first is the heading.
#define ROWS_IN_SHEET 1048575
#define ZIP_FILE_SIGNATURE 0x04034b50

// The text of a file in a ZIP archive, or NULL. The caller frees it.
static char *unzip(struct bytes archive, const char *wanted)
{
    for (struct cursor cursor = cursor_over(archive); cursor_u32(&cursor) == ZIP_FILE_SIGNATURE;) {
        cursor_bytes(&cursor, 14); // Version, flags, method, time and checksum.
        size_t packed_size = cursor_u32(&cursor), size = cursor_u32(&cursor);
        size_t name_size = cursor_integer(&cursor, 2), extra_size = cursor_integer(&cursor, 2);
        struct bytes name = cursor_bytes(&cursor, name_size);
        cursor_bytes(&cursor, extra_size);
        struct bytes packed = cursor_bytes(&cursor, packed_size);
        if (!bytes_equal(name, (struct bytes){(const uint8_t *)wanted, strlen(wanted)}))
            continue;
        char *text = allocate(size + 1, 1);
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        assert_int_equal(
            libdeflate_deflate_decompress(inflater, packed.data, packed.size, text, size, NULL),
            LIBDEFLATE_SUCCESS);
        libdeflate_free_decompressor(inflater);
        return text;
    }
    return NULL;
}

// The sheet has a heading, and then `count` numbers that go up from `first`.
static void assert_sheet_counts(struct bytes workbook, const char *path, size_t first, size_t count)
{
    AUTO_FREE char *sheet = unzip(workbook, path);
    assert_non_null(sheet);
    size_t cells = 0;
    for (const char *next = sheet; *next; next++)
        if (*next == '<' && strncmp(next, "<v>", 3) == 0)
            assert_int_equal(strtoul(next + 3, NULL, 10), first + cells++);
    assert_int_equal(cells, count);
}

static enum row_step count_past_the_limit(struct row_cursor *rows)
{
    return rows->count < ROWS_IN_SHEET + 3 ? ROW_READY : ROW_END;
}

static struct cell row_number(struct row_cursor *rows, size_t column)
{
    return unsigned_cell(rows->count - 1);
}

TEST(rows_past_a_sheets_limit_go_on_in_another_sheet)
{
    struct row_cursor rows = {&(struct column){"number", COLUMN_ID}, 1, count_past_the_limit,
                              row_number};
    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "a long table");
    answer_add_stream(&answer, "rows", &rows);

    AUTO_CLOSE int fd = -1;
    AUTO_VECTOR struct buffer data = {0};
    assert_succeeds(render_xlsx(&answer, &fd));
    assert_int_equal(file_read_rest(fd, &data), 0);

    struct bytes workbook = buffer_bytes(&data);
    assert_sheet_counts(workbook, "xl/worksheets/sheet1.xml", 0, ROWS_IN_SHEET);
    assert_sheet_counts(workbook, "xl/worksheets/sheet2.xml", ROWS_IN_SHEET, 3);
    AUTO_FREE char *index = unzip(workbook, "xl/workbook.xml");
    AUTO_FREE char *texts = unzip(workbook, "xl/worksheets/sheet3.xml");
    assert_non_null(strstr(index, "name=\"rows (2)\""));
    assert_non_null(strstr(texts, "rows has 1,048,578 rows, and goes on in the sheets after it"));
}
