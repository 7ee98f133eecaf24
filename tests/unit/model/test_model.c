#include "support/harness.h"
#include "support/memory_trace.h"

static const char *leaf_function(const struct model *model, uint32_t stack)
{
    return model->functions.items[model_leaf_frame(model, stack)->function].name;
}

TEST(samples_whose_definitions_were_lost_count_as_damaged)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_FRAMES, frame, .id = 1, .module = 4, .function = 5);
    WRITE_ROW(&trace, TRACE_STACKS, stack, .id = 1, .frame = 1);
    WRITE_ROW(&trace, TRACE_STACKS, stack, .id = 2, .frame = 2);
    // These lack their function and module, their frame, and the stack itself.
    for (uint64_t stack = 1; stack <= 3; stack++)
        WRITE_ROW(&trace, TRACE_SAMPLES, sample, .source = 2, .thread = 3, .stack = stack);
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);

    assert_int_equal(model->samples.count, 3);
    for (uint32_t stack = 1; stack <= 3; stack++) {
        assert_string_equal(leaf_function(model, stack), "[damaged]");
        assert_string_equal(model->modules.items[model_leaf_frame(model, stack)->module].name,
                            "[damaged]");
    }
    assert_string_equal(model->sources.items[2].name, "[damaged]");
    assert_string_equal(model->threads.items[3].name, "[damaged]");
    assert_string_equal(model->processes.items[model->threads.items[3].process].name, "[damaged]");
    assert_string_equal(leaf_function(model, 0), "[unknown]");
}

TEST(implausible_ids_are_refused_without_making_room_for_them)
{
    const uint64_t ids[] = {50000000, UINT32_MAX, (UINT64_C(1) << 32) + 1, UINT64_MAX};
    for (size_t i = 0; i < ARRAY_COUNT(ids); i++) {
        struct memory_trace trace = memory_trace_start(0);
        WRITE_ROW(&trace, TRACE_SOURCES, source, .id = ids[i]);
        WRITE_ROW(&trace, TRACE_PROCESSES, process, .id = ids[i]);
        WRITE_ROW(&trace, TRACE_THREADS, thread, .id = 1, .process = ids[i]);
        WRITE_ROW(&trace, TRACE_MODULES, module, .id = ids[i]);
        WRITE_ROW(&trace, TRACE_FUNCTIONS, function, .id = ids[i]);
        WRITE_ROW(&trace, TRACE_FRAMES, frame, .id = 1, .module = 1, .function = ids[i]);
        WRITE_ROW(&trace, TRACE_STACKS, stack, .id = 1, .frame = ids[i]);
        WRITE_ROW(&trace, TRACE_FILES, file, .id = ids[i]);
        WRITE_ROW(&trace, TRACE_LOCATIONS, location, .frame = ids[i]);
        WRITE_ROW(&trace, TRACE_SAMPLES, sample, .stack = ids[i]);
        WRITE_ROW(&trace, TRACE_SAMPLES, sample, .thread = ids[i]);
        WRITE_ROW(&trace, TRACE_SAMPLES, sample, .time_ns = 1);
        CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);

        assert_int_equal(model_health(model).damaged_parts, 10);
        assert_int_equal(model_health(model).damaged_samples, 2);
        assert_int_equal(model->samples.count, 1);
        assert_in_range(model->sources.count + model->processes.count + model->threads.count +
                            model->modules.count + model->functions.count + model->frames.count +
                            model->stacks.count + model->files.count,
                        8, 32);
    }
}

TEST(stacks_cannot_form_a_cycle)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_STACKS, stack, .id = 1, .parent = 2, .frame = 1);
    WRITE_ROW(&trace, TRACE_STACKS, stack, .id = 2, .parent = 1, .frame = 1);
    WRITE_ROW(&trace, TRACE_STACKS, stack, .id = 3, .parent = 3, .frame = 1);
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    assert_int_equal(model_health(model).damaged_parts, 1);
    for (size_t id = 1; id < model->stacks.count; id++)
        assert_true(model->stacks.items[id].parent < id);
}

TEST(a_later_row_replaces_an_earlier_one)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_THREADS, thread, .id = 1, .name = "before");
    WRITE_ROW(&trace, TRACE_THREADS, thread, .id = 1, .name = "after");
    WRITE_ROW(&trace, TRACE_PROPERTIES, property, "host", "before");
    WRITE_ROW(&trace, TRACE_PROPERTIES, property, "host", "after");
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    assert_string_equal(model->threads.items[1].name, "after");
    assert_string_equal(model_property(model, "host"), "after");
    assert_null(model_property(model, "absent"));
}

TEST(functions_have_the_shortest_name_that_tells_them_apart)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_MODULES, module, .id = 1, .path = "/bin/app");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 1, 1, 0x100, 8, "area", "area(Circle)");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 2, 1, 0x200, 8, "area", "area(Square)");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 3, 1, 0x300, 8, "draw", "draw(int)");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 4, 1, 0x400, 8, "draw", "draw(int)");
    WRITE_ROW(&trace, TRACE_FUNCTIONS, function, 5, 1, 0x500, 8);
    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    const char *expected[] = {"area(Circle)", "area(Square)", "draw", "draw", "app+0x500"};
    for (size_t i = 0; i < ARRAY_COUNT(expected); i++)
        assert_string_equal(model->functions.items[i + 1].name, expected[i]);
    assert_ptr_equal(model->functions.items[3].name, model->functions.items[4].name);
}
