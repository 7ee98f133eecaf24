// An ELF file, the arguments of its static probes, and the probes for each of its functions.
#include "binary/probing/placement.h"
#include "binary/probing/static_probes.h"
#include "binary/reader.h"
#include "harness.h"

#define MAX_FUNCTIONS 16

static void read_static_probes(struct binary *binary, struct arena *arena)
{
    AUTO_VECTOR struct static_probes probes = {0};
    binary_list_static_probes(binary, &probes);
    vector_for_each (probe, &probes) {
        struct signature signature;
        static_probe_signature(binary, probe, arena, &signature);
    }
}

static void place_functions(struct binary *binary, struct arena *arena)
{
    AUTO_VECTOR struct named_functions functions = {0};
    binary_match_functions(binary, "*", arena, &functions);
    CLEANUP(placer_destroyp) struct placer *placer = placer_create(binary, false);
    for (size_t i = 0; i < functions.count && i < MAX_FUNCTIONS; i++) {
        struct placement placement;
        placer_place(placer, &functions.items[i], i % 2, &placement);
        REQUIRE(placement.refusal || placement.points.items->roles & POINT_ENTERS);
        vector_deinit(&placement.points);
    }
}

void fuzz(struct bytes input)
{
    CLEANUP(fuzzed_binary_deinit) struct fuzzed_binary fuzzed = {0};
    if (!fuzzed_binary_init(&fuzzed, elf_file_from_memory(input)))
        return;
    CLEANUP(arena_deinit) struct arena arena = {0};
    read_static_probes(fuzzed.binary, &arena);
    place_functions(fuzzed.binary, &arena);
}
