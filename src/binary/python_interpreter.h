// Recognises the program or library that has a CPython interpreter in it.
#pragma once

#include "binary/binary.h"

// A zeroed struct means no interpreter.
struct python_interpreter {
    bool is_present;
    unsigned minor_version; // 0 unless this is a version and a build whose frames can be read.
};

// Costs next to nothing for a binary that is not an interpreter.
struct python_interpreter python_interpreter_find(const struct binary *binary, const char *path);
bool is_named_as_python(const char *path);
