#include "capture/mapping_source.h"

#include <errno.h>
#include <fcntl.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "binary/mapping_names.h"
#include "os/clock.h"
#include "os/file.h"

// The lowest free descriptor is given out first, so a loader's descriptor is seldom among a
// server's highest.
#define MAX_DESCRIPTORS_TRIED 4096

// Overlay filesystems and btrfs report one device to perf and another to stat, so only the inode
// is compared. The path, which led here, stands in for the device.
static bool is_mapped_file(const struct elf_file *file, const struct executable_mapping *mapping)
{
    if (mapping->build_id.size)
        return elf_file_has_build_id(file, mapping->build_id);
    // An inode can have been overwritten or reused since. A time in the future comes from a file
    // server's clock.
    uint64_t written_ns = timespec_ns(file->opened_as.st_mtim);
    bool is_newer = mapping->mapped_unix_ns && written_ns > mapping->mapped_unix_ns &&
                    written_ns <= clock_read_ns(CLOCK_REALTIME);
    return file->opened_as.st_ino == mapping->inode && !is_newer;
}

// A copy of a program's first segment starts with its header, and has its build ID too.
static bool is_whole(const struct elf_file *file)
{
    vector_for_each (segment, &file->segments)
        if (segment->p_filesz &&
            segment->p_offset + segment->p_filesz > (uint64_t)file->opened_as.st_size)
            return false;
    return true;
}

static bool try_path(struct mapping_source *source, const struct executable_mapping *mapping,
                     const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        source->failure = errno;
        return false;
    }
    source->failure = ENOENT;
    CLEANUP(elf_file_destroyp) struct elf_file *file = elf_file_create(take_descriptor(&fd));
    if (file ? !is_mapped_file(file, mapping) : status.st_ino != mapping->inode)
        return false;
    if (file && is_whole(file))
        source->elf = take_pointer(file);
    else
        source->other_fd = file_open_regular(AT_FDCWD, path, 0);
    return true;
}

// A memfd or a file without a name is loaded through a descriptor, which often stays open.
static void try_descriptors(struct mapping_source *source, pid_t tid,
                            const struct executable_mapping *mapping, const char *path)
{
    AUTO_VECTOR struct id_vector descriptors = {0};
    process_list_descriptors(tid, &descriptors);
    descriptors.count = minimum(descriptors.count, (size_t)MAX_DESCRIPTORS_TRIED);
    vector_for_each (descriptor, &descriptors) {
        AUTO_FREE char *link = text_format("/proc/%d/fd/%u", tid, *descriptor);
        AUTO_FREE char *name = file_read_link("%s", link);
        AUTO_FREE char *target = mapping_file_path(name);
        if (text_equal(target, path) && try_path(source, mapping, link))
            return;
    }
}

// map_files always leads to the mapped file, but needs privileges. exe does so for the program
// alone. The other paths lead to whatever has the name now, and the last works once the process is
// gone.
struct mapping_source mapping_source_open(pid_t tid, const struct executable_mapping *mapping,
                                          const char *path)
{
    AUTO_FREE char *by_mapping = process_mapping_link(tid, mapping);
    AUTO_FREE char *by_root = text_format("/proc/%d/root%s", tid, path);
    AUTO_FREE char *as_program = text_format("/proc/%d/exe", tid);
    const char *const paths[] = {by_mapping, by_root, as_program, path};
    struct mapping_source source = {.other_fd = -1};
    for (size_t i = 0; i < ARRAY_COUNT(paths); i++)
        if (try_path(&source, mapping, paths[i]))
            return source;

    // Anyone may read the link, which has the name that the file was moved to.
    int failure = source.failure;
    AUTO_FREE char *new_path = file_read_link("%s", by_mapping);
    AUTO_FREE char *by_new_path = text_format("/proc/%d/root%s", tid, new_path);
    if (!try_path(&source, mapping, by_new_path))
        try_descriptors(&source, tid, mapping, path);
    source.failure = failure;
    return source;
}

void mapping_source_deinit(struct mapping_source *source)
{
    elf_file_destroyp(&source->elf);
    cleanup_descriptor(&source->other_fd);
}

int mapping_source_fd(const struct mapping_source *source)
{
    return source->elf ? source->elf->fd : source->other_fd;
}
