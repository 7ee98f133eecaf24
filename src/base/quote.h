// Escapes untrusted text, so that a terminal or a JSON reader takes it only as text.
#pragma once

#include "base/bytes.h"

// Whether a terminal would act on the character instead of showing it: the C0 and C1 controls, and
// those that break lines or reorder text.
bool is_control_character(int32_t character);

// Appends `text` with each control character, and each invalid byte, spelled out as in C: \x1b.
void escape_bytes_for_terminal(struct buffer *out, struct bytes text);

static inline void escape_for_terminal(struct buffer *out, const char *text)
{
    escape_bytes_for_terminal(out, text_bytes(text));
}

// Like escape_bytes_for_terminal, with quotes around the text.
void escape_in_quotes(struct buffer *out, struct bytes text);
// Appends a JSON string with its quotes. An invalid byte becomes U+FFFD.
void escape_for_json(struct buffer *out, struct bytes text);
// Doubles the quotes in what `out` holds from `start`, which is part of a quoted cell.
void double_quotes(struct buffer *out, size_t start);
// Escapes as for a terminal, and replaces semicolons with colons, because a semicolon separates the
// frames of a folded stack. Rust has semicolons in array types, and Java in descriptors.
void append_folded_frame(struct buffer *path, const char *function);
