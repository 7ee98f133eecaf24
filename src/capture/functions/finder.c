#include "capture/functions/finder.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "binary/probing/files.h"
#include "binary/probing/function_facts.h"
#include "binary/probing/placement.h"
#include "binary/probing/return_hooks.h"
#include "binary/probing/static_probes.h"
#include "capture/functions/function_notes.h"
#include "capture/functions/loader_hold.h"

// Near names are looked for among those that start alike.
#define LIKE_START 3

void finder_forget_found(struct function_finder *finder)
{
    vector_for_each (binary, &finder->open_binaries)
        binary_destroy(*binary);
    vector_deinit(&finder->open_binaries);
    vector_deinit(&finder->points);
    vector_deinit(&finder->loader_hooks);
}

void finder_deinit(struct function_finder *finder)
{
    finder_forget_found(finder);
    vector_for_each (outcome, &finder->outcomes)
        free(outcome->near_names);
    vector_deinit(&finder->outcomes);
    id_map_deinit(&finder->seen_files);
    string_pool_deinit(&finder->static_names);
}

bool finder_is_new_file(struct function_finder *finder, const struct binary *binary)
{
    // An inode's number is used again once its file is deleted.
    const struct stat *status = &binary_header(binary)->status;
    size_t known = finder->seen_files.count;
    return id_map_number(&finder->seen_files,
                         (uint32_t)hash_integer(status->st_dev + (uint64_t)status->st_mtim.tv_nsec),
                         status->st_ino) > known;
}

// The search of one binary.
struct search {
    struct function_finder *finder;
    struct binary *binary;
    const char *path;
    struct placer *placer; // NULL until it is needed.
    struct arena arena;
    struct named_functions matches;
    struct function_facts facts; // Has no binary until the facts are needed.
    struct function_notes notes;
};

static void search_deinit(struct search *search)
{
    placer_destroyp(&search->placer);
    arena_deinit(&search->arena);
    vector_deinit(&search->matches);
    function_facts_deinit(&search->facts);
    function_notes_send(&search->notes, search->finder->sender);
}

static struct placer *placer_of(struct search *search)
{
    return search->placer =
               search->placer
                   ?: placer_create(search->binary, search->finder->forbids_return_hooks);
}

// Call this only after all the matches are known.
static const struct function_facts *facts_of(struct search *search)
{
    if (!search->facts.binary)
        function_facts_init(&search->facts, search->binary, search->finder->search,
                            &search->matches);
    return &search->facts;
}

static bool is_module_of(const struct function_request *request, const struct search *search)
{
    const struct stat *own = &binary_header(search->binary)->status;
    struct stat named;
    return function_request_names_binary(request, search->path) ||
           (stat(request->module, &named) == 0 && named.st_dev == own->st_dev &&
            named.st_ino == own->st_ino);
}

static char *find_near_names(struct search *search, const char *name)
{
    AUTO_VECTOR struct named_functions alike = {0};
    binary_match_functions(search->binary, arena_format(&search->arena, "*::%s", name),
                           &search->arena, &alike);
    if (alike.count)
        return text_copy(alike.items->name);
    binary_match_functions(search->binary, arena_format(&search->arena, "%.*s*", LIKE_START, name),
                           &search->arena, &alike);
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (function, &alike)
        vector_push(&names, function->name);
    return suggest_names(name, &names);
}

static void match_request(struct search *search, const struct function_request *request,
                          struct request_outcome *outcome)
{
    if (!is_module_of(request, search))
        return;
    outcome->has_module = true;
    size_t before = search->matches.count;
    binary_match_functions(search->binary, request->pattern, &search->arena, &search->matches);
    outcome->has_match |= search->matches.count > before;
}

static void diagnose_miss(struct search *search, const struct function_request *request,
                          struct request_outcome *outcome)
{
    // This is slow, and a name that the user has got wrong is seldom meant for a library.
    if (outcome->has_match || !is_module_of(request, search) ||
        (!request->module && !binary_is_program(search->binary)))
        return;
    outcome->inlined_places += function_facts_inlined_by_name(facts_of(search), request->pattern);
    outcome->near_names = outcome->near_names ?: find_near_names(search, request->pattern);
}

static bool is_first_at_address(struct search *search, struct id_map *firsts,
                                const struct named_function *function, struct text_vector *names)
{
    const char **name = vector_slot(names, id_map_number(firsts, 0, function->address));
    const char *first = *name;
    if (!first) {
        *name = function->name;
        return true;
    }
    if (!text_equal(first, function->name))
        function_notes_add(
            &search->notes, arena_format(&search->arena, "%s (as %s)", function->name, first), "",
            "has the same code as another function, whose row has the calls of both");
    return false;
}

static void drop_repeats(struct search *search)
{
    CLEANUP(id_map_deinit) struct id_map firsts = {0};
    AUTO_VECTOR struct text_vector names = {0};
    vector_retain(function, &search->matches,
                  is_first_at_address(search, &firsts, function, &names));
}

static void add_points(struct search *search, const struct named_function *function,
                       const struct placement *placement)
{
    struct function_finder *finder = search->finder;
    uint32_t number =
        timed_functions_number(finder->functions, path_base_name(search->path), function->name);
    size_t entry = finder->points.count;
    vector_for_each (point, &placement->points)
        vector_push(&finder->points, {{binary_descriptor(search->binary), point->file_offset},
                                      {number, (uint16_t)point->roles, (uint16_t)placement->traits,
                                       point->stack_offset}});
    if (!finder->plan->probe_events)
        return;
    struct point *point = &finder->points.items[entry].point;
    struct signature signature;
    function_facts_signature(facts_of(search), function, &signature);
    struct added_values added =
        probe_events_add_call(finder->events, function->name, &signature, point->stack_offset);
    point->call_values = added.key;
    point->roles |= added.reads_memory ? POINT_READS_MEMORY : 0;
}

static void place_function(struct search *search, const struct named_function *function)
{
    struct placement placement = {0};
    placer_place(placer_of(search), function, search->finder->plan->probe_events, &placement);
    if (placement.refusal) {
        function_notes_add(&search->notes, function->name, NOT_TIMED, placement.refusal);
        sender_mark_incomplete(search->finder->sender);
    } else {
        add_points(search, function, &placement);
    }
    vector_deinit(&placement.points);
    if (!placement.refusal && placement.caveat)
        function_notes_add(&search->notes, function->name, "", placement.caveat);
    uint32_t inlined = function_facts_inlined(facts_of(search), function);
    if (placement.refusal || (!inlined && !function->is_split))
        return;
    function_notes_add(&search->notes,
                       inlined ? arena_format(&search->arena, "%s (inlined at %u place%s)",
                                              function->name, inlined, plural(inlined))
                               : function->name,
                       "",
                       "has inlined calls, which are not counted; time its callers, or build it "
                       "with __attribute__((noinline))");
}

static bool is_wanted(const struct function_plan *plan, const struct static_probe *probe)
{
    vector_for_each (request, &plan->static_probes)
        if (static_probe_request_matches(request, probe->provider, probe->name))
            return true;
    vector_for_each (end, &plan->activity_bounds)
        if (static_probe_request_matches(&end->probe, probe->provider, probe->name))
            return true;
    return false;
}

static void place_static_probe(struct search *search, const struct static_probe *probe)
{
    struct probe_point point;
    if (!placer_describe(placer_of(search), probe->address, &point)) {
        function_notes_add(
            &search->notes, probe->name, "is not recorded: ",
            "it is in 32-bit code, or its note is wrong; build it again for 64 bits");
        return;
    }
    struct signature signature;
    if (static_probe_signature(search->binary, probe, &search->arena, &signature))
        function_notes_add(&search->notes, probe->name, "",
                           "has an argument that BPF cannot read, such as one in a vector register "
                           "or in a variable without a symbol, which its events lack");
    struct added_values added =
        probe_events_add_static(search->finder->events, probe->provider, probe->name, &signature);
    vector_push(&search->finder->points,
                {{binary_descriptor(search->binary), point.file_offset,
                  probe->semaphore ? binary_file_offset(search->binary, probe->semaphore) : 0},
                 {.roles = (uint16_t)(point.roles | (added.reads_memory ? POINT_READS_MEMORY : 0)),
                  .static_values = added.key}});
}

static void find_static_probes(struct search *search)
{
    AUTO_VECTOR struct static_probes probes = {0};
    binary_list_static_probes(search->binary, &probes);
    vector_for_each (probe, &probes) {
        string_pool_id(&search->finder->static_names,
                       arena_format(&search->arena, "%s:%s", probe->provider, probe->name));
        if (is_wanted(&search->finder->plan->functions, probe))
            place_static_probe(search, probe);
    }
}

// Returns whether the binary is a dynamic loader.
static bool find_loader_hook(struct search *search)
{
    const char *name = path_base_name(search->path);
    if (!text_starts_with(name, "ld") && !text_equal(name, "libc.so"))
        return false;
    AUTO_VECTOR struct named_functions hooks = {0};
    binary_match_functions(search->binary, LOADER_FUNCTION, &search->arena, &hooks);
    struct probe_point point;
    vector_for_each (hook, &hooks)
        if (placer_describe(placer_of(search), hook->address, &point))
            vector_push(&search->finder->loader_hooks,
                        {binary_descriptor(search->binary), point.file_offset});
    return hooks.count;
}

static bool can_gain_code(struct binary *binary)
{
    static const char *const ways[] = {"dlopen",       "dlmopen",          "exec*", "fexecve",
                                       "posix_spawn*", "system",           "popen", "syscall",
                                       "syscall.Exec", "syscall.forkExec", NULL};
    return binary_imports(binary, ways);
}

struct error *finder_search(struct function_finder *finder, struct binary *binary, const char *path)
{
    vector_push(&finder->open_binaries, binary);
    CLEANUP(search_deinit) struct search search = {finder, binary, path};
    if (!find_loader_hook(&search))
        finder->may_gain_code = finder->may_gain_code || can_gain_code(binary);
    const struct function_requests *requests = &finder->plan->functions.timed;
    finder->forbids_return_hooks |= requests->count && binary_forbids_return_hooks(binary);
    for (size_t i = 0; i < requests->count; i++)
        match_request(&search, &requests->items[i], vector_slot(&finder->outcomes, i));
    drop_repeats(&search);
    size_t total = finder->functions->list.count + search.matches.count;
    if (total > MAX_TIMED_FUNCTIONS)
        return error_failure("--function matches %s functions with those of %s, and the limit is "
                             "%s; narrow the pattern, or put MODULE: before it",
                             format_count(total).text, path_base_name(path),
                             format_count(MAX_TIMED_FUNCTIONS).text);
    for (size_t i = 0; i < requests->count; i++)
        diagnose_miss(&search, &requests->items[i], &finder->outcomes.items[i]);
    vector_for_each (function, &search.matches)
        place_function(&search, function);
    if (function_plan_has_static_probes(&finder->plan->functions))
        find_static_probes(&search);
    return NULL;
}

bool finder_can_never_match(struct function_finder *finder, size_t request)
{
    const char *module = finder->plan->functions.timed.items[request].module;
    bool names_one_binary = module && !strpbrk(module, "*?[");
    return !finder->may_gain_code ||
           (names_one_binary && vector_slot(&finder->outcomes, request)->has_module);
}

struct error *finder_explain_miss(struct function_finder *finder, size_t request, bool is_final)
{
    const struct function_request *asked = &finder->plan->functions.timed.items[request];
    struct request_outcome outcome = *vector_slot(&finder->outcomes, request);
    const char *has = is_final ? "had" : "has";
    if (outcome.has_match)
        return NULL;
    if (!outcome.has_module)
        return error_failure("the target %s no binary '%s'; kerntide functions -p PID lists the "
                             "modules of a running program",
                             has, asked->module ?: "that can be read");
    if (outcome.inlined_places)
        return error_failure("%s is inlined at all its %u place%s, so it has no calls to time; "
                             "time its callers, or build it with __attribute__((noinline))",
                             asked->pattern, outcome.inlined_places,
                             plural(outcome.inlined_places));
    struct error *err =
        error_failure("%s %s no function '%s'", asked->module ?: "the target", has, asked->pattern);
    return outcome.near_names
               ? error_advice(err, "did you mean %s?", outcome.near_names)
               : error_advice(err, "kerntide functions BINARY lists the names, and a stripped "
                                   "binary needs its debug file or --symbols");
}

struct error *finder_explain_static_miss(const struct function_finder *finder,
                                         const struct function_request *request, bool is_final)
{
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (known, &finder->static_names.texts) {
        const char *colon = strchr(*known, ':');
        AUTO_FREE char *provider = text_format("%.*s", (int)(colon - *known), *known);
        if (static_probe_request_matches(request, provider, colon + 1))
            return NULL;
        vector_push(&names, request->module ? *known : colon + 1);
    }
    AUTO_FREE char *near = suggest_names(request->text, &names);
    struct error *err = error_failure("the target %s no static probe '%s'",
                                      is_final ? "had" : "has", request->text);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "kerntide functions BINARY --kind usdt lists them");
}
