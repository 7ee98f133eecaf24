// What probes need of Windows in a program. For kerntide_probes_windows.c alone.
//
// Each thread has an area, and nothing else writes to it. A new thread takes over the area of one
// that has ended, so no callback is registered that could outlive a DLL.
#ifndef KERNTIDE_DETAIL_PROBE_WINDOWS_PROGRAM_H
#define KERNTIDE_DETAIL_PROBE_WINDOWS_PROGRAM_H

#include <stdarg.h>
#include <stdio.h>
#include <windows.h>

#ifndef KT_MAX_PROBES
#define KT_MAX_PROBES 256
#endif

#include <kerntide/detail/probe_windows_area.h>

#define KT_PRINT_(...) print_line(__VA_ARGS__)
#define UNCOUNTED_CAUSE "for want of memory; lower KT_MAX_PROBES"

// The index of the thread-local slot that points to the area, plus 1.
static volatile kt_word area_slot;
static volatile kt_word area_count;

// A program with windows has no standard error, so its table goes to the debugger.
static void print_line(const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    if (!GetStdHandle(STD_ERROR_HANDLE) || fputs(line, stderr) < 0 || fflush(stderr))
        OutputDebugStringA(line);
}

KT_INLINE_ void add_own(volatile kt_word *word, kt_word amount)
{
    *word = *word + amount;
}

// TlsGetValue clears the last error, and a probe may stand between a call and its GetLastError.
KT_INLINE_ unsigned long save_last_error(void)
{
    return GetLastError();
}

KT_INLINE_ void restore_last_error(unsigned long error)
{
    SetLastError(error);
}

static void set_up(void)
{
    DWORD index = area_slot ? TLS_OUT_OF_INDEXES : TlsAlloc();
    if (index != TLS_OUT_OF_INDEXES && !replace_shared(&area_slot, 0, (kt_word)index + 1))
        TlsFree(index);
}

// Frees nothing, since other threads may still be counting. The memory goes with the process.
static int tear_down(void)
{
    return 0;
}

static int take_over(struct area *area, HANDLE thread)
{
    int ended;
    if (!replace_shared(&area->inspected, 0, 1))
        return 0;
    ended = WaitForSingleObject(area->thread, 0) == WAIT_OBJECT_0;
    if (ended) {
        CloseHandle(area->thread);
        area->thread = thread;
    }
    replace_shared(&area->inspected, 1, 0);
    return ended;
}

static struct area *find_area(HANDLE thread)
{
    struct area *area;
    for (area = first_area; area; area = area->next)
        if (take_over(area, thread))
            return area;
    area =
        (struct area *)VirtualAlloc(NULL, sizeof(*area), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!area)
        return NULL;
    area->thread = thread;
    area->account = add_shared(&area_count, 1) * ACCOUNT_SPACING;
    list_area(area);
    return area;
}

static struct area *take_area(void)
{
    HANDLE process = GetCurrentProcess(), thread;
    struct area *area;
    set_up();
    if (!area_slot ||
        !DuplicateHandle(process, GetCurrentThread(), process, &thread, SYNCHRONIZE, FALSE, 0))
        return NULL;
    area = find_area(thread);
    if (!area)
        CloseHandle(thread);
    else
        TlsSetValue((DWORD)(area_slot - 1), area);
    return area;
}

KT_INLINE_ struct area *current_area(void)
{
    kt_word slot = area_slot;
    struct area *area = slot ? (struct area *)TlsGetValue((DWORD)(slot - 1)) : NULL;
    return area ? area : take_area();
}

// Returns NULL if the thread cannot get an area.
KT_INLINE_ volatile kt_word *current_account(struct area *area)
{
    area = area ? area : current_area();
    return area ? &area->account : NULL;
}

static kt_word read_system_clock(kt_word *hz)
{
    LARGE_INTEGER frequency, now;
    QueryPerformanceFrequency(&frequency);
    QueryPerformanceCounter(&now);
    *hz = (kt_word)frequency.QuadPart;
    return (kt_word)now.QuadPart;
}

static int wait_briefly(void)
{
    Sleep(1);
    return 1;
}

#endif
