#include "binary/pdb/inline_sites.h"

#include "binary/pdb/records.h"

enum annotation {
    ANNOTATION_END,
    SET_OFFSET,
    SET_PART,
    ADD_OFFSET,
    END_AFTER,
    SET_FILE,
    ADD_LINE,
    ADD_OFFSET_AND_LINE = 11,
    ADD_OFFSET_WITH_SIZE,
    SET_END_COLUMN,
};

// 1, 2 or 4 bytes, high byte first. The top bits of the first say which.
static uint32_t read_number(struct cursor *program)
{
    uint32_t value = (uint32_t)cursor_integer(program, 1);
    unsigned more = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;
    value &= more ? 0x3f : 0x7f;
    while (more--)
        value = value << 8 | (uint32_t)cursor_integer(program, 1);
    return value;
}

static uint32_t with_sign(uint32_t value)
{
    return value & 1 ? -(value >> 1) : value >> 1;
}

static uint64_t key_of(unsigned depth, uint32_t offset)
{
    return (uint64_t)depth << 32 | offset;
}

struct site_state {
    struct inline_sites *sites;
    unsigned depth;
    uint32_t callee, offset;
    struct pdb_position position;
    bool has_lines;
    bool is_open; // The last run has no size yet.
};

static void end_run(struct site_state *state, uint32_t end)
{
    struct inlined_run *run = state->is_open ? vector_last(&state->sites->runs) : NULL;
    if (run && end > (uint32_t)run->key)
        run->size = end - (uint32_t)run->key;
    state->is_open = false;
}

static void start_run(struct site_state *state, uint32_t distance)
{
    state->offset += distance;
    end_run(state, state->offset);
    vector_push(&state->sites->runs,
                {key_of(state->depth, state->offset), 0, state->callee,
                 state->has_lines ? state->position : (struct pdb_position){0}});
    state->is_open = true;
}

static void run_annotations(struct site_state *state, struct cursor program)
{
    for (uint32_t operation; (operation = read_number(&program)) && operation <= SET_END_COLUMN;) {
        uint32_t operand = read_number(&program);
        switch (operation) {
        case SET_OFFSET:
            state->offset = operand;
            break;
        case SET_PART:
            // What follows counts from a part that was moved away from the function.
            if (operand)
                return;
            break;
        case ADD_OFFSET:
            start_run(state, operand);
            break;
        case END_AFTER:
            end_run(state, state->offset += operand);
            break;
        case SET_FILE:
            state->position.file = operand;
            break;
        case ADD_LINE:
            state->position.line += with_sign(operand);
            break;
        case ADD_OFFSET_AND_LINE:
            state->position.line += with_sign(operand >> 4);
            start_run(state, operand & 0xf);
            break;
        case ADD_OFFSET_WITH_SIZE:
            // Unlike END_AFTER, this leaves the offset at the run's start.
            start_run(state, read_number(&program));
            end_run(state, state->offset + operand);
            break;
        default: // Columns, and the like.
            break;
        }
    }
}

static int compare_runs(const void *left, const void *right)
{
    const struct inlined_run *a = left, *b = right;
    return three_way(a->key, b->key);
}

void inline_sites_read(struct inline_sites *sites, const struct pdb_unit *unit,
                       const struct pdb_function *function)
{
    if (sites->function == function)
        return;
    sites->function = function;
    sites->runs.count = 0;
    unsigned depth = 0;
    struct cursor records = cursor_over(function->scope);
    for (struct codeview_record record; codeview_next_record(&records, &record);) {
        depth -= depth && record.kind == S_INLINESITE_END;
        if (record.kind != S_INLINESITE && record.kind != S_INLINESITE2)
            continue;
        cursor_bytes(&record.body, 8); // Where its caller and its end are.
        struct site_state state = {sites, depth++, cursor_u32(&record.body)};
        if (record.kind == S_INLINESITE2)
            cursor_u32(&record.body); // How often it ran in training.
        state.has_lines = pdb_unit_inlinee_start(unit, state.callee, &state.position);
        if (depth <= PDB_MAX_INLINE_DEPTH)
            run_annotations(&state, record.body);
    }
    vector_retain(run, &sites->runs, run->size);
    vector_sort(&sites->runs, compare_runs);
}

const struct inlined_run *inline_sites_find(const struct inline_sites *sites, unsigned depth,
                                            linked_address address, linked_address *end)
{
    linked_address base = sites->function->range.start;
    uint64_t key = key_of(depth, (uint32_t)(address - base));
    size_t after = vector_upper_bound(&sites->runs, key, key);
    if (after < sites->runs.count && sites->runs.items[after].key >> 32 == depth)
        *end = minimum(*end, base + (uint32_t)sites->runs.items[after].key);
    const struct inlined_run *run = after ? &sites->runs.items[after - 1] : NULL;
    if (!run || run->key >> 32 != depth || key - run->key >= run->size)
        return NULL;
    *end = minimum(*end, base + (uint32_t)run->key + run->size);
    return run;
}
