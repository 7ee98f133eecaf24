// GUIDs as text.
#pragma once

#include "abi/memory.h"
#include "base/text.h"

// 6996f090-c5de-5082-a81e-5841acc3a635
struct short_text guid_format(const struct kt_guid *guid);
// Parses a GUID in any letter case, with or without braces. False if `text` is not one.
bool guid_parse(const char *text, struct kt_guid *ret);
// Returns the GUID that is derived from a provider's name.
struct kt_guid guid_of_provider(const char *name);
