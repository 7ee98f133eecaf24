// The viewer's page: one HTML file with its script, its style, and the data of one or more traces.
#pragma once

#include <stdio.h>

#include "annotate/listing.h"
#include "annotate/source_text.h"
#include "render/page/columns.h"

// A zeroed one is empty.
struct page {
    struct page_data data;
    size_t trace_count;
    struct page_table *traces;
    struct buffer title;
    struct buffer plain_text; // For a reader whose browser runs no scripts.
    uint64_t source_lines;
};

struct page_trace {
    const char *path;
    const struct selection *selection; // With no filter: a part of a trace comes as an extract.
    bool is_new;                       // In a comparison, it is on the new side.
    struct symbol_search *search;
    const struct source_access *sources; // If it is NULL, only those in the trace are taken.
};

void page_deinit(struct page *page);

// The trace is not needed afterwards. `warnings` gets a copy of what the page warns of.
void page_add_trace(struct page *page, const struct page_trace *trace, struct answer *warnings);
void page_add_comparison(struct page *page, const struct answer *comparison);
uint64_t page_size_without_data(void);
// Nothing can be added after this. Returns about how many bytes the file will have.
uint64_t page_finish(struct page *page);

void render_page(const struct page *page, FILE *out);
