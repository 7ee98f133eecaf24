#include "binary/unwind/walk.h"

#include "base/numbers.h"
#include "binary/unwind/generated_rules.h"
#include "binary/unwind/go_runtime.h"
#include "binary/unwind/step.h"

// Every frame but a leaf or an interrupted one takes a word of the stack, which bounds a walk.
// This bounds the exceptions, and is more than 8 MiB of stack holds of aligned frames.
#define MAX_FRAMES 1000000
// The smallest address space that Linux can be built with on arm64.
#define MIN_ADDRESS_BITS 36
#define ENTRY_PROLOGUE_SIZE 16

static const struct range *find_mapping(const struct range_map *address_space,
                                        const struct range *last, process_address address)
{
    if (last && address >= last->start && address < last->end)
        return last;
    return range_map_find(address_space, address);
}

static bool has_generated_code(const struct range_map *address_space)
{
    vector_for_each (mapping, address_space)
        if (((const struct code_object *)mapping->object)->generated)
            return true;
    return false;
}

// A signature takes the bits above the kernel's size of address space, which no sample tells. But
// no return address has a bit above those of the highest mapping.
uint64_t unwind_address_mask(const struct architecture *architecture,
                             const struct range_map *address_space)
{
    if (!architecture->signs_return_addresses || !address_space->count)
        return UINT64_MAX;
    uint64_t highest = vector_last(address_space)->end - 1;
    return UINT64_MAX >> __builtin_clzll(highest | UINT64_C(1) << (MIN_ADDRESS_BITS - 1));
}

// Generated code that makes no calls need not have a frame record. It shows when a binary called
// it: the link register then leads there, and the nearest record leads elsewhere.
static bool is_frameless(const struct architecture *architecture,
                         const struct range_map *address_space, const struct registers *registers,
                         const struct stack_copy *stack)
{
    uint64_t mask = unwind_address_mask(architecture, address_space);
    uint64_t link = registers->values[architecture->return_address] & mask, recorded;
    const struct range *caller = range_map_find(address_space, link);
    return caller && !((const struct code_object *)caller->object)->generated &&
           stack_copy_read(stack, registers->values[architecture->frame_pointer] + 8, 8,
                           &recorded) &&
           (recorded & mask) != link;
}

// A step by frame pointer leaves the stack pointer just above the record, which may be short of the
// end of its frame. The next frame's own record shows where that is.
static void recover_stack_pointer(const struct architecture *architecture,
                                  const struct unwind_rule *rule, struct registers *registers)
{
    const struct saved_register *record = unwind_rule_slot(rule, architecture->frame_pointer),
                                *link = unwind_rule_slot(rule, architecture->return_address);
    if (!record || !link || link->slot != record->slot + 1 ||
        rule->cfa_register != architecture->stack_pointer)
        return;
    uint64_t cfa = registers->values[architecture->frame_pointer] - (uint64_t)record->slot * 8;
    uint64_t *sp = &registers->values[architecture->stack_pointer];
    *sp = maximum(*sp, cfa - (uint64_t)rule->cfa_offset);
}

// A function that has made a call cannot still have its own return address in the link register.
// It can have moved that to another register, and then it needs no stack.
static bool is_plausible_caller(const struct architecture *architecture,
                                const struct unwind_rule *rule, bool stack_grew, bool same_address)
{
    if (!architecture->has_link_register)
        return stack_grew;
    if (rule->kind == RULE_OFFSETS)
        return stack_grew && unwind_rule_slot(rule, architecture->return_address);
    return stack_grew || !same_address;
}

static bool is_code_of(const struct architecture *architecture, const struct code_object *object)
{
    return object->rules.binary &&
           binary_header(object->rules.binary)->elf_machine == architecture->elf_machine;
}

static bool is_entry_code(const struct code_object *object, file_address address)
{
    return object->rules.binary &&
           address - binary_header(object->rules.binary)->entry < ENTRY_PROLOGUE_SIZE;
}

// The architecture of the code that was running. Generated code is that of the binaries around it.
static const struct architecture *running_architecture(const struct architecture *kernel,
                                                       const struct range_map *address_space,
                                                       process_address pc)
{
    if (!kernel->compat || pc > UINT32_MAX)
        return kernel;
    const struct range *mapping = range_map_find(address_space, pc);
    const struct code_object *object = mapping ? mapping->object : NULL;
    for (size_t i = 0; i < address_space->count && !(object && object->rules.binary); i++)
        object = address_space->items[i].object;
    return object && is_code_of(kernel->compat, object) ? kernel->compat : kernel;
}

// Puts the kernel's `registers` in the terms of the architecture that it returns.
static const struct architecture *enter_process(const struct architecture *kernel,
                                                const struct range_map *address_space,
                                                struct registers *registers)
{
    const struct architecture *running = running_architecture(kernel, address_space, registers->pc);
    if (running != kernel)
        running->narrow_registers(registers);
    return running;
}

// Whether a step has led to where a stack's maker would put its first return address. A rule that
// is wrong, as in assembly that pushes without saying so, seldom leaves the stack aligned.
static bool may_be_at_base(const struct architecture *architecture,
                           const struct registers *registers, enum walk_ending if_nonsense)
{
    return if_nonsense != WALK_NO_FRAME_POINTER &&
           registers->values[architecture->stack_pointer] % CALL_ALIGNMENT == 0;
}

// By the ABI, a null return address and frame pointer end a stack. A leaf without a frame proves
// nothing, as that is also what assembly claims whose CFI was never filled in.
static bool is_null_root(const struct architecture *architecture, const struct registers *registers,
                         bool in_call, uint64_t callee_sp, enum walk_ending if_nonsense)
{
    uint64_t frame_size = registers->values[architecture->stack_pointer] - callee_sp;
    return !registers->values[architecture->frame_pointer] &&
           (in_call || frame_size > architecture->word_size) &&
           may_be_at_base(architecture, registers, if_nonsense);
}

static enum walk_ending reach_start_of_coroutine(struct walked_frames *frames)
{
    vector_last(frames)->starts_coroutine = true;
    return WALK_REACHED_ROOT;
}

// For a rule that leads to no caller.
static enum walk_ending end_by_rule(const struct architecture *architecture, enum rule_kind kind,
                                    const struct registers *registers, enum walk_ending if_nonsense,
                                    struct walked_frames *frames)
{
    switch (kind) {
    case RULE_ROOT:
        return WALK_REACHED_ROOT;
    case RULE_PLANTED_ROOT:
        vector_last(frames)->address++; // No call comes before it.
        return may_be_at_base(architecture, registers, if_nonsense)
                   ? reach_start_of_coroutine(frames)
                   : if_nonsense;
    case RULE_TRAMPOLINE:
        return reach_start_of_coroutine(frames);
    case RULE_OTHER_STACK:
        return WALK_OTHER_STACK;
    default:
        return WALK_NO_RULE;
    }
}

// For a step of Go's that leads to no caller.
static enum walk_ending end_by_go_step(enum go_step step, struct walked_frames *frames)
{
    return step == GO_STEP_NO_CALLER    ? reach_start_of_coroutine(frames)
           : step == GO_STEP_NOT_COPIED ? WALK_LEFT_COPY
                                        : WALK_OTHER_STACK;
}

// Unless it `may_learn`, it ends at a rule that is not in its cache.
static enum walk_ending walk(const struct architecture *kernel,
                             const struct range_map *address_space, struct registers registers,
                             struct stack_copy stack, bool may_learn, struct walked_frames *frames)
{
    const struct architecture *architecture = enter_process(kernel, address_space, &registers);
    const uint64_t *sp = &registers.values[architecture->stack_pointer];
    const struct range *mapping = NULL;
    const uint64_t address_mask = unwind_address_mask(architecture, address_space);
    const struct unwind_rule leaf_rule = {RULE_OFFSETS,
                                          .cfa_register = (uint8_t)architecture->stack_pointer};
    enum walk_ending if_nonsense = WALK_BAD_FRAME;
    struct go_walk go = {0};
    frames->count = 0;
    stack_copy_prefetch(&stack);

    // A return address may be the first byte of the next function, so callers are looked up one
    // byte earlier.
    for (bool in_call = false; frames->count < MAX_FRAMES;) {
        process_address pc = registers.pc - in_call;
        const struct range *last = mapping;
        mapping = find_mapping(address_space, last, pc);
        if (!mapping) {
            if (!frames->count)
                vector_push(frames, (struct walked_frame){NULL, pc});
            return if_nonsense;
        }
        struct code_object *object = mapping->object;
        file_address address = pc - mapping->value;
        vector_push(frames,
                    (struct walked_frame){object, address, address, in_call, .stack_pointer = *sp});

        if (!object->generated && !object->rules.binary)
            return WALK_UNREADABLE_BINARY;
        const struct unwind_rule *rule = &architecture->frame_pointer_rule;
        if (!object->generated) {
            const struct code_site *site = may_learn
                                               ? rule_cache_find(&object->rules, address, in_call)
                                               : rule_cache_peek(&object->rules, address, in_call);
            if (!site)
                return WALK_RULE_NOT_LEARNT;
            vector_last(frames)->tag = site->tag;
            rule = &object->rules.rules.items[site->rule];
            // One process can have code of both widths, as under Wine.
            if (mapping != last && !is_code_of(architecture, object))
                return WALK_NO_RULE;
        }
        // A JIT's interpreter and stubs are built like its output: frame pointers, and no CFI.
        bool by_frame_pointer =
            object->generated || (rule->kind == RULE_MISSING && has_generated_code(address_space));
        if (by_frame_pointer)
            rule = &architecture->frame_pointer_rule;
        struct unwind_rule generated_rule;
        if (object->generated) {
            enum generated_step step = generated_rules_choose(
                object->generated_rules,
                &(struct generated_frame){architecture, address_space, &stack, &registers, in_call,
                                          if_nonsense == WALK_NO_FRAME_POINTER, may_learn},
                &generated_rule);
            if (step == GENERATED_NOT_LEARNT)
                frames->count = 0;
            if (step == GENERATED_NOT_LEARNT || step == GENERATED_NO_WAY)
                return WALK_NO_FRAME_POINTER;
            by_frame_pointer = step == GENERATED_BY_FRAME_POINTER;
            rule = by_frame_pointer ? rule : &generated_rule;
        }
        struct unwind_rule go_rule;
        if (rule->kind > RULE_GENERAL) {
            go_rule = *rule;
            rule = &go_rule;
            enum go_step step = go_runtime_step(architecture, &go, &stack, &registers, &go_rule);
            if (step == GO_STEP_TO_CALL || step == GO_STEP_TO_PROLOGUE) {
                in_call = step == GO_STEP_TO_CALL;
                continue;
            }
            if (step != GO_STEP_BY_RULE)
                return end_by_go_step(step, frames);
        }
        if (rule->kind != RULE_OFFSETS && rule->kind != RULE_GENERAL)
            return end_by_rule(architecture, rule->kind, &registers, if_nonsense, frames);
        // Nothing called the signal trampoline: the kernel made the handler return to its start.
        vector_last(frames)->address += rule->signal_frame && in_call;

        if (architecture->has_link_register) {
            if (if_nonsense == WALK_NO_FRAME_POINTER)
                recover_stack_pointer(architecture, rule, &registers);
            if (object->generated && by_frame_pointer && !in_call &&
                is_frameless(architecture, address_space, &registers, &stack))
                rule = &leaf_rule;
        }

        if_nonsense = by_frame_pointer ? WALK_NO_FRAME_POINTER : WALK_BAD_FRAME;
        uint64_t callee_sp = *sp;
        enum step_result result = unwind_step(architecture, rule, &stack, &registers);
        if (result == STEP_OUTSIDE_COPY && (!by_frame_pointer || !stack.bytes.size))
            return WALK_LEFT_COPY;
        registers.pc &= address_mask;
        // A program starts with an empty link register, before its CFI says that it has no caller.
        if (!registers.pc && !in_call && is_entry_code(object, address))
            return WALK_REACHED_ROOT;
        if (!registers.pc && result == STEP_DONE && !rule->signal_frame &&
            is_null_root(architecture, &registers, in_call, callee_sp, if_nonsense))
            return reach_start_of_coroutine(frames);
        if (result != STEP_DONE ||
            (in_call && !rule->signal_frame &&
             !is_plausible_caller(architecture, rule, *sp > callee_sp, registers.pc == pc + 1)))
            return if_nonsense;
        in_call = !rule->signal_frame;
    }
    return WALK_BAD_FRAME;
}

// The rules of the sampled binary, if the very first step by them led nowhere; or NULL.
static struct rule_cache *doubtful_rules(enum walk_ending ending,
                                         const struct walked_frames *frames)
{
    struct code_object *object =
        ending == WALK_BAD_FRAME && frames->count == 1 ? frames->items->object : NULL;
    return object && object->rules.binary ? &object->rules : NULL;
}

enum walk_ending unwind_walk(const struct architecture *architecture,
                             const struct range_map *address_space, struct registers registers,
                             struct stack_copy stack, struct walked_frames *frames)
{
    enum walk_ending ending = walk(architecture, address_space, registers, stack, true, frames);
    struct rule_cache *doubtful = doubtful_rules(ending, frames);
    if (doubtful && rule_cache_recheck(doubtful, frames->items->site_address))
        return walk(architecture, address_space, registers, stack, true, frames);
    return ending;
}

bool unwind_walk_known(const struct architecture *architecture,
                       const struct range_map *address_space, struct registers registers,
                       struct stack_copy stack, struct walked_frames *frames, enum walk_ending *ret)
{
    *ret = walk(architecture, address_space, registers, stack, false, frames);
    return frames->count && *ret != WALK_RULE_NOT_LEARNT && !doubtful_rules(*ret, frames);
}

process_address unwind_caller_in_link_register(const struct architecture *architecture,
                                               const struct range_map *address_space,
                                               const struct registers *registers,
                                               process_address next_in_chain)
{
    const struct range *mapping = range_map_find(address_space, registers->pc);
    struct rule_cache *rules = mapping ? &((struct code_object *)mapping->object)->rules : NULL;
    if (!rules || !rules->binary)
        return 0;
    process_address link = registers->values[architecture->return_address] &
                           unwind_address_mask(architecture, address_space);
    file_address address = registers->pc - mapping->value;
    uint32_t index = rule_cache_find(rules, address, false)->rule;
    const struct unwind_rule *rule = &rules->rules.items[index];
    if (rule->kind == RULE_OFFSETS && !unwind_rule_slot(rule, architecture->return_address))
        return link;

    // It may be saved, but in a record that the frame pointer does not lead to yet. After a call,
    // the register would lead back into the function itself.
    const struct symbol *function = binary_find_function(rules->binary, address);
    bool is_unchained = function && link != next_in_chain && range_map_find(address_space, link) &&
                        link - 1 - mapping->value - function->address >= function->size;
    return is_unchained ? link : 0;
}
