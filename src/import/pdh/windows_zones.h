// Windows' English names of time zones, and the zones of the tz database that they stand for.
#pragma once

#include <stddef.h>

struct windows_zone {
    const char *name; // The name for standard time.
    const char *zone;
};

extern const struct windows_zone windows_zones[];
extern const size_t windows_zone_count;

// Takes the name in daylight time too. NULL if there is no such name.
const char *zone_of_windows_name(const char *name);
