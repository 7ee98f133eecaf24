#include "binary/go/lines.h"

#include "base/numbers.h"

#define MAX_INLINE_DEPTH 1000

// The decoded lists of one function at a time. Queries are sorted, so each is decoded once.
struct positions {
    const struct go_module *module;
    struct go_function function;
    struct go_runs files, lines, inlined_calls;
};

static void positions_deinit(struct positions *positions)
{
    vector_deinit(&positions->files);
    vector_deinit(&positions->lines);
    vector_deinit(&positions->inlined_calls);
}

// False unless a function with lines has `address`.
static bool move_to(struct positions *positions, file_address address)
{
    const struct go_table *table = &positions->module->table;
    struct go_function *function = &positions->function;
    if (address < function->range.start || address >= function->range.end) {
        size_t index;
        if (!go_table_find(table, address, &index))
            return false;
        *function = go_table_function(table, index);
        go_table_runs(table, function, function->files, &positions->files);
        go_table_runs(table, function, function->lines, &positions->lines);
        go_table_runs(table, function, function->inlined_calls, &positions->inlined_calls);
    }
    return go_runs_find(&positions->lines, address);
}

static int32_t value_at(const struct go_runs *runs, file_address address)
{
    const struct go_run *run = go_runs_find(runs, address);
    return run ? run->value : -1;
}

static struct line_start position_at(const struct positions *positions, file_address address)
{
    const char *file = go_table_file(&positions->module->table, &positions->function,
                                     value_at(&positions->files, address));
    int32_t line = value_at(&positions->lines, address);
    return file && line > 0 ? (struct line_start){address, file, (unsigned)line}
                            : (struct line_start){address, ""};
}

// Returns false if the inline tree is invalid. In a valid tree, a call comes after its caller.
static bool add_levels(const struct positions *positions, size_t address_index,
                       struct line_job *job)
{
    file_address address = job->query.addresses.items[address_index];
    int32_t callee = INT32_MAX;
    for (unsigned depth = 0; depth <= MAX_INLINE_DEPTH; depth++) {
        int32_t index = value_at(&positions->inlined_calls, address);
        struct go_inlined_call call = {""};
        if (index >= callee ||
            (index >= 0 && !go_module_inlined_call(positions->module, &positions->function,
                                                   (uint32_t)index, &call)))
            return false;
        struct line_start position = position_at(positions, address);
        vector_push(&job->results.levels,
                    {address_index, depth, call.name, position.file, position.line});
        if (index < 0)
            return true;
        callee = index;
        address = positions->function.range.start + call.call_offset;
    }
    return false;
}

static void add_starts(struct positions *positions, struct address_range range,
                       struct line_results *results)
{
    for (file_address address = range.start; address < range.end && move_to(positions, address);) {
        vector_push(&results->starts, position_at(positions, address));
        const struct go_run *file = go_runs_find(&positions->files, address);
        address =
            minimum(go_runs_find(&positions->lines, address)->end, file ? file->end : range.end);
    }
}

void go_add_lines(const struct go_module *module, struct line_job *job)
{
    if (job->query.wants_positions)
        return;
    CLEANUP(positions_deinit) struct positions positions = {module};
    struct line_results *results = &job->results;
    const file_address *addresses = job->query.addresses.items;
    vector_retain(level, &results->levels, !move_to(&positions, addresses[level->address_index]));
    vector_retain(start, &results->starts, !move_to(&positions, start->address));
    for (size_t i = 0; i < job->query.addresses.count && !job->failure; i++)
        if (move_to(&positions, addresses[i]) && !add_levels(&positions, i, job))
            job->failure = error_failure(
                elf_file_changed(module->file)
                    ? "it was overwritten before they were read"
                    : "its Go table of inlined calls is damaged or of an unknown version");
    vector_for_each (range, &job->query.ranges)
        add_starts(&positions, *range, results);
}
