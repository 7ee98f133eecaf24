// An ELF file with Go's tables, and the name, rule and lines of each of many places in its code.
#include "base/numbers.h"
#include "binary/lines/lines.h"
#include "binary/reader.h"
#include "harness.h"

#define MAX_ADDRESSES 64

static void ask_about(struct binary *binary, struct address_range range)
{
    CLEANUP(line_job_deinit) struct line_job job = {binary};
    vector_push(&job.query.ranges, range);
    for (file_address address = range.start; address < range.end; address++) {
        const struct symbol *symbol = binary_find_function(binary, address);
        REQUIRE(!symbol || address - symbol->address < symbol->size);
        binary_find_rule(binary, address, &(struct stated_rule){0});
        vector_push(&job.query.addresses, address);
    }
    binary_add_lines(binary, &job);
    vector_for_each (level, &job.results.levels)
        REQUIRE(level->address_index < job.query.addresses.count &&
                strlen(level->function) + strlen(level->file) < 256 * KIB);
}

void fuzz(struct bytes input)
{
    struct elf_file *file = elf_file_from_memory(input);
    CLEANUP(fuzzed_binary_deinit) struct fuzzed_binary fuzzed = {0};
    if (!fuzzed_binary_init(&fuzzed, file))
        return;
    file_address entry = file->header.e_entry;
    ask_about(fuzzed.binary, (struct address_range){entry, entry + MAX_ADDRESSES});
}
