// Turns the running kernel's addresses into frames.
//
// A frame's address is an offset from the start of its module's text, which is the same on every
// boot, and does not give away where the kernel was placed.
#pragma once

#include "capture/resolve/definitions.h"
#include "capture/resolve/kernel_code.h"

// What being in a function says about a sample.
enum kernel_trait {
    KERNEL_EXITING = 1 << 0,     // The process may have given up its memory.
    KERNEL_INTERRUPTED = 1 << 1, // Work for an interrupt, not for the thread.
    KERNEL_TRACING = 1 << 2,     // Part of writing a tracepoint's record.
    KERNEL_UNMASKING = 1 << 3,   // The function enables interrupts for its caller.
    KERNEL_WAS_MASKED = 1 << 4,  // For a stack: the sample had to wait for that.
    KERNEL_STARTING = 1 << 5,    // The thread has not yet run any code of its own.
    KERNEL_TRAMPOLINE = 1 << 6,  // The function is a trampoline, or has no name.
};

struct kernel_frame {
    uint32_t id, function;
    unsigned traits;
};

// To initialise, zero the struct and set `definitions`.
struct kernel_frames {
    struct definitions *definitions;
    struct kernel_code code;
    VECTOR(struct kernel_frame) frames;
    struct id_map by_place;       // To `frames`, from 1.
    struct id_map by_address;     // Likewise, until the code at an address changes.
    struct id_map interrupts_off; // From the id of a frame to that of its time with interrupts off.
    struct id_map interrupts_off_functions; // Likewise for functions.
    uint32_t unknown_frame, idle_frame, guest_frame;
};

void kernel_frames_deinit(struct kernel_frames *kernel);

void kernel_frames_add_module(struct kernel_frames *kernel,
                              const struct module_loaded_message *message);
void kernel_frames_change(struct kernel_frames *kernel, const struct kernel_code_message *message);
// Forgets the trace's ids, and writes the kernel's modules again.
void kernel_frames_start_generation(struct kernel_frames *kernel);

struct kernel_frame kernel_frame(struct kernel_frames *kernel, process_address address);
// The return address that the kernel's chain of frame pointers lacks, if the function at `chain[0]`
// has it only in the link register; or else 0.
process_address kernel_caller_in_link(struct kernel_frames *kernel, const uint64_t *chain,
                                      size_t count, process_address link);
// The one frame of every sample in which a CPU had nothing to do.
uint32_t kernel_idle_frame(struct kernel_frames *kernel);
// The one frame of every sample in a virtual machine's code.
uint32_t kernel_guest_frame(struct kernel_frames *kernel);
// The frame for the time that the function at `address` ran with interrupts off, in its module.
uint32_t kernel_interrupts_off_frame(struct kernel_frames *kernel, process_address address);
// The id of the owner's module in the trace.
uint32_t kernel_owner_module(struct kernel_frames *kernel, struct kernel_owner *owner);
