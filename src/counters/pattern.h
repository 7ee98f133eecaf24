// One part of a counter path: its wildcards, escapes and letter case. path.h has the rules.
#pragma once

#include "base/bytes.h"

// Whether `pattern` may match some text that starts with `prefix`.
bool counter_part_may_start_with(const char *pattern, const char *prefix);
// The text that a pattern spells. The caller frees it.
char *counter_part_unescape(const char *pattern);
// Appends the pattern for just `text`, also escaping the characters in `reserved`.
void counter_part_escape(struct buffer *out, const char *text, const char *reserved);
