#include "select/filter.h"

#include "base/numbers.h"
#include "model/unsampled_time.h"

const char *const mode_names[MODE_LIMIT] = {[MODE_USER] = "user",
                                            [MODE_KERNEL] = "kernel",
                                            [MODE_IDLE] = "idle",
                                            [MODE_NOT_SAMPLED] = NOT_SAMPLED_NAME};

void filter_deinit(struct filter *filter)
{
    vector_deinit(&filter->pids);
    vector_deinit(&filter->tids);
    vector_deinit(&filter->cpus);
    vector_deinit(&filter->modules);
}

unsigned filter_narrows(const struct filter *filter)
{
    return (filter->from_ns || filter->has_to ? NARROWS_TIME : 0) |
           (filter->pids.count ? NARROWS_PROCESSES : 0) |
           (filter->tids.count ? NARROWS_THREADS : 0) | (filter->cpus.count ? NARROWS_CPUS : 0) |
           (filter->modes ? NARROWS_MODES : 0) | (filter->modules.count ? NARROWS_MODULES : 0) |
           (filter->source ? NARROWS_SOURCES : 0);
}

static void describe_ids(const char *flag, const struct id_vector *ids, struct buffer *out)
{
    for (size_t i = 0; i < ids->count; i++)
        buffer_printf(out, "%s%u", i ? "," : flag, ids->items[i]);
}

void filter_describe(const struct filter *filter, struct buffer *out)
{
    if (filter->from_ns)
        buffer_printf(out, " --from %.10gs", seconds(filter->from_ns));
    if (filter->has_to)
        buffer_printf(out, " --to %.10gs", seconds(filter->to_ns));
    describe_ids(" --pid ", &filter->pids, out);
    describe_ids(" --tid ", &filter->tids, out);
    describe_ids(" --cpu ", &filter->cpus, out);
    for (unsigned mode = 0; mode < MODE_LIMIT; mode++)
        if (filter->modes >> mode & 1)
            buffer_printf(out, "%s%s", filter->modes % (1U << mode) ? "," : " --mode ",
                          mode_names[mode]);
    if (filter->source)
        buffer_printf(out, " --source %s", filter->source);
}
