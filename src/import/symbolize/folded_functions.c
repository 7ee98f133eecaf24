// A compiler or a linker may fold identical functions into one, and a symbol table does not tell
// those from aliases. Either way, the call site in the caller's DWARF says which name was called.
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "import/function_row.h"
#include "import/symbolize/additions.h"

#define MAX_LISTED_NAMES 8

// As in __libc_malloc, __GI___libc_malloc and malloc.localalias: no programmer calls these.
static bool is_internal_spelling(const char *alias, const char *name)
{
    if (text_ends_with(alias, ".localalias"))
        return true;
    AUTO_FREE char *stem = text_copy(name + strspn(name, "_"));
    *strchrnul(stem, '@') = '\0';
    return *alias == '_' && !is_mangled(alias) && strstr(alias, stem);
}

static const char *full_name(const struct function_name *name)
{
    return name->signature ?: name->name;
}

// A function's own symbol and its aliases, without those that read the same as an earlier one.
struct candidates {
    struct text_vector symbols;
    struct string_pool names; // Of each, in full.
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

// Empty if there is no alias at all.
static struct candidates find_candidates(struct binary *binary, const struct symbol *symbol)
{
    struct candidates candidates = {0};
    AUTO_VECTOR struct text_vector aliases = {0};
    binary_add_aliases(binary, symbol, &aliases);
    vector_retain(alias, &aliases, !is_internal_spelling(*alias, symbol->name));
    vector_sort(&aliases, compare_texts);
    if (aliases.count)
        add_candidate(&candidates, binary, symbol->name);
    vector_for_each (alias, &aliases)
        add_candidate(&candidates, binary, *alias);
    return candidates;
}

// NULL unless the function has the name that its address gives, and other names too.
static const struct symbol *folded_symbol(const struct additions *additions,
                                          const struct model_function *function)
{
    struct binary *binary = additions->binaries.items[function->module];
    // A module that has its lines has been through this.
    if (!binary || !function->size ||
        additions->model->modules.items[function->module].flags & MODULE_HAS_LINES)
        return NULL;
    const struct symbol *symbol = binary_find_function(binary, function->address);
    if (!symbol || !symbol->name || symbol->address != function->address)
        return NULL;
    CLEANUP(candidates_deinit) struct candidates candidates = find_candidates(binary, symbol);
    // One that was named in this run has no name in the model.
    const char *name = function->signature ?: function->short_name;
    return candidates.symbols.count > 1 &&
                   (!name || text_equal(name, candidates.names.texts.items[0]))
               ? symbol
               : NULL;
}

static const struct model_frame *caller_of(const struct additions *additions, uint32_t stack)
{
    const struct model_stack *stacks = additions->inventory.stacks.items;
    return &additions->model->frames.items[stacks[stacks[stack].parent].frame];
}

void ask_for_callees(struct additions *additions)
{
    const struct model *model = additions->model;
    struct folded_code *folded = &additions->folded;
    AUTO_FREE uint32_t *of_function = allocate(model->functions.count, sizeof(*of_function));
    for (uint32_t id = 1; id < model->functions.count; id++) {
        const struct symbol *symbol = folded_symbol(additions, &model->functions.items[id]);
        if (symbol)
            vector_push(&folded->functions, {id, symbol});
        of_function[id] = symbol ? (uint32_t)folded->functions.count : 0;
    }
    if (!folded->functions.count)
        return;
    vector_for_each (frame, &model->frames)
        vector_push(&folded->numbers, of_function[frame->function]);
    for (uint32_t id = 1; id < additions->inventory.stacks.count; id++) {
        if (!folded->numbers.items[additions->inventory.stacks.items[id].frame])
            continue;
        vector_push(&folded->stacks, id);
        vector_slot(&additions->line_jobs, caller_of(additions, id)->module)->query.wants_callees =
            true;
    }
}

struct decisions {
    struct additions *additions;
    struct string_pool callees;
    struct id_map callee_ids; // By the module and address of a call.
    // By a folded function and a callee: the id of the function that ran, or UNDECIDED.
    struct id_map functions;
    struct id_map named;  // By a folded function and one of its symbols.
    struct id_map frames; // By a function that ran, and the frame that it takes the place of.
};

#define UNDECIDED UINT32_MAX

static void decisions_deinit(struct decisions *decisions)
{
    string_pool_deinit(&decisions->callees);
    id_map_deinit(&decisions->callee_ids);
    id_map_deinit(&decisions->functions);
    id_map_deinit(&decisions->named);
    id_map_deinit(&decisions->frames);
}

// The symbol of a clone, such as scale.constprop.0, starts with that of its function.
static bool is_symbol_of(const char *symbol, const char *function)
{
    return text_starts_with(symbol, function) && strchr(".@", symbol[strlen(function)]);
}

static uint32_t find_called(struct decisions *decisions, const struct folded_function *folded,
                            const char *callee)
{
    struct additions *additions = decisions->additions;
    uint32_t module = additions->model->functions.items[folded->id].module;
    struct binary *binary = additions->binaries.items[module];
    CLEANUP(candidates_deinit)
    struct candidates candidates = find_candidates(binary, folded->symbol);
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, callee, binary_language_marks(binary));
    // gcc's DWARF has only the plain name of a static C++ function.
    size_t found = 0, count = 0;
    for (size_t i = 0; i < candidates.symbols.count; i++) {
        CLEANUP(function_name_deinit) struct function_name candidate;
        function_name_init(&candidate, candidates.symbols.items[i], binary_language_marks(binary));
        const char *scope = strrchr(candidate.name, ':');
        if (is_symbol_of(candidates.symbols.items[i], callee) ||
            text_equal(full_name(&candidate), full_name(&name)) ||
            text_equal(scope ? scope + 1 : candidate.name, callee)) {
            found = i;
            count++;
        }
    }
    if (count != 1)
        return UNDECIDED;
    if (!found)
        return folded->id;
    uint32_t *id = id_map_slot(&decisions->named, folded->id, found);
    const struct trace_function row = {0, module, folded->symbol->address, folded->symbol->size};
    return *id = *id ?: add_function(additions, row, candidates.symbols.items[found]);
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
    struct folded_function *folded =
        &additions->folded.functions.items[additions->folded.numbers.items[node->frame] - 1];
    const struct model_frame *caller = caller_of(additions, stack);
    uint32_t callee = id_map_get(&decisions->callee_ids, caller->module, caller->address);
    uint32_t function = UNDECIDED;
    if (callee) {
        uint32_t *known = id_map_slot(&decisions->functions, folded->id, callee);
        function = *known =
            *known ?: find_called(decisions, folded, decisions->callees.texts.items[callee - 1]);
    }
    folded->is_undecided |= function == UNDECIDED;
    if (function == UNDECIDED || function == folded->id)
        return;
    uint32_t *frame = id_map_slot(&decisions->frames, function, node->frame);
    *frame = *frame ?: add_frame(additions, node->frame, function);
    trace_write(additions->writer, TRACE_STACKS,
                &(struct trace_stack){stack, node->parent, *frame});
}

static void write_other_names(struct additions *additions, const struct folded_function *folded)
{
    const struct model_function *function = &additions->model->functions.items[folded->id];
    struct binary *binary = additions->binaries.items[function->module];
    CLEANUP(candidates_deinit)
    struct candidates candidates = find_candidates(binary, folded->symbol);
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
        vector_for_each (callee, &additions->line_jobs.items[module].results.callees)
            *id_map_slot(&decisions.callee_ids, module, callee->call) =
                string_pool_id(&decisions.callees, callee->function);
    vector_for_each (stack, &additions->folded.stacks)
        decide(&decisions, *stack);
    vector_for_each (folded, &additions->folded.functions)
        if (folded->is_undecided || additions->model->functions.items[folded->id].other_names)
            write_other_names(additions, folded);
}
