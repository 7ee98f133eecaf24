// The instructions and source lines of what was sampled, which take a disassembler and the files.
#pragma once

#include "render/page/page.h"

// Appends the code as JSON, in the form that viewer/src/data/code.ts reads. Returns how many lines
// of source text it included.
uint64_t append_page_code(const struct page_trace *trace, struct answer *warnings,
                          struct buffer *out);
