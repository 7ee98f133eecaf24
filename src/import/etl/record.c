#include "import/etl/record.h"

#include "base/numbers.h"

#define HEADER_MARK 0xc0
#define WPP_MARK 0x90

#define HAS_PEBS_INDEX 0x8000
#define MODERN_HAS_ITEMS 1
#define MODERN_IS_TEXT 4
#define ITEM_HEADER_SIZE 8
#define PREFETCH_DISTANCE 256

enum wpp_flag {
    WPP_SEQUENCE = 1,
    WPP_GUID = 2,
    WPP_COMPONENT = 4,
    WPP_STAMP = 8 | 16,
    WPP_THREAD = 32,
    WPP_POINTER_32 = 64,
};

// By the third byte of the header.
static const struct header_form {
    uint8_t kind, size, pointer_size;
} forms[] = {
    [1] = {RECORD_KERNEL, 32, 4},   [2] = {RECORD_KERNEL, 32, 8},   // System
    [3] = {RECORD_KERNEL, 24, 4},   [4] = {RECORD_KERNEL, 24, 8},   // Compact
    [16] = {RECORD_KERNEL, 16, 4},  [17] = {RECORD_KERNEL, 16, 8},  // PerfInfo
    [10] = {RECORD_CLASSIC, 48, 4}, [20] = {RECORD_CLASSIC, 48, 8}, // Full
    [11] = {RECORD_CLASSIC, 72, 4}, [21] = {RECORD_CLASSIC, 72, 8}, // Instance
    [18] = {RECORD_MODERN, 80, 4},  [19] = {RECORD_MODERN, 80, 8},  // Event
};

// Steps over one item, and says whether another follows.
static bool next_item(struct cursor *items, uint16_t *ret_type, struct bytes *ret_data)
{
    struct bytes header = cursor_bytes(items, ITEM_HEADER_SIZE);
    size_t size = integer_at(header, 6, 2);
    *ret_type = (uint16_t)integer_at(header, 2, 2);
    *ret_data = cursor_bytes(items, size);
    cursor_bytes(items, minimum(-size % RECORD_ALIGNMENT, items->left));
    return integer_at(header, 4, 2) & 1;
}

static struct bytes take_items(struct cursor *body)
{
    struct bytes all = {body->next, body->left}, data;
    for (uint16_t type; next_item(body, &type, &data);)
        continue;
    return (struct bytes){all.data, all.size - body->left};
}

static bool parse_wpp(struct bytes bytes, struct etl_record *ret)
{
    struct cursor cursor = cursor_over(bytes);
    ret->whole = cursor_bytes(&cursor, integer_at(bytes, 0, 2));
    cursor = cursor_from(ret->whole, 4);
    ret->kind = RECORD_WPP;
    ret->version = 0;
    ret->id = (uint16_t)cursor_integer(&cursor, 2);
    uint64_t flags = cursor_integer(&cursor, 2);
    ret->pointer_size = flags & WPP_POINTER_32 ? 4 : 8;
    cursor_bytes(&cursor, flags & WPP_SEQUENCE ? 4 : 0);
    ret->extra = cursor_bytes(&cursor, flags & WPP_COMPONENT ? 4
                                       : flags & WPP_GUID    ? GUID_SIZE
                                                             : 0);
    ret->stamp = flags & WPP_STAMP ? cursor_u64(&cursor) : 0;
    ret->tid = flags & WPP_THREAD ? cursor_u32(&cursor) : NO_ID;
    ret->pid = flags & WPP_THREAD ? cursor_u32(&cursor) : NO_ID;
    ret->payload = cursor_bytes(&cursor, cursor.left);
    return !cursor.overrun;
}

bool record_parse(struct bytes bytes, struct etl_record *ret)
{
    if (bytes.size < RECORD_ALIGNMENT)
        return false;
    if (bytes.data[3] == WPP_MARK)
        return parse_wpp(bytes, ret);
    if ((bytes.data[3] & HEADER_MARK) != HEADER_MARK || bytes.data[2] >= ARRAY_COUNT(forms))
        return false;
    struct header_form form = forms[bytes.data[2]];
    size_t size = integer_at(bytes, form.kind == RECORD_KERNEL ? 4 : 0, 2);
    if (!form.size || size < form.size || size > bytes.size)
        return false;

    bool names_thread = form.size > 16;
    // Each buffer is read sequentially, but the merge interleaves many buffers.
    __builtin_prefetch(bytes.data + size + PREFETCH_DISTANCE);
    ret->whole = (struct bytes){bytes.data, size};
    ret->kind = form.kind;
    ret->pointer_size = form.pointer_size;
    ret->tid = names_thread ? (uint32_t)integer_at(bytes, 8, 4) : NO_ID;
    ret->pid = names_thread ? (uint32_t)integer_at(bytes, 12, 4) : NO_ID;
    ret->stamp = integer_at(bytes, names_thread ? 16 : 8, 8);
    ret->extra = (struct bytes){0};
    struct cursor body = cursor_from(ret->whole, form.size);
    if (form.kind == RECORD_KERNEL) {
        uint64_t version = integer_at(bytes, 0, 2);
        ret->id = (uint16_t)integer_at(bytes, 6, 2);
        ret->version = (uint8_t)version;
        cursor_bytes(&body, version & HAS_PEBS_INDEX ? sizeof(uint64_t) : 0);
        ret->extra = cursor_bytes(&body, (version >> 8 & 7) * sizeof(uint64_t));
    } else if (form.kind == RECORD_CLASSIC) {
        ret->id = bytes.data[4];
        ret->version = bytes.data[6];
    } else {
        ret->id = (uint16_t)integer_at(bytes, 40, 2);
        ret->version = bytes.data[42];
        if (bytes.data[4] & MODERN_HAS_ITEMS)
            ret->extra = take_items(&body);
    }
    ret->payload = cursor_bytes(&body, body.left);
    return !body.overrun;
}

struct record_descriptor record_describe(const struct etl_record *record)
{
    struct record_descriptor result = {0};
    const uint8_t *header = record->whole.data;
    if (record->kind == RECORD_WPP) {
        if (record->extra.size)
            memcpy(&result.provider, record->extra.data, record->extra.size);
        return result;
    }
    memcpy(&result.provider, header + 24, GUID_SIZE);
    if (record->kind == RECORD_CLASSIC) {
        result.opcode = header[4];
        result.level = header[5];
        return result;
    }
    result.is_text = header[4] & MODERN_IS_TEXT;
    result.level = header[44];
    result.opcode = header[45];
    result.task = (uint16_t)integer_at(record->whole, 46, 2);
    result.keywords = integer_at(record->whole, 48, 8);
    memcpy(&result.activity, header + 64, GUID_SIZE);
    return result;
}

struct bytes record_find_item(const struct etl_record *record, enum record_item type)
{
    for (struct cursor items = cursor_over(record->extra);
         record->kind == RECORD_MODERN && items.left;) {
        uint16_t found;
        struct bytes data;
        next_item(&items, &found, &data);
        if (found == type)
            return data;
    }
    return (struct bytes){0};
}
