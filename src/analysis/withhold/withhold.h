// Takes out of a model what a page, export or workbook must not reveal.
//
// Rows are chosen by the selection, and the names of code are written only as rows refer to them.
// This deals with the rest, which belongs to no row: the target, notes, counters, and the threads
// that a selected row mentions.
#pragma once

#include "select/selection.h"

// A note is free text, so there is no telling whom it names.
#define NOTES_WITHHELD                                                                             \
    "the recording's notes are withheld, as they may name what the filters leave out; kerntide "   \
    "info shows them"

// `selection` is of `model`, and stays valid.
void withhold_from_model(struct model *model, const struct selection *selection,
                         bool with_arguments);
// For a live model, whenever it may have new threads: hides the others in the events to come. The
// rest is left to `withhold_from_model`, once they have all come.
void withhold_from_live_model(struct model *model, const struct selection *selection);
