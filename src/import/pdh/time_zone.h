// The offsets from UTC that a zone of the tz database had on some days.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

#define DAY_NS (86400 * INT64_C(1000000000))

struct zone_period {
    int64_t start_ns;  // In UTC.
    int64_t offset_ns; // Local time less UTC.
    char abbreviation[8];
};

struct time_zone VECTOR_OF(struct zone_period);
struct day_vector VECTOR_OF(int64_t); // Since 1970, in ascending order.

bool time_zones_are_installed(void);
// Replaces `ret` with periods that are valid for local times on `days`. Returns false if there is
// no such zone. The function sets TZ for a moment, so no other thread may run.
bool time_zone_load(const char *name, const struct day_vector *days, struct time_zone *ret);

// Finds the offsets that a wall clock can have had at `local_ns`, the earlier moment's first.
// Returns how many: none in an hour that was skipped, and two in one that was repeated.
unsigned time_zone_offsets(const struct time_zone *zone, int64_t local_ns, int64_t ret[2]);
