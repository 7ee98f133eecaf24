#include "binary/probing/placement.h"

#include "base/memory.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "binary/go/reader.h"
#include "binary/probing/files.h"
#include "binary/probing/return_hooks.h"

// The entry's probe may be this far into the function, which is too little time to show.
#define MAX_SKIPPED_STEPS 12
// The most functions and cold parts that one function's exits can be spread over.
#define MAX_PARTS 32
#define MAX_STEP_SIZE 16

struct placer {
    struct binary *binary;
    const struct architecture *architecture;
    struct return_hooks hooks;
    struct string_pool names;             // The binary's function names, listed on first use.
    VECTOR(file_address) named_addresses; // By the id of a name; 0 unless one function has it.
};

struct placer *placer_create(struct binary *binary, bool forbids_return_hooks)
{
    struct placer *placer = allocate(1, sizeof(*placer));
    *placer = (struct placer){binary,
                              architecture_for_machine(binary_header(binary)->elf_machine),
                              {binary, forbids_return_hooks}};
    return placer;
}

void placer_destroy(struct placer *placer)
{
    return_hooks_deinit(&placer->hooks);
    string_pool_deinit(&placer->names);
    vector_deinit(&placer->named_addresses);
    free(placer);
}

static bool is_native(const struct placer *placer)
{
    return placer->architecture && placer->architecture == architecture_native();
}

static struct probe_point point_at(const struct placer *placer, const struct machine_step *step,
                                   unsigned roles)
{
    return (struct probe_point){
        step->address, binary_file_offset(placer->binary, step->address),
        roles | (step->cost == PROBE_STEPPED ? POINT_IS_STEPPED : 0) |
            (binary_has_go_function(placer->binary, step->address) ? POINT_IS_IN_GO : 0)};
}

bool placer_describe(struct placer *placer, file_address address, struct probe_point *ret)
{
    AUTO_VECTOR struct buffer bytes = {0};
    struct machine_step step;
    if (!is_native(placer) ||
        !binary_read_code(placer->binary, (struct address_range){address, address + MAX_STEP_SIZE},
                          &bytes) ||
        !placer->architecture->examine((struct code_window){buffer_bytes(&bytes), address}, address,
                                       &step))
        return false;
    *ret = point_at(placer, &step, 0);
    return step.cost != PROBE_IMPOSSIBLE;
}

// The cheapest of the instructions that each call passes once before all others. A return probe
// needs the stack pointer as it was, but saves more than an emulated entry does.
static bool choose_entry(const struct placer *placer, const struct function_steps *code,
                         bool keeps_arguments, bool wants_hook, struct probe_point *ret)
{
    unsigned best_rank = 0;
    int64_t depth = 0;
    for (size_t i = 0; i < code->steps.count && i <= MAX_SKIPPED_STEPS; i++) {
        const struct machine_step *step = &code->steps.items[i];
        if (step->address >= code->first_label)
            break;
        unsigned rank = step->cost == PROBE_IMPOSSIBLE
                            ? 0
                            : 1 + (step->cost == PROBE_EMULATED) + 2 * (wants_hook && !depth);
        // A return is stepped after its probe has run, and so outside the call.
        rank += rank && step->flow == STEP_RETURNS && step->cost == PROBE_STEPPED;
        if (rank > best_rank) {
            best_rank = rank;
            *ret = point_at(placer, step, POINT_ENTERS);
            ret->stack_offset = (uint32_t)depth;
        }
        depth += step->stack_growth;
        if (step->flow != STEP_GOES_ON || !step->has_stack_change || depth < 0 ||
            step->may_be_slow || (keeps_arguments && step->changes_arguments))
            break;
    }
    return best_rank;
}

// Whether the function has taken its frame down there. Without a rule, assumes that it has.
static bool is_frameless_at(const struct placer *placer, file_address address)
{
    const struct architecture *architecture = placer->architecture;
    struct stated_rule stated;
    return !binary_find_rule(placer->binary, address, &stated) || stated.is_coarse ||
           (stated.rule.cfa_register == architecture->stack_pointer &&
            stated.rule.cfa_offset ==
                (architecture->has_link_register ? 0 : (int32_t)architecture->word_size));
}

struct exit_search {
    struct placer *placer;
    struct placement *placement;
    VECTOR(struct address_range) parts; // The first is the function.
};

static void add_exit(struct exit_search *search, const struct machine_step *step, unsigned roles)
{
    struct placement *placement = search->placement;
    if (step->cost == PROBE_IMPOSSIBLE) {
        placement->refusal = "the kernel cannot probe the instruction that ends it; time its "
                             "callers";
        return;
    }
    struct probe_point point = point_at(search->placer, step, roles);
    if (point.address == placement->points.items->address)
        placement->points.items->roles |= roles;
    else
        vector_push(&placement->points, point);
    if (roles & POINT_HOOKS_RETURN)
        placement->traits |= FUNCTION_HOOKS_RETURN;
    if (roles & POINT_JUMPS_OUT)
        placement->caveat = "can end by a jump that cannot be followed, as to another binary or "
                            "through a pointer, and the time "
                            "after that jump is left out; time its callers too, or build it with "
                            "-fno-optimize-sibling-calls";
}

// Returns false if the function has too many parts.
static bool add_part(struct exit_search *search, const struct symbol *part)
{
    vector_for_each (known, &search->parts)
        if (known->start == part->address)
            return true;
    if (search->parts.count == MAX_PARTS)
        return false;
    vector_push(&search->parts, {part->address, part->address + part->size});
    return true;
}

// A library calls the functions that it exports through stubs too. Returns NULL if the stub leads
// to another binary.
static const struct symbol *find_behind_stub(struct placer *placer, const char *stub)
{
    AUTO_VECTOR struct symbol_list symbols = {0};
    if (!placer->names.texts.count)
        binary_list_functions(placer->binary, &symbols);
    vector_for_each (symbol, &symbols) {
        size_t known = placer->names.texts.count;
        uint32_t id = string_pool_id(&placer->names, symbol->name);
        file_address *address = vector_slot(&placer->named_addresses, id);
        *address = !symbol->is_resolver && (id > known || *address == symbol->address)
                       ? symbol->address
                       : 0;
    }
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(stub, "@"), stub);
    file_address address =
        *vector_slot(&placer->named_addresses, string_pool_find(&placer->names, name));
    return address ? binary_find_function(placer->binary, address) : NULL;
}

static void follow_jump(struct exit_search *search, const struct machine_step *step)
{
    struct placer *placer = search->placer;
    bool is_frameless = is_frameless_at(placer, step->address);
    if (!step->target) {
        if (is_frameless && !step->is_from_table) {
            search->placement->traits |= FUNCTION_MAKES_TAIL_CALLS;
            add_exit(search, step, POINT_JUMPS_OUT);
        }
        return;
    }
    const struct symbol *callee = binary_find_function(placer->binary, step->target);
    bool is_call = is_frameless && (!callee || callee->address == step->target);
    search->placement->traits |= is_call ? FUNCTION_MAKES_TAIL_CALLS : 0;
    if (callee && callee->name && text_ends_with(callee->name, "@plt"))
        callee = find_behind_stub(placer, callee->name);
    bool is_plain_call = is_call && step->flow == STEP_JUMPS;
    if (is_plain_call && return_hooks_allow(&placer->hooks, step->target))
        add_exit(search, step, POINT_HOOKS_RETURN);
    else if (callee && add_part(search, callee))
        search->placement->traits |= callee->address == search->parts.items->start &&
                                             (is_call || step->target == callee->address)
                                         ? FUNCTION_IS_IN_TAIL_CYCLE
                                         : 0;
    else if (is_plain_call)
        add_exit(search, step, POINT_JUMPS_OUT);
    else
        search->placement->refusal = "it jumps to more code than can be followed; time its callers";
}

static void find_exits(struct exit_search *search, const struct function_steps *code)
{
    vector_for_each (step, &code->steps) {
        if (step->flow == STEP_RETURNS)
            add_exit(search, step, POINT_RETURNS);
        else if ((step->flow == STEP_JUMPS || step->flow == STEP_BRANCHES) &&
                 !function_steps_has(code, step->target))
            follow_jump(search, step);
    }
}

static bool makes_tail_calls(const struct function_steps *code)
{
    vector_for_each (step, &code->steps)
        if (step->flow != STEP_CALLS && step->target && !function_steps_has(code, step->target))
            return true;
    return false;
}

static void place_exits(struct placer *placer, const struct function_steps *code,
                        struct placement *placement)
{
    struct exit_search search = {placer, placement};
    vector_push(&search.parts, code->range);
    find_exits(&search, code);
    for (size_t i = 1; i < search.parts.count && !placement->refusal; i++) {
        struct address_range range = search.parts.items[i];
        CLEANUP(function_steps_deinit) struct function_steps part;
        function_steps_init(&part, placer->binary, range.start,
                            (uint32_t)(range.end - range.start));
        if (!part.steps.count)
            placement->refusal = "it jumps to code that cannot be followed; time its callers";
        find_exits(&search, &part);
    }
    vector_deinit(&search.parts);
    if (placement->traits & FUNCTION_IS_IN_TAIL_CYCLE && !placement->caveat)
        placement->caveat =
            "is in a cycle of tail calls, and after the third in a row, each is timed only "
            "until the next; build it with -fno-optimize-sibling-calls";
}

// A probe at a branch cannot tell whether it is taken.
static void place_restarts(const struct placer *placer, const struct function_steps *code,
                           struct placement *placement)
{
    vector_for_each (step, &code->steps) {
        if (step->flow == STEP_CALLS || step->target != code->range.start)
            continue;
        if (step->flow == STEP_JUMPS && step->cost != PROBE_IMPOSSIBLE)
            vector_push(&placement->points, point_at(placer, step, POINT_RESTARTS));
        else
            placement->traits |= FUNCTION_LOOPS_TO_ENTRY;
    }
}

void placer_place(struct placer *placer, const struct named_function *function,
                  bool keeps_arguments, struct placement *ret)
{
    *ret = (struct placement){0};
    if (!is_native(placer) || function->is_resolver) {
        ret->refusal =
            function->is_resolver
                ? "the loader chooses other code for it, perhaps in the vDSO; time its callers"
                : "it is 32-bit code; build it for 64 bits";
        return;
    }
    CLEANUP(function_steps_deinit) struct function_steps code;
    function_steps_init(&code, placer->binary, function->address, function->size);
    bool wants_hook = !code.loops_to_start && return_hooks_allow(&placer->hooks, function->address);
    struct probe_point entry;
    if (!choose_entry(placer, &code, keeps_arguments, wants_hook, &entry)) {
        ret->refusal = code.steps.count
                           ? "the kernel cannot probe its first instructions; time its callers"
                           : "its instructions cannot be told from data; time its callers";
        return;
    }
    vector_push(&ret->points, entry);
    place_restarts(placer, &code, ret);
    size_t after = vector_upper_bound(&code.steps, address, entry.address);
    if (!wants_hook || entry.stack_offset || code.steps.items[after - 1].flow == STEP_RETURNS) {
        place_exits(placer, &code, ret);
        return;
    }
    ret->points.items->roles |= POINT_HOOKS_RETURN;
    ret->traits |=
        FUNCTION_HOOKS_RETURN | (makes_tail_calls(&code) ? FUNCTION_MAKES_TAIL_CALLS : 0);
}
