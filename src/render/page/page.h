// The viewer's page: one HTML file with its script, its style, the engine, and one or more traces.
#pragma once

#include <stdio.h>

#include "annotate/source_text.h"
#include "render/page/blocks.h"
#include "select/selection.h"

// A zeroed page is empty.
struct page {
    struct page_blocks blocks;
    struct buffer traces, comparison; // The manifest's JSON for each.
    struct buffer title;
    struct buffer plain_text; // For a reader whose browser runs no scripts.
    uint64_t source_lines;
};

struct page_trace {
    const char *path;
    struct model *model;
    struct selection *selection; // Unfiltered: a part of a trace comes as an extract.
    bool is_extracted; // The extract was made for the page, and is not the file at `path`.
    bool is_new;       // In a comparison, the trace is on the new side.
    bool with_arguments;
    struct symbol_search *search;
    const struct source_access *sources; // If NULL, only sources embedded in the trace are used.
};

void page_deinit(struct page *page);

// The trace is not needed afterwards. `warnings` gets a copy of what the page warns of.
void page_add_trace(struct page *page, const struct page_trace *trace, struct answer *warnings);
void page_add_comparison(struct page *page, struct answer *comparison);
uint64_t page_size_without_data(void);
// Nothing can be added after this. Returns about how many bytes the file will have.
uint64_t page_finish(struct page *page);

void render_page(const struct page *page, FILE *out);
