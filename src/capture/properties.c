#include "capture/properties.h"

#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "os/clock.h"
#include "system/machine.h"
#include "trace/kernel_events.h"

void write_properties(const struct recording_scope *scope, struct trace_writer *writer)
{
    struct utsname system;
    uname(&system);
    AUTO_FREE char *cpu_model = machine_cpu_model();
    trace_write_property(writer, "recorder", "kerntide " KERNTIDE_VERSION);
    trace_write_property(writer, "target", scope->target->description);
    trace_write_number_property(writer, "start_unix_ns", clock_read_ns(CLOCK_REALTIME));
    trace_write_property(writer, "kernel", system.release);
    trace_write_property(writer, "architecture", system.machine);
    trace_write_property(writer, "cpu_model", cpu_model);
    trace_write_number_property(writer, "cpu_count", (uint64_t)get_nprocs());
    AUTO_VECTOR struct id_vector present = {0};
    error_destroy(machine_present_cpus(&present));
    if (present.count)
        trace_write_number_property(writer, "cpu_limit", *vector_last(&present) + UINT64_C(1));
    trace_write_property(writer, "scope", scope->plan->whole_system ? "system" : "processes");
    if (scope->plan->whole_system && scope->target->command.pid)
        trace_write_number_property(writer, PROPERTY_COMMAND_PID,
                                    (uint64_t)scope->target->command.pid);
    if (scope->plan->jvm_map)
        trace_write_property(writer, "jvm_map", "yes");
    trace_write_number_property(writer, "ring_size", scope->ring_size);
}
