#include "analysis/keys.h"

#include "base/parse.h"
#include "base/text.h"

#define MIN_BUCKET_SIZE 4
#define MAX_BUCKET_SIZE GIB

static const struct model_thread *thread_of(const struct key_context *context, size_t sample)
{
    return &context->model->threads.items[context->model->samples.thread[sample]];
}

static const struct model_process *process_of(const struct key_context *context, size_t sample)
{
    return &context->model->processes.items[thread_of(context, sample)->process];
}

static const struct model_frame *frame_of(const struct key_context *context, size_t sample)
{
    return model_sample_frame(context->model, sample);
}

static struct key_value name_and_number(const char *name, uint32_t number)
{
    return (struct key_value){number, (uintptr_t)name};
}

// Defines NAME_value and put_NAME for a key that is one name, which NAME_name gives.
#define NAME_KEY(name)                                                                             \
    static struct key_value name##_value(const struct key_context *context, size_t sample)         \
    {                                                                                              \
        return name_and_number(name##_name(context, sample), 0);                                   \
    }                                                                                              \
    static void put_##name(const struct key_context *context, size_t sample)                       \
    {                                                                                              \
        table_put_text(context->table, name##_name(context, sample));                              \
    }

static const char *command_name(const struct key_context *context, size_t sample)
{
    return process_of(context, sample)->name;
}

static const char *service_name(const struct key_context *context, size_t sample)
{
    return process_of(context, sample)->service;
}

static const char *mode_name(const struct key_context *context, size_t sample)
{
    return mode_names[context->model->samples.mode[sample]];
}

static const char *source_name(const struct key_context *context, size_t sample)
{
    return context->model->sources.items[context->model->samples.source[sample]].name;
}

static const char *module_name(const struct key_context *context, size_t sample)
{
    return context->model->modules.items[frame_of(context, sample)->module].name;
}

static const char *function_name(const struct key_context *context, size_t sample)
{
    const struct model_frame *frame = frame_of(context, sample);
    uint32_t inlined =
        context->grouping->innermost_inline ? model_innermost(context->model, frame).function : 0;
    return context->model->functions.items[inlined ?: frame->function].name;
}

NAME_KEY(command)
NAME_KEY(service)
NAME_KEY(mode)
NAME_KEY(source)
NAME_KEY(module)
NAME_KEY(function)

static struct key_value process_value(const struct key_context *context, size_t sample)
{
    return name_and_number(process_of(context, sample)->name, process_of(context, sample)->pid);
}

static void put_process(const struct key_context *context, size_t sample)
{
    table_put_text(context->table, process_of(context, sample)->name);
    table_put_integer(context->table, process_of(context, sample)->pid);
}

static const char *thread_name(const struct key_context *context, size_t sample)
{
    return thread_of(context, sample)->name;
}

static struct key_value thread_value(const struct key_context *context, size_t sample)
{
    return name_and_number(thread_of(context, sample)->name, thread_of(context, sample)->tid);
}

static void put_thread(const struct key_context *context, size_t sample)
{
    table_put_text(context->table, thread_of(context, sample)->name);
    table_put_integer(context->table, thread_of(context, sample)->tid);
}

static struct key_value cpu_value(const struct key_context *context, size_t sample)
{
    return (struct key_value){.narrow = context->model->samples.cpu[sample]};
}

static void put_cpu(const struct key_context *context, size_t sample)
{
    if (context->model->samples.cpu[sample] == SAMPLE_NO_CPU)
        table_put_null(context->table);
    else
        table_put_integer(context->table, context->model->samples.cpu[sample]);
}

static bool is_not_sampled(const struct key_context *context, size_t sample)
{
    return context->model->samples.mode[sample] == MODE_NOT_SAMPLED;
}

static struct key_value line_value(const struct key_context *context, size_t sample)
{
    struct model_location location = model_innermost(context->model, frame_of(context, sample));
    return name_and_number(context->model->files.items[location.file].path,
                           location.file ? location.line : is_not_sampled(context, sample));
}

static const char *line_name(const struct key_context *context, size_t sample)
{
    struct model_location location = model_innermost(context->model, frame_of(context, sample));
    const char *file = context->model->files.items[location.file].name;
    return location.file ? arena_format(context->arena, "%s:%u", file, location.line)
           : is_not_sampled(context, sample) ? function_name(context, sample)
                                             : UNKNOWN_NAME;
}

static void put_line(const struct key_context *context, size_t sample)
{
    uint32_t file = model_innermost(context->model, frame_of(context, sample)).file;
    table_put_text(context->table, line_name(context, sample));
    table_put_text(context->table, context->model->files.items[file].path);
}

static struct key_value bucket_value(const struct key_context *context, size_t sample)
{
    const struct model_frame *frame = frame_of(context, sample);
    uint64_t size = context->grouping->bucket_size ?: DEFAULT_BUCKET_SIZE;
    return (struct key_value){frame->module, frame->address & ~(size - 1)};
}

static void put_bucket(const struct key_context *context, size_t sample)
{
    table_put_integer(context->table, bucket_value(context, sample).wide);
}

// clang-format off
#define LABEL(name) {name, COLUMN_TEXT, COLUMN_LABEL}
#define NUMBER(name) {name, COLUMN_ID, COLUMN_LABEL}
#define NAMED(name, basis) {#name, basis, {LABEL(#name)}, name##_value, put_##name, name##_name}

static const struct key keys[] = {
    {"process", BASIS_THREAD, {LABEL("process"), NUMBER("pid")},
     process_value, put_process, command_name},
    NAMED(command, BASIS_THREAD),
    NAMED(service, BASIS_THREAD),
    {"thread", BASIS_THREAD, {LABEL("thread"), NUMBER("tid")},
     thread_value, put_thread, thread_name},
    {"cpu", BASIS_CPU, {NUMBER("cpu")}, cpu_value, put_cpu},
    NAMED(mode, BASIS_MODE),
    NAMED(source, BASIS_SOURCE),
    NAMED(module, BASIS_FRAME),
    NAMED(function, BASIS_FRAME),
    {"line", BASIS_FRAME, {LABEL("line"), {"file", COLUMN_TEXT, COLUMN_HIDDEN}},
     line_value, put_line, line_name},
    {"bucket", BASIS_FRAME, {{"bucket", COLUMN_ADDRESS, COLUMN_LABEL}}, bucket_value, put_bucket},
};
// clang-format on

struct grouping grouping_copy(const struct grouping *grouping)
{
    struct grouping copy = *grouping;
    copy.keys = (struct key_vector){0};
    vector_for_each (key, &grouping->keys)
        vector_push(&copy.keys, *key);
    return copy;
}

void grouping_deinit(struct grouping *grouping)
{
    vector_deinit(&grouping->keys);
}

bool grouping_has_key(const struct grouping *grouping, const char *name)
{
    vector_for_each (key, &grouping->keys)
        if (text_equal((*key)->name, name))
            return true;
    return false;
}

struct error *grouping_add_keys(struct grouping *grouping, const char *list)
{
    const char *names[ARRAY_COUNT(keys)];
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        names[i] = keys[i].name;
    AUTO_FREE char *copy = text_copy(list);
    char *rest = copy;
    for (const char *name; (name = strsep(&rest, ","));) {
        unsigned index;
        TRY(parse_choice(name + strspn(name, " "), names, ARRAY_COUNT(keys), &index));
        if (!grouping_has_key(grouping, names[index]))
            vector_push(&grouping->keys, &keys[index]);
    }
    return NULL;
}

void grouping_set_keys(struct grouping *grouping, const char *list)
{
    if (grouping_add_keys(grouping, list))
        abort();
}

void grouping_require_key(struct grouping *grouping, const char *name)
{
    if (grouping_has_key(grouping, name))
        return;
    struct key_vector rest = grouping->keys;
    grouping->keys = (struct key_vector){0};
    grouping_set_keys(grouping, name);
    vector_for_each (key, &rest)
        vector_push(&grouping->keys, *key);
    vector_deinit(&rest);
}

struct error *parse_bucket_size(const char *text, uint64_t *ret)
{
    uint64_t size = 0;
    error_destroy(parse_size(text, &size));
    if (size < MIN_BUCKET_SIZE || size > MAX_BUCKET_SIZE || size & (size - 1))
        return error_usage("'%s' is not a bucket size; give a power of two in bytes: 4, 8, 16, 32, "
                           "64 and so on, up to 1G",
                           text);
    *ret = size;
    return NULL;
}
