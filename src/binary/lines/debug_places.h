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

// From the least telling to the most.
enum file_fault {
    FAULT_MISSING,
    FAULT_DAMAGED,
    FAULT_FORBIDDEN,
    FAULT_OTHER_BUILD,
    FAULT_NONE,
};

// Judges a file, and keeps what it needs of the right one. The file is closed afterwards.
typedef enum file_fault file_judge(void *context, const struct elf_file *file);

// One search. Set the first three members.
struct file_hunt {
    const struct debug_origin *origin;
    file_judge *judge;
    void *context;
    enum file_fault fault; // The most telling so far. With FAULT_NONE, no more files are tried.
    const char *path;      // Of the file with that fault.
    struct string_pool tried;
};

void file_hunt_deinit(struct file_hunt *hunt);

// Under the binary's root, and under our own.
PRINTF_LIKE(2) void file_hunt_try(struct file_hunt *hunt, const char *path_format, ...);
// Each file of that name under --symbols.
void file_hunt_try_symbols(struct file_hunt *hunt, const char *name);
// Where the tool left it, which ran in `directory` if that is not NULL; from the folders of the
// binary and its debug file, and those above; and by its name under --symbols.
void file_hunt_try_name(struct file_hunt *hunt, const char *directory, const char *name);
// Such as "/src/a.dwo is missing". `name` is for one that was not found. The caller frees it.
char *file_hunt_describe(const struct file_hunt *hunt, const char *name);

// The path of the debug file, with links resolved. The caller frees it.
char *debug_origin_real_path(const struct debug_origin *origin);
