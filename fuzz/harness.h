// What every fuzz target shares. A target treats an error as a good answer to bad input: only a
// crash, a leak, a hang or a broken promise is a finding.
#pragma once

#include <stdio.h>

#include "base/bytes.h"
#include "binary/elf_binary.h"
#include "table/table.h"

// Each target defines this.
void fuzz(struct bytes input);

#define REQUIRE(condition) ((condition) ? (void)0 : fail_requirement(#condition))
_Noreturn void fail_requirement(const char *condition);

// Releases the error, and returns whether there was none.
bool succeeded(struct error *err);

// A folder of this process's own, which is also where it keeps the user's settings.
const char *scratch_folder(void);
// Writes a file there, with the folders that lead to it. The path lasts until the next call.
const char *scratch_file(const char *name, struct bytes contents);

struct fuzzed_binary {
    struct symbol_search *search;
    struct binary *binary;
};

// Takes over `file`. Returns false if that is NULL, and leaves `fuzzed` as it was.
bool fuzzed_binary_init(struct fuzzed_binary *fuzzed, struct elf_file *file);
void fuzzed_binary_deinit(struct fuzzed_binary *fuzzed);

// Output that nobody reads.
FILE *discarded(void);
// As text, JSON and CSV.
void render_and_discard(const struct answer *answer);

// What an importer wrote must be whole, whatever it was given.
void require_intact_trace(int fd);
