#include "render/xlsx_archive.h"

#include <errno.h>
#include <unzip.h>
#include <zip.h>

#include "base/numbers.h"
#include "base/progress.h"
#include "base/text.h"
#include "os/file.h"
#include "os/temporary_file.h"

#define PIECE_SIZE (64 * KIB)
// On sheets, this is as fast as level 1, and a tenth smaller.
#define COMPRESSION_LEVEL 2
#define MAX_PART_NAME 256
// Plain ZIP, which more programs read, ends at 4 GiB.
#define MAX_PLAIN_ZIP_SIZE (3 * GIB)
#define SHEET_PART "xl/worksheets/sheet"
#define ROWS_TAG "<sheetData>"

// The root element comes after the XML declaration, and its closing tag comes last.
static bool is_whole_xml(const char *text)
{
    const char *root = *text ? strchr(text + 1, '<') : NULL;
    if (!root)
        return false;
    AUTO_FREE char *closing_tag = text_format("</%.*s>", (int)strcspn(root + 1, " >"), root + 1);
    return text_starts_with(strrchr(root, '<'), closing_tag);
}

static bool read_part(unzFile archive, char name[MAX_PART_NAME], struct buffer *text)
{
    if (unzGetCurrentFileInfo64(archive, NULL, name, MAX_PART_NAME, NULL, 0, NULL, 0) != UNZ_OK ||
        unzOpenCurrentFile(archive) != UNZ_OK)
        return false;
    for (int size;
         (size = unzReadCurrentFile(archive, buffer_room(text, PIECE_SIZE), PIECE_SIZE)) > 0;)
        text->count += (size_t)size;
    return unzCloseCurrentFile(archive) == UNZ_OK && is_whole_xml(buffer_text(text));
}

static bool put(zipFile archive, const void *data, size_t size)
{
    return zipWriteInFileInZip(archive, data, (unsigned)size) == ZIP_OK;
}

static bool put_rows(zipFile archive, const struct xlsx_rows *rows, struct xlsx_extent extent)
{
    char piece[PIECE_SIZE];
    for (uint64_t offset = extent.start; offset < extent.end; offset += PIECE_SIZE) {
        size_t size = minimum(extent.end - offset, (uint64_t)PIECE_SIZE);
        if (!file_read_at(rows->fd, offset, piece, size) || !put(archive, piece, size))
            return false;
        progress_update("packing the workbook", offset, rows->written);
    }
    return true;
}

// The extent is empty for any part but a sheet with rows.
static struct xlsx_extent rows_of_part(const struct xlsx_rows *rows, const char *name)
{
    size_t number =
        text_starts_with(name, SHEET_PART) ? strtoul(name + strlen(SHEET_PART), NULL, 10) : 0;
    return number && number <= rows->sheets.count ? rows->sheets.items[number - 1]
                                                  : (struct xlsx_extent){0};
}

static bool copy_part(unzFile empty, const struct xlsx_rows *rows, zipFile archive)
{
    char name[MAX_PART_NAME];
    AUTO_VECTOR struct buffer text = {0};
    if (!read_part(empty, name, &text))
        return false;
    struct xlsx_extent extent = rows_of_part(rows, name);
    const char *start = buffer_text(&text), *tag = strstr(start, ROWS_TAG);
    if (!tag && extent.end > extent.start)
        return false;
    size_t head = tag ? (size_t)(tag - start) + strlen(ROWS_TAG) : text.count;
    zip_fileinfo info = {.tmz_date = {.tm_mday = 1, .tm_year = 1980}};
    return zipOpenNewFileInZip64(archive, name, &info, NULL, 0, NULL, 0, NULL, Z_DEFLATED,
                                 COMPRESSION_LEVEL, rows->written > MAX_PLAIN_ZIP_SIZE) == ZIP_OK &&
           put(archive, start, head) && put_rows(archive, rows, extent) &&
           put(archive, start + head, text.count - head) && zipCloseFileInZip(archive) == ZIP_OK;
}

static bool copy_parts(const char *empty_path, const struct xlsx_rows *rows, zipFile archive)
{
    unzFile empty = unzOpen64(empty_path);
    if (!empty)
        return false;
    int status = unzGoToFirstFile(empty);
    while (status == UNZ_OK && copy_part(empty, rows, archive))
        status = unzGoToNextFile(empty);
    unzClose(empty);
    return status == UNZ_END_OF_LIST_OF_FILE;
}

// minizip overlooks some failed writes, so it is lent a stream that remembers them.
static void *lend_stream(void *stream, const void *name, int mode)
{
    return stream;
}

static int flush_stream(void *context, void *stream)
{
    return fflush(stream) || ferror(stream);
}

struct error *xlsx_write_archive(const char *empty_path, const struct xlsx_rows *rows, int fd)
{
    FILE *stream = fopen(descriptor_path(fd).text, "we");
    if (!stream)
        return temporary_file_failure(errno);
    zlib_filefunc64_def functions;
    fill_fopen64_filefunc(&functions);
    functions.zopen64_file = lend_stream;
    functions.zclose_file = flush_stream;
    functions.opaque = stream;
    errno = 0;
    zipFile archive = zipOpen2_64("", APPEND_STATUS_CREATE, NULL, &functions);
    bool is_whole = archive && copy_parts(empty_path, rows, archive);
    is_whole &= zipClose(archive, NULL) == ZIP_OK;
    is_whole &= fclose(stream) == 0;
    int failure = errno ?: ENOSPC;
    progress_end();
    return is_whole ? NULL : temporary_file_failure(failure);
}
