// perf.data does not hold the names of generated code. They are in the perf maps and jitdumps that
// its processes left behind.
#include <fcntl.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/symbol_search.h"
#include "import/perf/importer.h"
#include "os/clock.h"
#include "os/file.h"
#include "trace/runtimes.h"

// Returns -1 unless a recorded process could have written the file. `inode` is 0 if unknown.
static int open_left_behind(const struct importer *importer, const char *path, uint64_t inode)
{
    if (!text_equal(importer->file.description.host ?: "", importer->request->kernel->host))
        return -1;
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, O_NOFOLLOW);
    struct stat status;
    // A file that was created after the recording is of a later process with the same pid.
    struct statx birth;
    if (fd < 0 || fstat(fd, &status) < 0 || (inode && status.st_ino != inode) ||
        (geteuid() && status.st_uid && status.st_uid != geteuid()) ||
        (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &birth) == 0 && birth.stx_mask & STATX_BTIME &&
         (uint64_t)birth.stx_btime.tv_sec * NS_PER_SECOND > importer->recorded_by_unix_ns))
        return -1;
    return take_descriptor(&fd);
}

void import_find_perf_map(struct importer *importer, struct imported_module *module)
{
    AUTO_CLOSE int fd = open_left_behind(importer, module->row.path, 0);
    if (fd < 0)
        return;
    perf_map_follow(&module->map, fd);
    perf_map_finish(&module->map);
    module->row.flags |= MODULE_HAS_SYMBOLS;
}

static int open_jitdump(const struct importer *importer, const struct mapping *mapping)
{
    int fd = open_left_behind(importer, mapping->path, mapping->inode);
    vector_for_each (path, symbol_search_code_maps(importer->request->search))
        if (fd < 0 && text_starts_with(path_base_name(mapping->path), path_base_name(*path)))
            fd = file_open_regular(AT_FDCWD, *path, 0);
    return fd;
}

static void add_jitdump(struct importer *importer, struct imported_module *module,
                        const struct mapping *mapping)
{
    int fd = open_jitdump(importer, mapping);
    if (fd < 0) {
        module->why_unnamed = arena_format(
            &importer->arena, "%s is not here; import again with a copy of it, as --symbols FILE",
            mapping->path);
        return;
    }
    if (!module->dumped.code)
        module->dumped.code = generated_binary_create(0);
    module->code.generated_rules = &module->dumped;
    struct generated_binary *code = module->dumped.code;
    size_t known = code->dumps.count;
    generated_binary_add_jitdump(code, fd);
    if (code->dumps.count == known)
        return;
    struct jitdump *dump = *vector_last(&code->dumps);
    const struct perf_description *description = &importer->file.description;
    if (jitdump_read_header(dump) && !dump->counts_cycles && description->has_clock_id &&
        description->clock_id == CLOCK_MONOTONIC) {
        vector_push(&importer->timed_dumps, dump);
        return;
    }
    jitdump_apply_without_time(dump);
    module->why_unnamed =
        dump->counts_cycles
            ? "its jitdump counts cycles, so an address that held several functions has no name; "
              "record again with kerntide record"
            : "perf's clock was not that of the jitdump, so an address that held several "
              "functions has no name; record again with perf record -k mono, or kerntide record";
}

void import_note_file(struct importer *importer, const struct mapping *mapping)
{
    enum runtime runtime = runtime_of_file(mapping->path);
    bool is_jitdump = jitdump_is_named(mapping->path);
    if (runtime == RUNTIME_UNKNOWN && !is_jitdump)
        return;
    struct imported_module *module = import_jit_module(importer, mapping->pid);
    module->row.runtime = maximum(module->row.runtime, (uint64_t)runtime);
    module->dumped.is_hotspot = module->row.runtime == RUNTIME_JVM;
    if (is_jitdump)
        add_jitdump(importer, module, mapping);
}

// Returns false at the jitdump's end, so that it is dropped and later samples do not poll it.
static bool advance(struct jitdump *dump, uint64_t time)
{
    jitdump_advance(dump, time);
    return dump->next_time;
}

void import_advance_jitdumps(struct importer *importer, uint64_t time)
{
    if (perf_time_is_real(time))
        vector_retain(dump, &importer->timed_dumps, advance(*dump, time));
}

bool import_finish_generated_code(struct importer *importer, struct imported_module *module)
{
    struct trace_module *row = &module->row;
    if (module->has_unnamed_frame)
        row->problem = module->why_unnamed;
    if (!module->dumped.code)
        return row->problem;
    row->flags |= MODULE_HAS_SYMBOLS;
    vector_for_each (dump, &module->dumped.code->dumps) {
        AUTO_FREE char *problem = jitdump_describe_problem(*dump);
        if (problem)
            row->problem = arena_copy_text(&importer->arena, problem);
        else if ((*dump)->is_behind)
            row->problem = PROBLEM_JITDUMP_UNFINISHED;
    }
    return true;
}
