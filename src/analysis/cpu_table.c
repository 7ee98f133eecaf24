#include "analysis/system_summary.h"

enum time_part {
    USER,
    KERNEL,
    IDLE,
    INTERRUPT,
    SOFTIRQ,
    STOLEN,
    TIME_PART_COUNT
};
enum count_part {
    INTERRUPTS,
    SWITCHES,
    FAULTS,
    READS,
    WRITES,
    COUNT_PART_COUNT
};

struct totals {
    double span_ns;
    double times_ns[TIME_PART_COUNT];
    double counts[COUNT_PART_COUNT];
    bool has_count[COUNT_PART_COUNT];
};

struct machine_totals {
    VECTOR(struct totals) cpus; // By number.
    struct totals all;
    bool knows_interrupt_time;
};

bool has_cpu_activity(const struct model *model)
{
    return model->activity.count || model_property(model, PROPERTY_EXTRACT_CPU_ACTIVITY);
}

static double selected_share(const struct selection *selection, const struct trace_activity *row)
{
    uint64_t start_ns = row->time_ns - minimum(row->time_ns, row->span_ns);
    uint64_t kept_ns = selection_overlap_ns(selection, start_ns, row->time_ns);
    return kept_ns ? (double)kept_ns / (double)row->span_ns : 0;
}

static void add_row(struct totals *totals, const struct trace_activity *row, double share)
{
    const uint64_t times_ns[] = {row->user_ns,      row->kernel_ns,  row->idle_ns,
                                 row->interrupt_ns, row->softirq_ns, row->stolen_ns};
    const uint64_t counts[] = {row->interrupts, row->switches, row->faults, row->reads,
                               row->writes};
    const bool is_machine = row->scope == SCOPE_MACHINE,
               counted = row->scope != SCOPE_CPU_UNCOUNTED;
    const bool has_count[] = {!is_machine && (counted || row->interrupts), counted, counted,
                              is_machine, is_machine};
    totals->span_ns += share * (double)row->span_ns;
    for (size_t i = 0; i < TIME_PART_COUNT; i++)
        totals->times_ns[i] += share * (double)times_ns[i];
    for (size_t i = 0; i < COUNT_PART_COUNT; i++) {
        totals->counts[i] += share * (double)counts[i];
        totals->has_count[i] |= has_count[i];
    }
}

// Few kernels account for time in hard interrupts: most charge by the tick, which never lands in
// one, and so give that time to whatever was interrupted. The tracepoints have the real figure.
static void use_traced_interrupts(const struct selection *selection, struct machine_totals *totals)
{
    const struct model *model = selection->model;
    vector_for_each (run, &model->interrupts) {
        if (run->cpu >= totals->cpus.count ||
            !selection_has_on_cpu(selection, run->cpu, run->time_ns) ||
            !handler_is_hard(&model->handlers.items[run->handler]))
            continue;
        totals->cpus.items[run->cpu].times_ns[INTERRUPT] += (double)run->self_ns;
    }
}

static void add_up(const struct selection *selection, struct machine_totals *totals,
                   struct answer *answer)
{
    const struct model *model = selection->model;
    vector_for_each (row, &model->activity) {
        double share = selected_share(selection, row);
        totals->knows_interrupt_time |= row->interrupt_ns > 0;
        if (row->scope == SCOPE_MACHINE)
            add_row(&totals->all, row, share);
        else if (selection_has_cpu(selection, row->cpu))
            add_row(vector_slot(&totals->cpus, row->cpu), row, share);
    }
    if (!totals->knows_interrupt_time && model->interrupts.count) {
        use_traced_interrupts(selection, totals);
        totals->knows_interrupt_time = true;
        answer_headline(answer,
                        "Interrupt time is traced; this kernel counts it in the other columns too");
    }

    // The machine's own counts are of every CPU, so under a filter the chosen ones' are summed.
    struct totals *all = &totals->all;
    if (selection->narrows & NARROWS_CPUS)
        *all = (struct totals){.span_ns = all->span_ns};
    bool has_machine_rows = all->span_ns > 0;
    vector_for_each (cpu, &totals->cpus) {
        if (!has_machine_rows)
            all->span_ns = maximum(all->span_ns, cpu->span_ns);
        for (size_t i = 0; i < TIME_PART_COUNT; i++)
            all->times_ns[i] += cpu->times_ns[i];
        for (size_t i = 0; i < COUNT_PART_COUNT; i++) {
            if (i != INTERRUPTS && !(selection->narrows & NARROWS_CPUS))
                continue;
            all->counts[i] += cpu->counts[i];
            all->has_count[i] |= cpu->has_count[i];
        }
    }
}

// `cpu` is null for all of them.
static void put_totals(struct table *table, struct cell cpu, const struct totals *totals,
                       double cpu_span_ns, bool knows_interrupt_time)
{
    static const char *const times[TIME_PART_COUNT][3] = {
        {"user_ms", "user_percent", "user"},          {"kernel_ms", "kernel_percent", "kernel"},
        {"idle_ms", "idle_percent", "idle"},          {"interrupt_ms", "interrupt_percent", "irq"},
        {"softirq_ms", "softirq_percent", "softirq"}, {"stolen_ms", "stolen_percent", NULL},
    };
    static const char *const counts[COUNT_PART_COUNT][3] = {
        {"interrupts", "interrupts_per_s", "irqs/s"},
        {"context_switches", "context_switches_per_s", "switches/s"},
        {"faults", "faults_per_s", "faults/s"},
        {"reads", "reads_per_s", NULL},
        {"writes", "writes_per_s", NULL},
    };
    table_put(table, (struct column){"cpu", COLUMN_ID, COLUMN_NULL_IS_ALL}, cpu);
    table_real(table, "online_ms", COLUMN_HIDDEN, cpu_span_ns / (double)NS_PER_MS);
    for (size_t i = 0; i < TIME_PART_COUNT; i++) {
        bool known = i != INTERRUPT || knows_interrupt_time;
        table_real_if(table, times[i][0], COLUMN_HIDDEN, known,
                      totals->times_ns[i] / (double)NS_PER_MS);
        table_percent_if(table, times[i][1], times[i][2] ? 0 : COLUMN_HIDDEN, known,
                         100 * totals->times_ns[i] / cpu_span_ns);
        table_heading(table, times[i][2]);
    }
    for (size_t i = 0; i < COUNT_PART_COUNT; i++) {
        double count = totals->counts[i];
        // Only a damaged trace has a count that does not fit.
        bool known = totals->has_count[i] && totals->span_ns > 0 && count < (double)UINT64_MAX;
        table_count_if(table, counts[i][0], COLUMN_HIDDEN, known,
                       known ? (uint64_t)(count + 0.5) : 0);
        table_real_if(table, counts[i][1], counts[i][2] ? 0 : COLUMN_HIDDEN, known,
                      count * (double)NS_PER_SECOND / totals->span_ns);
        table_heading(table, counts[i][2]);
    }
    table_end_row(table);
}

struct table *add_cpu_table(const struct selection *selection, struct answer *answer)
{
    if (!has_cpu_activity(selection->model))
        return NULL;
    struct machine_totals totals = {0};
    add_up(selection, &totals, answer);
    struct table *table = answer_add_table(answer, "cpus");
    table->sheet = "CPUs";
    table->chart = (struct chart){
        "cpu", {"user_percent", "kernel_percent", "softirq_percent", "idle_percent"}};
    put_totals(table_blank_row(table), NULL_CELL, &(struct totals){0}, 1, false);

    double all_spans_ns = 0;
    for (size_t cpu = 0; cpu < totals.cpus.count; cpu++) {
        const struct totals *own = &totals.cpus.items[cpu];
        if (!(own->span_ns > 0))
            continue;
        all_spans_ns += own->span_ns;
        put_totals(table, unsigned_cell(cpu), own, own->span_ns, totals.knows_interrupt_time);
    }
    if (all_spans_ns > 0)
        put_totals(table, NULL_CELL, &totals.all, all_spans_ns, totals.knows_interrupt_time);
    vector_deinit(&totals.cpus);
    return table;
}
