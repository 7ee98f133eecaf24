// Repairs what editors and web pages leave in a file, so that an XML parser accepts it.
#pragma once

#include "base/bytes.h"
#include "plan/remarks.h"

// Appends `text` to `ret`, with straight quotes for curly ones around attributes, and spaces for
// no-break ones between them. Lines keep their numbers.
void straighten_markup(const char *path, const char *text, struct remarks *remarks,
                       struct buffer *ret);

// The number of the line of `text` that `at` is on.
unsigned line_at(const char *text, const char *at);
