// What the two halves of the demangler of MSVC's symbols share: msvc_names.c and msvc_types.c.
//
// The parser is recursive descent, and each function returns the text of what it has read. After a
// failure there is nothing left to read, so every loop ends and only the caller need check. The
// text is that of a PDB's own names: without `class`, calling conventions or a function's result.
#pragma once

#include "base/arena.h"
#include "binary/demangle/demangler.h"

// A digit stands for one of the first ten names, or of the first ten types of parameters.
struct back_references {
    const char *texts[10];
    size_t count;
};

struct msvc_parser {
    const char *next;
    bool has_failed;
    unsigned depth;
    size_t text_size; // The total size of the text built so far.
    struct back_references names, parameters;
    struct arena arena;
};

// The text of a type. As in C, a declarator would go between the two halves.
struct msvc_type {
    const char *left, *right;
};

struct msvc_function {
    struct msvc_type result;
    const char *parameters; // With their brackets, and any `const`.
};

struct msvc_symbol {
    const char *name, *parameters; // `parameters` is empty except for a function.
};

// Marks the parse as failed, and returns an empty text.
const char *msvc_fail(struct msvc_parser *parser);
// Steps over `prefix` if that comes next.
bool msvc_take(struct msvc_parser *parser, const char *prefix);
// Steps over one of `characters`, and returns its index. Fails with 0 if another comes next.
size_t msvc_take_one_of(struct msvc_parser *parser, const char *characters);
PRINTF_LIKE(2) const char *msvc_format(struct msvc_parser *parser, const char *format, ...);
// Appends to a comma-separated list. `list` may be NULL, and an empty item is left out.
const char *msvc_list(struct msvc_parser *parser, const char *list, const char *item);
int64_t msvc_number(struct msvc_parser *parser);
// Call this before any recursive production. Fails the parse and returns false if it is too deep.
bool msvc_descend(struct msvc_parser *parser);

struct msvc_symbol msvc_symbol(struct msvc_parser *parser);
const char *msvc_type_name(struct msvc_parser *parser);

const char *msvc_type(struct msvc_parser *parser);
// " const", or the like.
const char *msvc_qualifiers(struct msvc_parser *parser);
struct msvc_function msvc_function(struct msvc_parser *parser, bool has_this);
