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
        DECLARED_SCALAR, // It fits a general register.
        DECLARED_REAL,
        DECLARED_IN_MEMORY, // A result that the caller makes room for.
        DECLARED_OTHER,     // It takes an unknown number of registers.
    } class;
    enum probed_kind kind;
    unsigned size;
};

struct declared_values VECTOR_OF(struct declared_value);

// Places them as the convention does at a function's entry. The first is the result. Reals, and all
// from the first parameter of DECLARED_OTHER on, are left out. The names are not copied.
void signature_from_declaration(const struct calling_convention *convention,
                                const struct declared_values *values, struct signature *ret);
// For a function without debug information: the first registers, and the result's.
void signature_from_registers(const struct calling_convention *convention, struct signature *ret);
