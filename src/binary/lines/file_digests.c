#include "binary/lines/file_digests.h"

#include <dwarf.h>

#include "binary/lines/source_check.h"

#define MD5_SIZE 16

// An unknown form ends the reading.
static struct bytes read_value(struct cursor *cursor, uint64_t form, size_t offset_size)
{
    if (form == DW_FORM_string)
        cursor_string(cursor);
    else if (form == DW_FORM_udata || form == DW_FORM_strx)
        cursor_varint(cursor);
    else
        return cursor_bytes(cursor, form == DW_FORM_line_strp || form == DW_FORM_strp ? offset_size
                                    : form == DW_FORM_data16                          ? MD5_SIZE
                                    : form == DW_FORM_data1                           ? 1
                                    : form == DW_FORM_data2                           ? 2
                                                                                      : UINT64_MAX);
    return (struct bytes){0};
}

// Reads the list of directories, or the list of files.
static void read_entries(struct cursor *cursor, size_t offset_size, struct file_digests *ret)
{
    struct {
        uint64_t content, form;
    } fields[UINT8_MAX];
    size_t field_count = cursor_integer(cursor, 1);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].content = cursor_varint(cursor);
        fields[i].form = cursor_varint(cursor);
    }
    for (uint64_t left = cursor_varint(cursor); left && field_count && !cursor->overrun; left--) {
        for (size_t i = 0; i < field_count; i++) {
            struct bytes value = read_value(cursor, fields[i].form, offset_size);
            // A file without a digest, among files that have one, has an MD5 of zeros.
            if (fields[i].content == DW_LNCT_MD5 && value.size == MD5_SIZE)
                vector_push(ret,
                            bytes_equal(value, (struct bytes){(uint8_t[MD5_SIZE]){0}, MD5_SIZE})
                                ? 0
                                : source_digest_of_md5(value.data));
        }
    }
}

void read_file_digests(struct bytes debug_line, Dwarf_Die *unit, struct file_digests *ret)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
        return;
    struct cursor cursor = cursor_from(debug_line, offset);
    size_t offset_size = cursor_u32(&cursor) == UINT32_MAX ? 8 : 4;
    cursor_bytes(&cursor, offset_size == 8 ? 8 : 0);
    if (cursor_integer(&cursor, 2) != 5)
        return;
    // Two sizes, the header's length, and five bytes about the line program's opcodes.
    cursor_bytes(&cursor, 2 + offset_size + 5);
    cursor_bytes(&cursor, cursor_integer(&cursor, 1) - 1);
    read_entries(&cursor, offset_size, ret);
    read_entries(&cursor, offset_size, ret);
}
