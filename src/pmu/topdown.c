// The formulas are the vendors' own, from the lists of metrics that come with Linux.
#include "pmu/topdown.h"

#include "base/numbers.h"

#define ARM_LIMITED 0x41

// Puts the number of slots, and those of each category, into `ret`.
typedef void topdown_formula(const struct topdown_model *model, const double *counts,
                             struct topdown_shares *ret);

struct topdown_model {
    const char *const *terms; // Each event's terms, for PMU/TERMS/.
    size_t event_count;
    topdown_formula *formula;
    unsigned width; // Slots in a cycle.
    // On Neoverse, the cycles for each mispredicted branch that are counted as stalls of the front
    // and back ends, and belong to bad speculation.
    unsigned frontend_recovery, backend_recovery;
    // The first revisions of Neoverse N2 count one stalled slot too many in each cycle.
    unsigned false_stalls;
};

// In the order of the categories. E-cores have only the first four.
static const char *const intel_events[] = {"topdown-retiring", "topdown-bad-spec",
                                           "topdown-fe-bound", "topdown-be-bound", "slots"};

static void intel_formula(const struct topdown_model *model, const double *counts,
                          struct topdown_shares *ret)
{
    for (size_t i = 0; i <= TOPDOWN_BACKEND_BOUND; i++) {
        ret->fractions[i] = counts[i];
        ret->slots += counts[i];
    }
}

// Contention is the remainder. Its own event would take the sixth counter, which the NMI watchdog
// holds on most machines.
static const char *const amd_events[] = {
    "event=0x76,name=ls_not_halted_cyc",
    "event=0xc1,name=ex_ret_ops",
    "event=0xaa,umask=0x07,name=de_src_op_disp.all",
    "event=0x1a0,umask=0x01,name=de_no_dispatch_per_slot.no_ops_from_frontend",
    "event=0x1a0,umask=0x1e,name=de_no_dispatch_per_slot.backend_stalls",
};

static void amd_formula(const struct topdown_model *model, const double *counts,
                        struct topdown_shares *ret)
{
    double cycles = counts[0], retired = counts[1], dispatched = counts[2];
    double frontend = counts[3], backend = counts[4];
    double slots = model->width * cycles;
    *ret = (struct topdown_shares){
        slots,
        {retired, dispatched - retired, frontend, backend, slots - dispatched - frontend - backend},
    };
}

// STALL_SLOT is the sum of its two parts. Leaving it out leaves a counter for the NMI watchdog.
static const char *const neoverse_events[] = {
    "cpu_cycles",          "op_retired",         "op_spec",
    "stall_slot_frontend", "stall_slot_backend", "br_mis_pred",
};

static void neoverse_formula(const struct topdown_model *model, const double *counts,
                             struct topdown_shares *ret)
{
    double cycles = counts[0], useful = counts[2] > 0 ? counts[1] / counts[2] : 0;
    double frontend = counts[3] - model->false_stalls * cycles, backend = counts[4];
    double slots = model->width * cycles, issued = slots - frontend - backend;
    double frontend_recovery = counts[5] * model->frontend_recovery * model->width;
    double backend_recovery = counts[5] * model->backend_recovery * model->width;
    *ret = (struct topdown_shares){
        slots,
        {useful * issued, (1 - useful) * issued + frontend_recovery + backend_recovery,
         frontend - frontend_recovery, backend - backend_recovery},
    };
}

#define AMD amd_events, ARRAY_COUNT(amd_events), amd_formula
#define NEOVERSE neoverse_events, ARRAY_COUNT(neoverse_events), neoverse_formula

static const struct topdown_model intel_with_slots = {intel_events, 5, intel_formula};
static const struct topdown_model intel_efficient = {intel_events, 4, intel_formula};

// The first entry that covers a core gives its model.
static const struct known_core {
    enum cpu_vendor vendor;
    int family, first_model, last_model, last_stepping;
    struct topdown_model model;
} known_cores[] = {
    // Zen 4
    {CPU_VENDOR_AMD, 25, 0x10, 0x1f, CPU_ANY, {AMD, 6}},
    {CPU_VENDOR_AMD, 25, 0x60, 0xaf, CPU_ANY, {AMD, 6}},
    // Zen 5
    {CPU_VENDOR_AMD, 26, 0x00, 0x4f, CPU_ANY, {AMD, 8}},
    {CPU_VENDOR_AMD, 26, 0x60, 0x7f, CPU_ANY, {AMD, 8}},
    // Neoverse V1, V2 and N2
    {CPU_VENDOR_ARM, 8, 0xd40, 0xd40, CPU_ANY, {NEOVERSE, 8, 4, 0}},
    {CPU_VENDOR_ARM, 8, 0xd4f, 0xd4f, CPU_ANY, {NEOVERSE, 8, 1, 3}},
    {CPU_VENDOR_ARM, 8, 0xd49, 0xd49, 2, {NEOVERSE, 5, 1, 3, 1}},
    {CPU_VENDOR_ARM, 8, 0xd49, 0xd49, CPU_ANY, {NEOVERSE, 5, 1, 3}},
};

static bool covers(const struct known_core *known, const struct core_kind *kind)
{
    const struct cpu_identity *cpu = &kind->identity;
    return cpu_identity_vendor(cpu) == known->vendor && cpu->family == known->family &&
           cpu->model >= known->first_model && cpu->model <= known->last_model &&
           (known->last_stepping == CPU_ANY || cpu->stepping <= known->last_stepping) &&
           (known->vendor != CPU_VENDOR_ARM || kind->implementer == ARM_LIMITED);
}

// Returns the first of the model's events that should be in sysfs and is not, or NULL.
static const char *find_missing(struct pmu_devices *devices, const struct core_kind *kind,
                                const struct topdown_model *model)
{
    for (size_t i = 0; i < model->event_count; i++)
        if (!strchr(model->terms[i], '=') &&
            !pmu_device_read(devices, kind->device, "events", model->terms[i]))
            return model->terms[i];
    return NULL;
}

static const struct topdown_model *find_model(struct pmu_devices *devices,
                                              const struct core_kind *kind)
{
    if (!find_missing(devices, kind, &intel_with_slots))
        return &intel_with_slots;
    if (!find_missing(devices, kind, &intel_efficient))
        return &intel_efficient;
    for (size_t i = 0; i < ARRAY_COUNT(known_cores); i++)
        if (covers(&known_cores[i], kind))
            return &known_cores[i].model;
    return NULL;
}

struct error *topdown_find_methods(struct pmu_devices *devices, struct topdown_methods *ret)
{
    if (!pmu_devices_have_core(devices))
        return error_failure("%s", pmu_devices_explain_lack(devices));
    vector_for_each (kind, &devices->kinds) {
        const struct topdown_model *model = find_model(devices, kind);
        if (!model)
            continue;
        const char *pmu = kind->device->name, *missing = find_missing(devices, kind, model);
        if (missing)
            return error_failure("the PMU %s lacks the event %s; in a virtual machine, choose one "
                                 "that is given the whole PMU",
                                 pmu, missing);
        struct topdown_method method = {pmu, .event_count = model->event_count,
                                        .has_smt_contention = model->formula == amd_formula,
                                        .model = model};
        for (size_t i = 0; i < model->event_count; i++)
            method.events[i] = arena_format(&devices->arena, "%s/%s/", pmu, model->terms[i]);
        vector_push(ret, method);
    }
    return ret->count ? NULL
                      : error_failure("the PMU of %s has no events that kerntide can divide slots "
                                      "by; that takes Intel's Ice Lake or later or its E-cores, "
                                      "AMD's Zen 4 or 5, or Arm's Neoverse V1, V2 or N2, and in a "
                                      "virtual machine the whole PMU; count cycles and "
                                      "instructions with -e instead",
                                      pmu_devices_describe_cpu(devices));
}

bool topdown_compute(const struct topdown_method *method, const double *counts,
                     struct topdown_shares *ret)
{
    *ret = (struct topdown_shares){0};
    method->model->formula(method->model, counts, ret);
    if (ret->slots <= 0)
        return false;
    // A difference of two counts can fall just below 0.
    for (size_t i = 0; i < TOPDOWN_CATEGORIES; i++)
        ret->fractions[i] = minimum(maximum(ret->fractions[i] / ret->slots, 0.0), 1.0);
    return true;
}
