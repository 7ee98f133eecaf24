// SPDX-License-Identifier: MIT OR GPL-2.0
// Work that the example driver cannot be asked for. A write to a file in
// /sys/module/lab_work/parameters starts it, and returns when it is done.
//
//   thread_ms  A kernel thread named lab_thread computes for this long.
//   nest       A tasklet runs this many times, and a timer's hard interrupt lands in each run.
//              outer_ns is then the total time of the tasklet, and inner_ns the timer's part of it.
//   masked_us  For 800 ms, the writer holds a lock with interrupts off for this long, and then
//              computes for three times as long.
//   gate_ms    A kernel thread named lab_keeper holds the mutex lab_gate for this long, while the
//              writer wants it. The keeper sleeps, or if the number is negative, it computes.

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched.h>

#define OUTER_OWN_NS (4 * NSEC_PER_MSEC)
#define INNER_NS (8 * NSEC_PER_MSEC)

static DECLARE_COMPLETION(done);
static struct hrtimer timer;
static bool timer_ran;
static unsigned long outer_ns, inner_ns;
module_param(outer_ns, ulong, 0444);
module_param(inner_ns, ulong, 0444);

static __attribute__((noipa)) void lab_compute(u64 duration_ns)
{
    u64 end_ns = ktime_get_ns() + duration_ns;

    while (ktime_get_ns() < end_ns)
        for (int i = 0; i < 20000; i++)
            barrier();
}

static __attribute__((noipa)) void lab_hold_lock(u64 duration_ns)
{
    static DEFINE_SPINLOCK(lock);
    unsigned long flags;

    spin_lock_irqsave(&lock, flags);
    lab_compute(duration_ns);
    spin_unlock_irqrestore(&lock, flags);
    // A tail call would leave this function out of the stack.
    barrier();
}

static int run_masked(const char *text, const struct kernel_param *parameter)
{
    u64 end_ns = ktime_get_ns() + 800 * NSEC_PER_MSEC;
    unsigned long us;

    if (kstrtoul(text, 10, &us))
        return -EINVAL;
    while (ktime_get_ns() < end_ns) {
        lab_hold_lock(us * NSEC_PER_USEC);
        lab_compute(3 * us * NSEC_PER_USEC);
        cond_resched();
    }
    return 0;
}

static int lab_thread(void *ms)
{
    while (current->se.sum_exec_runtime < (unsigned long)ms * NSEC_PER_MSEC) {
        lab_compute(NSEC_PER_MSEC);
        cond_resched();
    }
    kthread_complete_and_exit(&done, 0);
}

static int run_thread(const char *text, const struct kernel_param *parameter)
{
    struct task_struct *thread;
    unsigned long ms;

    if (kstrtoul(text, 10, &ms))
        return -EINVAL;
    thread = kthread_run(lab_thread, (void *)ms, "lab_thread");
    if (IS_ERR(thread))
        return PTR_ERR(thread);
    wait_for_completion(&done);
    return 0;
}

static enum hrtimer_restart lab_inner(struct hrtimer *unused)
{
    u64 start_ns = ktime_get_ns();

    lab_compute(INNER_NS);
    inner_ns += ktime_get_ns() - start_ns;
    WRITE_ONCE(timer_ran, true);
    return HRTIMER_NORESTART;
}

static void lab_outer(struct tasklet_struct *unused)
{
    u64 start_ns = ktime_get_ns();

    lab_compute(OUTER_OWN_NS);
    WRITE_ONCE(timer_ran, false);
    hrtimer_start(&timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
    while (!READ_ONCE(timer_ran))
        barrier();
    outer_ns += ktime_get_ns() - start_ns;
    complete(&done);
}

static DECLARE_TASKLET(tasklet, lab_outer);

static int run_nested(const char *text, const struct kernel_param *parameter)
{
    unsigned int count;

    if (kstrtouint(text, 10, &count))
        return -EINVAL;
    outer_ns = inner_ns = 0;
    hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
    timer.function = lab_inner;
    while (count--) {
        tasklet_schedule(&tasklet);
        wait_for_completion(&done);
    }
    tasklet_kill(&tasklet);
    hrtimer_cancel(&timer);
    return 0;
}

static DEFINE_MUTEX(lab_gate);
static DECLARE_COMPLETION(gate_is_held);

static int lab_keeper(void *ms)
{
    mutex_lock(&lab_gate);
    complete(&gate_is_held);
    if ((long)ms > 0)
        msleep((long)ms);
    else
        lab_compute(-(long)ms * NSEC_PER_MSEC);
    mutex_unlock(&lab_gate);
    kthread_complete_and_exit(&done, 0);
}

static int run_gate(const char *text, const struct kernel_param *parameter)
{
    struct task_struct *thread;
    long ms;

    if (kstrtol(text, 10, &ms))
        return -EINVAL;
    thread = kthread_create(lab_keeper, (void *)ms, "lab_keeper");
    if (IS_ERR(thread))
        return PTR_ERR(thread);
    kthread_bind(thread, !raw_smp_processor_id());
    wake_up_process(thread);
    wait_for_completion(&gate_is_held);
    mutex_lock(&lab_gate);
    mutex_unlock(&lab_gate);
    wait_for_completion(&done);
    return 0;
}

module_param_call(gate_ms, run_gate, NULL, NULL, 0200);
module_param_call(thread_ms, run_thread, NULL, NULL, 0200);
module_param_call(masked_us, run_masked, NULL, NULL, 0200);
module_param_call(nest, run_nested, NULL, NULL, 0200);

MODULE_DESCRIPTION("A busy kernel thread, nested interrupts and a held lock, for the lab tests");
MODULE_LICENSE("Dual MIT/GPL");
