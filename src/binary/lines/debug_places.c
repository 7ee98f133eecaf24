#include "binary/lines/debug_places.h"

#include <errno.h>
#include <fcntl.h>

#include "base/text.h"
#include "os/file.h"

// A build's root is seldom further above its binaries.
#define MAX_FOLDERS_UP 4

void file_search_deinit(struct file_search *lookup)
{
    string_pool_deinit(&lookup->tried);
}

static void try_under(struct file_search *lookup, int root_fd, const char *path)
{
    if (lookup->fault == FAULT_NONE)
        return;
    int fd = file_open_regular(root_fd, root_fd == AT_FDCWD ? path : path + strspn(path, "/"), 0);
    if (fd < 0 && errno != EACCES)
        return;
    CLEANUP(elf_file_destroyp) struct elf_file *file = elf_file_create(fd);
    if (file)
        file->path = text_copy(path);
    // A closed folder also gives EACCES, whether the file is in it or not.
    enum file_fault fault = file                      ? lookup->check(lookup->context, file)
                            : fd >= 0                 ? FAULT_DAMAGED
                            : file_exists("%s", path) ? FAULT_FORBIDDEN
                                                      : FAULT_MISSING;
    if (fault > lookup->fault) {
        lookup->fault = fault;
        lookup->path = path;
    }
}

void file_search_try(struct file_search *lookup, const char *path_format, ...)
{
    AUTO_FREE char *formatted = text_format_variadic(path_format);
    if (lookup->fault == FAULT_NONE || string_pool_find(&lookup->tried, formatted))
        return;
    const char *path = string_pool_intern(&lookup->tried, formatted);
    if (lookup->origin->root_fd >= 0 && *path == '/')
        try_under(lookup, lookup->origin->root_fd, path);
    try_under(lookup, AT_FDCWD, path);
}

char *debug_origin_real_path(const struct debug_origin *origin)
{
    return file_read_link("%s", descriptor_path(origin->file->fd).text);
}

static void try_near(struct file_search *lookup, const char *neighbour, const char *directory,
                     const char *name)
{
    AUTO_FREE char *folder = text_copy(neighbour);
    char *slash;
    for (int up = 0; up <= MAX_FOLDERS_UP && (slash = strrchr(folder, '/')); up++) {
        *slash = '\0';
        if (directory && *directory != '/' && *name != '/')
            file_search_try(lookup, "%s/%s/%s", folder, directory, name);
        if (*name != '/' && (!up || strchr(name, '/') || (directory && *directory != '/')))
            file_search_try(lookup, "%s/%s", folder, name);
        if (!up) {
            file_search_try(lookup, "%s/%s", folder, path_base_name(name));
            file_search_try(lookup, "%s/.debug/%s", folder, path_base_name(name));
        }
    }
}

void file_search_try_symbols(struct file_search *lookup, const char *name)
{
    const char *path;
    for (size_t i = 0; (path = symbol_search_next_path(lookup->origin->search, &i, NULL));)
        if (text_equal(path_base_name(path), path_base_name(name)))
            file_search_try(lookup, "%s", path);
}

void file_search_try_name(struct file_search *lookup, const char *directory, const char *name)
{
    if (*name == '/')
        file_search_try(lookup, "%s", name);
    else if (directory)
        file_search_try(lookup, "%s/%s", directory, name);
    if (lookup->fault == FAULT_NONE)
        return;
    AUTO_FREE char *debug_path = debug_origin_real_path(lookup->origin);
    try_near(lookup, debug_path, directory, name);
    try_near(lookup, lookup->origin->binary_path, directory, name);
    file_search_try_symbols(lookup, name);
}

char *file_search_describe(const struct file_search *lookup, const char *name)
{
    static const char *const faults[] = {
        [FAULT_MISSING] = "is missing",
        [FAULT_DAMAGED] = "is corrupt",
        [FAULT_FORBIDDEN] = "may not be read by this user",
        [FAULT_OTHER_BUILD] = "is from another build",
        [FAULT_NONE] = "is corrupt", // The file was the right one, but failed later.
    };
    return text_format("%s %s", lookup->path ?: name, faults[lookup->fault]);
}
