// The steps of loading a model.
#pragma once

#include "model/model.h"

// Fewer rows than this load in a few milliseconds, so they are never skipped.
#define MIN_UNLOADED_ROWS 100000

// These return false for an invalid row. An interval's thread and handler are not checked.
bool model_pmc_add_source(struct model *model, const struct trace_pmc_source *row);
bool model_pmc_add_event(struct model *model, const struct trace_pmc_event *row);
bool model_pmc_add_interval(struct model *model, const struct trace_pmc_interval *row);

// Adds a chunk's rows to the model. An id that is used but not defined gets a placeholder.
void model_read_chunk(struct model *model, struct trace_chunk *chunk);
// Tells base/progress.h how far into the file `chunk` is.
void model_report_progress(const struct model *model, const char *task,
                           const struct trace_chunk *chunk);
// The part that a table belongs to, or 0 for one that is always loaded.
unsigned model_part_of(uint32_t table);
// Goes through the chunks that have arrived. Loads those of the wanted parts, and lists the others
// in `event_chunks` and `row_chunks` for later.
void model_read_arrived(struct model *model);

// Decodes the first of `row_chunks`, from `*next` on, that is of `table`. False if there is none.
bool model_stream_chunk(const struct model *model, uint32_t table, size_t *next,
                        trace_row_handler *handler, void *context);

// Gives placeholder names to undefined entries, and points missing references at placeholders.
void model_fill_placeholders(struct model *model);
// Disambiguates modules and functions that share a name. Call once all definitions are read.
void model_tell_names_apart(struct model *model);
void model_name_unnamed(struct model *model, struct model_function *function);
// Recomputes the samples' leaf frames and their sources' totals, after the samples have changed.
void model_digest_samples(struct model *model);
// Computes what is derived from the rows of `parts`, once those have been read.
void model_finish_parts(struct model *model, unsigned parts);
