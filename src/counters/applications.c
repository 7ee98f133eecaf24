#include "counters/applications.h"

#include <kerntide/counter.h>

#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "os/clock.h"
#include "system/processes.h"
#include "system/published/program_counters.h"
#include "system/published/program_scan.h"

struct member {
    size_t counter; // The counter's index in its object.
    uint64_t value, base;
};

struct instance {
    struct counter_instance description;
    VECTOR(struct member) members;
};

struct object {
    const char *name;
    VECTOR(struct counter_definition) counters;
    VECTOR(struct instance) instances;
    const char *problem;
};

// Everything in this struct is rebuilt for each collection.
struct snapshot {
    struct arena arena;
    struct string_pool names;
    struct id_map object_ids, counter_ids, instance_ids;
    VECTOR(struct object) objects;
    VECTOR(struct counter_object) listed;
};

struct applications {
    struct program_scan scan;
    struct snapshot snapshot;
};

static void snapshot_clear(struct snapshot *snapshot)
{
    vector_for_each (object, &snapshot->objects) {
        vector_for_each (instance, &object->instances)
            vector_deinit(&instance->members);
        vector_deinit(&object->instances);
        vector_deinit(&object->counters);
    }
    vector_deinit(&snapshot->objects);
    vector_deinit(&snapshot->listed);
    id_map_deinit(&snapshot->object_ids);
    id_map_deinit(&snapshot->counter_ids);
    id_map_deinit(&snapshot->instance_ids);
    string_pool_deinit(&snapshot->names);
    arena_deinit(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}

// Paths ignore letter case, so objects or counters whose names differ only in case are merged.
static uint32_t name_id(struct snapshot *snapshot, const char *name)
{
    AUTO_FREE char *folded = text_to_lower_case(text_copy(name));
    return string_pool_id(&snapshot->names, folded);
}

static struct counter_definition define(const struct program_counter *counter)
{
    static const enum counter_formula formulas[] = {
        [KT_COUNTER_RAW] = COUNTER_RAW,         [KT_COUNTER_DELTA] = COUNTER_DELTA,
        [KT_COUNTER_RATE] = COUNTER_RATE,       [KT_COUNTER_FRACTION] = COUNTER_FRACTION,
        [KT_COUNTER_AVERAGE] = COUNTER_AVERAGE, [KT_COUNTER_AVERAGE_TIMER] = COUNTER_AVERAGE_TIMER,
        [KT_COUNTER_ELAPSED] = COUNTER_ELAPSED,
    };
    enum counter_formula formula = formulas[counter->type & ~KT_COUNTER_BYTES];
    bool is_time = formula == COUNTER_AVERAGE_TIMER || formula == COUNTER_ELAPSED;
    enum counter_unit unit =
        counter->type & KT_COUNTER_BYTES ? COUNTER_UNIT_BYTES : COUNTER_UNIT_NONE;
    return (struct counter_definition){counter->name,
                                       formula,
                                       is_time ? COUNTER_UNIT_SECONDS : unit,
                                       .source = "KT_COUNTER",
                                       .description = counter->description,
                                       .is_signed = formula == COUNTER_AVERAGE,
                                       .is_label = formula == COUNTER_ELAPSED};
}

static void gather_counter(struct snapshot *snapshot, const struct program_memory *memory,
                           const char *process, const struct program_counter *counter)
{
    uint32_t object_id =
        id_map_number(&snapshot->object_ids, name_id(snapshot, counter->object), 0);
    struct object *object = vector_slot(&snapshot->objects, object_id - 1);
    object->name = object->name ?: counter->object;

    struct counter_definition definition = define(counter);
    uint32_t *place =
        id_map_slot(&snapshot->counter_ids, object_id, name_id(snapshot, counter->name));
    if (!*place) {
        vector_push(&object->counters, definition);
        *place = (uint32_t)object->counters.count;
    }
    struct member member = {*place - 1, counter->value, counter->base};
    struct counter_definition *first = &object->counters.items[member.counter];
    first->description = *first->description ? first->description : counter->description;
    if (first->formula != definition.formula) {
        AUTO_FREE char *problem = text_format("process %d declares \\%s\\%s with another type than "
                                              "it already has, and is left out of "
                                              "it; give it another name",
                                              memory->pid, object->name, first->name);
        object->problem = arena_copy_text(&snapshot->arena, problem);
        return;
    }

    const char *name = counter->instance ?: process;
    place = id_map_slot(&snapshot->instance_ids, (uint32_t)memory->pid,
                        (uint64_t)object_id << 32 | string_pool_id(&snapshot->names, name));
    if (!*place) {
        vector_push(&object->instances, (struct instance){{name, .pid = (unsigned)memory->pid,
                                                           .identity = memory->inode}});
        *place = (uint32_t)object->instances.count;
    }
    struct instance *instance = &object->instances.items[*place - 1];
    instance->description.identity += counter->identity;
    vector_push(&instance->members, member);
}

// An instance that is opened twice shows the sum.
static void fill(const struct object *object, const struct instance *instance,
                 struct counter_raw *values, struct counter_sink *sink)
{
    for (size_t i = 0; i < object->counters.count; i++)
        values[i] = (struct counter_raw){.presence = COUNTER_ABSENT};
    vector_for_each (member, &instance->members) {
        const struct counter_definition *definition = &object->counters.items[member->counter];
        struct counter_raw *raw = &values[member->counter];
        *raw = definition->formula == COUNTER_ELAPSED
                   ? counter_known(member->value, clock_read_ns(CLOCK_MONOTONIC))
                   : counter_known(raw->value + member->value, raw->base + member->base);
        if (counter_has_base(definition->formula) && raw->value && !raw->base)
            counter_sink_warn(sink, "\\%s\\%s has a value but no base; the program should call %s",
                              object->name, definition->name,
                              definition->formula == COUNTER_FRACTION ? "kt_counter_set_base"
                                                                      : "kt_counter_observe");
    }
}

static struct error *collect(const struct counter_object *listed, struct counter_sink *sink)
{
    const struct object *object = listed->context;
    vector_for_each (instance, &object->instances) {
        struct counter_raw *values = counter_sink_add(sink, &instance->description);
        if (values)
            fill(object, instance, values, sink);
    }
    if (object->problem)
        counter_sink_warn(sink, "%s", object->problem);
    return NULL;
}

static void gather_program(struct snapshot *snapshot, const struct program_memory *memory)
{
    AUTO_VECTOR struct program_counters counters = {0};
    program_counters_read(memory, &snapshot->arena, &counters);
    struct task_status status;
    if (!counters.count || !task_read_status(memory->pid, &status))
        return;
    const char *process = arena_copy_text(&snapshot->arena, status.name);
    vector_for_each (counter, &counters)
        gather_counter(snapshot, memory, process, counter);
}

static struct error *list(void *state, const struct counter_object **ret, size_t *ret_count)
{
    struct applications *applications = state;
    struct snapshot *snapshot = &applications->snapshot;
    struct program_scan *scan = &applications->scan;
    snapshot_clear(snapshot);
    program_scan_refresh(scan);
    pid_t crowded = 0;
    vector_for_each (memory, &scan->programs) {
        gather_program(snapshot, memory);
        crowded = memory->header->refused_counters ? memory->pid : crowded;
    }
    vector_for_each (object, &snapshot->objects)
        vector_push(&snapshot->listed,
                    (struct counter_object){object->name, "Declared by a running program.",
                                            object->counters.items, object->counters.count,
                                            .has_instances = true, .sums_total = true,
                                            .collect = collect, .context = object});
    *ret = snapshot->listed.items;
    *ret_count = snapshot->listed.count;
    if (crowded)
        return error_failure("process %d has over 4,094 counters or 12,288 open instances, and the "
                             "rest are missing; close the instances that it no longer needs",
                             crowded);
    return scan->unreachable ? search_result_error(SEARCH_CLOSED, scan->unreachable) : NULL;
}

static void *open_applications(void)
{
    return allocate(1, sizeof(struct applications));
}

static void close_applications(void *state)
{
    struct applications *applications = state;
    snapshot_clear(&applications->snapshot);
    program_scan_deinit(&applications->scan);
    free(applications);
}

const struct counter_supplier application_counters = {open_applications, list, close_applications};
