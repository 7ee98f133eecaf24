#include "binary/probing/function_steps.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf_binary.h"
#include "binary/elf_memory.h"

#define MAX_FUNCTION_SIZE MIB

static const struct machine_step *step_at(const struct function_steps *code, file_address address)
{
    size_t after = vector_upper_bound(&code->steps, address, address);
    return after && code->steps.items[after - 1].address == address ? &code->steps.items[after - 1]
                                                                    : NULL;
}

static bool ends_path(const struct machine_step *step)
{
    return step->flow == STEP_JUMPS || step->flow == STEP_RETURNS || step->flow == STEP_TRAPS;
}

// Reads on from each place that the code leads to. With `all`, the end of a path leads to the next
// instruction too. Returns whether the walk met a call or an indirect jump.
static bool follow(struct function_steps *code, const struct architecture *architecture,
                   struct code_window window, bool all)
{
    AUTO_FREE bool *is_read = allocate(window.bytes.size, sizeof(*is_read));
    AUTO_VECTOR VECTOR(file_address) starts = {0};
    bool has_hidden_paths = false;
    code->steps.count = 0;
    vector_push(&starts, window.start);
    while (starts.count) {
        struct machine_step step = {0};
        for (file_address at = starts.items[--starts.count];
             function_steps_has(code, at) && !is_read[at - window.start] &&
             (all || !ends_path(&step));
             at += step.size) {
            if (!architecture->examine(window, at, &step)) {
                code->steps.count = 0;
                return false;
            }
            is_read[at - window.start] = true;
            vector_push(&code->steps, step);
            has_hidden_paths |=
                step.flow == STEP_CALLS || (step.flow == STEP_JUMPS && !step.target);
            if (step.flow != STEP_CALLS && step.target)
                vector_push(&starts, step.target);
        }
    }
    return has_hidden_paths;
}

static int by_address(const void *a, const void *b)
{
    return three_way(((const struct machine_step *)a)->address,
                     ((const struct machine_step *)b)->address);
}

// `return table[i]()` looks like a switch, but a switch's cases are in its own function. One of the
// first two may be in a cold part.
static bool has_cases_in(const struct function_steps *code, struct binary *binary,
                         file_address table)
{
    uint64_t cases[2] = {0};
    AUTO_VECTOR struct buffer bytes = {0};
    if (elf_memory_read(binary_code_file(binary), table, sizeof(cases), &bytes) &&
        bytes.count == sizeof(cases))
        memcpy(cases, bytes.items, sizeof(cases));
    return (cases[0] != code->range.start && function_steps_has(code, cases[0])) ||
           (cases[1] != code->range.start && function_steps_has(code, cases[1]));
}

void function_steps_init(struct function_steps *code, struct binary *binary, file_address address,
                         uint32_t size)
{
    *code = (struct function_steps){{address, address + size}, .first_label = address + size};
    const struct architecture *architecture =
        architecture_for_machine(binary_header(binary)->elf_machine);
    AUTO_VECTOR struct buffer bytes = {0};
    if (!architecture || !architecture->examine || size > MAX_FUNCTION_SIZE ||
        !binary_read_code(binary, code->range, &bytes) || bytes.count != size)
        return;
    // A switch's cases and an exception's handlers are reached by tables. Only assembly has data in
    // its code, and that seldom has either.
    struct code_window window = {buffer_bytes(&bytes), address};
    if (follow(code, architecture, window, false))
        follow(code, architecture, window, true);
    vector_sort(&code->steps, by_address);
    for (size_t i = 0; i < code->steps.count; i++) {
        struct machine_step *step = &code->steps.items[i];
        if (step->table)
            step->is_from_table = has_cases_in(code, binary, step->table);
        // glibc jumps over a lock prefix, and no probe goes there.
        if (i && step->address < step[-1].address + step[-1].size &&
            step->address + step->size != step[-1].address + step[-1].size)
            code->steps.count = 0;
        else if (step->flow != STEP_CALLS && step->target == address)
            code->loops_to_start = true;
        else if (step->flow != STEP_CALLS && step_at(code, step->target))
            code->first_label = minimum(code->first_label, step->target);
    }
}

void function_steps_deinit(struct function_steps *code)
{
    vector_deinit(&code->steps);
}
