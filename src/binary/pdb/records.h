// CodeView's records. Symbols and types are framed alike: a length, a kind, and a body.
#pragma once

#include "base/bytes.h"

enum symbol_record_kind {
    S_THUNK32 = 0x1102,
    S_PUB32 = 0x110e,
    S_LPROC32 = 0x110f,
    S_GPROC32 = 0x1110,
    S_PROCREF = 0x1125,
    S_LPROCREF = 0x1127,
    S_SEPCODE = 0x1132,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    S_INLINESITE = 0x114d,
    S_INLINESITE_END = 0x114e,
    S_INLINESITE2 = 0x115d,
};

struct codeview_record {
    unsigned kind;
    struct cursor body;
};

// False at the end, or at a record that does not fit.
static inline bool codeview_next_record(struct cursor *records, struct codeview_record *ret)
{
    ret->body = cursor_over(cursor_bytes(records, cursor_integer(records, 2)));
    ret->kind = (unsigned)cursor_integer(&ret->body, 2);
    return !ret->body.overrun;
}

// The next `size` bytes, as a cursor of their own.
static inline struct cursor cursor_part(struct cursor *cursor, uint64_t size)
{
    return cursor_over(cursor_bytes(cursor, size));
}

// Steps over the padding that takes something of `size` bytes to a multiple of 4.
static inline void cursor_pad(struct cursor *cursor, size_t size)
{
    cursor_bytes(cursor, -size % 4 < cursor->left ? -size % 4 : cursor->left);
}
