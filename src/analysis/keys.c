#include "analysis/keys.h"

#include "base/parse.h"
#include "base/text.h"

#define MIN_BUCKET_SIZE 4
#define MAX_BUCKET_SIZE GIB

// clang-format off
static const struct key keys[] = {
    {"process", COLUMN_TEXT, BASIS_THREAD, SAMPLE_PROCESS, SAMPLE_PID,
     {"pid", COLUMN_ID, COLUMN_LABEL}},
    {"command", COLUMN_TEXT, BASIS_THREAD, SAMPLE_PROCESS},
    {"service", COLUMN_TEXT, BASIS_THREAD, SAMPLE_SERVICE},
    {"thread", COLUMN_TEXT, BASIS_THREAD, SAMPLE_THREAD, SAMPLE_TID,
     {"tid", COLUMN_ID, COLUMN_LABEL}},
    {"cpu", COLUMN_ID, BASIS_CPU, SAMPLE_CPU},
    {"mode", COLUMN_TEXT, BASIS_MODE, SAMPLE_MODE},
    {"source", COLUMN_TEXT, BASIS_SOURCE, SAMPLE_SOURCE},
    {"module", COLUMN_TEXT, BASIS_FRAME, SAMPLE_MODULE},
    {"function", COLUMN_TEXT, BASIS_FRAME, SAMPLE_FUNCTION},
    {"line", COLUMN_TEXT, BASIS_FRAME, SAMPLE_LINE, SAMPLE_FILE,
     {"file", COLUMN_TEXT, COLUMN_HIDDEN}},
    {"bucket", COLUMN_ADDRESS, BASIS_FRAME, SAMPLE_ADDRESS},
};
// clang-format on

static const char *line_name(const struct key_context *context, size_t sample)
{
    const struct model *model = context->model;
    struct model_location place = model_innermost(model, model_sample_frame(model, sample));
    if (place.file)
        return arena_format(context->arena, "%s:%u", model->files.items[place.file].name,
                            place.line);
    return model->samples.mode[sample] == MODE_NOT_SAMPLED
               ? sample_cell(model, sample, SAMPLE_FUNCTION).text
               : UNKNOWN_NAME;
}

struct cell key_cell(const struct key *key, const struct key_context *context, size_t sample)
{
    if (key->column == SAMPLE_LINE)
        return text_cell(line_name(context, sample));
    bool is_inlined = key->column == SAMPLE_FUNCTION && context->grouping->innermost_inline;
    struct cell cell =
        sample_cell(context->model, sample, is_inlined ? SAMPLE_INNERMOST_FUNCTION : key->column);
    if (key->column == SAMPLE_ADDRESS)
        cell.integer &= ~((context->grouping->bucket_size ?: DEFAULT_BUCKET_SIZE) - 1);
    return cell;
}

struct key_value key_value(const struct key *key, const struct key_context *context, size_t sample)
{
    const struct model *model = context->model;
    if (key->column == SAMPLE_LINE) {
        struct cell line = sample_cell(model, sample, SAMPLE_LINE);
        return (struct key_value){line.present ? (uint32_t)line.integer
                                               : model->samples.mode[sample] == MODE_NOT_SAMPLED,
                                  (uintptr_t)sample_cell(model, sample, SAMPLE_FILE).text};
    }
    struct cell cell = key_cell(key, context, sample);
    uint64_t namesake = key->column == SAMPLE_ADDRESS ? model_sample_frame(model, sample)->module
                        : key->detail_column.name ? sample_cell(model, sample, key->detail).integer
                                                  : cell.present;
    return (struct key_value){(uint32_t)namesake,
                              key->type == COLUMN_TEXT ? (uintptr_t)cell.text : cell.integer};
}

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
