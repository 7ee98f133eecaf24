// A .wprp file: every profile in it is listed, and its default one becomes a plan.
#include "harness.h"
#include "plan/profiles.h"

void fuzz(struct bytes input)
{
    const char *path = scratch_file("fuzzed.wprp", input);
    CLEANUP(answer_deinit) struct answer answer = {0};
    if (!succeeded(list_profiles(path, NULL, &answer)))
        return;
    render_and_discard(&answer);
    CLEANUP(plan_deinit) struct plan plan = {0};
    uint64_t circular_size = 0;
    succeeded(plan_add_profiles(&plan, &(struct profile_request){{&path, 1}}, &circular_size));
}
