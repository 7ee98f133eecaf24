#include "serve/exposition.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/text.h"
#include "counters/object.h"
#include "render/escape.h"
#include "serve/metric_name.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

// The metrics that one counter of an object makes.
struct family {
    enum metric_shape shape;
    double scale;
    const char *name;      // The name in the HELP and TYPE lines.
    const char *series[2]; // The names of the value's series, and of the base's or NULL.
    const char *path, *help;
    const char *object, *source; // NULL except for a system counter.
    bool has_aliases;
    struct buffer samples[2];
};

void exposition_deinit(struct exposition *exposition)
{
    vector_for_each (path, &exposition->total_paths)
        counter_path_deinit(path);
    vector_for_each (family, &exposition->families) {
        vector_deinit(&(*family)->samples[0]);
        vector_deinit(&(*family)->samples[1]);
    }
    vector_deinit(&exposition->total_paths);
    vector_deinit(&exposition->family_ids);
    vector_deinit(&exposition->name_owners);
    vector_deinit(&exposition->families);
    vector_deinit(&exposition->warnings);
    string_pool_deinit(&exposition->counter_keys);
    string_pool_deinit(&exposition->metric_names);
    arena_deinit(&exposition->arena);
}

struct error *exposition_add_path(struct exposition *exposition, const char *text)
{
    CLEANUP(counter_path_deinit) struct counter_path path = {0};
    TRY(counter_path_parse(text, &path));
    if (!path.instance || strcasecmp(path.instance, COUNTER_TOTAL) != 0)
        return NULL;
    free(take_pointer(path.computer));
    vector_push(&exposition->total_paths, path);
    path = (struct counter_path){0};
    return NULL;
}

// Prometheus takes nothing but UTF-8.
static void append_escaped(struct buffer *out, const char *text, bool is_quoted)
{
    while (*text) {
        const char *start = text;
        int32_t character = utf8_next(&text);
        if (character < 0)
            buffer_append_text(out, REPLACEMENT_CHARACTER);
        else if (character == '\n')
            buffer_append_text(out, "\\n");
        else if (character == '\\' || (character == '"' && is_quoted))
            buffer_append(out, (char[]){'\\', (char)character}, 2);
        else
            buffer_append(out, start, (size_t)(text - start));
    }
}

// PerfMon shows a few totals as they are, and one speed in bits, and nothing in them says so.
static struct counter_definition correct_definition(const struct counter *counter, double *scale)
{
    static const char *const totals[] = {
        "Connections Active",      "Connections Passive",        "Connection Failures",
        "Connections Reset",       "Packets Received Errors",    "Packets Received Discarded",
        "Packets Outbound Errors", "Packets Outbound Discarded",
    };
    struct counter_definition definition = *counter->definition;
    for (size_t i = 0; i < ARRAY_COUNT(totals) && !counter->is_application; i++)
        if (text_equal(definition.name, totals[i]))
            definition.formula = COUNTER_DELTA;
    if (!counter->is_application && text_equal(definition.name, "Current Bandwidth")) {
        definition.name = "Current Bandwidth Bytes/sec";
        *scale = 1.0 / CHAR_BIT;
    }
    return definition;
}

static struct family describe(const struct counter *counter, bool is_tagged, struct arena *arena)
{
    const struct counter_definition *definition = counter->definition;
    CLEANUP(metric_name_deinit) struct metric_name name;
    double scale = 1;
    struct counter_definition corrected = correct_definition(counter, &scale);
    metric_name_init(&name, counter->name.object, &corrected, is_tagged);
    bool is_counter = name.shape == METRIC_COUNTER || name.shape == METRIC_COUNTER_PAIR;
    struct family family = {name.shape, name.scale * scale};
    family.name = family.series[0] =
        arena_format(arena, "%s%s%s", name.stem, name.unit, is_counter ? "_total" : "");
    if (name.shape == METRIC_COUNTER_PAIR)
        family.series[1] = arena_format(arena, "%s_base%s_total", name.stem, name.unit);
    if (name.shape == METRIC_SUMMARY) {
        family.series[0] = arena_format(arena, "%s_sum", family.name);
        family.series[1] = arena_format(arena, "%s_count", family.name);
    }
    family.path = arena_format(arena, "\\%s\\%s", counter->name.object, definition->name);
    const char *description = definition->description ?: "";
    family.help =
        arena_format(arena, "%s %s%s%s",
                     definition->formula == COUNTER_INVERSE_TIMER ? "The time that is not"
                     : counter_is_cumulative(definition->formula) ? "The running total behind"
                                                                  : "The value of",
                     family.path, *description ? ": " : ".", description);
    if (!counter->is_application) {
        family.object = arena_copy_text(arena, counter->name.object);
        family.source = arena_copy_text(arena, definition->source);
    }
    return family;
}

static unsigned *owner_of(struct exposition *exposition, const char *name)
{
    return vector_slot(&exposition->name_owners, string_pool_id(&exposition->metric_names, name));
}

// The id of a family that has one of its names, or 0.
static unsigned find_rival(struct exposition *exposition, const struct family *family)
{
    return *owner_of(exposition, family->name) ?: *owner_of(exposition, family->series[0])
           ?: family->series[1] ? *owner_of(exposition, family->series[1]) : 0;
}

// Whether two families are the same metric, as Available Bytes and Available MBytes are once both
// are in bytes.
static bool is_alias(const struct family *a, const struct family *b)
{
    return a->source && b->source && text_equal(a->object, b->object) &&
           text_equal(a->source, b->source) && text_equal(a->name, b->name) && a->shape == b->shape;
}

// Returns the family's id.
static unsigned keep_family(struct exposition *exposition, const struct family *family)
{
    vector_push(&exposition->families, arena_copy(&exposition->arena, family, sizeof(*family)));
    unsigned id = (unsigned)exposition->families.count;
    *owner_of(exposition, family->name) = id;
    for (size_t i = 0; i < ARRAY_COUNT(family->series) && family->series[i]; i++)
        *owner_of(exposition, family->series[i]) = id;
    return id;
}

struct family *exposition_add_metric(struct exposition *exposition, const char *name,
                                     const char *help)
{
    enum metric_shape shape = text_ends_with(name, "_total") ? METRIC_COUNTER : METRIC_GAUGE;
    keep_family(exposition, &(struct family){shape, 1, name, {name}, "kerntide itself", help});
    return *vector_last(&exposition->families);
}

// Returns the new family's id, or 0 if every name that it could have is taken.
static unsigned add_family(struct exposition *exposition, const struct counter *counter)
{
    struct arena *arena = &exposition->arena;
    struct family family = describe(counter, false, arena);
    unsigned rival_id = find_rival(exposition, &family);
    if (rival_id) {
        struct family *rival = exposition->families.items[rival_id - 1];
        if (is_alias(rival, &family)) {
            rival->has_aliases = true;
            return rival_id;
        }
        family = describe(counter, true, arena);
        bool is_left_out = find_rival(exposition, &family);
        vector_push(&exposition->warnings,
                    arena_format(arena, "%s has the name %s, so %s is %s; rename one of them",
                                 rival->path, rival->name, family.path,
                                 is_left_out ? "left out" : family.name));
        if (is_left_out)
            return 0;
    }
    return keep_family(exposition, &family);
}

// `by_definition` holds for one collection, and spares most readings the lookup by name.
static struct family *find_family(struct exposition *exposition, struct id_map *by_definition,
                                  const struct counter *counter)
{
    const struct counter_definition *definition = counter->definition;
    uint32_t *key_id = id_map_slot(by_definition, 0, (uintptr_t)definition);
    if (!*key_id) {
        AUTO_FREE char *key =
            text_format("%d %d %zu %s%s", definition->formula, definition->unit,
                        strlen(definition->name), definition->name, counter->name.object);
        size_t known = exposition->counter_keys.texts.count;
        *key_id = string_pool_id(&exposition->counter_keys, key);
        if (*key_id > known)
            *vector_slot(&exposition->family_ids, *key_id) = add_family(exposition, counter);
    }
    unsigned id = exposition->family_ids.items[*key_id];
    return id ? exposition->families.items[id - 1] : NULL;
}

// Prometheus keeps the label `instance` for the address that it scrapes.
static void append_labels(struct buffer *out, const struct counter_reading *reading)
{
    const struct counter_name *name = &reading->counter->name;
    if (!name->instance)
        return;
    buffer_append_text(out, "{name=\"");
    append_escaped(out, name->instance, true);
    if (name->index)
        buffer_printf(out, "\",index=\"%u", name->index);
    if (reading->pid)
        buffer_printf(out, "\",pid=\"%u", reading->pid);
    buffer_append_text(out, "\"}");
}

// The shorter form if it reads back the same, so that 0.07 is not 0.070000000000000007.
static void append_sample(struct buffer *out, const char *series, struct bytes labels, double value)
{
    char number[32];
    if (fabs(value) < 0x1p53 && value == (double)(long long)value)
        snprintf(number, sizeof(number), " %lld\n", (long long)value);
    else if (snprintf(number, sizeof(number), " %.15g\n", value) && strtod(number, NULL) != value)
        snprintf(number, sizeof(number), " %.17g\n", value);
    buffer_append_text(out, series);
    buffer_append(out, labels.data, labels.size);
    buffer_append_text(out, number);
}

void exposition_put(struct family *metric, const char *labels, double value)
{
    append_sample(&metric->samples[0], metric->name, text_bytes(labels), value);
}

static bool has_sample(struct family *family, struct buffer *labels)
{
    AUTO_FREE char *start = text_format("%s%s ", family->series[0], buffer_text(labels));
    return strstr(buffer_text(&family->samples[0]), start);
}

static void add_reading(struct family *family, const struct counter_reading *reading,
                        struct buffer *labels)
{
    labels->count = 0;
    append_labels(labels, reading);
    bool is_ratio = family->shape == METRIC_RATIO;
    if ((is_ratio && !reading->has_value) || (family->has_aliases && has_sample(family, labels)))
        return;
    append_sample(&family->samples[0], family->series[0], buffer_bytes(labels),
                  is_ratio ? reading->raw / reading->base : reading->raw * family->scale);
    if (family->series[1])
        append_sample(&family->samples[1], family->series[1], buffer_bytes(labels), reading->base);
}

static void append_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s ", name);
    append_escaped(out, help, false);
    buffer_printf(out, "\n# TYPE %s %s\n", name, type);
}

static void write_family(struct family *family, struct buffer *out)
{
    static const char *const types[] = {
        [METRIC_GAUGE] = "gauge",     [METRIC_RATIO] = "gauge",
        [METRIC_COUNTER] = "counter", [METRIC_COUNTER_PAIR] = "counter",
        [METRIC_SUMMARY] = "summary",
    };
    if (!family->samples[0].count)
        return;
    append_heading(out, family->name, types[family->shape], family->help);
    buffer_append(out, family->samples[0].items, family->samples[0].count);
    if (family->shape == METRIC_COUNTER_PAIR) {
        AUTO_FREE char *help = text_format("The whole that %s is a share of.", family->path);
        append_heading(out, family->series[1], "counter", help);
    }
    buffer_append(out, family->samples[1].items, family->samples[1].count);
    family->samples[0].count = family->samples[1].count = 0;
}

static bool is_wanted(const struct exposition *exposition, const struct counter *counter)
{
    if (!counter->is_total)
        return true;
    vector_for_each (path, &exposition->total_paths)
        if (counter_path_matches(path, &counter->name))
            return true;
    return false;
}

void exposition_write(struct exposition *exposition, const struct counter_collection *collection,
                      struct buffer *out)
{
    CLEANUP(id_map_deinit) struct id_map by_definition = {0};
    AUTO_VECTOR struct buffer labels = {0};
    vector_for_each (reading, &collection->readings) {
        struct family *family = reading->has_raw && is_wanted(exposition, reading->counter)
                                    ? find_family(exposition, &by_definition, reading->counter)
                                    : NULL;
        if (family)
            add_reading(family, reading, &labels);
    }
    vector_for_each (family, &exposition->families)
        write_family(*family, out);
}
