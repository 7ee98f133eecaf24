// The keywords and stacks of a SystemProvider, as kernel events of Linux.
#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "plan/wprp/compile.h"
#include "plan/wprp/keyword_masks.h"
#include "system/tracepoints/tracepoints.h"

#define MEMORY_COUNTERS "\\Memory\\*"

static const struct meaning {
    const char *keywords; // With spaces between.
    const char *events;   // As for --trace. NULL for what is not a kernel event here.
    const char *stacks;   // WPR's names for its events, in Stacks and in a counter's Events.
    const char *no_stacks_reason;
} meanings[] = {
    {"ProcessThread", "process,thread",
     "ProcessCreate ProcessDelete ThreadCreate ThreadDelete ThreadDCStart ThreadDCEnd",
     "the kernel gives no stack with these; use --stacks task:task_newtask"},
    {"Loader", "image,module", "ImageLoad ImageUnload",
     "the kernel gives no stack with these; use --stacks syscalls:sys_enter_mmap"},
    {"CSwitch CompactCSwitch", "cswitch", "CSwitch"},
    {"ReadyThread", "wakeup", "ReadyThread"},
    {"Interrupt", "irq", "Interrupt"},
    {"DPC", "softirq", "DPC DpcExecute"},
    {"DiskIO DiskIOInit", "disk",
     "DiskRead DiskWrite DiskFlush DiskReadInit DiskWriteInit DiskFlushInit"},
    {"FileIO FileIOInit Filename", "file",
     "FileCreate FileCleanup FileClose FileRead FileWrite FileFlush FileOpEnd"},
    {"HardFaults AllFaults", "faults",
     "HardFault PagefaultHard PagefaultTransition PagefaultDemandZero PagefaultCopyOnWrite "
     "PagefaultGuard PagefaultAV"},
    {"SystemCall", "syscall", "SystemCallEnter SystemCallExit SyscallEnter SyscallExit"},
    {"NetworkTrace", "network", ""},
    {"IdleStates", "power:cpu_idle", ""},
    {"Power", "power:cpu_frequency", ""},
    {"Timer", "timer:hrtimer_start,timer:hrtimer_expire_entry",
     "TimerOneShot TimerPeriodic TimerSetOneShot TimerSetPeriodic"},
    {"VirtualAllocation",
     "syscalls:sys_enter_mmap,syscalls:sys_enter_munmap,syscalls:sys_enter_brk",
     "VirtualAllocation VirtualFree"},
    {"MemoryInfo", NULL, ""},
    // Samples always have stacks, and every trace describes the machine.
    {"SampledProfile", NULL, "SampledProfile"},
    {"PmcProfile", NULL, "PmcInterrupt"},
    {"CpuConfig", NULL, ""},
};

// Keywords that only Windows has, listed so that they are not taken for typos.
static const char windows_only[] =
    "Memory MemoryInfoWS Pool Handle Registry RegistryHive Session ProcessCounter "
    "ProcessFreeze ThreadPriority WDFDPC WDFInterrupt DPCQueue ClockInterrupt FilterIO "
    "FilterIOInit FilterFastIO SplitIO OpticalIO OpticalIOInit Heap VAMap Drivers";

// Returns NULL if no meaning has `name` among its keywords, or else among its stacks.
static const struct meaning *find_meaning(const char *name, bool is_keyword)
{
    for (size_t i = 0; i < ARRAY_COUNT(meanings); i++)
        if (text_is_among(name, is_keyword ? meanings[i].keywords : meanings[i].stacks))
            return &meanings[i];
    return NULL;
}

// A profile that is written for Linux may name a group or a tracepoint as --trace does.
static bool is_linux_name(const char *name)
{
    for (unsigned group = 0; group < GROUP_COUNT; group++)
        if (same_name(name, kernel_group_names[group]))
            return true;
    return strchr(name, ':');
}

const char *linux_event(const char *name)
{
    if (text_is_among(name, "SystemCallEnter SyscallEnter"))
        return "raw_syscalls:sys_enter";
    if (text_is_among(name, "SystemCallExit SyscallExit"))
        return "raw_syscalls:sys_exit";
    const struct meaning *meaning = find_meaning(name, false);
    if (meaning && meaning->events && !strchr(meaning->events, ','))
        return meaning->events;
    return is_linux_name(name) ? name : NULL;
}

static void omit_keyword(struct compiler *compiler, const char *name)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector known = {0};
    for (size_t i = 0; i < ARRAY_COUNT(meanings); i++)
        for (char *rest = arena_copy_text(&arena, meanings[i].keywords); rest;)
            vector_push(&known, strsep(&rest, " "));
    AUTO_FREE char *near = text_is_among(name, windows_only) ? NULL : suggest_names(name, &known);
    omit(compiler, OMITTED_EVENTS, "keyword", name,
         near ? arena_format(&arena, "no meaning on Linux; did you mean %s?", near) : NULL);
}

// A tracepoint that the user names must exist, but one that stands for a keyword need not.
static struct error *check_tracepoints(const char *events)
{
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct text_vector names = {0};
    for (char *rest = arena_copy_text(&arena, events); rest && strchr(rest, ':');)
        TRY(tracepoints_check_access() ?: tracepoints_match(strsep(&rest, ","), &arena, &names));
    return NULL;
}

static struct error *add_memory_counters(struct path_list *counters)
{
    vector_for_each (path, &counters->paths)
        if (same_name(*path, MEMORY_COUNTERS))
            return NULL;
    return path_list_add(counters, MEMORY_COUNTERS);
}

static unsigned meaning_bit(const struct meaning *meaning)
{
    return 1U << (meaning - meanings);
}

// A keyword and its stack may come from two providers, in either order.
static struct error *add_events(struct compiler *compiler, const struct meaning *meaning)
{
    if (!meaning->events || !(compiler->keywords_on & meaning_bit(meaning)))
        return NULL;
    return kernel_requests_add(&compiler->plan->kernel, meaning->events,
                               compiler->stacks_on & meaning_bit(meaning));
}

static struct error *add_keyword(struct compiler *compiler, const char *name, struct place place)
{
    struct kernel_requests *kernel = &compiler->plan->kernel;
    const struct meaning *meaning = find_meaning(name, true);
    if (!meaning && is_linux_name(name))
        return error_placed(kernel_requests_add(kernel, name, false), place);
    if (!meaning) {
        omit_keyword(compiler, name);
        return NULL;
    }
    if (same_name(name, "SampledProfile"))
        plan_add_timer(compiler->plan);
    if (same_name(name, "MemoryInfo"))
        TRY(add_memory_counters(&compiler->plan->counters));
    struct error *refusal = meaning->events ? check_tracepoints(meaning->events) : NULL;
    if (refusal) {
        omit(compiler, OMITTED_HERE, "keyword", name, refusal->message);
        error_destroy(refusal);
        return NULL;
    }
    compiler->keywords_on |= meaning_bit(meaning);
    return add_events(compiler, meaning);
}

// A CustomKeyword is a mask of keywords.
static struct error *add_custom_keyword(struct compiler *compiler, const struct element *keyword)
{
    uint64_t mask = 0;
    TRY(element_number(keyword, "Value", 0, UINT32_MAX, &mask));
    AUTO_VECTOR struct text_vector names = {0};
    uint32_t rest = keywords_of_mask((uint32_t)mask, &names);
    vector_for_each (name, &names)
        TRY(add_keyword(compiler, *name, keyword->place));
    if (rest)
        omit(compiler, OMITTED_EVENTS, "keyword", element_text(keyword, "Value"),
             names.count ? "some of its bits have no meaning on Linux" : NULL);
    return NULL;
}

static struct error *add_stack(struct compiler *compiler, const struct element *stack)
{
    struct kernel_requests *kernel = &compiler->plan->kernel;
    const char *name = element_text(stack, "Value");
    const struct meaning *meaning = find_meaning(name, false);
    if (!meaning && is_linux_name(name))
        return error_placed(kernel_requests_add(kernel, name, true), stack->place);
    if (!meaning || meaning->no_stacks_reason) {
        omit(compiler, OMITTED_EVENTS, "stacks", name, meaning ? meaning->no_stacks_reason : NULL);
        return NULL;
    }
    compiler->stacks_on |= meaning_bit(meaning);
    vector_push(&compiler->stacks, arena_copy_text(&compiler->arena, name));
    return add_events(compiler, meaning);
}

struct error *compile_system_provider(struct compiler *compiler, const struct element *provider)
{
    AUTO_VECTOR struct element_list keywords = {0};
    AUTO_VECTOR struct element_list stacks = {0};
    omit_others(compiler, provider, "Name", "Keywords Stacks");
    TRY(list_items(compiler, provider, "Keyword", &keywords));
    TRY(list_items(compiler, provider, "Stack", &stacks));
    vector_for_each (keyword, &keywords)
        TRY(element_is(*keyword, "CustomKeyword")
                ? add_custom_keyword(compiler, *keyword)
                : add_keyword(compiler, element_text(*keyword, "Value"), (*keyword)->place));
    vector_for_each (stack, &stacks)
        TRY(add_stack(compiler, *stack));
    return NULL;
}

void finish_stacks(struct compiler *compiler)
{
    vector_for_each (name, &compiler->stacks) {
        const struct meaning *meaning = find_meaning(*name, false);
        if (meaning->events && !(compiler->keywords_on & meaning_bit(meaning)))
            omit(compiler, OMITTED_SETTING, "stacks", *name,
                 "the keyword for its events is not on");
    }
}
