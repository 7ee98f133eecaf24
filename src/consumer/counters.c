#include "base/memory.h"
#include "consumer/errors.h"
#include "counters/query.h"

struct kt_trace_counters {
    struct counter_query *query;
    const struct counter_collection *last;
    struct text_vector warnings;
    size_t given_warnings;
};

static struct error *start(struct kt_trace_counters *counters, const char *const *paths,
                           size_t path_count, unsigned flags)
{
    if (flags & ~(unsigned)KT_TRACE_COUNTERS_PATIENT)
        return error_usage("this version of libkerntide-trace does not know the flags %#x", flags);
    if (!path_count)
        return error_usage("no counter path was given");
    TRY(counter_query_create(paths, path_count, &(struct counter_query_options){.forgets = true},
                             &counters->query));
    kt_trace_counters_collect(counters);
    return flags & KT_TRACE_COUNTERS_PATIENT ? NULL : counter_query_check(counters->query);
}

struct kt_trace_error *kt_trace_counters_open(const char *const *paths, size_t path_count,
                                              unsigned flags, struct kt_trace_counters **ret)
{
    *ret = allocate(1, sizeof(**ret));
    struct error *err = start(*ret, paths, path_count, flags);
    if (err)
        kt_trace_counters_close(take_pointer(*ret));
    return public_error(err);
}

void kt_trace_counters_close(struct kt_trace_counters *counters)
{
    if (!counters)
        return;
    counter_query_destroyp(&counters->query);
    vector_deinit(&counters->warnings);
    free(counters);
}

size_t kt_trace_counters_collect(struct kt_trace_counters *counters)
{
    counters->last = counter_query_collect(counters->query);
    vector_for_each (warning, &counters->last->warnings)
        vector_push(&counters->warnings, *warning);
    return counters->last->readings.count;
}

// The public reading is the internal one under another name.
const struct kt_trace_reading *kt_trace_counters_reading(const struct kt_trace_counters *counters,
                                                         size_t index)
{
    if (index >= counters->last->readings.count)
        return NULL;
    return (const struct kt_trace_reading *)&counters->last->readings.items[index];
}

static const struct counter_reading *inside(const struct kt_trace_reading *reading)
{
    return (const struct counter_reading *)reading;
}

uint64_t kt_trace_counters_unix_ns(const struct kt_trace_counters *counters)
{
    return counters->last->wall_ns;
}

const char *kt_trace_counters_next_warning(struct kt_trace_counters *counters)
{
    if (counters->given_warnings == counters->warnings.count)
        return NULL;
    return counters->warnings.items[counters->given_warnings++];
}

const char *kt_trace_reading_path(const struct kt_trace_reading *reading)
{
    return inside(reading)->counter->path;
}

const char *kt_trace_reading_object(const struct kt_trace_reading *reading)
{
    return inside(reading)->counter->name.object;
}

const char *kt_trace_reading_instance(const struct kt_trace_reading *reading)
{
    return inside(reading)->counter->name.instance;
}

unsigned kt_trace_reading_instance_index(const struct kt_trace_reading *reading)
{
    return inside(reading)->counter->name.index;
}

const char *kt_trace_reading_counter(const struct kt_trace_reading *reading)
{
    return inside(reading)->counter->name.counter;
}

const char *kt_trace_reading_description(const struct kt_trace_reading *reading)
{
    return inside(reading)->counter->definition->description;
}

int kt_trace_reading_pid(const struct kt_trace_reading *reading)
{
    return (int)inside(reading)->pid ?: -1;
}

bool kt_trace_reading_value(const struct kt_trace_reading *reading, double *ret)
{
    *ret = inside(reading)->value;
    return inside(reading)->has_value;
}

bool kt_trace_reading_raw(const struct kt_trace_reading *reading, double *ret_value,
                          double *ret_base)
{
    *ret_value = inside(reading)->raw;
    *ret_base = inside(reading)->base;
    return inside(reading)->has_raw;
}
