#include "cli/trace_opener.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "cli/folder_reader.h"
#include "cli/session_label.h"
#include "import/etl/import.h"
#include "import/perf/file.h"
#include "import/symbolize/symbolize.h"
#include "os/file.h"
#include "system/kernel_modules.h"
#include "trace_file/input_file.h"
#include "trace_file/threads.h"

#define MAX_LOG_SIZE (2 * GIB)

static bool running_kernel_matches(const char *module, struct bytes build_id,
                                   process_address *ret_base)
{
    AUTO_VECTOR struct buffer running = {0};
    AUTO_VECTOR struct loaded_modules loaded = {0};
    if (module)
        kernel_modules_list(&loaded);
    vector_for_each (candidate, &loaded)
        if (text_equal(candidate->name, module))
            *ret_base = candidate->base;
    kernel_read_build_id(module, &running);
    return bytes_equal(buffer_bytes(&running), build_id);
}

struct error *trace_opener_start(struct trace_opener *opener)
{
    struct utsname system;
    uname(&system);
    opener->kernel = (struct running_kernel){arena_copy_text(&opener->arena, system.release),
                                             arena_copy_text(&opener->arena, system.nodename),
                                             running_kernel_matches};
    return symbol_search_create(&opener->symbols, &opener->search);
}

void trace_opener_deinit(struct trace_opener *opener)
{
    symbol_search_destroyp(&opener->search);
    kallsyms_deinit(&opener->kernel.symbols);
    vector_deinit(&opener->symbols.directories);
    vector_deinit(&opener->symbols.servers);
    vector_deinit(&opener->manifests);
    arena_deinit(&opener->arena);
}

static struct error *cannot_open(const char *path)
{
    struct error *err = error_system(errno, "cannot open %s", path);
    if (err->number == ENOENT)
        return error_advice(err, "name a trace, or record one with: kerntide record -- COMMAND");
    if (err->number == EACCES)
        return error_advice(err, "a trace is private to its owner, who can share it with chmod");
    return err;
}

// A memfd does not count against the process's memory limits, so they are applied here.
static uint64_t max_pipe_size(void)
{
    struct rlimit space = {RLIM_INFINITY}, data = {RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t allowed = minimum(space.rlim_cur, data.rlim_cur);
    return minimum(memory, allowed) / 2;
}

// Since Vista, a .blg log has the .etl format, so only its name identifies it.
static struct error *refuse_binary_log(const char *path, int fd)
{
    size_t length = strlen(path);
    char first = 0;
    if (length < strlen(".blg") || strcasecmp(path + length - strlen(".blg"), ".blg") != 0 ||
        (file_read_at(fd, 0, &first, 1) && first == *TRACE_MAGIC))
        return NULL;
    const char *name = path_base_name(path);
    const char *quote = strchr(name, ' ') ? "\"" : "";
    return error_failure("%s is a binary PerfMon log, which only Windows reads; convert it there "
                         "with: relog %s%s%s -f csv -o %s%.*s.csv%s",
                         path, quote, name, quote, quote, (int)(strlen(name) - strlen(".blg")),
                         name, quote);
}

// A pipe is copied into memory, since readers and importers make more than one pass.
static struct error *open_seekable(const char *path, int *ret_fd)
{
    AUTO_CLOSE int fd =
        text_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return cannot_open(path);
    if (S_ISDIR(status.st_mode))
        return error_failure(
            "%s is a directory; name a file in it, or if perf record --threads made it, "
            "join its parts with: perf inject -i %s -o joined.data",
            path, path);
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode)) {
        TRY(refuse_binary_log(path, fd));
        *ret_fd = take_descriptor(&fd);
        return NULL;
    }
    TRY(file_create_in_memory("trace", ret_fd));
    char data[64 * KIB];
    uint64_t total = 0, limit = max_pipe_size();
    for (ssize_t size; (size = read(fd, data, sizeof(data)));) {
        int failure = size < 0 ? errno : file_write_all(*ret_fd, data, (size_t)size);
        if (failure)
            return error_system(failure, "cannot read %s", path);
        total += (uint64_t)size;
        if (total > limit)
            return error_failure("%s is a pipe with more than %s, and the limit is half of the "
                                 "memory; save it to a file, and name that",
                                 text_equal(path, "-") ? "the input" : path,
                                 format_size(limit).text);
    }
    return NULL;
}

struct error *open_own_trace(const char *path, struct trace_reader **ret)
{
    AUTO_CLOSE int fd = -1;
    TRY(open_seekable(path, &fd));
    return trace_reader_create(fd, path, ret);
}

static bool holds_perf_data(int fd)
{
    uint8_t magic[8];
    return file_read_at(fd, 0, magic, sizeof(magic)) &&
           is_perf_data((struct bytes){magic, sizeof(magic)});
}

// Also accepts a trace whose line endings were changed in a transfer, so that the reader can say
// so.
static bool holds_trace(int fd)
{
    char magic[MARKER_SIZE];
    return file_read_at(fd, 0, magic, sizeof(magic)) &&
           memcmp(magic, TRACE_MAGIC, strcspn(TRACE_MAGIC, "\r")) == 0;
}

bool is_trace_file(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    return fd >= 0 && holds_trace(fd);
}

bool is_foreign_recording(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    return fd >= 0 && (holds_perf_data(fd) || holds_etl_input(fd));
}

static bool holds_counter_log(int fd)
{
    uint8_t start[4 * KIB];
    ssize_t size = pread(fd, start, sizeof(start), 0);
    return size > 0 && !holds_trace(fd) && is_counter_log((struct bytes){start, (size_t)size});
}

static struct error *import_log(const char *path, const struct log_spelling *spelling, int input_fd,
                                int output_fd)
{
    AUTO_VECTOR struct buffer saved = {0};
    struct stat status;
    if (fstat(input_fd, &status) < 0 || !S_ISREG(status.st_mode))
        return error_failure("%s is neither a file nor a pipe; name a trace or a log", path);
    if ((uint64_t)status.st_size > MAX_LOG_SIZE)
        return error_failure("%s is not a trace, and the limit for a counter log is %s; split it, "
                             "with its first line in each part",
                             path, format_size(MAX_LOG_SIZE).text);
    lseek(input_fd, 0, SEEK_SET);
    int failure = file_read_rest(input_fd, &saved);
    if (failure)
        return error_system(failure, "cannot read %s", path);
    struct error *err = import_counter_log(&saved, spelling, output_fd);
    return err ? error_context(err, "cannot read %s as a counter log", path) : NULL;
}

static bool is_folder_or_session(const char *path)
{
    return session_in_label(path) || (!text_equal(path, "-") && is_folder(path));
}

static struct error *open_folder_or_session(const char *path, struct folder_reading reading,
                                            struct trace_reader **ret)
{
    const char *session = session_in_label(path);
    return session ? open_session(session, reading, ret) : open_folder(path, reading, ret);
}

struct error *open_trace_or_log(const char *path, const struct log_spelling *spelling,
                                const struct filter *filter, struct trace_reader **ret)
{
    if (is_folder_or_session(path))
        return open_folder_or_session(path, (struct folder_reading){filter, .names_only = true},
                                      ret);
    AUTO_CLOSE int fd = -1, copy = -1;
    TRY(open_seekable(path, &fd));
    if (holds_trace(fd))
        return trace_reader_create(fd, path, ret);
    if (holds_perf_data(fd))
        return error_failure("%s is a perf.data file, which has no counters with paths; see its "
                             "samples with: kerntide report %s",
                             path, path);
    if (holds_bare_etl(fd))
        return error_failure("%s is a Windows trace, and not a counter log; see what it holds "
                             "with: kerntide info %s",
                             path, path);
    TRY(file_create_in_memory("trace", &copy));
    TRY(import_log(path, spelling, fd, copy));
    return trace_reader_create(copy, path, ret);
}

static bool has_extra_symbols(const struct trace_opener *opener)
{
    return opener->symbols.directories.count || opener->symbols.use_debuginfod ||
           opener->symbols.servers.count;
}

static struct error *import_perf(struct trace_opener *opener, const char *path, int input_fd,
                                 int output_fd)
{
    struct import_request request = {opener->search, &opener->kernel, has_extra_symbols(opener),
                                     opener->names_only};
    struct error *err = import_perf_data(input_fd, output_fd, &request);
    return err ? error_context(err, "cannot import %s as perf.data", path) : NULL;
}

static struct error *import_windows(struct trace_opener *opener, const struct etl_input *inputs,
                                    size_t count, int output_fd)
{
    struct etl_request request = {&opener->symbols, opener->search, opener->manifests,
                                  opener->names_only};
    struct error *err = import_etl(inputs, count, output_fd, &request);
    return err ? error_context(err, "cannot import %s", count == 1 ? inputs->name : "the files")
               : NULL;
}

static struct error *import_several(struct trace_opener *opener, const char *const *paths,
                                    size_t count, int output_fd)
{
    AUTO_VECTOR VECTOR(struct etl_input) inputs = {0};
    struct error *err = NULL;
    for (size_t i = 0; i < count && !err; i++) {
        vector_push(&inputs, {-1, paths[i]});
        err = open_seekable(paths[i], &inputs.items[i].fd);
        if (!err && !holds_etl_input(inputs.items[i].fd))
            err = error_usage(
                "'%s' is one trace too many, as only .etl files are merged; name just one",
                paths[i ?: count - 1]);
    }
    err = err ?: import_windows(opener, inputs.items, count, output_fd);
    vector_for_each (input, &inputs)
        cleanup_descriptor(&input->fd);
    return err;
}

static bool holds_foreign_file(int fd)
{
    return holds_perf_data(fd) || holds_etl_input(fd) || holds_counter_log(fd);
}

static struct error *import_foreign_file(struct trace_opener *opener, const char *path, int fd,
                                         int output_fd)
{
    if (holds_perf_data(fd))
        return import_perf(opener, path, fd, output_fd);
    if (holds_etl_input(fd))
        return import_windows(opener, &(struct etl_input){fd, path}, 1, output_fd);
    return import_log(path, &opener->spelling, fd, output_fd);
}

struct error *trace_opener_import(struct trace_opener *opener, const char *const *paths,
                                  size_t count, int output_fd)
{
    if (count > 1)
        return import_several(opener, paths, count, output_fd);
    const char *path = *paths;
    AUTO_CLOSE int fd = -1;
    TRY(open_seekable(path, &fd));
    if (!holds_foreign_file(fd))
        return error_failure(
            "%s is not a perf.data file: offset 0 does not hold PERFILE2; name one that perf "
            "record wrote, or an .etl file of Windows (a kerntide trace needs no import)",
            path);
    return import_foreign_file(opener, path, fd, output_fd);
}

static struct error *add_extra_symbols(struct trace_opener *opener, const char *path,
                                       struct trace_reader **reader)
{
    AUTO_CLOSE int copy = -1;
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    TRY(file_create_in_memory("trace", &copy));
    TRY(symbolize_copy(
        take_pointer(*reader), copy,
        &(struct symbolize_request){opener->search, .names_only = opener->names_only}, &outcome));
    return trace_reader_create(copy, path, reader);
}

struct error *trace_opener_open(struct trace_opener *opener, const char *path,
                                struct trace_reader **ret)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    AUTO_CLOSE int fd = -1, copy = -1;
    bool lacks_symbols = has_extra_symbols(opener);
    if (is_folder_or_session(path)) {
        struct folder_reading reading = {opener->filter, opener->names_only, lacks_symbols,
                                         opener->is_about_samples};
        TRY(open_folder_or_session(path, reading, &reader));
    } else {
        TRY(open_seekable(path, &fd));
        if (holds_foreign_file(fd)) {
            TRY(file_create_in_memory("trace", &copy));
            TRY(import_foreign_file(opener, path, fd, copy));
            lacks_symbols = false;
        }
        TRY(trace_reader_create(copy >= 0 ? copy : fd, path, &reader));
    }
    if (lacks_symbols)
        TRY(add_extra_symbols(opener, path, &reader));
    trace_reader_use_threads(reader, &thread_runner);
    *ret = take_pointer(reader);
    return NULL;
}
