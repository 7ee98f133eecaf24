#include "capture/functions/function_notes.h"

#include "base/text.h"

#define MAX_NAMED 5

void function_notes_add(struct function_notes *notes, const char *name, const char *lead,
                        const char *text)
{
    size_t i = 0;
    while (i < notes->count && !text_equal(notes->items[i].text, text))
        i++;
    struct function_note *note = vector_slot(notes, i);
    // Overloads, and the variants that the loader chooses from, come one after another.
    if (note->count && text_equal(note->last_name, name))
        return;
    note->last_name = name;
    note->lead = lead;
    note->text = text;
    if (note->count++ < MAX_NAMED)
        buffer_printf(&note->names, "%s%s", note->names.count ? ", " : "", name);
}

void function_notes_send(struct function_notes *notes, struct sender *sender)
{
    vector_for_each (note, notes) {
        if (note->count > MAX_NAMED)
            buffer_printf(&note->names, " and %zu more", note->count - MAX_NAMED);
        send_note(sender, "%s%s %s%s", note->count > 1 ? "each of " : "", buffer_text(&note->names),
                  note->lead, note->text);
        vector_deinit(&note->names);
    }
    vector_deinit(notes);
}
