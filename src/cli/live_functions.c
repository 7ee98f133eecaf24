#include "cli/live_functions.h"

#include "base/text.h"
#include "capture/probes/tally.h"
#include "capture/recording.h"
#include "capture/sender.h"

// The calls of each function on each thread, added up.
struct call_sums {
    struct probe_watch watch; // The first member, so that its address is this struct's.
    VECTOR(struct trace_probe) rows;
    VECTOR(struct buffer) buckets; // The histogram of each row.
    struct string_pool texts;
    struct id_map functions, numbers;
};

static void call_sums_deinit(struct call_sums *sums)
{
    vector_deinit(&sums->rows);
    vector_for_each (buckets, &sums->buckets)
        vector_deinit(buckets);
    vector_deinit(&sums->buckets);
    string_pool_deinit(&sums->texts);
    id_map_deinit(&sums->functions);
    id_map_deinit(&sums->numbers);
}

static void take_row(struct probe_watch *watch, const struct trace_probe *row)
{
    struct call_sums *sums = (struct call_sums *)watch;
    uint32_t function = id_map_number(&sums->functions, string_pool_id(&sums->texts, row->name),
                                      string_pool_id(&sums->texts, row->binary));
    size_t index = id_map_number(&sums->numbers, function, row->cpu << 32 | row->tid) - 1;
    struct trace_probe *sum = vector_slot(&sums->rows, index), earlier = *sum;
    struct kt_probe_record record = {0};
    uint64_t before = probe_row_add_to(&earlier, &record), added = probe_row_add_to(row, &record);
    *sum = *row;
    const char **texts[] = {&sum->owner, &sum->thread, &sum->name, &sum->description, &sum->binary};
    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        *texts[i] = string_pool_intern(&sums->texts, *texts[i]);
    sum->own_cost = (earlier.own_cost * before + row->own_cost * added) / (before + added ?: 1);
    sum->unfinished += earlier.unfinished;
    sum->nested += earlier.nested;
    probe_row_set_record(sum, &record, vector_slot(&sums->buckets, index));
}

static void reset(struct call_sums *sums)
{
    vector_for_each (row, &sums->rows) {
        row->total = row->minimum = row->maximum = row->unfinished = row->nested = 0;
        row->buckets.size = 0;
    }
}

// Returns whether there is more to record.
static bool record_until(struct recording *recording, uint64_t elapsed_ns)
{
    bool goes_on = true;
    while (goes_on && recording_totals(recording).elapsed_ns < elapsed_ns)
        goes_on = recording_continue(recording);
    if (goes_on)
        recording_flush(recording);
    return goes_on;
}

static struct error *show(const struct live_probes_request *request, struct call_sums *sums,
                          const struct recording *recording, struct probe_query query,
                          const struct output *output)
{
    CLEANUP(answer_deinit) struct answer answer = {0};
    answer_headline(&answer, "%s, since %s", recording_target_description(recording),
                    request->reset ? "the last reset" : "the probes were set");
    vector_for_each (note, recording_notes(recording))
        answer_warn(&answer, "%s", *note);
    query.rows = sums->rows.items;
    query.row_count = sums->rows.count;
    TRY(show_probe_snapshot(request, &query, &answer, output));
    if (request->reset)
        reset(sums);
    return NULL;
}

struct error *show_live_functions(const struct live_probes_request *request, struct plan *plan,
                                  struct probe_query query, const struct output *output)
{
    TRY(plan_complete(plan));
    CLEANUP(signals_deinit) struct signals signals = {.fd = -1};
    TRY(signals_init(&signals));
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    TRY(symbol_search_create(request->symbols, &search));
    CLEANUP(call_sums_deinit) struct call_sums sums = {{take_row}};
    CLEANUP(trace_writer_destroyp) struct trace_writer *nowhere = trace_writer_create_fileless(MIB);
    CLEANUP(recording_destroyp) struct recording *recording = NULL;
    TRY(recording_create(plan, &signals, search, nowhere, NULL,
                         (struct watches){.calls = &sums.watch}, &recording));
    query.rate = measure_tick_rate();
    uint64_t last = request->watch ? request->count : 1;
    for (uint64_t shown = 1;; shown++) {
        bool goes_on = record_until(recording, shown * request->interval_ns) && shown != last;
        // Only a target that has ended leaves its open calls unfinished.
        if (!goes_on && shown != last && !signals.stop_signal)
            recording_stop(recording);
        TRY(show(request, &sums, recording, query, output));
        if (!goes_on)
            return NULL;
    }
}
