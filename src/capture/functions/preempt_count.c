#include "capture/functions/preempt_count.h"

#include <bpf/btf.h>

#include "base/text.h"
#include "os/library.h"

#define CALL(function) LIBRARY_CALL(library, function)

static const struct btf_type *find_type(void *library, const struct btf *kernel, const char *name,
                                        uint32_t kind)
{
    int id = CALL(btf__find_by_name_kind)(kernel, name, kind);
    return id > 0 ? CALL(btf__type_by_id)(kernel, (uint32_t)id) : NULL;
}

// This needs CONFIG_FAIR_GROUP_SCHED.
static bool threads_point_to_run_queues(void *library, const struct btf *kernel)
{
    const struct btf_type *queue = find_type(library, kernel, "cfs_rq", BTF_KIND_STRUCT);
    for (unsigned i = 0; queue && i < btf_vlen(queue); i++)
        if (text_equal(CALL(btf__name_by_offset)(kernel, btf_members(queue)[i].name_off), "rq"))
            return true;
    return false;
}

int64_t preempt_count_distance(void *library, const struct btf *kernel)
{
    if (!kernel || !threads_point_to_run_queues(library, kernel))
        return 0;
    const struct btf_type *section = find_type(library, kernel, ".data..percpu", BTF_KIND_DATASEC);
    int64_t run_queue = -1, count = -1;
    for (unsigned i = 0; section && i < btf_vlen(section); i++) {
        const struct btf_var_secinfo *variable = &btf_var_secinfos(section)[i];
        const char *name = CALL(btf__name_by_offset)(
            kernel, CALL(btf__type_by_id)(kernel, variable->type)->name_off);
        if (text_equal(name, "runqueues"))
            run_queue = variable->offset;
        else if (text_equal(name, "__preempt_count") || text_equal(name, "pcpu_hot"))
            count = variable->offset;
    }
    return run_queue < 0 || count < 0 ? 0 : count - run_queue;
}
