#include "support/harness.h"
#include "trace/kernel_names.h"

// The frames between the interrupted code and a handler, from the outermost.
static bool shows_interrupt(const char *const *frames)
{
    for (; *frames; frames++)
        if (kernel_function_starts_interrupt(*frames))
            return true;
    return false;
}

#define SHOWS_INTERRUPT(...) shows_interrupt((const char *const[]){__VA_ARGS__, NULL})

TEST(an_interrupt_is_known_by_either_way_into_an_x86_kernel)
{
    assert_true(SHOWS_INTERRUPT("asm_common_interrupt"));
    assert_true(SHOWS_INTERRUPT("asm_fred_entrypoint_kernel", "common_interrupt",
                                "__common_interrupt", "handle_edge_irq"));
    assert_true(SHOWS_INTERRUPT("asm_fred_entrypoint_kernel", "fred_entry_from_kernel",
                                "fred_sysvec_apic_timer_interrupt", "hrtimer_interrupt"));
}

TEST(a_fault_or_a_system_call_through_the_same_code_is_no_interrupt)
{
    assert_false(SHOWS_INTERRUPT("asm_fred_entrypoint_kernel", "fred_hwexc", "exc_page_fault"));
    assert_false(SHOWS_INTERRUPT("asm_fred_entrypoint_user", "do_syscall_64"));
    assert_false(SHOWS_INTERRUPT("common_interrupt_return"));
}
