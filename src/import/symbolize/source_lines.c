#include "base/numbers.h"
#include "base/text.h"
#include "import/symbolize/additions.h"

struct frame_place {
    file_address address;
    uint64_t frame;
};

struct frame_places VECTOR_OF(struct frame_place);

static int compare_places(const void *left, const void *right)
{
    const struct frame_place *a = left, *b = right;
    return three_way(a->address, b->address);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return three_way(a->start, b->start);
}

static uint32_t inlined_function_id(struct additions *additions, uint64_t module, const char *name)
{
    if (!*name)
        return 0;
    uint32_t *id = id_map_slot(&additions->inlined_functions, (uint32_t)module,
                               string_pool_id(&additions->strings, name));
    if (!*id)
        *id = add_function(additions, (struct trace_function){.module = module}, name);
    return *id;
}

static void write_code_lines(struct additions *additions, uint64_t module,
                             const struct line_results *results)
{
    vector_for_each (start, &results->starts) {
        uint32_t file = add_source_file(additions, module, start->file);
        *vector_slot(&additions->inventory.files, file) =
            (struct file_use){true, module, start->address};
        trace_write(additions->writer, TRACE_CODE_LINES,
                    &(struct trace_code_line){module, start->address, file, start->line});
    }
}

// The module's frames, sorted by address.
static struct frame_places places_in(const struct inventory *inventory, uint64_t module)
{
    struct frame_places places = {0};
    vector_for_each (frame, &inventory->module_frames[module]) {
        file_address address = inventory->model->frames.items[*frame].address;
        // A kernel module's initialisation code can lie below its text, and has no place in the
        // file.
        if ((int64_t)address >= 0)
            vector_push(&places, (struct frame_place){address, *frame});
    }
    vector_sort(&places, compare_places);
    return places;
}

// A Windows image's own file can come later than its PDB.
static bool needs_code_lines(struct additions *additions, uint64_t module)
{
    uint64_t flags = additions->model->modules.items[module].flags;
    return !(flags & MODULE_HAS_LINES) ||
           (flags & MODULE_PE && *vector_slot(&additions->gained_code, module));
}

void ask_for_lines(struct additions *additions, uint64_t module)
{
    const struct model_module *known = &additions->model->modules.items[module];
    if ((!needs_code_lines(additions, module) && !known->debug_faults) ||
        !binary_has_lines(additions->binaries.items[module]))
        return;
    struct line_job *job = vector_slot(&additions->line_jobs, module);
    job->binary = additions->binaries.items[module];
    AUTO_VECTOR struct frame_places places = places_in(&additions->inventory, module);
    vector_for_each (place, &places)
        vector_push(&job->query.addresses, place->address);
}

void read_lines(struct additions *additions)
{
    for (size_t id = 0; id < additions->hot.count; id++) {
        if (!additions->hot.items[id])
            continue;
        const struct model_function *function = &additions->model->functions.items[id];
        if (!needs_code_lines(additions, function->module))
            continue;
        struct line_job *job = vector_slot(&additions->line_jobs, function->module);
        vector_push(&job->query.ranges, {function->address, function->address + function->size});
    }
    vector_for_each (job, &additions->line_jobs)
        vector_sort(&job->query.ranges, compare_ranges);
    line_jobs_run(additions->line_jobs.items, additions->line_jobs.count, additions->search);
}

static const char *list_faults(struct arena *arena, const struct string_pool *faults)
{
    size_t count = faults->texts.count;
    if (count <= 1)
        return count ? arena_copy_text(arena, faults->texts.items[0]) : NULL;
    return arena_format(arena, "%s, and %zu more file%s cannot be used", faults->texts.items[0],
                        count - 1, plural(count - 1));
}

static void write_locations(struct additions *additions, uint32_t module, uint64_t frame,
                            const struct line_results *results, size_t index)
{
    // An earlier run may have had files that this one lacks.
    if (id_map_get(&results->incomplete, 0, index) &&
        additions->model->frames.items[frame].location_count)
        return;
    size_t first = index ? vector_upper_bound(&results->levels, address_index, index - 1) : 0;
    bool is_foreign = id_map_get(&additions->folded.foreign_frames, 0, frame);
    for (const struct inline_level *level = results->levels.items + first;
         level < results->levels.items + results->levels.count && level->address_index == index;
         level++) {
        if (is_foreign && *level->function)
            continue;
        struct trace_location row = {frame, is_foreign ? 0 : level->depth,
                                     inlined_function_id(additions, module, level->function),
                                     add_source_file(additions, module, level->file), level->line};
        trace_write(additions->writer, TRACE_LOCATIONS, &row);
        additions->model->modules.items[module].flags |= MODULE_HAS_LINES;
    }
}

struct error *add_lines(struct additions *additions, uint32_t module)
{
    struct line_job *job = vector_slot(&additions->line_jobs, module);
    TRY(take_pointer(job->failure));
    if (!job->binary)
        return NULL;
    additions->model->modules.items[module].debug_faults =
        list_faults(&additions->model->arena, &job->results.faults);
    // Folded functions have gained frames since the query, at addresses that it has.
    AUTO_VECTOR struct frame_places places = places_in(&additions->inventory, module);
    size_t index = 0;
    vector_for_each (place, &places) {
        while (job->query.addresses.items[index] < place->address)
            index++;
        if (job->results.levels.count)
            write_locations(additions, module, place->frame, &job->results, index);
    }
    write_code_lines(additions, module, &job->results);
    return NULL;
}
