#include "binary/unwind/go_runtime.h"

#include "base/numbers.h"
#include "base/text.h"

#define MAX_FUNCTION_SIZE (4 * KIB)
// How much a function that moves to the system stack takes of it.
#define MAX_SWITCH_FRAME 128
// Where cgocallback keeps the system stack's earlier place, from the stack pointer.
#define CALLBACK_SLOT(architecture) ((architecture)->has_link_register ? 16 : 0)

enum role {
    ORDINARY,
    BEGINS_STACK,
    SCHEDULES,
    CALLS_ON_SYSTEM_STACK,
    CALLS_ON_GOROUTINE,
    SUSPENDS_GOROUTINE,
    GROWS_STACK,
    RESUMES_GOROUTINE,
    RETURNS_FROM_SIGNAL,
    CALLS_C,       // Moves the stack pointer, and keeps the old one at hand.
    FOLLOWS_C_ABI, // Saves registers that Go's tables say nothing of.
};

static enum role role_of(const char *name)
{
    static const struct {
        const char *name;
        enum role role;
    } functions[] = {
        {"runtime.goexit", BEGINS_STACK},
        {"runtime.mstart", BEGINS_STACK},
        {"runtime.clone", BEGINS_STACK},
        {"runtime.rt0_go", BEGINS_STACK},
        {"runtime.schedule", SCHEDULES},
        {"runtime.execute", SCHEDULES},
        {"runtime.systemstack", CALLS_ON_SYSTEM_STACK},
        {"runtime.asmcgocall", CALLS_ON_SYSTEM_STACK},
        {"runtime.cgocallback", CALLS_ON_GOROUTINE},
        {"runtime.mcall", SUSPENDS_GOROUTINE},
        {"runtime.morestack", GROWS_STACK},
        {"gogo", RESUMES_GOROUTINE},
        {"runtime.sigreturn", RETURNS_FROM_SIGNAL},
        {"runtime.sigreturn__sigaction", RETURNS_FROM_SIGNAL},
        {"runtime.nanotime1", CALLS_C},
        {"runtime.walltime", CALLS_C},
        {"time.now", CALLS_C},
        {"runtime.vgetrandom1", CALLS_C},
        {"runtime.sigfwd", CALLS_C},
        {"runtime.callCgoMmap", CALLS_C},
        {"runtime.callCgoMunmap", CALLS_C},
        {"runtime.callCgoSigaction", CALLS_C},
        {"racecall", CALLS_C},
        {"crosscall2", FOLLOWS_C_ABI},
        {"runtime.sigtramp", FOLLOWS_C_ABI},
    };
    for (size_t i = 0; i < ARRAY_COUNT(functions); i++) {
        if (!text_starts_with(name, functions[i].name))
            continue;
        const char *rest = name + strlen(functions[i].name);
        if (!*rest || text_equal(rest, ".abi0"))
            return functions[i].role;
    }
    return ORDINARY;
}

// Makes `rule` count from the stack pointer that the function has kept, if it has.
static bool use_kept_stack_pointer(const struct architecture *architecture,
                                   struct stack_switches ahead, struct unwind_rule *rule)
{
    if (ahead.source == SWITCH_FROM_REGISTER)
        rule->cfa_register = (uint8_t)ahead.place;
    else if (ahead.source != SWITCH_FROM_SLOT ||
             !unwind_rule_add_saved(rule, architecture->stack_pointer, ahead.place,
                                    architecture->word_size))
        return false;
    rule->kind = RULE_GO_KEPT_STACK_POINTER;
    return true;
}

// `rule` has the function's frame, and `ahead` the switches that it has yet to make.
static void add_switch(const struct architecture *architecture, enum role role,
                       struct stack_switches ahead, struct unwind_rule *rule)
{
    switch (role) {
    case CALLS_ON_SYSTEM_STACK:
        if (ahead.count == 1 && !use_kept_stack_pointer(architecture, ahead, rule))
            rule->kind = RULE_GO_FROM_GOROUTINE;
        break;
    case CALLS_ON_GOROUTINE:
        rule->kind = ahead.count == 1 ? RULE_GO_FROM_SYSTEM_STACK : RULE_GO_CALLBACK;
        break;
    case SUSPENDS_GOROUTINE:
        rule->kind = ahead.count ? RULE_OFFSETS : RULE_GO_SUSPENDED;
        break;
    case GROWS_STACK:
        rule->kind = ahead.count ? RULE_OFFSETS : RULE_GO_GROWING;
        break;
    case RESUMES_GOROUTINE:
        rule->kind = ahead.count ? RULE_OFFSETS : RULE_TRAMPOLINE;
        break;
    default:
        use_kept_stack_pointer(architecture, ahead, rule);
    }
}

bool go_runtime_rule(struct binary *binary, const struct architecture *architecture,
                     file_address address, bool in_call, struct unwind_rule *ret)
{
    const struct symbol *function = binary_find_function(binary, address);
    enum role role = function && function->name ? role_of(function->name) : ORDINARY;
    if (role == ORDINARY)
        return false;
    if (role == BEGINS_STACK) {
        *ret = (struct unwind_rule){.kind = RULE_ROOT};
        return true;
    }
    struct address_range range = {function->address,
                                  function->address + minimum(function->size, MAX_FUNCTION_SIZE)};
    AUTO_VECTOR struct buffer bytes = {0};
    if (!binary_read_code(binary, range, &bytes))
        return false;
    struct code_window code = {buffer_bytes(&bytes), range.start};
    if (role == RETURNS_FROM_SIGNAL)
        return architecture->signal_rule(code, range.start, ret);
    if (role == FOLLOWS_C_ABI)
        return architecture->infer_rule(code, true, address + in_call, in_call, ret);

    struct stated_rule stated;
    if (!binary_find_rule(binary, address, &stated) || stated.rule.kind != RULE_OFFSETS)
        return false;
    *ret = stated.rule;
    if (role == SCHEDULES) {
        ret->kind = RULE_GO_SCHEDULER;
    } else if (!architecture->find_switches) {
        ret->kind = role == SUSPENDS_GOROUTINE ? RULE_ROOT : RULE_OTHER_STACK;
    } else if (role != CALLS_C ||
               !architecture->infer_rule(code, true, address + in_call, in_call, &stated.rule) ||
               stated.rule.cfa_register != architecture->stack_pointer) {
        add_switch(architecture, role, architecture->find_switches(code, address + in_call), ret);
    } else {
        *ret = stated.rule;
    }
    return true;
}

static void look_for_stacks(struct go_walk *walk, const struct stack_copy *stack)
{
    if (walk->has_looked)
        return;
    const uint8_t *found = stack_copy_find(stack, GO_STACKS_ADDRESS, sizeof(walk->stacks));
    walk->has_looked = true;
    walk->has_stacks = found;
    if (found)
        memcpy(&walk->stacks, found, sizeof(walk->stacks));
}

// Whether the frame at `stack_pointer` is the one that came over from the goroutine. The runtime
// may be halfway through changing what the copier read.
static bool came_from_goroutine(const struct go_walk *walk, process_address stack_pointer)
{
    return walk->stacks.goroutine_stack_pointer && !walk->has_left_goroutine &&
           walk->stacks.system_stack_pointer - stack_pointer <= MAX_SWITCH_FRAME;
}

// Steps out of mcall and morestack, which leave no frame of their own on the goroutine's stack.
static enum go_step step_to_suspended(const struct architecture *architecture, struct go_walk *walk,
                                      enum rule_kind kind, struct registers *registers)
{
    uint64_t *sp = &registers->values[architecture->stack_pointer];
    if (!came_from_goroutine(walk, *sp))
        return kind == RULE_GO_SUSPENDED || walk->has_left_goroutine ||
                       (walk->has_stacks && !walk->stacks.goroutine_stack_pointer)
                   ? GO_STEP_NO_CALLER
                   : GO_STEP_UNKNOWN_STACK;
    *sp = walk->stacks.goroutine_stack_pointer;
    registers->pc = walk->stacks.goroutine_pc;
    registers->values[architecture->return_address] = walk->stacks.goroutine_link;
    walk->stacks.goroutine_stack_pointer = 0;
    return kind == RULE_GO_SUSPENDED ? GO_STEP_TO_CALL : GO_STEP_TO_PROLOGUE;
}

static void restore_stack_pointer(const struct architecture *architecture,
                                  const struct stack_copy *stack, struct registers *registers,
                                  struct unwind_rule *rule)
{
    uint64_t *sp = &registers->values[architecture->stack_pointer];
    if (rule->cfa_register != architecture->stack_pointer)
        *sp = registers->values[rule->cfa_register];
    else if (!stack_copy_read(stack, *sp + (uint64_t)rule->saved[--rule->saved_count].slot * 8, 8,
                              sp))
        *sp = 0;
    rule->cfa_register = (uint8_t)architecture->stack_pointer;
}

// While a callback runs, the runtime uses the system stack from cgocallback's frame on.
static void leave_callback(const struct architecture *architecture, struct go_walk *walk,
                           const struct stack_copy *stack, process_address stack_pointer)
{
    if (stack_pointer != walk->stacks.system_stack_pointer)
        return;
    uint64_t earlier = 0;
    stack_copy_read(stack, stack_pointer + CALLBACK_SLOT(architecture), 8, &earlier);
    walk->stacks.system_stack_pointer = earlier;
}

enum go_step go_runtime_step(const struct architecture *architecture, struct go_walk *walk,
                             const struct stack_copy *stack, struct registers *registers,
                             struct unwind_rule *rule)
{
    uint64_t *sp = &registers->values[architecture->stack_pointer];
    const enum rule_kind kind = rule->kind;
    rule->kind = RULE_OFFSETS;
    look_for_stacks(walk, stack);
    switch (kind) {
    case RULE_GO_SCHEDULER:
        walk->has_left_goroutine = true;
        return GO_STEP_BY_RULE;
    case RULE_GO_KEPT_STACK_POINTER:
        restore_stack_pointer(architecture, stack, registers, rule);
        break;
    case RULE_GO_FROM_GOROUTINE:
        if (!came_from_goroutine(walk, *sp))
            return GO_STEP_UNKNOWN_STACK;
        *sp = walk->stacks.goroutine_stack_pointer;
        walk->stacks.goroutine_stack_pointer = 0;
        break;
    case RULE_GO_FROM_SYSTEM_STACK:
        if (!walk->stacks.system_stack_pointer)
            return GO_STEP_UNKNOWN_STACK;
        // cgocallback has a frame on each stack. This frame lies just below the goroutine's last
        // frame.
        walk->stacks.goroutine_stack_pointer = *sp + (uint64_t)rule->cfa_offset;
        *sp = walk->stacks.system_stack_pointer;
        leave_callback(architecture, walk, stack, *sp);
        break;
    case RULE_GO_CALLBACK:
        leave_callback(architecture, walk, stack, *sp);
        return GO_STEP_BY_RULE;
    default:
        return step_to_suspended(architecture, walk, kind, registers);
    }
    return stack_copy_find(stack, *sp, 1) ? GO_STEP_BY_RULE
           : walk->has_stacks             ? GO_STEP_NOT_COPIED
                                          : GO_STEP_UNKNOWN_STACK;
}
