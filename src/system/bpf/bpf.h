// The bpf system call.
#pragma once

#include <linux/bpf.h>
#include <stddef.h>

#include "base/error.h"

// Only the first `size` bytes of the attributes are used. Returns -1 and sets errno on failure.
int bpf_call(enum bpf_cmd command, const union bpf_attr *attributes, size_t size);

// The same, with the attributes written out as members. The kernel gets none after `last_member`.
#define BPF(command, last_member, ...)                                                             \
    bpf_call(command, &(union bpf_attr){__VA_ARGS__},                                              \
             offsetof(union bpf_attr, last_member) + sizeof(((union bpf_attr *)0)->last_member))

// NULL unless `result` is a failure, which it then explains from errno.
MUST_CHECK struct error *bpf_check_result(int result);
// NULL if this user can use BPF; otherwise the reason and the remedy.
MUST_CHECK struct error *bpf_check_access(void);
