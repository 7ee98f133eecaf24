#include <fcntl.h>
#include <ucontext.h>

#include "base/memory.h"
#include "capture/mapped_files.h"
#include "capture/resolve/resolver.h"
#include "os/file.h"
#include "support/harness.h"
#include "support/memory_trace.h"

#define SAMPLES 6000
#define PROCESSES 5
#define FIRST_PID 100
#define STACK_COPY_SIZE (16 * KIB)

// Plays the draining thread, with samples of this very program.
struct script {
    struct queue *queue;
    struct mapped_files *files;
    int memory_fd;
    uint64_t seed;
    struct message now;
};

static void *send_message(struct script *script, enum message_kind kind, size_t size)
{
    script->now.kind = kind;
    script->now.time_ns++;
    struct message *message = queue_add(script->queue, script->now, size);
    memset(message + 1, 0, size - sizeof(*message));
    return message;
}

static void send_mapping(void *context, const struct executable_mapping *mapping)
{
    struct script *script = context;
    struct mapped_message *message = send_message(script, MESSAGE_MAPPED, sizeof(*message));
    message->start = mapping->start;
    message->size = mapping->size;
    struct placed_file placed = mapped_files_open(script->files, getpid(), mapping);
    message->file = placed.file;
    message->bias = placed.bias;
}

static struct registers registers_of(const mcontext_t *context)
{
#ifdef __aarch64__
    struct registers registers = {context->pc, {[31] = context->sp}};
    memcpy(registers.values, context->regs, sizeof(context->regs));
    return registers;
#else
    return (struct registers){
        context->gregs[REG_RIP],
        {[3] = context->gregs[REG_RBX], [6] = context->gregs[REG_RBP], context->gregs[REG_RSP]}};
#endif
}

static __attribute__((noinline)) void send_sample(struct script *script)
{
    static uint8_t stack[STACK_COPY_SIZE];
    ucontext_t context;
    getcontext(&context);
    struct registers registers = registers_of(&context.uc_mcontext);
    ssize_t size = pread(script->memory_fd, stack, sizeof(stack),
                         (off_t)registers.values[architecture_native()->stack_pointer]);
    assert_true(size > 0);
    // Some are cut short.
    size = random_next(&script->seed) % 10 ? size : size / 16;
    script->now.kind = MESSAGE_SAMPLE;
    script->now.time_ns++;
    uint8_t *copy;
    struct sample_message *sample =
        queue_add_with_attachment(script->queue, script->now, sizeof(*sample), size, &copy);
    *sample = (struct sample_message){
        sample->header,
        .mode = MODE_USER,
        .user_state = USER_NATIVE,
        .registers = registers,
        .stack = {registers.values[architecture_native()->stack_pointer], (uint64_t)size},
        .stack_bytes = memcpy(copy, stack, size)};
}

// Each path is another stack.
// NOLINTNEXTLINE(misc-no-recursion)
static __attribute__((noinline)) void descend(struct script *script, unsigned path)
{
    if (path <= 1) {
        send_sample(script);
        __asm__ volatile("");
    } else if (path % 2) {
        descend(script, path / 2);
        __asm__ volatile("nop");
    } else {
        descend(script, path / 2);
        __asm__ volatile("nop; nop");
    }
}

// Each of these changes what the next sample of the process means.
static void change_process(struct script *script)
{
    switch (random_next(&script->seed) % 8) {
    case 0:
        send_message(script, MESSAGE_TASK_EXITED, sizeof(struct message));
        break;
    case 1: {
        struct task_renamed_message *message =
            send_message(script, MESSAGE_TASK_RENAMED, sizeof(*message) + 1);
        message->exec = true;
        break;
    }
    case 2: {
        struct task_started_message *message =
            send_message(script, MESSAGE_TASK_STARTED, sizeof(*message));
        *message = (struct task_started_message){message->header, FIRST_PID, FIRST_PID, true};
        break;
    }
    case 3:
        send_mapping(script, &(struct executable_mapping){(uintptr_t)descend, 16, 0, "[other]"});
        break;
    default:
        process_for_each_mapping(getpid(), send_mapping, script);
    }
}

static struct memory_trace resolve(unsigned workers)
{
    struct symbol_search *search;
    assert_succeeds(symbol_search_create(&(struct symbol_options){0}, &search));
    AUTO_CLOSE int memory_fd = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    struct script script = {queue_create(workers), mapped_files_create(search), memory_fd};
    struct memory_trace trace = memory_trace_start(0);
    AUTO_FREE struct stack_tops *tops = allocate(1, sizeof(*tops));
    struct resolver *resolver;
    assert_succeeds(resolver_create(
        (struct resolver_setup){script.queue, trace.writer, tops, workers}, &resolver));
    for (unsigned i = 0; i < SAMPLES; i++) {
        script.now.pid = script.now.tid = FIRST_PID + random_next(&script.seed) % PROCESSES;
        if (i < 30 || random_next(&script.seed) % 50 == 0)
            change_process(&script);
        descend(&script, random_next(&script.seed) % 2048);
    }
    resolver_destroy(resolver);
    mapped_files_destroy(script.files);
    queue_destroy(script.queue);
    symbol_search_destroy(search);
    return trace;
}

static bool count_whole(void *count, const union trace_row *row)
{
    *(unsigned *)count += row->sample.ending == STACK_COMPLETE;
    return true;
}

TEST(the_trace_is_the_same_however_many_threads_unwind)
{
    AUTO_VECTOR struct buffer first = {0};
    // Volatile, so that every round is called from the same instruction.
    for (volatile unsigned workers = 1; workers <= 9; workers *= 3) {
        struct memory_trace trace = resolve(workers);
        AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);
        if (!first.count)
            buffer_append(&first, file.items, file.count);
        assert_true(bytes_equal(buffer_bytes(&file), buffer_bytes(&first)));
    }
    unsigned whole = 0;
    read_table(buffer_bytes(&first), TRACE_SAMPLES, count_whole, &whole);
    assert_in_range(whole, SAMPLES / 4, SAMPLES * 3 / 4);
}
