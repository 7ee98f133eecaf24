// For libraries that are loaded on request, so that other commands do not pay for them at start-up.
#pragma once

#include <dlfcn.h>

// A function of the library that dlopen gave, with the type that its header declares. It must be
// one that every version of that soname has.
#define LIBRARY_CALL(library, function) ((__typeof__(function) *)dlsym(library, #function))
