#include "counters/objects/mounts.h"

#include <sys/sysmacros.h>

#include "base/string_pool.h"

static bool is_octal_escape(const char *text)
{
    return text[0] == '\\' && strspn(text + 1, "01234567") >= 3;
}

// Cuts the next word off `line`, and decodes its spaces and line breaks. Empty at the end.
static char *take_word(char **line)
{
    char *word = *line, *end = strchrnul(word, ' '), *out = word;
    *line = *end ? end + 1 : end;
    for (const char *next = word; next < end; next++) {
        if (is_octal_escape(next)) {
            *out++ = (char)((next[1] - '0') << 6 | (next[2] - '0') << 3 | (next[3] - '0'));
            next += 3;
        } else {
            *out++ = *next;
        }
    }
    *out = '\0';
    return word;
}

// "36 35 98:0 /root /point rw,noatime master:1 - ext4 /dev/sda1 rw,errors=continue"
static bool parse_mount(char *line, struct mount *ret)
{
    char *tail = strstr(line, " - ");
    const char *next = line;
    uint64_t numbers[3], minor_number;
    if (!tail || scan_numbers(&next, numbers, 3) < 3 || *next++ != ':' ||
        !scan_numbers(&next, &minor_number, 1))
        return false;
    *ret = (struct mount){.id = numbers[0], .device = makedev(numbers[2], minor_number)};
    *tail = '\0';
    tail += strlen(" - ");
    for (int skipped = 0; skipped < 4; skipped++)
        take_word(&line);
    ret->point = take_word(&line);
    ret->type = take_word(&tail);
    ret->source = take_word(&tail);
    ret->options = take_word(&tail);
    return true;
}

struct error *mounts_read(struct kernel_files *files, struct mounts *ret)
{
    const char *text;
    TRY(kernel_file_read(files, "/proc/self/mountinfo", &text));
    CLEANUP(string_pool_deinit) struct string_pool points = {0};
    char *rest = arena_copy_text(&ret->arena, text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mount mount;
        if (parse_mount(line, &mount))
            *vector_slot(&ret->visible, string_pool_id(&points, mount.point) - 1) = mount;
    }
    return NULL;
}

void mounts_deinit(struct mounts *mounts)
{
    arena_deinit(&mounts->arena);
    vector_deinit(&mounts->visible);
}
