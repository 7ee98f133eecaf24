#include "cli/events/listing.h"

#include <errno.h>

#include "base/text.h"
#include "os/file.h"
#include "render/render.h"

struct error *event_listing_open(struct event_listing *listing, const struct output *output,
                                 const struct listing_options *options, struct answer *answer)
{
    enum line_format format = output->format == FORMAT_TEXT  ? LINES_TEXT
                              : output->format == FORMAT_CSV ? LINES_CSV
                                                             : LINES_JSON;
    *listing = (struct event_listing){output, NULL, {format, options}, {options, answer}};
    if (output->format == FORMAT_XLSX)
        return NULL;
    event_lines_add_heading(&listing->lines);
    if (output->format == FORMAT_JSON)
        buffer_append_text(&listing->lines.out, "{\"tables\": {\n  \"events\": [");
    return output_open(output, &listing->file);
}

void event_listing_deinit(struct event_listing *listing)
{
    if (listing->file && listing->file != stdout)
        fclose(listing->file);
    event_lines_deinit(&listing->lines);
    event_sheet_deinit(&listing->sheet);
}

bool event_listing_flush(struct event_listing *listing)
{
    struct buffer *out = &listing->lines.out;
    if (listing->file && !listing->failure)
        listing->failure = file_write_all(fileno(listing->file), out->items, out->count);
    out->count = 0;
    return !listing->failure;
}

static void start_row(struct event_listing *listing)
{
    if (listing->output->format == FORMAT_JSON)
        buffer_append_text(&listing->lines.out, listing->rows ? ",\n    " : "\n    ");
    listing->rows++;
}

static bool end_row(struct event_listing *listing)
{
    if (listing->output->format != FORMAT_JSON)
        vector_push(&listing->lines.out, '\n');
    return listing->lines.out.count < LISTING_FLUSH_SIZE || event_listing_flush(listing);
}

static bool add_to_sheet(struct event_listing *listing, const struct event_entry *entry)
{
    return ++listing->rows <= MAX_SHEET_EVENTS && event_sheet_add(&listing->sheet, entry);
}

bool event_listing_add(struct event_listing *listing, const struct event_entry *entry)
{
    if (!listing->file)
        return add_to_sheet(listing, entry);
    start_row(listing);
    event_lines_add(&listing->lines, entry);
    return end_row(listing);
}

bool event_listing_add_loss(struct event_listing *listing, const struct trace_incident *loss,
                            const struct thread_names *thread)
{
    if (!listing->file) {
        struct loss_event room;
        return add_to_sheet(listing, &(struct event_entry){loss_as_event(loss, &room), thread});
    }
    start_row(listing);
    event_lines_add_loss(&listing->lines, loss, thread);
    return end_row(listing);
}

struct error *event_listing_close(struct event_listing *listing)
{
    const struct answer *answer = listing->sheet.answer;
    if (!listing->file) {
        if (listing->rows > MAX_SHEET_EVENTS)
            return error_failure(
                "there are more events than the %s that a sheet holds; choose some "
                "with --from, --to, --event or --top, or use --format csv",
                format_count(MAX_SHEET_EVENTS).text);
        event_sheet_finish(&listing->sheet);
        return output_answer(listing->output, answer);
    }
    bool is_json = listing->output->format == FORMAT_JSON;
    if (is_json)
        buffer_append_text(&listing->lines.out, listing->rows ? "\n  ]" : "]");
    if (!event_listing_flush(listing))
        return listing->failure == EPIPE ? NULL : output_failure(listing->output, listing->failure);
    if (is_json)
        render_json_ending(answer, listing->file);
    TRY(output_close(listing->output, take_pointer(listing->file)));
    output_warnings(answer);
    return NULL;
}
