// Capstone holds the tables of a dozen architectures, which every command would relocate at
// start-up, so it is loaded only when there is arm64 code to show.
#include <capstone/capstone.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "binary/aarch64/aarch64.h"
#include "binary/aarch64/decode.h"
#include "binary/aarch64/newer_instructions.h"
#include "os/library.h"

#define QUOTED(text) #text
#define VERSION_TEXT(number) QUOTED(number)
// The structures change with the major version, so only that of the header will do.
#define LIBRARY_NAME "libcapstone.so." VERSION_TEXT(CS_API_MAJOR)
#define PACKAGE_NAME "libcapstone" VERSION_TEXT(CS_API_MAJOR)

struct capstone {
    csh handle;
    void *library;
};

static bool capstone_init(struct capstone *capstone)
{
    capstone->library = dlopen(LIBRARY_NAME, RTLD_NOW);
    return capstone->library &&
           LIBRARY_CALL(capstone->library, cs_open)(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN,
                                                    &capstone->handle) == CS_ERR_OK;
}

static bool describe(const struct capstone *capstone, uint32_t word, file_address address,
                     struct instruction *ret)
{
    if (describe_newer_instruction(word, ret))
        return true;
    const uint8_t *next = (const uint8_t *)&word;
    size_t size = sizeof(word);
    cs_insn decoded = {0};
    if (!LIBRARY_CALL(capstone->library, cs_disasm_iter)(capstone->handle, &next, &size, &address,
                                                         &decoded))
        return false;
    // A branch's target is the last operand, and an address, not an immediate.
    char *target = ret->has_target ? strrchr(decoded.op_str, '#') : NULL;
    if (target)
        memmove(target, target + 1, strlen(target));
    snprintf(ret->text, sizeof(ret->text), "%.31s%s%.95s", decoded.mnemonic,
             *decoded.op_str ? " " : "", decoded.op_str);
    return true;
}

// Returns the bytes that an instruction loads as a constant from among the code; or none.
static struct address_range literal_of(uint32_t word, file_address address)
{
    static const uint8_t sizes[2][4] = {{4, 8, 4, 0}, {4, 8, 16, 0}};
    if ((word & 0x3b000000) != 0x18000000)
        return (struct address_range){0};
    address += (uint64_t)signed_field(word, 5, 19) * INSTRUCTION_SIZE;
    return (struct address_range){address, address + sizes[field(word, 26, 1)][field(word, 30, 2)]};
}

// Constants are told from instructions by the loads that refer to them. The symbols $d and $x say
// the same, but neither a stripped file nor a trace has those.
static bool *find_literals(struct code_window code)
{
    size_t count = code.bytes.size / INSTRUCTION_SIZE;
    bool *is_literal = allocate(count + 1, sizeof(*is_literal));
    for (size_t i = 0; i < count; i++) {
        file_address address = code.start + i * INSTRUCTION_SIZE;
        uint32_t word;
        if (is_literal[i] || !fetch(code, address, &word))
            continue;
        struct address_range literal = literal_of(word, address);
        for (; literal.start < literal.end; literal.start += INSTRUCTION_SIZE)
            if ((literal.start - code.start) / INSTRUCTION_SIZE < count)
                is_literal[(literal.start - code.start) / INSTRUCTION_SIZE] = true;
    }
    return is_literal;
}

struct error *aarch64_disassemble(struct code_window code, struct instructions *ret)
{
    struct capstone capstone;
    if (!capstone_init(&capstone))
        return error_failure("disassembling arm64 code needs Capstone: %s; install " PACKAGE_NAME,
                             dlerror() ?: LIBRARY_NAME " was built without arm64");
    AUTO_FREE bool *is_literal = find_literals(code);
    for (size_t offset = 0; offset < code.bytes.size; offset += INSTRUCTION_SIZE) {
        struct instruction *instruction = vector_slot(ret, ret->count);
        file_address address = code.start + offset;
        aarch64_decode((struct bytes){code.bytes.data + offset, code.bytes.size - offset}, address,
                       instruction);
        uint32_t word;
        if (!fetch(code, address, &word)) {
            strcpy(instruction->text, "(bad)");
        } else if (is_literal[offset / INSTRUCTION_SIZE]) {
            instruction->has_target = false;
            snprintf(instruction->text, sizeof(instruction->text), ".word 0x%08" PRIx32, word);
        } else if (!describe(&capstone, word, address, instruction)) {
            instruction->is_unknown = true;
            snprintf(instruction->text, sizeof(instruction->text), ".inst 0x%08" PRIx32, word);
        }
    }
    LIBRARY_CALL(capstone.library, cs_close)(&capstone.handle);
    return NULL;
}
