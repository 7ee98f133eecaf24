// What the draining thread tells the resolving thread, in order of time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "binary/unwind/rule.h"
#include "binary/unwind/stack_copy.h"
#include "capture/map_location.h"
#include "system/kernel_modules.h"
#include "system/processes.h"
#include "trace/event.h"

enum message_kind {
    MESSAGE_SAMPLE,
    MESSAGE_STACK, // A sample_message, to be kept in its `stack_slot` for an event.
    MESSAGE_TASK_STARTED,
    MESSAGE_TASK_RENAMED,
    MESSAGE_TASK_EXITED,
    MESSAGE_PROCESS_DESCRIBED,
    MESSAGE_MAPPED,
    MESSAGE_JITDUMP,
    MESSAGE_MODULE_LOADED,
    MESSAGE_KERNEL_CODE,
    MESSAGE_HANDLER,
    MESSAGE_EVENT,
    MESSAGE_ROW,
    MESSAGE_COUNTER_VALUES,
    MESSAGE_PMC_INTERVAL,
    MESSAGE_FLUSH,
    MESSAGE_CALL,
};

// Each kind of message starts with this.
struct message {
    uint32_t size;
    enum message_kind kind;
    uint64_t time_ns; // From the start of the trace.
    uint32_t pid, tid, cpu;
    uint32_t stack_slot; // Where the stack of an event is kept; 0 if it has none.
};

// An event can come long after its stack was taken, so waiting stacks have slots of their own.
#define STACK_SLOT_NEXT_EVENT 1
#define STACK_SLOT_OF_CPU(cpu) (2 + 4 * (uint32_t)(cpu))
#define STACK_SLOT_OF_REQUEST(index) (3 + 4 * (uint32_t)(index))
#define STACK_SLOT_OF_CALL(index) (4 + 4 * (uint32_t)(index))
#define STACK_SLOT_OF_LOCK_WAIT(index) (5 + 4 * (uint32_t)(index))

enum user_state {
    USER_NONE, // A kernel thread, or a process that has given up its memory.
    USER_NATIVE,
    USER_FOREIGN, // A 32-bit process of an architecture that cannot be unwound.
};

struct sample_message {
    struct message header;
    uint32_t source;
    uint64_t period;
    uint32_t repeats; // The sample stands for this many more periods.
    // Periods that the timer missed just before this sample. They count too if the sample shows
    // that interrupts were off. Otherwise something else held the CPU, such as a hypervisor.
    uint32_t skipped_ticks;
    enum sample_mode mode;
    enum user_state user_state;
    struct registers registers;
    process_address kernel_link; // The link register of the interrupted kernel code, or 0.
    bool is_maskable, is_spare;  // Copied from the sampler.
    bool in_guest;               // The thread was running a virtual machine's code.
    bool kernel_stack_cut;
    enum stack_ending past_copy; // Why the copy is short, if that is known; or 0.
    bool stack_trimmed;
    bool of_outsider; // The thread is not recorded, so the sample has only kernel frames.
    uint16_t life;    // See stack_tops.h.
    uint32_t kernel_frame_count;
    struct stack_piece stack; // The first piece of the copy of the user stack.
    uint32_t more_pieces;
    process_address returned_from; // As in a stack_copy.
    const uint8_t *stack_bytes;    // The bytes of all the pieces.
    uint64_t data[];               // The kernel's frames, leaf first; then the further pieces.
};

// Returns the part of the sample's user stack that can be unwound.
static inline struct stack_copy sample_user_stack(const struct sample_message *sample,
                                                  process_address *missed)
{
    const struct stack_piece *more = (const void *)(sample->data + sample->kernel_frame_count);
    if (sample->user_state != USER_NATIVE)
        return (struct stack_copy){.missed = missed};
    return (struct stack_copy){sample->stack.start,
                               {sample->stack_bytes, sample->stack.size},
                               more,
                               sample->more_pieces,
                               missed,
                               sample->returned_from};
}

struct task_started_message {
    struct message header;
    uint32_t parent_pid, parent_tid;
    bool inherits; // Just forked, so it starts with its parent's name and mappings.
};

struct task_renamed_message {
    struct message header;
    bool exec;
    char name[TASK_NAME_SIZE];
    char cgroup[]; // The process's; empty if it was not looked up.
};

// As for tasks_describe.
struct process_described_message {
    struct message header;
    enum command_ending ending;
    uint32_t code;
    char command[];
};

struct mapped_message {
    struct message header;
    uint64_t start, size, bias;
    struct mapped_file *file; // NULL for generated code.
    // Set for a process's first generated code. The resolver takes it over.
    struct map_location map;
};

// A process has mapped a jitdump, to tell profilers where the file is.
struct jitdump_message {
    struct message header;
    const uint64_t *start_ns; // The trace's time 0 on the clock, which is set before any sample.
    int fd;                   // The resolver takes it over. -1 if there is a problem.
    char problem[];
};

// The bytes that `values` point at follow the message.
struct event_message {
    struct message header;
    struct event_layout layout;
    struct event_value values[];
};

struct module_loaded_message {
    struct message header;
    struct loaded_module module;
    uint64_t text_limit; // The module's text ends at or before this.
    size_t build_id_size;
    uint8_t build_id[20];
};

// The kernel has generated code, such as a BPF program, or has freed it.
struct kernel_code_message {
    struct message header;
    uint64_t address;
    uint32_t size;
    bool freed;
    char name[];
};

// The first run of an interrupt handler or softirq.
struct handler_message {
    struct message header;
    uint32_t id;
    enum handler_role role;
    uint64_t number; // For a callback, its address.
    char name[64];
};

struct counter_values_message {
    struct message header;
    size_t count;
    struct trace_counter_value rows[];
};

// For an exact interval, the header names the thread at a time when it ran. The counts follow the
// message.
struct pmc_interval_message {
    struct message header;
    struct trace_pmc_interval row;
};

// Runs on the resolver's thread, between two messages.
struct call_message {
    struct message header;
    void (*function)(void *context);
    void *context;
};

// A row that points at nothing outside the message.
struct row_message {
    struct message header;
    enum trace_table table;
    bool of_thread; // An incident or a block of events, which gets the thread in the header.
    union trace_row row;
};
