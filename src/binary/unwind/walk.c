#include "binary/unwind/walk.h"

#include "base/numbers.h"
#include "binary/unwind/generated_rules.h"
#include "binary/unwind/go_runtime.h"
#include "binary/unwind/step.h"
#include "binary/unwind/uprobe_frames.h"

// Every frame but a leaf or an interrupted one takes a word of the stack, which bounds a walk. This
// limit bounds the exceptions. It exceeds the number of aligned frames in an 8 MiB stack.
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

// Generated code that makes no calls need not have a frame record. That is detectable if a binary
// called the code: the link register then leads there, and the nearest record leads elsewhere.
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

// Returns the architecture of the running code, and converts the kernel's `registers` to it.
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
                           const struct registers *registers, enum walk_ending ending_if_invalid)
{
    return ending_if_invalid != WALK_NO_FRAME_POINTER &&
           registers->values[architecture->stack_pointer] % CALL_ALIGNMENT == 0;
}

// By the ABI, a null return address and frame pointer end a stack. A leaf without a frame proves
// nothing, as assembly with empty CFI looks the same.
static bool is_null_root(const struct architecture *architecture, const struct registers *registers,
                         bool in_call, uint64_t callee_sp, enum walk_ending ending_if_invalid)
{
    uint64_t frame_size = registers->values[architecture->stack_pointer] - callee_sp;
    return !registers->values[architecture->frame_pointer] &&
           (in_call || frame_size > architecture->word_size) &&
           may_be_at_base(architecture, registers, ending_if_invalid);
}

static enum walk_ending reach_start_of_coroutine(struct walked_frames *frames)
{
    vector_last(frames)->starts_coroutine = true;
    return WALK_REACHED_ROOT;
}

// Ends the walk at a rule that leads to no caller.
static enum walk_ending end_by_rule(const struct architecture *architecture, enum rule_kind kind,
                                    const struct registers *registers,
                                    enum walk_ending ending_if_invalid,
                                    struct walked_frames *frames)
{
    switch (kind) {
    case RULE_ROOT:
        return WALK_REACHED_ROOT;
    case RULE_PLANTED_ROOT:
        vector_last(frames)->address++; // No call comes before it.
        return may_be_at_base(architecture, registers, ending_if_invalid)
                   ? reach_start_of_coroutine(frames)
                   : ending_if_invalid;
    case RULE_TRAMPOLINE:
        return reach_start_of_coroutine(frames);
    case RULE_OTHER_STACK:
        return WALK_OTHER_STACK;
    default:
        return WALK_NO_RULE;
    }
}

// Ends the walk at a Go step that leads to no caller.
static enum walk_ending end_by_go_step(enum go_step step, struct walked_frames *frames)
{
    return step == GO_STEP_NO_CALLER    ? reach_start_of_coroutine(frames)
           : step == GO_STEP_NOT_COPIED ? WALK_LEFT_COPY
                                        : WALK_OTHER_STACK;
}

struct walk {
    const struct architecture *architecture;
    const struct range_map *address_space;
    struct registers registers;
    struct stack_copy stack;
    struct walked_frames *frames;
    bool may_learn; // If false, the walk ends at a rule that is not cached.
    bool in_call;
    enum walk_ending ending_if_invalid; // The ending to report if the last step led nowhere.
    struct go_walk go;
    const struct uprobe_frames *probes; // NULL if the copy has no uprobe frames.

    // The latest frame's rule.
    const struct unwind_rule *rule;
    struct unwind_rule own_rule; // Storage for a rule that no cache has.
    bool by_frame_pointer;
};

static enum walk_ending choose_generated_rule(struct walk *walk, const struct code_object *object)
{
    enum generated_step step = generated_rules_choose(
        object->generated_rules,
        &(struct generated_frame){
            walk->architecture, walk->address_space, &walk->stack, &walk->registers, walk->in_call,
            walk->ending_if_invalid == WALK_NO_FRAME_POINTER, walk->may_learn},
        &walk->own_rule);
    if (step == GENERATED_NOT_LEARNT)
        walk->frames->count = 0;
    if (step == GENERATED_NOT_LEARNT || step == GENERATED_NO_WAY)
        return WALK_NO_FRAME_POINTER;
    walk->by_frame_pointer = step == GENERATED_BY_FRAME_POINTER;
    walk->rule = walk->by_frame_pointer ? &walk->architecture->frame_pointer_rule : &walk->own_rule;
    return WALK_GOES_ON;
}

static enum walk_ending choose_rule(struct walk *walk, struct code_object *object,
                                    file_address address, bool is_new_mapping)
{
    if (object->generated)
        return choose_generated_rule(walk, object);
    if (!object->rules.binary)
        return WALK_UNREADABLE_BINARY;
    const struct code_site *site = walk->may_learn
                                       ? rule_cache_find(&object->rules, address, walk->in_call)
                                       : rule_cache_peek(&object->rules, address, walk->in_call);
    if (!site)
        return WALK_RULE_NOT_LEARNT;
    vector_last(walk->frames)->tag = site->tag;
    // One process can have code of both widths, as under Wine.
    if (is_new_mapping && !is_code_of(walk->architecture, object))
        return WALK_NO_RULE;
    const struct unwind_rule *rule = &object->rules.rules.items[site->rule];
    // A JIT's interpreter and stubs are built like its output: frame pointers, and no CFI.
    walk->by_frame_pointer = rule->kind == RULE_MISSING && has_generated_code(walk->address_space);
    walk->rule = walk->by_frame_pointer ? &walk->architecture->frame_pointer_rule : rule;
    return WALK_GOES_ON;
}

// Goes to the caller by the latest frame's rule.
static enum walk_ending step(struct walk *walk, const struct code_object *object,
                             file_address address, uint64_t address_mask)
{
    const struct architecture *architecture = walk->architecture;
    struct registers *registers = &walk->registers;
    const struct unwind_rule *rule = walk->rule;
    const bool in_call = walk->in_call;
    if (rule->kind != RULE_OFFSETS && rule->kind != RULE_GENERAL)
        return end_by_rule(architecture, rule->kind, registers, walk->ending_if_invalid,
                           walk->frames);
    // Nothing called the signal trampoline: the kernel made the handler return to its start.
    vector_last(walk->frames)->address += rule->signal_frame && in_call;

    if (architecture->has_link_register) {
        if (walk->ending_if_invalid == WALK_NO_FRAME_POINTER)
            recover_stack_pointer(architecture, rule, registers);
        if (object->generated && walk->by_frame_pointer && !in_call &&
            is_frameless(architecture, walk->address_space, registers, &walk->stack)) {
            walk->own_rule = (struct unwind_rule){
                RULE_OFFSETS, .cfa_register = (uint8_t)architecture->stack_pointer};
            rule = &walk->own_rule;
        }
    }

    walk->ending_if_invalid = walk->by_frame_pointer ? WALK_NO_FRAME_POINTER : WALK_BAD_FRAME;
    const uint64_t *sp = &registers->values[architecture->stack_pointer];
    const uint64_t callee_sp = *sp, callee_pc = registers->pc;
    enum step_result result = unwind_step(architecture, rule, &walk->stack, registers);
    if (result == STEP_OUTSIDE_COPY && (!walk->by_frame_pointer || !walk->stack.bytes.size))
        return WALK_LEFT_COPY;
    registers->pc &= address_mask;
    // A program starts with an empty link register, before its CFI says that it has no caller.
    if (!registers->pc && !in_call && is_entry_code(object, address))
        return WALK_REACHED_ROOT;
    if (!registers->pc && result == STEP_DONE && !rule->signal_frame &&
        is_null_root(architecture, registers, in_call, callee_sp, walk->ending_if_invalid))
        return reach_start_of_coroutine(walk->frames);
    if (result != STEP_DONE ||
        (in_call && !rule->signal_frame &&
         !is_plausible_caller(architecture, rule, *sp > callee_sp, registers->pc == callee_pc)))
        return walk->ending_if_invalid;
    walk->in_call = !rule->signal_frame;
    return WALK_GOES_ON;
}

// Puts back the return address that a return probe has replaced, if the last step read one.
static bool undo_return_probe(struct walk *walk)
{
    const struct architecture *architecture = walk->architecture;
    uint64_t place = walk->registers.values[architecture->stack_pointer] - architecture->word_size;
    for (unsigned i = 0; walk->probes && walk->in_call && i < walk->probes->count; i++) {
        const struct uprobe_return *saved = &walk->probes->returns[i];
        if (saved->place == place && saved->address != walk->registers.pc) {
            walk->registers.pc = saved->address;
            return range_map_find(walk->address_space, saved->address - 1);
        }
    }
    return false;
}

static enum walk_ending walk_from(const struct architecture *kernel,
                                  const struct range_map *address_space, struct registers registers,
                                  struct stack_copy stack, const struct uprobe_frames *probes,
                                  bool may_learn, struct walked_frames *frames)
{
    const struct architecture *architecture = enter_process(kernel, address_space, &registers);
    const uint64_t address_mask = unwind_address_mask(architecture, address_space);
    struct walk walk = {architecture,
                        address_space,
                        registers,
                        stack,
                        frames,
                        may_learn,
                        .ending_if_invalid = WALK_BAD_FRAME,
                        .probes = probes};
    frames->count = 0;
    stack_copy_prefetch(&stack);

    for (const struct range *mapping = NULL; frames->count < MAX_FRAMES;) {
        // A return address may be the first byte of the next function, so callers are looked up one
        // byte earlier.
        bool has_returned = stack.returned_from && !frames->count;
        process_address pc = has_returned ? stack.returned_from : walk.registers.pc - walk.in_call;
        const struct range *last = mapping;
        mapping = find_mapping(address_space, last, pc);
        if (!mapping && undo_return_probe(&walk))
            continue;
        if (!mapping) {
            if (!frames->count)
                vector_push(frames, (struct walked_frame){NULL, pc});
            return walk.ending_if_invalid;
        }
        struct code_object *object = mapping->object;
        file_address address = pc - mapping->value;
        vector_push(frames,
                    (struct walked_frame){object, address, address, walk.in_call,
                                          .stack_pointer =
                                              walk.registers.values[architecture->stack_pointer]});
        enum walk_ending ending = choose_rule(&walk, object, address, mapping != last);
        if (ending != WALK_GOES_ON)
            return ending;
        if (has_returned) {
            walk.in_call = true;
            continue;
        }
        if (walk.rule->kind > RULE_GENERAL) {
            walk.own_rule = *walk.rule;
            walk.rule = &walk.own_rule;
            enum go_step go = go_runtime_step(architecture, &walk.go, &walk.stack, &walk.registers,
                                              &walk.own_rule);
            if (go == GO_STEP_TO_CALL || go == GO_STEP_TO_PROLOGUE) {
                walk.in_call = go == GO_STEP_TO_CALL;
                continue;
            }
            if (go != GO_STEP_BY_RULE)
                return end_by_go_step(go, frames);
        }
        if ((ending = step(&walk, object, address, address_mask)) != WALK_GOES_ON)
            return ending;
    }
    return WALK_BAD_FRAME;
}

// NULL if the copy has none.
static const struct uprobe_frames *find_probes(struct stack_copy stack)
{
    const size_t header_size = offsetof(struct uprobe_frames, returns);
    stack.missed = NULL;
    const struct uprobe_frames *probes =
        stack.more_count ? (const void *)stack_copy_find(&stack, UPROBE_FRAMES_ADDRESS, header_size)
                         : NULL;
    return probes && stack_copy_find(&stack, UPROBE_FRAMES_ADDRESS,
                                     header_size + probes->count * sizeof(*probes->returns))
               ? probes
               : NULL;
}

static enum walk_ending walk(const struct architecture *kernel,
                             const struct range_map *address_space, struct registers registers,
                             struct stack_copy stack, bool may_learn, struct walked_frames *frames)
{
    const struct uprobe_frames *probes = find_probes(stack);
    if (probes) {
        registers.pc = probes->pc;
        registers.values[kernel->stack_pointer] = probes->stack_pointer;
        stack.returned_from = stack.returned_from ?: probes->returned_from;
    }
    if (probes && probes->follows_breakpoint && !stack.returned_from) {
        struct registers before = registers;
        before.pc--;
        enum walk_ending ending =
            walk_from(kernel, address_space, before, stack, probes, may_learn, frames);
        if (ending == WALK_REACHED_ROOT || ending == WALK_RULE_NOT_LEARNT)
            return ending;
    }
    return walk_from(kernel, address_space, registers, stack, probes, may_learn, frames);
}

// The rules of the sampled binary, if the very first step by them led nowhere; or NULL.
static struct rule_cache *rules_to_recheck(enum walk_ending ending,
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
    struct rule_cache *doubtful = rules_to_recheck(ending, frames);
    if (doubtful && rule_cache_recheck(doubtful, frames->items->site_address))
        return walk(architecture, address_space, registers, stack, true, frames);
    return ending;
}

bool unwind_walk_known(const struct architecture *architecture,
                       const struct range_map *address_space, struct registers registers,
                       struct stack_copy stack, struct walked_frames *frames, enum walk_ending *ret)
{
    *ret = walk(architecture, address_space, registers, stack, false, frames);
    return frames->count && *ret != WALK_RULE_NOT_LEARNT && !rules_to_recheck(*ret, frames);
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

    // The link register may be saved, but in a record that the frame pointer does not lead to yet.
    // After a call, the register would lead back into the function itself.
    const struct symbol *function = binary_find_function(rules->binary, address);
    bool is_unchained = function && link != next_in_chain && range_map_find(address_space, link) &&
                        link - 1 - mapping->value - function->address >= function->size;
    return is_unchained ? link : 0;
}
