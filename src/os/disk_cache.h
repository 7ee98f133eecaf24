// A cache of results that are slow to compute and the same from run to run, in a folder that only
// its user can enter. Nothing here fails: what cannot be stored or trusted is computed again.
#pragma once

#include <sys/stat.h>

#include "base/bytes.h"
#include "base/numbers.h"

#define DISK_CACHE_DIRECTORY_VARIABLE "KERNTIDE_CACHE_DIR"
// The limit for all entries together. The least recently used are evicted.
#define DISK_CACHE_MAX_SIZE (64 * MIB)

// A zeroed entry is empty.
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

// Downloads are kept as they came, in a folder inside the cache's, with a limit of their own. The
// reader of a download checks that it is the right file. A name has no slash.
#define DISK_CACHE_MAX_DOWNLOADS_SIZE (8 * GIB)

// Returns where the download is or would be, or NULL if there is no cache. The caller frees it.
char *disk_cache_download_path(const char *name);
// These two return a descriptor, or -1. disk_cache_start_download creates a file that has no name
// yet.
int disk_cache_find_download(const char *name);
int disk_cache_start_download(void);
void disk_cache_keep_download(const char *name, int fd);
