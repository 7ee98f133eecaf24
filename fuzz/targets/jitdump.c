// A jitdump file that grows in two steps, and every question about the code that it places.
#include "binary/jitdump.h"
#include "harness.h"
#include "os/file.h"

static void ask_about(const struct jitdump *dump, const struct jitdump_function *function)
{
    const struct symbol *symbol = &function->symbol;
    process_address address = symbol->address + symbol->size / 2;
    if (symbol->address + symbol->size > symbol->address)
        REQUIRE(jitdump_find(dump, address) == function);
    AUTO_VECTOR struct buffer bytes = {0};
    if (jitdump_find_line(dump, function, address, &bytes))
        REQUIRE(bytes.count);
    struct unwind_rule rule;
    jitdump_find_rule(dump, function, address, &rule);
    struct address_range range = {0, UINT64_MAX};
    if (jitdump_read_code(dump, function, &range, &bytes))
        REQUIRE(bytes.count == range.end - range.start && bytes.count <= symbol->size);
}

static void replay(struct jitdump *dump)
{
    for (const struct jitdump_function *placed; jitdump_step(dump, UINT64_MAX, &placed);)
        if (placed)
            ask_about(dump, placed);
    jitdump_compact(dump);
}

void fuzz(struct bytes input)
{
    size_t half = input.size / 2;
    CLEANUP(jitdump_deinit) struct jitdump dump;
    jitdump_init(&dump, file_from_memory("jitdump", (struct bytes){input.data, half}));
    replay(&dump);
    ssize_t rest = (ssize_t)(input.size - half);
    REQUIRE(pwrite(dump.fd, input.data + half, (size_t)rest, (off_t)half) == rest);
    replay(&dump);
}
