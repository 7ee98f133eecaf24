// Return addresses in x86 code without CFI that have no caller above them.
#include "base/numbers.h"
#include "binary/x86_64/path.h"

#define LONGEST_CALL 8

// musl's clone() clears the frame pointer in the new thread, and calls its function.
static const uint8_t wide_thread_start[] = {0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1},
                     narrow_thread_start[] = {0x89, 0xe8, 0x31, 0xed, 0xff, 0xd0};

static bool follows_call(enum code_width width, struct code_window code, file_address address)
{
    struct decoded instruction;
    for (unsigned size = 2; size <= LONGEST_CALL; size++)
        if (decode_in(width, code, address - size, &instruction) &&
            instruction.info.mnemonic == ZYDIS_MNEMONIC_CALL && instruction.info.length == size)
            return true;
    return false;
}

static bool never_returns(enum code_width width, struct code_window code, file_address address,
                          bool after_call)
{
    CLEANUP(path_search_deinit) struct path_search search;
    path_search_init(&search, code, false);
    path_search_start(&search, width, address, after_call);
    for (struct path path; search.pending_count;)
        if (path_search_next(&search, &path) != PATH_DIES)
            return false;
    return search.budget;
}

// Whether the function runs straight to a call through a register, and makes no frame on the way.
static bool calls_without_frame(enum code_width width, struct code_window code,
                                file_address function, file_address return_address)
{
    struct decoded instruction;
    for (file_address next = function; decode_in(width, code, next, &instruction);) {
        next += instruction.info.length;
        ZydisMnemonic mnemonic = instruction.info.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_CALL)
            return next == return_address &&
                   instruction.operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
        if (next >= return_address || instruction.info.meta.branch_type ||
            mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_SUB ||
            mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_LEA)
            break;
    }
    return false;
}

static enum return_site classify(enum code_width width, struct code_window code,
                                 file_address function, file_address address)
{
    if (!follows_call(width, code, address))
        return never_returns(width, code, address, false) ? SITE_PLANTED_DEAD_END : SITE_PLANTED;
    const size_t size = sizeof(wide_thread_start);
    if (code_window_has(code, address - size,
                        width == CODE_64_BIT ? wide_thread_start : narrow_thread_start, size))
        return SITE_THREAD_START;
    bool starts_stack = function && calls_without_frame(width, code, function, address) &&
                        never_returns(width, code, address, true);
    return starts_stack ? SITE_FIRST_CALL : SITE_AFTER_CALL;
}

enum return_site x86_64_return_site(struct code_window code, file_address function,
                                    file_address address)
{
    return classify(CODE_64_BIT, code, function, address);
}

enum return_site i386_return_site(struct code_window code, file_address function,
                                  file_address address)
{
    return classify(CODE_32_BIT, code, function, address);
}
