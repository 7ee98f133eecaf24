#include "model/wait_place.h"

#include "base/numbers.h"
#include "base/text.h"
#include "model/deep_stacks.h"

// Wait reasons by prefix of a kernel function's name. The innermost match gives the reason.
static const struct {
    const char *reason, *prefixes[14];
} reasons[] = {
    {"futex", {"futex_", "__futex_", "do_futex"}},
    {"sleep", {"do_nanosleep", "hrtimer_nanosleep", "msleep", "usleep_range"}},
    {"pipe", {"pipe_read", "pipe_write", "anon_pipe_", "fifo_", "pipe_wait", "wait_for_partner"}},
    {"poll", {"ep_poll", "do_epoll_wait", "do_poll", "do_sys_poll", "do_select", "poll_schedule"}},
    {"socket",
     {"sk_wait_data", "sk_stream_wait", "inet_csk_accept", "inet_wait_for_connect",
      "__inet_stream_connect", "unix_stream_", "unix_dgram_", "unix_accept", "unix_wait_for_peer",
      "__skb_wait_for_more_packets", "sock_alloc_send_pskb", "tcp_recvmsg", "tcp_sendmsg"}},
    {"disk",
     {"io_schedule", "blk_io_schedule", "folio_wait_bit", "folio_wait_writeback", "submit_bio_wait",
      "bio_await", "jbd2_log_wait_commit", "wait_transaction_locked", "balance_dirty_pages",
      "__iomap_dio_rw", "wb_wait_for_completion", "xlog_wait", "xfs_log_force"}},
    {"child", {"do_wait", "kernel_wait4", "wait_for_vfork_done", "kernel_clone"}},
    {"terminal", {"n_tty_"}},
    {"signal", {"sigsuspend", "do_sigtimedwait", "signalfd_", "__do_sys_pause", "__x64_sys_pause"}},
    {"stopped", {"do_signal_stop", "ptrace_stop", "do_freezer_trap", "__refrigerator"}},
    {"file lock", {"locks_lock_", "flock_lock_", "fcntl_setlk", "do_lock_file_wait"}},
    {"kernel lock", {"__mutex_lock", "rwsem_down_", "__down", "percpu_rwsem_wait", "rt_mutex_"}},
    {"eventfd", {"eventfd_"}},
    {"timerfd", {"timerfd_"}},
    {"inotify", {"inotify_read"}},
    {"async I/O", {"io_cqring_wait", "read_events"}},
    {"IPC", {"do_semtimedop", "__do_semtimedop", "do_msgrcv", "do_msgsnd", "wq_sleep"}},
    {"page fault", {"handle_mm_fault", "handle_userfault"}},
    {"idle", {"worker_thread", "smpboot_thread_fn", "rescuer_thread", "kthreadd", "irq_thread"}},
};

// Whether the function is part of the scheduler or of perf, which every wait passes through.
bool function_is_scheduler(const char *name)
{
    return strstr(name, "schedule") || strstr(name, "wait_for_com") ||
           text_starts_with(name, "wait_woken") || text_starts_with(name, "perf_") ||
           text_starts_with(name, "__perf_");
}

static const char *reason_for(const char *function)
{
    for (size_t i = 0; i < ARRAY_COUNT(reasons); i++)
        for (const char *const *prefix = reasons[i].prefixes; *prefix; prefix++)
            if (text_starts_with(function, *prefix))
                return reasons[i].reason;
    return NULL;
}

// Whether the frame is runtime code that waits on the program's behalf, and so does not locate it.
static bool is_runtime(const struct stack_frame *frame)
{
    static const char *const libraries[] = {
        "libc.so",    "libc-",     "libpthread",     "librt",          "ld-linux",
        "ld-musl",    "libstdc++", "libc++",         "libgcc_s",       "[vdso]",
        "libgomp",    "ntdll.dll", "KernelBase.dll", "KERNELBASE.dll", "kernel32.dll",
        "win32u.dll", "wow64",     "ucrtbase.dll"};
    static const char *const functions[] = {
        "std::",    "__gthread_", "core::",     "<std::",     "runtime.",
        "syscall.", "__libc_",    "__pthread_", "__glibcxx_", "<alloc::boxed::"};
    for (size_t i = 0; i < ARRAY_COUNT(libraries); i++)
        if (text_starts_with(frame->module, libraries[i]))
            return true;
    for (size_t i = 0; i < ARRAY_COUNT(functions); i++)
        if (text_starts_with(frame->own_name, functions[i]))
            return true;
    return text_equal(frame->own_name, OMITTED_NAME);
}

static const char *find_reason(const struct stack_frames *frames, size_t kernel_count,
                               const struct span *span)
{
    if (span->kernel_function)
        return reason_for(span->kernel_function) ?: span->kernel_function;
    const char *innermost = NULL;
    for (const struct stack_frame *frame = frames->items; frame < frames->items + kernel_count;
         frame++) {
        const char *reason = reason_for(frame->own_name);
        // A kernel worker's loop is below all its work, so it means idle only if the loop itself
        // sleeps.
        if (reason && !(innermost && text_equal(reason, "idle")))
            return reason;
        if (!innermost && !function_is_scheduler(frame->own_name) && *frame->own_name != '[')
            innermost = frame->own_name;
    }
    if (span->state && text_equal(span->state, STATE_IDLE))
        return STATE_IDLE;
    return innermost ?: span->state && !text_equal(span->state, STATE_BLOCKED) ? span->state : NULL;
}

// Returns the index of the program's innermost frame. Failing that, it is the runtime's innermost
// frame, or for a kernel thread, the innermost frame outside the scheduler.
size_t find_asking_function(const struct stack_frames *frames, size_t kernel_count)
{
    for (size_t i = kernel_count; i < frames->count; i++)
        if (!is_runtime(&frames->items[i]))
            return i;
    if (kernel_count < frames->count)
        return kernel_count;
    size_t i = 0;
    while (i + 1 < frames->count && function_is_scheduler(frames->items[i].own_name))
        i++;
    return i;
}

size_t count_kernel_frames(const struct stack_frames *frames)
{
    size_t count = 0;
    while (count < frames->count && frames->items[count].in_kernel)
        count++;
    return count;
}

static const char *keep(struct string_pool *texts, const char *text)
{
    return text && *text ? string_pool_intern(texts, text) : NULL;
}

struct wait_place wait_place_of(const struct model *model, const struct span *span,
                                struct string_pool *texts)
{
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, span->stack, &frames);
    size_t kernel_count = count_kernel_frames(&frames);
    struct wait_place place = {keep(texts, find_reason(&frames, kernel_count, span))};
    if (!frames.count)
        return place;

    size_t function = find_asking_function(&frames, kernel_count);
    place.function = keep(texts, frames.items[function].own_name);
    place.is_own = function >= kernel_count && !is_runtime(&frames.items[function]);
    if (function > kernel_count)
        place.call = keep(texts, frames.items[function - 1].own_name);
    AUTO_VECTOR struct buffer text = {0};
    for (size_t i = function + 1, shown = 0; i < frames.count && shown < CALLERS_SHOWN; i++)
        if (!is_runtime(&frames.items[i]) && !text_equal(frames.items[i].own_name, "_start"))
            buffer_printf(&text, "%s%s", shown++ ? " < " : "", frames.items[i].own_name);
    place.callers = keep(texts, buffer_text(&text));
    return place;
}

const char *wait_stack_of(const struct model *model, const struct span *span, bool shortened,
                          struct string_pool *texts)
{
    AUTO_VECTOR struct stack_frames frames = {0};
    if (shortened)
        model_list_end_frames(model, span->stack, &frames);
    else
        model_list_frames(model, span->stack, STACK_COMPLETE, &frames);
    AUTO_VECTOR struct buffer text = {0};
    if (frames.count && span->ending != STACK_COMPLETE)
        buffer_append_text(&text, TRUNCATED_NAME ";");
    for (size_t i = frames.count; i-- > 0;) {
        buffer_append_text(&text, frames.items[i].own_name);
        buffer_append_text(&text, i ? ";" : "");
    }
    return keep(texts, buffer_text(&text));
}

// Whether the frame is the SDK's code, or the kernel's between a tracepoint and its buffer.
bool frame_writes_events(const struct stack_frame *frame)
{
    static const char *const kernel[] = {"trace_",        "__traceiter_", "__bpf_trace_",
                                         "bpf_trace_run", "bpf_prog_",    "kprobe_",
                                         "ftrace_"};
    if (!frame->in_kernel)
        return text_starts_with(frame->own_name, "kt_") ||
               text_starts_with(frame->own_name, "kerntide::");
    for (size_t i = 0; i < ARRAY_COUNT(kernel); i++)
        if (text_starts_with(frame->own_name, kernel[i]))
            return true;
    return false;
}

const char *event_function_of(const struct model *model, uint32_t stack)
{
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, stack, &frames);
    size_t kept = 0;
    vector_for_each (frame, &frames)
        if (!frame_writes_events(frame))
            frames.items[kept++] = *frame;
    frames.count = kept ?: frames.count;
    return frames.count
               ? frames.items[find_asking_function(&frames, count_kernel_frames(&frames))].own_name
               : NULL;
}

uint32_t find_asking_frame(const struct model *model, uint32_t stack, bool is_wait)
{
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_end_frames(model, stack, &frames);
    size_t kernel_count = count_kernel_frames(&frames);
    if (!frames.count)
        return 0;
    bool is_plain = !is_wait && kernel_count < frames.count;
    return frames.items[is_plain ? kernel_count : find_asking_function(&frames, kernel_count)]
        .frame;
}
