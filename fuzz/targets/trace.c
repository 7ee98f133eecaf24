// A trace, from its chunks to the model, the analyses and the page.
//
// A mutated file would never pass its checksums, so the input is a recipe for one. After a byte
// that chooses the question, each step starts with a byte:
//
//     a table        a row: a count of values, then those, in the order of the table's columns
//     STEP_PAYLOAD   a chunk: its table, rows, first and last time, and its payload as bytes
//     STEP_BYTES     bytes, which go into the file as they are
//
// Numbers are varints, text is terminated, and bytes follow their size.
#include "harness.h"
#include "os/file.h"
#include "questions.h"
#include "rotation/join.h"
#include "trace_file/input_file.h"
#include "trace_writer/chunk_packer.h"

#define STEP_PAYLOAD 0xfe
#define STEP_BYTES 0xff
#define FIRST_EVENT_LISTING 0xe0
#define JOINED_ONE_IN 7

#define MAX_ID 500

// One high id makes a model of a million entries, which takes seconds and reaches nothing new. So
// the linker puts this in the reader's place.
bool is_plausible(const struct trace_reader *reader,
                  uint64_t id) __asm__("__wrap_trace_reader_id_is_plausible");

bool is_plausible(const struct trace_reader *reader, uint64_t id)
{
    return id < MAX_ID;
}

struct builder {
    struct buffer file;
    struct chunk_packer packer;
    struct column_encoder rows;
    uint32_t table;
};

static struct bytes next_bytes(struct cursor *recipe)
{
    return cursor_bytes(recipe, cursor_varint(recipe));
}

static void append_chunk(struct builder *builder, struct chunk_header header, const void *stored)
{
    buffer_append(&builder->file, &header, sizeof(header));
    buffer_append(&builder->file, stored, header.stored_size);
}

static void flush_rows(struct builder *builder)
{
    if (!builder->rows.rows)
        return;
    struct chunk_header header = chunk_pack(&builder->packer, builder->table, &builder->rows);
    append_chunk(builder, header, builder->packer.stored.items);
}

static void add_row(struct builder *builder, uint32_t table, struct cursor *recipe)
{
    union trace_row row;
    memset(&row, 0, sizeof(row));
    const struct column_schema *column = trace_schema(table)->columns;
    for (uint64_t left = cursor_integer(recipe, 1); left && column->name; left--, column++) {
        void *member = (char *)&row + column->offset;
        if (column->encoding == ENCODING_TEXT)
            *(const char **)member = cursor_string(recipe);
        else if (column->encoding == ENCODING_BYTES)
            *(struct bytes *)member = next_bytes(recipe);
        else
            *(uint64_t *)member = cursor_varint(recipe);
    }
    builder->table = table;
    builder->rows.schema = trace_schema(table);
    column_encoder_add(&builder->rows, &row);
}

static void add_payload(struct builder *builder, struct cursor *recipe)
{
    struct chunk_header header = {0};
    memcpy(header.sync, CHUNK_SYNC, MARKER_SIZE);
    header.table = (uint32_t)cursor_varint(recipe);
    header.rows = (uint32_t)cursor_varint(recipe);
    header.first_ns = cursor_varint(recipe);
    header.last_ns = cursor_varint(recipe);
    struct bytes payload = next_bytes(recipe);
    AUTO_VECTOR struct buffer stored = {0};
    vector_reserve(&stored, ZSTD_compressBound(payload.size));
    header.payload_size = (uint32_t)payload.size;
    header.stored_size =
        (uint32_t)ZSTD_compress(stored.items, stored.capacity, payload.data, payload.size, 1);
    header.stored_checksum = trace_checksum(stored.items, header.stored_size);
    header.checksum = header_checksum(&header);
    append_chunk(builder, header, stored.items);
}

static int build_file(struct cursor *recipe)
{
    struct builder builder = {0};
    struct file_header header = make_file_header();
    buffer_append(&builder.file, &header, sizeof(header));
    while (recipe->left) {
        uint32_t step = (uint32_t)cursor_integer(recipe, 1);
        if (step != builder.table)
            flush_rows(&builder);
        if (trace_schema(step)) {
            add_row(&builder, step, recipe);
        } else if (step == STEP_PAYLOAD) {
            add_payload(&builder, recipe);
        } else if (step == STEP_BYTES) {
            struct bytes bytes = next_bytes(recipe);
            buffer_append(&builder.file, bytes.data, bytes.size);
        }
    }
    flush_rows(&builder);
    int fd = file_from_memory("trace", buffer_bytes(&builder.file));
    vector_deinit(&builder.file);
    chunk_packer_deinit(&builder.packer);
    column_encoder_deinit(&builder.rows);
    return fd;
}

// The trace stands for three periods of a folder: one, the next after a seam, and one after a gap.
static struct trace_reader *join_with_itself(struct trace_reader *period)
{
    AUTO_VECTOR struct buffer bytes = {0};
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = trace_writer_create_plain(&bytes);
    CLEANUP(join_deinit) struct join join;
    join_init(&join, writer, 1, false);
    struct period_header header = {"fuzzed.tide", .recording = 1, .state_type = 1};
    for (uint64_t gap_ns = 0; gap_ns < 3; gap_ns++) {
        error_destroy(join_add(&join, &header, period, header.name));
        header.offset_ns += join.length_ns + gap_ns;
    }
    join_finish(&join, 0);
    trace_reader_destroy(period);
    return trace_reader_take_plain(&bytes);
}

void fuzz(struct bytes input)
{
    struct cursor recipe = cursor_over(input);
    unsigned choice = (unsigned)cursor_integer(&recipe, 1);
    AUTO_CLOSE int fd = build_file(&recipe);
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    if (!succeeded(trace_reader_create(fd, "fuzzed.tide", &reader)))
        return;
    if (input.size % JOINED_ONE_IN == 0)
        reader = join_with_itself(reader);
    bool is_listing = choice >= FIRST_EVENT_LISTING;
    CLEANUP(model_destroyp)
    struct model *model = model_create(take_pointer(reader), is_listing ? 0 : MODEL_WHOLE);
    (is_listing ? list_and_count_events : ask_of_model)(model, choice);
}
