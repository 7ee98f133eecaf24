#include "analysis/events/listing.h"

#include <stdio.h>

#include "analysis/events/tally.h"
#include "base/memory.h"
#include "base/quote.h"
#include "base/text.h"

enum {
    KEY_CPU = 1,
    KEY_THREAD,
    KEY_TYPE,
    KEY_STACK
};

static const struct column all_columns[] = {
    [LISTED_TIME] = {"time_ns", COLUMN_COUNT},
    [LISTED_CPU] = {"cpu", COLUMN_ID, .key = KEY_CPU},
    [LISTED_PID] = {"pid", COLUMN_ID, .key = KEY_THREAD},
    [LISTED_TID] = {"tid", COLUMN_ID, .key = KEY_THREAD},
    [LISTED_PROCESS] = {"process", COLUMN_TEXT, .key = KEY_THREAD},
    [LISTED_THREAD] = {"thread", COLUMN_TEXT, .key = KEY_THREAD},
    [LISTED_PROVIDER] = {"provider", COLUMN_TEXT, .key = KEY_TYPE},
    [LISTED_EVENT] = {"event", COLUMN_TEXT, .key = KEY_TYPE},
    [LISTED_LEVEL] = {"level", COLUMN_ID, .key = KEY_TYPE},
    [LISTED_KEYWORDS] = {"keywords", COLUMN_ADDRESS, .key = KEY_TYPE},
    [LISTED_FIELDS] = {"fields", COLUMN_JSON, COLUMN_APPENDS},
    [LISTED_OPCODE] = {"opcode", COLUMN_TEXT, COLUMN_OPTIONAL, .key = KEY_TYPE},
    [LISTED_DURATION] = {DURATION_FIELD, COLUMN_COUNT, COLUMN_OPTIONAL},
    [LISTED_STACK] = {"stack", COLUMN_TEXT, COLUMN_OPTIONAL, .key = KEY_STACK},
};

const char *field_column_name(const char *field, struct arena *arena)
{
    for (size_t i = 0; i < ARRAY_COUNT(all_columns); i++)
        if (text_equal(field, all_columns[i].name))
            return arena_format(arena, "fields.%s", field);
    return field;
}

static enum row_step next(struct row_cursor *rows)
{
    struct event_listing *listing = (struct event_listing *)rows;
    struct event_feed *feed = listing->feed;
    enum feed_step step = listing->step(listing->context);
    if (step == FEED_END)
        return ROW_END;
    if (step == FEED_WAITING) {
        listing->generation += UINT64_C(1) << 32;
        return ROW_PAUSE;
    }
    const struct stream_event *event = listing->event =
        step == FEED_EVENT ? feed->event : loss_as_event(&feed->loss, &listing->loss);
    // A duration that is one of the fields is not shown twice, unless it is asked for by name.
    bool has_duration = step == FEED_EVENT && (event->type->opcode || listing->wants_duration) &&
                        event_feed_duration(feed, &listing->latest_duration_ns);
    listing->duration_ns = has_duration ? &listing->latest_duration_ns : NULL;

    rows->keys[KEY_CPU] = (uint64_t)event->context.cpu + 1;
    rows->keys[KEY_THREAD] = listing->generation + event->context.thread + 1;
    rows->keys[KEY_TYPE] = event_kind_of(event) + 1;
    rows->keys[KEY_STACK] =
        2 * (uint64_t)event->context.stack + 1 + (event->context.ending == STACK_COMPLETE);
    return ROW_READY;
}

const struct stack_frames *event_listing_frames(struct event_listing *listing)
{
    const struct event_context *context = &listing->event->context;
    if (!context->stack || listing->options->no_stacks)
        return NULL;
    uint64_t limit = listing->options->max_frames;
    size_t count = model_list_inner_frames(listing->feed->model, context->stack, context->ending,
                                           limit ?: UINT64_MAX, &listing->frames);
    if (limit && count > limit) {
        char *name = listing->omission;
        snprintf(name, sizeof(listing->omission), "[%s more: see --max-frames]",
                 format_count(count - limit).text);
        listing->frames.count = (size_t)limit;
        vector_push(&listing->frames, {name, name});
    }
    return &listing->frames;
}

// An array from the innermost function, or folded from the root.
static struct cell stack_cell(struct event_listing *listing)
{
    const struct stack_frames *frames = event_listing_frames(listing);
    struct buffer *text = &listing->text;
    for (size_t i = 0; frames && i < frames->count; i++) {
        if (listing->shape == LISTING_NESTED) {
            vector_push(text, i ? ',' : '[');
            escape_for_json(text, text_bytes(frames->items[i].function));
            buffer_append_text(text, i + 1 < frames->count ? "" : "]");
        } else {
            buffer_append_text(text, i ? ";" : "");
            buffer_append_text(text, frames->items[frames->count - 1 - i].function);
        }
    }
    return cell_if(frames, sized_cell(COLUMN_TEXT, text->items, text->count));
}

static struct cell field_cell(struct event_listing *listing, size_t wanted)
{
    const struct stream_event *event = listing->event;
    int index = field_lister_list(&listing->fields, event)[wanted].index;
    if (index < 0)
        return cell_if(index == FIELD_OF_DURATION && listing->duration_ns,
                       unsigned_cell(listing->latest_duration_ns));
    const struct event_field *field = &event->type->fields[index];
    append_bare_value(&listing->text, field, event->values[index]);
    // A number is typed as JSON, so that CSV does not escape its minus sign as a formula.
    return sized_cell(field_is_variable(field) ? COLUMN_TEXT : COLUMN_JSON, listing->text.items,
                      listing->text.count);
}

__attribute__((noinline)) static struct cell other_cell(struct event_listing *listing,
                                                        size_t column)
{
    const struct stream_event *event = listing->event;
    struct thread_names thread = model_thread_names(listing->feed->model, event->context.thread);
    listing->text.count = 0;
    switch (listing->meanings.items[column]) {
    case LISTED_CPU:
        return cell_if(event->context.cpu != EVENT_NO_CPU, unsigned_cell(event->context.cpu));
    case LISTED_PID:
        return cell_if(thread.is_known, unsigned_cell(thread.pid));
    case LISTED_TID:
        return cell_if(thread.is_known, unsigned_cell(thread.tid));
    case LISTED_PROCESS:
        return text_cell(thread.process);
    case LISTED_THREAD:
        return text_cell(thread.thread);
    case LISTED_PROVIDER:
        return text_cell(event->type->provider);
    case LISTED_EVENT:
        return text_cell(event->type->name);
    case LISTED_LEVEL:
        return unsigned_cell(event->type->level);
    case LISTED_KEYWORDS:
        return unsigned_cell(event->type->keywords);
    case LISTED_FIELDS:
        append_fields(&listing->text, &listing->fields, event, listing->duration_ns);
        return sized_cell(COLUMN_JSON, listing->text.items, listing->text.count);
    case LISTED_OPCODE:
        return text_cell(opcode_name(event->type->opcode));
    case LISTED_STACK:
        return stack_cell(listing);
    default:
        return field_cell(listing, listing->meanings.items[column] - LISTED_FIELD);
    }
}

// Time and duration are read for every row, and the other columns only when a key changes.
static struct cell cell(struct row_cursor *rows, size_t column)
{
    struct event_listing *listing = (struct event_listing *)rows;
    unsigned meaning = listing->meanings.items[column];
    if (meaning == LISTED_TIME)
        return unsigned_cell(listing->event->context.time_ns);
    if (meaning == LISTED_DURATION)
        return (struct cell){listing->duration_ns != NULL, COLUMN_COUNT,
                             .integer = listing->latest_duration_ns};
    return other_cell(listing, column);
}

static void append_json(struct row_cursor *rows, size_t column, bool for_csv, struct buffer *out)
{
    struct event_listing *listing = (struct event_listing *)rows;
    append_fields(out, for_csv ? &listing->csv_fields : &listing->fields, listing->event,
                  listing->duration_ns);
}

static void destroy(struct row_cursor *rows)
{
    struct event_listing *listing = (struct event_listing *)rows;
    vector_deinit(&listing->meanings);
    vector_deinit(&listing->columns);
    field_lister_deinit(&listing->fields);
    field_lister_deinit(&listing->csv_fields);
    vector_deinit(&listing->frames);
    vector_deinit(&listing->text);
    free(listing);
}

static void add_column(struct event_listing *listing, unsigned meaning, struct column column)
{
    vector_push(&listing->meanings, meaning);
    vector_push(&listing->columns, column);
}

struct event_listing *event_listing_create(const struct listing_options *options,
                                           enum listing_shape shape, struct event_feed *feed,
                                           listing_step *step, void *context)
{
    const unsigned details =
        1 << LISTED_PROCESS | 1 << LISTED_THREAD | 1 << LISTED_LEVEL | 1 << LISTED_KEYWORDS;
    const struct text_vector *wanted = &options->fields;
    struct event_listing *listing = allocate(1, sizeof(*listing));
    *listing = (struct event_listing){{0},
                                      options,
                                      shape,
                                      feed,
                                      step,
                                      context,
                                      .fields = {VALUE_JSON, wanted},
                                      {VALUE_JSON, wanted, true}};
    vector_for_each (name, wanted)
        listing->wants_duration |= text_equal(*name, DURATION_FIELD);
    for (unsigned meaning = 0; meaning < LISTED_FIELD; meaning++) {
        if (meaning == LISTED_FIELDS && shape == LISTING_FLAT && wanted->count) {
            for (unsigned i = 0; i < wanted->count; i++)
                add_column(
                    listing, LISTED_FIELD + i,
                    (struct column){field_column_name(wanted->items[i], &listing->fields.arena),
                                    COLUMN_ANY});
        } else if (meaning == LISTED_FIELDS ? shape != LISTING_BARE
                                            : options->with_details || !(details >> meaning & 1)) {
            add_column(listing, meaning, all_columns[meaning]);
        }
    }
    if (shape == LISTING_NESTED) {
        vector_last(&listing->columns)->type = COLUMN_JSON;
        // Drop the stack column if no row can have a stack.
        listing->columns.count -=
            options->no_stacks || (!feed->model->is_live && feed->model->stacks.count <= 1);
    }
    listing->rows =
        (struct row_cursor){listing->columns.items,    listing->columns.count, next, cell, destroy,
                            .append_json = append_json};
    return listing;
}
