#include "windows_questions.h"

#include "binary/lines/lines.h"
#include "binary/reader.h"
#include "harness.h"

#define FIRST_SECTION 0x1000
#define ASKED_SIZE 0x280
#define STEP 5

void ask_about_windows_image(struct binary *binary)
{
    struct address_range range = {FIRST_SECTION, FIRST_SECTION + ASKED_SIZE};
    CLEANUP(line_job_deinit) struct line_job job = {binary};
    AUTO_VECTOR struct buffer code = {0};
    AUTO_VECTOR struct text_vector aliases = {0};
    vector_push(&job.query.ranges, range);
    for (file_address address = range.start; address < range.end; address += STEP) {
        vector_push(&job.query.addresses, address);
        const struct symbol *symbol = binary_find_function(binary, address);
        REQUIRE(!symbol || address - symbol->address < symbol->size);
        REQUIRE(symbol == binary_find_function(binary, address));
        if (symbol && symbol->name)
            binary_add_aliases(binary, symbol, &aliases);
    }
    vector_for_each (alias, &aliases)
        REQUIRE(strlen(*alias) < UINT16_MAX);
    REQUIRE(!binary_read_code(binary, range, &code) || code.count <= ASKED_SIZE);
    binary_add_lines(binary, &job);
    vector_for_each (level, &job.results.levels)
        REQUIRE(level->address_index < job.query.addresses.count &&
                strlen(level->function) + strlen(level->file) < 256 * 1024);
    vector_for_each (start, &job.results.starts)
        REQUIRE(start->address >= range.start && start->address < range.end);
}
