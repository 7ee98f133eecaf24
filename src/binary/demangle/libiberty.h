// GNU libiberty's demanglers.
#pragma once

#define HAVE_DECL_BASENAME 1 // Stops libiberty from declaring its own basename.
#include <libiberty/demangle.h>
