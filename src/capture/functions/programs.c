#include "capture/functions/programs.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

// The build generates these from timing.bpf.c.
extern const uint8_t timing_object[];
extern const size_t timing_object_size;

static bool is_among(const char *name, const char *const *names)
{
    while (*names && !text_equal(*names, name))
        names++;
    return *names;
}

struct error *timing_programs_init(struct timing_programs *programs, const char *const *likely,
                                   bool in_namespace)
{
    const char *unused[] = {"at_point",
                            "at_return",
                            "record_point",
                            "record_return",
                            "fault_values_in",
                            "hold_loader",
                            "at_fentry",
                            "at_fexit",
                            "at_kprobe",
                            "at_kretprobe",
                            in_namespace ? "" : "learn_namespace",
                            NULL};
    for (const char **name = unused; *name; name++)
        *name = is_among(*name, likely) ? "" : *name;
    struct bpf_programs *first = NULL;
    TRY(bpf_programs_create("timing", (struct bytes){timing_object, timing_object_size}, unused,
                            &first));
    vector_push(&programs->loads, first);
    TRY(bpf_programs_share(first, "state", sizeof(*programs->state), (void **)&programs->state));
    programs->state->recorder_pid = (uint64_t)getpid();
    return in_namespace ? bpf_programs_run(first, "learn_namespace") : NULL;
}

void timing_programs_deinit(struct timing_programs *programs)
{
    if (programs->state)
        munmap(programs->state, sizeof(*programs->state));
    vector_for_each (load, &programs->loads)
        bpf_programs_destroy(*load);
    vector_deinit(&programs->loads);
}

const struct bpf_programs *timing_programs_holder(const struct timing_programs *programs,
                                                  const char *name)
{
    vector_for_each (load, &programs->loads)
        if (bpf_programs_find(*load, name) >= 0)
            return *load;
    return NULL;
}

struct error *timing_programs_load(struct timing_programs *programs, const char *const *names)
{
    AUTO_VECTOR struct text_vector wanted = {0};
    for (; *names; names++)
        if (**names && !timing_programs_holder(programs, *names))
            vector_push(&wanted, *names);
    if (!wanted.count)
        return NULL;
    vector_push(&wanted, NULL);
    struct bpf_programs *more = NULL;
    TRY(bpf_programs_create_more(programs->loads.items[0], wanted.items, &more));
    vector_push(&programs->loads, more);
    return NULL;
}

int timing_program(const struct timing_programs *programs, const char *name)
{
    return bpf_programs_find(timing_programs_holder(programs, name), name);
}

int timing_map(const struct timing_programs *programs, const char *name)
{
    return bpf_programs_map(programs->loads.items[0], name);
}
