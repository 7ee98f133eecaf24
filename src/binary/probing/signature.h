// The values that a probe can read: a function's arguments and result, or a static probe's.
#pragma once

#include "binary/architecture.h"

enum probed_kind {
    PROBED_UNSIGNED,
    PROBED_SIGNED,
    PROBED_ADDRESS,
    PROBED_BOOLEAN,
    PROBED_REAL,
};

struct probed_value {
    const char *name;
    enum probed_kind kind;
    struct value_place place;
};

struct signature {
    unsigned count;
    struct probed_value arguments[MAX_PROBED_VALUES];
    struct probed_value result; // Its name is NULL if there is none.
};

// A parameter or a result, as debug information has it.
struct declared_value {
    const char *name;
    enum declared_class {
        DECLARED_VOID,
        DECLARED_SCALAR, // Fits a general register.
        DECLARED_REAL,
        DECLARED_IN_MEMORY, // A result that the caller makes room for.
        DECLARED_OTHER,     // Takes an unknown number of registers.
    } class;
    enum probed_kind kind;
    unsigned size;
};

struct declared_values VECTOR_OF(struct declared_value);

// Locates `values` at a function's entry, by the calling convention. The first value is the result.
// Floating-point values are left out, and so is everything from the first DECLARED_OTHER parameter
// on. The names are not copied.
void signature_from_declaration(const struct calling_convention *convention,
                                const struct declared_values *values, struct signature *ret);
// For a function without debug information: the first registers, and the result's.
void signature_from_registers(const struct calling_convention *convention, struct signature *ret);
