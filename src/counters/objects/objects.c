#include "counters/objects/objects.h"

const struct counter_object *const system_objects[] = {
    &processor_object,
    &process_object,
    &thread_object,
    &memory_object,
    &system_object,
    &physical_disk_object,
    &logical_disk_object,
    &network_object,
    &tcp_object,
    &pressure_object,
    &interrupts_object,
    &cgroup_object,
    NULL,
};

void read_counters_of_file(const struct counter_object *object, unsigned file, const char *text,
                           struct counter_raw *raws)
{
    for (size_t i = 0; i < object->counter_count; i++)
        if (object->counters[i].needs == file)
            raws[i] = read_source_fields(object->counters[i].source, text, find_field);
}
