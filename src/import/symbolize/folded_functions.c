// A compiler or a linker may fold identical functions into one, and a symbol table does not tell
// those from aliases. Either way, the call site in the caller's DWARF says which name was called.
#include <ctype.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "import/function_row.h"
#include "import/symbolize/additions.h"

#define MAX_LISTED_NAMES 8

// The symbol of a clone, such as scale.constprop.0, starts with that of its function.
static bool is_symbol_of(const char *symbol, const char *function)
{
    return text_starts_with(symbol, function) && strchr(".@", symbol[strlen(function)]);
}

// As in __libc_malloc, __GI___libc_malloc and malloc.localalias: no programmer calls these.
static bool is_internal_spelling(const char *alias, const char *name)
{
    if (text_ends_with(alias, ".localalias"))
        return true;
    AUTO_FREE char *stem = text_copy(name + strspn(name, "_"));
    *strchrnul(stem, '@') = '\0';
    // Programs have functions of their own that start with one underscore, such as _hash_items.
    bool is_reserved = *alias == '_' && (alias[1] == '_' || isupper((unsigned char)alias[1]));
    return is_reserved ? !is_mangled(alias) && strstr(alias, stem)
                       : *alias == '_' && is_symbol_of(alias + 1, stem);
}

static const char *full_name(const struct function_name *name)
{
    return name->signature ?: name->name;
}

// A function's own symbol and its aliases, without those whose demangled names repeat.
struct candidates {
    struct text_vector symbols;
    struct string_pool names; // The full name of each symbol.
};

static void candidates_deinit(struct candidates *candidates)
{
    vector_deinit(&candidates->symbols);
    string_pool_deinit(&candidates->names);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void add_candidate(struct candidates *candidates, struct binary *binary, const char *symbol)
{
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, symbol, binary_language_marks(binary));
    if (string_pool_id(&candidates->names, full_name(&name)) > candidates->symbols.count)
        vector_push(&candidates->symbols, symbol);
}

// The result is empty if there is no alias.
static struct candidates find_candidates(const struct additions *additions, struct binary *binary,
                                         const struct symbol *symbol)
{
    struct candidates candidates = {0};
    AUTO_VECTOR struct text_vector aliases = {0};
    binary_add_aliases(binary, symbol, &aliases);
    vector_retain(alias, &aliases, !is_internal_spelling(*alias, symbol->name));
    vector_for_each (dropped, &additions->folded.dropped_names)
        if (dropped->symbol == symbol)
            vector_push(&aliases, dropped->name);
    vector_sort(&aliases, compare_texts);
    if (aliases.count)
        add_candidate(&candidates, binary, symbol->name);
    vector_for_each (alias, &aliases)
        add_candidate(&candidates, binary, *alias);
    return candidates;
}

// The result has no symbol unless the function's address has other names too.
static struct folded_function find_folded(const struct additions *additions, uint32_t id)
{
    const struct model_function *function = &additions->model->functions.items[id];
    const struct model_module *module = &additions->model->modules.items[function->module];
    struct binary *binary = additions->binaries.items[function->module];
    // A module that has all its lines was handled by an earlier run.
    if (!binary || !function->size || (module->flags & MODULE_HAS_LINES && !module->debug_faults))
        return (struct folded_function){0};
    const struct symbol *symbol = binary_find_function(binary, function->address);
    if (!symbol || !symbol->name || symbol->address != function->address)
        return (struct folded_function){0};
    CLEANUP(candidates_deinit)
    struct candidates candidates = find_candidates(additions, binary, symbol);
    // A function that was named in this run has no name in the model.
    const char *name = function->signature ?: function->short_name;
    for (uint32_t i = 0; candidates.symbols.count > 1 && i < candidates.symbols.count; i++)
        if (!name || text_equal(name, candidates.names.texts.items[i]))
            return (struct folded_function){id, symbol, i + 1};
    return (struct folded_function){0};
}

static const struct model_frame *frame_of(const struct additions *additions, uint32_t stack)
{
    return &additions->model->frames.items[additions->inventory.stacks.items[stack].frame];
}

static void ask_in_module_of(struct additions *additions, uint32_t stack)
{
    uint32_t module = frame_of(additions, stack)->module;
    vector_slot(&additions->line_jobs, module)->query.wants_callees = true;
}

static void find_folded_stacks(struct additions *additions)
{
    const struct model *model = additions->model;
    struct folded_code *folded = &additions->folded;
    folded->functions.count = folded->numbers.count = folded->stacks.count = 0;
    AUTO_FREE uint32_t *of_function = allocate(model->functions.count, sizeof(*of_function));
    for (uint32_t id = 1; id < model->functions.count; id++) {
        struct folded_function function = find_folded(additions, id);
        if (function.symbol)
            vector_push(&folded->functions, function);
        of_function[id] = function.symbol ? (uint32_t)folded->functions.count : 0;
    }
    if (!folded->functions.count)
        return;
    for (size_t id = 0; id < model->frames.count; id++)
        vector_push(&folded->numbers, of_function[model->frames.items[id].function]);
    for (uint32_t id = 1; id < additions->inventory.stacks.count; id++) {
        if (!folded->numbers.items[additions->inventory.stacks.items[id].frame])
            continue;
        vector_push(&folded->stacks, id);
        ask_in_module_of(additions, id);
        ask_in_module_of(additions, additions->inventory.stacks.items[id].parent);
    }
}

static bool is_linked_by_gold(const struct binary *binary)
{
    return binary && binary_header(binary)->is_linked_by_gold;
}

void ask_for_callees(struct additions *additions)
{
    vector_for_each (job, &additions->line_jobs)
        job->query.wants_callees = is_linked_by_gold(job->binary);
    find_folded_stacks(additions);
}

// A choice is the place of one of a folded function's candidates, from 1.
#define UNDECIDED UINT32_MAX

// gold describes a call once for each function that it folded into the caller.
struct call_site {
    const struct named_callee *names;
    uint32_t next; // The next site at the same address, from 1.
};

struct decisions {
    struct additions *additions;
    struct string_pool names; // Of functions, as DWARF has them.
    VECTOR(struct call_site) sites;
    struct id_map first_sites, owners; // By module and address.
    struct id_map choices;             // By a folded function and a name.
    struct id_map ran;                 // By stack: a choice.
    struct id_map named;               // By a folded function and a choice.
    struct id_map frames; // By a function that ran, and the frame that it takes the place of.
};

static void decisions_deinit(struct decisions *decisions)
{
    string_pool_deinit(&decisions->names);
    vector_deinit(&decisions->sites);
    id_map_deinit(&decisions->first_sites);
    id_map_deinit(&decisions->owners);
    id_map_deinit(&decisions->choices);
    id_map_deinit(&decisions->ran);
    id_map_deinit(&decisions->named);
    id_map_deinit(&decisions->frames);
}

static void add_results(struct decisions *decisions, uint32_t module,
                        const struct line_results *results)
{
    vector_for_each (callee, &results->callees) {
        uint32_t *first = id_map_slot(&decisions->first_sites, module, callee->call);
        vector_push(&decisions->sites, {callee, *first});
        *first = (uint32_t)decisions->sites.count;
    }
    vector_for_each (owner, &results->owners)
        if (owner->is_described && *owner->function)
            *id_map_slot(&decisions->owners, module, owner->address) =
                string_pool_id(&decisions->names, owner->function);
}

// Returns NULL unless the stack ends in a folded function.
static struct folded_function *folded_at(const struct additions *additions, uint32_t stack)
{
    uint32_t number =
        additions->folded.numbers.items[additions->inventory.stacks.items[stack].frame];
    return number ? &additions->folded.functions.items[number - 1] : NULL;
}

static struct binary *binary_of(const struct additions *additions,
                                const struct folded_function *folded)
{
    return additions->binaries.items[additions->model->functions.items[folded->id].module];
}

// Whether DWARF's name `wanted` can mean the symbol.
static bool can_mean(struct binary *binary, const char *wanted, const char *symbol)
{
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, wanted, binary_language_marks(binary));
    CLEANUP(function_name_deinit) struct function_name candidate;
    function_name_init(&candidate, symbol, binary_language_marks(binary));
    // gcc's DWARF has only the plain name of a static C++ function.
    const char *scope = strrchr(candidate.name, ':');
    return is_symbol_of(symbol, wanted) || text_equal(full_name(&candidate), full_name(&name)) ||
           text_equal(scope ? scope + 1 : candidate.name, wanted);
}

static uint32_t find_choice(const struct additions *additions, struct binary *binary,
                            const struct symbol *symbol, const char *wanted)
{
    CLEANUP(candidates_deinit)
    struct candidates candidates = find_candidates(additions, binary, symbol);
    uint32_t found = 0, count = 0;
    for (uint32_t i = 0; i < candidates.symbols.count; i++) {
        if (can_mean(binary, wanted, candidates.symbols.items[i])) {
            found = i + 1;
            count++;
        }
    }
    return count == 1 ? found : UNDECIDED;
}

static bool has_symbol(struct binary *binary, const struct symbol *symbol, const char *name)
{
    AUTO_VECTOR struct text_vector symbols = {0};
    vector_push(&symbols, symbol->name);
    binary_add_aliases(binary, symbol, &symbols);
    vector_for_each (each, &symbols)
        if (can_mean(binary, name, *each))
            return true;
    return false;
}

static void add_dropped_names(struct decisions *decisions, const struct line_job *job)
{
    CLEANUP(id_map_deinit) struct id_map owner_counts = {0};
    CLEANUP(id_map_deinit) struct id_map seen = {0};
    vector_for_each (owner, &job->results.owners)
        ++*id_map_slot(&owner_counts, 0, owner->address);
    vector_for_each (owner, &job->results.owners) {
        const struct symbol *symbol = binary_find_function(job->binary, owner->address);
        if (id_map_get(&owner_counts, 0, owner->address) < 2 || !*owner->function || !symbol ||
            !symbol->name)
            continue;
        uint32_t name = string_pool_id(&decisions->names, owner->function);
        if (!(*id_map_slot(&seen, name, symbol->address))++ &&
            !has_symbol(job->binary, symbol, owner->function))
            vector_push(&decisions->additions->folded.dropped_names, {symbol, owner->function});
    }
}

static uint32_t choice_named(struct decisions *decisions, const struct folded_function *folded,
                             const char *name)
{
    uint32_t *known =
        id_map_slot(&decisions->choices, folded->id, string_pool_id(&decisions->names, name));
    return *known =
               *known
                   ?: find_choice(decisions->additions, binary_of(decisions->additions, folded),
                                  folded->symbol, name);
}

// Functions that call different callees are folded too, once those callees are. So in a folded
// caller, only a call site of the function that really ran counts.
static uint32_t choice_of_caller(struct decisions *decisions, uint32_t stack)
{
    const struct additions *additions = decisions->additions;
    uint32_t parent = additions->inventory.stacks.items[stack].parent;
    const struct folded_function *folded_caller = folded_at(additions, parent);
    uint32_t caller_choice = id_map_get(&decisions->ran, 0, parent);
    if (caller_choice == UNDECIDED)
        return UNDECIDED;
    const struct model_frame *caller = frame_of(additions, parent);
    for (uint32_t number = id_map_get(&decisions->first_sites, caller->module, caller->address);
         number; number = decisions->sites.items[number - 1].next) {
        const struct named_callee *site = decisions->sites.items[number - 1].names;
        if (!folded_caller || choice_named(decisions, folded_caller, site->caller) == caller_choice)
            return choice_named(decisions, folded_at(additions, stack), site->function);
    }
    return UNDECIDED;
}

static uint32_t chosen_function(struct decisions *decisions, const struct folded_function *folded,
                                uint32_t choice)
{
    struct additions *additions = decisions->additions;
    uint32_t *id = id_map_slot(&decisions->named, folded->id, choice);
    if (*id)
        return *id;
    CLEANUP(candidates_deinit)
    struct candidates candidates =
        find_candidates(additions, binary_of(additions, folded), folded->symbol);
    const struct trace_function row = {0, additions->model->functions.items[folded->id].module,
                                       folded->symbol->address, folded->symbol->size};
    return *id = add_function(additions, row, *vector_slot(&candidates.symbols, choice - 1));
}

// Whether DWARF describes the stack's last frame as another of the candidates than `choice`.
static bool is_described_as_another(struct decisions *decisions, uint32_t stack, uint32_t choice)
{
    const struct model_frame *frame = frame_of(decisions->additions, stack);
    uint32_t name = id_map_get(&decisions->owners, frame->module, frame->address);
    uint32_t owner = name ? choice_named(decisions, folded_at(decisions->additions, stack),
                                         decisions->names.texts.items[name - 1])
                          : UNDECIDED;
    return owner != UNDECIDED && owner != choice;
}

static uint32_t add_frame(struct additions *additions, uint32_t original, uint32_t function)
{
    struct model_frame frame = additions->model->frames.items[original];
    uint32_t id = (uint32_t)additions->model->frames.count;
    vector_push(&additions->model->frames, {frame.address, frame.module, function});
    vector_push(&additions->inventory.module_frames[frame.module], id);
    trace_write(additions->writer, TRACE_FRAMES,
                &(struct trace_frame){id, frame.module, frame.address, function});
    return id;
}

static void decide(struct decisions *decisions, uint32_t stack)
{
    struct additions *additions = decisions->additions;
    const struct model_stack *node = &additions->inventory.stacks.items[stack];
    struct folded_function *folded = folded_at(additions, stack);
    uint32_t choice = folded->choice == 1 ? choice_of_caller(decisions, stack) : folded->choice;
    uint32_t frame = node->frame;
    *id_map_slot(&decisions->ran, 0, stack) = choice;
    folded->is_undecided |= choice == UNDECIDED;
    if (choice != UNDECIDED && choice != folded->choice) {
        uint32_t function = chosen_function(decisions, folded, choice);
        uint32_t *known = id_map_slot(&decisions->frames, function, node->frame);
        frame = *known = *known ?: add_frame(additions, node->frame, function);
        trace_write(additions->writer, TRACE_STACKS,
                    &(struct trace_stack){stack, node->parent, frame});
    }
    if (is_described_as_another(decisions, stack, choice))
        id_map_number(&additions->folded.foreign_frames, 0, frame);
}

static void write_other_names(struct additions *additions, const struct folded_function *folded)
{
    const struct model_function *function = &additions->model->functions.items[folded->id];
    struct binary *binary = additions->binaries.items[function->module];
    CLEANUP(candidates_deinit)
    struct candidates candidates = find_candidates(additions, binary, folded->symbol);
    size_t count = candidates.names.texts.count;
    size_t others = folded->is_undecided && count ? count - 1 : 0;
    size_t listed = minimum(others, MAX_LISTED_NAMES);
    AUTO_VECTOR struct buffer list = {0};
    for (size_t i = 1; i <= listed; i++)
        buffer_printf(&list, "%s%s", i > 1 ? ", " : "", candidates.names.texts.items[i]);
    if (listed < others)
        buffer_printf(&list, ", and %zu more", others - listed);
    write_function(additions->writer,
                   (struct trace_function){folded->id, function->module, function->address,
                                           function->size, .other_names = buffer_text(&list)},
                   folded->symbol->name, binary_language_marks(binary));
}

void tell_folded_functions_apart(struct additions *additions)
{
    CLEANUP(decisions_deinit) struct decisions decisions = {additions};
    for (uint32_t module = 0; module < additions->line_jobs.count; module++)
        add_results(&decisions, module, &additions->line_jobs.items[module].results);
    vector_for_each (job, &additions->line_jobs)
        if (is_linked_by_gold(job->binary))
            add_dropped_names(&decisions, job);
    if (additions->folded.dropped_names.count)
        find_folded_stacks(additions);
    vector_for_each (stack, &additions->folded.stacks)
        decide(&decisions, *stack);
    vector_for_each (folded, &additions->folded.functions)
        if (folded->is_undecided || additions->model->functions.items[folded->id].other_names)
            write_other_names(additions, folded);
}
