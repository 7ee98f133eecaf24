// Answers a line query by walking DWARF. This is the part that runs in the child.
#pragma once

#include "binary/lines/dwarf_open.h"
#include "binary/lines/lines.h"

// The answer is a run of these tags, each followed by the fields of its struct, in order: numbers
// as varints, and strings terminated.
enum line_record {
    RECORD_INLINE_LEVEL,
    RECORD_LINE_START,
    RECORD_FILE,     // A path, and its digest or 0.
    RECORD_POSITION, // A position in the latest RECORD_FILE.
    RECORD_CALLEE,   // The index of an address, the callee's name, and the caller's.
    RECORD_OWNER,    // The index of an address, a name, and whether it is described.
    RECORD_FAULT,
    RECORD_INCOMPLETE, // The index of an address.
};

void dwarf_answer_query(struct debug_info *info, const struct line_query *query,
                        struct buffer *answer);
