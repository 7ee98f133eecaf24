#include "counters/path_list.h"

#include <errno.h>
#include <fcntl.h>

#include "base/numbers.h"
#include "base/text.h"
#include "counters/path.h"
#include "os/file.h"
#include "os/saved_text.h"

#define CELL_SEPARATORS ",;\t"
#define MAX_FILE_SIZE (64 * MIB)

void path_list_deinit(struct path_list *list)
{
    vector_deinit(&list->paths);
    vector_deinit(&list->unread_files);
    arena_deinit(&list->arena);
}

struct error *path_list_add(struct path_list *list, const char *path)
{
    CLEANUP(counter_path_deinit) struct counter_path parsed = {0};
    TRY(counter_path_parse(path, &parsed));
    vector_push(&list->paths, arena_copy_text(&list->arena, path));
    return NULL;
}

// The list may be what typeperf -qx printed, which ends with these lines.
static bool is_remark(const char *line)
{
    return !*line || *line == '#' || text_starts_with(line, "Exiting, please wait") ||
           text_starts_with(line, "The command completed");
}

// A spreadsheet adds empty cells and quotes, and a line from a script has its own.
static char *unwrap(char *line)
{
    line = saved_text_trim(line);
    size_t length = strlen(line);
    while (length && strchr(CELL_SEPARATORS " ", line[length - 1]))
        line[--length] = '\0';
    char quote = *line;
    if (length < 2 || (quote != '"' && quote != '\'') || line[length - 1] != quote)
        return line;
    line[length - 1] = '\0';
    char *out = line;
    for (const char *next = line + 1; *next; next++) {
        next += *next == quote && next[1] == quote;
        *out++ = *next;
    }
    *out = '\0';
    return saved_text_trim(line);
}

static bool has_second_path(const char *line)
{
    for (const char *next = line; (next = strpbrk(next, CELL_SEPARATORS)); next++)
        if (next[1 + strspn(next + 1, " \"'")] == '\\')
            return true;
    return false;
}

static struct error *add_line(struct path_list *list, const char *line)
{
    if (has_second_path(line))
        return error_usage("there is more than a path on it; give each path a line of its own");
    if (!strchr(line, '\\'))
        return error_usage("'%.60s' is no counter's path; remove it, or start the line with #",
                           line);
    return path_list_add(list, line);
}

static struct error *read_list(const char *file, struct buffer *ret)
{
    AUTO_CLOSE int fd =
        text_equal(file, "-") ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    int failure = fd < 0 ? errno : file_read_limited(fd, MAX_FILE_SIZE, ret);
    if (failure == EFBIG)
        return error_usage("%s is past the size limit of %s for a list of paths; check that it "
                           "is the right file",
                           file, format_size(MAX_FILE_SIZE).text);
    if (failure)
        return error_advice(error_system(failure, "cannot read %s", file),
                            "name a file with a counter's path on each line");
    return NULL;
}

static struct error *add_lines(struct path_list *list, const char *file, const char *encoding)
{
    AUTO_VECTOR struct buffer saved = {0}, text = {0};
    TRY(read_list(file, &saved));
    struct decoding decoding;
    struct error *err = saved_text_decode(buffer_bytes(&saved), encoding, &text, &decoding);
    if (err)
        return error_context(err, "%s", file);
    size_t known = list->paths.count, number = 1;
    char *rest = buffer_text(&text);
    for (char *line; (line = strsep(&rest, "\n")); number++) {
        line = unwrap(line);
        err = is_remark(line) ? NULL : add_line(list, line);
        if (err)
            return error_context(err, "%s, line %zu", file, number);
    }
    if (list->paths.count == known)
        return error_usage("%s has no paths; put one on each line, such as \\Memory\\Available "
                           "Bytes",
                           file);
    return NULL;
}

void path_list_add_file(struct path_list *list, const char *file)
{
    vector_push(&list->unread_files, {file, list->paths.count});
}

struct error *path_list_read_files(struct path_list *list, const char *encoding)
{
    AUTO_VECTOR struct text_vector given = list->paths;
    list->paths = (struct text_vector){0};
    size_t next = 0;
    vector_for_each (file, &list->unread_files) {
        for (; next < file->position; next++)
            vector_push(&list->paths, given.items[next]);
        TRY(add_lines(list, file->name, encoding));
    }
    for (; next < given.count; next++)
        vector_push(&list->paths, given.items[next]);
    list->unread_files.count = 0;
    return NULL;
}

struct error *check_counter_interval(uint64_t interval_ns)
{
    if (interval_ns >= MIN_COUNTER_INTERVAL_NS && interval_ns <= MAX_COUNTER_INTERVAL_NS)
        return NULL;
    return error_usage("an interval of %s is out of range; give from 10ms to a year",
                       format_duration(interval_ns).text);
}
