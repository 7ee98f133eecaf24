// Takes out of a model what a page, export or workbook must not reveal.
//
// The selection chooses the rows, and the names of code are written only where rows refer to them.
// This module handles what belongs to no row: the target, notes, counters, and the threads that a
// selected row mentions.
#pragma once

#include "select/selection.h"

// A note is free text, so there is no telling whom it names.
#define NOTES_WITHHELD                                                                             \
    "the recording's notes are withheld, as they may name what the filters leave out; kerntide "   \
    "info shows them"

// `selection` is of `model`, and stays valid.
void withhold_from_model(struct model *model, const struct selection *selection,
                         bool with_arguments);
// Hides unselected threads in a live model's coming events. Call it whenever the model may have new
// threads, and call `withhold_from_model` after the last event.
void withhold_from_live_model(struct model *model, const struct selection *selection);
