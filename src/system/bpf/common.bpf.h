// What every BPF program of ours starts with.
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

char program_license[] SEC("license") = "Dual MIT/GPL";

#define MAP_BY(name, kind, key_type, value_type, size, flags)                                      \
    struct {                                                                                       \
        __uint(type, kind);                                                                        \
        __uint(key_size, sizeof(key_type));                                                        \
        __uint(value_size, sizeof(value_type));                                                    \
        __uint(max_entries, size);                                                                 \
        __uint(map_flags, flags);                                                                  \
    } name SEC(".maps")
#define MAP(name, kind, value_type, size, flags) MAP_BY(name, kind, __u32, value_type, size, flags)

// Keeps the compiler from dropping a check of `value` that the verifier needs.
#define HIDE(value) asm volatile("" : "+r"(value))

// What a program on a perf event returns. With 0, nobody would get the event's own record.
#define PASS_ON 1

// Word indexes in struct pt_regs.
enum {
    X86_R14 = 1,
    X86_IP = 16,
    X86_CS,
    X86_SP = 19,
    X86_REGISTERS,
    ARM64_X28 = 28,
    ARM64_LINK = 30,
    ARM64_SP,
    ARM64_PC
};

// Returns the value of an array map with one element.
static __always_inline void *only_value(void *map)
{
    __u32 key = 0;
    return bpf_map_lookup_elem(map, &key);
}

// Returns 0 if the word cannot be read.
static __always_inline __u64 user_word(__u64 address)
{
    __u64 word;
    bpf_probe_read_user(&word, sizeof(word), (void *)address);
    return word;
}

static __always_inline __u64 kernel_word(const void *address)
{
    __u64 word;
    bpf_probe_read_kernel(&word, sizeof(word), address);
    return word;
}

#define PF_KTHREAD 0x200000

struct task_struct;
// The headers of libbpf 0.5 lack these helpers.
static void *(*const user_registers)(struct task_struct *) = (void *)175;
static long (*const find_mapping)(struct task_struct *, __u64 address, void *callback,
                                  void *context, __u64 flags) = (void *)180;
static long (*const repeat)(__u32 times, void *callback, void *context, __u64 flags) = (void *)181;
