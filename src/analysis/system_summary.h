// How the machine as a whole spent its time.
#pragma once

#include "select/selection.h"

// An extract has this property if its recording had the kernel's account of each CPU.
#define PROPERTY_EXTRACT_CPU_ACTIVITY "extract_has_cpu_activity"

// Whether the trace has that account, even if none of it lies in an extract's time.
bool has_cpu_activity(const struct model *model);

// Adds the table `cpus`: a row for each CPU that the filter allows, and a last for them all, whose
// `cpu` is null. Returns NULL, and adds nothing, if the trace has no such account.
struct table *add_cpu_table(const struct selection *selection, struct answer *answer);
// Adds the table `processes`: each one's user and kernel time, and its service.
struct table *add_process_table(const struct selection *selection, uint64_t top,
                                struct answer *answer);
// Like `add_process_table`, but includes processes without samples, and the columns of kerntide
// processes. cpu_ms and path_ms need `with_times`.
void add_table_of_all_processes(const struct selection *selection, bool with_times,
                                struct answer *answer);
