// Adapts an event that was found by its name to what this machine's drivers will open.
#pragma once

#include "pmu/devices.h"

// Call this after the event's modifiers are applied. May try the event on this thread.
void driver_rules_apply(struct pmu_devices *devices, struct pmu_event *event);
