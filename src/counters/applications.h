// The objects that running programs declare with <kerntide/counter.h>.
//
// Programs that use one object's name share the object. An instance is one that a program has
// opened, or else the program itself, by its name.
#pragma once

#include "counters/object.h"

extern const struct counter_supplier application_counters;
