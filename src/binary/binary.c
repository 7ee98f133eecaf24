#include "base/memory.h"
#include "binary/reader.h"

struct reader {
    const struct reader_operations *operations;
    void *state;
};

struct binary {
    struct binary_header header;
    const struct image_operations *operations;
    void *image;
    VECTOR(struct reader) readers;
};

_Static_assert(offsetof(struct binary, header) == 0, "binary_header() counts on it");

struct binary *binary_assemble(struct binary_header header,
                               const struct image_operations *operations, void *image)
{
    struct binary *binary = allocate(1, sizeof(*binary));
    *binary = (struct binary){header, operations, image};
    return binary;
}

void binary_add_reader(struct binary *binary, const struct reader_operations *operations,
                       void *reader)
{
    vector_push(&binary->readers, {operations, reader});
}

void binary_destroy(struct binary *binary)
{
    vector_for_each (reader, &binary->readers)
        reader->operations->destroy(reader->state);
    vector_deinit(&binary->readers);
    if (binary->image)
        binary->operations->destroy(binary->image);
    free(binary);
}

void *binary_image(const struct binary *binary, const struct image_operations *kind)
{
    return binary->operations == kind ? binary->image : NULL;
}

void *binary_reader(const struct binary *binary, const struct reader_operations *kind)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations == kind)
            return reader->state;
    return NULL;
}

bool binary_has_build_id(const struct binary *binary, struct bytes build_id)
{
    return build_id.size && bytes_equal(binary->header.build_id, build_id);
}

uint64_t binary_offset_bias(const struct binary *binary, uint64_t offset, uint64_t size)
{
    return binary->header.has_code ? binary->operations->offset_bias(binary->image, offset, size)
                                   : 0;
}

bool binary_changed(const struct binary *binary)
{
    return binary->header.has_code && binary->operations->changed(binary->image);
}

bool binary_is_program(const struct binary *binary)
{
    return binary->header.has_code && binary->operations->is_program(binary->image);
}

bool binary_read_code_around(const struct binary *binary, file_address within,
                             struct address_range *range, struct buffer *code)
{
    bool read = binary->header.has_code &&
                binary->operations->read_code_around(binary->image, within, range, code);
    code->count = read ? code->count : 0;
    return read;
}

bool binary_read_code(const struct binary *binary, struct address_range range, struct buffer *code)
{
    return binary_read_code_around(binary, range.start, &range, code);
}

void binary_download_debug_file(struct binary *binary)
{
    if (!binary->image || !binary->operations->download_debug_file(binary->image))
        return;
    vector_for_each (reader, &binary->readers)
        if (reader->operations->forget_debug_file)
            reader->operations->forget_debug_file(reader->state);
}

const char *binary_symbol_file(struct binary *binary)
{
    return binary->image ? binary->operations->symbol_file(binary->image) : NULL;
}

bool binary_was_overwritten(struct binary *binary)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->was_overwritten &&
            reader->operations->was_overwritten(reader->state))
            return true;
    return false;
}

struct language_marks *binary_language_marks(struct binary *binary)
{
    if (!binary)
        return NULL;
    vector_for_each (reader, &binary->readers)
        if (reader->operations->language_marks)
            return reader->operations->language_marks(reader->state);
    return NULL;
}

bool binary_has_all_symbols(struct binary *binary)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->has_all_symbols &&
            reader->operations->has_all_symbols(reader->state))
            return true;
    return false;
}

const struct symbol *binary_find_function(struct binary *binary, file_address address)
{
    const struct symbol *bounds = NULL;
    vector_for_each (reader, &binary->readers) {
        if (!reader->operations->find_function)
            continue;
        const struct symbol *symbol = reader->operations->find_function(reader->state, address);
        if (symbol && symbol->name)
            return symbol;
        bounds = bounds ?: symbol;
    }
    return bounds;
}

void binary_add_aliases(struct binary *binary, const struct symbol *symbol,
                        struct text_vector *names)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->add_aliases)
            reader->operations->add_aliases(reader->state, symbol, names);
}

void binary_list_functions(struct binary *binary, struct symbol_list *ret)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->list_functions)
            reader->operations->list_functions(reader->state, ret);
}

const struct symbol *binary_find_variable(struct binary *binary, file_address address)
{
    const struct symbol *symbol = NULL;
    vector_for_each (reader, &binary->readers)
        if (!symbol && reader->operations->find_variable)
            symbol = reader->operations->find_variable(reader->state, address);
    return symbol;
}

bool binary_find_rule(struct binary *binary, file_address address, struct stated_rule *ret)
{
    vector_for_each (reader, &binary->readers) {
        *ret = (struct stated_rule){0};
        if (reader->operations->find_rule &&
            reader->operations->find_rule(reader->state, address, ret))
            return true;
    }
    return false;
}

bool binary_has_lines(struct binary *binary)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->has_lines && reader->operations->has_lines(reader->state))
            return true;
    return false;
}

bool binary_has_all_lines(struct binary *binary)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->has_all_lines && reader->operations->has_all_lines(reader->state))
            return true;
    return false;
}

void binary_add_lines(struct binary *binary, struct line_job *job)
{
    vector_for_each (reader, &binary->readers)
        if (reader->operations->add_lines)
            reader->operations->add_lines(reader->state, job);
}
