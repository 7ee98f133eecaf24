#include "import/etl/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/progress.h"
#include "import/etl/archive.h"
#include "import/etl/importer.h"
#include "import/symbolize/symbolize.h"
#include "os/file.h"
#include "trace_file/input_file.h"

#define MAX_MANIFEST_SIZE (64 * MIB)
#define PROCESSOR_NAME_OFFSET 12

struct archives {
    VECTOR(struct etl_archive *) list;
    struct text_vector notes;
    struct text_vector stores; // The folders that hold the unpacked symbols.
    struct arena arena;
};

static void archives_deinit(struct archives *archives)
{
    vector_for_each (archive, &archives->list)
        etl_archive_destroy(*archive);
    vector_deinit(&archives->list);
    vector_deinit(&archives->notes);
    vector_deinit(&archives->stores);
    arena_deinit(&archives->arena);
}

static void importer_deinit(struct etl_importer *importer)
{
    etl_processes_deinit(&importer->processes);
    etl_images_deinit(&importer->images);
    etl_frames_deinit(&importer->frames);
    etl_dotnet_deinit(&importer->dotnet);
    etl_samples_deinit(&importer->samples);
    etl_scheduler_deinit(&importer->scheduler);
    etl_io_deinit(&importer->io);
    etl_events_deinit(&importer->events);
    etl_providers_deinit(&importer->providers);
    etl_descriptions_deinit(&importer->descriptions);
    etl_recording_deinit(&importer->recording);
    stack_index_deinit(&importer->stack_index);
    tasks_deinit(&importer->tasks);
    vector_for_each (cpu, &importer->cpus)
        vector_deinit(&cpu->handlers);
    vector_deinit(&importer->cpus);
    id_map_deinit(&importer->handlers);
    vector_deinit(&importer->text);
    vector_deinit(&importer->other_text);
    arena_deinit(&importer->arena);
}

static void survey_kernel_record(struct etl_importer *importer, const struct etl_record *record)
{
    switch (record->id) {
    case KERNEL_STACK ... KERNEL_STACK_USER_KEY:
        stack_index_add(&importer->stack_index, &importer->recording, record);
        break;
    case KERNEL_PROCESS_START ... KERNEL_PROCESS_AT_END:
    case KERNEL_THREAD_START ... KERNEL_THREAD_AT_END:
    case KERNEL_IMAGE_UNLOAD ... KERNEL_IMAGE_AT_END:
    case KERNEL_IMAGE_LOAD:
    case KERNEL_IMAGE_LOAD_IN_GROUP:
        survey_mention(importer, record);
        break;
    case KERNEL_INTERVAL_AT_START:
    case KERNEL_INTERVAL_AT_END:
        survey_interval(importer, record);
        break;
    case KERNEL_COUNTER_NAMES:
        survey_counter_names(importer, record);
        break;
    case KERNEL_FILE_NAME_AT_END:
        survey_file_name(importer, record);
        break;
    case KERNEL_PROCESSOR_MODEL: {
        struct cursor name = cursor_from(record->payload, PROCESSOR_NAME_OFFSET);
        if (!importer->cpu_model)
            importer->cpu_model =
                arena_copy_text(&importer->arena, cursor_utf16(&name, &importer->text));
        break;
    }
    default:
        importer->scheduler.has_switches |= record->id == KERNEL_SWITCH;
        importer->io.has_hard_faults |= record->id == KERNEL_HARD_FAULT;
        importer->io.has_file_completions |= record->id == KERNEL_FILE_DONE;
    }
}

static void survey_record(void *context, const struct etl_record *record)
{
    if (record->kind == RECORD_KERNEL) {
        survey_kernel_record(context, record);
        return;
    }
    survey_description(context, record);
    if (record->kind == RECORD_CLASSIC)
        survey_image_fact(context, record);
    else if (record->kind == RECORD_MODERN)
        survey_dotnet_method(context, record);
}

static bool import_kernel_record(struct etl_importer *importer, struct due_record due)
{
    switch (due.record->id) {
    case KERNEL_SAMPLE:
    case KERNEL_COUNTER_SAMPLE:
        return import_profile_sample(importer, due);
    case KERNEL_INTERVAL_SET:
    case KERNEL_INTERVAL_AT_START:
        return import_interval(importer, due);
    case KERNEL_SWITCH:
        return import_context_switch(importer, due);
    case KERNEL_READY:
        return import_ready(importer, due);
    case KERNEL_MESSAGE_INTERRUPT:
    case KERNEL_THREADED_DPC ... KERNEL_TIMER_DPC:
        return import_handler_run(importer, due);
    case KERNEL_PROCESS_START ... KERNEL_PROCESS_AT_END:
    case KERNEL_PROCESS_DEFUNCT:
        return import_process(importer, due);
    case KERNEL_THREAD_START ... KERNEL_THREAD_AT_END:
        return import_thread(importer, due);
    case KERNEL_THREAD_NAME:
        return import_thread_name(importer, due);
    case KERNEL_IMAGE_UNLOAD ... KERNEL_IMAGE_AT_END:
    case KERNEL_IMAGE_LOAD:
    case KERNEL_IMAGE_LOAD_IN_GROUP:
        return import_image(importer, due);
    case KERNEL_DISK_READ ... KERNEL_DISK_WRITE:
        return import_disk_completion(importer, due);
    case KERNEL_DISK_READ_START ... KERNEL_DISK_WRITE_START:
        return import_disk_request(importer, due);
    case KERNEL_TRANSITION_FAULT ... KERNEL_PAGING_FAULT:
    case KERNEL_HARD_FAULT:
        return import_fault(importer, due);
    case KERNEL_FILE_NAME:
    case KERNEL_FILE_NAME_MADE:
    case KERNEL_FILE_NAME_DROPPED ... KERNEL_FILE_NAME_AT_END:
        return import_file_name(importer, due);
    case KERNEL_FILE_OPEN:
    case KERNEL_FILE_CLOSE ... KERNEL_FILE_WRITE:
    case KERNEL_FILE_FLUSH:
        return import_file_request(importer, due);
    case KERNEL_FILE_DONE:
        return import_file_completion(importer, due);
    case KERNEL_TCP_FIRST ... KERNEL_TCP_LAST:
    case KERNEL_UDP_FIRST ... KERNEL_UDP_LAST:
        return import_network(importer, due);
    default:
        return false;
    }
}

static void import_record(void *context, const struct etl_record *record,
                          const struct raw_stack *stack)
{
    struct etl_importer *importer = context;
    struct due_record due = {record, stack, importer->last_ns = (uint64_t)record->time_ns};
    note_dotnet_method(importer, record);
    if (!(record->kind == RECORD_KERNEL && import_kernel_record(importer, due)) &&
        !(record->kind == RECORD_CLASSIC && import_image_fact(importer, due)))
        import_provider_event(importer, due);
}

static struct error *read_manifest(struct etl_importer *importer, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_VECTOR struct buffer xml = {0};
    int failure = fd < 0 ? errno : file_read_limited(fd, MAX_MANIFEST_SIZE, &xml);
    struct error *err =
        failure ? error_system(failure, "cannot read it")
                : schema_catalog_add_manifest(&importer->descriptions.catalog, buffer_bytes(&xml));
    return err ? error_advice(error_context(err, "--manifest %s", path),
                              "name a provider's instrumentation manifest, as mc.exe takes it")
               : NULL;
}

bool holds_bare_etl(int fd)
{
    uint8_t start[512];
    return is_etl((struct bytes){start, file_read_part(fd, 0, start, sizeof(start))});
}

static bool holds_zip(int fd)
{
    uint8_t start[4];
    return is_zip((struct bytes){start, file_read_part(fd, 0, start, sizeof(start))});
}

bool holds_etl_input(int fd)
{
    return holds_bare_etl(fd) || holds_zip(fd);
}

static struct error *add_input(struct etl_recording *recording, struct etl_input input,
                               struct archives *archives)
{
    struct stat status;
    recording->max_bytes += max_expansion(fstat(input.fd, &status) ? 0 : (uint64_t)status.st_size);
    if (!holds_zip(input.fd))
        return etl_recording_add(recording, input.fd, input.name);
    struct etl_archive *archive = NULL;
    TRY(etl_archive_open(input.fd, &archive));
    vector_push(&archives->list, archive);
    AUTO_VECTOR struct etl_inputs members = {0};
    TRY(etl_archive_unpack_recordings(archive, &members, &archives->notes));
    size_t earlier = recording->files.count;
    vector_for_each (member, &members) {
        struct error *err = etl_recording_add(recording, member->fd, member->name);
        if (!err)
            continue;
        if (member == vector_last(&members) && recording->files.count == earlier)
            return error_context(err, "%s", member->name);
        vector_push(&archives->notes,
                    arena_format(&archives->arena, "the archive's %s was left out: %s",
                                 member->name, err->message));
        error_destroy(err);
    }
    return NULL;
}

static struct error *convert(struct etl_importer *importer)
{
    TRY(etl_recording_survey(&importer->recording, survey_record, importer, &importer->shift_ns));
    finish_image_survey(importer);
    finish_file_survey(importer);
    finish_dotnet_survey(importer);
    finish_description_survey(importer);
    TRY(find_stacks_of_waits(importer));
    import_opening_state(importer);
    TRY(merge_with_stacks(&importer->recording, &importer->stack_index, import_record, importer));
    finish_samples(importer);
    finish_requests(importer);
    flush_events(importer);
    return NULL;
}

// A failure to unpack symbols only loses names, so it becomes a note.
static void unpack_symbols(struct etl_importer *importer, struct etl_archive *archive,
                           struct text_vector *stores)
{
    bool has_failed = false;
    vector_for_each (module, &importer->images.modules) {
        struct error *err =
            *module && (*module)->id ? etl_archive_unpack_symbols(archive, *module, stores) : NULL;
        if (err && !has_failed)
            trace_write_note(importer->writer, "some of the archive's symbols were not used: %s",
                             err->message);
        has_failed |= !succeeds(err);
    }
}

static struct error *add_symbols(struct trace_writer *writer, const struct etl_request *request,
                                 const struct text_vector *stores, int output_fd)
{
    CLEANUP(symbol_search_destroyp) struct symbol_search *wider = NULL;
    AUTO_VECTOR struct text_vector directories = {0};
    if (stores->count) {
        vector_for_each (directory, &request->symbols->directories)
            vector_push(&directories, *directory);
        vector_for_each (store, stores)
            vector_push(&directories, *store);
        struct symbol_options options = *request->symbols;
        options.directories = directories;
        TRY(symbol_search_create(&options, &wider));
    }
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(trace_reader_create(output_fd, "the new trace", &reader));
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    symbolize_append(take_pointer(reader), writer,
                     &(struct symbolize_request){wider ?: request->search,
                                                 .names_only = request->names_only,
                                                 .archive_folders = stores},
                     &outcome);
    return NULL;
}

// What an import still needs once the records are in the trace, and their memory has been freed.
struct conversion {
    struct archives archives;
    struct trace_writer *writer;
    bool has_frames;
};

static void conversion_deinit(struct conversion *conversion)
{
    trace_writer_destroyp(&conversion->writer);
    archives_deinit(&conversion->archives);
}

static struct error *convert_inputs(const struct etl_input *inputs, size_t count, int output_fd,
                                    const struct etl_request *request, struct conversion *ret)
{
    CLEANUP(importer_deinit) struct etl_importer importer = {0};
    vector_for_each (path, &request->manifests)
        TRY(read_manifest(&importer, *path));
    for (size_t i = 0; i < count; i++) {
        struct error *err = add_input(&importer.recording, inputs[i], &ret->archives);
        if (err)
            return count > 1 ? error_context(err, "%s", inputs[i].name) : err;
    }
    TRY(trace_writer_create(output_fd, 0, &ret->writer));
    importer.writer = importer.tasks.writer = importer.frames.stacks.writer = ret->writer;
    TRY(convert(&importer));

    vector_for_each (archive, &ret->archives.list)
        unpack_symbols(&importer, *archive, &ret->archives.stores);
    vector_for_each (note, &ret->archives.notes)
        trace_write_note(importer.writer, "%s", *note);
    write_summary(&importer);
    ret->has_frames = importer.frames.count;
    return NULL;
}

struct error *import_etl(const struct etl_input *inputs, size_t count, int output_fd,
                         const struct etl_request *request)
{
    CLEANUP(conversion_deinit) struct conversion conversion = {0};
    TRY(convert_inputs(inputs, count, output_fd, request, &conversion));
    struct trace_writer *writer = conversion.writer;
    if (conversion.has_frames && !trace_writer_failure(writer))
        TRY(add_symbols(writer, request, &conversion.archives.stores, output_fd));
    trace_writer_seal(writer);
    progress_end();
    int failure = trace_writer_failure(writer);
    return failure ? error_system(failure, "cannot write the trace") : NULL;
}
