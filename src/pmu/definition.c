#include "pmu/definition.h"

uint64_t pmu_definition_config(const struct pmu_definition *definition)
{
    uint64_t event = definition->event, unit_mask = definition->unit_mask;
    if (cpu_identity_vendor(&definition->cpu) == CPU_VENDOR_ARM)
        return event;
    // The layout of the event select register, where AMD has widened the event and Intel the mask.
    return (event & 0xff) | (unit_mask & 0xff) << 8 | (uint64_t)definition->edge << 18 |
           (uint64_t)definition->any_thread << 21 | (uint64_t)definition->invert << 23 |
           (uint64_t)definition->counter_mask << 24 | event >> 8 << 32 | unit_mask >> 8 << 40;
}

const char *pmu_definition_excess(const struct pmu_definition *definition)
{
    enum cpu_vendor vendor = cpu_identity_vendor(&definition->cpu);
    if (vendor == CPU_VENDOR_ARM) {
        if (definition->unit_mask || definition->counter_mask || definition->invert ||
            definition->any_thread || definition->edge)
            return "a unit mask or extended bits";
        return definition->event > 0xffff ? "an event above 0xffff" : NULL;
    }
    if (definition->counter_mask > 0xff)
        return "a counter mask above 0xff";
    if (vendor == CPU_VENDOR_INTEL)
        return definition->event > 0xff         ? "an event above 0xff"
               : definition->unit_mask > 0xffff ? "a unit mask above 0xffff"
                                                : NULL;
    return definition->event > 0xfff      ? "an event above 0xfff"
           : definition->unit_mask > 0xff ? "a unit mask above 0xff"
           : definition->any_thread       ? "the AnyThread bit"
                                          : NULL;
}
