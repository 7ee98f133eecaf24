// The one parser of conditions. docs/events.md and docs/sessions.md have the grammars.
#pragma once

#include "trace/event.h"

#define MAX_COMPARISONS 8

enum field_comparison {
    COMPARE_EQUAL,
    COMPARE_UNEQUAL,
    COMPARE_BELOW,
    COMPARE_AT_MOST,
    COMPARE_ABOVE,
    COMPARE_AT_LEAST,
    COMPARE_MATCHES, // A pattern, as in a shell.
};

// FIELD<VALUE. A field of text is compared with `text`, as it was typed, and a number with the
// value without its unit: a time for a field that ends in _ns, and a size for any other.
struct field_condition {
    const char *field, *text;
    enum field_comparison comparison;
    bool is_integer, is_real;
    __int128 integer;
    double real;
};

// Parses the argument of --where. The result's strings are allocated in `arena`.
MUST_CHECK struct error *field_condition_parse(const char *text, struct arena *arena,
                                               struct field_condition *ret);

// Text is compared as bytes, and bytes as their hexadecimal text. An array meets the condition if
// any element does, and is unequal if none is equal.
bool field_condition_holds(const struct field_condition *condition, const struct event_field *field,
                           struct event_value value, struct buffer *scratch);

bool real_meets(const struct field_condition *condition, double value);
// Appends a field's number as the text that a ~ pattern is matched against.
void append_field_number(struct buffer *text, enum field_kind kind, uint64_t number);

enum condition_kind {
    CONDITION_COUNTER,
    CONDITION_EVENT,
};

// A parsed argument of --save-when.
struct condition {
    const char *text; // As it was typed.
    enum condition_kind kind;

    // A counter condition has a path, one comparison, and the time for which that must hold.
    const char *path;
    uint64_t hold_ns;

    // An event's names are patterns. A comparison with an empty field is of the event's duration.
    const char *provider, *event;
    struct field_condition comparisons[MAX_COMPARISONS];
    unsigned comparison_count;
};

// `text` must outlive the result. The result's other strings are allocated in `arena`.
MUST_CHECK struct error *condition_parse(const char *text, struct arena *arena,
                                         struct condition *ret);

// A parsed argument of --within: NAME, or NAME > TIME.
struct duration_condition {
    const char *name; // A pattern, without its quotes. It may be PROVIDER:NAME.
    bool has_comparison;
    struct field_condition comparison;
};

// The result's strings are allocated in `arena`.
MUST_CHECK struct error *duration_condition_parse(const char *text, struct arena *arena,
                                                  struct duration_condition *ret);
// True of any duration if there is no comparison.
bool duration_condition_holds(const struct duration_condition *condition, uint64_t duration_ns);
// Whether the condition's pattern matches NAME or PROVIDER:NAME, ignoring case.
bool duration_condition_names(const struct duration_condition *condition, const char *provider,
                              const char *name);
