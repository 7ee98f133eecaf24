// The code of hot functions goes into the trace, so that they can be annotated on any machine.
#include "base/numbers.h"
#include "binary/architecture.h"
#include "import/symbolize/additions.h"

// Functions are taken from the hottest down while they fit in this.
#define CODE_BUDGET (128 * KIB)
// A function with this share of the samples is stored regardless, and its callees are named.
#define ALWAYS_HOT_PERCENT 1
#define MAX_FUNCTION_SIZE MIB

struct candidate {
    uint64_t function, samples;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return three_way(b->samples, a->samples) ?: three_way(a->function, b->function);
}

// Names the callees, so that a call shows a name even if no sample landed in the callee.
static void name_callees(struct additions *additions, struct model_function caller,
                         struct binary *binary, struct bytes code)
{
    const struct architecture *architecture =
        architecture_for_machine(binary_header(binary)->elf_machine);
    struct instruction instruction;
    for (size_t offset = 0; architecture && offset < code.size; offset += instruction.size) {
        architecture->decode((struct bytes){code.data + offset, code.size - offset},
                             caller.address + offset, &instruction);
        if (!instruction.has_target || instruction.target - caller.address < caller.size)
            continue;
        const struct symbol *callee = binary_find_function(binary, instruction.target);
        if (callee && callee->name &&
            !id_map_get(&additions->inventory.function_starts, caller.module, callee->address))
            add_symbol(additions, caller.module, callee);
    }
}

static bool store_code(struct additions *additions, struct model_function function,
                       bool with_callees)
{
    if (id_map_get(&additions->inventory.code, function.module, function.address))
        return true;
    struct binary *binary = additions->binaries.items[function.module];
    AUTO_VECTOR struct buffer code = {0};
    if (!binary ||
        !binary_read_code(
            binary, (struct address_range){function.address, function.address + function.size},
            &code))
        return false;
    trace_write(additions->writer, TRACE_CODE,
                &(struct trace_code){function.module, function.address, buffer_bytes(&code),
                                     binary_header(binary)->elf_machine});
    *vector_slot(&additions->gained_code, function.module) = true;
    // A kernel module's imports have made-up addresses, which are useless without their names.
    if (with_callees || additions->model->modules.items[function.module].kind == MODULE_KERNEL)
        name_callees(additions, function, binary, buffer_bytes(&code));
    return true;
}

void add_hot_code(struct additions *additions)
{
    const struct inventory *inventory = &additions->inventory;
    AUTO_VECTOR VECTOR(struct candidate) candidates = {0};
    for (size_t id = 0; id < additions->model->frames.count; id++) {
        uint32_t function = additions->model->frames.items[id].function;
        struct candidate *candidate = vector_slot(&candidates, function);
        candidate->function = function;
        candidate->samples += inventory->frame_samples[id];
    }
    vector_sort(&candidates, compare_candidates);

    uint64_t total_size = 0;
    vector_for_each (candidate, &candidates) {
        struct model_function function = additions->model->functions.items[candidate->function];
        bool very_hot = percent_of(candidate->samples, inventory->samples) >= ALWAYS_HOT_PERCENT;
        if ((very_hot || total_size + function.size <= CODE_BUDGET) && candidate->samples &&
            function.size && function.size <= MAX_FUNCTION_SIZE &&
            store_code(additions, function, very_hot)) {
            *vector_slot(&additions->hot, candidate->function) = true;
            total_size += function.size;
        }
    }
}
