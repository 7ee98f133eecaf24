// The records that the copier writes of a thread's Python frames, with their line tables.
#include "base/utf8.h"
#include "capture/python/reader.h"
#include "capture/python/records.h"
#include "harness.h"

static void require_utf8(struct python_text text)
{
    AUTO_VECTOR struct buffer buffer = {0};
    python_text_append(&buffer, text);
    const char *at = buffer_text(&buffer);
    REQUIRE(strlen(at) == buffer.count && buffer.count <= 3UL * PYTHON_MAX_TEXT);
    while (*at)
        REQUIRE(utf8_next(&at) > 0);
}

void fuzz(struct bytes input)
{
    CLEANUP(python_stack_deinit) struct python_stack stack = {0};
    python_stack_read(&stack, input);
    REQUIRE(stack.order.count <= input.size / sizeof(struct python_record));
    vector_for_each (index, &stack.order)
        REQUIRE(*index < stack.frames.count);
    vector_for_each (entry, &stack.entries)
        REQUIRE(entry->end <= stack.order.count);
    vector_for_each (frame, &stack.frames) {
        require_utf8(frame->name);
        require_utf8(frame->file);
        REQUIRE(frame->line <= INT32_MAX);
    }
}
