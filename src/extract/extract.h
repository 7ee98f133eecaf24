// Writes a selection as a trace of its own. model/extract.h is the reader's side.
//
// The selected rows are gone through twice: first to find the definitions that they refer to, and
// then to be written. Only those definitions are written, with new ids in their old order. So the
// extract has no name that only other rows refer to, and memory does not grow with the events.
#pragma once

#include "select/selection.h"
#include "trace_writer/writer.h"

// Those that the model must have loaded before the selection is made.
#define EXTRACTED_PARTS (MODEL_WHOLE & ~MODEL_EVENT_COUNT)

struct extract_totals {
    uint64_t samples, events;
    uint64_t rows; // Of every kind that a filter selects.
};

enum extract_option {
    EXTRACT_ARGUMENTS = 1 << 0, // Commands keep their arguments.
    // It has no machine code or source text, as a page has listings in their place. It has every
    // module and function, so that it tells namesakes apart as those listings do. It lacks what no
    // view shows: control groups, where modules lie, and the files and lines of callers.
    EXTRACT_FOR_PAGE = 1 << 1,
};

// `selection` is of `model`, which is left as analysis/withhold leaves it. The trace gets sealed.
struct extract_totals extract_write(struct model *model, struct selection *selection,
                                    unsigned options, struct trace_writer *writer);
