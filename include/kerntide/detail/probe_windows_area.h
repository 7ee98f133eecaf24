// Where passes are counted on Windows. For kerntide_probes_windows.c alone, after the system's
// headers.
#ifndef KERNTIDE_DETAIL_PROBE_WINDOWS_AREA_H
#define KERNTIDE_DETAIL_PROBE_WINDOWS_AREA_H

#include <kerntide/detail/probe_record.h>
#include <kerntide/detail/probe_site.h>

// A probe's `place` is the index of its record. Record 0 stays empty, for a probe that is not yet
// registered, and the next two take calibration's passes and those of probes that found no room.
#define TRIAL_PLACE 1
#define SURPLUS_PLACE 2
#define FIRST_PLACE 3

// An account adds up what a thread's probes have cost, and a pass keeps its value as `mark`. The
// accounts of two threads start a multiple of this apart, so a mark from another thread's account
// is recognised.
#define ACCOUNT_SPACING ((kt_word)1 << 52)

// A program has an area for each thread, and a driver one for each processor.
struct area {
    struct area *next;
    volatile kt_word account;
    volatile kt_word pair_costs[KT_PROBE_MODES]; // 0 until the mode has been calibrated.
    volatile long long passes_until_calibration[KT_PROBE_MODES];
    volatile kt_word calibrating;
    struct kt_calibration calibrations[KT_PROBE_MODES];
    // In a program: the owning thread, and a lock that is held while checking whether it has ended.
    void *thread;
    volatile kt_word inspected;
    // So that a reader need not touch the other records.
    volatile unsigned char used[FIRST_PLACE + KT_MAX_PROBES];
    volatile struct kt_probe_record records[FIRST_PLACE + KT_MAX_PROBES];
};

static struct area *volatile first_area;

// These three are atomic, and ordered against everything around them.

KT_INLINE_ kt_word add_shared(volatile kt_word *word, kt_word amount)
{
    return (kt_word)InterlockedExchangeAdd64((volatile LONG64 *)word, (LONG64)amount) + amount;
}

KT_INLINE_ int replace_shared(volatile kt_word *word, kt_word expected, kt_word value)
{
    return InterlockedCompareExchange64((volatile LONG64 *)word, (LONG64)value, (LONG64)expected) ==
           (LONG64)expected;
}

KT_INLINE_ kt_word read_shared(volatile kt_word *word)
{
    return add_shared(word, 0);
}

// Adds a zeroed `area` to the list, where it stays until the list is freed.
static void list_area(struct area *area)
{
    // These extremes admit anything, so every trial takes the usual path.
    area->records[TRIAL_PLACE].inverted_minimum = ~(kt_word)0;
    area->records[TRIAL_PLACE].maximum = ~(kt_word)0 >> 1;
    area->used[TRIAL_PLACE] = 1;
    do
        area->next = first_area;
    while (InterlockedCompareExchangePointer((void *volatile *)&first_area, area, area->next) !=
           area->next);
}

static void calibrate(struct area *area, unsigned mode);

#endif
