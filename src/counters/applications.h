// The objects that running programs declare with <kerntide/counter.h>.
//
// Programs that use one object's name share the object. The instances are those that programs have
// opened, or else the programs themselves, by name.
#pragma once

#include "counters/object.h"

extern const struct counter_supplier application_counters;
