#include "binary/go/pclntab.h"

#include "base/numbers.h"

#define MAGIC_1_2 0xfffffffb
#define MAGIC_1_16 0xfffffffa
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

#define PCDATA_INLINE_INDEX 2
#define FUNCDATA_INLINE_TREE 3

struct error *go_header_parse(struct bytes bytes, struct go_header *ret)
{
    struct cursor cursor = cursor_over(bytes);
    uint32_t magic = cursor_u32(&cursor);
    uint64_t padding = cursor_integer(&cursor, 2);
    unsigned instruction_size = (unsigned)cursor_integer(&cursor, 1);
    unsigned word = (unsigned)cursor_integer(&cursor, 1);
    if (padding || !instruction_size || instruction_size > 4 || (word != 4 && word != 8))
        return error_failure(GO_DAMAGED);
    if (magic == MAGIC_1_2)
        return error_failure("its Go function table is from before Go 1.16, and is not read");
    if (magic != MAGIC_1_16 && magic != MAGIC_1_18 && magic != MAGIC_1_20)
        return error_failure("its Go function table has the unknown version %#x, as from a newer "
                             "Go or an obfuscator",
                             magic);
    *ret = (struct go_header){magic == MAGIC_1_16   ? GO_1_16
                              : magic == MAGIC_1_18 ? GO_1_18
                                                    : GO_1_20,
                              word, instruction_size, cursor_integer(&cursor, word)};
    // The count of files, and from Go 1.18 to 1.25 the start of the text.
    cursor_bytes(&cursor, ret->format == GO_1_16 ? word : 2 * word);
    uint64_t *const starts[] = {&ret->names, &ret->units, &ret->files, &ret->values,
                                &ret->functions};
    for (size_t i = 0; i < ARRAY_COUNT(starts); i++) {
        *starts[i] = cursor_integer(&cursor, word);
        if (cursor.overrun || (i && *starts[i] < *starts[i - 1]))
            return error_failure(GO_DAMAGED);
    }
    return NULL;
}

static uint64_t integer_at(struct bytes bytes, uint64_t offset, size_t size)
{
    struct cursor cursor = cursor_from(bytes, offset);
    return cursor_integer(&cursor, size);
}

static bool starts_string(struct bytes strings, uint64_t offset)
{
    return offset < strings.size && (!offset || !strings.data[offset - 1]);
}

static const char *string_at(struct bytes strings, uint64_t offset)
{
    if (!starts_string(strings, offset) || !strings.data[offset])
        return NULL;
    const uint8_t *start = strings.data + offset;
    return memchr(start, 0, minimum(strings.size - offset, GO_MAX_NAME_SIZE + 1))
               ? (const char *)start
               : NULL;
}

// The size of a function's address, and of an offset in the index.
static size_t field_size(const struct go_table *table)
{
    return table->header.format == GO_1_16 && table->header.word_size == 8 ? 8 : 4;
}

// `functions` begins with an index: pairs of an address and the offset of a function's entry, and
// then the address at which the last function ends.
static file_address start_of(const struct go_table *table, size_t index)
{
    size_t size = field_size(table);
    return table->text + integer_at(table->functions, 2 * index * size, size);
}

// Fills all but the name. False if the entry is incomplete, or does not match the index.
static bool parse_function(const struct go_table *table, size_t index, struct go_function *ret,
                           uint32_t *ret_name)
{
    const enum go_format format = table->header.format;
    const size_t size = field_size(table);
    struct cursor cursor =
        cursor_from(table->functions, integer_at(table->functions, (2 * index + 1) * size, size));
    *ret = (struct go_function){{start_of(table, index), start_of(table, index + 1)}};
    file_address start = table->text + cursor_integer(&cursor, size);
    *ret_name = cursor_u32(&cursor);
    cursor_bytes(&cursor, 8); // The size of its arguments, and where it runs deferred calls.
    ret->frame_sizes = cursor_u32(&cursor);
    ret->files = cursor_u32(&cursor);
    ret->lines = cursor_u32(&cursor);
    uint64_t list_count = cursor_u32(&cursor);
    ret->unit = cursor_u32(&cursor);
    // Its first line, and an id whose values change with each release.
    cursor_bytes(&cursor, format == GO_1_20 ? 5 : 1);
    ret->flags = (uint8_t)cursor_integer(&cursor, 2);
    uint64_t data_count = cursor_integer(&cursor, 1);

    struct bytes lists = cursor_bytes(&cursor, 4 * list_count);
    ret->inlined_calls = (uint32_t)integer_at(lists, PCDATA_INLINE_INDEX * sizeof(uint32_t), 4);
    if (data_count)
        cursor_bytes(&cursor, (cursor.left - table->functions.size) % size);
    struct bytes data = cursor_bytes(&cursor, data_count * size);
    ret->inline_tree = integer_at(data, FUNCDATA_INLINE_TREE * size, size);
    ret->has_inline_tree = data_count > FUNCDATA_INLINE_TREE &&
                           ret->inline_tree != (format == GO_1_16 ? 0 : UINT32_MAX);
    return !cursor.overrun && start == ret->range.start;
}

static bool is_valid_function(const struct go_table *table, size_t index)
{
    struct go_function function;
    uint32_t name;
    return parse_function(table, index, &function, &name) &&
           function.range.start <= function.range.end && starts_string(table->names, name) &&
           (function.frame_sizes < table->values.size && function.files < table->values.size &&
            function.lines < table->values.size && function.inlined_calls < table->values.size);
}

static struct bytes part(struct bytes bytes, uint64_t start, uint64_t end)
{
    return (struct bytes){bytes.data + start, end - start};
}

struct error *go_table_init(struct go_table *table, struct bytes bytes, file_address text,
                            struct address_range code)
{
    struct go_header header = {0};
    TRY(go_header_parse(bytes, &header));
    if (header.functions > bytes.size)
        return error_failure(GO_DAMAGED);
    struct go_table read = {header,
                            part(bytes, header.names, header.units),
                            part(bytes, header.units, header.files),
                            part(bytes, header.files, header.values),
                            part(bytes, header.values, header.functions),
                            part(bytes, header.functions, bytes.size),
                            header.format == GO_1_16 ? 0 : text};
    if (header.function_count >= read.functions.size / (2 * field_size(&read)) ||
        start_of(&read, 0) != code.start || start_of(&read, header.function_count) != code.end)
        return error_failure(GO_DAMAGED);
    for (size_t i = 0; i < header.function_count; i++)
        if (!is_valid_function(&read, i))
            return error_failure(GO_DAMAGED);
    *table = read;
    return NULL;
}

bool go_table_find(const struct go_table *table, file_address address, size_t *ret)
{
    size_t low = 0, high = table->header.function_count;
    if (!high || address < start_of(table, low) || address >= start_of(table, high))
        return false;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(start_of(table, middle) <= address ? &low : &high) = middle;
    }
    *ret = low;
    return true;
}

struct go_function go_table_function(const struct go_table *table, size_t index)
{
    struct go_function function;
    uint32_t name;
    parse_function(table, index, &function, &name);
    function.name = string_at(table->names, name);
    return function;
}

// A list is pairs of a change in the value, which starts at -1, and a count of instructions.
void go_table_runs(const struct go_table *table, const struct go_function *function, uint32_t list,
                   struct go_runs *runs)
{
    runs->count = 0;
    struct cursor cursor = cursor_from(table->values, list);
    uint32_t value = UINT32_MAX;
    for (file_address end = function->range.start; list && end < function->range.end;) {
        uint64_t change = cursor_varint(&cursor);
        if (!change && runs->count)
            return;
        uint64_t size = (uint64_t)(uint32_t)cursor_varint(&cursor) * table->header.instruction_size;
        if (!size)
            return;
        value += (uint32_t)unzigzag(change);
        end += minimum(size, function->range.end - end);
        vector_push(runs, {end, (int32_t)value});
    }
}

const struct go_run *go_runs_find(const struct go_runs *runs, file_address address)
{
    size_t index = vector_upper_bound(runs, end, address);
    return index < runs->count ? &runs->items[index] : NULL;
}

const char *go_table_file(const struct go_table *table, const struct go_function *function,
                          int32_t number)
{
    struct cursor cursor =
        cursor_from(table->units, ((uint64_t)function->unit + (uint32_t)number) * 4);
    uint32_t offset = cursor_u32(&cursor);
    return cursor.overrun ? NULL : string_at(table->files, offset);
}

size_t go_inlined_call_size(const struct go_table *table)
{
    return table->header.format == GO_1_20 ? 16 : 20;
}

bool go_table_inlined_call(const struct go_table *table, struct bytes entry,
                           struct go_inlined_call *ret)
{
    struct cursor cursor = cursor_from(entry, table->header.format == GO_1_20 ? 4 : 12);
    uint32_t name = cursor_u32(&cursor);
    *ret =
        (struct go_inlined_call){string_at(table->names, name) ?: "[inlined]", cursor_u32(&cursor)};
    return !cursor.overrun && starts_string(table->names, name);
}
