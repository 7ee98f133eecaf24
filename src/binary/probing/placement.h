// Chooses the instructions at which a function's calls are seen to begin and end.
//
// A return probe is the cheapest way to see the end, but return_hooks.h allows it only for some
// functions. Any other function gets a probe on each of its return instructions, and on those of
// the functions that it tail-calls.
#pragma once

#include "binary/probing/functions.h"
#include "binary/probing/point_roles.h"

struct probe_point {
    file_address address;
    uint64_t file_offset;
    unsigned roles;        // enum point_role
    uint32_t stack_offset; // How far the stack pointer is below that of the function's entry.
};

struct placement {
    VECTOR(struct probe_point) points; // The first is the entry.
    unsigned traits;                   // enum function_trait
    // Why the function cannot be timed safely, to follow "NAME is not timed: "; or NULL.
    const char *refusal;
    const char *caveat; // What its figures will lack, to follow "NAME "; or NULL.
};

// A placer caches what it has learnt of the binary's functions.
struct placer;

struct placer *placer_create(struct binary *binary, bool forbids_return_hooks);
void placer_destroy(struct placer *placer);
DEFINE_DESTROYP(placer)

// With `keeps_arguments`, the registers that pass arguments are unchanged at the entry's point.
// The texts are constants. The caller frees `ret->points`.
void placer_place(struct placer *placer, const struct named_function *function,
                  bool keeps_arguments, struct placement *ret);
// Describes any other probe at that instruction. False if the kernel cannot probe it.
bool placer_describe(struct placer *placer, file_address address, struct probe_point *ret);
