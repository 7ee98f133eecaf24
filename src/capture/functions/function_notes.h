// Notes about functions: one note for each cause, however many functions it applies to.
#pragma once

#include "capture/sender.h"

struct function_note {
    const char *lead, *text, *last_name;
    size_t count;
    struct buffer names;
};

// A zeroed list is empty.
struct function_notes VECTOR_OF(struct function_note);

#define NOT_TIMED "is not timed: "

// The note reads "NAME LEADTEXT". None of the three strings is copied.
void function_notes_add(struct function_notes *notes, const char *name, const char *lead,
                        const char *text);
// Sends the notes, and empties the list.
void function_notes_send(struct function_notes *notes, struct sender *sender);
