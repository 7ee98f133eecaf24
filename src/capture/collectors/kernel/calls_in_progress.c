#include "capture/collectors/kernel/calls_in_progress.h"

void calls_deinit(struct calls_in_progress *calls)
{
    task_slots_deinit(&calls->by_tid);
    vector_deinit(&calls->calls);
}

static struct system_call *call_of(struct calls_in_progress *calls, uint32_t tid)
{
    return vector_slot(&calls->calls, task_slot(&calls->by_tid, tid));
}

static struct system_call read_call(const struct kernel_record *record)
{
    return (struct system_call){.number = (long)record_number(record, 0),
                                .foreign = record->stack.abi == PERF_SAMPLE_REGS_ABI_32,
                                .start_ns = record->origin.time_ns};
}

const struct system_call *calls_enter(struct calls_in_progress *calls,
                                      const struct kernel_record *record)
{
    struct system_call *call = call_of(calls, record->origin.tid);
    *call = read_call(record);
    call->open = true;
    struct bytes arguments = tracepoint_read_bytes(record->subscription->fields[1], record->raw);
    if (arguments.size == sizeof(call->arguments))
        memcpy(call->arguments, arguments.data, arguments.size);
    return call;
}

bool calls_leave(struct calls_in_progress *calls, const struct kernel_record *record,
                 struct system_call *ret)
{
    struct system_call *call = call_of(calls, record->origin.tid);
    *ret = read_call(record);
    // sigreturn replaces the registers that hold its number, and exec can change the numbering.
    bool paired = call->open && (call->number == ret->number || ret->number == -1 ||
                                 call->foreign != ret->foreign);
    if (paired)
        *ret = *call;
    call->open = false;
    ret->result = (int64_t)record_number(record, 1);
    return paired;
}

void calls_end_thread(struct calls_in_progress *calls, uint32_t tid)
{
    call_of(calls, tid)->open = false;
    task_slot_release(&calls->by_tid, tid);
}

void calls_forget(struct calls_in_progress *calls)
{
    vector_for_each (call, &calls->calls)
        call->open = false;
}
