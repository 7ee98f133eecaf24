#include "capture/sources/kernel/path_probe.h"

#include <sched.h>
#include <sys/ioctl.h>

#include "system/bpf.h"
#include "system/perf_access.h"
#include "system/system_calls.h"

// A word of zeros, where a tracepoint's record has its id, and then the path.
#define HEADER_SIZE 8
#define RECORD_SIZE (HEADER_SIZE + PROBED_PATH_SIZE)
#define MAP_SIZE 16384

// Places on a program's stack.
#define PID (-4)
#define TID (-8)
#define VALUE (-16)

// A jump by this much is to the end, once it is known where that is.
#define TO_END INT16_MAX

// clang-format off
#define MOVE(to, from) {BPF_ALU64 | BPF_MOV | BPF_X, (to), (from)}
#define SET(to, value) {BPF_ALU | BPF_MOV | BPF_K, (to), .imm = (int32_t)(value)}
#define ADD(to, value) {BPF_ALU64 | BPF_ADD | BPF_K, (to), .imm = (value)}
#define LOAD(size, to, base, offset) {BPF_LDX | BPF_MEM | (size), (to), (base), (int16_t)(offset)}
#define STORE(place, from) {BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, (from), (place)}
#define POINT(to, place) MOVE(to, BPF_REG_10), ADD(to, place)
#define MAP(to, fd) {BPF_LD | BPF_IMM | BPF_DW, (to), BPF_PSEUDO_MAP_FD, .imm = (fd)}, {0}
#define JUMP(test, left, right, by) {BPF_JMP | (test), (left), 0, (int16_t)(by), (right)}
#define CALL(helper) {BPF_JMP | BPF_CALL, .imm = (helper)}
#define CALL_MAP(helper, fd, key) MAP(BPF_REG_1, fd), POINT(BPF_REG_2, key), CALL(helper)
// clang-format on

struct program VECTOR_OF(struct bpf_insn);

#define emit(program, ...)                                                                         \
    do {                                                                                           \
        const struct bpf_insn emitted_[] = {__VA_ARGS__};                                          \
        for (size_t i_ = 0; i_ < ARRAY_COUNT(emitted_); i_++)                                      \
            vector_push(program, emitted_[i_]);                                                    \
    } while (0)

static struct error *keep(struct path_probe *probe, int fd)
{
    TRY(bpf_check_result(fd));
    vector_push(&probe->fds, fd);
    return NULL;
}

static struct error *create_map(struct path_probe *probe, enum bpf_map_type type,
                                uint32_t value_size, uint32_t size, int *ret)
{
    *ret = BPF(BPF_MAP_CREATE, max_entries, .map_type = type, .key_size = sizeof(uint32_t),
               .value_size = value_size, .max_entries = size);
    return keep(probe, *ret);
}

static struct error *put(int map, int key, uint64_t value)
{
    return bpf_check_result(BPF(BPF_MAP_UPDATE_ELEM, value, .map_fd = (uint32_t)map,
                                .key = (uintptr_t)&key, .value = (uintptr_t)&value));
}

// Goes on only for a call that opens a file. With `arguments`, register 7 then has its path.
static void emit_choice_of_call(struct program *program, const struct tep_event *tracepoint,
                                struct tracepoint_field arguments)
{
    static const struct {
        const char *name;
        unsigned argument;
    } calls[] = {{"openat", 1}, {"openat2", 1}, {"open", 0}, {"creat", 0}};
    emit(program, LOAD(BPF_DW, BPF_REG_2, BPF_REG_6, tracepoint_field(tracepoint, "id").offset));
    for (size_t i = 0; i < ARRAY_COUNT(calls); i++) {
        size_t later = ARRAY_COUNT(calls) - 1 - i;
        if (arguments.size)
            emit(program, LOAD(BPF_DW, BPF_REG_7, BPF_REG_6,
                               arguments.offset + calls[i].argument * sizeof(uint64_t)));
        emit(program, JUMP(BPF_JEQ, BPF_REG_2, system_call_number(calls[i].name),
                           later * (arguments.size ? 2 : 1) + 1));
    }
    emit(program, JUMP(BPF_JA, 0, 0, TO_END));
}

// Goes on only in a process of the target, with TID and PID filled in.
static void emit_choice_of_process(struct program *program, const struct path_probe *probe)
{
    emit(program, CALL(BPF_FUNC_get_current_pid_tgid), STORE(TID, BPF_REG_0));
    if (probe->processes)
        emit(program, CALL_MAP(BPF_FUNC_map_lookup_elem, probe->processes, PID),
             JUMP(BPF_JEQ, BPF_REG_0, 0, TO_END));
}

static void emit_update(struct program *program, int map, int key)
{
    emit(program, STORE(VALUE, BPF_REG_7), POINT(BPF_REG_3, VALUE), SET(BPF_REG_4, BPF_ANY),
         CALL_MAP(BPF_FUNC_map_update_elem, map, key));
}

typedef void program_writer(struct program *program, const struct path_probe *probe,
                            const struct tep_event *tracepoint);

static void write_entry(struct program *program, const struct path_probe *probe,
                        const struct tep_event *tracepoint)
{
    emit_choice_of_call(program, tracepoint, tracepoint_field(tracepoint, "args"));
    emit_choice_of_process(program, probe);
    emit_update(program, probe->addresses, TID);
}

static void write_exit(struct program *program, const struct path_probe *probe,
                       const struct tep_event *tracepoint)
{
    emit_choice_of_call(program, tracepoint, (struct tracepoint_field){0});
    emit_choice_of_process(program, probe);
    emit(program, CALL_MAP(BPF_FUNC_map_lookup_elem, probe->addresses, TID),
         JUMP(BPF_JEQ, BPF_REG_0, 0, TO_END), LOAD(BPF_DW, BPF_REG_7, BPF_REG_0, 0),
         CALL_MAP(BPF_FUNC_map_delete_elem, probe->addresses, TID));
    emit(program, POINT(BPF_REG_1, -PROBED_PATH_SIZE), SET(BPF_REG_2, PROBED_PATH_SIZE),
         MOVE(BPF_REG_3, BPF_REG_7), CALL(BPF_FUNC_probe_read_user_str),
         JUMP(BPF_JSLE, BPF_REG_0, 0, TO_END));
    emit(program, SET(BPF_REG_1, 0), STORE(-RECORD_SIZE, BPF_REG_1), MOVE(BPF_REG_1, BPF_REG_6),
         MAP(BPF_REG_2, probe->outputs), SET(BPF_REG_3, BPF_F_CURRENT_CPU),
         POINT(BPF_REG_4, -RECORD_SIZE), MOVE(BPF_REG_5, BPF_REG_0), ADD(BPF_REG_5, HEADER_SIZE),
         CALL(BPF_FUNC_perf_event_output));
}

static void write_fork(struct program *program, const struct path_probe *probe,
                       const struct tep_event *tracepoint)
{
    emit(program,
         LOAD(BPF_DW, BPF_REG_2, BPF_REG_6, tracepoint_field(tracepoint, "clone_flags").offset),
         JUMP(BPF_JSET, BPF_REG_2, CLONE_THREAD, TO_END));
    emit_choice_of_process(program, probe);
    emit(program, LOAD(BPF_W, BPF_REG_7, BPF_REG_6, tracepoint_field(tracepoint, "pid").offset),
         STORE(TID, BPF_REG_7));
    emit_update(program, probe->processes, TID);
}

static struct error *attach(struct path_probe *probe, struct tracer *tracer, const char *name,
                            program_writer *write_body)
{
    const struct tep_event *tracepoint = tracepoints_find_named(tracer->tracepoints, name);
    if (!tracepoint)
        return error_failure("this kernel has no tracepoint %s; use a newer one", name);
    AUTO_VECTOR struct program program = {0};
    emit(&program, MOVE(BPF_REG_6, BPF_REG_1));
    write_body(&program, probe, tracepoint);
    for (size_t i = 0; i < program.count; i++)
        if (program.items[i].off == TO_END)
            program.items[i].off = (int16_t)(program.count - i - 1);
    // With 0, nobody would get the tracepoint's own record.
    emit(&program, SET(BPF_REG_0, 1), {BPF_JMP | BPF_EXIT});
    int program_fd = BPF(BPF_PROG_LOAD, license, .prog_type = BPF_PROG_TYPE_TRACEPOINT,
                         .insn_cnt = (uint32_t)program.count, .insns = (uintptr_t)program.items,
                         .license = (uintptr_t) "Dual MIT/GPL");
    TRY(keep(probe, program_fd));

    // The program runs for as long as this event exists, though it is never enabled.
    struct perf_event_attr holder = {
        .type = PERF_TYPE_TRACEPOINT, .config = tracepoint_id(tracepoint), .disabled = true};
    TRY(keep(probe, perf_event_open(&holder, 0, -1)));
    return bpf_check_result(ioctl(*vector_last(&probe->fds), PERF_EVENT_IOC_SET_BPF, program_fd));
}

static struct error *follow_target(struct path_probe *probe, struct tracer *tracer)
{
    const struct capture *capture = tracer->stream.capture;
    // In a container, our pids are not those that a program sees. A group gains processes without
    // a fork.
    if (capture->plan->whole_system || capture->target->follows_cgroup ||
        capture->roster->in_namespace)
        return NULL;
    TRY(create_map(probe, BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t), MAP_SIZE, &probe->processes));
    vector_for_each (thread, &capture->target->threads)
        TRY(put(probe->processes, thread->pid, 0));
    return attach(probe, tracer, "task:task_newtask", write_fork);
}

struct error *path_probe_open(struct path_probe *probe, struct tracer *tracer,
                              record_handler *handle)
{
    const struct event_list *events = &tracer->stream.events;
    TRY(create_map(probe, BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t), MAP_SIZE, &probe->addresses));
    TRY(create_map(probe, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int),
                   *vector_last(&tracer->stream.capture->cpus) + 1, &probe->outputs));
    size_t first = events->count;
    TRY(tracer_subscribe(tracer,
                         (struct subscription){.handle = handle,
                                               .software = PERF_COUNT_SW_BPF_OUTPUT,
                                               .on_every_thread = true,
                                               .fields = {{HEADER_SIZE, PROBED_PATH_SIZE}}}));
    for (size_t i = first; i < events->count; i++)
        if (events->items[i].fd >= 0)
            TRY(put(probe->outputs, events->items[i].cpu, (uint64_t)events->items[i].fd));
    TRY(follow_target(probe, tracer));
    TRY(attach(probe, tracer, "raw_syscalls:sys_exit", write_exit));
    return attach(probe, tracer, "raw_syscalls:sys_enter", write_entry);
}

void path_probe_close(struct path_probe *probe)
{
    vector_for_each (fd, &probe->fds)
        close(*fd);
    vector_deinit(&probe->fds);
}
