// Which providers the target's programs turned out to have, so that a recording which missed
// something can say so.
#pragma once

#include "capture/providers/program.h"

// A zeroed struct has seen nothing.
struct provider_coverage {
    struct string_pool providers;
    uint64_t met_rules; // A bit for each rule that has matched a provider.
    uint64_t late_count;
    char first_late[TASK_NAME_SIZE];
    struct id_map attach_states; // By pid, of the processes that have loaded the library.
    struct error *first_refusal;
    uint64_t refused_count;
};

void coverage_deinit(struct provider_coverage *coverage);

// The process has loaded libkerntide, so it should be attached to.
void coverage_expect(struct provider_coverage *coverage, pid_t pid);
// Takes over `refusal`, which may be NULL: why the process could not be attached to.
void coverage_add_refusal(struct provider_coverage *coverage, pid_t pid, struct error *refusal);
// Call this when detaching from the program, by which time its catalog is complete.
void coverage_add(struct provider_coverage *coverage, const struct program *program);
// `counted` processes have counted their own events as lost.
void coverage_report(const struct provider_coverage *coverage, uint64_t counted,
                     const struct provider_session *session);
