#include "cli/classic/interval_list.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/parse.h"
#include "base/text.h"
#include "os/file.h"
#include "system/state_directory.h"

// This file is in the sessions' directory. Each of its lines is INTERVAL SOURCE.
#define FILE_NAME "intervals"

struct error *interval_list_init(struct interval_list *list, const struct pmu_additions *additions)
{
    *list = (struct interval_list){0};
    return pmu_catalog_create(additions, &list->catalog);
}

void interval_list_deinit(struct interval_list *list)
{
    vector_deinit(&list->entries);
    pmu_catalog_destroyp(&list->catalog);
    arena_deinit(&list->arena);
}

static bool name_one_source(struct pmu_catalog *catalog, const char *a, const char *b)
{
    if (strcasecmp(a, b) == 0)
        return true;
    if (strcasecmp(a, TIMER_SOURCE) == 0 || strcasecmp(b, TIMER_SOURCE) == 0)
        return false;
    const struct pmu_event *first = NULL, *second = NULL;
    error_destroy(pmu_catalog_find(catalog, a, &first) ?: pmu_catalog_find(catalog, b, &second));
    return second && pmu_events_equal(first, second);
}

const struct source_interval *interval_list_find(const struct interval_list *list,
                                                 const char *source)
{
    vector_for_each (entry, &list->entries)
        if (name_one_source(list->catalog, entry->source, source))
            return entry;
    return NULL;
}

bool interval_list_remove(struct interval_list *list, const char *source)
{
    const struct source_interval *entry = interval_list_find(list, source);
    if (!entry)
        return false;
    size_t index = (size_t)(entry - list->entries.items);
    memmove(&list->entries.items[index], entry + 1,
            (--list->entries.count - index) * sizeof(*entry));
    return true;
}

void interval_list_set(struct interval_list *list, const char *source, uint64_t interval)
{
    interval_list_remove(list, source);
    vector_push(&list->entries, {arena_copy_text(&list->arena, source), interval});
}

static struct error *parse_lines(struct interval_list *list, char *text)
{
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        uint64_t interval;
        TRY(parse_count(strsep(&line, " "), &interval));
        if (!line)
            return error_failure("a line names no source");
        vector_push(&list->entries, {arena_copy_text(&list->arena, line), interval});
    }
    return NULL;
}

struct error *interval_list_load(struct interval_list *list)
{
    AUTO_CLOSE int directory = -1;
    TRY(state_directory_open(false, &directory));
    if (directory < 0)
        return NULL;
    AUTO_CLOSE int fd = file_open_regular(directory, FILE_NAME, O_NOFOLLOW);
    AUTO_VECTOR struct buffer text = {0};
    int failure = fd < 0 ? errno : file_read_rest(fd, &text);
    if (failure)
        return failure == ENOENT
                   ? NULL
                   : error_system(failure, "cannot read the intervals of -setprofint");
    struct error *damage = parse_lines(list, buffer_text(&text));
    if (!damage)
        return NULL;
    error_destroy(damage);
    return error_failure("the intervals of -setprofint are damaged; clear them with -resetprofint");
}

struct error *interval_list_store(const struct interval_list *list)
{
    AUTO_VECTOR struct buffer text = {0};
    vector_for_each (entry, &list->entries)
        buffer_printf(&text, "%" PRIu64 " %s\n", entry->interval, entry->source);
    AUTO_CLOSE int directory = -1;
    TRY(state_directory_open(true, &directory));
    AUTO_FREE char *draft = text_format(FILE_NAME ".%d", getpid());
    AUTO_CLOSE int fd =
        openat(directory, draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    int failure = fd < 0 ? errno : file_write_all(fd, text.items, text.count);
    if (!failure && renameat(directory, draft, directory, FILE_NAME) == 0)
        return NULL;
    failure = failure ?: errno;
    unlinkat(directory, draft, 0);
    return error_system(failure, "cannot keep the intervals");
}
