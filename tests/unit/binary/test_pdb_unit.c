// Records that Microsoft's compiler writes and clang does not.
#include "binary/pdb/inline_sites.h"
#include "binary/pdb/records.h"
#include "os/file.h"
#include "support/harness.h"

#define TEXT 0x1000

static void append_record(struct buffer *stream, uint16_t kind, const void *body, size_t size)
{
    uint16_t header[] = {(uint16_t)(size + sizeof(kind)), kind};
    buffer_append(stream, header, sizeof(header));
    buffer_append(stream, body, size);
}

static void assert_run(const struct inline_sites *sites, linked_address address, uint32_t line,
                       linked_address expected_end)
{
    linked_address end = UINT64_MAX;
    const struct inlined_run *run = inline_sites_find(sites, 0, TEXT + address, &end);
    assert_int_equal(run ? run->position.line : 0, line);
    assert_int_equal(end, TEXT + expected_end);
}

// The offsets are those that llvm-pdbutil prints for these annotations.
TEST(a_run_with_a_size_leaves_the_offset_at_its_start)
{
    static const uint8_t site[] = {0, 0, 0,  0,    0, 0, 0, 0, 7,    0, 0, 0,  6, 8,    3,   0x35,
                                   6, 2, 12, 0x29, 2, 6, 7, 3, 0x37, 6, 2, 12, 5, 0x80, 0x90};
    AUTO_VECTOR struct buffer scope = {0};
    append_record(&scope, S_INLINESITE, site, sizeof(site));
    CLEANUP(pdb_unit_deinit) struct pdb_unit unit = {0};
    id_map_number(&unit.inlinee_numbers, 0, 7);
    vector_push(&unit.inlinee_starts, {0, 100});
    struct pdb_function function = {{TEXT, TEXT + 0x200}, .scope = buffer_bytes(&scope)};
    struct inline_sites sites = {0};
    inline_sites_read(&sites, &unit, &function);
    assert_run(&sites, 0, 0, 0x35);
    assert_run(&sites, 0x35, 104, 0x37);
    assert_run(&sites, 0x37, 105, 0x60);
    assert_run(&sites, 0x60, 0, 0x6e);
    assert_run(&sites, 0x6e, 102, 0xfe);
    assert_run(&sites, 0xfe, 103, 0x103);
    vector_deinit(&sites.runs);
}

TEST(code_that_was_moved_out_of_a_function_has_its_name)
{
    struct __attribute__((packed)) {
        uint32_t links[3], size, prologue, epilogue, type, offset;
        uint16_t section;
        uint8_t flags;
        char name[5];
    } procedure = {.size = 0x20, .offset = 0x10, .section = 1, .name = "work"};
    struct {
        uint32_t links[2], size, flags, offset, parent_offset;
        uint16_t section, parent_section;
    } moved = {{0}, 8, 0, 0x800, 0x10, 1, 1};
    AUTO_VECTOR struct buffer stream = {0};
    buffer_append(&stream, &(uint32_t){4}, sizeof(uint32_t));
    append_record(&stream, S_GPROC32, &procedure, sizeof(procedure));
    append_record(&stream, S_SEPCODE, &moved, sizeof(moved));

    AUTO_CLOSE int fd = file_from_memory("unit", buffer_bytes(&stream));
    struct pdb_file file = {.container = {fd, stream.count, stream.count}};
    vector_push(&file.container.extents, {0, (uint32_t)stream.count});
    vector_push(&file.container.stream_ends, 1);
    vector_push(&file.layout.sections, {{TEXT, 2 * TEXT}, true});
    vector_push(&file.units, {0, (uint32_t)stream.count});
    CLEANUP(pdb_unit_deinit) struct pdb_unit unit = {0};
    pdb_unit_init(&unit, &file, 0);
    struct linked_range gap;
    const struct pdb_function *part = pdb_unit_function(&unit, TEXT + 0x807, &gap);
    assert_string_equal(part ? part->name : "", "work");
    assert_null(pdb_unit_function(&unit, TEXT + 0x7ff, &gap));
    assert_int_equal(gap.start, TEXT + 0x30);
    pdb_container_deinit(&file.container);
    pdb_layout_deinit(&file.layout);
    vector_deinit(&file.units);
}
