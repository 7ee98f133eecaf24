#include "counters/kernel_files.h"

#include <errno.h>
#include <fcntl.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

#define MAX_KEY_SIZE 64

struct kernel_files *kernel_files_create(const char *root)
{
    struct kernel_files *files = allocate(1, sizeof(*files));
    files->root = text_copy(root ?: "");
    files->tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    return files;
}

void kernel_files_destroy(struct kernel_files *files)
{
    vector_deinit(&files->whole);
    vector_deinit(&files->scratch);
    free(files->root);
    free(files);
}

void kernel_files_refresh(struct kernel_files *files)
{
    files->previous_boot_ns = files->boot_ns;
    files->boot_ns = clock_read_ns(CLOCK_BOOTTIME);
}

struct error *kernel_file_read(struct kernel_files *files, const char *path, const char **ret)
{
    int number = file_read(&files->whole, "%s%s", files->root, path);
    if (number)
        return error_system(number, "cannot read %s", path);
    *ret = buffer_text(&files->whole);
    return NULL;
}

char *kernel_file_at(struct kernel_files *files, int directory_fd, const char *name)
{
    int fd = openat(directory_fd, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    struct buffer *contents = &files->scratch;
    vector_reserve(contents, 16 * KIB);
    // A read that leaves room has reached the end, which saves a second one for every file.
    ssize_t got = read(fd, contents->items, contents->capacity);
    int number = got < 0 ? errno : 0;
    contents->count = got < 0 ? 0 : (size_t)got;
    if (contents->count == contents->capacity)
        number = file_read_rest(fd, contents);
    close(fd);
    errno = number;
    return number ? NULL : buffer_text(contents);
}

int kernel_directory_open(const struct kernel_files *files, const char *path)
{
    AUTO_FREE char *full = text_format("%s%s", files->root, path);
    return open(full, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int compare_numbers(const void *left, const void *right)
{
    return three_way(*(const unsigned *)left, *(const unsigned *)right);
}

int kernel_directory_numbers(int directory_fd, struct id_vector *ret)
{
    int failure = directory_list_numbers(directory_fd, ret);
    vector_sort(ret, compare_numbers);
    return failure;
}

bool scan_hundredths(const char **text, uint64_t *ret)
{
    uint64_t whole, decimals;
    if (!scan_numbers(text, &whole, 1) || **text != '.')
        return false;
    (*text)++;
    if (!scan_numbers(text, &decimals, 1))
        return false;
    *ret = whole * 100 + decimals;
    return true;
}

bool find_stall_time(const char *text, const char *key, uint64_t *ret)
{
    const char *line = strstr(text, key), *total = line ? strstr(line, "total=") : NULL;
    if (!total)
        return false;
    total += strlen("total=");
    return scan_numbers(&total, ret, 1);
}

struct counter_raw read_source_fields(const char *source, const char *text, field_finder *find)
{
    struct counter_raw raw = counter_known(0, 0);
    uint64_t *sum = &raw.value;
    for (const char *next = strchr(source, ':'); *next;) {
        // `next` is at the colon, or at the operator before a key.
        if (*next == '/')
            sum = &raw.base;
        next += 2;
        size_t length = minimum(strcspn(next, " "), (size_t)MAX_KEY_SIZE - 1);
        char key[MAX_KEY_SIZE];
        *(char *)mempcpy(key, next, length) = '\0';
        uint64_t number;
        if (!find(text, key, &number))
            return (struct counter_raw){.presence = COUNTER_ABSENT};
        *sum += number;
        next += length + (next[length] == ' ');
    }
    return raw;
}
