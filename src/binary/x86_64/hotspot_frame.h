// The frame of a method that HotSpot has compiled for x86-64, from its prologue. Following the
// instructions finds no `ret` in a method that leaves its loop only by deoptimizing.
#pragma once

#include "binary/architecture.h"

// Derives the rule from the last prologue that ends at or before `address`. False if `code` has
// none.
bool hotspot_rule_from_prologue(struct code_window code, file_address address,
                                struct unwind_rule *ret);
