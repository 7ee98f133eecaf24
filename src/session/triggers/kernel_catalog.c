#include "session/triggers/kernel_catalog.h"

#include "base/numbers.h"
#include "trace/kernel_events.h"

// A field in quotes is text. thread_state is left out, as it tells of no change.
static const struct {
    enum kernel_group group;
    const char *names, *fields;
} catalog[] = {
    {GROUP_PROCESS, "process_start", "'name' parent_pid existing"},
    {GROUP_PROCESS, "process_exec process_exit", "'name'"},
    {GROUP_THREAD, "thread_start", "'name' parent_tid existing"},
    {GROUP_THREAD, "thread_rename thread_exit", "'name'"},
    {GROUP_IMAGE, "image_load", "'path' address size existing"},
    {GROUP_IMAGE, "image_unload", "'path' address size"},
    {GROUP_MODULE, "module_load module_unload", "'name'"},
    {GROUP_CSWITCH, EVENT_SWITCH_IN, ""},
    {GROUP_CSWITCH, EVENT_SWITCH_OUT, "'state'"},
    {GROUP_WAKEUP, EVENT_WAKEUP, "'waker' 'waker_kind' waker_tid"},
    {GROUP_IRQ, "irq", "'name' number duration_ns"},
    {GROUP_SOFTIRQ, "softirq", "'name' number duration_ns"},
    {GROUP_DISK, "disk_io", "'device' 'operation' sector bytes queued_ns latency_ns error"},
    {GROUP_FILE, "file_open file_read file_write file_sync file_close",
     "'path' fd result duration_ns"},
    {GROUP_FAULTS, "page_fault", "address major in_kernel"},
    {GROUP_SYSCALL, "syscall_enter", "'name' number args"},
    {GROUP_SYSCALL, "syscall_exit", "'name' number result duration_ns"},
    {GROUP_NETWORK, "tcp_state", "'local' 'remote' 'old' 'new'"},
    {GROUP_NETWORK, "tcp_retransmit", "'local' 'remote'"},
    {GROUP_NETWORK, "socket_send socket_receive", "'protocol' result 'local' 'remote'"},
    {GROUP_NETWORK, "packet_send packet_receive", "'device' bytes"},
};

static struct event_type type_with_fields(const char *list, struct arena *arena)
{
    struct event_field fields[MAX_EVENT_FIELDS];
    unsigned count = 0;
    char *rest = arena_copy_text(arena, list);
    for (char *name; (name = strsep(&rest, " ")) && *name;) {
        bool is_text = *name == '\'';
        name += is_text;
        fields[count++] =
            (struct event_field){strsep(&name, "'"), is_text ? FIELD_TEXT : FIELD_UNSIGNED};
    }
    return (struct event_type){KERNEL_PROVIDER, .field_count = count,
                               .fields = arena_copy(arena, fields, count * sizeof(*fields))};
}

void kernel_catalog_list(struct arena *arena, struct kernel_events *ret)
{
    for (size_t i = 0; i < ARRAY_COUNT(catalog); i++) {
        struct event_type type = type_with_fields(catalog[i].fields, arena);
        for (char *rest = arena_copy_text(arena, catalog[i].names);
             (type.name = strsep(&rest, " "));)
            vector_push(ret, {catalog[i].group, type});
    }
}
