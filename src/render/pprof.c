#include "render/pprof.h"

#include <libdeflate.h>

#include "analysis/call_tree.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/stack_frames.h"
#include "render/container_name.h"
#include "render/escape.h"
#include "render/protobuf.h"

#define GZIP_LEVEL 6
#define FAST_GZIP_LEVEL 1
// Each module is given an address range of its own, this large.
#define MODULE_ADDRESS_BITS 40

// Field numbers, from profile.proto.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE
};
enum {
    TYPE_NAME = 1,
    TYPE_UNIT
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT,
    LABEL_NUMBER
};
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINED
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE
};
enum {
    LINE_FUNCTION = 1,
    LINE_NUMBER
};
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_FILE = 4
};

struct pprof {
    const struct model *model;
    bool with_inlined;
    struct buffer profile, text;
    struct buffer sample, numbers, location, line; // Empty between uses.
    struct string_pool strings;
    struct id_map mappings, functions;
    uint32_t *locations; // By frame, with one more for what could not be unwound.
    uint32_t location_count;
    struct buffer *labels;    // By thread.
    struct id_vector sources; // The sources that get a value, in order.
};

// Samples that differ only in their times.
struct merged_sample {
    uint32_t first;
    struct weight weight;
};

// Returns the index in the string table. Strings are escaped, since they must be valid UTF-8 and
// readers print them as they are.
static uint64_t string(struct pprof *pprof, const char *raw)
{
    pprof->text.count = 0;
    escape_for_terminal(&pprof->text, raw ?: "");
    return string_pool_id(&pprof->strings, buffer_text(&pprof->text)) - 1;
}

static void add_type(struct pprof *pprof, unsigned field, const char *name, const char *unit)
{
    AUTO_VECTOR struct buffer type = {0};
    protobuf_number(&type, TYPE_NAME, string(pprof, name));
    protobuf_number(&type, TYPE_UNIT, string(pprof, unit));
    protobuf_take(&pprof->profile, field, &type);
}

// "cpu" in nanoseconds is the name that stores of profiles look for.
static void add_types(struct pprof *pprof, const struct selection *selection)
{
    const struct model *model = pprof->model;
    // A profile store indexes by sample type, so a profile without samples needs its types too.
    uint32_t main_source = selection_main_source(selection) ?: selection->source;
    if (!selection->samples.count && main_source)
        vector_push(&pprof->sources, main_source);
    vector_for_each (sample, &selection->samples)
        if (!id_vector_contains(&pprof->sources, model->samples.source[*sample]))
            vector_push(&pprof->sources, model->samples.source[*sample]);
    add_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
    vector_for_each (id, &pprof->sources) {
        const struct model_source *source = &model->sources.items[*id];
        const char *name = source->is_timer && source->kind == KIND_SAMPLES && *id == main_source
                               ? "cpu"
                               : source->name;
        const char *unit = source->is_timer ? "nanoseconds" : "count";
        add_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
        if (*id != main_source)
            continue;
        add_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
        protobuf_number(&pprof->profile, PROFILE_PERIOD, source->period ?: 1);
        protobuf_number(&pprof->profile, PROFILE_DEFAULT_TYPE, string(pprof, name));
    }
}

// The flags tell readers that there is nothing left to look up in the binary.
static uint64_t mapping_id(struct pprof *pprof, uint32_t index)
{
    size_t known = pprof->mappings.count;
    uint64_t id = id_map_number(&pprof->mappings, 0, index);
    if (id <= known)
        return id;
    const struct model_module *module = &pprof->model->modules.items[index];
    AUTO_VECTOR struct buffer mapping = {0};
    protobuf_number(&mapping, MAPPING_ID, id);
    protobuf_number(&mapping, MAPPING_START, id << MODULE_ADDRESS_BITS);
    protobuf_number(&mapping, MAPPING_LIMIT, (id + 1) << MODULE_ADDRESS_BITS);
    protobuf_number(&mapping, MAPPING_FILE, string(pprof, module->path ?: module->name));
    protobuf_number(&mapping, MAPPING_BUILD_ID,
                    string(pprof, format_hex(module->build_id.data, module->build_id.size).text));
    protobuf_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
    for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINED; field++)
        protobuf_number(&mapping, field, (module->flags & MODULE_HAS_LINES) != 0);
    protobuf_take(&pprof->profile, PROFILE_MAPPING, &mapping);
    return id;
}

// Without a system name, pprof leaves the name alone instead of simplifying it.
static void add_line(struct pprof *pprof, struct buffer *location, const char *name,
                     const char *file, uint32_t line)
{
    struct buffer *part = &pprof->line;
    uint64_t name_index = string(pprof, name), file_index = string(pprof, file);
    size_t known = pprof->functions.count;
    uint64_t id = id_map_number(&pprof->functions, (uint32_t)file_index, name_index);
    if (id > known) {
        protobuf_number(part, FUNCTION_ID, id);
        protobuf_number(part, FUNCTION_NAME, name_index);
        protobuf_number(part, FUNCTION_FILE, file_index);
        protobuf_take(&pprof->profile, PROFILE_FUNCTION, part);
    }
    protobuf_number(part, LINE_FUNCTION, id);
    protobuf_number(part, LINE_NUMBER, line);
    protobuf_take(location, LOCATION_LINE, part);
}

static void describe_frame(struct pprof *pprof, uint32_t id, struct buffer *location)
{
    const struct model_frame *frame = &pprof->model->frames.items[id];
    uint64_t mapping = mapping_id(pprof, frame->module);
    protobuf_number(location, LOCATION_MAPPING, mapping);
    protobuf_number(location, LOCATION_ADDRESS,
                    mapping << MODULE_ADDRESS_BITS |
                        (frame->address & ((UINT64_C(1) << MODULE_ADDRESS_BITS) - 1)));
    AUTO_VECTOR struct stack_frames calls = {0};
    model_add_calls(pprof->model, id, &calls);
    vector_for_each (call, &calls)
        if (pprof->with_inlined || !call->is_inlined)
            add_line(pprof, location, call->own_name, call->file, call->line);
}

// The frame after the model's last stands for what could not be unwound.
static uint32_t add_location(struct pprof *pprof, size_t frame)
{
    struct buffer *location = &pprof->location;
    protobuf_number(location, LOCATION_ID, ++pprof->location_count);
    if (frame < pprof->model->frames.count)
        describe_frame(pprof, (uint32_t)frame, location);
    else
        add_line(pprof, location, TRUNCATED_NAME, NULL, 0);
    protobuf_take(&pprof->profile, PROFILE_LOCATION, location);
    return pprof->locations[frame] = pprof->location_count;
}

static uint32_t location_id(struct pprof *pprof, size_t frame)
{
    return pprof->locations[frame] ?: add_location(pprof, frame);
}

static void add_label(struct pprof *pprof, struct buffer *sample, const char *key, unsigned field,
                      uint64_t value)
{
    AUTO_VECTOR struct buffer label = {0};
    protobuf_number(&label, LABEL_KEY, string(pprof, key));
    protobuf_number(&label, field, value);
    protobuf_take(sample, SAMPLE_LABEL, &label);
}

static void add_cgroup_labels(struct pprof *pprof, struct buffer *labels,
                              const struct model_process *process)
{
    add_label(pprof, labels, "service", LABEL_TEXT, string(pprof, process->service));
    AUTO_FREE char *container = container_name(process->cgroup);
    if (container)
        add_label(pprof, labels, "container", LABEL_TEXT, string(pprof, container));
}

static struct bytes labels_of(struct pprof *pprof, uint32_t thread_id)
{
    struct buffer *labels = &pprof->labels[thread_id];
    const struct model_thread *thread = &pprof->model->threads.items[thread_id];
    const struct model_process *process = &pprof->model->processes.items[thread->process];
    if (!labels->count) {
        add_label(pprof, labels, "process", LABEL_TEXT, string(pprof, process->name));
        add_label(pprof, labels, "thread", LABEL_TEXT, string(pprof, thread->name));
        add_label(pprof, labels, "pid", LABEL_NUMBER, process->pid);
        add_label(pprof, labels, "tid", LABEL_NUMBER, thread->tid);
        if (process->cgroup && *process->cgroup == '/')
            add_cgroup_labels(pprof, labels, process);
    }
    return buffer_bytes(labels);
}

static void add_sample(struct pprof *pprof, struct merged_sample merged)
{
    const struct model *model = pprof->model;
    struct buffer *sample = &pprof->sample, *numbers = &pprof->numbers;
    uint32_t stack = model->samples.stack[merged.first];
    do {
        buffer_append_varint(numbers, location_id(pprof, model->stacks.items[stack].frame));
        stack = model->stacks.items[stack].parent;
    } while (stack);
    if (model->samples.ending[merged.first] != STACK_COMPLETE)
        buffer_append_varint(numbers, location_id(pprof, model->frames.count));
    protobuf_take(sample, SAMPLE_LOCATIONS, numbers);

    buffer_append_varint(numbers, merged.weight.samples);
    vector_for_each (source, &pprof->sources)
        buffer_append_varint(
            numbers, *source == model->samples.source[merged.first] ? merged.weight.value : 0);
    protobuf_take(sample, SAMPLE_VALUES, numbers);

    struct bytes labels = labels_of(pprof, model->samples.thread[merged.first]);
    buffer_append(sample, labels.data, labels.size);
    protobuf_take(&pprof->profile, PROFILE_SAMPLE, sample);
}

static void add_samples(struct pprof *pprof, const struct selection *selection)
{
    const struct model_samples *samples = &pprof->model->samples;
    CLEANUP(id_map_deinit) struct id_map numbers = {0};
    AUTO_VECTOR VECTOR(struct merged_sample) merged = {0};
    vector_for_each (sample, &selection->samples) {
        uint64_t key = (uint64_t)samples->thread[*sample] << 32 |
                       (uint64_t)samples->source[*sample] << 1 |
                       (samples->ending[*sample] == STACK_COMPLETE);
        struct merged_sample *entry =
            vector_slot(&merged, id_map_number(&numbers, samples->stack[*sample], key) - 1);
        entry->first = *sample;
        weight_add(&entry->weight, sample_weight(pprof->model, *sample));
    }
    vector_for_each (entry, &merged)
        add_sample(pprof, *entry);
}

// Readers take the first mapping for the program, and name the profile after it.
static void add_main_mapping(struct pprof *pprof, const struct selection *selection)
{
    const struct model *model = pprof->model;
    AUTO_FREE uint64_t *counts = allocate(model->modules.count, sizeof(*counts));
    uint32_t best = 0;
    vector_for_each (sample, &selection->samples) {
        uint32_t module = model_sample_frame(model, *sample)->module;
        if (++counts[module] > counts[best])
            best = module;
    }
    mapping_id(pprof, best);
}

static void append_gzipped(struct buffer *out, struct bytes bytes, int level)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor)
        out_of_memory(MIB);
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes.size);
    char *packed = buffer_room(out, room);
    out->count += libdeflate_gzip_compress(compressor, bytes.data, bytes.size, packed, room);
    libdeflate_free_compressor(compressor);
}

void pprof_encode(const struct selection *selection, struct pprof_options options,
                  struct buffer *out)
{
    const struct model *model = selection->model;
    struct pprof pprof = {model, options.with_inlined};
    pprof.locations = allocate(model->frames.count + 1, sizeof(*pprof.locations));
    pprof.labels = allocate(model->threads.count, sizeof(*pprof.labels));
    string(&pprof, "");
    add_types(&pprof, selection);
    add_main_mapping(&pprof, selection);
    add_samples(&pprof, selection);
    // A store divides by the duration, so that is the time that was selected.
    uint64_t start_unix_ns = model_number_property(model, "start_unix_ns", 0);
    uint64_t to_ns = minimum(selection->to_ns, model->duration_ns);
    uint64_t from_ns = minimum(selection->from_ns, to_ns);
    protobuf_number(&pprof.profile, PROFILE_TIME, start_unix_ns ? start_unix_ns + from_ns : 0);
    protobuf_number(&pprof.profile, PROFILE_DURATION, to_ns - from_ns);
    protobuf_number(&pprof.profile, PROFILE_COMMENT,
                    string(&pprof, model_property(model, "target")));
    vector_for_each (comment, &options.comments)
        protobuf_number(&pprof.profile, PROFILE_COMMENT, string(&pprof, *comment));
    vector_for_each (text, &pprof.strings.texts)
        protobuf_bytes(&pprof.profile, PROFILE_STRING,
                       (struct bytes){(const uint8_t *)*text, strlen(*text)});
    append_gzipped(out, buffer_bytes(&pprof.profile),
                   options.compresses_fast ? FAST_GZIP_LEVEL : GZIP_LEVEL);

    vector_deinit(&pprof.profile);
    vector_deinit(&pprof.text);
    vector_deinit(&pprof.sample);
    vector_deinit(&pprof.numbers);
    vector_deinit(&pprof.location);
    vector_deinit(&pprof.line);
    string_pool_deinit(&pprof.strings);
    id_map_deinit(&pprof.mappings);
    free(pprof.locations);
    for (size_t id = 0; id < model->threads.count; id++)
        vector_deinit(&pprof.labels[id]);
    free(pprof.labels);
    id_map_deinit(&pprof.functions);
    vector_deinit(&pprof.sources);
}

void render_pprof(const struct selection *selection, bool with_inlined, FILE *out)
{
    AUTO_VECTOR struct buffer profile = {0};
    pprof_encode(selection, (struct pprof_options){with_inlined}, &profile);
    fwrite(profile.items, 1, profile.count, out);
}
