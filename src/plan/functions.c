#include "plan/functions.h"

#include "base/name_pattern.h"
#include "base/numbers.h"
#include "base/text.h"
#include "system/bpf/bpf.h"
#include "system/bpf/programs.h"
#include "system/machine.h"
#include "system/tracepoints/probe_group.h"

// The colons of `ns::f`, `f[abi:cxx11]` and `f<a::b>` are the name's own.
static const char *find_end_of_module(const char *text)
{
    const char *colon = strchr(text, ':');
    return colon && colon[1] != ':' && !memmem(text, (size_t)(colon - text), "[abi", strlen("[abi"))
               ? colon
               : NULL;
}

static struct error *parse_request(const char *text, struct function_request *ret)
{
    const char *colon = find_end_of_module(text), *name = colon ? colon + 1 : text;
    if (!*name || colon == text)
        return error_usage("'%s' lacks a name; write NAME, or a name on each side of the colon",
                           text);
    *ret = (struct function_request){text_copy(text),
                                     colon ? text_format("%.*s", (int)(colon - text), text) : NULL,
                                     text_copy(name)};
    return NULL;
}

struct error *function_requests_add(struct function_requests *requests, const char *text)
{
    struct function_request request = {0};
    TRY(parse_request(text, &request));
    vector_push(requests, request);
    return NULL;
}

struct error *function_plan_add_activity(struct function_plan *plan, const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy, *name = strsep(&rest, "=");
    if (!*name || !rest || !strchr(rest, ','))
        return error_usage(
            "'%s' is no activity; write NAME=START,STOP with two static probes, as in "
            "commit=transaction__start,transaction__commit",
            text);
    vector_push(&plan->activities, text_copy(name));
    struct activity_bound end = {plan->activities.count - 1, true};
    for (const char *start = rest, *probe; (probe = strsep(&rest, ",")); end.is_start = false) {
        if (!end.is_start && text_equal(probe, start))
            return error_usage("'%s' starts and stops at one probe; name another as its stop",
                               text);
        TRY(parse_request(probe, &end.probe));
        vector_push(&plan->activity_bounds, end);
    }
    return NULL;
}

static void request_deinit(struct function_request *request)
{
    free(request->text);
    free(request->module);
    free(request->pattern);
}

void function_plan_deinit(struct function_plan *plan)
{
    struct function_requests *lists[] = {&plan->timed, &plan->static_probes, &plan->texts};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
        vector_for_each (request, lists[i])
            request_deinit(request);
        vector_deinit(lists[i]);
    }
    vector_for_each (name, &plan->activities)
        free(*name);
    vector_deinit(&plan->activities);
    vector_for_each (end, &plan->activity_bounds)
        request_deinit(&end->probe);
    vector_deinit(&plan->activity_bounds);
}

bool static_probe_name_matches(const char *pattern, const char *name)
{
    AUTO_VECTOR struct buffer dashed = {0};
    for (const char *next = name; *next; next++) {
        bool is_pair = text_starts_with(next, "__");
        buffer_append(&dashed, is_pair ? "-" : next, 1);
        next += is_pair;
    }
    return text_equal(pattern, name) || pattern_matches(pattern, name, false) ||
           pattern_matches(pattern, buffer_text(&dashed), false);
}

bool static_probe_request_matches(const struct function_request *request, const char *provider,
                                  const char *name)
{
    return (!request->module || name_matches(request->module, provider)) &&
           static_probe_name_matches(request->pattern, name);
}

bool function_request_names_binary(const struct function_request *request, const char *path)
{
    const char *module = request->module;
    if (!module || strchr(module, '/'))
        return !module || pattern_matches(module, path, false);
    // libssl and libssl.so both stand for libssl.so.3, and libc for libc-2.31.so.
    const char *name = path_base_name(path);
    AUTO_FREE char *longer = text_format("%s.so*", module);
    AUTO_FREE char *versioned = text_format("%s[.-][0-9]*", module);
    return text_equal(module, name) || pattern_matches(module, name, false) ||
           pattern_matches(longer, name, false) || pattern_matches(versioned, name, false);
}

struct error *function_timing_check_access(void)
{
    if (machine_kernel_version() < KERNEL_VERSION(6, 1, 0))
        return error_failure("probing a binary takes Linux 6.1 or later; use PERF_SCOPE instead");
    CLEANUP(probe_group_deinit) struct probe_group group;
    TRY(probe_group_init(&group));
    if (!succeeds(bpf_check_access()))
        return error_failure("probes take root, or CAP_BPF and CAP_PERFMON, to load BPF programs; "
                             "run with sudo; in Docker, add --privileged");
    return bpf_programs_check_support();
}
