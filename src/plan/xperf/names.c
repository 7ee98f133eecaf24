#include "plan/xperf/names.h"

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "plan/wprp/compile.h"

static const struct xperf_name flags[] = {
    {"PROC_THREAD", "ProcessThread"},
    {"LOADER", "Loader"},
    {"PROFILE", "SampledProfile"},
    {"PMC_PROFILE", "PmcProfile"},
    {"CSWITCH", "CSwitch"},
    {"COMPACT_CSWITCH", "CompactCSwitch"},
    {"DISPATCHER", "ReadyThread"},
    {"DPC", "DPC"},
    {"INTERRUPT", "Interrupt"},
    {"SYSCALL", "SystemCall"},
    {"DISK_IO", "DiskIO"},
    {"DISK_IO_INIT", "DiskIOInit"},
    {"FILE_IO", "FileIO"},
    {"FILE_IO_INIT", "FileIOInit"},
    {"FILENAME", "Filename"},
    {"HARD_FAULTS", "HardFaults"},
    {"ALL_FAULTS", "AllFaults"},
    {"NETWORKTRACE", "NetworkTrace"},
    {"VIRT_ALLOC", "VirtualAllocation"},
    {"POWER", "Power"},
    {"IDLE_STATES", "IdleStates"},
    {"TIMER", "Timer"},
    {"CPU_CONFIG", "CpuConfig"},
};

static const char windows_flags[] =
    "ALPC CACHE_FLUSH CC CLOCKINT CONTMEMGEN DEBUG_EVENTS DPC_QUEUE DRIVERS FLT_FASTIO FLT_IO "
    "FLT_IO_FAILURE FLT_IO_INIT FOOTPRINT HAL_CLOCK HIBERRUNDOWN INTERRUPT_STEER IPI KE_CLOCK "
    "KQUEUE MEMINFO MEMINFO_WS MEMORY OB_HANDLE OB_OBJECT OPTICAL_IO OPTICAL_IO_INIT PERF_COUNTER "
    "POOL PRIORITY REFSET REGISTRY REG_HIVE SESSION SHOULDYIELD SPINLOCK SPLIT_IO VAMAP WDF_DPC "
    "WDF_INTERRUPT";

#define IN_EVERY_GROUP "PROC_THREAD LOADER"

static const struct {
    const char *name, *flags;
} groups[] = {
    {"Base", "DISK_IO HARD_FAULTS PROFILE MEMINFO MEMINFO_WS"},
    {"Diag", "DISK_IO HARD_FAULTS DPC INTERRUPT CSWITCH PERF_COUNTER COMPACT_CSWITCH"},
    {"DiagEasy", "DISK_IO HARD_FAULTS DPC INTERRUPT CSWITCH PERF_COUNTER"},
    {"Latency", "DISK_IO HARD_FAULTS DPC INTERRUPT CSWITCH PROFILE"},
    {"FileIO", "DISK_IO HARD_FAULTS FILE_IO FILE_IO_INIT"},
    {"IOTrace", "DISK_IO HARD_FAULTS CSWITCH"},
    {"ResumeTrace", "DISK_IO HARD_FAULTS PROFILE POWER"},
    {"SysProf", "PROFILE"},
    {"ResidentSet", "DISK_IO HARD_FAULTS MEMORY MEMINFO VAMAP SESSION VIRT_ALLOC"},
    {"ReferenceSet",
     "HARD_FAULTS MEMORY FOOTPRINT VIRT_ALLOC MEMINFO VAMAP SESSION REFSET MEMINFO_WS"},
    {"Network", "NETWORKTRACE"},
};

static const struct xperf_name renamed_events[] = {
    {"Profile", "SampledProfile"},
    {"VirtualAlloc", "VirtualAllocation"},
};

static const char shared_events[] =
    "CSwitch ReadyThread PmcInterrupt Interrupt DPC DpcExecute SyscallEnter SyscallExit "
    "ProcessCreate ProcessDelete ThreadCreate ThreadDelete ImageLoad ImageUnload DiskReadInit "
    "DiskWriteInit DiskFlushInit FileCreate FileCleanup FileClose FileRead FileWrite FileFlush "
    "FileOpEnd HardFault PagefaultHard PagefaultTransition PagefaultDemandZero "
    "PagefaultCopyOnWrite PagefaultGuard PagefaultAV TimerSetOneShot TimerSetPeriodic VirtualFree";

// How the names of Windows' other events start.
static const char *const windows_events[] = {
    "Alpc",      "CacheFlush",  "Cc",         "ContiguousMemory",
    "CritSec",   "DpcEnqueue",  "FileDelete", "FileDir",
    "FileFSCTL", "FileQuery",   "FileRename", "FileSet",
    "Handle",    "Heap",        "Kernel",     "MapFile",
    "Mark",      "MiniFilter",  "Object",     "Pagefile",
    "PageRange", "Pool",        "Power",      "ProfileSet",
    "Reg",       "ShouldYield", "SplitIO",    "ThreadPool",
    "ThreadSet", "UnMapFile",
};

static void push_words(const char *words, struct arena *arena, struct text_vector *ret)
{
    for (char *rest = arena_copy_text(arena, words); rest;)
        vector_push(ret, strsep(&rest, " "));
}

static bool add_flag(const char *name, struct xperf_names *ret)
{
    for (size_t i = 0; i < ARRAY_COUNT(flags); i++) {
        if (same_name(name, flags[i].name)) {
            vector_push(ret, flags[i]);
            return true;
        }
    }
    if (!text_is_among(name, windows_flags))
        return false;
    vector_push(ret, {name});
    return true;
}

bool xperf_add_flags(const char *name, struct arena *arena, struct xperf_names *ret)
{
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++) {
        if (!same_name(name, groups[i].name))
            continue;
        AUTO_VECTOR struct text_vector members = {0};
        push_words(IN_EVERY_GROUP, arena, &members);
        push_words(groups[i].flags, arena, &members);
        vector_for_each (member, &members)
            add_flag(*member, ret);
        return true;
    }
    return add_flag(name, ret);
}

char *xperf_suggest_flags(const char *name)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    for (size_t i = 0; i < ARRAY_COUNT(flags); i++) {
        if (flags[i].in_profile && same_name(name, flags[i].in_profile))
            return text_format("'%s'", flags[i].name);
        vector_push(&names, flags[i].name);
    }
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++)
        vector_push(&names, groups[i].name);
    push_words(windows_flags, &arena, &names);
    return suggest_names(name, &names);
}

static void put_flag(struct table *table, const char *name, const char *kind, const char *meaning)
{
    table_text(table, "name", 0, name);
    table_text(table, "kind", 0, kind);
    table_text(table, "meaning", 0, meaning);
    table_end_row(table);
}

void xperf_list_flags(struct answer *answer)
{
    struct table *table = answer_add_table(answer, "flags");
    for (size_t i = 0; i < ARRAY_COUNT(flags); i++)
        put_flag(table, flags[i].name, "flag", flags[i].in_profile);
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++)
        put_flag(table, groups[i].name, "group",
                 arena_format(&answer->arena, IN_EVERY_GROUP " %s", groups[i].flags));
    answer_warn(answer, "these flags have no meaning on Linux: %s", windows_flags);
}

struct error *xperf_find_event(const char *name, struct xperf_name *ret)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    for (size_t i = 0; i < ARRAY_COUNT(renamed_events); i++) {
        *ret = renamed_events[i];
        if (same_name(name, ret->name) || same_name(name, ret->in_profile))
            return NULL;
        vector_push(&names, ret->name);
    }
    *ret = (struct xperf_name){name, name};
    if (text_is_among(name, shared_events) || linux_event(name))
        return NULL;
    ret->in_profile = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(windows_events); i++)
        if (strncasecmp(name, windows_events[i], strlen(windows_events[i])) == 0)
            return NULL;
    push_words(shared_events, &arena, &names);
    AUTO_FREE char *near = suggest_names(name, &names);
    struct error *err = error_usage("'%s' is no kernel event", name);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "give one such as Profile, CSwitch, ReadyThread or Interrupt");
}
