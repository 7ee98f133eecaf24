// Names with what changes from build to build taken off. Each returns a string to free.
#pragma once

// `parse.isra.0.cold` is `parse`: the compiler's copies and parts of a function are that function.
char *portable_function_name(const char *name);
// `libsqlite3.so.0.8.6` is `libsqlite3.so`, and `libdw-0.188.so` is `libdw.so`.
char *portable_module_name(const char *name);
// The name for all of a module's code that has no symbol.
char *portable_unnamed(const char *module);
