#include "binary/aarch64/decode.h"

#include "base/numbers.h"
#include "binary/aarch64/aarch64.h"

static struct flow direct(enum flow_kind kind, file_address address, int64_t instructions)
{
    return (struct flow){kind, true, address + (uint64_t)(instructions * INSTRUCTION_SIZE)};
}

// Decodes br, blr and ret, with or without authentication.
static struct flow indirect(uint32_t word)
{
    static const enum flow_kind kinds[8] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN,
                                            [3 ... 7] = FLOW_TRAP};
    struct flow flow = {kinds[field(word, 21, 3)], .through = field(word, 5, 5)};
    bool authenticates = field(word, 11, 1);
    if (flow.kind == FLOW_RETURN && authenticates)
        flow.through = AARCH64_LR;
    return flow;
}

struct flow aarch64_flow(uint32_t word, file_address address)
{
    if ((word & 0x7c000000) == 0x14000000) // b, bl
        return direct(word >> 31 ? FLOW_CALL : FLOW_JUMP, address, signed_field(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) // b.eq, cbz
        return direct(FLOW_CONDITIONAL, address, signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) // tbz
        return direct(FLOW_CONDITIONAL, address, signed_field(word, 5, 14));
    if ((word & 0xfe1f0000) == 0xd61f0000)
        return indirect(word);
    bool traps = word >> 16 == 0 || (word & 0xff80001f) == 0xd4000000; // udf; brk, hlt
    return (struct flow){traps ? FLOW_TRAP : FLOW_NEXT};
}

void aarch64_decode(struct bytes code, file_address address, struct instruction *ret)
{
    struct cursor cursor = cursor_over(code);
    struct flow flow = aarch64_flow(cursor_u32(&cursor), address);
    *ret = (struct instruction){.size = minimum(code.size, (size_t)INSTRUCTION_SIZE),
                                .has_target = flow.is_direct,
                                .target = flow.target};
}

// A stub is `adrp x16; ldr x17, [x16, #n]; add x16; br x17`. With BTI it starts with a landing pad,
// and with authentication it checks x17; either makes it longer, and pads it with nops. The section
// header does not say which.
struct plt_stub aarch64_plt_stub(struct code_window code, size_t entry_size)
{
    struct plt_stub stub = {0};
    file_address page = 0;
    bool has_jumped = false;
    for (uint32_t word; fetch(code, code.start + stub.size, &word) && (!has_jumped || word == NOP);
         stub.size += INSTRUCTION_SIZE) {
        file_address address = code.start + stub.size;
        if ((word & 0x9f00001f) == (0x90000000 | AARCH64_IP0))
            page = ((address >> 12) + (uint64_t)signed_field(word, 5, 19) * 4 + field(word, 29, 2))
                   << 12;
        if ((word & 0xffc003ff) == (0xf9400000 | AARCH64_IP0 << 5 | AARCH64_IP1))
            stub.slot = page + field(word, 10, 12) * sizeof(uint64_t);
        has_jumped |= aarch64_flow(word, address).kind == FLOW_JUMP;
    }
    return stub;
}
