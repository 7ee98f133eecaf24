// Unwind rules for generated code.
//
// Most generated code keeps a frame pointer, but CPython's trampolines and a JVM's compiled methods
// do not, and to follow the frame pointer from there would skip callers. So a rule comes from the
// CFI in a jitdump, or else from the instructions, and is used if it leads to code. The frame
// pointer comes last.
#pragma once

#include "binary/generated_binary.h"
#include "binary/unwind/walk.h"

#define MAX_CANDIDATE_RULES 2

struct generated_site {
    const struct symbol *function; // The function that was there when the rules were derived.
    uint64_t fingerprint, checked_ns;
    bool is_readable;
    uint8_t rule_count;
    struct unwind_rule rules[MAX_CANDIDATE_RULES];
};

// To initialise, zero the struct and set `code`.
struct generated_rules {
    struct generated_binary *code;
    uint64_t now_ns; // The time of the current sample, by which rules expire.
    bool is_hotspot;
    // The number of frames that used the frame pointer register for other values, minus the number
    // that kept a frame pointer. One frame does not decide, as a few stubs have none even when all
    // methods do.
    int64_t frame_pointer_omissions;
    VECTOR(struct generated_site) sites;
    struct id_map site_numbers;
};

// Forgets the rules. `rules` stays usable.
void generated_rules_clear(struct generated_rules *rules);

struct generated_frame {
    const struct architecture *architecture;
    const struct range_map *address_space;
    const struct stack_copy *stack;
    struct registers *registers; // The stack pointer may be corrected.
    bool in_call;
    bool after_frame_pointer; // The step to this frame followed a frame pointer.
    bool may_learn;           // If false, no cache is changed.
};

enum generated_step {
    GENERATED_BY_RULE,
    GENERATED_BY_FRAME_POINTER,
    GENERATED_NO_WAY, // The frame pointer would skip a caller.
    GENERATED_NOT_LEARNT,
};

// How to step from `frame`. `rules` is NULL if there is only the stack to go by.
enum generated_step generated_rules_choose(struct generated_rules *rules,
                                           const struct generated_frame *frame,
                                           struct unwind_rule *ret);
