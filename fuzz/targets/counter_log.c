// A PerfMon log. A byte before it stands for the options that say how it is spelled.
#include "harness.h"
#include "import/pdh/log.h"
#include "os/file.h"

void fuzz(struct bytes input)
{
    struct cursor cursor = cursor_over(input);
    unsigned options = (unsigned)cursor_integer(&cursor, 1);
    bool has_zone = options / DATE_ORDER_COUNT / DECIMAL_MARK_COUNT % 2;
    struct log_spelling spelling = {.time_zone = has_zone ? "Australia/Lord_Howe" : NULL,
                                    .dates = options % DATE_ORDER_COUNT,
                                    .decimal = options / DATE_ORDER_COUNT % DECIMAL_MARK_COUNT};
    struct bytes log = cursor_bytes(&cursor, cursor.left);
    if (!log.size)
        return;
    is_counter_log(log);
    AUTO_CLOSE int trace_fd = file_from_memory("trace", (struct bytes){0});
    AUTO_VECTOR struct buffer saved = {0};
    buffer_append(&saved, log.data, log.size);
    if (succeeded(import_counter_log(&saved, &spelling, trace_fd)))
        require_intact_trace(trace_fd);
}
