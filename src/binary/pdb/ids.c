#include "binary/pdb/ids.h"

#include "base/text.h"
#include "binary/pdb/records.h"

enum leaf_kind {
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_INTERFACE = 0x1519,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602,
    LF_STRING_ID = 0x1605,
    LF_CLASS2 = 0x1608,
    LF_STRUCTURE2 = 0x1609,
    LF_CHAR = 0x8000,
    LF_USHORT = 0x8002,
    LF_ULONG = 0x8004,
};

static void record_stream_deinit(struct record_stream *stream)
{
    vector_deinit(&stream->bytes);
    vector_deinit(&stream->offsets);
}

void pdb_ids_deinit(struct pdb_ids *ids)
{
    record_stream_deinit(&ids->ids);
    record_stream_deinit(&ids->types);
    string_pool_deinit(&ids->names);
    id_map_deinit(&ids->name_numbers);
}

static void read_stream(struct record_stream *stream, struct pdb_file *file, uint32_t number)
{
    stream->is_read = true;
    struct bytes bytes = pdb_file_read(file, number, &stream->bytes);
    struct cursor header = cursor_from(bytes, 4);
    struct cursor records = cursor_from(bytes, cursor_u32(&header));
    stream->first_index = cursor_u32(&header);
    do
        vector_push(&stream->offsets, (unsigned)(bytes.size - records.left));
    while (codeview_next_record(&records, &(struct codeview_record){0}));
}

// The result's kind is 0 if there is no such record.
static struct codeview_record find_record(struct record_stream *stream, struct pdb_file *file,
                                          uint32_t number, uint32_t index)
{
    if (!stream->is_read)
        read_stream(stream, file, number);
    struct codeview_record record = {0};
    index -= stream->first_index;
    if (index < stream->offsets.count) {
        struct cursor at = cursor_from(buffer_bytes(&stream->bytes), stream->offsets.items[index]);
        codeview_next_record(&at, &record);
    }
    return record;
}

// A small number stands for itself. A larger one follows its type.
static void skip_number(struct cursor *body)
{
    uint64_t kind = cursor_integer(body, 2);
    if (kind >= LF_CHAR)
        cursor_bytes(body, kind == LF_CHAR ? 1 : kind <= LF_USHORT ? 2 : kind <= LF_ULONG ? 4 : 8);
}

static const char *class_name(struct pdb_ids *ids, struct pdb_file *file, uint32_t type)
{
    struct codeview_record record = find_record(&ids->types, file, PDB_STREAM_TYPES, type);
    switch (record.kind) {
    case LF_CLASS:
    case LF_STRUCTURE:
    case LF_INTERFACE:
        cursor_bytes(&record.body, 16);
        break;
    case LF_UNION:
        cursor_bytes(&record.body, 8);
        break;
    case LF_CLASS2:
    case LF_STRUCTURE2:
        cursor_bytes(&record.body, 16);
        skip_number(&record.body); // The count of members.
        break;
    default:
        return "";
    }
    skip_number(&record.body); // Its size.
    return cursor_string(&record.body);
}

static const char *namespace_name(struct pdb_ids *ids, struct pdb_file *file, uint32_t id)
{
    struct codeview_record record = find_record(&ids->ids, file, PDB_STREAM_IDS, id);
    cursor_u32(&record.body);
    return record.kind == LF_STRING_ID ? cursor_string(&record.body) : "";
}

static char *qualified_name(struct pdb_ids *ids, struct pdb_file *file, uint32_t id)
{
    struct codeview_record record = find_record(&ids->ids, file, PDB_STREAM_IDS, id);
    uint32_t parent = cursor_u32(&record.body);
    cursor_u32(&record.body); // Its type.
    const char *name = cursor_string(&record.body);
    if (!*name || (record.kind != LF_FUNC_ID && record.kind != LF_MFUNC_ID))
        return text_copy("[inlined]");
    const char *scope = record.kind == LF_MFUNC_ID ? class_name(ids, file, parent)
                                                   : namespace_name(ids, file, parent);
    return text_format("%s%s%s", scope, *scope ? "::" : "", name);
}

const char *pdb_ids_function_name(struct pdb_ids *ids, struct pdb_file *file, uint32_t id)
{
    uint32_t *number = id_map_slot(&ids->name_numbers, 0, id);
    if (!*number) {
        AUTO_FREE char *name = qualified_name(ids, file, id);
        *number = string_pool_id(&ids->names, name);
    }
    return ids->names.texts.items[*number - 1];
}
