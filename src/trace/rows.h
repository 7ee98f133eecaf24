// The tables of a trace, and their rows. docs/trace-format.md is the specification.
//
// Every number in this file is stored in traces, so none may change. Ids count from 1, and 0 means
// none. A later row with the same id replaces the earlier one. Times count from the trace's start.
#pragma once

#include <stdint.h>

#include "base/bytes.h"

// Pending rows are written in this order, so a table comes after those that it refers to.
enum trace_table {
    TRACE_PROPERTIES = 1,
    TRACE_SOURCES = 2,
    TRACE_PROCESSES = 3,
    TRACE_THREADS = 4,
    TRACE_MODULES = 5,
    TRACE_FUNCTIONS = 6,
    TRACE_FRAMES = 7,
    TRACE_STACKS = 8,
    TRACE_INCIDENTS = 9,
    TRACE_SAMPLES = 10,
    TRACE_USAGE = 11,
    TRACE_FILES = 12,
    TRACE_LOCATIONS = 13,
    TRACE_CODE = 14,
    TRACE_CODE_LINES = 15,
    TRACE_END = 16,
    TRACE_INDEX = 17,
    TRACE_ACTIVITY = 18,
    TRACE_HANDLERS = 19,
    TRACE_INTERRUPTS = 20,
    TRACE_SWITCHES = 21,
    TRACE_EVENT_TYPES = 22,
    TRACE_EVENT_BLOCKS = 23,
    TRACE_CHECKPOINTS = 24,
    TRACE_TICK_RATES = 25,
    TRACE_PROBES = 26,
    TRACE_COUNTERS = 27,
    TRACE_COUNTER_VALUES = 28,
    TRACE_SOURCE_TALLIES = 29,
    TRACE_PMC_SOURCES = 30,
    TRACE_PMC_EVENTS = 31,
    TRACE_PMC_INTERVALS = 32,
    TRACE_UNSAMPLED = 33, // Has the same columns as TRACE_SAMPLES.
    TRACE_SPANS = 34,
    TRACE_SELECTED_TIMES = 35,
    TRACE_TABLE_LIMIT,
};

// A fact about the recording or the machine.
struct trace_property {
    const char *name, *value;
};

// The `recorder` of a trace that was made from .etl files.
#define RECORDER_ETW "ETW"
// The prefix of the numeric properties that describe the file that a trace was imported from.
#define PROPERTY_IMPORTED "imported_"

enum source_flag {
    SOURCE_USER_ONLY = 1 << 0,   // Kernel time was not sampled.
    SOURCE_FOLLOWER = 1 << 1,    // Took no samples, but was read whenever another source did.
    SOURCE_NOT_COUNTED = 1 << 2, // Was asked for, but did not work. A note says why.
    // The next two flags say how the source followed its target. Its samples are then checked
    // against `usage`, or against its tallies.
    SOURCE_ON_THREADS = 1 << 3,      // The count started afresh in each thread.
    SOURCE_ON_CPUS = 1 << 4,         // The count ran on from one thread to the next.
    SOURCE_BY_NMI = 1 << 5,          // Samples were taken even with interrupts off.
    SOURCE_IRREGULAR = 1 << 6,       // The period is only the mean time between samples.
    SOURCE_SEES_INTERRUPTS = 1 << 7, // The sampling interrupt outranks devices', as on Windows.
};

struct trace_source {
    uint64_t id;
    const char *name;
    const char *unit; // "ns" for a timer.
    uint64_t period;
    uint64_t flags;
    // In an extract, these members describe the whole recording. See `struct model_source`.
    uint64_t whole_flags, whole_rows, whole_busy, whole_unsampled;
};

// The kernel's account of a source that samples on overflow, since its last row.
struct trace_source_tally {
    uint64_t time_ns, source, count;
    uint64_t running_ns, waiting_ns; // The target ran with a counter for it, and without one.
    uint64_t lost, throttles;
};

// Waiting is the difference of two clocks, which a context switch does not stop at the same moment.
// So under 1% of it means nothing.
static inline bool source_tally_shows_waiting(const struct trace_source_tally *tally)
{
    return tally->waiting_ns > tally->running_ns / 100;
}

// One program image: exec starts a new one under the same pid.
struct trace_process {
    uint64_t id, pid, parent_pid, start_ns;
    const char *name;
    const char *cgroup;    // A path, such as /system.slice/cron.service.
    const char *command;   // The command line, or a title that the process set; may be empty.
    uint64_t ending, code; // An `enum command_ending`, in the last program of a process.
};

struct trace_thread {
    uint64_t id, process, tid, start_ns;
    uint64_t end_ns; // 0 if it was not seen to end.
    const char *name;
    uint64_t parent_tid; // The thread that was seen to start it, or 0.
};

enum module_kind {
    MODULE_BINARY = 0, // An ELF file, or the vdso.
    MODULE_KERNEL = 1,
    MODULE_JIT = 2, // The executable memory of one process that no ELF file backs.
    MODULE_UNMAPPED = 3,
    MODULE_IDLE = 4,
    MODULE_SCRIPT = 5, // A source file that an interpreter ran. Its addresses are lines.
};

enum module_flag {
    MODULE_HAS_SYMBOLS = 1 << 0, // A full symbol table, not only the exported names.
    MODULE_HAS_LINES = 1 << 1,
    MODULE_UNREADABLE = 1 << 2,  // The file was not read, so addresses are offsets in it.
    MODULE_FROM_MEMORY = 1 << 3, // The file was gone, so it was read from a process's memory.
    // The module has a CPython interpreter, whose frames were read wherever BPF copied a stack. The
    // two flags after this one say why the frames were not read.
    MODULE_PYTHON_READ = 1 << 4,
    MODULE_PYTHON_UNKNOWN = 1 << 5, // The interpreter's version or build is unknown.
    MODULE_PYTHON_WITHOUT_BPF = 1 << 6,
    MODULE_UNCHECKED = 1 << 7, // Recorded without a build ID, so its file was found by name.
    MODULE_GO = 1 << 9,        // Has code from Go's compiler, and perhaps C code too.
    // A Windows image, whose addresses count from its base. The build ID, if there is one, is the
    // PDB's GUID in the order in which a GUID is written, and then the age, high byte first.
    MODULE_PE = 1 << 10,
};

#define PROBLEM_UNPLACED "perf did not record where its text began"
#define PROBLEM_OVERWRITTEN "it was overwritten in place before it had been read"

struct trace_module {
    uint64_t id, kind, flags;
    const char *path;
    struct bytes build_id;
    const char *problem;      // Why names or lines are missing, if something went wrong.
    const char *symbol_file;  // Where its symbols were found, if not in the module itself.
    const char *debug_faults; // The debug files that it points to and that could not be used.
    uint64_t runtime;         // The runtime that generated the code: see trace/runtimes.h.
    // For a Windows image: the name of its PDB, and the numbers that identify its own file, as far
    // as they are known.
    const char *pdb_name;
    uint64_t link_stamp, image_size;
};

struct trace_function {
    uint64_t id, module;
    uint64_t address, size; // Both 0 if the function is only known inlined, or has no code.
    const char *name;       // Demangled, without parameters. Empty if only the bounds are known.
    const char *signature;  // With parameters, or empty.
    // Other functions that have this code, and may be the ones that ran; as a list for people.
    const char *other_names;
};

// A place in a module's code. For a caller, it is within the call instruction.
struct trace_frame {
    uint64_t id, module, address, function;
    // The source position that a jitdump gave at the time. Symbolizing makes it a location.
    const char *file;
    uint64_t line;
};

// A node of the tree of all stacks. Its id is above its parent's.
struct trace_stack {
    uint64_t id, parent, frame;
};

// Why a walk up a stack stopped.
enum stack_ending {
    STACK_COMPLETE = 0,
    STACK_BEYOND_COPY = 1,
    STACK_NOT_RESIDENT = 2,
    STACK_NO_UNWIND_INFO = 3,
    STACK_UNREADABLE_BINARY = 4,
    STACK_BAD_FRAME = 5,
    STACK_NO_FRAME_POINTER = 6,
    STACK_FOREIGN_ABI = 7,
    STACK_TOO_DEEP = 8,
    STACK_NOT_RECORDED = 9,
    STACK_BEYOND_PERF_COPY = 10,
    STACK_BROKEN_CHAIN = 11,
    STACK_SWITCHED = 12,
    STACK_COPY_LOST = 13,
    STACK_BEYOND_LIMIT = 14,
    STACK_BEYOND_LBR = 15,
    STACK_ENDED_BY_SIMPLEPERF = 16,
    STACK_PYTHON_TOO_DEEP = 17,
    STACK_NOT_WALKED = 18,
    STACK_ENDING_LIMIT,
};

enum sample_mode {
    MODE_USER = 0,
    MODE_KERNEL = 1,
    MODE_IDLE = 2,
    MODE_NOT_SAMPLED = 3, // Never in the table of samples: see model/unsampled_time.h.
    MODE_LIMIT,
};

#define SAMPLE_NO_CPU UINT16_MAX

struct trace_sample {
    uint64_t time_ns, source, period, thread, cpu, mode, stack, ending;
};

enum incident_kind {
    INCIDENT_NOTE = 0,            // A fallback or a caveat, in words.
    INCIDENT_RING_FULL = 1,       // `count` samples were dropped by the kernel.
    INCIDENT_QUEUE_FULL = 2,      // `count` samples were dropped by the recorder.
    INCIDENT_TASKS_LOST = 3,      // `count` process and mapping records were dropped.
    INCIDENT_THROTTLED = 4,       // The kernel paused sampling `count` times.
    INCIDENT_DAMAGE_DROPPED = 5,  // A damaged trace was rewritten; `count` samples were gone.
    INCIDENT_INTERRUPTS_LOST = 6, // `count` entries and exits of interrupts were dropped.
    INCIDENT_CPU_OFFLINE = 7,
    INCIDENT_CPU_ONLINE = 8,
    INCIDENT_LOST_BY_PERF = 9,         // `count` records were lost before the file was imported.
    INCIDENT_EVENTS_LOST = 10,         // `count` events of a program found its ring full.
    INCIDENT_EVENTS_OVERSIZED = 11,    // `count` events of a program were over the limit of size.
    INCIDENT_KERNEL_EVENTS_LOST = 12,  // `count` events of the kernel were dropped.
    INCIDENT_SKIPPED = 13,             // The kernel left out `count` samples, though it had room.
    INCIDENT_SWITCH_DETAILS_LOST = 14, // `count` switches have their time, but no stack.
    INCIDENT_EVENTS_UNWRITTEN = 15,    // `count` events came when the file could grow no more.
    INCIDENT_LOST_BY_ETW = 16,         // Windows dropped `count` events.
    INCIDENT_ETW_BUFFERS_LOST = 17,    // Windows dropped `count` whole buffers of events.
    INCIDENT_KIND_LIMIT,
};

#define INCIDENT_NO_CPU UINT32_MAX
// The prefix of the note that says why a trace has no interrupts, though they were asked for.
#define INTERRUPTS_NOT_TIMED "interrupts were not timed"
// The last note that a session sends to a follower that fell behind.
#define FOLLOWER_CUT_OFF "the follower was cut off"

struct trace_incident {
    uint64_t time_ns, kind, cpu, count;
    const char *text;
    uint64_t span_ns;    // How long the incident lasted from `time_ns`, if that is known.
    uint64_t thread;     // The affected thread, or 0.
    uint64_t is_context; // In an extract: lies outside the selection, and only counts in totals.
};

static inline bool incident_loses_events(uint64_t kind)
{
    return kind == INCIDENT_EVENTS_LOST || kind == INCIDENT_EVENTS_OVERSIZED ||
           kind == INCIDENT_KERNEL_EVENTS_LOST || kind == INCIDENT_EVENTS_UNWRITTEN ||
           kind == INCIDENT_LOST_BY_ETW;
}

// The CPU time that the kernel had charged to the recorded threads by `time_ns`.
struct trace_usage {
    uint64_t time_ns, cpu_ns;
    uint64_t kernel_ns; // The part spent in the kernel, or 0 if that is not known.
};

struct trace_file {
    uint64_t id;
    const char *path;
    struct bytes text;     // Stored only on request.
    uint64_t digest;       // The digest of the text that the code was built from, or 0.
    uint64_t was_modified; // There is no text, as the file had changed since the build.
};

// A frame's source position: one row for each `depth` of inlining, from 0, the innermost.
struct trace_location {
    uint64_t frame, depth;
    uint64_t function; // 0 in the outermost row, which is in the frame's own function.
    uint64_t file, line;
};

struct trace_code {
    uint64_t module, address;
    struct bytes bytes;
    uint64_t elf_machine; // 0 if the trace does not say.
};

// The source position of stored code, from `address` up to the next row's.
struct trace_code_line {
    uint64_t module, address, file, line;
};

enum end_reason {
    END_TARGET_EXITED = 0,
    END_DURATION = 1,
    END_SIGNAL = 2,
    END_SIZE_LIMIT = 3,
    END_WRITE_FAILED = 4,
    END_IMPORTED = 5,
    END_STOPPED = 6, // A session was told to stop.
    END_SAVED = 7,   // A session was saved, and went on.
    END_REASON_LIMIT,
};

enum command_ending {
    COMMAND_UNKNOWN = 0, // No command ran, or the trace does not say.
    COMMAND_EXITED = 1,  // The code is its status.
    COMMAND_KILLED = 2,  // The code is the signal, which did not come from the recorder.
    COMMAND_STOPPED = 3, // The recording ended first, and the code is the signal that it was sent.
};

struct trace_end {
    uint64_t time_ns, reason;
    uint64_t unwritten_samples; // Taken, but there was no room for them.
    uint64_t command_ending, command_code;
    // The rest is 0 unless the command ended by itself.
    uint64_t command_elapsed_ns; // From the command's exec to its exit.
    uint64_t command_ready_ns;   // The part of that in which its main thread waited for a CPU.
    uint64_t command_cpu_ns;     // Includes the descendants that had ended.
};

// One row for each earlier chunk.
struct trace_index_entry {
    uint64_t offset, table, rows, first_ns, last_ns;
};

enum activity_scope {
    SCOPE_CPU = 0,           // All but reads and writes.
    SCOPE_CPU_UNCOUNTED = 1, // All but reads, writes, switches and faults.
    SCOPE_MACHINE = 2,       // Only switches, faults, reads and writes.
};

// The time and counts that the kernel accounted in the `span_ns` up to `time_ns`.
struct trace_activity {
    uint64_t time_ns, span_ns, scope, cpu;
    uint64_t user_ns, kernel_ns, idle_ns, interrupt_ns, softirq_ns, stolen_ns;
    uint64_t interrupts, switches, faults, reads, writes;
};

enum handler_role {
    ROLE_DEVICE = 0,   // A driver's handler; `number` is its IRQ.
    ROLE_VECTOR = 1,   // The CPU's own interrupts, such as its timer; `number` is the vector.
    ROLE_SOFTIRQ = 2,  // `number` is the softirq's.
    ROLE_CALLBACK = 3, // A tasklet or a timer's function, which a softirq runs.
};

struct trace_handler {
    uint64_t id, role, number, module;
    const char *name;
    uint64_t frame; // The entry point, if the handler is to be named after the function there.
};

// One run of a handler. It began at `time_ns`, and lasted `self_ns` plus `nested_ns`.
struct trace_interrupt {
    uint64_t time_ns, cpu, handler, self_ns, nested_ns;
    uint64_t unhandled; // 1 if the handler found that its device had not raised it.
};

enum switch_kind {
    SWITCH_IN = 0,
    SWITCH_OUT = 1,
    SWITCH_PREEMPTED = 2, // Out, but still ready to run.
    SWITCH_KIND_LIMIT,
};

struct trace_context_switch {
    uint64_t time_ns, cpu, thread, kind;
};

// In an extract, a part of a thread's life. See `struct span`.
struct trace_span {
    uint64_t time_ns, span_ns, thread, activity, cpu, preempted, stack, ending;
    const char *state, *kernel_function, *waker, *waker_kind;
    uint64_t waker_tid, waker_stack;
    const char *object_kind, *object_name;
    uint64_t object_address, object_id;
};

// In an extract of what was --within something, a range of time in which any thread was.
struct trace_selected_time {
    uint64_t time_ns, span_ns;
};

// trace/event.h explains these two.
struct trace_event_type {
    uint64_t id, level, keywords, opcode;
    const char *provider, *name;
    struct bytes fields;
    uint64_t is_context;
};

struct trace_event_block {
    uint64_t time_ns, last_ns, count;
    uint64_t thread, cpu; // The first event's thread and CPU.
    struct bytes layouts, tags, times, contexts, values;
};

// The events up to `time_ns` are all in earlier chunks, so a live reader can put them in order.
struct trace_checkpoint {
    uint64_t time_ns;
};

// The CPU's counter, in whose ticks probes are measured.
struct trace_tick_rate {
    uint64_t ticks_per_second, system_clock_hz, invariant;
};

// The passes of one probe on one thread or CPU, since its last row. trace/probe_rows.h reads it.
struct trace_probe {
    uint64_t time_ns;
    uint64_t pid, tid; // Both 0 for a module. `tid` is 0 if the row is not of one thread.
    uint64_t cpu;      // UINT32_MAX if the row is not of one CPU.
    const char *owner; // The process's name, or the module's.
    const char *thread, *name, *description;
    uint64_t fast;
    uint64_t total, minimum, maximum; // Each pass still has its own cost in these.
    struct bytes buckets;
    uint64_t own_cost, pair_cost; // In 256ths of a tick.
    // The remaining members are for the calls of a timed function. A compiled probe has no binary.
    const char *binary;
    uint64_t unfinished; // Calls that never returned.
    uint64_t nested;     // The ticks that were taken off for the probes inside them.
};

// One performance counter of one instance.
struct trace_counter {
    uint64_t id;
    const char *path;
};

// A counter's value for the `span_ns` up to `time_ns`. trace/counter_rows.h reads and writes it.
struct trace_counter_value {
    uint64_t time_ns, span_ns, counter;
    uint64_t gap, value;
    uint64_t observations; // For an average, 1 plus how many it is of; otherwise 0.
};

#define MAX_PMC_SOURCES 32
// The prefix of the note that says why a trace has no counts of --pmc, though they were asked for.
#define PMC_NOT_READ "no counters were read on events"

// A profile source that is read on events.
struct trace_pmc_source {
    uint64_t id;
    const char *name, *unit;
};

enum pmc_event_role {
    PMC_OTHER = 0, // The recorder's own reason to read.
    PMC_SWITCH = 1,
    PMC_HANDLER_ENTRY = 2,
    PMC_HANDLER_EXIT = 3,
    PMC_CHOSEN = 4, // Any other that the user named.
    PMC_ROLE_LIMIT,
};

// An event on which those sources are read.
struct trace_pmc_event {
    uint64_t id, role;
    const char *name;
};

enum pmc_interval_kind {
    PMC_EXACT = 0,
    PMC_MIXED = 1,   // Readings were lost in it, so its counts are the CPU's, but of no one thread.
    PMC_STOPPED = 2, // The counters did not run for all of it, and it has no counts.
    PMC_KIND_LIMIT,
};

// The counts of one CPU between two readings.
struct trace_pmc_interval {
    uint64_t time_ns, span_ns, cpu, kind;
    uint64_t thread, handler; // With a handler, the thread is the one that it interrupted.
    uint64_t event;           // The event that ended the interval, or 0 if time alone did.
    struct bytes counts;      // A varint for each source: 1 plus its count, or 0 if not counted.
    // A task that the kernel does not show ran this long just before, and is in every count but
    // those of clocks.
    uint64_t unseen_ns;
};

union trace_row {
    struct trace_pmc_source pmc_source;
    struct trace_pmc_event pmc_event;
    struct trace_pmc_interval pmc_interval;
    struct trace_counter counter;
    struct trace_counter_value counter_value;
    struct trace_tick_rate tick_rate;
    struct trace_probe probe;
    struct trace_event_type event_type;
    struct trace_event_block event_block;
    struct trace_checkpoint checkpoint;
    struct trace_context_switch context_switch;
    struct trace_span span;
    struct trace_selected_time selected_time;
    struct trace_activity activity;
    struct trace_handler handler;
    struct trace_interrupt interrupt;
    struct trace_property property;
    struct trace_source source;
    struct trace_source_tally source_tally;
    struct trace_process process;
    struct trace_thread thread;
    struct trace_module module;
    struct trace_function function;
    struct trace_frame frame;
    struct trace_stack stack;
    struct trace_incident incident;
    struct trace_sample sample;
    struct trace_usage usage;
    struct trace_file file;
    struct trace_location location;
    struct trace_code code;
    struct trace_code_line code_line;
    struct trace_end end;
    struct trace_index_entry index_entry;
};
