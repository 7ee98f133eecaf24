// Recognises the kernel functions that have a special meaning in a stack.
#pragma once

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

// The module and function of a CPU that has nothing to do.
#define IDLE_NAME "[idle]"
// The function, under the thread that runs it, of a virtual machine's own code.
#define GUEST_NAME "[guest]"
// How the function begins that stands for another's time with interrupts off.
#define INTERRUPTS_OFF_NAME "[interrupts off]"

// Whether what this function calls is done for an interrupt, and not for the frames above it. A
// softirq counts even where a thread runs it on its way out of a critical section.
static inline bool kernel_function_starts_interrupt(const char *name)
{
    static const char *const prefixes[] = {
        "asm_common_interrupt", "asm_sysvec_",     "fred_extint", "fred_sysvec_",
        "__do_softirq",         "handle_softirqs", "el1h_64_irq", "el0t_64_irq"};
    // With FRED there is no stub in assembly, and fred_extint, which ends by jumping to this one,
    // leaves no frame. As a prefix it would take in common_interrupt_return.
    if (text_equal(name, "common_interrupt"))
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

// Whether this function ends a stretch with interrupts off for its caller. An interrupt that fell
// due at any time in the stretch arrives here.
static inline bool kernel_function_enables_interrupts(const char *name)
{
    // The scheduler locks in one thread, and unlocks in the next.
    return (strstr(name, "unlock") && strstr(name, "_irq") && !strstr(name, "_irqsave")) ||
           strstr(name, "local_irq_enable") || strstr(name, "local_irq_restore") ||
           strstr(name, "native_irq_enable") || text_starts_with(name, "finish_task_switch");
}
