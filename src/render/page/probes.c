// The tables `probes`, `probeReadings` and `probeBuckets`.
#include "analysis/probes.h"
#include "render/page/parts.h"

struct probe_writer {
    struct page_writer *writer;
    struct page_table *probes, *readings, *buckets;
    struct id_map numbers;
};

static void write_reading(struct probe_writer *probes, const struct trace_probe *row)
{
    struct page_writer *writer = probes->writer;
    uint32_t name = writer_text(writer, row->name);
    uint32_t module = row->pid ? 0 : writer_text(writer, row->owner);
    uint32_t probe = id_map_number(&probes->numbers, name, module) - 1;
    if (probe == probes->probes->rows)
        page_put_row(probes->probes, name, module);

    struct kt_probe_record record = {0};
    uint64_t passes = probe_row_add_to(row, &record);
    for (unsigned bucket = 0; bucket < KT_PROBE_BUCKETS; bucket++)
        if (record.buckets[bucket])
            page_put_row(probes->buckets, probes->readings->rows, bucket, record.buckets[bucket]);
    page_put_row(probes->readings, row->time_ns, probe, writer_text(writer, row->description),
                 row->tid, page_cpu(row->cpu), passes, record.total,
                 kt_cost_of_passes_(row->own_cost, passes), row->minimum, row->maximum);
}

void write_probes(struct page_writer *writer)
{
    struct probe_writer probes = {
        writer,
        writer_add_table(writer, "probes", "name module"),
        writer_add_table(writer, "probeReadings",
                         "time probe description tid cpu count total ownCost minimum maximum"),
        writer_add_table(writer, "probeBuckets", "reading bucket count"),
    };
    struct probe_query query = probe_query_of(writer->selection);
    vector_for_each (row, &writer->model->probes)
        write_reading(&probes, row);
    id_map_deinit(&probes.numbers);

    CLEANUP(probe_totals_deinit) struct probe_totals totals;
    probe_totals_init(&totals, &query);
    if (totals.count)
        add_probe_warnings(&query, &totals, writer->answer);
}
