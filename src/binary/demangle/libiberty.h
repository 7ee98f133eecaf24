// GNU libiberty's demanglers.
#pragma once

#define HAVE_DECL_BASENAME 1 // Or libiberty declares its own.
#include <libiberty/demangle.h>
