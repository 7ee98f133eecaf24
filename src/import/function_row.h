// Writes a function to a trace under the name that its programmer gave it.
#pragma once

#include "binary/demangle.h"
#include "trace_writer/writer.h"

// `symbol` is the linker's name, or NULL for none.
static inline void write_function(struct trace_writer *writer, struct trace_function row,
                                  const char *symbol, struct language_marks *marks)
{
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, symbol ?: "", marks);
    row.name = name.name;
    row.signature = name.signature;
    trace_write(writer, TRACE_FUNCTIONS, &row);
}
