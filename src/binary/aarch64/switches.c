// Finds the instructions that give the stack pointer a value from elsewhere.
#include "binary/aarch64/decode.h"
#include "binary/aarch64/frame_state.h"

#define MAX_INSTRUCTIONS 256
// Stands for the stack that was last switched to, as the base of a value.
#define OTHER_STACK AARCH64_REGISTER_COUNT

static void note_switch(struct frame_value value, struct stack_switches *found)
{
    *found = (struct stack_switches){found->count + 1, SWITCH_FROM_ELSEWHERE};
    if (value.kind == VALUE_SUM && value.base == AARCH64_SP)
        *found = (struct stack_switches){0};
    else if (value.base < AARCH64_SP && frame_value_is_original(value, value.base))
        *found = (struct stack_switches){found->count, SWITCH_FROM_REGISTER, value.base};
    else if (value.kind == VALUE_LOADED && value.base == AARCH64_SP)
        *found = (struct stack_switches){found->count, SWITCH_FROM_SLOT, value.offset};
}

struct stack_switches aarch64_find_switches(struct code_window code, file_address address)
{
    struct frame_state state;
    frame_state_init(&state);
    struct frame_value *sp = &state.registers[AARCH64_SP];
    struct stack_switches found = {0};
    uint32_t word;
    for (int i = 0; i < MAX_INSTRUCTIONS && fetch(code, address, &word); i++) {
        struct flow flow = aarch64_flow(word, address);
        if (flow.kind == FLOW_RETURN || flow.kind == FLOW_TRAP ||
            (flow.kind == FLOW_JUMP && !flow.is_direct))
            break;
        address = flow.kind == FLOW_JUMP ? flow.target : address + INSTRUCTION_SIZE;
        uint8_t stack = sp->base;
        if (flow.kind == FLOW_NEXT)
            frame_state_execute(&state, word);
        if (sp->kind == VALUE_SUM && sp->base == stack)
            continue;
        note_switch(*sp, &found);
        if (found.count)
            *sp = (struct frame_value){VALUE_SUM, OTHER_STACK};
    }
    return found;
}
