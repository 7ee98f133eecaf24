#include "binary/unwind/generated_rules.h"

#include <elf.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "binary/unwind/step.h"
#include "binary/x86_64/hotspot_frame.h"

#define WINDOW_RADIUS (4 * KIB)
// How far back the start of a JVM's method is sought.
#define MAX_METHOD_SIZE (64 * KIB)
#define FINGERPRINT_SIZE 32
// Code can be replaced without notice, so its rules are checked against it this often.
#define RECHECK_NS NS_PER_SECOND
#define MAX_SITES 65536
#define SMALL_FRAME_SIZE 512
#define MAX_FRAME_SIZE (64 * KIB)

void generated_rules_clear(struct generated_rules *rules)
{
    vector_deinit(&rules->sites);
    id_map_deinit(&rules->site_numbers);
}

static bool read_window(const struct generated_rules *rules, process_address address,
                        uint64_t before, uint64_t after, struct buffer *storage,
                        struct code_window *ret)
{
    struct address_range range = {address - minimum(address, before), address + after};
    if (!binary_read_code_around(rules->code->binary, address, &range, storage))
        return false;
    *ret = (struct code_window){buffer_bytes(storage), range.start};
    return true;
}

// 0 if the code cannot be read as it is now.
static uint64_t fingerprint(const struct generated_rules *rules, process_address address)
{
    AUTO_VECTOR struct buffer storage = {0};
    struct code_window code;
    return read_window(rules, address, 0, FINGERPRINT_SIZE, &storage, &code) &&
                   !rules->code->gave_copy
               ? XXH3_64bits(code.bytes.data, code.bytes.size) | 1
               : 0;
}

// Instructions are followed only on x86-64. A stub for arm64 needs a frame record to make a call.
static bool infer_rule(const struct generated_rules *rules, const struct generated_frame *frame,
                       process_address address, struct unwind_rule *ret)
{
    AUTO_VECTOR struct buffer storage = {0};
    struct code_window code;
    process_address pc = frame->registers->pc;
    if (frame->architecture->elf_machine != EM_X86_64 ||
        !read_window(rules, address, WINDOW_RADIUS, WINDOW_RADIUS, &storage, &code))
        return false;
    // As one function, and not after a call: a JIT puts no padding between functions, and may put a
    // nop after every call.
    if (frame->architecture->infer_rule(code, true, pc, false, ret))
        return true;
    return rules->is_hotspot && read_window(rules, address, MAX_METHOD_SIZE, 1, &storage, &code) &&
           hotspot_rule_from_prologue(code, pc, ret);
}

static void work_out(const struct generated_rules *rules, const struct generated_frame *frame,
                     process_address address, struct generated_site *site)
{
    struct stated_rule stated;
    site->rule_count = 0;
    if (binary_find_rule(rules->code->binary, address, &stated))
        site->rules[site->rule_count++] = stated.rule;
    site->rule_count += infer_rule(rules, frame, address, &site->rules[site->rule_count]);
    site->is_readable = site->fingerprint || site->rule_count;
}

// Returns NULL if the site is not cached and `may_learn` is false.
static const struct generated_site *find_site(struct generated_rules *rules,
                                              const struct generated_frame *frame)
{
    process_address address = frame->registers->pc - frame->in_call;
    // A walk that is made ahead cannot know what a jitdump will say by its time.
    if (!frame->may_learn && rules->code->dumps.count)
        return NULL;
    const struct symbol *function = binary_find_function(rules->code->binary, address);
    uint32_t number = id_map_get(&rules->site_numbers, frame->in_call, address);
    struct generated_site *site = number ? &rules->sites.items[number - 1] : NULL;
    if (site && site->function == function && rules->now_ns < site->checked_ns + RECHECK_NS)
        return site;
    if (!frame->may_learn)
        return NULL;

    if (!site) {
        if (rules->sites.count == MAX_SITES)
            generated_rules_clear(rules);
        site = vector_slot(&rules->sites,
                           id_map_number(&rules->site_numbers, frame->in_call, address) - 1);
    }
    uint64_t seen = fingerprint(rules, address);
    bool has_changed =
        !number || (seen && (seen != site->fingerprint || site->function != function));
    site->function = function;
    site->checked_ns = rules->now_ns;
    if (has_changed) {
        site->fingerprint = seen;
        work_out(rules, frame, address, site);
    }
    return site;
}

static const struct code_object *object_at(const struct generated_frame *frame,
                                           process_address address)
{
    const struct range *mapping = range_map_find(frame->address_space, address);
    return mapping ? mapping->object : NULL;
}

// If that part of the stack was not copied, the rule is assumed to be right.
static bool leads_to_code(const struct generated_frame *frame, const struct unwind_rule *rule)
{
    const struct architecture *architecture = frame->architecture;
    struct stack_copy stack = *frame->stack;
    struct registers caller = *frame->registers;
    stack.missed = NULL;
    enum step_result result = unwind_step(architecture, rule, &stack, &caller);
    if (result == STEP_OUTSIDE_COPY)
        return rule->cfa_register == architecture->stack_pointer &&
               rule->cfa_offset <= (int32_t)MAX_FRAME_SIZE;
    return result == STEP_DONE &&
           object_at(frame,
                     (caller.pc & unwind_address_mask(architecture, frame->address_space)) - 1);
}

// HotSpot's interpreter extends its caller's frame, and saves the old stack pointer below its own
// frame record.
static void restore_senders_stack_pointer(const struct generated_frame *frame)
{
    uint64_t *sp = &frame->registers->values[frame->architecture->stack_pointer], saved;
    struct stack_copy stack = *frame->stack;
    stack.missed = NULL;
    if (stack_copy_read(&stack, *sp - 3 * sizeof(saved), sizeof(saved), &saved) &&
        saved - *sp < MAX_FRAME_SIZE)
        *sp = saved;
}

// Returns 1 if the rule saves the frame pointer as it would any other register, -1 if it keeps one,
// or else 0.
static int count_omission(const struct generated_frame *frame, const struct unwind_rule *rule)
{
    const struct architecture *architecture = frame->architecture;
    const uint64_t *values = frame->registers->values;
    const struct saved_register *saved = unwind_rule_slot(rule, architecture->frame_pointer);
    if (!frame->in_call || !saved)
        return 0;
    uint64_t record = values[architecture->stack_pointer] +
                      (uint64_t)(rule->cfa_offset + saved->slot * (int)architecture->word_size);
    return values[architecture->frame_pointer] == record ? -1 : 1;
}

// Whether what may be a return address into generated code lies below the frame record. The
// adapter from HotSpot's interpreter to compiled code leaves a copy of the frame's own address.
static bool frame_pointer_skips_code(const struct generated_frame *frame)
{
    const struct architecture *architecture = frame->architecture;
    const uint64_t *values = frame->registers->values;
    struct stack_copy stack = *frame->stack;
    stack.missed = NULL;
    uint64_t place = values[architecture->stack_pointer], word;
    if (values[architecture->frame_pointer] - place > MAX_FRAME_SIZE)
        return true;
    for (; place < values[architecture->frame_pointer] &&
           stack_copy_read(&stack, place, architecture->word_size, &word);
         place += architecture->word_size) {
        const struct code_object *object = object_at(frame, word);
        if (object && object->generated && word != frame->registers->pc)
            return true;
    }
    return false;
}

// For code that cannot be read. The smallest frame that keeps the stack aligned is taken to be the
// right one if its return address leads to a place where a binary's stack is aligned for a call.
static enum generated_step guess_smallest_frame(const struct generated_frame *frame,
                                                struct unwind_rule *ret)
{
    const struct architecture *architecture = frame->architecture;
    const uint64_t *values = frame->registers->values;
    uint64_t sp = values[architecture->stack_pointer], return_address;
    uint64_t size = CALL_ALIGNMENT - sp % CALL_ALIGNMENT;
    struct stack_copy stack = *frame->stack;
    stack.missed = NULL;
    if (architecture->elf_machine != EM_X86_64 || frame->after_frame_pointer ||
        (size == CALL_ALIGNMENT && values[architecture->frame_pointer] == sp) ||
        !stack_copy_read(&stack, sp + size - sizeof(sp), sizeof(sp), &return_address))
        return GENERATED_BY_FRAME_POINTER;
    const struct range *mapping = range_map_find(frame->address_space, return_address - 1);
    struct code_object *caller = mapping ? mapping->object : NULL;
    if (!caller || caller->generated || !caller->rules.binary)
        return GENERATED_BY_FRAME_POINTER;
    file_address address = return_address - 1 - mapping->value;
    const struct code_site *site = frame->may_learn
                                       ? rule_cache_find(&caller->rules, address, true)
                                       : rule_cache_peek(&caller->rules, address, true);
    if (!site)
        return GENERATED_NOT_LEARNT;
    const struct unwind_rule *callers = &caller->rules.rules.items[site->rule];
    // In a larger frame, that address may be left over from an earlier call.
    bool has_own_record = callers->cfa_register != architecture->frame_pointer &&
                          values[architecture->frame_pointer] - sp < SMALL_FRAME_SIZE &&
                          leads_to_code(frame, &architecture->frame_pointer_rule);
    if (callers->kind != RULE_OFFSETS || callers->cfa_offset % CALL_ALIGNMENT || has_own_record)
        return GENERATED_BY_FRAME_POINTER;
    *ret = (struct unwind_rule){RULE_OFFSETS, .cfa_register = (uint8_t)architecture->stack_pointer,
                                .cfa_offset = (int32_t)size};
    unwind_rule_add_saved(ret, architecture->return_address, -(int64_t)sizeof(sp), sizeof(sp));
    return GENERATED_BY_RULE;
}

enum generated_step generated_rules_choose(struct generated_rules *rules,
                                           const struct generated_frame *frame,
                                           struct unwind_rule *ret)
{
    const struct architecture *architecture = frame->architecture;
    if (!rules)
        return guess_smallest_frame(frame, ret);
    const struct generated_site *site = find_site(rules, frame);
    if (!site)
        return GENERATED_NOT_LEARNT;
    if (rules->is_hotspot && frame->after_frame_pointer && !architecture->has_link_register)
        restore_senders_stack_pointer(frame);
    for (size_t i = 0; i < site->rule_count; i++) {
        const struct unwind_rule *rule = &site->rules[i];
        if (rule->cfa_register == architecture->frame_pointer && !architecture->has_link_register &&
            rule->cfa_offset == architecture->frame_pointer_rule.cfa_offset &&
            rule->saved_count <= 2)
            return GENERATED_BY_FRAME_POINTER;
        if (!leads_to_code(frame, rule))
            continue;
        if (frame->may_learn && rule->cfa_register == architecture->stack_pointer)
            rules->frame_pointer_omissions += count_omission(frame, rule);
        *ret = *rule;
        return GENERATED_BY_RULE;
    }
    if (rules->is_hotspot)
        return rules->frame_pointer_omissions > 0 && frame_pointer_skips_code(frame)
                   ? GENERATED_NO_WAY
                   : GENERATED_BY_FRAME_POINTER;
    return site->is_readable ? GENERATED_BY_FRAME_POINTER : guess_smallest_frame(frame, ret);
}
