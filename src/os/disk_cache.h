// What is slow to work out and the same from one run to the next, in a folder that only its user
// can enter. Nothing here fails: what cannot be kept or trusted is worked out again.
#pragma once

#include <sys/stat.h>

#include "base/bytes.h"
#include "base/numbers.h"

#define DISK_CACHE_DIRECTORY_VARIABLE "KERNTIDE_CACHE_DIR"
// For all entries together. Those that were used longest ago make room.
#define DISK_CACHE_MAX_SIZE (64 * MIB)

// A zeroed one is empty.
struct disk_cache_entry {
    struct bytes
        contents; // Aligned for any type. Writing to them changes only this process's copy.
    void *mapping;
    size_t mapped_size;
};

// `key` holds everything that the contents depend on. An entry is found only by the same key, and
// by the build of the program that stored it.
bool disk_cache_find(const char *name, struct bytes key, struct disk_cache_entry *ret);
void disk_cache_entry_deinit(struct disk_cache_entry *entry);
// Replaces the entry of that name, whatever its key.
void disk_cache_store(const char *name, struct bytes key, struct bytes contents);
// Adds to `key` what changes when the file is replaced or written to.
void disk_cache_key_add_file(struct buffer *key, const struct stat *status);
// Adds what changes when the machine restarts. False if that cannot be told.
bool disk_cache_key_add_boot(struct buffer *key);

// Downloads are kept as they came, in a folder inside the cache's, with a limit of their own.
// Whoever reads one checks that it is the right file. A name has no slash.
#define DISK_CACHE_MAX_DOWNLOADS_SIZE (8 * GIB)

// Where it is or would be, or NULL if there is no cache. The caller frees it.
char *disk_cache_download_path(const char *name);
// These two return a descriptor, or -1. The second is of a new file, which has no name yet.
int disk_cache_find_download(const char *name);
int disk_cache_start_download(void);
void disk_cache_keep_download(const char *name, int fd);
