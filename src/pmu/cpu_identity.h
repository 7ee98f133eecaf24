// Which CPU this is, or which ones something was written for.
#pragma once

#include <stdbool.h>

#include "base/arena.h"

#define CPU_ANY (-1)

// On arm64 the family is 8, the model is the part number and the stepping is the revision.
struct cpu_identity {
    const char *vendor;          // As a profile has it, in any letter case: INTEL, AMD or ARM64.
    int family, model, stepping; // Each may be CPU_ANY.
};

enum cpu_vendor {
    CPU_VENDOR_OTHER,
    CPU_VENDOR_INTEL,
    CPU_VENDOR_AMD,
    CPU_VENDOR_ARM,
};

// Also accepts the names that CPUID gives, such as GenuineIntel.
enum cpu_vendor cpu_identity_vendor(const struct cpu_identity *identity);
bool cpu_identity_covers(const struct cpu_identity *pattern, const struct cpu_identity *cpu);
// Such as "Intel family 6 model 158".
const char *cpu_identity_text(const struct cpu_identity *identity, struct arena *arena);
