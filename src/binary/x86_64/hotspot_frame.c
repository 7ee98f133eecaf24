#include "binary/x86_64/hotspot_frame.h"

#include "binary/x86_64/x86_64.h"

#define WORD 8

static bool take(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    if (code->left < size || memcmp(code->next, bytes, size) != 0)
        return false;
    cursor_bytes(code, size);
    return true;
}

// Consumes `sub rsp, N` and returns N, or 0 if something else comes next.
static uint64_t take_frame_size(struct cursor *code)
{
    if (take(code, "\x48\x83\xec"))
        return cursor_integer(code, 1);
    return take(code, "\x48\x81\xec") ? cursor_u32(code) : 0;
}

// How far the CFA is above the stack pointer after the prologue that starts `code`, or 0. Both
// kinds save rbp just below the return address.
static uint64_t read_prologue(struct cursor code)
{
    // mov [rsp - N], eax, which touches the stack ahead; push rbp; perhaps mov rbp, rsp.
    if (take(&code, "\x89\x84\x24")) {
        if ((int32_t)cursor_u32(&code) >= 0 || !take(&code, "\x55"))
            return 0;
        take(&code, "\x48\x8b\xec");
        uint64_t size = take_frame_size(&code);
        return size ? size + 2 * (uint64_t)WORD : 0;
    }
    // A small frame is made first, and then comes mov [rsp + N - 8], rbp.
    uint64_t size = take_frame_size(&code);
    return size && take(&code, "\x48\x89\x6c\x24") && cursor_integer(&code, 1) == size - WORD
               ? size + WORD
               : 0;
}

bool hotspot_rule_from_prologue(struct code_window code, file_address address,
                                struct unwind_rule *ret)
{
    size_t end = address - code.start < code.bytes.size ? address - code.start : code.bytes.size;
    for (size_t start = end; start-- > 0;) {
        const uint8_t *next = code.bytes.data + start;
        uint64_t size =
            *next == 0x89 || *next == 0x48 ? read_prologue((struct cursor){next, end - start}) : 0;
        if (!size || size % CALL_ALIGNMENT || size > INT32_MAX)
            continue;
        *ret = x86_64_architecture.frame_pointer_rule;
        ret->cfa_register = X86_RSP;
        ret->cfa_offset = (int32_t)size;
        return true;
    }
    return false;
}
