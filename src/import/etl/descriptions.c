// Collects the schemas that a recording carries apart from its events: those that merging adds, and
// the manifests that .NET's providers log in chunks.
#include "import/etl/importer.h"

#define EVENT_INFO_OPCODE 32
#define MANIFEST_EVENT 0xfffe
#define CHUNK_MARK 0x5b
#define CHUNK_HEADER_SIZE 8
#define MAX_CHUNKS 4096

void etl_descriptions_deinit(struct etl_descriptions *descriptions)
{
    schema_catalog_deinit(&descriptions->catalog);
    vector_deinit(&descriptions->manifest_chunks);
}

static const struct guid event_info_guid = {
    0xbbccf6c1, 0x6cd1, 0x48c4, {0x80, 0xff, 0x83, 0x94, 0x82, 0xe3, 0x76, 0x71}};

void survey_description(struct etl_importer *importer, const struct etl_record *record)
{
    struct bytes payload = record->payload;
    if (record->kind == RECORD_CLASSIC && record->id == EVENT_INFO_OPCODE &&
        guid_equal(record_describe(record).provider, event_info_guid))
        schema_catalog_add_event_info(&importer->descriptions.catalog, payload);
    if (record->id != MANIFEST_EVENT || payload.size <= CHUNK_HEADER_SIZE ||
        payload.data[3] != CHUNK_MARK || importer->descriptions.manifest_chunks.count == MAX_CHUNKS)
        return;
    size_t size = payload.size - CHUNK_HEADER_SIZE;
    vector_push(&importer->descriptions.manifest_chunks,
                {guid_hash(record_describe(record).provider),
                 record->pid,
                 (uint16_t)integer_at(payload, 4, 2),
                 (uint16_t)integer_at(payload, 6, 2),
                 {arena_copy(&importer->arena, payload.data + CHUNK_HEADER_SIZE, size), size}});
}

static int by_manifest_and_index(const void *left, const void *right)
{
    const struct manifest_chunk *a = left, *b = right;
    int order = three_way(a->provider, b->provider) ?: three_way(a->pid, b->pid);
    return order ?: three_way(a->count, b->count) ?: three_way(a->index, b->index);
}

// A manifest is logged again for each session, so chunks repeat. A malformed manifest only leaves
// its events without a schema.
void finish_description_survey(struct etl_importer *importer)
{
    AUTO_VECTOR struct buffer xml = {0};
    vector_sort(&importer->descriptions.manifest_chunks, by_manifest_and_index);
    const struct manifest_chunk *last = NULL;
    vector_for_each (chunk, &importer->descriptions.manifest_chunks) {
        if (last && by_manifest_and_index(last, chunk) == 0)
            continue;
        last = chunk;
        xml.count = chunk->index ? xml.count : 0;
        buffer_append(&xml, chunk->text.data, chunk->text.size);
        if (chunk->index + 1 == chunk->count)
            error_destroy(
                schema_catalog_add_manifest(&importer->descriptions.catalog, buffer_bytes(&xml)));
    }
}
