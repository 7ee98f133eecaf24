// Walks a copied user stack from the sampled instruction to the thread's first frame.
#pragma once

#include "base/range_map.h"
#include "binary/architecture.h"
#include "binary/unwind/rule_cache.h"
#include "binary/unwind/stack_copy.h"

// What an executable mapping holds. In an address space, a range's `object` is one of these, and
// its `value` is the bias: the process address minus the file address.
struct code_object {
    struct rule_cache rules; // Its binary is NULL for generated code, or a file that was not read.
    bool generated;
    struct generated_rules *generated_rules; // NULL if nothing is known of the code itself.
};

struct walked_frame {
    struct code_object *object; // NULL if nothing is mapped there.
    file_address address;
    // If the object has a binary: the key of the frame's site in the rule cache, and its tag there.
    file_address site_address;
    bool in_call;
    bool starts_coroutine; // A root, but not that of the thread's own stack.
    uint32_t tag;
    process_address stack_pointer;
};

struct walked_frames VECTOR_OF(struct walked_frame);

// The values are those that a trace stores.
enum walk_ending {
    WALK_GOES_ON = -2, // Only from one step of a walk to the next.
    // Only from `unwind_walk_known`: the last frame's rule is not cached.
    WALK_RULE_NOT_LEARNT = -1,
    WALK_REACHED_ROOT = 0,
    WALK_LEFT_COPY = 2,
    WALK_NO_RULE,
    WALK_UNREADABLE_BINARY,
    WALK_BAD_FRAME,
    WALK_NO_FRAME_POINTER,
    WALK_OTHER_STACK = 12,
};

// `architecture` and `registers` are the kernel's, even for a 32-bit process.
// Replaces `frames`, leaf first. There is always a first frame, even if its address is unmapped.
// With WALK_LEFT_COPY, `stack.missed` gets the address that was not in the copy.
enum walk_ending unwind_walk(const struct architecture *architecture,
                             const struct range_map *address_space, struct registers registers,
                             struct stack_copy stack, struct walked_frames *frames);
// Like unwind_walk, but changes no rule cache, so many threads can call it at once. False if it
// needs a rule that has not been worked out.
bool unwind_walk_known(const struct architecture *architecture,
                       const struct range_map *address_space, struct registers registers,
                       struct stack_copy stack, struct walked_frames *frames,
                       enum walk_ending *ret);
// The bits of a return address that remain when its signature, if any, is taken off.
uint64_t unwind_address_mask(const struct architecture *architecture,
                             const struct range_map *address_space);
// The caller that a chain of frame pointers lacks between `registers->pc` and `next_in_chain`,
// because it is in the link register; or 0. No other register need be known.
process_address unwind_caller_in_link_register(const struct architecture *architecture,
                                               const struct range_map *address_space,
                                               const struct registers *registers,
                                               process_address next_in_chain);
