// The functions with which Go's runtime begins a stack, or moves a thread to another.
//
// Go's tables give only the size of each frame, so these are known by name. Their instructions show
// on which side of the switch an address is, and go_stacks.h says where the other side lies.
#pragma once

#include "binary/binary.h"
#include "binary/unwind/go_stacks.h"
#include "binary/unwind/stack_copy.h"

// False unless `address` is in one of those functions. `binary` is Go's.
bool go_runtime_rule(struct binary *binary, const struct architecture *architecture,
                     file_address address, bool in_call, struct unwind_rule *ret);

// What one walk knows of its thread. It starts zeroed.
struct go_walk {
    bool has_looked, has_stacks;
    bool has_left_goroutine; // The frames so far include the scheduler.
    struct go_stacks stacks;
};

enum go_step {
    GO_STEP_BY_RULE,     // `registers` are those of this frame, on its caller's stack.
    GO_STEP_TO_CALL,     // `registers` are the caller's.
    GO_STEP_TO_PROLOGUE, // `registers` are the caller's, which has no frame yet.
    GO_STEP_NO_CALLER,
    GO_STEP_NOT_COPIED, // The caller's stack is known, but not in the copy.
    GO_STEP_UNKNOWN_STACK,
};

// Steps by a RULE_GO_* rule. With GO_STEP_BY_RULE, it replaces `rule` with an ordinary one.
enum go_step go_runtime_step(const struct architecture *architecture, struct go_walk *walk,
                             const struct stack_copy *stack, struct registers *registers,
                             struct unwind_rule *rule);
