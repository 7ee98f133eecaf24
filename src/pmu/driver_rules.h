// Fits a source that was found by its name to what this machine's drivers will open.
#pragma once

#include "pmu/devices.h"

// For a source that has its modifiers. It may try the source on this thread.
void driver_rules_apply(struct pmu_devices *devices, struct pmu_source *source);
