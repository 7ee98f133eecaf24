// Facts about the running machine.
#pragma once

#include <linux/version.h>

#include "base/bytes.h"

// Lists the CPUs that are online, or could be brought online.
MUST_CHECK struct error *machine_present_cpus(struct id_vector *ret);
// Appends the CPUs that were given to -C, or all if none were. Fails if one is not present.
MUST_CHECK struct error *machine_choose_cpus(const struct id_vector *given, struct id_vector *ret);
// Returns the CPU's model, or "" if it is not known. Different kinds of core are joined by " + ".
// The caller frees it.
char *machine_cpu_model(void);
// Like machine_cpu_model, from the text of /proc/cpuinfo.
char *cpu_model_in(const char *cpuinfo);
// Whether a counter's overflow, if there are counters, is taken even while interrupts are off.
bool machine_overflows_by_nmi(void);
// Returns the version in KERNEL_VERSION's encoding.
unsigned machine_kernel_version(void);
// Like machine_kernel_version, from the `release` and `version` that uname gives.
unsigned kernel_version_in(const char *release, const char *build);
