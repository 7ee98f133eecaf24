// The events of the provider `kernel`, for the collectors that write them, and so that a condition
// can be checked before there is a recording.
#pragma once

#include "base/numbers.h"
#include "trace/event.h"
#include "trace/kernel_events.h"

// Defines the type `variable`, of the kernel's own provider, from its fields.
#define KERNEL_EVENT(variable, event_name, ...)                                                    \
    static const struct event_field variable##_fields[] = {__VA_ARGS__};                           \
    static const struct event_type variable = {.provider = KERNEL_PROVIDER,                        \
                                               .name = (event_name),                               \
                                               .field_count = ARRAY_COUNT(variable##_fields),      \
                                               .fields = variable##_fields}

// clang-format off
#define NAME_FIELD {"name", FIELD_TEXT}
#define EXISTING_FIELD {"existing", FIELD_BOOLEAN}
#define IMAGE_FIELDS {"path", FIELD_TEXT}, {"address", FIELD_HEX}, {"size", FIELD_UNSIGNED}
#define FILE_FIELDS {"path", FIELD_TEXT}, {"fd", FIELD_SIGNED}, {"result", FIELD_SIGNED}, \
                    {"duration_ns", FIELD_UNSIGNED}
#define END_FIELDS {"local", FIELD_TEXT}, {"remote", FIELD_TEXT}
#define TRANSFER_FIELDS {"protocol", FIELD_TEXT}, {"result", FIELD_SIGNED}, END_FIELDS
#define OBJECT_FIELDS {"kind", FIELD_TEXT}, NAME_FIELD, {"address", FIELD_HEX}, {"id", FIELD_HEX}
// clang-format on

KERNEL_EVENT(process_start_event, "process_start", NAME_FIELD, {"parent_pid", FIELD_UNSIGNED},
             EXISTING_FIELD);
KERNEL_EVENT(process_exec_event, "process_exec", NAME_FIELD);
KERNEL_EVENT(process_exit_event, "process_exit", NAME_FIELD);
KERNEL_EVENT(thread_start_event, "thread_start", NAME_FIELD, {"parent_tid", FIELD_UNSIGNED},
             EXISTING_FIELD);
KERNEL_EVENT(thread_rename_event, "thread_rename", NAME_FIELD);
KERNEL_EVENT(thread_exit_event, "thread_exit", NAME_FIELD);
KERNEL_EVENT(image_load_event, "image_load", IMAGE_FIELDS, EXISTING_FIELD);
KERNEL_EVENT(image_unload_event, "image_unload", IMAGE_FIELDS);

KERNEL_EVENT(module_load_event, "module_load", {"name", FIELD_TEXT});
KERNEL_EVENT(module_unload_event, "module_unload", {"name", FIELD_TEXT});

static const struct event_type switch_in_event = {KERNEL_PROVIDER, EVENT_SWITCH_IN};
KERNEL_EVENT(switch_out_event, EVENT_SWITCH_OUT, {"state", FIELD_TEXT});
KERNEL_EVENT(found_state_event, EVENT_THREAD_STATE, {"state", FIELD_TEXT},
             {"kernel_function", FIELD_TEXT});

KERNEL_EVENT(wakeup_event, EVENT_WAKEUP, {"waker", FIELD_TEXT}, {"waker_kind", FIELD_TEXT},
             {"waker_tid", FIELD_UNSIGNED});

KERNEL_EVENT(wait_on_event, EVENT_WAIT_ON, OBJECT_FIELDS);
KERNEL_EVENT(lock_wait_event, EVENT_LOCK_WAIT, OBJECT_FIELDS, {"holder_tid", FIELD_UNSIGNED},
             {"duration_ns", FIELD_UNSIGNED});

KERNEL_EVENT(irq_event, "irq", {"name", FIELD_TEXT}, {"number", FIELD_UNSIGNED},
             {"duration_ns", FIELD_UNSIGNED});
KERNEL_EVENT(softirq_event, "softirq", {"name", FIELD_TEXT}, {"number", FIELD_UNSIGNED},
             {"duration_ns", FIELD_UNSIGNED});

KERNEL_EVENT(disk_io_event, "disk_io", {"device", FIELD_TEXT}, {"operation", FIELD_TEXT},
             {"sector", FIELD_UNSIGNED}, {"bytes", FIELD_UNSIGNED}, {"queued_ns", FIELD_UNSIGNED},
             {"latency_ns", FIELD_UNSIGNED}, {"error", FIELD_SIGNED});

KERNEL_EVENT(file_open_event, "file_open", FILE_FIELDS);
KERNEL_EVENT(file_read_event, "file_read", FILE_FIELDS);
KERNEL_EVENT(file_write_event, "file_write", FILE_FIELDS);
KERNEL_EVENT(file_sync_event, "file_sync", FILE_FIELDS);
KERNEL_EVENT(file_close_event, "file_close", FILE_FIELDS);

KERNEL_EVENT(page_fault_event, "page_fault", {"address", FIELD_HEX}, {"major", FIELD_BOOLEAN},
             {"in_kernel", FIELD_BOOLEAN});

KERNEL_EVENT(syscall_enter_event, "syscall_enter", {"name", FIELD_TEXT}, {"number", FIELD_SIGNED},
             {"args", FIELD_HEX, sizeof(uint64_t)});
KERNEL_EVENT(syscall_exit_event, EVENT_SYSCALL_EXIT, {"name", FIELD_TEXT}, {"number", FIELD_SIGNED},
             {"result", FIELD_SIGNED}, {"duration_ns", FIELD_UNSIGNED});

KERNEL_EVENT(tcp_state_event, "tcp_state", END_FIELDS, {"old", FIELD_TEXT}, {"new", FIELD_TEXT});
KERNEL_EVENT(tcp_retransmit_event, "tcp_retransmit", END_FIELDS);
KERNEL_EVENT(socket_send_event, "socket_send", TRANSFER_FIELDS);
KERNEL_EVENT(socket_receive_event, "socket_receive", TRANSFER_FIELDS);
KERNEL_EVENT(packet_send_event, "packet_send", {"device", FIELD_TEXT}, {"bytes", FIELD_UNSIGNED});
KERNEL_EVENT(packet_receive_event, "packet_receive", {"device", FIELD_TEXT},
             {"bytes", FIELD_UNSIGNED});
