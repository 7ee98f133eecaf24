// A binary's static probes (USDT), which <sys/sdt.h> lists in the section .note.stapsdt.
#pragma once

#include "base/arena.h"
#include "binary/binary.h"
#include "binary/probing/signature.h"

#define MAX_STATIC_PROBES 65536

// One probe site. Several sites can share a name.
struct static_probe {
    const char *provider, *name;
    const char *arguments; // In the assembler's syntax.
    file_address address;
    file_address semaphore; // The count of attached tracers, which the program may test; or 0.
};

struct static_probes VECTOR_OF(struct static_probe);

// Appends the binary's probes. Their texts live as long as the binary.
void binary_list_static_probes(struct binary *binary, struct static_probes *ret);
// Leaves out the arguments that BPF cannot read, such as one in a vector register, and returns how
// many it left out.
unsigned static_probe_signature(struct binary *binary, const struct static_probe *probe,
                                struct arena *arena, struct signature *ret);
