// DPCs and interrupt service routines. Each is logged as it returns, with the time of its entry, so
// whatever interrupted it has been logged already.
#include <inttypes.h>

#include "import/etl/importer.h"

#define MAX_REMEMBERED_RUNS 4096

// The handler takes its frame's name, once symbolizing has named the frame.
static uint32_t find_handler(struct etl_importer *importer, uint64_t routine,
                             enum handler_role role, uint32_t vector)
{
    uint32_t frame = frame_at(importer, NULL, routine);
    size_t known = importer->handlers.count;
    uint32_t id = id_map_number(&importer->handlers, frame, (uint64_t)role << 32 | vector);
    if (id <= known)
        return id;
    const struct range *range = range_map_find(&importer->images.kernel_space, routine);
    struct trace_module *module = range ? range->object : NULL;
    AUTO_FREE char *name =
        module ? text_format("%s+0x%" PRIx64, path_base_name(module->path), routine - range->value)
               : text_copy("[unknown]");
    trace_write(importer->writer, TRACE_HANDLERS,
                &(struct trace_handler){id, role, vector, module ? module_id(importer, module) : 0,
                                        name, frame});
    return id;
}

// Replaces the runs that were nested in `run` with it, and returns their total time.
static uint64_t enclose(struct imported_cpu *cpu, struct finished_handler run)
{
    uint64_t nested_ns = 0;
    for (; cpu->handlers.count; cpu->handlers.count--) {
        const struct finished_handler *last = vector_last(&cpu->handlers);
        if (last->start_ns < run.start_ns)
            break;
        nested_ns += last->duration_ns;
    }
    if (cpu->handlers.count == MAX_REMEMBERED_RUNS) {
        cpu->handlers.count /= 2;
        memcpy(cpu->handlers.items, cpu->handlers.items + cpu->handlers.count,
               cpu->handlers.count * sizeof(run));
    }
    vector_push(&cpu->handlers, run);
    return minimum(nested_ns, run.duration_ns);
}

bool import_handler_run(struct etl_importer *importer, struct due_record due)
{
    const struct etl_record *record = due.record;
    bool is_interrupt = record->id == KERNEL_INTERRUPT || record->id == KERNEL_MESSAGE_INTERRUPT;
    struct cursor cursor = cursor_over(record->payload);
    int64_t start_ns =
        etl_clock_time_ns(record_clock(&importer->recording, record), cursor_u64(&cursor));
    uint64_t routine = cursor_pointer(&cursor, record);
    bool was_handled = !is_interrupt || cursor_integer(&cursor, 1);
    uint32_t vector = is_interrupt ? (uint32_t)cursor_integer(&cursor, 2) : 0;
    if (cursor.overrun)
        return false;
    struct finished_handler run = {minimum((uint64_t)maximum(start_ns, 0), due.time_ns)};
    run.duration_ns = due.time_ns - run.start_ns;
    struct imported_cpu *cpu = vector_slot(&importer->cpus, record->cpu);
    uint64_t nested_ns = enclose(cpu, run);
    cpu->activity.interrupts += is_interrupt;
    trace_write(
        importer->writer, TRACE_INTERRUPTS,
        &(struct trace_interrupt){
            run.start_ns, record->cpu,
            find_handler(importer, routine, is_interrupt ? ROLE_DEVICE : ROLE_CALLBACK, vector),
            run.duration_ns - nested_ns, nested_ns, !was_handled});
    *(is_interrupt ? &importer->counts.interrupts : &importer->counts.dpcs) += 1;
    importer->last_measured_ns = due.time_ns;
    return true;
}
