// Lays out one picture of `top` for the terminal's size. All text is escaped here.
#pragma once

#include "cli/top/listing.h"

struct picture {
    const struct text_vector *headlines; // The target, and then the figures of the window.
    const struct text_vector *warnings;
    const char *title;
    bool is_paused;
    // The body is paragraphs if there are any, and otherwise the listing.
    const struct text_vector *paragraphs;
    const struct listing *listing;
    const char *message;     // For the last line, in place of the keys. It may be NULL.
    const char *const *keys; // The most needed first, followed by NULL.
};

// Moves `position` as needed to keep the selection in sight, or for paragraphs, to keep the screen
// full. Returns how many rows the body has room for.
size_t draw_picture(const struct picture *picture, struct position *position);
