#include "select/probe_passes.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/event_feed.h"

// Rows and events begin at slightly different moments in a program that was running already.
#define TOLERATED_SHORTFALL 0.1
// A bucket's passes are taken to meet a condition only if it would hold this much to either side.
#define BUCKET_MARGIN 1.1

bool event_type_is_pass(const struct event_type *type)
{
    return type->name && !type->level && text_equal(type->provider, PROBE_PROVIDER) &&
           event_type_duration_field(type) == 1 && !field_is_variable(&type->fields[0]);
}

static bool holds_for_ticks(const struct model *model, const struct duration_condition *condition,
                            double ticks)
{
    double ns = ticks * NS_PER_SECOND / (double)model->tick_rate.ticks_per_second;
    return duration_condition_holds(condition, (uint64_t)minimum(maximum(ns, 0.0), 0x1p63));
}

void remark_on_missing_passes(struct model *model, const struct duration_condition *condition,
                              uint64_t found)
{
    if (!model->tick_rate.ticks_per_second)
        return;
    model_load(model, MODEL_OTHER_ROWS);
    AUTO_FREE struct kt_probe_record *sum = allocate(1, sizeof(*sum));
    double own_ticks = 0;
    vector_for_each (row, &model->probes) {
        if (!duration_condition_names(condition, PROBE_PROVIDER, row->name))
            continue;
        probe_row_add_to(row, sum);
        own_ticks = maximum(own_ticks, (double)kt_cost_(row->own_cost, 1));
    }
    uint64_t expected = 0;
    for (unsigned i = 0; i < KT_PROBE_BUCKETS; i++)
        if (holds_for_ticks(model, condition,
                            (double)kt_bucket_start_(i) / BUCKET_MARGIN - own_ticks) &&
            holds_for_ticks(model, condition, (double)kt_bucket_start_(i + 1) * BUCKET_MARGIN))
            expected += sum->buckets[i];
    if ((double)found < (double)expected * (1 - TOLERATED_SHORTFALL))
        model_remark(model,
                     "only %s of %s passes of '%s' were recorded as events, so --within misses the "
                     "rest; record with --probe-events all",
                     format_count(found).text, format_count(expected).text, condition->name);
}

struct recounted {
    struct trace_probe row;
    struct kt_probe_record record;
};

struct recount {
    // Maps the model's pointer to a name to 1 plus an index of its probes.
    struct id_map first_rows;
    struct id_map numbers;
    VECTOR(struct recounted *) probes;
};

static void recount_deinit(struct recount *recount)
{
    vector_for_each (probe, &recount->probes)
        free(*probe);
    vector_deinit(&recount->probes);
    id_map_deinit(&recount->numbers);
    id_map_deinit(&recount->first_rows);
}

// The new row has the name, description and calibration of the probe's own rows.
static struct recounted *start_row(const struct recount *recount, struct model *model,
                                   const struct stream_event *pass)
{
    const char *name = string_pool_intern(&model->names, pass->type->name);
    uint32_t first = id_map_get(&recount->first_rows, 0, (uintptr_t)name);
    struct thread_names names = model_thread_names(model, pass->context.thread);
    struct trace_probe row =
        first
            ? model->probes.items[first - 1]
            : (struct trace_probe){.pid = names.pid, .name = name, .description = "", .binary = ""};
    bool is_modules = !row.pid && !*row.binary;
    row.unfinished = row.nested = 0;
    row.time_ns = pass->context.time_ns;
    row.pid = is_modules ? 0 : names.pid;
    row.tid = is_modules ? 0 : names.tid;
    row.cpu = is_modules ? pass->context.cpu : UINT32_MAX;
    row.owner = is_modules && first ? row.owner : names.process;
    row.thread = is_modules ? "" : names.thread;
    row.own_cost = 0; // An event's cycles already exclude this cost.
    return memcpy(allocate(1, sizeof(struct recounted)), &row, sizeof(row));
}

static void add_pass(struct recount *recount, struct model *model, const struct stream_event *pass)
{
    uint64_t place = (uint64_t)pass->context.thread << 32 | pass->context.cpu;
    struct recounted **probe =
        vector_slot(&recount->probes, id_map_number(&recount->numbers, pass->type_id, place) - 1);
    *probe = *probe ?: start_row(recount, model, pass);
    struct kt_probe_record *record = &(*probe)->record;
    uint64_t ticks = minimum(pass->values[0].number, (uint64_t)INT64_MAX);
    record->buckets[kt_bucket_of_(ticks)]++;
    record->total += ticks;
    record->inverted_minimum = maximum(record->inverted_minimum, (kt_word)~ticks);
    record->maximum = maximum(record->maximum, (kt_word)ticks);
}

struct error *selection_recount_probes(struct selection *selection, struct model *model)
{
    if (!selection->within || !model->probes.count)
        return NULL;
    CLEANUP(recount_deinit) struct recount recount = {0};
    for (uint32_t i = (uint32_t)model->probes.count; i > 0; i--) {
        const char *name = string_pool_intern(&model->names, model->probes.items[i - 1].name);
        *id_map_slot(&recount.first_rows, 0, (uintptr_t)name) = i;
    }
    AUTO_VECTOR VECTOR(bool) is_pass = {0};
    vector_for_each (type, &model->event_types.by_id)
        vector_push(&is_pass, event_type_is_pass(type));
    uint64_t passes = 0;
    CLEANUP(event_feed_deinit) struct event_feed feed;
    event_feed_init(&feed, model, false);
    for (enum feed_step step; (step = event_feed_next(&feed)) != FEED_END;) {
        if (step != FEED_EVENT || !feed.event->type_id ||
            !*vector_slot(&is_pass, feed.event->type_id))
            continue;
        const struct event_context *context = &feed.event->context;
        passes++;
        if (selection_has(selection, context->thread, context->cpu, context->time_ns))
            add_pass(&recount, model, feed.event);
    }
    if (!passes)
        return error_failure("--within needs the time of each pass, and the trace has only the "
                             "probes' totals; record with --probe-events all");
    remark_on_missing_passes(model, &(struct duration_condition){"*"}, passes);

    model->probes.count = 0;
    AUTO_VECTOR struct buffer storage = {0};
    vector_for_each (probe, &recount.probes) {
        probe_row_set_record(&(*probe)->row, &(*probe)->record, &storage);
        vector_push(&model->probes, probe_row_copy(&(*probe)->row, &model->arena));
    }
    selection->has_recounted_probes = true;
    return NULL;
}

void selection_try_to_recount_probes(struct selection *selection, struct model *model)
{
    struct error *err = selection_recount_probes(selection, model);
    if (err)
        model_remark(model, "the probes are left out: %s", err->message);
    error_destroy(err);
}
