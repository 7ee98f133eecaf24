// A date and time in UTC, as ISO 8601 writes it.
#pragma once

#include "base/text.h"

struct short_text format_utc_seconds(uint64_t unix_ns); // 2026-03-01T12:00:05Z
struct short_text format_utc_ms(uint64_t unix_ns);      // 2026-03-01T12:00:05.250Z
// Like format_utc_ms without the Z, for a clock whose zone is not known.
struct short_text format_zoneless_ms(uint64_t ns);
