// An entry gets its name only once it is whole, and is never written again. So it is safe to map,
// recorders need no lock, and one that is killed leaves nothing.
#include "os/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include "os/file.h"

// Only files with this suffix are ever removed from the folder, which the user may have chosen.
#define ENTRY_SUFFIX ".kerntide-cache"
#define DOWNLOADS_FOLDER "downloads"
// Nothing is cached on a disk with less free space, which the trace may need.
#define MIN_FREE_SPACE (4 * DISK_CACHE_MAX_SIZE)

struct entry_header {
    XXH128_hash_t key, contents;
};

// The cache is not in the home folder, which sudo may pass on to root and other machines may share.
static char *directory_path(void)
{
    const char *chosen = secure_getenv(DISK_CACHE_DIRECTORY_VARIABLE);
    if (chosen)
        return text_copy(chosen);
    return geteuid() ? text_format("/var/tmp/kerntide-cache-%u", geteuid())
                     : text_copy("/var/cache/kerntide");
}

static bool is_private(int fd, struct stat *ret)
{
    return fd >= 0 && fstat(fd, ret) == 0 && ret->st_uid == geteuid() &&
           !(ret->st_mode & (S_IRWXG | S_IRWXO));
}

static int open_directory(bool create)
{
    AUTO_FREE char *path = directory_path();
    if (create)
        mkdir(path, S_IRWXU);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return is_private(fd, &(struct stat){0}) ? take_descriptor(&fd) : -1;
}

void disk_cache_key_add_file(struct buffer *key, const struct stat *status)
{
    uint64_t identity[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size};
    buffer_append(key, identity, sizeof(identity));
    buffer_append(key, &status->st_mtim, sizeof(status->st_mtim));
    buffer_append(key, &status->st_ctim, sizeof(status->st_ctim));
}

static bool hash_key(struct bytes key, XXH128_hash_t *ret)
{
    struct stat program;
    if (stat("/proc/self/exe", &program) < 0)
        return false;
    AUTO_VECTOR struct buffer whole = {0};
    disk_cache_key_add_file(&whole, &program);
    buffer_append(&whole, key.data, key.size);
    *ret = XXH3_128bits(whole.items, whole.count);
    return true;
}

bool disk_cache_find(const char *name, struct bytes key, struct disk_cache_entry *ret)
{
    AUTO_CLOSE int directory = open_directory(false);
    AUTO_FREE char *file_name = text_format("%s" ENTRY_SUFFIX, name);
    AUTO_CLOSE int fd = directory < 0 ? -1 : file_open_regular(directory, file_name, O_NOFOLLOW);
    struct stat status;
    struct entry_header header;
    XXH128_hash_t wanted;
    if (!is_private(fd, &status) || (uint64_t)status.st_size > DISK_CACHE_MAX_SIZE ||
        !file_read_at(fd, 0, &header, sizeof(header)) || !hash_key(key, &wanted) ||
        !XXH128_isEqual(header.key, wanted))
        return false;
    size_t size = (size_t)status.st_size;
    uint8_t *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (mapping == MAP_FAILED)
        return false;
    *ret =
        (struct disk_cache_entry){{mapping + sizeof(header), size - sizeof(header)}, mapping, size};
    if (!XXH128_isEqual(header.contents, XXH3_128bits(ret->contents.data, ret->contents.size))) {
        disk_cache_entry_deinit(ret);
        return false;
    }
    futimens(fd, NULL);
    return true;
}

void disk_cache_entry_deinit(struct disk_cache_entry *entry)
{
    if (entry->mapping)
        munmap(entry->mapping, entry->mapped_size);
    *entry = (struct disk_cache_entry){0};
}

struct listed_entry {
    char name[NAME_MAX + 1];
    uint64_t size;
    struct timespec used;
};

static int compare_newest_first(const void *left, const void *right)
{
    const struct listed_entry *a = left, *b = right;
    return three_way(b->used.tv_sec, a->used.tv_sec) ?: three_way(b->used.tv_nsec, a->used.tv_nsec);
}

static void evict(int directory, uint64_t max_size)
{
    AUTO_CLOSE int copy = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    DIR *listing = copy < 0 ? NULL : fdopendir(copy);
    if (!listing)
        return;
    take_descriptor(&copy);
    AUTO_VECTOR VECTOR(struct listed_entry) entries = {0};
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (!text_ends_with(file->d_name, ENTRY_SUFFIX) ||
            fstatat(directory, file->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        vector_push(&entries, {.size = (uint64_t)status.st_size, .used = status.st_mtim});
        memcpy(vector_last(&entries)->name, file->d_name, strlen(file->d_name));
    }
    closedir(listing);
    vector_sort(&entries, compare_newest_first);
    uint64_t total = 0;
    vector_for_each (entry, &entries)
        if ((total += entry->size) > max_size)
            unlinkat(directory, entry->name, 0);
}

static void publish(int directory, const char *name, int fd, uint64_t max_size)
{
    AUTO_FREE char *file_name = text_format("%s" ENTRY_SUFFIX, name);
    unlinkat(directory, file_name, 0);
    if (linkat(AT_FDCWD, descriptor_path(fd).text, directory, file_name, AT_SYMLINK_FOLLOW) == 0)
        evict(directory, max_size);
}

static bool has_room(int directory, uint64_t size)
{
    struct rlimit limit;
    struct statvfs disk;
    return size <= DISK_CACHE_MAX_SIZE / 2 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           size <= limit.rlim_cur && fstatvfs(directory, &disk) == 0 &&
           (uint64_t)disk.f_bavail * disk.f_frsize >= MIN_FREE_SPACE;
}

void disk_cache_store(const char *name, struct bytes key, struct bytes contents)
{
    AUTO_CLOSE int directory = open_directory(true);
    struct entry_header header;
    if (directory < 0 || !has_room(directory, sizeof(header) + contents.size) ||
        !hash_key(key, &header.key))
        return;
    header.contents = XXH3_128bits(contents.data, contents.size);
    AUTO_CLOSE int fd = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || file_write_all(fd, &header, sizeof(header)) ||
        file_write_all(fd, contents.data, contents.size))
        return;
    publish(directory, name, fd, DISK_CACHE_MAX_SIZE);
}

static int open_downloads(void)
{
    AUTO_CLOSE int directory = open_directory(true);
    if (directory < 0)
        return -1;
    mkdirat(directory, DOWNLOADS_FOLDER, S_IRWXU);
    return openat(directory, DOWNLOADS_FOLDER, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

char *disk_cache_download_path(const char *name)
{
    AUTO_CLOSE int directory = open_downloads();
    AUTO_FREE char *path = directory < 0 ? NULL : realpath(descriptor_path(directory).text, NULL);
    return path ? text_format("%s/%s" ENTRY_SUFFIX, path, name) : NULL;
}

int disk_cache_find_download(const char *name)
{
    AUTO_CLOSE int directory = open_downloads();
    AUTO_FREE char *file_name = text_format("%s" ENTRY_SUFFIX, name);
    int fd = directory < 0 ? -1 : file_open_regular(directory, file_name, O_NOFOLLOW);
    if (fd >= 0)
        futimens(fd, NULL);
    return fd;
}

int disk_cache_start_download(void)
{
    AUTO_CLOSE int directory = open_downloads();
    return directory < 0 || !has_room(directory, 0)
               ? -1
               : openat(directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

void disk_cache_keep_download(const char *name, int fd)
{
    AUTO_CLOSE int directory = open_downloads();
    if (directory >= 0)
        publish(directory, name, fd, DISK_CACHE_MAX_DOWNLOADS_SIZE);
}

bool disk_cache_key_add_boot(struct buffer *key)
{
    AUTO_VECTOR struct buffer boot_id = {0};
    if (file_read(&boot_id, "/proc/sys/kernel/random/boot_id"))
        return false;
    buffer_append(key, boot_id.items, boot_id.count);
    return boot_id.count;
}
