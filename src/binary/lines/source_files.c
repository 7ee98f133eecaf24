#include "binary/lines/source_files.h"

#include <fcntl.h>

#include "base/text.h"
#include "binary/elf_binary.h"
#include "binary/pe/binary.h"
#include "os/file.h"

void source_files_deinit(struct source_files *files)
{
    string_pool_deinit(&files->paths);
    vector_deinit(&files->builders);
}

void source_files_add(struct source_files *files, struct binary *binary, const char *path)
{
    // A PDB may have come with the trace, so its paths are as untrusted as the trace's.
    if (binary_is_pe(binary))
        return;
    const struct elf_file *file = binary_debug_file(binary);
    if (string_pool_id(&files->paths, path) > files->builders.count)
        vector_push(&files->builders,
                    file ? file->opened_as.st_uid : binary_header(binary)->status.st_uid);
}

// A recorder writes a binary's real path. Any other path, such as a relative one, would let a trace
// name a binary that was unpacked beside it.
static bool is_indirect(const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    return real && !text_equal(real, path);
}

void source_files_add_at(struct source_files *files, struct binary *binary,
                         const char *recorded_path, struct symbol_search *search,
                         struct line_query *query)
{
    if (!binary || !query->addresses.count || is_indirect(recorded_path))
        return;
    line_query_sort(query);
    CLEANUP(line_results_deinit) struct line_results results = {0};
    error_destroy(binary_read_lines(binary, search, query, &results));
    vector_for_each (level, &results.levels)
        source_files_add(files, binary, level->file);
}

// The headers of C++'s library have no extension.
bool is_named_like_source(const char *path)
{
    const char *dot = strrchr(path_base_name(path), '.');
    if (!dot)
        return strstr(path, "/include/");
    return text_is_among(dot + 1,
                         "c h i cc cp cpp cxx c++ cppm ixx hh hpp hxx h++ ii inc inl ipp "
                         "tcc tpp txx def s asm nasm m mm cu cuh cl ispc y yy l ll rl re "
                         "rs go zig d di swift nim odin v cr jl kt cs vala hs lhs ml mli "
                         "py pyx pxd pxi f for f77 f90 f95 f03 f08 adb ads pas pp cob cbl");
}

int source_file_open(const char *path)
{
    // A link may have any name.
    AUTO_FREE char *real = realpath(path, NULL);
    return real && is_named_like_source(real) ? file_open_regular(AT_FDCWD, real, O_NOFOLLOW) : -1;
}

int source_files_open(const struct source_files *files, const char *path)
{
    uint32_t id = string_pool_find(&files->paths, path);
    AUTO_CLOSE int fd = id ? source_file_open(path) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return -1;
    uid_t builder = files->builders.items[id - 1];
    return !builder || builder == status.st_uid || status.st_mode & S_IROTH ? take_descriptor(&fd)
                                                                            : -1;
}
