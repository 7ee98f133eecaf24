// The text files of /proc and /sys, as one query reads them. Paths are absolute, and are looked up
// under the query's root.
#pragma once

#include <sys/stat.h>

#include "base/bytes.h"
#include "counters/definition.h"
#include "system/proc/text.h"

struct kernel_files {
    char *root; // Empty for the machine's own.
    uint64_t tick_ns;
    // When this collection and the one before began, on the clock of processes' start times.
    uint64_t boot_ns, previous_boot_ns;
    struct buffer whole, scratch;
};

struct kernel_files *kernel_files_create(const char *root);
void kernel_files_destroy(struct kernel_files *files);
// Starts a collection.
void kernel_files_refresh(struct kernel_files *files);

// A file about the whole machine. It is read anew, so that its numbers match the time that their
// instance is given. Valid until the next such call.
MUST_CHECK struct error *kernel_file_read(struct kernel_files *files, const char *path,
                                          const char **ret);
// A small file that the kernel gives in one piece. Valid until the next such call; NULL sets errno.
char *kernel_file_at(struct kernel_files *files, int directory_fd, const char *name);
// Returns a descriptor for the *at calls and for listing, or -1 and sets errno.
int kernel_directory_open(const struct kernel_files *files, const char *path);
// Like `directory_list_numbers`, but sorted.
int kernel_directory_numbers(int directory_fd, struct id_vector *ret);

// Like `scan_numbers`, for one number with two decimals: "1.25" gives 125.
bool scan_hundredths(const char **text, uint64_t *ret);
// In a file of pressure stall information, the microseconds on the line "some" or "full".
bool find_stall_time(const char *text, const char *key, uint64_t *ret);

typedef bool field_finder(const char *text, const char *key, uint64_t *ret);
// Evaluates a definition's source, "FILE: A", "FILE: A + B" or "FILE: VALUE / BASE", in the file's
// text. The counter is absent if this kernel lacks a field.
struct counter_raw read_source_fields(const char *source, const char *text, field_finder *find);
