#include "capture/providers/request.h"

#include <errno.h>
#include <sys/random.h>

#include "abi/request.h"
#include "abi/ring.h"
#include "base/numbers.h"
#include "capture/target/command.h"

struct error *request_from_plan(const struct plan *plan, enum kt_clock clock,
                                struct kt_request *ret)
{
    uint64_t random[2];
    if (getrandom(random, sizeof(random), 0) != sizeof(random))
        return error_system(errno, "cannot name the session");
    *ret = (struct kt_request){random[0], random[1], KT_MEMORY_VERSION, clock, KT_MIN_RING_LOG2};
    uint64_t usual_ring_size = maximum(plan->least_thread_ring_size, DEFAULT_THREAD_RING_SIZE);
    while (UINT64_C(1) << ret->ring_size_log2 < (plan->ring_size ?: usual_ring_size))
        ret->ring_size_log2++;
    ret->wants_passes = plan->probe_events;
    ret->min_pass_ns = plan->min_pass_ns;
    vector_for_each (provider, &plan->providers)
        ret->rules[ret->rule_count++] = provider->rule;
    return NULL;
}

char *request_as_variable(const struct kt_request *request)
{
    struct buffer variable = {0};
    buffer_append_text(&variable, KT_REQUESTS_VARIABLE "=");
    for (size_t i = 0; i < kt_request_size(request); i++)
        buffer_printf(&variable, "%02x", ((const uint8_t *)request)[i]);
    const char *outer = getenv(KT_REQUESTS_VARIABLE);
    if (outer && variable.count + 1 + strlen(outer) < COMMAND_MAX_VARIABLE_SIZE)
        buffer_printf(&variable, ":%s", outer);
    return buffer_text(&variable);
}
