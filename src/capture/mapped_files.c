#include "capture/mapped_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "binary/elf_binary.h"
#include "binary/mapping_names.h"
#include "os/clock.h"
#include "os/file.h"

#define RESERVED_DESCRIPTORS 64

struct entry {
    struct mapped_file file;
    // Our own copy of the layout: libelf's handle is the resolver's to use.
    struct elf_file layout;
    bool is_generated_code, is_unused;
    char *path, *problem;
    struct buffer build_id; // Of a file that was not opened.
};

struct mapped_files {
    struct symbol_search *search;
    struct string_pool identities;
    VECTOR(struct entry *) by_identity;
    VECTOR(struct entry *) all;
    bool ran_out_of_descriptors;
};

struct mapped_files *mapped_files_create(struct symbol_search *search)
{
    struct mapped_files *files = allocate(1, sizeof(*files));
    files->search = search;
    return files;
}

static void entry_destroy(struct entry *entry)
{
    rule_cache_deinit(&entry->file.code.rules);
    binary_destroyp(&entry->file.code.rules.binary);
    free(entry->path);
    free(entry->problem);
    vector_deinit(&entry->build_id);
    free(entry);
}

void mapped_files_destroy(struct mapped_files *files)
{
    vector_for_each (entry, &files->all)
        entry_destroy(*entry);
    string_pool_deinit(&files->identities);
    vector_deinit(&files->by_identity);
    vector_deinit(&files->all);
    free(files);
}

// Overlay filesystems and btrfs report one device to perf and another to stat, so only the inode
// is compared. The path, which led here, stands in for the device.
static bool is_mapped_file(const struct elf_file *file, const struct executable_mapping *mapping)
{
    if (mapping->build_id.size)
        return elf_file_has_build_id(file, mapping->build_id);
    // An inode can have been overwritten or reused since. A time in the future is a server's.
    uint64_t written_ns = timespec_ns(file->opened_as.st_mtim);
    bool is_newer = mapping->mapped_unix_ns && written_ns > mapping->mapped_unix_ns &&
                    written_ns <= clock_read_ns(CLOCK_REALTIME);
    return file->opened_as.st_ino == mapping->inode && !is_newer;
}

struct attempt {
    struct elf_file *file;
    bool is_not_elf;
    int failure;
};

static bool try_path(struct attempt *attempt, const struct executable_mapping *mapping,
                     const char *path)
{
    int fd = file_open_regular(AT_FDCWD, path, 0);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        attempt->failure = errno;
        cleanup_descriptor(&fd);
        return false;
    }
    attempt->failure = ENOENT;
    CLEANUP(elf_file_destroyp) struct elf_file *file = elf_file_create(fd);
    if (file && is_mapped_file(file, mapping))
        attempt->file = take_pointer(file);
    else
        attempt->is_not_elf = !file && status.st_ino == mapping->inode;
    return attempt->file || attempt->is_not_elf;
}

// map_files always leads to the very file, but needs privileges; exe does for the program alone.
// The others lead to whatever has the name now, and the last works once the process is gone.
static struct attempt find_file(pid_t tid, const struct executable_mapping *mapping,
                                const char *path)
{
    AUTO_FREE char *by_mapping = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid,
                                             mapping->start, mapping->start + mapping->size);
    AUTO_FREE char *by_root = text_format("/proc/%d/root%s", tid, path);
    AUTO_FREE char *as_program = text_format("/proc/%d/exe", tid);
    const char *const paths[] = {by_mapping, by_root, as_program, path};
    struct attempt attempt = {0};
    for (size_t i = 0; i < ARRAY_COUNT(paths) && !try_path(&attempt, mapping, paths[i]); i++)
        continue;
    return attempt;
}

static char *describe_failure(int failure)
{
    if (failure == ENOENT)
        return text_copy("it was deleted or replaced before it could be opened");
    if (failure == EMFILE)
        return text_copy("too many files were open; raise the limit with ulimit -n");
    return text_format("it could not be opened: %s", strerror(failure));
}

static void set_key(struct entry *entry, struct bytes version)
{
    uint64_t of_path = XXH3_64bits(entry->path, strlen(entry->path));
    entry->file.key = XXH3_64bits_withSeed(version.data, version.size, of_path) | 1;
}

static void set_binary(struct entry *entry, struct binary *binary)
{
    entry->file.code.rules.binary = binary;
    entry->layout = *binary_code_file(binary);
    entry->layout.elf = NULL;
    entry->file.build_id = entry->layout.build_id;
    const struct stat *status = &entry->layout.opened_as;
    const uint64_t version[] = {status->st_dev, status->st_ino, timespec_ns(status->st_mtim)};
    set_key(entry, entry->file.build_id.size
                       ? entry->file.build_id
                       : (struct bytes){(const uint8_t *)version, sizeof(version)});
}

// The kernel names one file sometimes by its build ID and sometimes by its inode.
static struct entry *find_twin(const struct mapped_files *files, const struct elf_file *file,
                               const char *path)
{
    vector_for_each (entry, &files->all)
        if (elf_file_has_build_id(file, (*entry)->layout.build_id) &&
            text_equal(path, (*entry)->file.path) && !elf_file_changed(&(*entry)->layout))
            return *entry;
    return NULL;
}

// Descriptors are given out from the lowest. The last few are left for what cannot do without, such
// as a request to save or stop a session.
static bool takes_reserved_descriptor(const struct elf_file *file)
{
    long limit = sysconf(_SC_OPEN_MAX);
    return limit > 0 && file->fd >= limit - minimum(limit / 4, RESERVED_DESCRIPTORS);
}

static struct entry *open_entry(struct mapped_files *files, pid_t tid,
                                const struct executable_mapping *mapping, const char *path)
{
    struct entry *entry = allocate(1, sizeof(*entry));
    vector_push(&files->all, entry);
    entry->file.path = entry->path = text_copy(path);
    set_key(entry, (struct bytes){(const uint8_t *)&mapping->inode, sizeof(mapping->inode)});
    if (*path == '[') {
        struct binary *vdso =
            text_equal(path, "[vdso]") ? binary_open_vdso(mapping->start, files->search) : NULL;
        if (vdso)
            set_binary(entry, vdso);
        else
            entry->file.problem = "the kernel provides it, and it has no file";
        return entry;
    }

    struct attempt attempt = find_file(tid, mapping, path);
    if (!attempt.file && !attempt.is_not_elf)
        attempt.file = symbol_search_by_build_id(files->search, mapping->build_id, WANT_CODE);
    struct entry *twin = attempt.file ? find_twin(files, attempt.file, path) : NULL;
    if (twin) {
        elf_file_destroy(attempt.file);
        entry_destroy(files->all.items[--files->all.count]);
        return twin;
    }
    if (attempt.file && takes_reserved_descriptor(attempt.file)) {
        elf_file_destroy(take_pointer(attempt.file));
        attempt.failure = EMFILE;
    }
    files->ran_out_of_descriptors |= !attempt.file && attempt.failure == EMFILE;
    if (attempt.file) {
        set_binary(entry, binary_create(attempt.file, path, process_open_foreign_root(tid),
                                        files->search));
        return entry;
    }
    entry->is_generated_code =
        attempt.is_not_elf || mapping_is_generated_code(path, mapping->build_id.size);
    entry->file.problem = entry->problem = describe_failure(attempt.failure);
    buffer_append(&entry->build_id, mapping->build_id.data, mapping->build_id.size);
    entry->file.build_id = buffer_bytes(&entry->build_id);
    return entry;
}

static bool must_reopen(const struct entry *entry, const struct executable_mapping *mapping)
{
    if (entry->file.code.rules.binary)
        return elf_file_changed(&entry->layout);
    // This process may live long enough where the last did not.
    return !entry->is_generated_code && *mapping->path != '[';
}

struct mapped_file *mapped_files_open(struct mapped_files *files, pid_t tid,
                                      const struct executable_mapping *mapping, uint64_t *ret_bias)
{
    *ret_bias = 0;
    if (mapping_is_anonymous(mapping->path))
        return NULL;
    AUTO_FREE char *path = mapping_file_path(mapping->path);

    AUTO_FREE char *identity = text_format(
        "%s %" PRIx64 " %" PRIx64 " %d %s",
        format_hex(mapping->build_id.data, mapping->build_id.size).text, mapping->device,
        mapping->inode, *path == '[' && mapping->start > UINT32_MAX, path);
    struct entry **slot =
        vector_slot(&files->by_identity, string_pool_id(&files->identities, identity));
    if (!*slot || must_reopen(*slot, mapping))
        *slot = open_entry(files, tid, mapping, path);
    if ((*slot)->is_generated_code)
        return NULL;

    // The kernel reports a made-up offset for its own mappings.
    uint64_t offset = *path == '[' ? 0 : mapping->offset;
    *ret_bias =
        mapping->start - offset - elf_file_offset_bias(&(*slot)->layout, offset, mapping->size);
    (*slot)->file.holds++;
    return &(*slot)->file;
}

static void forget_unused_identities(struct mapped_files *files)
{
    CLEANUP(string_pool_deinit) struct string_pool old = files->identities;
    files->identities = (struct string_pool){0};
    struct entry **by_identity = files->by_identity.items;
    for (size_t id = 1; id <= old.texts.count; id++)
        if (!by_identity[id]->is_unused)
            by_identity[string_pool_id(&files->identities, old.texts.items[id - 1])] =
                by_identity[id];
    files->by_identity.count = files->identities.texts.count + 1;
}

void mapped_files_close_unused(struct mapped_files *files)
{
    bool any = false;
    vector_for_each (entry, &files->all)
        any |= (*entry)->is_unused = !(*entry)->file.holds;
    if (!any)
        return;
    forget_unused_identities(files);
    vector_retain(entry, &files->all, !(*entry)->is_unused || (entry_destroy(*entry), false));
}

bool mapped_files_ran_out(const struct mapped_files *files)
{
    return files->ran_out_of_descriptors;
}

struct binary *mapped_files_binary(const struct mapped_files *files, uint64_t module)
{
    vector_for_each (entry, &files->all)
        if ((*entry)->file.module == module)
            return (*entry)->file.code.rules.binary;
    return NULL;
}

struct binary *mapped_files_binary_with_key(const struct mapped_files *files, uint64_t key)
{
    for (size_t i = files->all.count; i-- > 0;)
        if (files->all.items[i]->file.key == key)
            return files->all.items[i]->file.code.rules.binary;
    return NULL;
}
