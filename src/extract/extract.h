// Writes a selection as a trace of its own. model/extract.h is the reader's side.
//
// The selected rows are gone through twice: first to find the definitions that they refer to, and
// then to be written. Only those definitions are written, with new ids in their old order. So the
// extract has no name that only other rows refer to, and memory does not grow with the events.
#pragma once

#include "select/selection.h"
#include "trace_writer/writer.h"

// The parts of the model to load before making the selection.
#define EXTRACTED_PARTS (MODEL_WHOLE & ~MODEL_EVENT_COUNT)

struct extract_totals {
    uint64_t samples, events;
    uint64_t rows; // Of every kind that a filter selects.
};

enum extract_option {
    EXTRACT_ARGUMENTS = 1 << 0, // Commands keep their arguments.
    // An extract for an HTML page has listings in place of machine code and source text. It keeps
    // every module and function, so that equal names are disambiguated as in those listings. It
    // drops what no view shows: control groups, modules' paths, and the files and lines of callers.
    EXTRACT_FOR_PAGE = 1 << 1,
};

// Writes `selection` and seals the trace. `model` is the selection's, and analysis/withhold
// modifies it.
struct extract_totals extract_write(struct model *model, struct selection *selection,
                                    unsigned options, struct trace_writer *writer);
