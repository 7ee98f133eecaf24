#include "capture/functions/trials.h"

#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>

#include "binary/probing/point_roles.h"
#include "os/clock.h"
#include "system/processes.h"

// Short calls are timed this many at once, as a loop would make them.
#define CALLS_IN_A_ROUND 4

#ifdef __aarch64__
#define EMULATED "b 1f\n1:\n"
#define STEPPED "add x9, x9, #1\n"
#define JUMP EMULATED
#define SYSTEM_CALL_PREFIX "__arm64_sys_"
#else
#define EMULATED "push %rbp\npop %rbp\n"
#define STEPPED "lea 1(%rdi), %rax\n"
#define JUMP "jmp 1f\n1:\n"
#define SYSTEM_CALL_PREFIX "__x64_sys_"
#endif
#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

// clang-format off
__asm__(".pushsection .text\n.p2align 4\n"
        LABEL(trial_of_return_probe) EMULATED "ret\n.p2align 4\n"
        LABEL(trial_of_step) STEPPED "ret\n.p2align 4\n"
        LABEL(trial_of_points) EMULATED LABEL(end_of_trial_of_points) JUMP "ret\n"
        ".popsection");
// clang-format on

typedef void trial_function(void);
__attribute__((visibility("hidden"))) trial_function trial_of_return_probe, trial_of_step,
    trial_of_points, end_of_trial_of_points;

static void take_bias(void *context, const struct executable_mapping *mapping)
{
    if ((uintptr_t)trial_of_step - mapping->start < mapping->size)
        *(uint64_t *)context = mapping->start - mapping->offset;
}

struct error *trials_add_points(int program_fd, struct wanted_points *ret)
{
    uint64_t bias = 0;
    int failure = program_fd < 0 ? errno : process_for_each_mapping(getpid(), take_bias, &bias);
    if (failure)
        return error_advice(
            error_system(failure, "cannot find kerntide's own code to calibrate on"),
            "mount /proc");
    const struct {
        trial_function *code;
        struct point point;
    } points[] = {
        {trial_of_return_probe, {TRIAL_OF_RETURN_PROBE, POINT_ENTERS | POINT_HOOKS_RETURN}},
        {trial_of_step, {TRIAL_OF_STEP, POINT_ENTERS | POINT_HOOKS_RETURN | POINT_IS_STEPPED}},
        {trial_of_points, {TRIAL_OF_POINTS, POINT_ENTERS}},
        {end_of_trial_of_points, {.roles = POINT_JUMPS_OUT}},
    };
    for (size_t i = 0; i < ARRAY_COUNT(points); i++)
        vector_push(ret, {{program_fd, (uintptr_t)points[i].code - bias}, points[i].point});
    return NULL;
}

static int by_value(const void *a, const void *b)
{
    return three_way(*(const uint32_t *)a, *(const uint32_t *)b);
}

// Returns the mean of the middle half, which leaves out interrupts and is finer than the clock.
static uint64_t usual_cost(const uint32_t *measured_ns, size_t count)
{
    uint32_t sorted[TRIAL_MEMORY];
    qsort(memcpy(sorted, measured_ns, count * sizeof(*sorted)), count, sizeof(*sorted), by_value);
    uint64_t sum_ns = 0;
    size_t first = count / 4, end = count - first;
    for (size_t i = first; i < end; i++)
        sum_ns += sorted[i];
    return sum_ns * COST_UNIT / maximum(end - first, (size_t)1) / CALLS_IN_A_ROUND;
}

// These two system calls only return a constant.
const char *trial_kernel_function(enum trial trial)
{
    return trial == TRIAL_OF_FENTRY ? SYSTEM_CALL_PREFIX "sched_get_priority_max"
                                    : SYSTEM_CALL_PREFIX "sched_get_priority_min";
}

static void trial_of_fentry(void)
{
    sched_get_priority_max(SCHED_OTHER);
}

static void trial_of_kprobe(void)
{
    sched_get_priority_min(SCHED_OTHER);
}

static void call_nothing(void)
{
    __asm__ volatile("");
}

static void enter_kernel(void)
{
    syscall(-1);
}

// Gives the time of a round, and adds what its calls read.
static uint64_t time_calls(trial_function *function, const volatile struct timing_state *state,
                           uint64_t *own_ns)
{
    function();
    uint64_t start_ns = clock_now_ns();
    for (unsigned i = 0; i < CALLS_IN_A_ROUND; i++) {
        function();
        *own_ns += state->last_trial_ns;
    }
    return clock_now_ns() - start_ns;
}

static void run_round(struct trials *trials, enum trial trial, const struct timing_state *state)
{
    static trial_function *const functions[] = {trial_of_return_probe, trial_of_step,
                                                trial_of_points, trial_of_fentry, trial_of_kprobe};
    uint64_t own_ns = 0;
    uint64_t bare_ns =
        time_calls(trial < TRIAL_OF_FENTRY ? call_nothing : enter_kernel, state, &(uint64_t){0});
    uint64_t whole_ns = time_calls(functions[trial], state, &own_ns);
    whole_ns -= minimum(bare_ns, whole_ns);
    size_t place = trials->counts[trial]++ % TRIAL_MEMORY;
    trials->own_ns[trial][place] = (uint32_t)minimum(own_ns, UINT32_MAX);
    trials->whole_ns[trial][place] = (uint32_t)minimum(whole_ns, UINT32_MAX);
}

void trials_run(struct trials *trials, unsigned rounds, struct timing_state *state)
{
    for (enum trial trial = 0; trial < TRIAL_COUNT; trial++) {
        if (!(state->wanted_trials >> trial & 1))
            continue;
        for (unsigned round = 0; round < rounds; round++)
            run_round(trials, trial, state);
        size_t count = minimum(trials->counts[trial], (size_t)TRIAL_MEMORY);
        state->costs[trial] = (struct trial_cost){usual_cost(trials->own_ns[trial], count),
                                                  usual_cost(trials->whole_ns[trial], count)};
    }
}
