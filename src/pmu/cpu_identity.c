#include "pmu/cpu_identity.h"

#include <strings.h>

#include "base/bytes.h"
#include "base/numbers.h"

// The first name of each vendor is the one that is shown.
static const char *const vendor_names[][3] = {
    [CPU_VENDOR_INTEL] = {"Intel", "GenuineIntel"},
    [CPU_VENDOR_AMD] = {"AMD", "AuthenticAMD"},
    [CPU_VENDOR_ARM] = {"arm64", "ARM", "aarch64"},
};

enum cpu_vendor cpu_identity_vendor(const struct cpu_identity *identity)
{
    for (size_t vendor = 0; identity->vendor && vendor < ARRAY_COUNT(vendor_names); vendor++)
        for (size_t i = 0; i < ARRAY_COUNT(vendor_names[0]) && vendor_names[vendor][i]; i++)
            if (strcasecmp(identity->vendor, vendor_names[vendor][i]) == 0)
                return (enum cpu_vendor)vendor;
    return CPU_VENDOR_OTHER;
}

static bool number_covers(int pattern, int number)
{
    return pattern == CPU_ANY || pattern == number;
}

bool cpu_identity_covers(const struct cpu_identity *pattern, const struct cpu_identity *cpu)
{
    enum cpu_vendor vendor = cpu_identity_vendor(pattern);
    return vendor != CPU_VENDOR_OTHER && vendor == cpu_identity_vendor(cpu) &&
           number_covers(pattern->family, cpu->family) &&
           number_covers(pattern->model, cpu->model) &&
           number_covers(pattern->stepping, cpu->stepping);
}

const char *cpu_identity_text(const struct cpu_identity *identity, struct arena *arena)
{
    enum cpu_vendor vendor = cpu_identity_vendor(identity);
    AUTO_VECTOR struct buffer text = {0};
    buffer_append_text(&text, vendor_names[vendor][0] ?: identity->vendor ?: "an unknown CPU");
    if (identity->family != CPU_ANY)
        buffer_printf(&text, " family %d", identity->family);
    if (identity->model != CPU_ANY)
        buffer_printf(&text, vendor == CPU_VENDOR_ARM ? " model %#x" : " model %d",
                      identity->model);
    if (identity->stepping != CPU_ANY)
        buffer_printf(&text, " stepping %d", identity->stepping);
    return arena_copy_text(arena, buffer_text(&text));
}
