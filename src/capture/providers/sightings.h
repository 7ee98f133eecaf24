// Which providers the target's programs turned out to have, so that a recording which missed
// something can say so.
#pragma once

#include "capture/providers/program.h"

// A zeroed one has seen nothing.
struct sightings {
    struct string_pool providers;
    uint64_t met_rules; // A bit for each rule that has named one of them.
    uint64_t late_count;
    char first_late[TASK_NAME_SIZE];
    struct id_map fates; // By pid, of the processes that have loaded the library.
    struct error *first_refusal;
    uint64_t refused_count;
};

void sightings_deinit(struct sightings *sightings);

// The process has loaded libkerntide, so it should be attached to.
void sightings_expect(struct sightings *sightings, pid_t pid);
// Takes over `refusal`, which may be NULL: why the process could not be attached to.
void sightings_add_refusal(struct sightings *sightings, pid_t pid, struct error *refusal);
// Call it when the program is let go, by when its catalog is complete.
void sightings_add(struct sightings *sightings, const struct program *program);
// `counted` processes have counted their own events as lost.
void sightings_report(const struct sightings *sightings, uint64_t counted, struct capture *capture);
