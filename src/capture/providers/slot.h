// A session's place in a program: one of eight, each a bit in the byte that every site tests.
//
// A slot is held with a lock on the program's file, which the kernel drops if we die. So the slot
// of a recorder that was killed is free for the next.
#pragma once

#include "system/published/program_memory.h"

struct slot {
    unsigned index;
    uint32_t generation;
    bool inherited; // The program claimed the slot for us at startup, so no event was missed.
};

// Returns false if all slots are taken. Enables no events.
bool slot_claim(const struct program_memory *memory, const struct kt_request *request,
                struct slot *ret);
// Turns on the events that the request wants, unless they are on. The program does the same for
// those that it adds later.
void slot_enable(const struct program_memory *memory, struct slot slot,
                 const struct kt_request *request);
// False if the program took us for dead, and turned the session off.
bool slot_is_held(const struct program_memory *memory, struct slot slot);
void slot_disable(const struct program_memory *memory, struct slot slot);
// After this, the slot's rings may pass to another session.
void slot_release(const struct program_memory *memory, struct slot slot);
