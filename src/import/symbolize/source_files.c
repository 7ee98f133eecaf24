// What a trace keeps of source files: a digest of each, and on request its text.
#include <errno.h>

#include "base/text.h"
#include "import/symbolize/additions.h"
#include "os/clock.h"
#include "os/file.h"
#include "trace/layout.h"

// A file is one row, which must fit in a chunk beside those that came before it.
#define MAX_EMBEDDED_SIZE (CHUNK_MAX_SIZE / 2)

static struct source_checker *checker_of(struct additions *additions, uint64_t module)
{
    struct source_checker *checker = vector_slot(&additions->checkers, module);
    if (!checker->search) {
        *checker = (struct source_checker){additions->binaries.items[module], additions->search};
        vector_for_each (frame, &additions->inventory.module_frames[module])
            vector_push(&checker->query.addresses, additions->model->frames.items[*frame].address);
    }
    return checker;
}

// Whether a file that has no recorded digest is unchanged since the build.
static bool is_as_built(struct additions *additions, uint64_t module, const char *path, int fd,
                        struct bytes text)
{
    struct source_checker *checker = checker_of(additions, module);
    struct stat status;
    return (fstat(fd, &status) == 0 && source_is_older(checker, &status)) ||
           source_check(checker, path, text) == SOURCE_SAME;
}

static void take_digest(struct additions *additions, uint64_t module, struct model_file *file)
{
    file->digest = find_source_digest(&additions->line_jobs.items[module].results, file->path);
    AUTO_CLOSE int fd = file->digest ? -1 : source_files_open(&additions->sources, file->path);
    AUTO_VECTOR struct buffer text = {0};
    if (fd < 0 || file_read_limited(fd, MAX_SOURCE_SIZE, &text))
        return;
    file->was_modified = !is_as_built(additions, module, file->path, fd, buffer_bytes(&text));
    file->digest = file->was_modified ? 0 : source_digest(buffer_bytes(&text));
}

static void write_file(struct additions *additions, size_t id, struct bytes text)
{
    const struct model_file *file = &additions->model->files.items[id];
    trace_write(additions->writer, TRACE_FILES,
                &(struct trace_file){id, file->path, text, file->digest, file->was_modified});
}

uint32_t add_source_file(struct additions *additions, uint64_t module, const char *path)
{
    if (!*path)
        return 0;
    uint32_t *id = id_map_slot(&additions->files, 0, string_pool_id(&additions->strings, path));
    if (!*id) {
        *id = (uint32_t)additions->model->files.count;
        struct model_file file = {string_pool_intern(&additions->strings, path)};
        source_files_add(&additions->sources, additions->binaries.items[module], path);
        take_digest(additions, module, &file);
        vector_push(&additions->model->files, file);
        write_file(additions, *id, (struct bytes){0});
    }
    return *id;
}

// A process can give its code any path, so only a file that everyone may read is taken.
static void read_script(const struct model *model, const char *path, struct buffer *ret)
{
    AUTO_CLOSE int fd = *path == '/' ? source_file_open(path) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !(status.st_mode & S_IROTH) ||
        timespec_ns(status.st_mtim) > model_number_property(model, "start_unix_ns", 0) ||
        file_read_limited(fd, MAX_EMBEDDED_SIZE, ret))
        ret->count = 0;
}

uint32_t add_script_file(struct additions *additions, const char *path, bool with_text)
{
    AUTO_VECTOR struct buffer text = {0};
    if (with_text)
        read_script(additions->model, path, &text);
    uint32_t id = (uint32_t)additions->model->files.count;
    vector_push(&additions->model->files, (struct model_file){path});
    write_file(additions, id, buffer_bytes(&text));
    return id;
}

static bool needs_text(const struct additions *additions, size_t id)
{
    const struct model_file *file = &additions->model->files.items[id];
    const struct file_use *use = &additions->inventory.files.items[id];
    return use->has_code && use->module < additions->binaries.count && file->path &&
           !file->text.size;
}

// A path from the trace is not trusted until the binary's debug information confirms it.
static void confirm_earlier_files(struct additions *additions)
{
    AUTO_VECTOR VECTOR(struct line_query) queries = {0};
    for (size_t id = 0; id < additions->inventory.files.count; id++) {
        const struct file_use *use = &additions->inventory.files.items[id];
        if (!needs_text(additions, id) ||
            string_pool_find(&additions->sources.paths, additions->model->files.items[id].path))
            continue;
        struct line_query *query = vector_slot(&queries, use->module);
        vector_push(&query->addresses, use->address);
    }
    for (size_t module = 0; module < queries.count; module++) {
        source_files_add_at(&additions->sources, additions->binaries.items[module],
                            additions->model->modules.items[module].path, additions->search,
                            &queries.items[module]);
        line_query_deinit(&queries.items[module]);
    }
}

static void embed(struct additions *additions, size_t id)
{
    const struct model_file *file = &additions->model->files.items[id];
    AUTO_CLOSE int fd = source_files_open(&additions->sources, file->path);
    AUTO_VECTOR struct buffer text = {0};
    int failure = fd < 0 ? ENOENT : file_read_limited(fd, MAX_EMBEDDED_SIZE, &text);
    if (failure == EFBIG)
        trace_write_note(additions->writer,
                         "%s is not in the trace, as it is past the limit of "
                         "%s for a source file; keep a copy for --source-dir",
                         file->path, format_size(MAX_EMBEDDED_SIZE).text);
    if (failure)
        return;
    if (file->digest ? source_has_digest(buffer_bytes(&text), file->digest)
                     : is_as_built(additions, additions->inventory.files.items[id].module,
                                   file->path, fd, buffer_bytes(&text)))
        write_file(additions, id, buffer_bytes(&text));
    else
        model_remark(additions->model,
                     "%s was not embedded, as it was modified after the binary was built; restore "
                     "it, or build and record again",
                     file->path);
}

void add_source_text(struct additions *additions)
{
    confirm_earlier_files(additions);
    for (size_t id = 0; id < additions->inventory.files.count; id++)
        if (needs_text(additions, id))
            embed(additions, id);
}
