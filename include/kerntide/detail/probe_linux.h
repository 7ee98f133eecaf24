/* SPDX-License-Identifier: MIT OR GPL-2.0 */
// The part of a probe that is particular to Linux modules. Not for modules to include or use.
// Unlike a program's, it is always built together with its runtime, so it may change.
#ifndef KERNTIDE_DETAIL_PROBE_LINUX_H
#define KERNTIDE_DETAIL_PROBE_LINUX_H

#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include <kerntide/detail/probe_clock.h>
#include <kerntide/detail/probe_record.h>

#if !defined(MODULE) || !defined(CONFIG_SYSFS)
#error "kerntide's probes need a loadable module, and sysfs; build with -DPERFORMANCE=0 elsewhere"
#endif

#define KT_PROBE_API_

struct kt_site {
    struct kt_probe probe;
    struct kt_probe_record *early; // Counts passes until the module's memory is allocated.
    bool is_first;                 // The first of the sites that share its id.
};

// The probe overhead that a task has accumulated, including that of interrupts while it ran.
struct kt_account {
    kt_word spent;
    unsigned long used_jiffies;
} ____cacheline_aligned;

// The owners are kept apart, so that a search reads no cache line that another task is writing.
extern struct task_struct *kt_owners[];
extern struct kt_account kt_accounts[];
DECLARE_PER_CPU(unsigned long, kt_latest_account);
extern const struct kernel_param_ops kt_site_operations;

struct kt_account *kt_find_account(void);
// `nested` is what the task's account gained during the pass.
void kt_probe_count(struct kt_probe *probe, kt_word ticks, kt_word nested);

// A module cannot learn the bounds of a section of its own, but the kernel tells it its parameters.
// So each site is declared as a parameter, which neither sysfs nor modinfo shows.
#define KT_DEFINE_PROBE_(variable, ...)                                                            \
    static struct kt_probe_record variable##early_;                                                \
    static struct kt_site variable __read_mostly = {__VA_ARGS__, &variable##early_, false};        \
    module_param_cb(variable, &kt_site_operations, &variable, 0);                                  \
    int variable##entered_ __maybe_unused = kt_opaque_();
#define KT_PROBE_(variable) (&(variable).probe)

KT_INLINE_ struct kt_account *kt_account_(void)
{
    unsigned long latest = this_cpu_read(kt_latest_account);

    return likely(READ_ONCE(kt_owners[latest]) == current) ? &kt_accounts[latest]
                                                           : kt_find_account();
}

KT_INLINE_ void kt_fence_(int mode)
{
    if (mode == KT_FENCED)
        asm volatile(KT_FENCE_ : : : "memory");
}

// The account is read inside the two readings of the counter. Outside them, an interrupt could come
// in between, and the cost of its probes would be subtracted from a region that did not contain
// them.
#define KT_OWN_PASSES_

struct kt_pass {
    struct kt_probe *probe; // NULL after the exit.
    const struct kt_account *account;
    kt_word mark, start;
};

KT_INLINE_ struct kt_pass kt_pass_enter_(struct kt_probe *probe, int mode)
{
    struct kt_pass pass = {.probe = probe, .account = kt_account_()};

    OPTIMIZER_HIDE_VAR(pass.account); // Keeps the address arithmetic out of the timed region.
    pass.start = kt_read_counter_(mode == KT_FENCED, 0);
    pass.mark = READ_ONCE(pass.account->spent);
    kt_fence_(mode);
    return pass;
}

KT_INLINE_ kt_word kt_pass_exit_(struct kt_pass *pass, int mode)
{
    kt_word spent, ticks;

    kt_fence_(mode);
    spent = READ_ONCE(pass->account->spent);
    ticks = kt_read_counter_(0, 0) - pass->start;
    if (pass->probe)
        kt_probe_count(pass->probe, ticks, spent - pass->mark);
    pass->probe = NULL;
    return ticks;
}

// A goto that passes an entry, to a label before its exit, is an exit with no entry. GCC detects
// that as an uninitialised variable, but only for a scalar.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic error "-Wmaybe-uninitialized"
#pragma GCC diagnostic error "-Wuninitialized"
#endif
KT_INLINE_ void kt_a_goto_must_not_skip_PERF_ENTRY_(int entered)
{
    asm volatile("" : : "g"(entered));
}
#pragma GCC diagnostic pop

KT_INLINE_ int kt_opaque_(void)
{
    int value;

    asm volatile("" : "=g"(value));
    return value;
}

#define KT_EXIT_(pass)                                                                             \
    (kt_pass_exit_(&(pass), KT_PROBE_MODE_),                                                       \
     kt_a_goto_must_not_skip_PERF_ENTRY_(pass##_probe_entered_))

#endif
