#include "binary/aarch64/decode.h"
#include "binary/aarch64/frame_state.h"

#define ARGUMENT_REGISTERS 16 // Go uses 16, and C half as many.

static bool is_literal_or_address(uint32_t word)
{
    return (word & 0x1f000000) == 0x10000000 || (word & 0x3f000000) == 0x18000000;
}

// The kernel cannot step an exclusive access or a system instruction, and does not emulate a branch
// that authenticates.
static enum probe_cost cost_of(uint32_t word, struct flow flow)
{
    bool authenticates = flow.kind != FLOW_NEXT && !flow.is_direct && field(word, 11, 1);
    bool is_hint = (word & 0xfffff01f) == 0xd503201f;
    if (flow.kind == FLOW_TRAP || authenticates || (word & 0x3f000000) == 0x08000000 ||
        ((word & 0xfe000000) == 0xd4000000 && !is_hint))
        return PROBE_IMPOSSIBLE;
    return flow.kind != FLOW_NEXT || is_literal_or_address(word) ? PROBE_EMULATED : PROBE_STEPPED;
}

// A switch adds an entry of its table to an address, and then jumps.
static bool is_from_table(struct code_window code, file_address address, struct flow flow)
{
    uint32_t before;
    return fetch(code, address - INSTRUCTION_SIZE, &before) && before >> 24 == 0x8b &&
           field(before, 0, 5) == flow.through;
}

bool aarch64_examine(struct code_window code, file_address address, struct machine_step *ret)
{
    static const enum step_flow flows[] = {
        [FLOW_NEXT] = STEP_GOES_ON,         [FLOW_CALL] = STEP_CALLS,     [FLOW_JUMP] = STEP_JUMPS,
        [FLOW_CONDITIONAL] = STEP_BRANCHES, [FLOW_RETURN] = STEP_RETURNS, [FLOW_TRAP] = STEP_TRAPS};
    uint32_t word;
    if (!fetch(code, address, &word))
        return false;
    struct flow flow = aarch64_flow(word, address);
    *ret = (struct machine_step){address, flow.is_direct ? flow.target : 0,
                                 .size = INSTRUCTION_SIZE, flows[flow.kind], cost_of(word, flow)};
    ret->is_from_table =
        flow.kind == FLOW_JUMP && !flow.is_direct && is_from_table(code, address, flow);
    bool is_access = (word & 0x0a000000) == 0x08000000 && !is_literal_or_address(word);
    ret->may_be_slow =
        (is_access && field(word, 5, 5) != AARCH64_SP) || (word & 0xff000000) == 0xd4000000;
    struct frame_state state;
    frame_state_init(&state);
    if (flow.kind == FLOW_NEXT)
        frame_state_execute(&state, word);
    for (unsigned number = 0; number < ARGUMENT_REGISTERS; number++)
        ret->changes_arguments |= !frame_value_is_original(state.registers[number], number);
    const struct frame_value *sp = &state.registers[AARCH64_SP];
    ret->has_stack_change = sp->kind == VALUE_SUM && sp->base == AARCH64_SP;
    ret->stack_growth = -sp->offset;
    return true;
}
