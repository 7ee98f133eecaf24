#include "capture/properties.h"

#include <inttypes.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "os/clock.h"
#include "system/machine.h"

PRINTF_LIKE(3)
static void put(struct trace_writer *writer, const char *name, const char *format, ...)
{
    AUTO_FREE char *value = text_format_variadic(format);
    trace_write(writer, TRACE_PROPERTIES, &(struct trace_property){name, value});
}

void write_properties(const struct recording_scope *scope, struct trace_writer *writer)
{
    struct utsname system;
    uname(&system);
    AUTO_FREE char *cpu_model = machine_cpu_model();
    put(writer, "recorder", "kerntide %s", KERNTIDE_VERSION);
    put(writer, "target", "%s", scope->target->description);
    put(writer, "start_unix_ns", "%" PRIu64, clock_read_ns(CLOCK_REALTIME));
    put(writer, "kernel", "%s", system.release);
    put(writer, "architecture", "%s", system.machine);
    put(writer, "cpu_model", "%s", cpu_model);
    put(writer, "cpu_count", "%d", get_nprocs());
    put(writer, "scope", "%s", scope->plan->whole_system ? "system" : "processes");
    put(writer, "ring_size", "%zu", scope->ring_size);
}
