// The state that the parts of an .etl import share.
//
// A recording is read twice, because Windows logs much only at the end: the processes that were
// running all along, the PDBs of images, the names of files, and schemas. A first pass, the survey,
// collects those with the survey_* functions. Then the records are merged by time, and the import_*
// functions write the trace. An import_* function returns false for a record that it cannot read,
// which is then kept as bytes.
#pragma once

#include "import/etl/schema.h"
#include "import/etl/stacks.h"
#include "trace_writer/event_encoder.h"
#include "trace_writer/stack_tree.h"
#include "trace_writer/tasks.h"

enum code_context {
    IN_THREAD,
    IN_DPC,
    IN_INTERRUPT,
    CODE_CONTEXT_LIMIT
};

struct finished_handler {
    uint64_t start_ns, duration_ns;
};

struct imported_cpu {
    uint32_t thread; // The id of the running thread, if a switch has given it.
    VECTOR(struct finished_handler) handlers; // Runs that a later run may turn out to enclose.
    struct trace_activity activity;           // Accumulated since the last activity row.
    uint64_t counts[8], counted_ns;           // The counters at the CPU's last switch.
    size_t count_count;
};

// What the survey finds of an image besides its own record: its link stamp, or its PDB.
struct image_fact {
    uint64_t base;
    int64_t time_ns;
    uint32_t pid, link_stamp;
    uint64_t size;
    const char *pdb_name;
    uint8_t build_id[GUID_SIZE + 4];
};

struct image_facts VECTOR_OF(struct image_fact);

struct path_prefix {
    const char *device, *drive;
};

struct dotnet_method {
    uint64_t start;
    int64_t time_ns; // When the method was compiled, or INT64_MIN if that is not known.
    uint32_t pid, size, function;
    struct bytes names;
};

// A cached frame for an address, valid while `code_version` is unchanged.
struct recent_frame {
    uint64_t address, code_version;
    uint32_t process, frame;
};

struct profile_source {
    const char *name;
    uint64_t interval;
    uint32_t id; // 0 until the source has a sample.
};

// A request to a disk or a file system that has not completed.
struct open_request {
    struct event_context context;
    uint16_t id;
    uint32_t path, size;
};

struct manifest_chunk {
    uint64_t provider;
    uint32_t pid;
    uint16_t count, index;
    struct bytes text;
};

// The schema and layouts for the events of one kind.
struct provider_event {
    struct schema schema;
    bool has_schema;
    struct event_layout layouts[16]; // By `enum extra_field` bits. A type is 0 until used.
};

// A thread's stack at a switch-in: its kernel and user parts, as numbers of address lists.
struct resumption {
    uint32_t parts[2];
};

struct resumptions {
    VECTOR(struct resumption) list;
    size_t next;
};

// What the recording holds, for `kerntide info`.
struct record_counts {
    uint64_t samples, busy_samples, busy_with_stack, busy_with_two_parts, counter_samples;
    uint64_t switches, readies, dpcs, interrupts, tracelogging, manifest;
    uint64_t undescribed, schema_mismatches;
};

// The state of each part, which the file of that name owns and frees. A zeroed struct is empty.

struct etl_processes {
    struct id_map first_mention_numbers, listed_pids;
    VECTOR(struct etl_record) first_mentions; // Of each process, thread and image.
};

struct etl_images {
    struct image_facts link_stamps, pdbs;
    VECTOR(struct path_prefix) prefixes;
    struct string_pool module_keys, pdb_names;
    VECTOR(struct trace_module *) modules; // By key. An id is 0 until a frame is in it.
    struct range_map kernel_space;
};

struct etl_frames {
    struct stack_tree stacks;
    struct id_map ids;
    struct id_vector stack;
    VECTOR(struct recent_frame) recent; // By a hash of the address.
    uint64_t code_version;              // Grows with each change to an address space.
    uint32_t module_count, function_count, count;
    uint32_t unknown, idle, contexts[CODE_CONTEXT_LIMIT];
};

struct etl_dotnet {
    VECTOR(struct dotnet_method) methods;
    struct id_map generated_modules;
};

struct etl_samples {
    VECTOR(struct profile_source) sources; // By Windows' number.
    uint32_t source_count;
    uint64_t from_ns, until_ns;
};

struct etl_scheduler {
    bool has_switches;
    struct id_map resumption_numbers;
    VECTOR(struct resumptions) resumptions;
    VECTOR(uint8_t) wait_reasons; // By thread: the reason for its last wait.
    struct text_vector counter_names;
    size_t counter_count;
};

struct etl_io {
    bool has_file_completions, has_hard_faults;
    struct string_pool file_names;
    VECTOR(struct etl_record) late_file_names; // From the closing rundown, until drives are known.
    struct id_map files, request_numbers;
    VECTOR(struct open_request) requests;
    struct id_vector spare_requests;
};

struct etl_events {
    struct event_encoder encoder;
    uint32_t type_count;
    struct id_map fixed_type_numbers;
    VECTOR(struct event_layout) fixed_types;
};

struct etl_providers {
    struct id_map event_numbers;
    VECTOR(struct provider_event) events;
    struct payload_values values;
};

struct etl_descriptions {
    struct schema_catalog catalog;
    VECTOR(struct manifest_chunk) manifest_chunks;
};

struct etl_importer {
    struct etl_recording recording;
    struct stack_index stack_index;
    struct trace_writer *writer; // Borrowed.
    int64_t shift_ns;            // From the survey's times to the trace's.
    uint64_t last_ns, last_measured_ns;
    struct record_counts counts;
    const char *cpu_model;
    VECTOR(struct imported_cpu) cpus;
    struct buffer text, other_text;
    struct arena arena;

    struct tasks tasks;
    struct id_map handlers; // Of interrupts and DPCs.

    struct etl_processes processes;
    struct etl_images images;
    struct etl_frames frames;
    struct etl_dotnet dotnet;
    struct etl_samples samples;
    struct etl_scheduler scheduler;
    struct etl_io io;
    struct etl_events events;
    struct etl_providers providers;
    struct etl_descriptions descriptions;
};

// A record in the time-ordered merge, with its stack and its time in the trace.
struct due_record {
    const struct etl_record *record;
    const struct raw_stack *stack;
    uint64_t time_ns;
};

// processes.c
void etl_processes_deinit(struct etl_processes *processes);
void survey_mention(struct etl_importer *importer, const struct etl_record *record);
// Defines the processes, threads and images that were there before the recording.
void import_opening_state(struct etl_importer *importer);
bool import_process(struct etl_importer *importer, struct due_record due);
bool import_thread(struct etl_importer *importer, struct due_record due);
bool import_thread_name(struct etl_importer *importer, struct due_record due);
// Either id may be NO_ID. With only a pid, returns the process's first thread; with neither, NULL.
struct thread *find_thread(struct etl_importer *importer, uint32_t pid, uint32_t tid,
                           uint64_t time_ns);

// images.c
void etl_images_deinit(struct etl_images *images);
struct image {
    uint64_t base, size;
    uint32_t pid, link_stamp; // The pid is 0 for a kernel image.
    struct bytes path;
};

bool image_parse(const struct etl_record *record, struct image *ret);
// For the classic records that merging adds. `import_image_fact` returns false for any other.
void survey_image_fact(struct etl_importer *importer, const struct etl_record *record);
bool import_image_fact(struct etl_importer *importer, struct due_record due);
void finish_image_survey(struct etl_importer *importer);
// `time_ns` is the record's time on the survey's clock.
void map_image(struct etl_importer *importer, const struct image *image, int64_t time_ns,
               uint64_t now_ns);
bool import_image(struct etl_importer *importer, struct due_record due);
// Returns the path with forward slashes and, if known, a drive letter. The result is in the
// importer's `text`.
const char *plain_path(struct etl_importer *importer, struct bytes utf16);

// frames.c. `process` may be NULL.
void etl_frames_deinit(struct etl_frames *frames);
uint32_t module_id(struct etl_importer *importer, struct trace_module *module);
uint32_t frame_at(struct etl_importer *importer, const struct process *process, uint64_t address);
// Adds to `frames.stack`. `is_exact` says that the first address is not a return address.
void push_frames(struct etl_importer *importer, const struct process *process,
                 struct raw_stack stack, bool is_exact);
uint32_t idle_frame(struct etl_importer *importer);
// [DPC] or [interrupt].
uint32_t context_frame(struct etl_importer *importer, enum code_context context);

// dotnet.c
void etl_dotnet_deinit(struct etl_dotnet *dotnet);
void survey_dotnet_method(struct etl_importer *importer, const struct etl_record *record);
// Call for each merged record, since a new method may reuse the address of an old one.
void note_dotnet_method(struct etl_importer *importer, const struct etl_record *record);
void finish_dotnet_survey(struct etl_importer *importer);
// Returns 0 if no JIT-compiled method is at the address.
uint32_t dotnet_frame_at(struct etl_importer *importer, uint32_t pid, uint64_t address);

// samples.c
void etl_samples_deinit(struct etl_samples *samples);
void survey_interval(struct etl_importer *importer, const struct etl_record *record);
bool import_interval(struct etl_importer *importer, struct due_record due);
bool import_profile_sample(struct etl_importer *importer, struct due_record due);
void finish_samples(struct etl_importer *importer);

// scheduler.c
void etl_scheduler_deinit(struct etl_scheduler *scheduler);
void survey_counter_names(struct etl_importer *importer, const struct etl_record *record);
// Reads the recording once more, if it has switches and stacks.
MUST_CHECK struct error *find_stacks_of_waits(struct etl_importer *importer);
bool import_context_switch(struct etl_importer *importer, struct due_record due);
bool import_ready(struct etl_importer *importer, struct due_record due);

// interrupts.c
bool import_handler_run(struct etl_importer *importer, struct due_record due);

// io.c
void etl_io_deinit(struct etl_io *io);
void survey_file_name(struct etl_importer *importer, const struct etl_record *record);
void finish_file_survey(struct etl_importer *importer);
bool import_file_name(struct etl_importer *importer, struct due_record due);
bool import_file_request(struct etl_importer *importer, struct due_record due);
bool import_file_completion(struct etl_importer *importer, struct due_record due);
bool import_disk_request(struct etl_importer *importer, struct due_record due);
bool import_disk_completion(struct etl_importer *importer, struct due_record due);
bool import_fault(struct etl_importer *importer, struct due_record due);
void finish_requests(struct etl_importer *importer);

// network.c
bool import_network(struct etl_importer *importer, struct due_record due);

// events.c
void etl_events_deinit(struct etl_events *events);
// The stack is resolved in the process of `thread`, which may be NULL.
struct event_context context_of(struct etl_importer *importer, struct due_record due,
                                const struct thread *thread);
// The thread that the record's header names, or else that was on its CPU, or NULL.
struct thread *writing_thread(struct etl_importer *importer, struct due_record due);
struct event_layout define_event_type(struct etl_importer *importer, const struct event_type *type);
void write_laid_out(struct etl_importer *importer, const struct event_layout *layout,
                    struct event_context context, const struct event_value *values);
// `type` must be a constant, since it is looked up by its address.
void write_event(struct etl_importer *importer, const struct event_type *type,
                 struct event_context context, const struct event_value *values);
void flush_events(struct etl_importer *importer);
#define EVENT_VALUES(...) ((const struct event_value[]){__VA_ARGS__})

// descriptions.c
void etl_descriptions_deinit(struct etl_descriptions *descriptions);
void survey_description(struct etl_importer *importer, const struct etl_record *record);
void finish_description_survey(struct etl_importer *importer);

// providers.c: any record that nothing else has taken.
void etl_providers_deinit(struct etl_providers *providers);
void import_provider_event(struct etl_importer *importer, struct due_record due);

// summary.c, which ends the trace.
void write_summary(struct etl_importer *importer);
