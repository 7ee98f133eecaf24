// SPDX-License-Identifier: MIT OR GPL-2.0
// The runtime of <kerntide/probe.h> in a Linux module. Add it to the module's Kbuild; each module
// has a copy of its own. See docs/probes.md.
//
// A pass is counted in the area of the CPU that it ends on, with instructions that an interrupt
// cannot split. Its overhead goes to an account of the task, since a region around it may sleep or
// move to another CPU.
//
// The areas are allocated by InitPerfCounters, or else by a worker that the first pass wakes. They
// are freed with the module, through the `free` hook of its parameter. Readers see them as debugfs
// blobs, which run none of the module's code, so a reader neither keeps it loaded nor suffers if it
// goes.
#include <kerntide/probe.h>

#if PERFORMANCE

#include <asm/local64.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#ifdef CONFIG_X86
#include <asm/tsc.h>
#define kt_ticks_per_second() (tsc_khz * 1000ULL)
#else
#include <asm/arch_timer.h>
#define kt_ticks_per_second() arch_timer_get_cntfrq()
#endif

#include <kerntide/detail/probe_calibration.h>
#include <kerntide/detail/probe_linux_files.h>

#define KT_PRINT_(format, ...) pr_info("%s: " format, THIS_MODULE->name, ##__VA_ARGS__)
#include <kerntide/detail/probe_table.h>

#define KT_ACCOUNT_SET_BITS 7
#define KT_ACCOUNT_WAYS 8
#define KT_ACCOUNTS (KT_ACCOUNT_WAYS << KT_ACCOUNT_SET_BITS)
// An upper bound on the cost of the probes nested in one region. Accounts start further apart than
// this, so a pass can tell that its task's account was reassigned meanwhile.
#define KT_MOST_NESTED BIT_ULL(48)

#define KT_FIRST_ROUNDS 8
#define KT_PASSES_BETWEEN_ROUNDS 8192
#define KT_HOLD_MS 2000

struct kt_cpu {
    kt_word pair_costs[KT_PROBE_MODES];
    int passes_left[KT_PROBE_MODES]; // Until the next round of calibration.
    bool calibrating;
    struct kt_calibration calibrations[KT_PROBE_MODES];
};

static DEFINE_PER_CPU(struct kt_cpu, kt_cpu);

// By CPU, and then the shared one. A probe's `link` is this table, and its `id` the index in each.
static struct kt_module_area **kt_areas;
static struct kt_module_index *kt_index;
static u64 kt_threshold __read_mostly = U64_MAX;
static bool kt_has_early_passes;
static atomic64_t kt_early_unsettled_passes;
// Serialises dumps, resets and the start. No pass takes this lock.
static DEFINE_RAW_SPINLOCK(kt_figures_lock);

#define kt_for_each_site(site, i)                                                                  \
    for (i = 0; i < THIS_MODULE->num_kp; i++)                                                      \
        if (site = THIS_MODULE->kp[i].arg, THIS_MODULE->kp[i].ops == &kt_site_operations)

#define kt_for_each_area(area, areas, i)                                                           \
    for (i = 0; areas && i <= nr_cpu_ids; i++)                                                     \
        if ((area = areas[i]))

// ---- Tasks' accounts

struct task_struct *kt_owners[KT_ACCOUNTS] ____cacheline_aligned;
struct kt_account kt_accounts[KT_ACCOUNTS];
DEFINE_PER_CPU(unsigned long, kt_latest_account);

// A module is not told when a task ends, so the account that has lain unused longest is taken.
static unsigned kt_claim_account(unsigned first)
{
    static atomic64_t opening;
    struct task_struct *owner;
    unsigned oldest, i;

    do {
        for (oldest = i = first; i < first + KT_ACCOUNT_WAYS && READ_ONCE(kt_owners[oldest]); i++)
            if (!READ_ONCE(kt_owners[i]) ||
                time_before(READ_ONCE(kt_accounts[i].used_jiffies),
                            READ_ONCE(kt_accounts[oldest].used_jiffies)))
                oldest = i;
        owner = READ_ONCE(kt_owners[oldest]);
        WRITE_ONCE(kt_accounts[oldest].used_jiffies, jiffies);
    } while (cmpxchg(&kt_owners[oldest], owner, current) != owner);
    WRITE_ONCE(kt_accounts[oldest].spent, atomic64_add_return(2 * KT_MOST_NESTED, &opening));
    return oldest;
}

struct kt_account *kt_find_account(void)
{
    unsigned first = hash_ptr(current, KT_ACCOUNT_SET_BITS) * KT_ACCOUNT_WAYS, i = first;
    unsigned long flags;

    local_irq_save(flags);
    while (i < first + KT_ACCOUNT_WAYS && READ_ONCE(kt_owners[i]) != current)
        i++;
    if (i == first + KT_ACCOUNT_WAYS)
        i = kt_claim_account(first);
    WRITE_ONCE(kt_accounts[i].used_jiffies, jiffies);
    this_cpu_write(kt_latest_account, i);
    local_irq_restore(flags);
    return &kt_accounts[i];
}

static __always_inline void kt_charge(struct kt_account *account, kt_word cost)
{
    local64_add(cost, (local64_t *)&account->spent);
    WRITE_ONCE(account->used_jiffies, jiffies);
}

// ---- Counting

static __always_inline void kt_raise_to(kt_word *word, kt_word value)
{
    kt_word seen;

    while (unlikely((seen = READ_ONCE(*word)) < value))
        cmpxchg64(word, seen, value);
}

// Adds to a record that only this CPU writes. The bucket is written last, since readers count
// passes by the buckets.
static __always_inline void kt_add_own_pass(struct kt_probe_record *record, kt_word ticks)
{
    kt_raise_to(&record->inverted_minimum, ~ticks);
    kt_raise_to(&record->maximum, ticks);
    local64_add(ticks, (local64_t *)&record->total);
    local64_inc((local64_t *)&record->buckets[kt_bucket_of_(ticks)]);
}

static void kt_add_shared(kt_word *word, kt_word amount)
{
    atomic64_add(amount, (atomic64_t *)word);
}

static void kt_add_shared_pass(struct kt_probe_record *record, kt_word ticks)
{
    kt_raise_to(&record->inverted_minimum, ~ticks);
    kt_raise_to(&record->maximum, ticks);
    kt_add_shared(&record->total, ticks);
    kt_add_shared(&record->buckets[kt_bucket_of_(ticks)], 1);
}

// Interrupts are off. The trials have no name, and take the usual path to a record of their own.
static void kt_calibrate_here(unsigned mode)
{
    static struct kt_probe_record spare;
    // Fakes an area that has only this record, in a table that has only this CPU's entry.
    unsigned long area = (unsigned long)&spare - offsetof(struct kt_module_area, probes);
    unsigned long table = (unsigned long)&area - smp_processor_id() * sizeof(area);
    struct kt_probe trial = {.mode = mode, .link = (void *)table};
    struct kt_cpu *cpu = this_cpu_ptr(&kt_cpu);
    struct kt_calibration *sums = &cpu->calibrations[mode], cold = {0};
    struct kt_module_area **areas;
    int round;

    cpu->calibrating = true;
    cpu->passes_left[mode] = INT_MAX;
    for (round = sums->own_count ? KT_FIRST_ROUNDS : 0; round <= KT_FIRST_ROUNDS; round++) {
        if (mode == KT_FAST)
            kt_calibrate_(&trial, KT_FAST, round ? sums : &cold);
        else
            kt_calibrate_(&trial, KT_FENCED, round ? sums : &cold);
    }
    cpu->pair_costs[mode] = kt_cost_(sums->pair_ticks, sums->pair_count);
    cpu->passes_left[mode] = KT_PASSES_BETWEEN_ROUNDS;
    cpu->calibrating = false;

    smp_mb(); // Either this sees the areas, or kt_publish sees the sums.
    areas = READ_ONCE(kt_areas);
    if (areas && areas[smp_processor_id()])
        areas[smp_processor_id()]->calibrations[mode] = *sums;
}

static void kt_start_in_worker(struct work_struct *work)
{
    kt_probes_init();
}
static DECLARE_WORK(kt_start_work, kt_start_in_worker);

static void kt_wake_worker(struct irq_work *work)
{
    schedule_work(&kt_start_work);
}
// An irq_work is the only work that can be queued under any lock, and in an NMI.
static DEFINE_IRQ_WORK(kt_start_request, kt_wake_worker);

static void kt_add_to_ring(struct kt_module_area *area, unsigned probe, kt_word ticks)
{
    kt_word number = atomic64_inc_return((atomic64_t *)&area->last_pass);
    struct kt_module_pass *pass = &area->ring[number % KT_MODULE_RING_SIZE];

    pass->time_ns = ktime_get_raw_fast_ns();
    pass->ticks = ticks;
    pass->probe = probe;
    pass->tid = in_task() ? task_pid_nr(current) : 0;
    smp_store_release(&pass->number, number);
}

// The slow path. It times itself, so that the enclosing regions are not charged for it.
static noinline void kt_count_slowly(struct kt_probe *probe, kt_word ticks)
{
    struct kt_cpu *cpu = this_cpu_ptr(&kt_cpu);
    struct kt_module_area *const *areas;
    struct kt_account *account;
    kt_word start, spent;
    unsigned long flags;

    local_irq_save(flags);
    start = kt_read_counter_(1, 1);
    account = kt_account_();
    spent = READ_ONCE(account->spent);
    if (cpu->passes_left[probe->mode] <= 0 && !cpu->calibrating)
        kt_calibrate_here(probe->mode);

    // Either this sees the link, or kt_publish knows to wait for this pass.
    if (!READ_ONCE(probe->link) && !READ_ONCE(kt_has_early_passes) &&
        !xchg(&kt_has_early_passes, true))
        irq_work_queue(&kt_start_request);
    smp_mb();
    areas = smp_load_acquire(&probe->link);
    if (areas) {
        struct kt_module_area *area = areas[smp_processor_id()] ?: areas[nr_cpu_ids];

        kt_add_shared_pass(&area->probes[probe->id].record, ticks);
        if (ticks >= READ_ONCE(kt_threshold))
            kt_add_to_ring(area, probe->id, ticks);
    } else {
        kt_add_shared_pass(container_of(probe, struct kt_site, probe)->early, ticks);
    }

    // This replaces what the trials of a calibration added.
    spent += kt_less_(kt_read_counter_(1, 0), start) * KT_COST_UNIT + cpu->pair_costs[probe->mode];
    kt_charge(account, spent - READ_ONCE(account->spent));
    local_irq_restore(flags);
}

static noinline void kt_note_unsettled_pass(void)
{
    struct kt_module_index *index = READ_ONCE(kt_index);

    if (index)
        kt_add_shared(&index->unsettled_passes, 1);
    else
        atomic64_inc(&kt_early_unsettled_passes);
}

// Never inlined, so that calibration measures what the module runs.
noinline void kt_probe_count(struct kt_probe *probe, kt_word ticks, kt_word nested)
{
    struct kt_module_area *const *areas;
    struct kt_module_area *area;

    if (likely(nested < KT_MOST_NESTED))
        ticks -= nested / KT_COST_UNIT;
    else
        kt_note_unsettled_pass();
    ticks = max_t(s64, ticks, 0);

    preempt_disable_notrace();
    areas = smp_load_acquire(&probe->link);
    area = likely(areas) ? areas[smp_processor_id()] : NULL;
    if (likely(this_cpu_dec_return(kt_cpu.passes_left[probe->mode]) > 0 && area) &&
        (likely(ticks < READ_ONCE(kt_threshold)) || !probe->name)) {
        kt_charge(kt_account_(), this_cpu_read(kt_cpu.pair_costs[probe->mode]));
        kt_add_own_pass(&area->probes[probe->id].record, ticks);
    } else {
        kt_count_slowly(probe, ticks);
    }
    preempt_enable_notrace();
}

// ---- Dumping and resetting

struct kt_costs {
    kt_word own, pair;
};

static struct kt_costs kt_pooled_costs(unsigned mode)
{
    struct kt_calibration pool = {0};
    unsigned cpu;

    for_each_possible_cpu (cpu)
        kt_calibration_add_(&pool, &per_cpu(kt_cpu, cpu).calibrations[mode]);
    return (struct kt_costs){kt_cost_(pool.own_ticks, pool.own_count),
                             kt_cost_(pool.pair_ticks, pool.pair_count)};
}

// Calibrates if nothing has yet, so that a table has the cost of a pair even if no probe has run.
static void kt_calibrate_once(void)
{
    unsigned long flags;

    if (kt_pooled_costs(KT_FENCED).pair || kt_pooled_costs(KT_FAST).pair)
        return;
    local_irq_save(flags);
    kt_calibrate_here(KT_PROBE_MODE_);
    local_irq_restore(flags);
}

// Returns what the passes' own readings cost.
static kt_word kt_add_site(struct kt_probe_record *sum, const struct kt_site *site, kt_word own)
{
    kt_word ticks = kt_cost_of_passes_(own, kt_record_add_(sum, site->early, NULL));
    struct kt_module_area *area;
    unsigned i;

    kt_for_each_area (area, kt_areas, i) {
        const struct kt_module_figures *figures = &area->probes[site->probe.id];
        const struct kt_calibration *sums = &area->calibrations[site->probe.mode];

        if (site->is_first && READ_ONCE(figures->record.inverted_minimum))
            ticks += kt_cost_of_passes_(sums->own_count ? kt_cost_(sums->own_ticks, sums->own_count)
                                                        : own,
                                        kt_record_add_(sum, &figures->record, &figures->baseline));
    }
    return ticks;
}

static struct kt_site *kt_first_site_named(const char *name, int mode)
{
    struct kt_site *site;
    unsigned i;

    kt_for_each_site (site, i)
        if (!strcmp(site->probe.name, name) && (mode < 0 || site->probe.mode == mode))
            return site;
    return NULL;
}

static const char *kt_description_of(const char *name)
{
    struct kt_site *site;
    unsigned i;

    kt_for_each_site (site, i)
        if (*site->probe.description && !strcmp(site->probe.name, name))
            return site->probe.description;
    return "";
}

static void kt_print_probe(const char *name, const struct kt_costs *costs)
{
    static struct kt_probe_record sum;
    struct kt_probe_summary summary;
    kt_word own_ticks = 0, pair_cost = 0;
    struct kt_site *site;
    unsigned long flags;
    unsigned i;

    raw_spin_lock_irqsave(&kt_figures_lock, flags);
    memset(&sum, 0, sizeof(sum));
    kt_for_each_site (site, i) {
        if (strcmp(site->probe.name, name))
            continue;
        own_ticks += kt_add_site(&sum, site, costs[site->probe.mode].own);
        pair_cost = max(pair_cost, costs[site->probe.mode].pair);
    }
    summary = kt_record_summary_(&sum, own_ticks);
    raw_spin_unlock_irqrestore(&kt_figures_lock, flags);
    kt_table_row_(name, kt_description_of(name), &summary, pair_cost, kt_ticks_per_second());
}

void kt_probes_dump(void)
{
    struct kt_module_index *index = READ_ONCE(kt_index);
    kt_word unsettled = index ? index->unsettled_passes : atomic64_read(&kt_early_unsettled_passes);
    struct kt_costs costs[KT_PROBE_MODES];
    struct kt_site *site;
    unsigned i;

    kt_calibrate_once();
    for (i = 0; i < KT_PROBE_MODES; i++)
        costs[i] = kt_pooled_costs(i);
    kt_table_begin_();
    kt_for_each_site (site, i)
        if (site == kt_first_site_named(site->probe.name, -1))
            kt_print_probe(site->probe.name, costs);
    kt_table_end_(kt_ticks_per_second(), costs[KT_FENCED].pair, costs[KT_FAST].pair,
                  NSEC_PER_SEC / hrtimer_resolution);
    if (unsettled)
        KT_PRINT_("warning: %llu passes include the cost of any probes inside them, as too many "
                  "tasks were in probes at once\n",
                  unsettled);
}

static void kt_mark_reset(void)
{
    smp_wmb();
    if (kt_index)
        WRITE_ONCE(kt_index->resets, kt_index->resets + 1);
    smp_wmb();
}

void kt_probes_reset(void)
{
    struct kt_module_area *area;
    struct kt_site *site;
    unsigned long flags;
    unsigned i, j;

    kt_for_each_site (site, i) {
        raw_spin_lock_irqsave(&kt_figures_lock, flags);
        kt_mark_reset();
        memset(site->early, 0, sizeof(*site->early));
        kt_for_each_area (area, kt_areas, j) {
            struct kt_module_figures *figures = &area->probes[site->probe.id];

            if (site->is_first && READ_ONCE(figures->record.inverted_minimum))
                figures->baseline = figures->record;
        }
        kt_mark_reset();
        raw_spin_unlock_irqrestore(&kt_figures_lock, flags);
    }
}

// ---- Starting and stopping

static DEFINE_MUTEX(kt_start_lock);
static struct debugfs_blob_wrapper *kt_blobs; // The areas' blobs, and then the index's.
static struct dentry *kt_folder;
static bool kt_held, kt_has_printed_last_table;

// Numbers the probes, and appends them to `index` unless it is NULL. Returns its size.
static size_t kt_list_probes(struct kt_module_index *index, unsigned *count)
{
    size_t size = sizeof(*index);
    struct kt_site *site, *first;
    unsigned i;

    *count = 0;
    kt_for_each_site (site, i) {
        const char *name = site->probe.name, *description = kt_description_of(name);

        first = kt_first_site_named(name, site->probe.mode);
        site->is_first = site == first;
        site->probe.id = site->is_first ? (*count)++ : first->probe.id;
        if (!site->is_first)
            continue;
        if (index)
            sprintf((char *)index + size, "%c%s%c%s", site->probe.mode, name, 0, description);
        size += strlen(name) + strlen(description) + 3;
    }
    return size;
}

static void kt_free_blobs(void)
{
    unsigned i;

    for (i = 0; kt_blobs && i < nr_cpu_ids + 2; i++)
        vfree(kt_blobs[i].data);
    kfree(kt_blobs);
    kt_blobs = NULL;
}

static bool kt_allocate_blob(unsigned number, size_t size, int node)
{
    kt_blobs[number] = (struct debugfs_blob_wrapper){vzalloc_node(size, node), size};
    return kt_blobs[number].data;
}

// A CPU that is plugged in later counts in the shared area.
static bool kt_allocate_blobs(size_t index_size, unsigned probe_count)
{
    size_t size = sizeof(struct kt_module_area) + probe_count * sizeof(struct kt_module_figures);
    unsigned cpu;

    kt_blobs = kcalloc(nr_cpu_ids + 2, sizeof(*kt_blobs), GFP_KERNEL);
    if (!kt_blobs)
        return false;
    for_each_present_cpu (cpu)
        if (!kt_allocate_blob(cpu, size, cpu_to_node(cpu)))
            return false;
    return kt_allocate_blob(nr_cpu_ids, size, NUMA_NO_NODE) &&
           kt_allocate_blob(nr_cpu_ids + 1, index_size, NUMA_NO_NODE);
}

static void kt_move_early_passes(struct kt_site *site)
{
    struct kt_probe_record *shared = &kt_areas[nr_cpu_ids]->probes[site->probe.id].record;
    unsigned long flags;
    unsigned i;

    raw_spin_lock_irqsave(&kt_figures_lock, flags);
    kt_raise_to(&shared->inverted_minimum, site->early->inverted_minimum);
    kt_raise_to(&shared->maximum, site->early->maximum);
    kt_add_shared(&shared->total, site->early->total);
    for (i = 0; i < KT_PROBE_BUCKETS; i++)
        if (site->early->buckets[i])
            kt_add_shared(&shared->buckets[i], site->early->buckets[i]);
    memset(site->early, 0, sizeof(*site->early));
    raw_spin_unlock_irqrestore(&kt_figures_lock, flags);
}

// Sends passes to the areas from now on, and moves the earlier ones there.
static void kt_publish(struct kt_module_area **areas, struct kt_module_index *index)
{
    struct kt_site *site;
    unsigned long flags;
    unsigned i;

    raw_spin_lock_irqsave(&kt_figures_lock, flags);
    smp_store_release(&kt_areas, areas);
    smp_store_release(&kt_index, index);
    raw_spin_unlock_irqrestore(&kt_figures_lock, flags);
    kt_for_each_site (site, i)
        smp_store_release(&site->probe.link, areas);
    smp_mb();
    for_each_possible_cpu (i)
        if (areas[i])
            memcpy(areas[i]->calibrations, per_cpu(kt_cpu, i).calibrations,
                   sizeof(areas[i]->calibrations));
    if (!READ_ONCE(kt_has_early_passes))
        return;
    synchronize_rcu(); // Passes are counted with preemption off.
    kt_add_shared(&index->unsettled_passes, atomic64_read(&kt_early_unsettled_passes));
    kt_for_each_site (site, i)
        kt_move_early_passes(site);
}

// The index comes last: a reader that finds it finds the rest.
static void kt_create_files(void)
{
    char text[MODULE_NAME_LEN + 64];
    unsigned cpu;

    snprintf(text, sizeof(text), KT_MODULE_FOLDER_PREFIX "%s", THIS_MODULE->name);
    kt_folder = debugfs_create_dir(text, NULL);
    for_each_possible_cpu (cpu) {
        snprintf(text, sizeof(text), "cpu%u", cpu);
        if (kt_blobs[cpu].data)
            debugfs_create_blob(text, 0400, kt_folder, &kt_blobs[cpu]);
    }
    debugfs_create_blob("shared", 0400, kt_folder, &kt_blobs[nr_cpu_ids]);
    snprintf(text, sizeof(text), "/sys/module/%s/parameters/" KT_MODULE_PARAMETER,
             THIS_MODULE->name);
    debugfs_create_symlink("control", kt_folder, text);
    debugfs_create_bool("hold", 0600, kt_folder, &kt_held);
    debugfs_create_u64("threshold", 0600, kt_folder, &kt_threshold);
    debugfs_create_blob("index", 0400, kt_folder, &kt_blobs[nr_cpu_ids + 1]);
}

static int kt_start_locked(void)
{
    struct kt_module_area **areas;
    struct kt_module_index *index;
    unsigned count, i;
    size_t index_size = kt_list_probes(NULL, &count);

    areas = kcalloc(nr_cpu_ids + 1, sizeof(*areas), GFP_KERNEL);
    if (!areas || !kt_allocate_blobs(index_size, count)) {
        kfree(areas);
        kt_free_blobs();
        pr_warn("%s: no memory for the probes of each CPU; they count, but more slowly, and only "
                "the log can show them\n",
                THIS_MODULE->name);
        return -ENOMEM;
    }
    for (i = 0; i <= nr_cpu_ids; i++)
        areas[i] = kt_blobs[i].data;
    index = kt_blobs[nr_cpu_ids + 1].data;
    *index = (struct kt_module_index){KT_MODULE_MAGIC, KT_MODULE_VERSION, ktime_get_raw_ns(), count,
                                      nr_cpu_ids};
    kt_list_probes(index, &count);
    kt_calibrate_once();
    kt_publish(areas, index);
    kt_create_files();
    return 0;
}

static int kt_start(void)
{
    int err;

    mutex_lock(&kt_start_lock);
    err = kt_areas ? 0 : kt_start_locked();
    mutex_unlock(&kt_start_lock);
    return err;
}

void kt_probes_init(void)
{
    kt_start();
}

// The memory stays until the module goes, so a pass that comes after this does no harm.
void kt_probes_free(void)
{
    kt_probes_dump();
    kt_has_printed_last_table = true;
}

// The kernel calls this after the module's exit function, or its init function if that failed.
static void kt_stop(void *unused)
{
    unsigned waited_ms;

    irq_work_sync(&kt_start_request);
    cancel_work_sync(&kt_start_work);
    if (!kt_has_printed_last_table && (kt_areas || kt_has_early_passes))
        kt_probes_dump();
    if (kt_index)
        smp_store_release(&kt_index->unloading, true);
    for (waited_ms = 0; READ_ONCE(kt_held) && waited_ms < KT_HOLD_MS; waited_ms += 20)
        msleep(20);
    debugfs_remove(kt_folder);
    kt_free_blobs();
    kfree(kt_areas);
}

static int kt_obey(const char *command, const struct kernel_param *parameter)
{
    if (sysfs_streq(command, "start"))
        return kt_start();
    if (sysfs_streq(command, "dump"))
        kt_probes_dump();
    else if (sysfs_streq(command, "reset"))
        kt_probes_reset();
    else
        return -EINVAL;
    return 0;
}

static int kt_list_commands(char *buffer, const struct kernel_param *parameter)
{
    return sysfs_emit(buffer, "start dump reset\n");
}

static const struct kernel_param_ops kt_control_operations = {
    .set = kt_obey,
    .get = kt_list_commands,
    .free = kt_stop,
};
module_param_cb(kerntide_probes, &kt_control_operations, NULL, 0644);
MODULE_PARM_DESC(kerntide_probes, "Takes start, dump or reset, for the cycle-counter probes");

static int kt_refuse(const char *value, const struct kernel_param *parameter)
{
    return -EINVAL;
}

const struct kernel_param_ops kt_site_operations = {.set = kt_refuse};

#endif
