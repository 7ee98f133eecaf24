// The steps of symbolizing, and the state that they share.
#pragma once

#include "base/string_pool.h"
#include "binary/lines/source_check.h"
#include "binary/lines/source_files.h"
#include "import/symbolize/inventory.h"
#include "import/symbolize/symbolize.h"
#include "trace_writer/writer.h"

// A function whose code has other names too.
struct folded_function {
    uint32_t id;
    const struct symbol *symbol;
    uint32_t
        // Which of the names it has, from 1. Any but the first was chosen by an earlier run.
        choice;
    bool is_undecided; // On some stack, the caller does not say which of them it called.
};

// gold drops the symbol of a static function that it folds, but not its DWARF.
struct dropped_name {
    const struct symbol *symbol; // The symbol that remains.
    const char *name;
};

struct folded_code {
    VECTOR(struct dropped_name) dropped_names;
    VECTOR(struct folded_function) functions;
    struct id_vector numbers; // By frame: its function's place among those, from 1; or 0.
    struct id_vector stacks;  // The nodes that have such a frame.
    // Frames whose inlined calls, as DWARF has them, may be those of a function that did not run.
    struct id_map foreign_frames;
};

// To initialise, zero the struct, set the first three fields, and read the inventory.
struct additions {
    struct trace_writer *writer;
    struct symbol_search *search;
    struct model *model; // Kept up to date with new ids, and with frames' functions.
    struct inventory inventory;
    VECTOR(struct binary *) binaries;  // By module; NULL where there is none.
    VECTOR(bool) hot;                  // By function: whether its code is to be stored.
    VECTOR(bool) gained_code;          // By module: whether this run has stored any.
    VECTOR(struct line_job) line_jobs; // By module; without a binary where none are wanted.
    struct folded_code folded;

    struct source_files sources;
    VECTOR(struct source_checker) checkers; // By module.
    struct string_pool strings;
    struct id_map named_functions, inlined_functions, files;
};

void additions_deinit(struct additions *additions);

// Returns NULL if neither the PDB nor the image is found. Updates the module's `debug_faults`.
struct binary *find_windows_image(struct model *model, uint32_t id, struct symbol_search *search);
// Why Go's tables could not be read, if nothing has made up for them.
struct error *go_table_failure(const struct additions *additions, uint32_t module);

// Each function below updates the module's flags, but does not write the module's row.

// Names the module's frames that have no function, and renames the rest if its binary has more
// names than the trace. Returns how many frames of a Windows image it has named.
size_t add_names(struct additions *additions, uint32_t module);
// Names the frames of all generated code, and fills in those modules' outcomes.
void add_generated_names(struct additions *additions, const struct symbolize_request *request,
                         struct symbolize_outcome *outcomes);
// After all names: decides which functions are hot, and stores their code.
void add_hot_code(struct additions *additions);
// Call these three in order, after `add_hot_code`, to give lines to a module's frames and stored
// code. `read_lines` handles all modules at once.
void ask_for_lines(struct additions *additions, uint64_t module);
void read_lines(struct additions *additions);
MUST_CHECK struct error *add_lines(struct additions *additions, uint32_t module);
// Call these two before and after `read_lines`. Where several functions share an address, they give
// each stack the one that its caller called, or else list the other names on the function.
void ask_for_callees(struct additions *additions);
void tell_folded_functions_apart(struct additions *additions);
// Does nothing unless the module is a script. Unlike the others, it writes the module's row.
void add_script_lines(struct additions *additions, uint32_t id, bool with_text);
// Gives locations to the frames of generated code that have a line.
void add_generated_lines(struct additions *additions);
// After all lines: stores the source files of the stored code. The model gets a remark on each
// that has changed since the build.
void add_source_text(struct additions *additions);

// The id of a file that the module's lines name, which is written if it is new. 0 for an empty
// path.
uint32_t add_source_file(struct additions *additions, uint64_t module, const char *path);
// Writes the file of a script, and returns its id.
uint32_t add_script_file(struct additions *additions, const char *path, bool with_text);
// Gives a frame of generated code its one location.
void add_generated_location(struct additions *additions, uint32_t frame, const char *path,
                            uint64_t line);
// The id of the function for a symbol of the module's binary, which is written if it is new.
uint32_t add_symbol(struct additions *additions, uint64_t module, const struct symbol *symbol);
// Writes a new function, and returns its id. `symbol` is a linker's name.
uint32_t add_function(struct additions *additions, struct trace_function function,
                      const char *symbol);
