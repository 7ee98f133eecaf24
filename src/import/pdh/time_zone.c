#include "import/pdh/time_zone.h"

#include <fcntl.h>
#include <time.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define SECOND_NS ((int64_t)NS_PER_SECOND)
#define ZONE_MAGIC "TZif"

// Returns NULL for an unknown zone, which the C library would silently treat as UTC.
static char *find_zone_file(const char *name)
{
    AUTO_FREE char *path = text_format("%s/%s", getenv("TZDIR") ?: "/usr/share/zoneinfo", name);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    char magic[sizeof(ZONE_MAGIC)] = "";
    return fd >= 0 && file_read_at(fd, 0, magic, strlen(ZONE_MAGIC)) &&
                   text_equal(magic, ZONE_MAGIC)
               ? take_pointer(path)
               : NULL;
}

bool time_zones_are_installed(void)
{
    AUTO_FREE char *path = find_zone_file("Europe/London");
    return path;
}

static struct zone_period period_from(int64_t utc_ns)
{
    struct tm local = {.tm_zone = ""};
    localtime_r(&(time_t){utc_ns / SECOND_NS}, &local);
    struct zone_period period = {utc_ns, local.tm_gmtoff * SECOND_NS};
    memcpy(period.abbreviation, local.tm_zone,
           strnlen(local.tm_zone, sizeof(period.abbreviation) - 1));
    return period;
}

static int64_t offset_at(int64_t utc_ns)
{
    return period_from(utc_ns).offset_ns;
}

// The first second after `before_ns` that has the offset of `after_ns`.
static struct zone_period find_change(int64_t before_ns, int64_t after_ns)
{
    struct zone_period period = period_from(after_ns);
    while (period.start_ns - before_ns > SECOND_NS) {
        int64_t middle_ns = before_ns + (period.start_ns - before_ns) / SECOND_NS / 2 * SECOND_NS;
        *(offset_at(middle_ns) == period.offset_ns ? &period.start_ns : &before_ns) = middle_ns;
    }
    return period;
}

static void read_periods(const struct day_vector *days, struct time_zone *ret)
{
    int64_t known_day = days->items[0] - 1;
    ret->count = 0;
    vector_push(ret, period_from(known_day * DAY_NS));
    ret->items[0].start_ns = INT64_MIN;
    vector_for_each (day, days) {
        // A local day overlaps three of UTC.
        for (int64_t next = maximum(*day - 1, known_day + 1); next <= *day + 2; known_day = next++)
            if (offset_at(next * DAY_NS) != vector_last(ret)->offset_ns)
                vector_push(ret, find_change(known_day * DAY_NS, next * DAY_NS));
    }
}

bool time_zone_load(const char *name, const struct day_vector *days, struct time_zone *ret)
{
    AUTO_FREE char *path = find_zone_file(name);
    if (!path)
        return false;
    const char *setting = getenv("TZ");
    AUTO_FREE char *own = setting ? text_copy(setting) : NULL;
    setenv("TZ", path, true);
    tzset();
    read_periods(days, ret);
    if (own)
        setenv("TZ", own, true);
    else
        unsetenv("TZ");
    tzset();
    return true;
}

unsigned time_zone_offsets(const struct time_zone *zone, int64_t local_ns, int64_t ret[2])
{
    unsigned count = 0;
    for (size_t i = vector_upper_bound(zone, start_ns, local_ns - DAY_NS) - 1;
         i < zone->count && zone->items[i].start_ns < local_ns + DAY_NS && count < 2; i++) {
        int64_t utc_ns = local_ns - zone->items[i].offset_ns;
        if (utc_ns >= zone->items[i].start_ns &&
            (i + 1 == zone->count || utc_ns < zone->items[i + 1].start_ns))
            ret[count++] = zone->items[i].offset_ns;
    }
    return count;
}
