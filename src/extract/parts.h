// What the steps of extraction share.
#pragma once

#include "extract/extract.h"

// The tables whose rows get new ids. Sources keep theirs.
enum definition {
    DEFINED_PROCESS,
    DEFINED_THREAD,
    DEFINED_MODULE,
    DEFINED_FUNCTION,
    DEFINED_FRAME,
    DEFINED_STACK,
    DEFINED_FILE,
    DEFINED_HANDLER,
    DEFINED_COUNTER,
    DEFINED_EVENT_TYPE, // The model's, and after them those of `context_type_id`.
    DEFINITION_COUNT,
};

struct extractor {
    const struct model *model;
    const struct selection *selection;
    struct trace_writer *writer; // NULL in the first pass.
    // By the model's id: 0 if nothing refers to it; otherwise 1 in the first pass, then its new id.
    struct id_vector ids[DEFINITION_COUNT];
    VECTOR(bool) named_threads; // By the model's id: whether a selected row refers to the thread.
    bool stores_spans, is_for_page;
    struct extract_totals totals;
};

// The id that a row must have in place of the model's.
static inline uint32_t refer_to(struct extractor *extractor, enum definition table, uint64_t id)
{
    unsigned *own = &extractor->ids[table].items[id];
    return *own = *own ?: id != 0;
}

static inline uint32_t refer_to_thread(struct extractor *extractor, uint64_t id)
{
    extractor->named_threads.items[id] = true;
    return refer_to(extractor, DEFINED_THREAD, id);
}

// The type that stands for a left-out start or stop, in the activities that end with `stop_type`.
static inline uint64_t context_type_id(const struct model *model, uint64_t stop_type,
                                       enum event_opcode opcode)
{
    return model->event_types.by_id.count * opcode + stop_type;
}

// Does nothing in the first pass.
static inline void extract_row(struct extractor *extractor, enum trace_table table, const void *row)
{
    if (extractor->writer)
        trace_write(extractor->writer, table, row);
}

// These three functions run in both passes.
void extract_rows(struct extractor *extractor);
void extract_events(struct extractor *extractor);
void extract_code(struct extractor *extractor);

// Before the first pass.
void start_definitions(struct extractor *extractor);
// Between the passes: adds what the definitions refer to in turn, and gives the new ids.
void number_definitions(struct extractor *extractor);
void write_definitions(struct extractor *extractor);
