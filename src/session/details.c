#include "session/details.h"

#include "import/symbolize/symbolize.h"
#include "session/recorder.h"
#include "trace_file/input_file.h"

struct binary_lookup {
    const struct recording *recording;
    const struct module_keys *keys;
};

static struct binary *recorded_binary(void *context, uint64_t module)
{
    const struct binary_lookup *binary_lookup = context;
    if (!binary_lookup->keys)
        return recording_binary(binary_lookup->recording, module);
    return module < binary_lookup->keys->count
               ? recording_binary_with_key(binary_lookup->recording,
                                           binary_lookup->keys->items[module])
               : NULL;
}

bool can_be_read_back(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

// The samples are already on disk, so a failure here cannot lose them.
void add_details(const struct recorder *recorder, const struct module_keys *keys, int fd,
                 struct trace_writer *writer)
{
    const struct recorder_options *options = &recorder->options;
    // A trace without stacks needs no lines, and may be gigabytes to read back.
    if (trace_writer_failure(writer) || !trace_writer_has_frames(writer) || !can_be_read_back(fd))
        return;
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    struct error *err = trace_reader_create(fd, "the trace", &reader);
    lseek(fd, 0, SEEK_END);
    if (err) {
        options->warn("no source lines were added: %s", err->message);
        error_destroy(err);
        return;
    }
    bool frugal = !options->symbols->directories.count && !options->symbols->use_debuginfod;
    struct symbolize_request request = {
        recorder->search, options->embed_source, frugal, .recorded_binary = recorded_binary,
        .context = &(struct binary_lookup){recorder->recording, keys}};
    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    symbolize_append(take_pointer(reader), writer, &request, &outcome);
    vector_for_each (remark, &outcome.model->remarks)
        trace_write_note(writer, "%s", *remark);
}
