// Text that should be UTF-8, but comes from outside.
#pragma once

#include "base/bytes.h"

// Decodes one UTF-8 character, and steps over it. An invalid byte yields -1, and is stepped over.
int32_t utf8_next(const char **text);
// Appends the UTF-8 of a code point, which is at most U+10FFFF.
void utf8_append(struct buffer *out, uint32_t character);
// Puts a question mark for each byte that is not part of a character. Returns `text`.
char *utf8_replace_invalid(char *text);
