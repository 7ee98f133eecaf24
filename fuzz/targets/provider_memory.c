// The memory of an instrumented program: its events, probes and counters.
//
// That is megabytes of mostly zeros, which the program changes while it is read. So the input is a
// series of steps. One writes to a region: its number, an offset, a size and the bytes, with the
// offset and the size as varints. Any other number has the recorder read what is there.
#include <fcntl.h>
#include <sys/mman.h>

#include "abi/probe_area.h"
#include "capture/providers/program.h"
#include "harness.h"
#include "os/clock.h"
#include "os/file.h"
#include "system/published/program_counters.h"
#include "system/published/program_probes.h"

// Where the seeds say that their segments are.
#define RING_OFFSET (6 * MIB)
#define COUNTERS_OFFSET (7 * MIB)
#define PROBES_OFFSET (8 * MIB)
#define FILE_SIZE (PROBES_OFFSET + sizeof(struct kt_probe_area))

#define MAX_READINGS 4
#define USUAL_MAX_COUNT 16
#define RECORDED_NS (10 * NS_PER_SECOND)

static const uint64_t regions[] = {
    offsetof(struct kt_memory, entry_count),
    offsetof(struct kt_memory, slots),
    offsetof(struct kt_memory, entries),
    offsetof(struct kt_memory, numbers),
    offsetof(struct kt_memory, segments),
    offsetof(struct kt_memory, catalog),
    offsetof(struct kt_memory, counter_places[1]),
    offsetof(struct kt_memory, counter_places[KT_FIRST_INSTANCE]),
    RING_OFFSET,
    RING_OFFSET + KT_RING_DATA_OFFSET,
    COUNTERS_OFFSET,
    PROBES_OFFSET,
    PROBES_OFFSET + offsetof(struct kt_probe_area, hot_fields[KT_FIRST_PROBE]),
    PROBES_OFFSET + offsetof(struct kt_probe_area, records[KT_FIRST_PROBE]),
    PROBES_OFFSET + offsetof(struct kt_probe_area, baselines[KT_FIRST_PROBE]),
};

static struct program_memory create_memory(void)
{
    AUTO_CLOSE int fd = memfd_create(KT_MEMORY_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    uint64_t magic = KT_MEMORY_MAGIC;
    REQUIRE(ftruncate(fd, FILE_SIZE) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    REQUIRE(pwrite(fd, &magic, sizeof(magic), 0) == sizeof(magic));
    struct program_memory memory;
    REQUIRE(program_memory_init(&memory, fd, getpid()));
    memory.header->pid = (uint32_t)getpid();
    return memory;
}

// A high count makes a reading a hundred times slower, so counts are kept low unless all
// are at their highest.
static void lower_counts(struct kt_memory *header)
{
    _Atomic uint32_t *counts[] = {&header->entry_count, &header->segment_count,
                                  &header->claimed_numbers[KT_ENTRY_COUNTER],
                                  &header->instance_places};
    bool are_all_highest = true;
    for (size_t i = 0; i < ARRAY_COUNT(counts); i++)
        are_all_highest &= *counts[i] == UINT32_MAX;
    for (size_t i = 0; !are_all_highest && i < ARRAY_COUNT(counts); i++)
        *counts[i] = *counts[i] % USUAL_MAX_COUNT;
}

static void read_everything(struct program *program)
{
    lower_counts(program->memory.header);
    program_read(program, RECORDED_NS, true);
    program_read_probes(program, probe_tally_send);
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct program_counters counters = {0};
    program_counters_read(&program->memory, &arena, &counters);
}

static void take_steps(struct program *program, struct cursor steps)
{
    for (unsigned readings = 1; steps.left && readings < MAX_READINGS;) {
        uint64_t region = cursor_integer(&steps, 1);
        if (region >= ARRAY_COUNT(regions)) {
            read_everything(program);
            readings++;
            continue;
        }
        uint64_t offset = regions[region] + cursor_varint(&steps) % (4 * MIB);
        struct bytes bytes = cursor_bytes(&steps, cursor_varint(&steps));
        REQUIRE(!bytes.size ||
                pwrite(program->memory.fd, bytes.data, bytes.size, (off_t)offset) > 0);
    }
    read_everything(program);
}

void fuzz(struct bytes input)
{
    struct plan plan = {.probes = true};
    CLEANUP(queue_destroyp) struct queue *queue = queue_create(1);
    struct recording_scope scope = {&plan, .perf_allowed = true};
    CLEANUP(sender_deinit) struct sender sender = {queue, .start_ns = clock_now_ns() - RECORDED_NS};
    // It wants every event, and a stamp is a time of the trace.
    struct provider_session session = {
        &scope,
        &sender,
        {.ring_size_log2 = KT_MIN_RING_LOG2,
         .rule_count = 1,
         .wants_passes = true,
         .rules = {{.level = UINT8_MAX}}},
        {.latest.clock_ns = sender.start_ns, .scale = INT64_C(1) << 32}};
    struct program *program = program_create(&session, create_memory(), (struct slot){0});
    take_steps(program, cursor_over(input));
    program_probes_reset(&program->memory);
    program_destroy(program);

    event_encoder_deinit(&session.encoder);
    string_pool_deinit(&session.descriptions);
    vector_deinit(&session.layouts);
}
