#include "rotation/folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "os/file.h"
#include "rotation/join.h"
#include "trace_file/input_file.h"

void period_folder_deinit(struct period_folder *folder)
{
    if (folder->path)
        cleanup_descriptor(&folder->fd);
    vector_deinit(&folder->entries);
    vector_deinit(&folder->other_traces);
    arena_deinit(&folder->arena);
}

// `*ret_fd` is -1 for a file that is no period, or has been deleted since the folder was listed.
static struct error *open_period(struct period_folder *folder, const char *name, int *ret_fd,
                                 struct period_header *ret)
{
    AUTO_CLOSE int fd = file_open_regular(folder->fd, name, 0);
    *ret_fd = -1;
    if (fd < 0 && (errno == EACCES || errno == EMFILE || errno == EIO))
        return error_advice(error_system(errno, "cannot open %s in %s", name, folder->path),
                            "a trace is private to its owner, who can share it with chmod");
    if (fd >= 0 && period_header_read(fd, ret))
        *ret_fd = take_descriptor(&fd);
    else if (fd >= 0)
        vector_push(&folder->other_traces, name);
    return NULL;
}

static int by_time(const void *left, const void *right)
{
    const struct folder_entry *a = left, *b = right;
    return strcmp(a->time, b->time) ?: strcmp(a->name, b->name);
}

// A period that has been renamed has to be opened to learn its time.
static struct error *list_entries(struct period_folder *folder, const char *session)
{
    AUTO_VECTOR struct text_vector names = {0};
    folder->fd = open(folder->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int failure = folder->fd < 0 ? errno : list_trace_names(folder->fd, &folder->arena, &names);
    if (failure)
        return error_system(failure, "cannot read the folder %s", folder->path);
    vector_for_each (name, &names) {
        const char *time = period_time_in_name(*name);
        AUTO_CLOSE int fd = -1;
        struct period_header header;
        if (!time)
            TRY(open_period(folder, *name, &fd, &header));
        if (fd >= 0)
            time = arena_format(&folder->arena, "%s.tide",
                                period_time_text(header.start_unix_ns).text);
        if (time && (!session || period_name_is_of(fd >= 0 ? header.name : *name, session)))
            vector_push(&folder->entries, {*name, time});
    }
    vector_sort(&folder->entries, by_time);
    return NULL;
}

// Like `open_period`, but an entry that turns out to be no period is removed.
static struct error *open_entry(struct period_folder *folder, size_t index, int *ret_fd,
                                struct period_header *ret)
{
    struct folder_entry *entry = &folder->entries.items[index];
    TRY(open_period(folder, entry->name, ret_fd, ret));
    if (*ret_fd < 0)
        memmove(entry, entry + 1, (--folder->entries.count - index) * sizeof(*entry));
    return NULL;
}

// Opens the oldest period or the newest.
static struct error *open_outermost(struct period_folder *folder, bool is_newest, int *ret_fd,
                                    struct period_header *ret)
{
    while (*ret_fd < 0 && folder->entries.count)
        TRY(open_entry(folder, is_newest ? folder->entries.count - 1 : 0, ret_fd, ret));
    if (*ret_fd >= 0)
        return NULL;
    struct error *err = error_failure("%s has no traces of start --rotate", folder->path);
    err->number = ENODATA;
    return err;
}

struct bound {
    uint64_t ns; // Since 1970: wall-clock time, or else as `period_position_ns` gives it.
    bool is_on_wall;
};

// Sets `*ret` to the number of periods that start at or before the bound.
static struct error *count_up_to(struct period_folder *folder, struct bound bound, size_t low,
                                 size_t *ret)
{
    for (size_t high = folder->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        AUTO_CLOSE int fd = -1;
        struct period_header header;
        TRY(open_entry(folder, middle, &fd, &header));
        if (fd < 0)
            high--;
        else if ((bound.is_on_wall ? header.start_unix_ns : period_position_ns(&header)) <=
                 bound.ns)
            low = middle + 1;
        else
            high = middle;
    }
    *ret = low;
    return NULL;
}

static uint64_t position_of(const struct period_folder *folder, uint64_t ns, bool counts_back)
{
    ns = counts_back ? folder->end_ns - minimum(folder->end_ns, ns) : ns;
    return folder->origin_ns + minimum(ns, UINT64_MAX - folder->origin_ns);
}

// The joined trace gets the folder's true end, so that the selection finds the same times in it.
static struct error *measure(struct period_folder *folder, struct clock_span *span)
{
    AUTO_CLOSE int fd = -1;
    struct period_header header;
    TRY(open_outermost(folder, true, &fd, &header));
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(fd, vector_last(&folder->entries)->name, &reader));
    uint64_t length_ns = period_length_ns(reader), end_ns = period_position_ns(&header) + length_ns;
    folder->end_ns = end_ns - minimum(end_ns, folder->origin_ns);
    span->to_unix_ns = header.start_unix_ns + length_ns;
    return NULL;
}

static struct error *select_entries(struct period_folder *folder, struct folder_choice choice,
                                    uint64_t start_unix_ns)
{
    const struct filter *filter = choice.filter;
    struct clock_span whole = {start_unix_ns}, chosen = {0};
    if (filter_needs_end(filter)) {
        TRY(measure(folder, &whole));
        TRY(clock_times_resolve(&filter->from_clock, &filter->to_clock, whole, &chosen));
    }
    struct bound from = {position_of(folder, filter->from_ns, filter->from_counts_back)};
    struct bound to = {position_of(folder, filter->to_ns, filter->to_counts_back)};
    if (filter->from_clock.text)
        from = (struct bound){chosen.from_unix_ns, true};
    if (filter->to_clock.text)
        to = (struct bound){chosen.to_unix_ns, true};
    // A row at the very end of a period is in that period. The wall clock is not that exact.
    from.ns -= from.ns && !from.is_on_wall;
    to.ns -= to.ns > 0;
    if (choice.with_surroundings) {
        from.ns -= minimum(from.ns, SURROUNDINGS_NS);
        to.ns += minimum(UINT64_MAX - to.ns, SURROUNDINGS_NS);
    }
    TRY(count_up_to(folder, from, 1, &folder->first));
    folder->limit = folder->entries.count;
    if (filter->has_to || filter->to_clock.text)
        TRY(count_up_to(folder, to, folder->first, &folder->limit));
    folder->first--;
    if (choice.with_surroundings) {
        folder->first -= folder->first > 0;
        folder->limit += folder->limit < folder->entries.count;
        folder->cuts_surroundings = folder->first || folder->limit < folder->entries.count;
    }
    return NULL;
}

struct error *period_folder_init(struct period_folder *folder, const char *path,
                                 struct folder_choice choice)
{
    *folder = (struct period_folder){path, -1};
    TRY(list_entries(folder, choice.session));
    AUTO_CLOSE int fd = -1;
    struct period_header oldest;
    TRY(open_outermost(folder, false, &fd, &oldest));
    folder->origin_ns = period_position_ns(&oldest);
    folder->limit = folder->entries.count;
    if (choice.filter && filter_narrows(choice.filter) & NARROWS_TIME)
        TRY(select_entries(folder, choice, oldest.start_unix_ns));
    struct stat status;
    for (size_t i = folder->first; i < folder->limit; i++)
        if (fstatat(folder->fd, folder->entries.items[i].name, &status, 0) == 0)
            folder->size += (uint64_t)status.st_size;
    return NULL;
}

static struct error *add_entry(struct period_folder *folder, const struct folder_request *request,
                               const char *name, struct join *join)
{
    AUTO_CLOSE int fd = -1;
    struct period_header header;
    TRY(open_period(folder, name, &fd, &header));
    if (fd < 0)
        return NULL;
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(fd, name, &reader));
    if (request->complete && !request->names_only && !period_is_sealed(reader))
        TRY(request->complete(request->context, &reader));
    return join_add(join, &header, reader, name);
}

struct error *period_folder_join(struct period_folder *folder, const struct folder_request *request,
                                 struct trace_writer *writer, struct totals *ret)
{
    CLEANUP(join_deinit) struct join join;
    join_init(&join, writer, folder->origin_ns, request->names_only);
    for (size_t i = folder->first; i < folder->limit; i++) {
        progress_update("joining the folder's traces", i - folder->first,
                        folder->limit - folder->first);
        TRY(add_entry(folder, request, folder->entries.items[i].name, &join));
    }
    progress_end();
    if (!join.count)
        return error_failure("the chosen files of %s have just been deleted; choose a later time",
                             folder->path);
    size_t others = folder->other_traces.count;
    if (others)
        trace_write_note(writer,
                         "%s%s left out, as %s not a period of start --rotate, or its start is "
                         "damaged",
                         folder->other_traces.items[0],
                         others == 1 ? " is" : " and other files are",
                         others == 1 ? "it is" : "each is");
    if (folder->cuts_surroundings)
        trace_write_note(writer,
                         "only the files from %.0f s to %.0f s were read, so an activity, wait or "
                         "process that reaches beyond those is cut; widen --from and --to for it",
                         seconds(join.first_start_ns), seconds(join.start_ns + join.length_ns));
    join_finish(&join, folder->end_ns);
    *ret = join.copier.totals;
    ret->elapsed_ns = join.start_ns + join.length_ns;
    ret->trace_size = trace_writer_size(writer);
    int failure = trace_writer_failure(writer);
    return failure ? error_system(failure, "cannot join the traces of %s", folder->path) : NULL;
}
