#include "binary/go/reader.h"

#include "base/id_map.h"
#include "base/memory.h"
#include "binary/elf_binary.h"
#include "binary/go/lines.h"
#include "binary/go/rules.h"
#include "binary/reader.h"

struct go_reader {
    struct binary *binary;
    bool loaded, overwritten;
    const char *problem;
    struct go_module module;
    // The frames of the functions that have been asked for. A frame never moves, since its symbol's
    // address is its identity.
    VECTOR(struct go_frame *) frames;
    struct id_map frame_numbers;
    struct arena arena;
};

static void destroy(void *context)
{
    struct go_reader *reader = context;
    vector_for_each (frame, &reader->frames)
        go_frame_deinit(*frame);
    vector_deinit(&reader->frames);
    id_map_deinit(&reader->frame_numbers);
    go_module_deinit(&reader->module);
    arena_deinit(&reader->arena);
    free(reader);
}

static struct go_reader *loaded(void *context)
{
    struct go_reader *reader = context;
    if (reader->loaded)
        return reader;
    reader->loaded = true;
    const struct elf_file *file = binary_code_file(reader->binary);
    reader->problem = arena_take_message(&reader->arena, go_module_init(&reader->module, file));
    // The table is in memory now. If the file is unchanged, it is the right binary's.
    reader->overwritten = reader->module.is_go && elf_file_changed(file);
    if (reader->overwritten || reader->problem)
        go_module_deinit(&reader->module);
    return reader;
}

static bool was_overwritten(void *context)
{
    return loaded(context)->overwritten;
}

static bool has_all_code(void *context)
{
    return loaded(context)->module.is_all;
}

static const struct go_frame *find_frame(struct go_reader *reader, file_address address)
{
    size_t index;
    if (!go_table_find(&reader->module.table, address, &index))
        return NULL;
    uint32_t number = id_map_number(&reader->frame_numbers, 0, index);
    if (number > reader->frames.count) {
        struct go_frame *frame = arena_allocate(&reader->arena, sizeof(*frame));
        go_frame_init(frame, reader->binary, &reader->module.table, index);
        vector_push(&reader->frames, frame);
    }
    return reader->frames.items[number - 1];
}

static const struct symbol *find_function(void *context, file_address address)
{
    const struct go_frame *frame = find_frame(loaded(context), address);
    return frame && address - frame->symbol.address < frame->symbol.size ? &frame->symbol : NULL;
}

// Each function's size includes its padding.
static void list_functions(void *context, struct symbol_list *ret)
{
    const struct go_table *table = &loaded(context)->module.table;
    for (size_t i = 0; i < table->header.function_count; i++) {
        struct go_function function = go_table_function(table, i);
        if (function.name)
            vector_push(ret, {function.range.start, function.name,
                              (uint32_t)(function.range.end - function.range.start)});
    }
}

static bool find_rule(void *context, file_address address, struct stated_rule *ret)
{
    struct go_reader *reader = loaded(context);
    const struct go_frame *frame = find_frame(reader, address);
    const struct architecture *architecture =
        frame ? architecture_for_machine(binary_header(reader->binary)->elf_machine) : NULL;
    return architecture && go_frame_rule(frame, architecture, address, &reader->arena, ret);
}

static bool has_lines(void *context)
{
    return loaded(context)->module.table.header.function_count;
}

static void add_lines(void *context, struct line_job *job)
{
    if (has_lines(context))
        go_add_lines(&loaded(context)->module, job);
}

static const struct reader_operations operations = {
    .destroy = destroy,
    .was_overwritten = was_overwritten,
    .has_all_symbols = has_all_code,
    .find_function = find_function,
    .list_functions = list_functions,
    .find_rule = find_rule,
    .has_lines = has_lines,
    .has_all_lines = has_all_code,
    .add_lines = add_lines,
};

void binary_add_go_reader(struct binary *binary)
{
    if (!binary_code_file(binary))
        return;
    struct go_reader *reader = allocate(1, sizeof(*reader));
    reader->binary = binary;
    binary_add_reader(binary, &operations, reader);
}

bool binary_is_go(struct binary *binary)
{
    struct go_reader *reader = binary_reader(binary, &operations);
    return reader && loaded(reader)->module.is_go;
}

bool binary_has_go_function(struct binary *binary, file_address address)
{
    struct go_reader *reader = binary_reader(binary, &operations);
    return reader && go_table_find(&loaded(reader)->module.table, address, &(size_t){0});
}

const char *binary_go_problem(struct binary *binary)
{
    struct go_reader *reader = binary_reader(binary, &operations);
    return reader ? loaded(reader)->problem : NULL;
}
