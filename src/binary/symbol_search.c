#include "binary/symbol_search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libdeflate.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "binary/compressed_file.h"
#include "binary/debuginfod.h"
#include "binary/elf_file.h"
#include "binary/embedded_elf.h"
#include "binary/jitdump.h"
#include "binary/pdb/container.h"
#include "binary/pe/file.h"
#include "binary/pe/symbol_server.h"
#include "binary/perf_map.h"
#include "os/file.h"

struct indexed_file {
    const char *path;
    struct bytes build_id;
    bool is_from_trace; // Named by the trace, not by the user.
    bool is_named;      // The user gave its own path, and not a folder's.
};

struct symbol_search {
    struct debuginfod *debuginfod;
    struct symbol_servers *servers;
    struct windows_files windows_files;
    // Every ELF file under the named directories.
    VECTOR(struct indexed_file) index;
    struct text_vector compressed_modules; // The modules that are not in the index yet.
    struct text_vector code_maps;
    struct arena arena;
};

static struct elf_file *open_found(const char *path)
{
    return path_is_compressed_module(path) ? elf_open_compressed_module(path)
                                           : elf_file_open(AT_FDCWD, path);
}

static void add_to_index(void *context, const char *path, struct bytes id)
{
    struct symbol_search *search = context;
    id.data = arena_copy(&search->arena, id.data, id.size);
    vector_push(&search->index, (struct indexed_file){arena_copy_text(&search->arena, path), id});
}

static void index_file(struct symbol_search *search, const char *path)
{
    CLEANUP(elf_file_destroyp) struct elf_file *file = open_found(path);
    if (file)
        add_to_index(search, path, file->build_id);
    else
        embedded_elf_list(path, add_to_index, search);
}

static bool starts_as_windows_file(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    uint8_t data[PDB_MAGIC_SIZE];
    struct bytes start = {data, fd < 0 ? 0 : file_read_part(fd, 0, data, sizeof(data))};
    return is_pe(start) || is_pdb(start);
}

// A file that is only named like a Windows file is listed too, so that a warning can say what is
// wrong with it.
static bool index_windows_file(struct symbol_search *search, const char *path, bool is_named)
{
    const char *dot = strrchr(path_base_name(path), '.');
    if (!(dot && text_is_among(dot + 1, "pdb pd_ sys sy_ dll dl_ exe ex_")) &&
        !starts_as_windows_file(path))
        return false;
    vector_push(&search->windows_files, {arena_copy_text(&search->arena, path), is_named});
    return true;
}

static struct error *index_directory(struct symbol_search *search, const char *directory)
{
    if (access(directory, R_OK) < 0)
        return error_advice(error_system(errno, "cannot read --symbols %s", directory),
                            "name a directory that holds unstripped binaries or debug files");
    AUTO_FREE char *real = realpath(directory, NULL);
    char *roots[] = {real ?: (char *)directory, NULL};
    FTS *tree = fts_open(roots, FTS_COMFOLLOW | FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!tree)
        return error_system(errno, "cannot read --symbols %s", directory);
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        size_t indexed = search->index.count;
        if (entry->fts_level > FTS_ROOTLEVEL && path_is_compressed_module(entry->fts_path))
            vector_push(&search->compressed_modules,
                        arena_copy_text(&search->arena, entry->fts_path));
        else
            index_file(search, entry->fts_path);
        // A store's folders have the names of its files.
        bool is_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP;
        if (!is_folder && search->index.count == indexed &&
            index_windows_file(search, entry->fts_path, entry->fts_level == FTS_ROOTLEVEL))
            continue;
        if (entry->fts_level == FTS_ROOTLEVEL && search->index.count == indexed + 1)
            search->index.items[indexed].is_named = true;
        if (entry->fts_level == FTS_ROOTLEVEL
                ? search->index.count == indexed
                : perf_map_is_named(entry->fts_path) || jitdump_is_named(entry->fts_path))
            vector_push(&search->code_maps, arena_copy_text(&search->arena, entry->fts_path));
    }
    fts_close(tree);
    return NULL;
}

const struct text_vector *symbol_search_code_maps(const struct symbol_search *search)
{
    return &search->code_maps;
}

const struct windows_files *symbol_search_windows_files(const struct symbol_search *search)
{
    return &search->windows_files;
}

struct symbol_servers *symbol_search_servers(const struct symbol_search *search)
{
    return search->servers;
}

void symbol_search_add_recorded(struct symbol_search *search, const char *path)
{
    vector_for_each (known, &search->index)
        if (text_equal(known->path, path))
            return;
    vector_for_each (known, &search->windows_files)
        if (text_equal(known->path, path))
            return;
    AUTO_FREE char *real = realpath(path, NULL);
    size_t known = search->index.count;
    if (real && text_equal(real, path) &&
        !(starts_as_windows_file(path) && index_windows_file(search, path, true)))
        index_file(search, path);
    for (; known < search->index.count; known++)
        search->index.items[known].is_from_trace = true;
}

struct error *symbol_search_create(const struct symbol_options *options, struct symbol_search **ret)
{
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = allocate(1, sizeof(*search));
    vector_for_each (directory, &options->directories)
        TRY(index_directory(search, *directory));
    if (options->use_debuginfod)
        TRY(debuginfod_create(&search->debuginfod));
    if (options->servers.count)
        TRY(symbol_servers_create(&options->servers, &search->servers));
    *ret = take_pointer(search);
    return NULL;
}

void symbol_search_destroy(struct symbol_search *search)
{
    debuginfod_destroyp(&search->debuginfod);
    symbol_servers_destroyp(&search->servers);
    vector_deinit(&search->windows_files);
    vector_deinit(&search->index);
    vector_deinit(&search->compressed_modules);
    vector_deinit(&search->code_maps);
    arena_deinit(&search->arena);
    free(search);
}

// The kernel writes each '-' of the file's name as '_'.
static bool is_file_of_module(const char *path, const char *name)
{
    const char *file = path_base_name(path);
    for (name += *name == '['; *name && *name != ']'; name++, file++)
        if (*file != *name && (*file != '-' || *name != '_'))
            return false;
    return *file == '.';
}

void symbol_search_unpack_module(struct symbol_search *search, const char *name)
{
    struct text_vector *waiting = &search->compressed_modules;
    size_t kept = 0;
    vector_for_each (path, waiting) {
        if (is_file_of_module(*path, name))
            index_file(search, *path);
        else
            waiting->items[kept++] = *path;
    }
    waiting->count = kept;
}

int elf_file_usefulness(const struct elf_file *file, enum wanted_contents wanted)
{
    if (!file)
        return 0;
    if (wanted == WANT_CODE)
        return elf_file_section(file, ".text", NULL) || !file->header.e_shoff;
    bool dwarf =
        elf_file_section(file, ".debug_info", NULL) || elf_file_section(file, ".zdebug_info", NULL);
    return USEFULNESS_OF_DWARF * dwarf + (elf_file_section(file, ".symtab", NULL) != NULL);
}

// Keeps whichever of `*best` and `candidate` is the more useful.
static void consider(struct elf_file **best, struct elf_file *candidate, struct bytes build_id,
                     enum wanted_contents wanted)
{
    if (candidate && (!build_id.size || elf_file_has_build_id(candidate, build_id)) &&
        elf_file_usefulness(candidate, wanted) > elf_file_usefulness(*best, wanted)) {
        elf_file_destroyp(best);
        *best = take_pointer(candidate);
    }
    elf_file_destroyp(&candidate);
}

static struct elf_file *open_under_root(int root_fd, const char *path)
{
    return root_fd < 0 ? elf_file_open(AT_FDCWD, path)
                       : elf_file_open(root_fd, path + strspn(path, "/"));
}

char *build_id_path(const char *directory, struct bytes build_id, const char *suffix)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/.build-id/", directory);
    for (size_t i = 0; i < build_id.size; i++)
        buffer_printf(&path, "%02x%s", build_id.data[i], i == 0 ? "/" : "");
    buffer_append_text(&path, suffix);
    return buffer_text(&path);
}

static struct elf_file *open_filed(int root_fd, const char *directory, struct bytes build_id,
                                   const char *suffix)
{
    AUTO_FREE char *path = build_id_path(directory, build_id, suffix);
    return open_under_root(root_fd, path);
}

const char *symbol_search_next_path(const struct symbol_search *search, size_t *position,
                                    struct bytes *build_id)
{
    if (*position >= search->index.count)
        return NULL;
    const struct indexed_file *entry = &search->index.items[(*position)++];
    if (build_id)
        *build_id = entry->build_id;
    return entry->path;
}

struct elf_file *symbol_search_by_build_id(struct symbol_search *search, struct bytes build_id,
                                           enum wanted_contents wanted)
{
    if (!build_id.size)
        return NULL;
    struct elf_file *best = NULL;
    vector_for_each (entry, &search->index)
        if (bytes_equal(entry->build_id, build_id))
            consider(&best, open_found(entry->path), build_id, wanted);
    consider(&best, open_filed(-1, SYSTEM_DEBUG_DIRECTORY, build_id, ".debug"), build_id, wanted);
    // perf keeps a copy of each binary that it has recorded.
    AUTO_FREE char *perf_cache = text_format("%s/.debug", getenv("HOME") ?: "");
    // Before Linux 4.8, the link led to the copy itself.
    static const char *const copies[] = {"/debug", "/elf", "/vdso", ""};
    for (size_t i = 0; i < ARRAY_COUNT(copies) && !best; i++)
        consider(&best, open_filed(-1, perf_cache, build_id, copies[i]), build_id, wanted);
    return best;
}

// Scores how alike two paths end, or returns 0 if their names differ. A name with more after it, as
// in app.debug, counts the least.
static unsigned likeness(const char *candidate, const char *path)
{
    const char *name = path_base_name(path), *other = path_base_name(candidate);
    if (text_equal(path, "[kernel]"))
        return text_starts_with(other, "vmlinux");
    if (*path == '[')
        return is_file_of_module(candidate, path) && strstr(other, ".ko");
    if (!text_equal(name, other))
        return text_starts_with(other, name) && other[strlen(name)] == '.';
    unsigned score = 2;
    while (name > path && other > candidate && *--name == *--other)
        score += *name == '/';
    return score;
}

struct elf_file *symbol_search_by_name(struct symbol_search *search, const char *path,
                                       enum wanted_contents wanted)
{
    CLEANUP(elf_file_destroyp) struct elf_file *best = NULL;
    unsigned best_score = 0;
    bool is_tied = false;
    vector_for_each (entry, &search->index) {
        unsigned score = entry->is_from_trace ? 0 : likeness(entry->path, path);
        CLEANUP(elf_file_destroyp)
        struct elf_file *file = score && score >= best_score ? open_found(entry->path) : NULL;
        // Such as app.o or app.dwp. Only the kernel loads object files.
        if (!elf_file_usefulness(file, wanted) || (file->header.e_type == ET_REL && *path != '['))
            continue;
        if (score == best_score) {
            is_tied |= !elf_file_has_build_id(file, best->build_id);
            continue;
        }
        elf_file_destroyp(&best);
        best = take_pointer(file);
        best_score = score;
        is_tied = false;
    }
    return is_tied ? NULL : take_pointer(best);
}

const char *symbol_search_lone_file(const struct symbol_search *search, struct bytes *ret_build_id)
{
    const char *path = NULL;
    vector_for_each (entry, &search->index) {
        if (!entry->is_named)
            continue;
        if (path)
            return NULL;
        path = entry->path;
        *ret_build_id = entry->build_id;
    }
    return path;
}

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
    AUTO_VECTOR struct buffer contents = {0};
    return lseek(file->fd, 0, SEEK_SET) == 0 && file_read_rest(file->fd, &contents) == 0 &&
           libdeflate_crc32(0, contents.items, contents.count) == checksum;
}

static void consider_linked(struct elf_file **best, struct elf_file *candidate,
                            const struct elf_file *file, GElf_Word checksum)
{
    if (candidate && !file->build_id.size && !has_checksum(candidate, checksum))
        elf_file_destroy(candidate);
    else
        consider(best, candidate, file->build_id, WANT_DEBUG_INFO);
}

struct elf_file *symbol_search_debug_file(struct symbol_search *search, const struct elf_file *file,
                                          int root_fd, const char *path)
{
    struct elf_file *best = symbol_search_by_build_id(search, file->build_id, WANT_DEBUG_INFO);
    if (root_fd >= 0 && file->build_id.size)
        consider(&best, open_filed(root_fd, SYSTEM_DEBUG_DIRECTORY, file->build_id, ".debug"),
                 file->build_id, WANT_DEBUG_INFO);

    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    if (!link)
        return best;
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {SYSTEM_DEBUG_DIRECTORY, ""}};
    int directory_length = (int)(path_base_name(path) - path);
    for (size_t i = 0; i < ARRAY_COUNT(places); i++) {
        AUTO_FREE char *place = text_format("%s%.*s%s%s", places[i].before, directory_length, path,
                                            places[i].after, link);
        consider_linked(&best, open_under_root(root_fd, place), file, checksum);
    }
    vector_for_each (entry, &search->index)
        if (text_equal(path_base_name(entry->path), link))
            consider_linked(&best, elf_file_open(AT_FDCWD, entry->path), file, checksum);
    return best;
}

struct elf_file *symbol_search_download(struct symbol_search *search, struct bytes build_id,
                                        enum wanted_contents wanted)
{
    struct elf_file *file = NULL;
    if (search->debuginfod && build_id.size)
        consider(
            &file,
            elf_file_create(debuginfod_fetch(search->debuginfod, build_id, wanted == WANT_CODE)),
            build_id, wanted);
    return file;
}
