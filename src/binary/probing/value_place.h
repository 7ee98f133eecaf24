// Where a value is as a probe fires. The BPF programs include this too.
#pragma once

#include <linux/types.h>

#define MAX_PROBED_VALUES 12
#define NO_REGISTER 0xff

enum value_place_flag {
    PLACE_IN_MEMORY = 1 << 0, // The sum is its address.
    PLACE_IN_THREAD = 1 << 1, // The thread pointer is added too.
    PLACE_HIGH_BYTE = 1 << 2, // As in x86's ah.
    PLACE_INDEX_SIGNED_32 = 1 << 3,
    PLACE_INDEX_UNSIGNED_32 = 1 << 4,
    PLACE_OF_TEXT = 1 << 5, // The value points to a string, which is wanted.
};

// The sum of a base register, a shifted index register and a displacement.
struct value_place {
    __s64 displacement;
    __u8 base, index; // Words of the kernel's struct pt_regs.
    __u8 shift, size, flags;
};
