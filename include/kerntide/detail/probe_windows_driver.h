// What probes need of the Windows kernel. For kerntide_probes_windows.c alone.
//
// Each processor has an area in non-paged pool. A pass changes no IRQL, so it can be interrupted,
// or moved to another processor, between any two instructions. Its additions are therefore
// interlocked. At worst they go to the area of the processor that it has just left.
//
// Overhead accounts are per thread, because a region that waits must not be credited with the
// probes of whatever ran meanwhile. A DPC or an ISR uses the account of the thread that it
// interrupted, whose regions it did lengthen.
#ifndef KERNTIDE_DETAIL_PROBE_WINDOWS_DRIVER_H
#define KERNTIDE_DETAIL_PROBE_WINDOWS_DRIVER_H

#include <ntddk.h>

#ifndef KT_MAX_PROBES
#define KT_MAX_PROBES 64
#endif

#include <kerntide/detail/probe_windows_area.h>

#define KT_PRINT_(...) DbgPrint(__VA_ARGS__)
#define UNCOUNTED_CAUSE                                                                            \
    "before InitPerfCounters or for want of non-paged pool; call it first in DriverEntry"

#define POOL_TAG 0x6250744bU // "KtPb"
#define THREAD_SLOTS 2048

// A driver has no thread-local storage. Thread IDs are dense, so they seldom share a slot.
struct thread_slot {
    volatile kt_word thread_id, account;
    kt_word rest_of_cache_line[6];
};

struct storage {
    struct thread_slot threads[THREAD_SLOTS];
    ULONG area_count;
    struct area *areas[1]; // Really `area_count` elements.
};

static struct storage *volatile storage;

KT_INLINE_ void add_own(volatile kt_word *word, kt_word amount)
{
    add_shared(word, amount);
}

KT_INLINE_ struct area *current_area(void)
{
    struct storage *all = storage;
    struct area **areas;
    ULONG processor;
    if (!all)
        return NULL;
    areas = all->areas;
    processor = KeGetCurrentProcessorNumberEx(NULL);
    // A processor that was hot-added shares another's area.
    return areas[processor < all->area_count ? processor : processor % all->area_count];
}

// Returns NULL if no storage has been allocated.
KT_INLINE_ volatile kt_word *current_account(struct area *area)
{
    struct storage *all = storage;
    kt_word id = (kt_word)PsGetCurrentThreadId();
    struct thread_slot *slot;
    if (!all)
        return NULL;
    // Every processor's idle thread has this ID, and stays on its processor.
    if (!id)
        return &(area ? area : current_area())->account;
    slot = &all->threads[id / 4 % THREAD_SLOTS];
    if (slot->thread_id != id) {
        add_shared(&slot->account, ACCOUNT_SPACING);
        slot->thread_id = id;
    }
    return &slot->account;
}

static kt_word read_system_clock(kt_word *hz)
{
    LARGE_INTEGER frequency, now = KeQueryPerformanceCounter(&frequency);
    *hz = (kt_word)frequency.QuadPart;
    return (kt_word)now.QuadPart;
}

// Returns false if the caller's IRQL forbids waiting.
static int wait_briefly(void)
{
    LARGE_INTEGER millisecond;
    if (KeGetCurrentIrql() >= DISPATCH_LEVEL)
        return 0;
    millisecond.QuadPart = -10000;
    KeDelayExecutionThread(KernelMode, FALSE, &millisecond);
    return 1;
}

// Returns zeroed memory. The pool aligns every block of a page or more to a page.
static void *allocate(SIZE_T size)
{
#if defined(POOL_FLAG_NON_PAGED) && NTDDI_VERSION >= NTDDI_WIN10_VB
    return ExAllocatePool2(POOL_FLAG_NON_PAGED, size, POOL_TAG);
#else
    void *memory = ExAllocatePoolWithTag(NonPagedPoolNx, size, POOL_TAG);
    if (memory)
        RtlZeroMemory(memory, size);
    return memory;
#endif
}

// The first calibration is the long one, so it is done here and not in somebody's ISR.
static void calibrate_all(void)
{
    struct area *measured = current_area(), *area;
    unsigned mode;
    for (mode = 0; mode < KT_PROBE_MODES; mode++) {
        calibrate(measured, mode);
        for (area = first_area; area; area = area->next) {
            area->calibrations[mode] = measured->calibrations[mode];
            area->pair_costs[mode] = measured->pair_costs[mode];
        }
    }
}

static void set_up(void)
{
    ULONG processors = KeQueryActiveProcessorCountEx(ALL_PROCESSOR_GROUPS);
    struct storage *all;
    struct area **areas;
    if (storage)
        return;
    all = (struct storage *)allocate(sizeof(*all) + processors * sizeof(struct area *));
    if (!all)
        return;
    // With fewer areas than processors, passes are slower but still counted.
    for (areas = all->areas; all->area_count < processors; all->area_count++) {
        struct area *area = (struct area *)allocate(sizeof(*area));
        if (!area)
            break;
        list_area(area);
        areas[all->area_count] = area;
    }
    if (!all->area_count) {
        ExFreePoolWithTag(all, POOL_TAG);
        return;
    }
    (void)InterlockedCompareExchangePointer((void *volatile *)&storage, all, NULL);
    calibrate_all();
}

// Returns whether the figures are gone.
static int tear_down(void)
{
    struct storage *all = storage;
    storage = NULL;
    while (first_area) {
        struct area *area = first_area;
        first_area = area->next;
        ExFreePoolWithTag(area, POOL_TAG);
    }
    if (all)
        ExFreePoolWithTag(all, POOL_TAG);
    return 1;
}

// The kernel keeps no last error.
KT_INLINE_ unsigned long save_last_error(void)
{
    return 0;
}

KT_INLINE_ void restore_last_error(unsigned long error)
{
    (void)error;
}

#endif
