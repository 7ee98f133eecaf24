// A program or library: the one interface to its code, names, lines and unwind rules, whatever its
// format and wherever they are kept. reader.h says what stands behind it.
//
// Nothing is read until it is needed, since most of what a process maps is never sampled. A binary
// is for one thread at a time, except where a function says otherwise.
#pragma once

#include <sys/stat.h>

#include "base/bytes.h"
#include "base/cleanup.h"
#include "binary/architecture.h"
#include "binary/symbol_search.h"
#include "binary/symbol_table.h"

struct binary;

// Finds what it can of a binary that was recorded earlier, perhaps elsewhere. NULL if nothing here
// has that build ID.
struct binary *binary_find(const char *path, struct bytes build_id, struct symbol_search *search);
// The same for a kernel or one of its modules. Its addresses then count from the start of its text.
struct binary *binary_find_kernel(const char *name, struct bytes build_id,
                                  struct symbol_search *search);
// For a binary or a part of the kernel that was recorded without a build ID: the file of its name
// among those that the user has pointed to, or NULL. Nothing shows that it is the same build.
struct binary *binary_find_unchecked(const char *path, struct symbol_search *search);
// This kernel's vdso for a process that has it at that address, which is below 4 GiB in a 32-bit
// one. May be NULL.
struct binary *binary_open_vdso(process_address mapped_at, struct symbol_search *search);
// Another of the same file, for another thread; or NULL. Any thread may call it.
struct binary *binary_reopen(const struct binary *binary);
void binary_destroy(struct binary *binary);
DEFINE_DESTROYP(binary)

struct binary_header {
    bool has_code;        // False if only a debug file was found.
    unsigned elf_machine; // Every format's machine is given ELF's number, as in a trace.
    file_address entry;   // 0 if it has none.
    struct bytes build_id;
    struct stat status; // Of its file, when that was opened.
    bool is_linked_by_gold;
};

// Any thread may call these four.

static inline const struct binary_header *binary_header(const struct binary *binary)
{
    // It is a binary's first member, because the walker reads it for every sample.
    return (const struct binary_header *)binary;
}
bool binary_has_build_id(const struct binary *binary, struct bytes build_id);
// What to add to an offset in a mapping of `size` bytes from `offset`, to get its file_address.
uint64_t binary_offset_bias(const struct binary *binary, uint64_t offset, uint64_t size);
// Whether its file has been overwritten in place since it was opened.
bool binary_changed(const struct binary *binary);

// Whether its entry is where a process starts. A library's may be any function.
bool binary_is_program(const struct binary *binary);
// Replaces `code` with as much of `range` as the binary has.
bool binary_read_code(const struct binary *binary, struct address_range range, struct buffer *code);
// The same with as much of `*range` as lies in the segment of `within`, to which it is narrowed.
bool binary_read_code_around(const struct binary *binary, file_address within,
                             struct address_range *range, struct buffer *code);

// Asks debuginfod for a debug file, if that was requested and there is none yet.
void binary_download_debug_file(struct binary *binary);
// The name of the file that has its symbols, if that is not the recorded file itself; or NULL.
const char *binary_symbol_file(struct binary *binary);
// Whether the file was written over in place before we had read what we need of it. It then has
// neither symbols nor unwind tables, as those would be another program's.
bool binary_was_overwritten(struct binary *binary);

// For demangling its symbols. NULL if `binary` is.
struct language_marks *binary_language_marks(struct binary *binary);
// Whether static functions have names too.
bool binary_has_all_symbols(struct binary *binary);
// NULL if no symbol or unwind entry covers `address`. Valid until a debug file is downloaded.
const struct symbol *binary_find_function(struct binary *binary, file_address address);
// Appends the other symbols of that function's code: aliases, and identical functions that the
// compiler or the linker has folded into it. They are valid as long.
void binary_add_aliases(struct binary *binary, const struct symbol *symbol,
                        struct text_vector *names);
// Appends every function that has a name, and then their aliases. One can come more than once.
void binary_list_functions(struct binary *binary, struct symbol_list *ret);
// The static variable that covers `address`, or NULL. Valid as long.
const struct symbol *binary_find_variable(struct binary *binary, file_address address);

// An unwind rule as a table has it. unwind/rule_cache.h checks it, and covers code without one.
struct stated_rule {
    struct unwind_rule rule; // Its expressions live as long as the binary.
    // Empty unless this is an ordinary function, whose rule need not be doubted.
    struct address_range function;
    bool is_coarse; // It holds at the function's calls, but not in its prologue and epilogues.
    // The function changes stacks somewhere, and the rule holds only on the one that it was called
    // on.
    bool changes_stack;
};

// False if no table covers `address`.
bool binary_find_rule(struct binary *binary, file_address address, struct stated_rule *ret);

// Whether there are source lines and inlined calls for lines/lines.h to read.
bool binary_has_lines(struct binary *binary);
