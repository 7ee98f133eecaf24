// BPF programs that write records into a tracer's rings, for what no tracepoint has a field for.
//
// The programs run for every thread of the machine. One of them follows forks, so that the others
// can leave alone each process that is not the target's.
#pragma once

#include "capture/collectors/kernel/tracer.h"
#include "system/bpf/programs.h"

// The build embeds NAME.bpf.c as NAME_object.
#define PROBE_OBJECT(name)                                                                         \
    ({                                                                                             \
        extern const uint8_t name##_object[];                                                      \
        extern const size_t name##_object_size;                                                    \
        (struct probe_object){#name, {name##_object, name##_object_size}};                         \
    })

struct probe_object {
    const char *name;
    struct bytes file;
};

// A zeroed probe is not attached.
struct tracer_probe {
    struct bpf_programs *programs;
    VECTOR(int) attachments;
};

// `handle` gets the records, each of which starts with 16 bits of zeros.
MUST_CHECK struct error *tracer_probe_open(struct tracer_probe *probe, struct tracer *tracer,
                                           struct probe_object object, record_handler *handle);
void tracer_probe_close(struct tracer_probe *probe);

MUST_CHECK struct error *tracer_probe_put(const struct tracer_probe *probe, const char *map,
                                          uint32_t key, const void *value);
// Attaches a program that takes the tracepoint's arguments. `event` is without its subsystem.
MUST_CHECK struct error *tracer_probe_attach_raw(struct tracer_probe *probe, const char *event,
                                                 const char *program);
// Attaches a program that takes the tracepoint's fields. It runs before the tracepoint's own record
// is written.
MUST_CHECK struct error *tracer_probe_attach(struct tracer_probe *probe, struct tracer *tracer,
                                             const char *tracepoint, const char *program);

// Copies the start of a record.
#define probe_record_as(type, record)                                                              \
    ({                                                                                             \
        type copy_ = {0};                                                                          \
        memcpy(&copy_, (record)->raw.data, minimum(sizeof(copy_), (record)->raw.size));            \
        copy_;                                                                                     \
    })
