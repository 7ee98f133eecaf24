#include "capture/collectors/kernel/path_probe.h"

#include "capture/collectors/kernel/path_record.h"
#include "system/system_calls.h"

struct error *path_probe_open(struct tracer_probe *probe, struct tracer *tracer,
                              record_handler *handle)
{
    struct opening_calls calls = {{[CALL_OPENAT] = system_call_number("openat"),
                                   [CALL_OPENAT2] = system_call_number("openat2"),
                                   [CALL_OPEN] = system_call_number("open"),
                                   [CALL_CREAT] = system_call_number("creat")}};
    TRY(tracer_probe_open(probe, tracer, PROBE_OBJECT(path_probe), handle));
    TRY(tracer_probe_put(probe, "calls", 0, &calls));
    TRY(tracer_probe_attach(probe, tracer, "raw_syscalls:sys_exit", "leave_call"));
    return tracer_probe_attach(probe, tracer, "raw_syscalls:sys_enter", "enter_call");
}

static void append_name(struct buffer *path, const char *name, size_t length)
{
    buffer_append_text(path, "/");
    buffer_append(path, name, length);
}

static void append_typed(struct buffer *path, const char *typed)
{
    while (*(typed += strspn(typed, "/"))) {
        size_t length = strcspn(typed, "/");
        if (length > 2 || strspn(typed, ".") < length) {
            append_name(path, typed, length);
        } else if (length == 2) {
            const char *start = buffer_text(path), *slash = strrchr(start, '/');
            path->count = slash ? (size_t)(slash - start) : path->count;
        }
        typed += length;
    }
}

void path_record_read(const struct kernel_record *record, struct buffer *ret_path)
{
    struct path_record header = probe_record_as(struct path_record, record);
    const char *names = (const char *)record->raw.data + sizeof(header),
               *typed = names + header.names_size;
    ret_path->count = 0;
    if (*typed != '/' && header.anchor == ANCHOR_NOWHERE) {
        buffer_append_text(ret_path, typed);
        return;
    }
    if (*typed != '/' && header.anchor == ANCHOR_TOO_DEEP)
        buffer_append_text(ret_path, "...");
    for (const char *end = typed; *typed != '/' && end > names;) {
        const char *zero = memrchr(names, 0, (size_t)(end - 1 - names));
        end = zero ? zero + 1 : names;
        append_name(ret_path, end, strlen(end));
    }
    append_typed(ret_path, typed);
    if (!ret_path->count)
        buffer_append_text(ret_path, "/");
}
