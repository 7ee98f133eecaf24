// The lines, numbers and fields in which /proc and /sys give their figures.
#pragma once

#include "base/vector.h"

// Appends the names in a directory that are numbers, in its own order. Returns 0 or an errno.
int directory_list_numbers(int directory_fd, struct id_vector *ret);

static inline const char *next_line(const char *text)
{
    text = strchrnul(text, '\n');
    return *text ? text + 1 : text;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `line` is a name being declared.
#define for_each_line(line, text) for (const char *line = (text); *line; line = next_line(line))

// Reads up to `limit` decimal numbers from one line, and moves `text` past them. Returns how many.
// A negative number is stored in two's complement.
size_t scan_numbers(const char **text, uint64_t *ret, size_t limit);
// The number on the line "key value" or "key: value", in bytes if "kB" follows it.
bool find_field(const char *text, const char *key, uint64_t *ret);
// What follows "NAME:" at the start of a line, as in /proc/cpuinfo and /proc/PID/status; or NULL.
const char *proc_find_field(const char *text, const char *name);
