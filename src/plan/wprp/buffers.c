// ETW gives a collector one pool of buffers, which in Memory mode is the trace. Here each CPU and
// each thread has a ring, and a trace in memory is apart from those.
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "plan/wprp/compile.h"

#define USUAL_BUFFER_SIZE_KIB 64
#define USUAL_MEMORY_SIZE (64 * MIB)
#define MIN_MEMORY_SIZE MIB
#define MAX_RING_SIZE (64 * MIB)

static uint64_t total_memory(void)
{
    return (uint64_t)get_phys_pages() * (uint64_t)getpagesize();
}

static struct error *read_value(const struct element *element, uint64_t most, uint64_t *ret)
{
    const char *value;
    TRY(element_required_text(element, "Value", &value));
    return element_number(element, "Value", 0, most, ret);
}

static struct error *read_share_of_memory(const struct element *buffers, uint64_t *ret)
{
    const char *value;
    double percent;
    TRY(element_required_text(buffers, "Value", &value));
    TRY(error_placed(parse_percent(value, &percent), buffers->place));
    if (percent > 100)
        return error_at(buffers->place, "%s percent of memory is out of range; give up to 100",
                        value);
    *ret = (uint64_t)(percent / 100 * (double)total_memory());
    return NULL;
}

static struct error *read_buffer_space(struct compiler *compiler, const struct element *collector,
                                       uint64_t *ret)
{
    const struct element *size = element_child(collector, "BufferSize");
    const struct element *buffers = element_child(collector, "Buffers");
    uint64_t size_kib = USUAL_BUFFER_SIZE_KIB, count = 0, space = 0, most_mib = UINT32_MAX,
             least_mib = 0;
    if (size) {
        omit_others(compiler, size, "Value", "");
        TRY(read_value(size, GIB / KIB, &size_kib));
    }
    if (!buffers)
        return NULL;
    omit_others(compiler, buffers,
                "Value PercentageOfTotalMemory MaximumBufferSpace MinimumBufferSpace", "");
    bool is_percentage = false;
    TRY(element_flag(buffers, "PercentageOfTotalMemory", &is_percentage));
    TRY(is_percentage ? read_share_of_memory(buffers, &space)
                      : read_value(buffers, UINT32_MAX, &count));
    TRY(element_number(buffers, "MaximumBufferSpace", 0, UINT32_MAX, &most_mib));
    TRY(element_number(buffers, "MinimumBufferSpace", 0, UINT32_MAX, &least_mib));
    space += count * size_kib * KIB;
    *ret = minimum(maximum(space, least_mib * MIB), (most_mib ?: UINT32_MAX) * MIB);
    return NULL;
}

static struct error *read_file_limit(struct compiler *compiler, const struct element *limit,
                                     struct collector *ret)
{
    static const char *const modes[] = {"Sequential", "Circular", "NewFile"};
    unsigned mode = FILE_SEQUENTIAL;
    uint64_t size_mib = 0;
    omit_others(compiler, limit, "Value FileMode", "");
    TRY(read_value(limit, UINT32_MAX, &size_mib));
    TRY(element_choice(limit, "FileMode", modes, ARRAY_COUNT(modes), &mode));
    ret->max_file_size = size_mib * MIB;
    ret->file_mode = mode;
    return NULL;
}

struct error *compile_buffers(struct compiler *compiler, const struct element *collector)
{
    const char *name = element_text(collector, "Name") ?: element_text(collector, "Id") ?: "";
    struct collector read = {arena_copy_text(&compiler->arena, name),
                             element_is(collector, "SystemCollector")};
    TRY(read_buffer_space(compiler, collector, &read.buffer_space));
    const struct element *limit = element_child(collector, "MaximumFileSize");
    if (limit)
        TRY(read_file_limit(compiler, limit, &read));
    // As in WPR, collectors with one name are merged, and there is only one system collector.
    vector_for_each (known, &compiler->collectors) {
        if (known->is_system != read.is_system || !(read.is_system || same_name(known->name, name)))
            continue;
        known->buffer_space = maximum(known->buffer_space, read.buffer_space);
        if (read.max_file_size > known->max_file_size) {
            known->max_file_size = read.max_file_size;
            known->file_mode = read.file_mode;
        }
        return NULL;
    }
    vector_push(&compiler->collectors, read);
    return NULL;
}

// Rings hold raw stacks, which ETW's buffers do not, so a profile only ever makes them larger.
static void size_rings(struct compiler *compiler)
{
    struct plan *plan = compiler->plan;
    vector_for_each (collector, &compiler->collectors) {
        uint64_t share = minimum(collector->buffer_space / (unsigned)get_nprocs(), MAX_RING_SIZE);
        uint64_t *least =
            collector->is_system ? &plan->least_cpu_ring_size : &plan->least_thread_ring_size;
        if (share && !plan->ring_size)
            *least = maximum(*least, UINT64_C(1) << (63 - __builtin_clzll(share)));
    }
}

// The collectors share one trace, so their limits add up only if each has one of the same kind.
// Returns 0 otherwise.
static uint64_t total_file_limit(const struct compiler *compiler, enum file_mode mode)
{
    uint64_t total = 0;
    vector_for_each (collector, &compiler->collectors) {
        if (!collector->max_file_size || collector->file_mode != mode)
            return 0;
        total += collector->max_file_size;
    }
    return total;
}

static uint64_t fit_in_memory(struct compiler *compiler, uint64_t size)
{
    uint64_t most = total_memory() / 2;
    if (size > most)
        remarks_warn(&compiler->plan->remarks,
                     "the profile would keep %s in memory, and gets %s, half of this machine's",
                     format_size(size).text, format_size(most).text);
    return maximum(minimum(size, most), MIN_MEMORY_SIZE);
}

static void omit_file_limits(struct compiler *compiler, const char *reason)
{
    vector_for_each (collector, &compiler->collectors)
        if (collector->max_file_size)
            omit(compiler, OMITTED_SETTING, "setting", "MaximumFileSize", reason);
}

uint64_t finish_buffers(struct compiler *compiler, enum logging_mode mode, uint64_t circular_size)
{
    struct plan *plan = compiler->plan;
    bool only_memory = compiler->has_memory_profile && !compiler->has_file_profile;
    if (mode == LOGGING_MEMORY || (mode == LOGGING_UNSAID && only_memory && !plan->max_size)) {
        uint64_t total = 0;
        vector_for_each (collector, &compiler->collectors)
            total += collector->buffer_space ?: USUAL_MEMORY_SIZE;
        omit_file_limits(compiler, "the trace is kept in memory");
        return circular_size ?: fit_in_memory(compiler, total ?: USUAL_MEMORY_SIZE);
    }
    size_rings(compiler);
    if (plan->max_size || circular_size)
        return circular_size;
    if (total_file_limit(compiler, FILE_CIRCULAR))
        return fit_in_memory(compiler, total_file_limit(compiler, FILE_CIRCULAR));
    plan->max_size = total_file_limit(compiler, FILE_SEQUENTIAL);
    if (!plan->max_size)
        omit_file_limits(compiler, "collectors share one trace, so each needs a limit, all "
                                   "Sequential or all Circular; or give --max-size");
    return 0;
}
