#include "binary/probing/return_hooks.h"

#include "base/numbers.h"
#include "base/text.h"
#include "binary/go/reader.h"
#include "binary/probing/functions.h"

// A function's height is that of its tree of calls, from 1.
#define MAX_HEIGHT 24
#define UNSAFE UINT32_MAX
// The most callees that are examined for one function.
#define MAX_VISITS 256

// These libc functions call none of the program's code, or never return. No thread is cancelled in
// them.
static const char harmless[] =
    "abort __assert_fail __stack_chk_fail __errno_location clock_gettime clock gettimeofday time "
    "getpid getppid gettid getrusage sched_yield sched_getcpu syscall pthread_self "
    "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_spin_lock "
    "pthread_spin_unlock pthread_cond_signal pthread_cond_broadcast malloc calloc realloc free "
    "memchr memcmp bcmp memcpy memmove memset __memcpy_chk __memmove_chk __memset_chk strlen "
    "strnlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strcpy strncpy strspn "
    "strcspn strtol strtoul strtod atoi snprintf __snprintf_chk sqrt sin cos tan exp log pow floor "
    "ceil fmod __tls_get_addr";

void return_hooks_deinit(struct return_hooks *hooks)
{
    id_map_deinit(&hooks->heights);
}

static bool is_harmless_import(const char *name)
{
    AUTO_FREE char *bare = text_format("%.*s", (int)strcspn(name, "@"), name);
    return text_is_among(bare, harmless);
}

bool binary_forbids_return_hooks(struct binary *binary)
{
    return binary_imports(binary, (const char *[]){"sigaltstack", "pthread_setcanceltype", NULL});
}

static bool reads_return_address(struct binary *binary, const struct machine_step *step)
{
    const int32_t word = 8;
    struct stated_rule stated;
    if (!step->reads_frame || step->frame_offset < 0)
        return false;
    return !binary_find_rule(binary, step->address, &stated) || stated.rule.kind != RULE_OFFSETS ||
           (stated.rule.cfa_register == step->frame_register &&
            stated.rule.cfa_offset - word == step->frame_offset);
}

static uint32_t height_of(struct return_hooks *hooks, file_address address, unsigned depth,
                          unsigned *visits);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_HEIGHT.
static uint32_t measure(struct return_hooks *hooks, const struct symbol *function, unsigned depth,
                        unsigned *visits)
{
    if (function->name && text_ends_with(function->name, "@plt"))
        return is_harmless_import(function->name) ? 1 : UNSAFE;
    CLEANUP(function_steps_deinit) struct function_steps code;
    function_steps_init(&code, hooks->binary, function->address, function->size);
    uint32_t below = code.steps.count ? 0 : UNSAFE;
    for (size_t i = 0; i < code.steps.count && below != UNSAFE; i++) {
        const struct machine_step *step = &code.steps.items[i];
        bool leads_on =
            step->flow == STEP_CALLS || step->flow == STEP_JUMPS || step->flow == STEP_BRANCHES;
        if (step->leaves_stack || reads_return_address(hooks->binary, step) ||
            (leads_on && !step->target && !step->is_from_table))
            below = UNSAFE;
        else if (step->target &&
                 (step->flow == STEP_CALLS || !function_steps_has(&code, step->target)))
            below = maximum(below, height_of(hooks, step->target, depth + 1, visits));
    }
    return below >= MAX_HEIGHT ? UNSAFE : below + 1;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_HEIGHT.
static uint32_t height_of(struct return_hooks *hooks, file_address address, unsigned depth,
                          unsigned *visits)
{
    const struct symbol *function = binary_find_function(hooks->binary, address);
    if (!function)
        return UNSAFE;
    uint32_t *known = id_map_slot(&hooks->heights, 0, function->address);
    if (*known)
        return *known;
    // A recursive call finds this value, and so counts as unsafe.
    *known = UNSAFE;
    uint32_t height = depth < MAX_HEIGHT && ++*visits < MAX_VISITS
                          ? measure(hooks, function, depth, visits)
                          : UNSAFE;
    return *id_map_slot(&hooks->heights, 0, function->address) = height;
}

bool return_hooks_allow(struct return_hooks *hooks, file_address address)
{
    // With a link register, the kernel emulates a return instruction, so that is as cheap.
    const struct architecture *architecture =
        architecture_for_machine(binary_header(hooks->binary)->elf_machine);
    return !hooks->is_forbidden && !architecture->has_link_register &&
           !binary_is_go(hooks->binary) && height_of(hooks, address, 0, &(unsigned){0}) != UNSAFE;
}
