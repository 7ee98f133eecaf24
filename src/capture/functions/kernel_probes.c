#include "capture/functions/kernel_probes.h"

#include <elf.h>
#include <errno.h>

#include "capture/functions/function_notes.h"
#include "capture/functions/preempt_count.h"
#include "capture/functions/trials.h"
#include "os/file.h"
#include "system/bpf/bpf.h"
#include "system/kernel_functions.h"
#include "system/kernel_modules.h"

void kernel_probes_deinit(struct kernel_probes *probes)
{
    vector_deinit(&probes->outcomes);
    string_pool_deinit(&probes->attached);
    kernel_prototypes_deinit(&probes->prototypes);
}

bool request_is_for_kernel(const struct function_request *request)
{
    AUTO_FREE char *module = request->module ? kernel_module_name(request->module) : NULL;
    return module && (text_equal(module, KERNEL_NAME) || kernel_module_is_loaded(module));
}

// One function, with all that its programs are told.
struct probed_function {
    struct kernel_function function;
    uint32_t number, btf_id;
    struct declared_values declaration;
};

static uint32_t add_values(struct kernel_probes *probes,
                           const struct probed_function *probed_function, bool is_fentry)
{
    if (!probes->plan->probe_events || probed_function->number < TRIAL_COUNT)
        return 0;
    struct calling_convention convention = architecture_native()->c_calls;
    convention.has_words_on_stack = false;
    for (uint8_t i = 0; is_fentry && i < convention.register_count; i++)
        convention.registers[i] = i;
    struct signature signature;
    if (probed_function->declaration.count)
        signature_from_declaration(&convention, &probed_function->declaration, &signature);
    else
        signature_from_registers(&convention, &signature);
    return probe_events_add_call(probes->events, probed_function->function.name, &signature, 0).key;
}

static uint64_t cookie_of(struct kernel_probes *probes,
                          const struct probed_function *probed_function, bool is_fentry)
{
    return KERNEL_COOKIE(probed_function->number, add_values(probes, probed_function, is_fentry),
                         probed_function->function.module != NULL);
}

static int link_fentry(const struct timing_programs *programs, uint32_t btf_id, bool at_exit,
                       uint64_t cookie)
{
    const char *name = at_exit ? "at_fexit" : "at_fentry";
    AUTO_CLOSE int program_fd =
        bpf_programs_copy_for(timing_programs_holder(programs, name), name, at_exit, btf_id);
    return program_fd < 0
               ? -1
               : BPF(BPF_LINK_CREATE, link_create.tracing,
                     .link_create = {.prog_fd = (uint32_t)program_fd,
                                     .attach_type = at_exit ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY,
                                     .tracing.cookie = cookie});
}

// Both ways of attaching add the exit first, so no call is seen to begin whose end could not be
// seen.

static struct error *attach_fentry(struct kernel_probes *probes,
                                   const struct probed_function *probed_function)
{
    struct attachments *attachments = probes->attachments;
    TRY(timing_programs_load(attachments->programs,
                             (const char *[]){"at_fentry", "at_fexit", NULL}));
    uint64_t cookie = cookie_of(probes, probed_function, true);
    AUTO_CLOSE int exit_fd =
        link_fentry(attachments->programs, probed_function->btf_id, true, cookie);
    AUTO_CLOSE int entry_fd =
        exit_fd < 0 ? -1
                    : link_fentry(attachments->programs, probed_function->btf_id, false, cookie);
    if (entry_fd < 0)
        return error_system(errno, "the kernel refused fentry there");
    return keeper_hold(&attachments->keeper, exit_fd)
               ?: keeper_hold(&attachments->keeper, entry_fd);
}

static struct error *attach_kprobes(struct kernel_probes *probes,
                                    const struct probed_function *probed_function)
{
    struct attachments *attachments = probes->attachments;
    const struct kernel_function *function = &probed_function->function;
    if (!probe_group_has_kprobes(&attachments->group))
        return error_failure("it needs a kprobe; use a kernel with CONFIG_KPROBE_EVENTS");
    TRY(timing_programs_load(attachments->programs,
                             (const char *[]){"at_kprobe", "at_kretprobe", NULL}));
    uint64_t cookie = cookie_of(probes, probed_function, false), entry, exit;
    TRY(probe_group_define_kprobe(&attachments->group, function->module, function->symbol, true,
                                  &exit));
    TRY(probe_group_define_kprobe(&attachments->group, function->module, function->symbol, false,
                                  &entry));
    TRY(attachments_run_at(attachments, exit, "at_kretprobe", cookie));
    return attachments_run_at(attachments, entry, "at_kprobe", cookie);
}

static void prepare_first_function(struct kernel_probes *probes)
{
    struct timing_programs *programs = probes->attachments->programs;
    probes->prototypes.library = bpf_programs_library(programs->loads.items[0]);
    if (architecture_native()->elf_machine != EM_X86_64)
        return;
    programs->state->preempt_count_distance = preempt_count_distance(
        probes->prototypes.library, kernel_prototypes_btf(&probes->prototypes));
    if (!programs->state->preempt_count_distance)
        send_note(probes->sender,
                  "a kernel function's calls in an interrupt of user mode count as the interrupted "
                  "thread's; add -a to have them all, or use a kernel with CONFIG_FAIR_GROUP_SCHED "
                  "and per-CPU variables in its BTF");
}

static void describe(struct kernel_probes *probes, struct probed_function *probed_function,
                     struct arena *arena)
{
    probed_function->btf_id = kernel_prototypes_find(
        &probes->prototypes, probed_function->function.module, probed_function->function.symbol,
        arena, &probed_function->declaration);
}

// Makes the keeper measure that kind of probe, unless it already has.
static struct error *calibrate(struct kernel_probes *probes, enum trial trial, struct arena *arena)
{
    struct timing_state *state = probes->attachments->programs->state;
    if (state->wanted_trials >> trial & 1)
        return NULL;
    struct probed_function probed_function = {{.symbol = trial_kernel_function(trial)}, trial};
    if (trial == TRIAL_OF_FENTRY)
        describe(probes, &probed_function, arena);
    vector_deinit(&probed_function.declaration);
    TRY((trial == TRIAL_OF_FENTRY ? attach_fentry : attach_kprobes)(probes, &probed_function));
    state->wanted_trials |= 1U << trial;
    return keeper_calibrate(&probes->attachments->keeper);
}

static struct error *attach(struct kernel_probes *probes, struct kernel_function function,
                            struct arena *arena)
{
    size_t known = probes->attached.texts.count;
    const char *module = arena_format(arena, "[%s]", function.module ?: KERNEL_NAME);
    if (string_pool_id(&probes->attached, arena_format(arena, "%s%s", module, function.symbol)) <=
        known)
        return NULL;
    if (!known)
        prepare_first_function(probes);
    if (probes->plan->probe_events)
        TRY(probe_events_open_kernel(probes->events));
    struct probed_function probed_function = {
        function, timed_functions_number(probes->functions, module, function.name)};
    if (!function.module || probes->plan->probe_events)
        describe(probes, &probed_function, arena);
    bool is_done = false;
    if (probed_function.btf_id && !function.module && !probes->lacks_fentry) {
        probes->lacks_fentry = !succeeds(calibrate(probes, TRIAL_OF_FENTRY, arena));
        is_done = !probes->lacks_fentry && succeeds(attach_fentry(probes, &probed_function));
    }
    struct error *err =
        is_done ? NULL : calibrate(probes, TRIAL_OF_KPROBE, arena) ?: attach_kprobes(probes, &probed_function);
    vector_deinit(&probed_function.declaration);
    return err;
}

static struct error *attach_all(struct kernel_probes *probes,
                                const struct kernel_functions *matches, bool is_late,
                                struct arena *arena)
{
    size_t known = probes->attached.texts.count, failures = 0;
    if (known + matches->count > MAX_KERNEL_FUNCTIONS)
        return error_failure("--function matches %s kernel functions, and the limit is %d; narrow "
                             "the pattern",
                             format_count(known + matches->count).text, MAX_KERNEL_FUNCTIONS);
    struct function_notes notes = {0};
    vector_for_each (function, matches) {
        known = probes->attached.texts.count;
        struct error *err = attach(probes, *function, arena);
        if (err && ++failures == matches->count && !is_late) {
            function_notes_send(&notes, probes->sender);
            return error_context(err, "cannot time %s", function->name);
        }
        if (err)
            function_notes_add(&notes, function->name, NOT_TIMED, arena_take_message(arena, err));
        else if (is_late && probes->attached.texts.count > known)
            function_notes_add(&notes, function->name, "",
                               "got its probes after its module was loaded, so its first calls may "
                               "be missing; give its name, and no pattern");
    }
    function_notes_send(&notes, probes->sender);
    return NULL;
}

struct error *kernel_probes_search(struct kernel_probes *probes, size_t request, bool is_late)
{
    const struct function_request *asked = &probes->plan->functions.timed.items[request];
    struct kernel_outcome *outcome = vector_slot(&probes->outcomes, request);
    AUTO_FREE char *module = asked->module ? kernel_module_name(asked->module) : NULL;
    uint64_t load_id = module && is_late ? kernel_module_load_id(module) : 0;
    if (is_late && (outcome->has_match || load_id == outcome->load_id))
        return NULL;
    CLEANUP(arena_deinit) struct arena arena = {0};
    AUTO_VECTOR struct kernel_functions matches = {0};
    kernel_functions_match(module, asked->pattern, &arena, &matches);
    *outcome = (struct kernel_outcome){module, matches.count, load_id};
    return attach_all(probes, &matches, is_late, &arena);
}

struct error *kernel_probes_await(struct kernel_probes *probes, size_t request)
{
    const struct function_request *asked = &probes->plan->functions.timed.items[request];
    AUTO_FREE char *module = asked->module ? kernel_module_name(asked->module) : NULL;
    if (!module || text_starts_with(module, "lib") || strchr(module, '.') ||
        !is_kernel_identifier(module) || !is_kernel_identifier(asked->pattern) ||
        !file_exists("/proc/modules") || !probe_group_has_kprobes(&probes->attachments->group))
        return NULL;
    CLEANUP(arena_deinit) struct arena arena = {0};
    return attach(probes, (struct kernel_function){module, asked->pattern, asked->pattern}, &arena);
}
