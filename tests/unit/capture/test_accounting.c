#include "capture/collectors/pmc/accounting.h"
#include "support/harness.h"

#include <inttypes.h>

enum {
    SOFTIRQ = 1,
    IRQ
};

#define OUTSIDER 9

// One CPU, whose first source is a clock. The second counts 10 in each nanosecond.
struct rig {
    struct pmc_accounting accounting;
    uint64_t switches, events;
    bool is_full;
    struct buffer log; // Each interval as TID[/HANDLER]=CLOCK,COUNT, with ? for a mixed one.
};

static bool log_interval(void *context, const struct counted_interval *interval)
{
    struct rig *rig = context;
    if (rig->is_full)
        return false;
    if (interval->kind == PMC_STOPPED) {
        buffer_printf(&rig->log, "stopped=%" PRIu64 " ", interval->end_ns - interval->start_ns);
        return true;
    }
    buffer_printf(&rig->log, interval->kind == PMC_MIXED ? "?" : "%u", interval->thread.tid);
    if (interval->handler)
        buffer_printf(&rig->log, "/%u", interval->handler);
    buffer_printf(&rig->log, "=%" PRIu64 ",%" PRIu64 "%s ", interval->counts[0],
                  interval->counts[1], interval->unseen_ns ? "+" : "");
    return true;
}

static void rig_init(struct rig *rig, bool sees_handlers)
{
    *rig = (struct rig){{2, 1, sees_handlers, true, log_interval, rig}};
    accounting_start(&rig->accounting, &(struct reading){0});
}

static struct running_thread thread(uint32_t tid)
{
    return (struct running_thread){tid, tid, true, tid < OUTSIDER};
}

static struct reading reading_at(const struct rig *rig, uint64_t time_ns)
{
    return (struct reading){time_ns, .switches = rig->switches, .events = rig->events,
                            .counts = {time_ns, 10 * time_ns}};
}

static void fire(struct rig *rig, uint64_t time_ns, uint32_t tid, enum pmc_event_role role,
                 unsigned handler)
{
    rig->events++;
    rig->switches += role == PMC_SWITCH;
    struct reading reading = reading_at(rig, time_ns);
    reading.thread = thread(tid);
    reading.role = role;
    reading.span_kind = reading.handler = handler;
    accounting_add(&rig->accounting, &reading);
}

static void switch_threads(struct rig *rig, uint64_t time_ns, uint32_t from, uint32_t to)
{
    fire(rig, time_ns, from, PMC_SWITCH, 0);
    accounting_switch_in(&rig->accounting, thread(to), time_ns);
}

static void switch_without_record(struct rig *rig)
{
    rig->events++;
    rig->switches++;
}

static void assert_ends_with(struct rig *rig, uint64_t time_ns, const char *expected)
{
    struct reading last = reading_at(rig, time_ns);
    accounting_finish(&rig->accounting, &last, false);
    assert_string_equal(buffer_text(&rig->log), expected);
    vector_deinit(&rig->log);
}

TEST(accounting_gives_each_turn_to_its_thread_and_drops_those_of_outsiders)
{
    struct rig rig;
    rig_init(&rig, false);
    switch_threads(&rig, 5, 1, OUTSIDER);
    switch_threads(&rig, 12, OUTSIDER, 2);
    assert_ends_with(&rig, 15, "1=5,50 2=3,30 ");
}

TEST(accounting_counts_a_thread_that_never_switches)
{
    struct rig rig;
    rig_init(&rig, false);
    accounting_notice(&rig.accounting, thread(1));
    struct reading reading = reading_at(&rig, 4);
    accounting_catch_up(&rig.accounting, &reading, true);
    assert_ends_with(&rig, 10, "1=4,40 1=6,60 ");
}

TEST(accounting_passes_over_a_reading_that_has_overtaken_the_ring)
{
    struct rig rig;
    rig_init(&rig, false);
    accounting_notice(&rig.accounting, thread(1));
    struct reading reading = reading_at(&rig, 8);
    reading.switches = reading.events = 1;
    accounting_catch_up(&rig.accounting, &reading, false);
    switch_threads(&rig, 5, 1, 2);
    assert_ends_with(&rig, 10, "1=5,50 2=5,50 ");
}

TEST(accounting_knows_an_exiting_thread_by_its_arrival)
{
    struct rig rig;
    rig_init(&rig, false);
    switch_threads(&rig, 1, OUTSIDER, 2);
    switch_threads(&rig, 4, UINT32_MAX, OUTSIDER);
    assert_ends_with(&rig, 10, "2=3,30 ");
}

TEST(accounting_takes_nested_handlers_out_of_what_they_interrupt)
{
    struct rig rig;
    rig_init(&rig, true);
    fire(&rig, 1, 1, PMC_HANDLER_ENTRY, SOFTIRQ);
    fire(&rig, 3, 1, PMC_HANDLER_ENTRY, IRQ);
    fire(&rig, 6, 1, PMC_HANDLER_EXIT, IRQ);
    fire(&rig, 10, 1, PMC_HANDLER_EXIT, SOFTIRQ);
    assert_ends_with(&rig, 15, "1=1,10 1/1=2,20 1/2=3,30 1/1=4,40 1=5,50 ");
}

TEST(accounting_orders_an_interrupt_before_the_reading_that_it_delayed)
{
    struct rig rig;
    rig_init(&rig, true);
    fire(&rig, 6, 1, PMC_HANDLER_ENTRY, SOFTIRQ);
    fire(&rig, 1, 1, PMC_HANDLER_ENTRY, IRQ);
    fire(&rig, 3, 1, PMC_HANDLER_EXIT, IRQ);
    fire(&rig, 10, 1, PMC_HANDLER_EXIT, SOFTIRQ);
    assert_ends_with(&rig, 15, "1=1,10 1/2=2,20 1=3,30 1/1=4,40 1=5,50 ");
}

TEST(accounting_gives_an_interval_with_lost_records_to_no_thread)
{
    struct rig rig;
    rig_init(&rig, false);
    switch_threads(&rig, 2, 1, 2);
    accounting_lose(&rig.accounting);
    switch_threads(&rig, 7, 1, 2);
    assert_ends_with(&rig, 10, "1=2,20 ?=5,50 2=3,30 ");
}

TEST(accounting_notices_loss_that_was_never_announced)
{
    struct rig rig;
    rig_init(&rig, false);
    switch_threads(&rig, 2, 1, 2);
    switch_without_record(&rig);
    accounting_switch_in(&rig.accounting, thread(3), 4);
    switch_threads(&rig, 7, 3, 2);
    switch_without_record(&rig);
    assert_ends_with(&rig, 10, "1=2,20 ?=5,50 ?=3,30 ");
}

TEST(accounting_doubts_what_follows_a_loss_while_a_handler_may_run)
{
    struct rig rig;
    rig_init(&rig, true);
    accounting_lose(&rig.accounting);
    fire(&rig, 1, 1, PMC_HANDLER_EXIT, IRQ);
    fire(&rig, 3, 1, PMC_HANDLER_EXIT, SOFTIRQ);
    switch_threads(&rig, 6, 1, 2);
    assert_ends_with(&rig, 10, "?=1,10 ?=2,20 ?=3,30 2=4,40 ");
}

TEST(accounting_keeps_the_counts_that_found_no_room)
{
    struct rig rig;
    rig_init(&rig, false);
    rig.is_full = true;
    switch_threads(&rig, 2, 1, OUTSIDER);
    rig.is_full = false;
    switch_threads(&rig, 7, OUTSIDER, 2);
    assert_ends_with(&rig, 10, "?=7,70 2=3,30 ");
}

TEST(accounting_takes_an_unseen_task_out_of_clocks_and_says_so)
{
    struct rig rig;
    rig_init(&rig, false);
    fire(&rig, 2, 1, PMC_SWITCH, 0);
    switch_without_record(&rig);
    accounting_switch_in(&rig.accounting, thread(2), 6);
    switch_threads(&rig, 7, 2, 1);
    assert_ends_with(&rig, 10, "1=2,20 2=1,50+ 1=3,30 ");
}

TEST(accounting_marks_the_time_in_which_counters_stopped)
{
    struct rig rig;
    rig_init(&rig, false);
    switch_threads(&rig, 2, 1, 2);
    accounting_break(&rig.accounting, 7);
    struct reading first = reading_at(&rig, 7);
    accounting_start(&rig.accounting, &first);
    accounting_notice(&rig.accounting, thread(3));
    assert_ends_with(&rig, 10, "1=2,20 stopped=5 3=3,30 ");
}
