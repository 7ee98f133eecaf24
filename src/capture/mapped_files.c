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
#include "binary/embedded_elf.h"
#include "binary/loaded_image.h"
#include "binary/mapping_names.h"
#include "capture/mapping_source.h"
#include "os/clock.h"
#include "os/file.h"

#define RESERVED_DESCRIPTORS 64
#define ANONYMOUS_IMAGE_PATH "/anonymous-elf"

struct entry {
    struct mapped_file file;
    // Our own copy of the layout: libelf's handle is the resolver's to use.
    struct elf_file layout;
    bool has_sections, is_generated_code, is_unused;
    bool was_searched; // The file was searched in vain for an ELF image inside it.
    uint64_t copy_of;  // For a file inside another, a hash of where it was.
    char *path, *problem;
    struct buffer build_id; // The build ID of a file that was not opened.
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
    size_t section_count = 0;
    entry->has_sections = elf_getshdrnum(entry->layout.elf, &section_count) == 0 && section_count;
    entry->layout.elf = NULL;
    entry->file.layout = &entry->layout;
    entry->file.build_id = entry->layout.build_id;
    const struct stat *status = &entry->layout.opened_as;
    const uint64_t version[] = {status->st_dev, status->st_ino, timespec_ns(status->st_mtim)};
    set_key(entry, entry->file.build_id.size
                       ? entry->file.build_id
                       : (struct bytes){(const uint8_t *)version, sizeof(version)});
}

// The kernel names one file sometimes by its build ID and sometimes by its inode. A NULL `path`
// matches any path. The newest entry wins.
static struct entry *find_by_build_id(const struct mapped_files *files, struct bytes build_id,
                                      const char *path)
{
    for (size_t i = files->all.count; i-- > 0;) {
        struct entry *entry = files->all.items[i];
        if (elf_file_has_build_id(&entry->layout, build_id) &&
            (!path || text_equal(path, entry->path)) && entry->has_sections &&
            !elf_file_changed(&entry->layout))
            return entry;
    }
    return NULL;
}

// Descriptors are given out from the lowest. The last few are left for what cannot do without, such
// as a request to save or stop a session.
static bool takes_reserved_descriptor(const struct elf_file *file)
{
    long limit = sysconf(_SC_OPEN_MAX);
    return limit > 0 && file->fd >= limit - minimum(limit / 4, RESERVED_DESCRIPTORS);
}

static struct entry *add_entry(struct mapped_files *files, const char *path)
{
    struct entry *entry = allocate(1, sizeof(*entry));
    vector_push(&files->all, entry);
    entry->file.path = entry->path = text_copy(path);
    return entry;
}

// Takes over `file`, which may be NULL. Also returns NULL if the file cannot be held open.
static struct entry *add_binary(struct mapped_files *files, pid_t tid, struct elf_file *file,
                                const char *path)
{
    CLEANUP(elf_file_destroyp) struct elf_file *owned = file;
    struct entry *same_build = file ? find_by_build_id(files, file->build_id, path) : NULL;
    if (!file || (same_build && !same_build->file.is_from_memory))
        return same_build;
    if (takes_reserved_descriptor(file)) {
        files->ran_out_of_descriptors = true;
        return NULL;
    }
    struct entry *entry = add_entry(files, path);
    set_binary(entry, binary_create(take_pointer(owned), path, process_open_foreign_root(tid),
                                    files->search));
    return entry;
}

static struct entry *open_kernel_mapping(struct mapped_files *files,
                                         const struct executable_mapping *mapping)
{
    struct entry *entry = add_entry(files, mapping->path);
    set_key(entry, (struct bytes){0});
    struct binary *vdso =
        text_equal(entry->path, "[vdso]") ? binary_open_vdso(mapping->start, files->search) : NULL;
    if (vdso)
        set_binary(entry, vdso);
    else
        entry->file.problem = "the kernel provides it, and it has no file";
    return entry;
}

static struct entry *open_entry(struct mapped_files *files, pid_t tid,
                                const struct executable_mapping *mapping, const char *path)
{
    if (*path == '[')
        return open_kernel_mapping(files, mapping);
    CLEANUP(mapping_source_deinit)
    struct mapping_source source = mapping_source_open(tid, mapping, path);
    if (mapping_source_fd(&source) < 0)
        source.elf = symbol_search_by_build_id(files->search, mapping->build_id, WANT_CODE);
    int failure = source.elf ? EMFILE : source.failure;
    struct entry *entry = add_binary(files, tid, take_pointer(source.elf), path);
    if (entry)
        return entry;

    entry = add_entry(files, path);
    set_key(entry, (struct bytes){(const uint8_t *)&mapping->inode, sizeof(mapping->inode)});
    files->ran_out_of_descriptors |= source.other_fd < 0 && failure == EMFILE;
    entry->is_generated_code =
        source.other_fd >= 0 || mapping_is_generated_code(path, mapping->build_id.size);
    entry->file.problem = entry->problem = describe_failure(failure);
    buffer_append(&entry->build_id, mapping->build_id.data, mapping->build_id.size);
    entry->file.build_id = buffer_bytes(&entry->build_id);
    return entry;
}

static bool must_reopen(const struct entry *entry, const struct executable_mapping *mapping)
{
    if (entry->file.code.rules.binary)
        return elf_file_changed(&entry->layout);
    // This process may live long enough where the last did not. A loader maps privately.
    return !(entry->is_generated_code && mapping->is_shared) && *mapping->path != '[';
}

static struct entry *find_entry(struct mapped_files *files, pid_t tid,
                                const struct executable_mapping *mapping)
{
    AUTO_FREE char *path = mapping_file_path(mapping->path);
    AUTO_FREE char *identity = text_format(
        "%s %" PRIx64 " %" PRIx64 " %d %s",
        format_hex(mapping->build_id.data, mapping->build_id.size).text, mapping->device,
        mapping->inode, *path == '[' && mapping->start > UINT32_MAX, path);
    struct entry **slot =
        vector_slot(&files->by_identity, string_pool_id(&files->identities, identity));
    if (*slot && !must_reopen(*slot, mapping))
        return *slot;
    struct entry *entry = open_entry(files, tid, mapping, path);
    if (*slot && (*slot)->problem && entry->problem &&
        text_equal((*slot)->problem, entry->problem) &&
        (*slot)->is_generated_code == entry->is_generated_code)
        entry_destroy(files->all.items[--files->all.count]);
    else
        *slot = entry;
    return *slot;
}

// A copy has no inode of its own to be known by.
static struct entry *find_copy(const struct mapped_files *files, struct bytes version)
{
    uint64_t hash = XXH3_64bits(version.data, version.size);
    vector_for_each (entry, &files->all)
        if ((*entry)->copy_of == hash)
            return *entry;
    return NULL;
}

static struct placed_file place(struct entry *entry, const struct executable_mapping *mapping,
                                uint64_t offset)
{
    return (struct placed_file){&entry->file,
                                mapping->start - offset -
                                    elf_file_offset_bias(&entry->layout, offset, mapping->size)};
}

static struct placed_file open_embedded(struct mapped_files *files, pid_t tid,
                                        const struct executable_mapping *mapping, const char *outer)
{
    CLEANUP(mapping_source_deinit)
    struct mapping_source source = mapping_source_open(tid, mapping, outer);
    int fd = mapping_source_fd(&source);
    struct stat status;
    uint64_t start;
    if (fstat(fd, &status) < 0 || !embedded_elf_find(fd, mapping->offset, mapping->size, &start))
        return (struct placed_file){0};
    const uint64_t numbers[] = {status.st_dev, status.st_ino, timespec_ns(status.st_ctim), start};
    struct bytes version = {(const uint8_t *)numbers, sizeof(numbers)};
    struct entry *entry = find_copy(files, version);
    if (!entry) {
        AUTO_FREE char *path = embedded_elf_path(fd, outer, start);
        entry = add_binary(files, tid, embedded_elf_open_at(fd, start), path);
    }
    if (!entry)
        return (struct placed_file){0};
    entry->copy_of = XXH3_64bits(version.data, version.size);
    return place(entry, mapping, mapping->offset - start);
}

static struct entry *open_image(struct mapped_files *files, pid_t tid,
                                const struct loaded_image *image, const char *path)
{
    struct bytes build_id = loaded_image_build_id(image);
    struct entry *entry = find_by_build_id(files, build_id, path);
    if (entry)
        return entry;
    // Another process may have the same library under a name that it has kept.
    entry = find_by_build_id(files, build_id, NULL);
    if (entry && !entry->file.is_from_memory)
        return text_equal(path, ANONYMOUS_IMAGE_PATH)
                   ? entry
                   : add_binary(files, tid,
                                elf_file_create(fcntl(entry->layout.fd, F_DUPFD_CLOEXEC, 0)), path);
    entry =
        add_binary(files, tid, symbol_search_by_build_id(files->search, build_id, WANT_CODE), path);
    if (entry)
        return entry;
    entry = add_binary(files, tid, loaded_image_rebuild(image), path);
    if (entry)
        entry->file.is_from_memory = true;
    return entry;
}

struct placed_file mapped_files_open_loaded(struct mapped_files *files,
                                            const struct process_memory *memory,
                                            struct address_range range)
{
    struct loaded_image image;
    const struct executable_mapping *header = process_memory_find_image(memory, range, &image);
    if (!header)
        return (struct placed_file){0};
    AUTO_FREE char *path = mapping_is_anonymous(header->path) ? text_copy(ANONYMOUS_IMAGE_PATH)
                                                              : mapping_file_path(header->path);
    struct entry *entry = open_image(files, memory->tid, &image, path);
    return (struct placed_file){entry ? &entry->file : NULL, image.bias};
}

// The process may have run another program since, or have mapped another file there.
static struct placed_file open_from_memory(struct mapped_files *files, pid_t tid,
                                           const struct executable_mapping *mapping,
                                           const char *path)
{
    CLEANUP(process_memory_deinit) struct process_memory memory;
    process_memory_init(&memory, tid);
    struct loaded_image image;
    const struct executable_mapping *now = process_memory_find(&memory, mapping->start);
    const struct executable_mapping *header =
        now ? process_memory_find_image(&memory, mapping_range(mapping), &image) : NULL;
    if (!header || header->inode != now->inode ||
        (mapping->build_id.size ? !bytes_equal(mapping->build_id, loaded_image_build_id(&image))
                                : now->inode != mapping->inode))
        return (struct placed_file){0};
    struct entry *entry = open_image(files, tid, &image, path);
    return (struct placed_file){entry ? &entry->file : NULL, image.bias};
}

static bool has_code_at(const struct entry *entry, const struct executable_mapping *mapping)
{
    vector_for_each (segment, &entry->layout.segments)
        if (segment_has_code_at(segment, mapping->offset, mapping->size))
            return true;
    return false;
}

struct placed_file mapped_files_open(struct mapped_files *files, pid_t tid,
                                     const struct executable_mapping *mapping)
{
    if (mapping_is_anonymous(mapping->path))
        return (struct placed_file){0};
    struct entry *entry = find_entry(files, tid, mapping);
    // The kernel reports a made-up offset for its own mappings.
    if (*entry->path == '[')
        return place(entry, mapping, 0);
    if (has_code_at(entry, mapping) && entry->has_sections)
        return place(entry, mapping, mapping->offset);

    // A JIT compiler may map one file thousands of times.
    struct placed_file found = {0};
    if (!entry->was_searched || !mapping->is_shared) {
        if (!has_code_at(entry, mapping))
            found = open_embedded(files, tid, mapping, entry->path);
        if (!found.file && !entry->has_sections)
            found = open_from_memory(files, tid, mapping, entry->path);
        entry->was_searched = !found.file;
    }
    return found.file || entry->is_generated_code ? found : place(entry, mapping, mapping->offset);
}

struct mapped_file *mapped_files_find(struct mapped_files *files, pid_t tid,
                                      const struct executable_mapping *mapping)
{
    if (mapping_is_anonymous(mapping->path))
        return NULL;
    struct entry *entry = find_entry(files, tid, mapping);
    return entry->has_sections ? &entry->file : NULL;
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
