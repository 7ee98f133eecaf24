// The bpf system call.
#pragma once

#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Only the first `size` bytes of the attributes are used. Returns -1 and sets errno on failure.
int bpf_call(enum bpf_cmd command, union bpf_attr *attributes, size_t size);

// Calls bpf_call with the attributes written out as members. The kernel gets none after
// `last_member`.
#define BPF(command, last_member, ...)                                                             \
    bpf_call(command, &(union bpf_attr){__VA_ARGS__},                                              \
             offsetof(union bpf_attr, last_member) + sizeof(((union bpf_attr *)0)->last_member))

// These four return -1 and set errno on failure.
int bpf_map_read(int map_fd, const void *key, void *ret_value);
int bpf_map_store(int map_fd, const void *key, const void *value);
int bpf_map_remove(int map_fd, const void *key);
// For a map with keys of 32 bits.
int bpf_map_put(int map_fd, uint32_t key, const void *value);
// Calls `visit` with each entry of a hash map. `visit` may remove that entry. An entry that is
// added meanwhile may be missed, and if a program removes one, others may be visited twice.
void bpf_map_visit(int map_fd, size_t key_size, size_t value_size,
                   void (*visit)(void *context, const void *key, const void *value), void *context);
// Opens an event to attach a tracepoint's program to. The program runs for every thread while the
// event exists, though the event is never enabled. It must not be an event that threads inherit:
// from Linux 6.10, the first of them to exit detaches the program. Returns -1 and sets errno on
// failure.
int bpf_open_tracepoint_holder(uint64_t tracepoint_id);

// Returns NULL for success, and otherwise an error that explains errno.
MUST_CHECK struct error *bpf_check_result(int result);
// NULL if this user can use BPF; otherwise the reason and the remedy.
MUST_CHECK struct error *bpf_check_access(void);
