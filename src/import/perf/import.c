#include <linux/perf_event.h>

#include "base/numbers.h"
#include "base/progress.h"
#include "base/text.h"
#include "import/perf/importer.h"
#include "import/perf/sorter.h"
#include "import/symbolize/symbolize.h"
#include "os/clock.h"
#include "trace_file/input_file.h"

// In a record of lost samples: they were filtered out on purpose.
#define LOST_BY_FILTER (1 << 15)
// Descriptive records this shortly before the first thread activity set the trace's start.
#define MAX_OPENING_NS (10 * NS_PER_MS)

static void importer_deinit(struct importer *importer)
{
    import_release_modules(importer);
    perf_file_deinit(&importer->file);
    trace_writer_destroyp(&importer->writer);
    tasks_deinit(&importer->tasks);
    stack_tree_deinit(&importer->stacks);
    id_map_deinit(&importer->frames);
    id_map_deinit(&importer->functions);
    id_map_deinit(&importer->counters);
    vector_deinit(&importer->sources);
    vector_deinit(&importer->counts);
    vector_deinit(&importer->walked);
    vector_deinit(&importer->stack);
    vector_deinit(&importer->is_switched_out);
    sample_queue_deinit(&importer->samples);
    arena_deinit(&importer->arena);
}

static void add_incident(struct importer *importer, struct perf_origin origin,
                         enum incident_kind kind, uint64_t count)
{
    trace_write(importer->writer, TRACE_INCIDENTS,
                &(struct trace_incident){importer->last_ns, kind, origin.cpu, count});
}

// Takes the mappings from `process`, which may be NULL. The caller frees them or gives them back.
static struct range_map take_mappings(struct process *process)
{
    struct range_map mappings = {0};
    if (process) {
        mappings = process->address_space;
        process->address_space = (struct range_map){0};
    }
    return mappings;
}

// simpleperf can tell of a process's JIT code before the fork that made the process.
static void start_task(struct importer *importer, struct task_moment task, uint32_t parent_pid,
                       uint32_t parent_tid, bool inherits)
{
    struct tasks *tasks = &importer->tasks;
    bool merges = importer->file.description.simpleperf.is_recorder && inherits &&
                  task.pid == task.tid && task.pid != parent_pid;
    AUTO_VECTOR struct range_map early =
        take_mappings(merges ? tasks_process_of(tasks, task.pid) : NULL);
    tasks_start(tasks, task, parent_pid, parent_tid, inherits);
    if (!early.count)
        return;
    struct process *child = tasks_process_of(tasks, task.pid);
    const struct process *parent = tasks_process_of(tasks, parent_pid);
    if (parent)
        range_map_assign(&child->address_space, &parent->address_space);
    vector_for_each (range, &early)
        range_map_insert(&child->address_space, *range);
}

// The totals of off-CPU time come at the end of the file, and need the mappings even then.
static void end_task(struct importer *importer, struct task_moment task)
{
    struct process *process = importer->file.description.has_off_cpu_event
                                  ? tasks_process_of(&importer->tasks, task.pid)
                                  : NULL;
    struct range_map kept = take_mappings(process);
    tasks_exit(&importer->tasks, task);
    if (process)
        process->address_space = kept;
}

static void import_task(struct importer *importer, const struct perf_record *record,
                        uint64_t time_ns)
{
    struct fields fields = fields_over(record->body, importer->file.description.big_endian);
    struct task_moment task = {time_ns, field_u32(&fields)};
    if (record->type == PERF_RECORD_COMM) {
        task.tid = field_u32(&fields);
        (record->misc & PERF_RECORD_MISC_COMM_EXEC ? tasks_exec : tasks_rename)(
            &importer->tasks, task, cursor_string(&fields.cursor), "");
        return;
    }
    uint32_t parent_pid = field_u32(&fields);
    task.tid = field_u32(&fields);
    // perf makes up a fork for each thread that was running already, and flags it.
    if (record->type == PERF_RECORD_FORK)
        start_task(importer, task, parent_pid, field_u32(&fields),
                   !(record->misc & PERF_RECORD_MISC_FORK_EXEC));
    else
        end_task(importer, task);
}

// At its end, perf adds the total that each event has lost, which repeats the records of loss.
static void import_loss(struct importer *importer, const struct perf_record *record,
                        struct perf_origin origin)
{
    struct fields fields = fields_over(record->body, importer->file.description.big_endian);
    if (record->type == PERF_RECORD_LOST)
        field_u64(&fields);
    uint64_t count = field_u64(&fields);
    if (record->type == PERF_RECORD_LOST_SAMPLES && record->misc & LOST_BY_FILTER)
        return;
    if (record->type == PERF_RECORD_LOST_SAMPLES && !origin.time) {
        importer->lost_in_total += count;
        return;
    }
    importer->lost_in_rings += record->type == PERF_RECORD_LOST ? count : 0;
    add_incident(importer, origin, INCIDENT_LOST_BY_PERF, count);
}

static void import_switch(struct importer *importer, const struct perf_record *record,
                          struct perf_origin origin, uint64_t time_ns)
{
    const struct thread *thread =
        tasks_find_thread(&importer->tasks, (struct task_moment){time_ns, origin.pid, origin.tid});
    enum switch_kind kind = !(record->misc & PERF_RECORD_MISC_SWITCH_OUT)        ? SWITCH_IN
                            : record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? SWITCH_PREEMPTED
                                                                                 : SWITCH_OUT;
    trace_write(importer->writer, TRACE_SWITCHES,
                &(struct trace_context_switch){
                    time_ns, minimum(origin.cpu, (uint32_t)SAMPLE_NO_CPU), thread->row.id, kind});
}

// Returns the record's time in the trace. A record that only describes something may be dated long
// before the recording, or after it, so only what a thread was seen to do sets the trace's bounds.
static uint64_t advance_clock(struct importer *importer, const struct perf_record *record,
                              uint64_t time)
{
    uint32_t type = record->type;
    bool begins = type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH ||
                  type == PERF_RECORD_SWITCH_CPU_WIDE ||
                  (type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC);
    bool extends = begins || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
                   type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE;
    if (!importer->first_time && perf_time_is_real(time)) {
        if (!importer->opening_time || time - importer->opening_time > MAX_OPENING_NS)
            importer->opening_time = time;
        importer->first_time = begins ? importer->opening_time : 0;
    }
    if (!importer->first_time || time < importer->first_time)
        return 0;
    if (extends && perf_time_is_real(time))
        importer->last_ns = maximum(importer->last_ns, time - importer->first_time);
    return minimum(time - importer->first_time, importer->last_ns);
}

static void import_record(struct importer *importer, const struct perf_record *record)
{
    struct perf_origin origin;
    perf_parse_origin(&importer->file.description, record, &origin);
    if (origin.time == UINT64_MAX)
        origin.time = 0;
    uint64_t time_ns = advance_clock(importer, record, origin.time);

    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        import_advance_jitdumps(importer, origin.time);
        import_sample(importer, record, time_ns);
        break;
    case RECORD_DEFERRED_CHAIN:
        import_deferred_chain(importer, record, time_ns);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        import_mapping(importer, record, time_ns);
        break;
    case PERF_RECORD_KSYMBOL:
        import_kernel_symbol(importer, record);
        break;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        import_task(importer, record, time_ns);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        import_loss(importer, record, origin);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        import_switch(importer, record, origin, time_ns);
        break;
    case PERF_RECORD_THROTTLE:
        add_incident(importer, origin, INCIDENT_THROTTLED, 1);
        break;
    case PERF_RECORD_UNTHROTTLE:
    case PERF_RECORD_BPF_EVENT: // Its programs' names come as kernel symbols.
        break;
    default:
        importer->omissions[record->type == PERF_RECORD_NAMESPACES ? OMITTED_NAMESPACES
                            : record->type == PERF_RECORD_CGROUP   ? OMITTED_CGROUPS
                                                                   : OMITTED_OTHER_RECORDS]++;
    }
}

static void name_omissions(struct importer *importer)
{
    static const char *const names[OMISSION_COUNT] = {
        [OMITTED_TRACEPOINT_FIELDS] = "tracepoint fields",
        [OMITTED_BRANCH_STACKS] = "branch stacks",
        [OMITTED_DATA_ADDRESSES] = "data addresses and weights",
        [OMITTED_STACK_COPIES] = "stack copies that are neither x86-64's nor arm64's",
        [OMITTED_NAMESPACES] = "namespace records",
        [OMITTED_CGROUPS] = "cgroup records",
        [OMITTED_GUEST_CODE] = "addresses in guests and hypervisors",
        [OMITTED_OTHER_RECORDS] = "records of other kinds",
    };
    AUTO_VECTOR struct buffer list = {0};
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        if (importer->omissions[i])
            buffer_printf(&list, "%s%s (%s)", list.count ? ", " : "", names[i],
                          format_count(importer->omissions[i]).text);
    if (importer->file.trace_bytes)
        buffer_printf(&list, "%sprocessor traces (%s)", list.count ? ", " : "",
                      format_size(importer->file.trace_bytes).text);
    if (list.count)
        trace_write_note(importer->writer,
                         "not carried over from perf.data: %s; perf script shows them",
                         buffer_text(&list));
}

static void explain_stacks_and_times(struct importer *importer)
{
    if (importer->lbr_samples)
        trace_write_note(
            importer->writer,
            "user stacks are from the processor's last branch records, which keep "
            "only %u calls and none from before the recording, so a stack that had "
            "been deeper lacks its outer callers; --call-graph dwarf has no such limit",
            importer->lbr_depth);
    if (importer->has_unlisted_mappings)
        trace_write_note(importer->writer,
                         "perf ran out of time as it listed the mappings of a running process, so "
                         "code there is [unknown]; record again with a larger --proc-map-timeout");
    if (importer->is_switched_out.count)
        trace_write_note(importer->writer,
                         "simpleperf did not record when threads resumed, so each wait lasts until "
                         "its thread's next sample; a newer simpleperf records that");
    if (importer->chained_samples)
        trace_write_note(
            importer->writer,
            "user stacks are as perf chained them by frame pointers, so code built without those "
            "hides its callers; kerntide record needs none");
}

// 0 if the file does not tell.
static uint64_t start_unix_ns(const struct importer *importer)
{
    const struct perf_description *description = &importer->file.description;
    if (!importer->first_time)
        return 0;
    if (description->unix_reference_ns)
        return description->unix_reference_ns + importer->first_time -
               description->clock_reference_ns;
    if (description->has_clock_id && description->clock_id == CLOCK_REALTIME)
        return importer->first_time;
    uint64_t ended_ns = description->simpleperf.ended_unix_ns;
    return ended_ns - minimum(ended_ns, importer->last_ns);
}

static void write_properties(struct importer *importer)
{
    const struct perf_description *description = &importer->file.description;
    struct trace_writer *writer = importer->writer;
    trace_write_property(
        writer, "recorder",
        arena_format(&importer->arena, "%s %s",
                     description->simpleperf.is_recorder ? "simpleperf" : "perf",
                     description->simpleperf.version ?: description->version ?: "of unknown version"));
    if (start_unix_ns(importer))
        trace_write_number_property(writer, "start_unix_ns", start_unix_ns(importer));
    trace_write_property(writer, "target", description->command_line);
    trace_write_property(writer, "kernel", description->kernel);
    trace_write_property(writer, "architecture", description->architecture);
    trace_write_property(writer, "cpu_model", description->cpu_model);
    if (description->cpu_count)
        trace_write_number_property(writer, "cpu_count", description->cpu_count);
}

static void finish(struct importer *importer)
{
    const struct perf_file *file = &importer->file;
    sample_queue_flush(&importer->samples);
    if (importer->samples.abandoned_count)
        trace_write_note(
            importer->writer,
            "the deferred user stack of %s sample%s never came, as when a thread exits or is "
            "still in the kernel at the end; kerntide record defers none",
            format_count(importer->samples.abandoned_count).text,
            plural(importer->samples.abandoned_count));
    import_finish_modules(importer);
    write_properties(importer);
    if (importer->lost_in_total > importer->lost_in_rings)
        add_incident(importer, (struct perf_origin){.cpu = PERF_NO_CPU}, INCIDENT_LOST_BY_PERF,
                     importer->lost_in_total - importer->lost_in_rings);
    if (file->is_cut)
        trace_write_note(
            importer->writer,
            "the perf.data file is cut short or was never finished; this is what it holds up "
            "to offset %s",
            format_count(file->offset).text);
    else if (file->lacks_trailer)
        trace_write_note(importer->writer,
                         "the perf.data file is cut short after its last sample, so build IDs "
                         "and the names of events may be missing");
    name_omissions(importer);
    explain_stacks_and_times(importer);
    if (file->is_cut || file->lacks_trailer)
        trace_writer_flush(importer->writer);
    else
        trace_writer_end(importer->writer, (struct trace_end){importer->last_ns, END_IMPORTED});
}

static struct binary *imported_binary(void *context, uint64_t id)
{
    vector_for_each (module, &((struct importer *)context)->modules)
        if (*module && (*module)->row.id == id)
            return (*module)->code.rules.binary;
    return NULL;
}

static struct error *add_symbols(struct importer *importer, int output_fd)
{
    const struct import_request *request = importer->request;
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(output_fd, "the new trace", &reader));
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    symbolize_append(take_pointer(reader), importer->writer,
                     &(struct symbolize_request){.search = request->search,
                                                 .frugal = !request->with_kernel_files,
                                                 .names_only = request->names_only,
                                                 .recorded_binary = imported_binary,
                                                 .context = importer},
                     &outcome);
    return NULL;
}

#define RECORDS_PER_UPDATE 256

struct error *import_perf_data(int input_fd, int output_fd, const struct import_request *request)
{
    CLEANUP(importer_deinit)
    struct importer importer = {
        request, .unknown_module.row = {.kind = MODULE_UNMAPPED, .path = "[unknown]"}};
    struct stat status;
    bool has_status = fstat(input_fd, &status) == 0;
    importer.recorded_by_unix_ns = has_status ? timespec_ns(status.st_mtim) : 0;
    uint64_t file_size = has_status ? (uint64_t)status.st_size : 0;
    TRY(perf_file_init(&importer.file, input_fd));
    TRY(trace_writer_create(output_fd, 0, &importer.writer));
    importer.tasks.writer = importer.stacks.writer = importer.samples.writer = importer.writer;

    CLEANUP(perf_sorter_deinit) struct perf_sorter sorter = {&importer.file};
    for (uint64_t count = 0;; count++) {
        if (count % RECORDS_PER_UPDATE == 0)
            progress_update("importing", importer.file.offset, file_size);
        struct perf_record record;
        TRY(perf_sorter_next(&sorter, &record));
        if (!record.type)
            break;
        import_record(&importer, &record);
    }
    finish(&importer);
    TRY(add_symbols(&importer, output_fd));
    trace_writer_seal(importer.writer);
    progress_end();
    int failure = trace_writer_failure(importer.writer);
    return failure ? error_system(failure, "cannot write the trace") : NULL;
}
