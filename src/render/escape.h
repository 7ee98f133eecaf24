// Names come from the recorded programs, and can hold anything. These functions keep them plain
// text.
#pragma once

#include <stdio.h>

#include "base/quote.h"
#include "base/utf8.h"

// Appends a whole cell, escaped so that no spreadsheet takes it for a formula.
void escape_for_csv(struct buffer *out, struct bytes text);

void put_json_string(const char *text, FILE *out);

// The columns that a terminal gives to text that has been escaped.
size_t display_width(const char *text);
// How many bytes of the text fit in `width` columns.
size_t display_prefix(const char *text, size_t width);
