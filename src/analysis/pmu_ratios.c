#include "analysis/pmu_ratios.h"

#include <strings.h>

#include "base/numbers.h"
#include "base/text.h"

// Each quantity is a list of its event names, with a space after each.
#define CLOCK "task-clock cpu-clock Timer "
#define TICKS "tsc "
#define CYCLES                                                                                     \
    "cycles cpu-cycles TotalCycles UnhaltedCoreCycles cpu_cycles CPU_CLK_UNHALTED.THREAD "         \
    "CPU_CLK_UNHALTED.THREAD_P CPU_CLK_UNHALTED.CORE UNHALTED_CORE_CYCLES ls_not_halted_cyc "
#define INSTRUCTIONS                                                                               \
    "instructions InstructionRetired InstructionsRetired TotalIssues inst_retired "                \
    "INST_RETIRED.ANY INST_RETIRED.ANY_P INSTRUCTION_RETIRED RETIRED_INSTRUCTIONS ex_ret_instr "
#define BRANCHES                                                                                   \
    "branches branch-instructions BranchInstructions BranchInstructionRetired br_retired "         \
    "BR_INST_RETIRED.ALL_BRANCHES ex_ret_brn "
#define BRANCH_MISSES                                                                              \
    "branch-misses BranchMispredictions BranchMispredictsRetired br_mis_pred_retired "             \
    "BR_MISP_RETIRED.ALL_BRANCHES ex_ret_brn_misp "
#define CACHE_REFERENCES "cache-references LLCReference LONGEST_LAT_CACHE.REFERENCE "
#define CACHE_MISSES "cache-misses CacheMisses LLCMisses LONGEST_LAT_CACHE.MISS "

static const struct formula {
    const char *name, *description, *numerator, *denominator;
    double scale;
} formulas[] = {
    {"ipc", "instructions a cycle", INSTRUCTIONS, CYCLES, 1},
    {"ghz", "GHz", CYCLES, CLOCK, 1},
    {"tsc_ghz", "GHz", TICKS, CLOCK, 1},
    {"branch_miss_percent", "of branches", BRANCH_MISSES, BRANCHES, 100},
    {"cache_miss_percent", "of cache references", CACHE_MISSES, CACHE_REFERENCES, 100},
    {"l1d_miss_percent", "of L1 data loads", "L1-dcache-load-misses ", "L1-dcache-loads ", 100},
    {"l1d_refill_percent", "of L1 data accesses", "l1d_cache_refill ", "l1d_cache ", 100},
    {"l1i_miss_percent", "of L1 instruction loads", "L1-icache-load-misses l1i_cache_refill ",
     "L1-icache-loads l1i_cache ", 100},
    {"l2_miss_percent", "of L2 accesses", "l2d_cache_refill L2_RQSTS.MISS ",
     "l2d_cache L2_RQSTS.REFERENCES ", 100},
    {"llc_miss_percent", "of last-level loads", "LLC-load-misses ll_cache_miss_rd ",
     "LLC-loads ll_cache_rd ", 100},
    {"dtlb_miss_percent", "of data TLB loads", "dTLB-load-misses l1d_tlb_refill ",
     "dTLB-loads l1d_tlb ", 100},
    {"itlb_miss_percent", "of instruction TLB loads", "iTLB-load-misses l1i_tlb_refill ",
     "iTLB-loads l1i_tlb ", 100},
    {"frontend_stall_percent", "of cycles",
     "stalled-cycles-frontend idle-cycles-frontend stall_frontend ", CYCLES, 100},
    {"backend_stall_percent", "of cycles",
     "stalled-cycles-backend idle-cycles-backend stall_backend ", CYCLES, 100},
    {"branch_mpki", "in 1,000 instructions", BRANCH_MISSES, INSTRUCTIONS, 1000},
    {"cache_mpki", "in 1,000 instructions", CACHE_MISSES, INSTRUCTIONS, 1000},
};

// A name taken apart: EVENT[:MODIFIERS], or PMU/EVENT[/MODIFIERS].
struct spelling {
    const char *event;
    const char *scope; // What it is limited to, as the end of a column's name: "", ":u", ":atom:k".
};

static struct spelling take_apart(const char *name, struct arena *arena)
{
    char *rest = arena_format(arena, "%s", name);
    const char *pmu = strchr(rest, '/') ? strsep(&rest, "/") : "";
    const char *event = strsep(&rest, "/:");
    const char *modifiers = rest ? rest + (*rest == ':') : "";
    // A unit mask, or anything else that makes it another event.
    if (modifiers[strspn(modifiers, "ukhpP")])
        return (struct spelling){"", ""};
    bool user = strchr(modifiers, 'u'), kernel = strchr(modifiers, 'k');
    const char *modes = user == kernel ? "" : user ? ":u" : ":k";
    bool is_of_some_cores = text_starts_with(pmu, "cpu_") || strstr(pmu, "_cortex_");
    return (struct spelling){event, is_of_some_cores
                                        ? arena_format(arena, ":%s%s", strrchr(pmu, '_') + 1, modes)
                                        : modes};
}

static bool is_among(const char *event, const char *names)
{
    size_t length = strlen(event);
    for (; *names; names = strchr(names, ' ') + 1)
        if (strncasecmp(names, event, length) == 0 && names[length] == ' ')
            return true;
    return false;
}

static void add_ratio(struct pmu_ratios *ratios, struct pmu_ratio ratio)
{
    vector_for_each (known, ratios)
        if (text_equal(known->name, ratio.name))
            return;
    vector_push(ratios, ratio);
}

void pmu_find_ratios(const char *const *names, size_t count, struct arena *arena,
                     struct pmu_ratios *ret)
{
    AUTO_VECTOR VECTOR(struct spelling) spellings = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&spellings, take_apart(names[i], arena));
    for (const struct formula *formula = formulas; formula < formulas + ARRAY_COUNT(formulas);
         formula++) {
        // A clock runs in every mode, even if it is limited to one.
        bool is_rate = text_equal(formula->denominator, CLOCK);
        vector_for_each (above, &spellings) {
            if (!is_among(above->event, formula->numerator) || (is_rate && *above->scope))
                continue;
            vector_for_each (below, &spellings)
                if (is_among(below->event, formula->denominator) &&
                    text_equal(above->scope, below->scope))
                    add_ratio(ret, (struct pmu_ratio){
                                       arena_format(arena, "%s%s", formula->name, above->scope),
                                       formula->description, (size_t)(above - spellings.items),
                                       (size_t)(below - spellings.items), formula->scale,
                                       text_ends_with(formula->name, "_percent")});
        }
    }
}
