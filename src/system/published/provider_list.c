#include "system/published/provider_list.h"

#include <unistd.h>

#include "abi/provider_guid.h"
#include "base/numbers.h"
#include "base/string_pool.h"
#include "base/suggest.h"
#include "system/processes.h"
#include "system/published/guid.h"
#include "system/published/program_catalog.h"

// An event's text is interned, so equal strings have equal pointers.
struct listed_event {
    const char *provider, *name, *fields, *process;
    unsigned level, opcode, sessions;
    uint64_t keywords;
    pid_t pid;
};

struct listing {
    struct string_pool texts;
    VECTOR(struct listed_event) events;
    struct text_vector others; // Providers that were not asked for.
};

static void listing_deinit(struct listing *listing)
{
    string_pool_deinit(&listing->texts);
    vector_deinit(&listing->events);
    vector_deinit(&listing->others);
}

// "status: unsigned, path: text, sizes: u32[]"
static const char *describe_fields(struct listing *listing, const struct catalog_entry *entry)
{
    static const char *const kinds[] = {"unsigned", "signed", "hex",  "bool",
                                        "f32",      "f64",    "text", "bytes"};
    AUTO_VECTOR struct buffer text = {0};
    for (unsigned i = 0; i < entry->field_count; i++) {
        const struct entry_field *field = &entry->fields[i];
        buffer_printf(&text, "%s%s: ", i ? ", " : "", field->name);
        if (field->element_size)
            buffer_printf(&text, "%c%u[]", "uiuuff"[field->kind], 8 * field -> element_size);
        else
            buffer_append_text(&text, kinds[field->kind]);
    }
    return string_pool_intern(&listing->texts, buffer_text(&text));
}

static bool is_asked_for(const char *asked, const char *provider)
{
    if (!asked)
        return true;
    struct kt_guid wanted, guid = kt_provider_guid(provider);
    if (!guid_parse(asked, &wanted))
        wanted = kt_provider_guid(asked);
    return memcmp(&wanted, &guid, sizeof(guid)) == 0;
}

static void read_program(struct listing *listing, const char *asked,
                         const struct program_memory *memory)
{
    struct task_status status = {0};
    task_read_status(memory->pid, &status);
    struct catalog_entry entry;
    for (unsigned id = 1, limit = catalog_limit(memory); id < limit; id++) {
        if (!catalog_read(memory, id, &entry) || entry.heading.kind != KT_ENTRY_EVENT)
            continue;
        const char *provider = string_pool_intern(&listing->texts, entry.provider);
        if (is_asked_for(asked, provider))
            vector_push(&listing->events,
                        (struct listed_event){
                            provider, string_pool_intern(&listing->texts, entry.name),
                            describe_fields(listing, &entry),
                            string_pool_intern(&listing->texts, status.name), entry.heading.level,
                            entry.heading.opcode, memory->header->sessions[id],
                            entry.heading.keywords, memory->pid});
        else if (!listing->others.count || *vector_last(&listing->others) != provider)
            vector_push(&listing->others, provider);
    }
}

static struct error *read_process(struct listing *listing, const struct provider_query *query,
                                  pid_t pid, struct answer *answer)
{
    AUTO_VECTOR struct program_memories found = {0};
    enum search_result result = program_memory_search(pid, NULL, NULL, &found);
    vector_for_each (memory, &found) {
        read_program(listing, query->provider, memory);
        program_memory_deinit(memory);
    }
    if (result == SEARCH_DONE || (!query->pids.count && result != SEARCH_CLOSED))
        return NULL;
    struct error *err = search_result_error(result, pid);
    if (query->pids.count)
        return err;
    answer_warn(answer, "%s", err->message);
    error_destroy(err);
    return NULL;
}

static int by_process(const void *a, const void *b)
{
    const struct listed_event *first = a, *second = b;
    return strcmp(first->provider, second->provider) ?: three_way(first->pid, second->pid);
}

static int by_schema(const void *a, const void *b)
{
    const struct listed_event *first = a, *second = b;
    return strcmp(first->provider, second->provider)  ?:
           strcmp(first->name, second->name)          ?:
           three_way(first->opcode, second->opcode)   ?:
           three_way(first->level, second->level)     ?:
           three_way(first->keywords, second->keywords) ?:
                                                        strcmp(first->fields, second->fields);
}

static void put_provider(struct table *table, const struct listed_event *first, size_t event_count,
                         unsigned sessions)
{
    struct kt_guid guid = kt_provider_guid(first->provider);
    table_id(table, "pid", 0, (uint64_t)first->pid);
    table_count(table, "events", 0, event_count);
    table_count(table, "sessions", 0, (uint64_t)__builtin_popcount(sessions));
    table_text_copy(table, "process", COLUMN_LABEL, first->process);
    table_text_copy(table, "guid", COLUMN_LABEL, guid_format(&guid).text);
    table_text_copy(table, "provider", COLUMN_LABEL, first->provider);
    table_end_row(table);
}

static void add_provider_table(struct listing *listing, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "providers");
    put_provider(table_blank_row(table), &(struct listed_event){.provider = ""}, 0, 0);
    vector_sort(&listing->events, by_process);
    const struct listed_event *events = listing->events.items;
    for (size_t first = 0, end; first < listing->events.count; first = end) {
        unsigned sessions = 0;
        for (end = first; end < listing->events.count && !by_process(&events[first], &events[end]);)
            sessions |= events[end++].sessions;
        put_provider(table, &events[first], end - first, sessions);
    }
}

static void put_event(struct table *table, const struct listed_event *event)
{
    static const char *const opcodes[] = {NULL, "start", "stop"};
    table_id(table, "level", 0, event->level);
    table_address(table, "keywords", 0, event->keywords);
    table_text_copy(table, "provider", COLUMN_LABEL | COLUMN_DITTO, event->provider);
    table_text_copy(table, "event", COLUMN_LABEL, event->name);
    table_text(table, "opcode", COLUMN_LABEL,
               event->opcode < ARRAY_COUNT(opcodes) ? opcodes[event->opcode] : NULL);
    table_text_copy(table, "fields", COLUMN_LABEL, event->fields);
    table_end_row(table);
}

static void add_event_table(struct listing *listing, struct answer *answer)
{
    struct table *table = answer_add_table(answer, "events");
    put_event(table_blank_row(table), &(struct listed_event){0});
    vector_sort(&listing->events, by_schema);
    vector_for_each (event, &listing->events)
        if (event == listing->events.items || by_schema(event - 1, event))
            put_event(table, event);
}

struct error *list_providers(const struct provider_query *query, struct answer *answer)
{
    CLEANUP(listing_deinit) struct listing listing = {0};
    AUTO_VECTOR struct id_vector all = {0};
    if (!query->pids.count)
        process_list_all(&all);
    vector_for_each (pid, query->pids.count ? &query->pids : &all)
        TRY(read_process(&listing, query, (pid_t)*pid, answer));
    add_provider_table(&listing, answer);
    add_event_table(&listing, answer);
    if (listing.events.count)
        return NULL;

    AUTO_FREE char *near = query->provider ? suggest_names(query->provider, &listing.others) : NULL;
    if (near)
        answer_warn(answer, "no running program has that provider; did you mean %s?", near);
    else
        answer_warn(answer,
                    "no such provider is running%s; a program declares one with KT_PROVIDER",
                    geteuid() ? " as you" : "");
    return NULL;
}
