#include "system/published/program_catalog.h"

#include "base/numbers.h"

unsigned catalog_limit(const struct program_memory *memory)
{
    uint32_t count = memory->header->entry_count;
    return minimum(count, KT_MAX_ENTRIES - 1U) + 1;
}

static bool parse_field(const char *text, struct entry_field *ret)
{
    if (strlen(text) < 2 || !strchr("01234567", text[0]) || !strchr("01248", text[1]))
        return false;
    *ret = (struct entry_field){text + 2, (unsigned)(text[0] - '0'), (unsigned)(text[1] - '0')};
    // Arrays are of integers, or of floats of their own size.
    return text[1] == '0' || text[0] <= '3' || memcmp(text, "44", 2) == 0 ||
           memcmp(text, "58", 2) == 0;
}

bool catalog_read(const struct program_memory *memory, unsigned id, struct catalog_entry *ret)
{
    uint64_t offset = id < KT_MAX_ENTRIES ? memory->header->entries[id] - UINT64_C(1) : UINT64_MAX;
    if (offset > KT_CATALOG_SIZE - sizeof(ret->heading))
        return false;
    const char *source = memory->header->catalog + offset;
    memcpy(ret->bytes, source, sizeof(ret->heading));
    // The compiler must not reload the size from shared memory.
    atomic_signal_fence(memory_order_seq_cst);
    size_t size = ret->heading.text_size;
    if (size > KT_MAX_ENTRY_TEXT || offset + sizeof(ret->heading) + size > KT_CATALOG_SIZE)
        return false;
    uint8_t *text = ret->bytes + sizeof(ret->heading);
    memcpy(text, source + sizeof(ret->heading), size);
    atomic_signal_fence(memory_order_seq_cst);

    struct cursor cursor = cursor_over((struct bytes){text, size});
    ret->provider = cursor_string(&cursor);
    ret->name = cursor_string(&cursor);
    ret->description = ret->heading.kind == KT_ENTRY_COUNTER ? cursor_string(&cursor) : "";
    for (ret->field_count = 0; cursor.left; ret->field_count++)
        if (ret->field_count == MAX_ENTRY_FIELDS ||
            !parse_field(cursor_string(&cursor), &ret->fields[ret->field_count]))
            return false;
    return !cursor.overrun;
}
