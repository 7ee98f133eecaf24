#include "pmu/listing.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/bytes.h"
#include "base/numbers.h"
#include "base/text.h"
#include "pmu/claims.h"
#include "pmu/names.h"

// Below this, an id is Windows'. From here on it only tells the rows apart.
#define FIRST_LOCAL_ID 256

struct listing {
    struct pmu_catalog *catalog;
    struct pmu_holders holders;
    struct id_vector shown_holders;
    struct text_vector names;
    struct answer *answer;
    unsigned next_id;
    bool in_detail;
};

static void listing_deinit(struct listing *listing)
{
    pmu_catalog_destroyp(&listing->catalog);
    vector_deinit(&listing->holders);
    vector_deinit(&listing->shown_holders);
    vector_deinit(&listing->names);
}

static const char *keep(struct listing *listing, const char *text)
{
    return text && *text ? arena_copy_text(&listing->answer->arena, text) : NULL;
}

static bool is_held_by(const struct pmu_event *event, const struct pmu_holder *holder)
{
    const struct pmu_encoding *encoding = event->encodings.items;
    return event->encodings.count && encoding->type == holder->type &&
           encoding->config == holder->config;
}

static const char *name_holders(struct listing *listing, const struct pmu_event *event)
{
    AUTO_VECTOR struct buffer text = {0};
    AUTO_VECTOR struct id_vector named = {0};
    vector_for_each (holder, &listing->holders) {
        if (!is_held_by(event, holder))
            continue;
        vector_push(&listing->shown_holders, (unsigned)(holder - listing->holders.items));
        if (id_vector_contains(&named, (unsigned)holder->pid))
            continue;
        buffer_append_text(&text, named.count ? ", " : "");
        vector_push(&named, (unsigned)holder->pid);
        if (holder->session)
            buffer_append_text(&text, holder->session);
        else
            buffer_printf(&text, "pid %d", holder->pid);
    }
    return keep(listing, buffer_text(&text));
}

static const char *describe_encodings(struct listing *listing, const struct pmu_event *event)
{
    AUTO_VECTOR struct buffer text = {0};
    vector_for_each (encoding, &event->encodings) {
        buffer_printf(&text, "%s%s: type=%" PRIu32 ",config=%#" PRIx64, text.count ? "; " : "",
                      encoding->pmu, encoding->type, encoding->config);
        if (encoding->config1)
            buffer_printf(&text, ",config1=%#" PRIx64, encoding->config1);
        if (encoding->config2)
            buffer_printf(&text, ",config2=%#" PRIx64, encoding->config2);
    }
    return keep(listing, buffer_text(&text));
}

// The effect of the modifier p depends on the CPU.
static const char *describe_event(struct listing *listing, const struct pmu_event *event)
{
    const char *effect = pmu_catalog_explain_precision(listing->catalog, event);
    AUTO_FREE char *text = text_format("%s%s%s", event->description ?: "",
                                       event->description && effect ? ". " : "", effect ?: "");
    return keep(listing, text);
}

static void put_event(struct listing *listing, const char *name, const struct pmu_event *event)
{
    struct table *table = listing->answer->main_table;
    unsigned if_detail = listing->in_detail ? 0 : COLUMN_HIDDEN,
             footnote = if_detail ?: COLUMN_FOOTNOTE;
    struct error *gap = pmu_event_try(event, PMU_COUNT);
    bool available = !gap;
    gap = gap ?: pmu_event_try(event, PMU_SAMPLE);

    table_id(table, "id", 0, event->has_id ? event->id : listing->next_id++);
    table_text(table, "name", 0, keep(listing, name));
    table_text(table, "origin", if_detail, event->origin);
    table_count_if(table, "default_interval", 0, event->max_interval, event->default_interval);
    table_heading(table, "interval");
    table_count_if(table, "min_interval", 0, event->max_interval, event->min_interval);
    table_heading(table, "min");
    table_count_if(table, "max_interval", 0, event->max_interval, event->max_interval);
    table_heading(table, "max");
    table_text(table, "unit", 0, event->unit);
    table_boolean(table, "available", COLUMN_HIDDEN, available);
    table_text(table, "status", 0,
               !available     ? "unavailable"
               : gap          ? "count only"
               : event->limit ? "limited"
                              : "ok");
    table_text(table, "session", 0, name_holders(listing, event));
    table_put(table, (struct column){"config", COLUMN_ADDRESS, if_detail},
              cell_if(event->has_raw_code, unsigned_cell(event->raw_code)));
    table_text(table, "description", footnote, describe_event(listing, event));
    table_text(table, "encoding", footnote, describe_encodings(listing, event));
    table_text(table, "reason", footnote, keep(listing, gap ? gap->message : event->limit));
    table_end_row(table);
    error_destroy(gap);
}

static bool is_pattern(const char *name)
{
    return strpbrk(name, "*?[");
}

// A listed name can be incomplete, as is an event that needs a parameter.
static void put_listed(struct listing *listing, const char *name)
{
    const struct pmu_event *event = NULL;
    struct error *err = pmu_catalog_find(listing->catalog, name, &event);
    struct pmu_event incomplete = {.unit = "events", .absence = err ? err->message : NULL};
    put_event(listing, name, event ?: &incomplete);
    error_destroy(err);
}

static struct error *put_named(struct listing *listing, const char *typed, unsigned sets)
{
    if (!is_pattern(typed)) {
        const struct pmu_event *event;
        TRY(pmu_catalog_find(listing->catalog, typed, &event));
        put_event(listing, typed, event);
        return NULL;
    }
    if (!listing->names.count)
        TRY(pmu_catalog_names(listing->catalog, sets, &listing->names));
    bool matched = false;
    vector_for_each (name, &listing->names) {
        if (fnmatch(typed, *name, FNM_CASEFOLD) == 0) {
            put_listed(listing, *name);
            matched = true;
        }
    }
    return matched ? NULL
                   : error_usage("no source matches '%s'; see kerntide sources --all", typed);
}

// Lists the events that are in use and have no row under any of their names, such as a raw code.
static void put_unlisted_held_events(struct listing *listing)
{
    for (unsigned i = 0; i < listing->holders.count; i++) {
        const struct pmu_holder *holder = &listing->holders.items[i];
        if (id_vector_contains(&listing->shown_holders, i))
            continue;
        const struct pmu_event *event = NULL;
        error_destroy(pmu_catalog_find(listing->catalog, holder->event, &event));
        // The holder's profile or event file may be all that defines it.
        struct pmu_encoding encoding = {"raw", holder->type, holder->config};
        struct pmu_event foreign = {.encodings = {&encoding, 1}};
        pmu_event_start_hardware(&foreign, "raw");
        put_event(listing, holder->event, event && is_held_by(event, holder) ? event : &foreign);
    }
}

// Each definition has a row of its own, even where another has its name or takes priority.
static struct error *put_stored(struct listing *listing)
{
    AUTO_VECTOR struct pmu_definitions stored = {0};
    TRY(pmu_definitions_load(&listing->answer->arena, &stored));
    vector_for_each (definition, &stored) {
        const struct pmu_event *event = pmu_catalog_define(listing->catalog, definition);
        put_event(listing, definition->name, event);
    }
    if (!stored.count)
        answer_headline(listing->answer,
                        "No source is stored. Persist=\"true\" in a profile stores one.");
    return NULL;
}

struct error *list_sources(const struct source_query *query, struct answer *answer)
{
    CLEANUP(listing_deinit) struct listing listing = {.answer = answer, .next_id = FIRST_LOCAL_ID};
    TRY(pmu_catalog_create(&query->additions, &listing.catalog));
    pmu_list_holders(&answer->arena, &listing.holders);
    answer_headline(answer, "%s", pmu_catalog_summary(listing.catalog));
    bool only_stored = query->sets == PMU_NAMES_STORED;
    listing.in_detail = query->names.count || only_stored;
    table_blank_row(answer_add_table(answer, "sources"));
    put_event(&listing, NULL, &(struct pmu_event){.has_id = true, .absence = ""});

    vector_for_each (name, &query->names)
        TRY(put_named(&listing, *name, query->sets ?: PMU_NAMES_ALL));
    if (query->names.count)
        return NULL;
    if (only_stored)
        return put_stored(&listing);

    answer_headline(answer, "For what one counts, or why it is unavailable: kerntide sources NAME");
    TRY(pmu_catalog_names(listing.catalog, query->sets ?: PMU_NAMES_COMMON | PMU_NAMES_STORED,
                          &listing.names));
    vector_for_each (name, &listing.names)
        put_listed(&listing, *name);
    put_unlisted_held_events(&listing);
    return NULL;
}
