// What is to be said of some functions, in one note for each cause however many they are.
#pragma once

#include "capture/sender.h"

struct function_note {
    const char *lead, *text, *last_name;
    size_t count;
    struct buffer names;
};

// A zeroed one is empty.
struct function_notes VECTOR_OF(struct function_note);

#define NOT_TIMED "is not timed: "

// It reads "NAME LEADTEXT". None of the three is copied.
void function_notes_add(struct function_notes *notes, const char *name, const char *lead,
                        const char *text);
// Leaves it empty.
void function_notes_send(struct function_notes *notes, struct sender *sender);
