// Where to look for a file that debug information names. A place proves nothing: the caller checks
// each file by the id that it was named with.
#pragma once

#include "base/string_pool.h"
#include "binary/elf_file.h"
#include "binary/symbol_search.h"

// What a binary's debug information is, and where it came from.
struct debug_origin {
    const struct elf_file *file;
    const char *binary_path;
    int root_fd; // The root under which the binary has that path, or -1 for our own.
    struct symbol_search *search;
};

// Ordered from the least informative to the most.
enum file_fault {
    FAULT_MISSING,
    FAULT_DAMAGED,
    FAULT_FORBIDDEN,
    FAULT_OTHER_BUILD,
    FAULT_NONE,
};

// Checks a candidate file, and keeps what it needs if the file is the right one. The file is closed
// afterwards.
typedef enum file_fault file_checker(void *context, const struct elf_file *file);

// The state of one search. The caller sets the first three members.
struct file_search {
    const struct debug_origin *origin;
    file_checker *check;
    void *context;
    enum file_fault fault; // The most informative fault so far. FAULT_NONE ends the search.
    const char *path;      // The file that had that fault.
    struct string_pool tried;
};

void file_search_deinit(struct file_search *lookup);

// Tries a path under the binary's root, and under our own.
PRINTF_LIKE(2) void file_search_try(struct file_search *lookup, const char *path_format, ...);
// Tries each file of that name under --symbols.
void file_search_try_symbols(struct file_search *lookup, const char *name);
// Tries where the compiler left the file (relative to `directory`, unless that is NULL), then the
// folders of the binary and its debug file and their parents, and then --symbols.
void file_search_try_name(struct file_search *lookup, const char *directory, const char *name);
// Describes the failure, such as "/src/a.dwo is missing". `name` is used if no file was found. The
// caller frees the text.
char *file_search_describe(const struct file_search *lookup, const char *name);

// The path of the debug file, with links resolved. The caller frees it.
char *debug_origin_real_path(const struct debug_origin *origin);
