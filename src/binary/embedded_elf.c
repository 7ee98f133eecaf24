#include "binary/embedded_elf.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <unzip.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/elf_layout.h"
#include "os/file.h"

#define MEMBER_MARK "!/"
#define OFFSET_MARK "!0x"

// A file can be mapped only from the start of a page, and no page is smaller.
#define ALIGNMENT (4 * KIB)
#define MAX_SIZE_BEFORE_CODE (256 * MIB)
#define MAX_EMBEDDED_SIZE GIB
// Code shrinks to about a third. Padding between segments makes a tiny library shrink much more.
#define MAX_INFLATION 32
#define MAX_PADDING (8 * MIB)

static bool has_code_at(int fd, uint64_t start, uint64_t offset, uint64_t size)
{
    struct elf_layout layout;
    if (!elf_layout_read(fd, start, &layout))
        return false;
    layout_for_each_segment (segment, &layout)
        if (segment_has_code_at(segment, offset - start, size))
            return true;
    return false;
}

bool embedded_elf_find(int fd, uint64_t offset, uint64_t size, uint64_t *ret_start)
{
    uint64_t lowest = offset - minimum(offset, MAX_SIZE_BEFORE_CODE);
    for (uint64_t start = offset - offset % ALIGNMENT; start > lowest; start -= ALIGNMENT) {
        if (has_code_at(fd, start, offset, size)) {
            *ret_start = start;
            return true;
        }
    }
    return false;
}

struct elf_file *embedded_elf_open_at(int fd, uint64_t start)
{
    struct elf_layout layout;
    if (!elf_layout_read(fd, start, &layout))
        return NULL;
    uint64_t size = elf_layout_file_size(&layout, fd, start);
    AUTO_CLOSE int copy =
        size <= MAX_EMBEDDED_SIZE ? file_from_memory("elf", (struct bytes){0}) : -1;
    for (off_t next = (off_t)start; copy >= 0 && (uint64_t)next < start + size;)
        if (sendfile(copy, fd, &next, start + size - (uint64_t)next) <= 0)
            return NULL;
    return elf_file_create(take_descriptor(&copy));
}

// An archive, and its current member.
struct archive {
    unzFile zip;
    bool has_started;
    unz_file_info64 member;
    char name[PATH_MAX];
    uint64_t inflation_left; // Members can share their bytes, so the limit is for all together.
};

static struct archive archive_open(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return (struct archive){0};
    return (struct archive){unzOpen64(descriptor_path(fd).text),
                            .inflation_left =
                                (uint64_t)status.st_size * MAX_INFLATION + MAX_PADDING};
}

static void archive_deinit(struct archive *archive)
{
    if (archive->zip)
        unzClose(archive->zip);
}

static bool archive_next(struct archive *archive)
{
    if (!archive->zip ||
        (archive->has_started ? unzGoToNextFile : unzGoToFirstFile)(archive->zip) != UNZ_OK)
        return false;
    archive->has_started = true;
    return unzGetCurrentFileInfo64(archive->zip, &archive->member, archive->name,
                                   sizeof(archive->name) - 1, NULL, 0, NULL, 0) == UNZ_OK;
}

static struct elf_file *archive_extract(struct archive *archive)
{
    uint64_t size = archive->member.uncompressed_size;
    if (size > minimum(archive->inflation_left, MAX_EMBEDDED_SIZE) ||
        unzOpenCurrentFile(archive->zip) != UNZ_OK)
        return NULL;
    uint8_t data[64 * KIB];
    int got = unzReadCurrentFile(archive->zip, data, SELFMAG);
    if (got != SELFMAG || memcmp(data, ELFMAG, SELFMAG) != 0)
        return NULL;
    archive->inflation_left -= size;
    AUTO_CLOSE int copy = file_from_memory("elf", (struct bytes){data, SELFMAG});
    while ((got = unzReadCurrentFile(archive->zip, data, sizeof(data))) > 0)
        if (file_write_all(copy, data, (size_t)got))
            return NULL;
    return got ? NULL : elf_file_create(take_descriptor(&copy));
}

char *embedded_elf_path(int fd, const char *path, uint64_t start)
{
    CLEANUP(archive_deinit) struct archive archive = archive_open(fd);
    while (archive_next(&archive))
        if (!archive.member.compression_method && unzOpenCurrentFile(archive.zip) == UNZ_OK &&
            unzGetCurrentFileZStreamPos64(archive.zip) == start)
            return text_format("%s" MEMBER_MARK "%s", path, archive.name);
    return text_format("%s" OFFSET_MARK "%" PRIx64, path, start);
}

static struct elf_file *open_member(int fd, const char *name)
{
    CLEANUP(archive_deinit) struct archive archive = archive_open(fd);
    while (archive_next(&archive))
        if (text_equal(archive.name, name))
            return archive_extract(&archive);
    return NULL;
}

struct elf_file *embedded_elf_open(int directory_fd, const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return NULL;
    // A folder's name can end like an archive's, so the first part that is a file decides.
    for (const char *mark = path; (mark = strchr(mark, '!')); mark++) {
        bool is_member = text_starts_with(mark, MEMBER_MARK);
        if (!is_member && !text_starts_with(mark, OFFSET_MARK))
            continue;
        AUTO_FREE char *outer = text_format("%.*s", (int)(mark - path), path);
        AUTO_CLOSE int fd = file_open_regular(directory_fd, outer, 0);
        if (fd >= 0)
            return is_member ? open_member(fd, mark + strlen(MEMBER_MARK))
                             : embedded_elf_open_at(fd, strtoull(mark + 1, NULL, 16));
    }
    return NULL;
}

static bool is_named_as_library(const char *name)
{
    return text_ends_with(name, ".so") || strstr(name, ".so.");
}

void embedded_elf_list(const char *path,
                       void (*visit)(void *context, const char *path, struct bytes build_id),
                       void *context)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    char magic[4];
    if (!file_read_at(fd, 0, magic, sizeof(magic)) || memcmp(magic, "PK\3\4", sizeof(magic)) != 0)
        return;
    CLEANUP(archive_deinit) struct archive archive = archive_open(fd);
    while (archive_next(&archive)) {
        CLEANUP(elf_file_destroyp)
        struct elf_file *file =
            is_named_as_library(archive.name) ? archive_extract(&archive) : NULL;
        if (!file)
            continue;
        AUTO_FREE char *member_path = text_format("%s" MEMBER_MARK "%s", path, archive.name);
        visit(context, member_path, file->build_id);
    }
}
