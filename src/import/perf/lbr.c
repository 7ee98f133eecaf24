// User stacks from Intel's last branch records, as `perf record --call-graph lbr` takes them.
//
// The processor pushes each call and pops each return, in a ring of 8 to 32 entries.
#include <linux/perf_event.h>

#include "base/text.h"
#include "import/perf/importer.h"

#define USUAL_DEPTH 32
#define HASWELL_DEPTH 16

// Before Linux 5.8, perf did not record the depth. Of the processors that had call stacks by then,
// only Haswell and Broadwell had fewer than the usual.
static uint32_t depth_of(const struct perf_description *description)
{
    static const char *const models[] = {"60", "61", "63", "69", "70", "71", "79", "86"};
    if (description->branch_depth)
        return description->branch_depth;
    for (size_t i = 0; description->cpu_id && i < ARRAY_COUNT(models); i++) {
        AUTO_FREE char *prefix = text_format("GenuineIntel,6,%s,", models[i]);
        if (text_starts_with(description->cpu_id, prefix))
            return HASWELL_DEPTH;
    }
    return USUAL_DEPTH;
}

enum stack_ending import_lbr_callers(struct importer *importer, const struct process *process,
                                     struct fields branches, bool needs_callee)
{
    importer->lbr_depth = importer->lbr_depth ?: depth_of(&importer->file.description);
    importer->lbr_samples++;
    size_t count = branches.cursor.left / sizeof(struct perf_branch_entry);
    while (branches.cursor.left) {
        process_address call = field_u64(&branches), callee = field_u64(&branches);
        field_u64(&branches);
        // The kernel's own calls are in the call chain.
        if ((int64_t)call <= 0)
            continue;
        if (needs_callee)
            vector_push(&importer->stack,
                        import_frame_at(importer, &process->address_space, callee));
        needs_callee = false;
        vector_push(&importer->stack, import_frame_at(importer, &process->address_space, call));
    }
    return !count || count >= importer->lbr_depth ? STACK_BEYOND_LBR : STACK_COMPLETE;
}
