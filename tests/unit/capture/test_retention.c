#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"
#include "capture/resolve/retention.h"
#include "os/file.h"
#include "support/harness.h"
#include "support/memory_trace.h"
#include "system/proc/text.h"

#define RING_SIZE (256 * KIB)
#define STEP_NS (10 * NS_PER_MS)
#define STEPS_PER_FLUSH 50
#define DEPTH 100
// No real process has these.
#define FIRST_PID (1 << 23)
#define FILE_START 0x10000
#define JIT_START 0x20000
#define MAPPING_SIZE 0x1000

// Plays both the draining thread and the resolver, on a clock of its own.
struct rig {
    struct symbol_search *search;
    struct mapped_files *files;
    struct definitions definitions;
    struct live_tasks tasks;
    struct kernel_frames kernel_frames;
    struct user_frames user_frames;
    struct defined_handlers handlers;
    struct stack_tree stacks;
    struct retention retention;
    struct message now;
    struct id_vector carried;
    unsigned generations;
};

static struct rig *rig_create(void)
{
    struct rig *rig = allocate(1, sizeof(*rig));
    assert_succeeds(symbol_search_create(&(struct symbol_options){0}, &rig->search));
    rig->files = mapped_files_create(rig->search);
    rig->definitions.circular = circular_create(RING_SIZE, 0);
    rig->definitions.writer = rig->stacks.writer =
        circular_create_writer(rig->definitions.circular);
    rig->kernel_frames.definitions = &rig->definitions;
    live_tasks_init(&rig->tasks, &rig->definitions);
    rig->retention = (struct retention){&rig->definitions, &rig->tasks,    &rig->kernel_frames,
                                        &rig->user_frames, &rig->handlers, &rig->stacks};
    return rig;
}

static struct model *rig_finish(struct rig *rig)
{
    trace_writer_flush(rig->definitions.writer);
    struct memory_trace trace = memory_trace_start(0);
    circular_write(rig->definitions.circular, (struct totals){rig->now.time_ns + 1}, trace.writer);
    live_tasks_deinit(&rig->tasks);
    kernel_frames_deinit(&rig->kernel_frames);
    user_frames_deinit(&rig->user_frames);
    defined_handlers_deinit(&rig->handlers);
    stack_tree_deinit(&rig->stacks);
    definitions_deinit(&rig->definitions);
    trace_writer_destroy(rig->definitions.writer);
    circular_destroy(rig->definitions.circular);
    mapped_files_destroy(rig->files);
    symbol_search_destroy(rig->search);
    vector_deinit(&rig->carried);
    free(rig);
    return memory_trace_load(&trace);
}

static struct message header_of(const struct rig *rig, enum message_kind kind)
{
    struct message header = rig->now;
    header.kind = kind;
    return header;
}

static struct process *process_of(struct rig *rig)
{
    return live_tasks_thread(&rig->tasks, &rig->now)->process;
}

// Its file is this very program, under a name that no other process has.
static void start_process(struct rig *rig, uint32_t pid)
{
    rig->now.pid = rig->now.tid = pid;
    struct task_started_message started = {header_of(rig, MESSAGE_TASK_STARTED)};
    live_tasks_apply(&rig->tasks, &started.header);
    // Valgrind and QEMU redirect an open of this link, but not a stat.
    AUTO_CLOSE int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct stat status;
    assert_int_equal(fstat(fd, &status), 0);
    AUTO_FREE char *path = text_format("/gone/%u", pid);
    struct executable_mapping mapping = {FILE_START, MAPPING_SIZE, 0, path, .inode = status.st_ino};
    struct mapped_message mapped = {header_of(rig, MESSAGE_MAPPED), FILE_START, MAPPING_SIZE};
    struct placed_file placed = mapped_files_open(rig->files, getpid(), &mapping);
    mapped.file = placed.file;
    mapped.bias = placed.bias;
    mapped.file->holds++;
    assert_non_null(mapped.file->code.rules.binary);
    live_tasks_apply(&rig->tasks, &mapped.header);
    mapped = (struct mapped_message){mapped.header, JIT_START, MAPPING_SIZE};
    live_tasks_apply(&rig->tasks, &mapped.header);
}

static void end_thread(struct rig *rig)
{
    struct message exited = header_of(rig, MESSAGE_TASK_EXITED);
    live_tasks_apply(&rig->tasks, &exited);
}

// The leaf is generated code. The callers are in the file, at addresses that follow from the seed.
static uint32_t stack_of(struct rig *rig, uint64_t seed)
{
    const struct range *mappings = process_of(rig)->address_space.items;
    AUTO_VECTOR struct id_vector frames = {0};
    for (unsigned depth = 0; depth < DEPTH; depth++) {
        uint64_t address = depth ? random_next(&seed) % 4 : JIT_START;
        struct walked_frame place = {
            .object = mappings[!depth].object, .address = address, .site_address = address};
        vector_push(&frames,
                    user_frame(&rig->user_frames, &rig->definitions, place, rig->now.time_ns));
    }
    return stack_tree_intern(&rig->stacks, &frames);
}

static void write_sample(struct rig *rig, uint64_t seed, uint32_t stack)
{
    WRITE_ROW(&rig->definitions, TRACE_SAMPLES, sample, rig->now.time_ns, .period = seed,
              .thread = live_tasks_thread(&rig->tasks, &rig->now)->row.id, .stack = stack);
    if (!retention_generation_is_full(&rig->retention))
        return;
    retention_start_generation(&rig->retention, rig->now.time_ns, &rig->carried);
    rig->generations++;
}

static void sample_new_stacks(struct rig *rig, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        uint64_t seed = ++rig->now.time_ns;
        write_sample(rig, seed, stack_of(rig, seed));
    }
}

static void flush(struct rig *rig)
{
    vector_for_each (generated, &rig->tasks.generated)
        generated_code_catch_up(*generated, &rig->definitions);
    trace_writer_flush(rig->definitions.writer);
    retention_sweep(&rig->retention);
    mapped_files_close_unused(rig->files);
}

static size_t heap_size(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static size_t count_descriptors(void)
{
    AUTO_CLOSE int directory = open("/proc/self/fd", O_RDONLY | O_CLOEXEC);
    AUTO_VECTOR struct id_vector fds = {0};
    assert_int_equal(directory_list_numbers(directory, &fds), 0);
    return fds.count;
}

// Returns the leaf.
static const struct model_frame *check_sample(const struct model *model, size_t index)
{
    const struct model_thread *thread = &model->threads.items[model->samples.thread[index]];
    AUTO_FREE char *path = text_format("/gone/%u", thread->tid);
    const struct model_stack *leaf = &model->stacks.items[model->samples.stack[index]];
    uint64_t seed = model->samples.period[index];
    unsigned depth = 1;
    for (uint32_t id = leaf->parent; id; id = model->stacks.items[id].parent, depth++) {
        const struct model_frame *frame = &model->frames.items[model->stacks.items[id].frame];
        assert_int_equal(frame->address, random_next(&seed) % 4);
        assert_string_equal(model->modules.items[frame->module].path, path);
    }
    assert_int_equal(depth, DEPTH);
    return &model->frames.items[leaf->frame];
}

TEST(memory_and_descriptors_are_flat_under_new_stacks_binaries_and_processes)
{
    enum {
        LIVES = 3000,
        SAMPLES = 20
    };
    struct rig *rig = rig_create();
    size_t most_heap[3] = {0}, descriptors = count_descriptors();
    for (uint32_t life = 0; life < LIVES; life++) {
        rig->now.time_ns += STEP_NS;
        start_process(rig, FIRST_PID + life);
        sample_new_stacks(rig, SAMPLES);
        end_thread(rig);
        if (life % STEPS_PER_FLUSH)
            continue;
        flush(rig);
        most_heap[life * 3 / LIVES] = maximum(most_heap[life * 3 / LIVES], heap_size());
        assert_in_range(count_descriptors(), descriptors, descriptors + 64 + STEPS_PER_FLUSH);
    }
    // The stacks of the last third alone take 15 MiB.
    assert_in_range(most_heap[2], 0, most_heap[1] + 512 * KIB);
    assert_true(rig->generations > 10);
    assert_in_range(circular_held_size(rig->definitions.circular), 1, RING_SIZE);

    CLEANUP(model_destroyp) struct model *model = rig_finish(rig);
    assert_in_range(model->samples.count, 2000, LIVES * SAMPLES / 3);
    for (size_t i = 0; i < model->samples.count; i++)
        check_sample(model, i);
}

TEST(threads_are_forgotten_though_nothing_fills_the_ring)
{
    enum {
        LIVES = 150000
    };
    struct rig *rig = rig_create();
    for (uint32_t life = 0; life < LIVES; life++) {
        rig->now = (struct message){
            .time_ns = (life + 1) * STEP_NS, .pid = FIRST_PID + life, .tid = FIRST_PID + life};
        // Every other one is known only from a program's events, which tell of no exit.
        if (life % 2) {
            live_tasks_past_thread(&rig->tasks, &rig->now);
        } else {
            live_tasks_thread(&rig->tasks, &rig->now);
            end_thread(rig);
        }
        if (life % 1000 == 0)
            flush(rig);
    }
    assert_in_range(rig->tasks.tasks.threads.count, 1, LIVES / 5);
    assert_in_range(rig->tasks.tasks.processes.count, 1, LIVES / 5);
    assert_in_range(rig->tasks.tasks.claimed_threads.count, 1, LIVES / 10);
    model_destroy(rig_finish(rig));
}

TEST(a_save_merges_generations_with_waiting_stacks_and_late_names)
{
    AUTO_FREE char *map_path = text_format("/tmp/perf-%d.map", getpid());
    unlink(map_path);
    struct rig *rig = rig_create();
    start_process(rig, (uint32_t)getpid());
    define_handler(&rig->handlers, &rig->kernel_frames,
                   &(struct handler_message){.id = 1, .role = ROLE_SOFTIRQ, .name = "TIMER"});
    vector_push(&rig->carried, stack_of(rig, 1));
    while (rig->generations < 2)
        sample_new_stacks(rig, 1);
    write_sample(rig, 1, rig->carried.items[0]);
    FILE *map = fopen(map_path, "wxe");
    fprintf(map, "%x 10 late\n", JIT_START);
    fclose(map);
    flush(rig);
    unlink(map_path);

    CLEANUP(model_destroyp) struct model *model = rig_finish(rig);
    // Each has an unused item for id 0.
    assert_int_equal(model->modules.count, 1 + 3);
    assert_string_equal(model->modules.items[model->handlers.items[1].module].path, "[kernel]");
    assert_int_equal(model->frames.count, 1 + 4 + 1);
    assert_int_equal(model->samples.period[model->samples.count - 1], 1);
    for (size_t i = 0; i < model->samples.count; i++)
        assert_string_equal(model->functions.items[check_sample(model, i)->function].name, "late");
}
