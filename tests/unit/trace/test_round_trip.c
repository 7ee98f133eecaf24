#include "support/harness.h"
#include "support/memory_trace.h"
#include "trace_writer/stack_tree.h"

#define ROWS 50

// The members of each row struct: Number, Text or Bytes. They are spelled out, not taken from the
// schema, so that a member without a column is noticed.
static const char *const members[TRACE_TABLE_LIMIT] = {
    [TRACE_PROPERTIES] = "TT",
    [TRACE_SOURCES] = "NTTNNNNNN",
    [TRACE_PROCESSES] = "NNNNTT",
    [TRACE_THREADS] = "NNNNNT",
    [TRACE_MODULES] = "NNNTBTTT",
    [TRACE_FUNCTIONS] = "NNNNTT",
    [TRACE_FRAMES] = "NNNN",
    [TRACE_STACKS] = "NNN",
    [TRACE_INCIDENTS] = "NNNNTNNN",
    [TRACE_SAMPLES] = "NNNNNNNN",
    [TRACE_USAGE] = "NNN",
    [TRACE_FILES] = "NTBNN",
    [TRACE_LOCATIONS] = "NNNNN",
    [TRACE_CODE] = "NNB",
    [TRACE_CODE_LINES] = "NNNN",
    [TRACE_END] = "NNNNNNNN",
    [TRACE_ACTIVITY] = "NNNNNNNNNNNNNNN",
    [TRACE_HANDLERS] = "NNNNT",
    [TRACE_INTERRUPTS] = "NNNNNN",
    [TRACE_SWITCHES] = "NNNN",
    [TRACE_EVENT_TYPES] = "NNNNTTBN",
    [TRACE_EVENT_BLOCKS] = "NNNNNBBBBB",
    [TRACE_CHECKPOINTS] = "N",
    [TRACE_TICK_RATES] = "NNN",
    [TRACE_PROBES] = "NNNNTTTTNNNNBNN",
    [TRACE_COUNTERS] = "NT",
    [TRACE_COUNTER_VALUES] = "NNNNNN",
    [TRACE_SOURCE_TALLIES] = "NNNNNNN",
    [TRACE_PMC_SOURCES] = "NTT",
    [TRACE_PMC_EVENTS] = "NNT",
    [TRACE_PMC_INTERVALS] = "NNNNNNNBN",
    [TRACE_UNSAMPLED] = "NNNNNNNN",
    [TRACE_SPANS] = "NNNNNNNNTTTTN",
    [TRACE_SELECTED_TIMES] = "NN",
};

static union trace_row random_row(const char *kinds, uint64_t *seed)
{
    static const char *const texts[] = {"", "main", "two\nlines", "\xff\xfe"};
    static const uint64_t extremes[] = {0, 1, INT64_MAX, UINT64_C(1) << 63, UINT64_MAX};
    union trace_row row = {0};
    for (char *member = (char *)&row; *kinds; member += *kinds++ == 'B' ? 16 : 8) {
        uint64_t pick = random_next(seed);
        if (*kinds == 'N')
            *(uint64_t *)member = pick % 2 ? pick : extremes[pick % ARRAY_COUNT(extremes)];
        else if (*kinds == 'T')
            *(const char **)member = texts[pick % ARRAY_COUNT(texts)];
        else
            *(struct bytes *)member = (struct bytes){(const uint8_t *)"a\0\x80z", pick % 5};
    }
    return row;
}

struct replay {
    const char *kinds;
    uint64_t seed, rows;
};

static bool compare_row(void *context, const union trace_row *row)
{
    struct replay *replay = context;
    // Finishing a trace adds a row to its `end` table.
    if (replay->rows++ >= ROWS)
        return true;
    union trace_row expected = random_row(replay->kinds, &replay->seed);
    size_t offset = 0;
    for (const char *kind = replay->kinds; *kind; offset += *kind++ == 'B' ? 16 : 8) {
        const void *a = (const char *)row + offset, *b = (const char *)&expected + offset;
        if (*kind == 'N') {
            assert_int_equal(*(const uint64_t *)a, *(const uint64_t *)b);
        } else if (*kind == 'T') {
            assert_string_equal(*(const char *const *)a, *(const char *const *)b);
        } else {
            const struct bytes *got = a, *wanted = b;
            assert_int_equal(got->size, wanted->size);
            assert_memory_equal(got->data, wanted->data, wanted->size);
        }
    }
    return true;
}

TEST(the_rows_of_every_table_read_back_as_written)
{
    for (uint32_t table = 1; table < TRACE_TABLE_LIMIT; table++) {
        if (table == TRACE_INDEX)
            continue;
        assert_non_null(members[table]);
        struct memory_trace trace = memory_trace_start(0);
        for (uint64_t i = 0, seed = table; i < ROWS; i++) {
            union trace_row row = random_row(members[table], &seed);
            trace_write(trace.writer, table, &row);
            if (i % 20 == 0)
                trace_writer_flush(trace.writer);
        }
        AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);
        struct replay replay = {members[table], .seed = table};
        struct trace_health health = read_table(buffer_bytes(&file), table, compare_row, &replay);
        assert_int_equal(replay.rows, ROWS + (table == TRACE_END));
        assert_true(health.sealed);
        assert_int_equal(health.damaged_parts, 0);
    }
}

struct indexed_file {
    struct buffer file;
    size_t entries;
};

static bool check_index_entry(void *context, const union trace_row *row)
{
    struct indexed_file *index = context;
    const struct trace_index_entry *entry = &row->index_entry;
    assert_true(entry->offset + MARKER_SIZE < index->file.count);
    assert_memory_equal(index->file.items + entry->offset, CHUNK_SYNC, MARKER_SIZE);
    if (!index->entries++)
        assert_memory_equal(entry, (&(struct trace_index_entry){24, TRACE_SAMPLES, 3, 10, 30}),
                            sizeof(*entry));
    return true;
}

TEST(the_index_gives_the_place_and_time_span_of_each_chunk)
{
    struct memory_trace trace = memory_trace_start(0);
    WRITE_ROW(&trace, TRACE_SAMPLES, sample, .time_ns = 20);
    WRITE_ROW(&trace, TRACE_SAMPLES, sample, .time_ns = 30);
    WRITE_ROW(&trace, TRACE_SAMPLES, sample, .time_ns = 10);
    AUTO_VECTOR struct buffer file = memory_trace_finish(&trace);
    struct indexed_file index = {file};
    read_table(buffer_bytes(&file), TRACE_INDEX, check_index_entry, &index);
    assert_int_equal(index.entries, 2);
}

TEST(stacks_share_the_nodes_of_their_common_callers)
{
    struct memory_trace trace = memory_trace_start(0);
    CLEANUP(stack_tree_deinit) struct stack_tree tree = {trace.writer};
    struct id_vector deep = {(unsigned[]){3, 2, 1}, 3}, sibling = {(unsigned[]){3, 1}, 2};
    assert_int_equal(stack_tree_intern(&tree, &deep), 3);
    assert_int_equal(stack_tree_intern(&tree, &sibling), 4);
    assert_int_equal(stack_tree_intern(&tree, &(struct id_vector){0}), 0);
    assert_int_equal(stack_tree_intern(&tree, &deep), 3);

    CLEANUP(model_destroyp) struct model *model = memory_trace_load(&trace);
    const struct model_stack expected[] = {{0, 0}, {0, 1}, {1, 2}, {2, 3}, {1, 3}};
    assert_int_equal(model->stacks.count, ARRAY_COUNT(expected));
    assert_memory_equal(model->stacks.items, expected, sizeof(expected));
}

TEST(a_trace_in_memory_has_the_bytes_of_a_file_and_reads_back_sealed)
{
    AUTO_VECTOR struct buffer bytes = {0};
    struct memory_trace on_file = memory_trace_start(0);
    CLEANUP(trace_writer_destroyp)
    struct trace_writer *writer = trace_writer_create_in_memory(&bytes);
    const struct trace_property property = {"target", "make"};
    trace_write(on_file.writer, TRACE_PROPERTIES, &property);
    trace_write(writer, TRACE_PROPERTIES, &property);
    trace_writer_end(writer, (struct trace_end){NS_PER_SECOND, END_TARGET_EXITED});
    trace_writer_seal(writer);
    AUTO_VECTOR struct buffer file = memory_trace_finish(&on_file);
    assert_true(bytes_equal(buffer_bytes(&bytes), buffer_bytes(&file)));

    struct trace_reader *reader;
    assert_succeeds(trace_reader_create_in_memory(&bytes, "memory", &reader));
    CLEANUP(model_destroyp) struct model *model = model_create(reader, MODEL_WHOLE);
    assert_string_equal(model_property(model, "target"), "make");
    assert_true(trace_reader_health(model->reader).sealed);
}
