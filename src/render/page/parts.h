// What the writers of one trace's tables share. Each has a file, and adds its tables once.
#pragma once

#include "analysis/call_tree.h"
#include "render/page/page.h"

struct page_writer {
    struct page *page;
    const struct page_trace *trace;
    const struct model *model;
    const struct selection *selection;
    struct answer *answer; // For warnings.
    struct call_tree tree; // Of every stack that the page has, whether of a sample, wait or event.
    struct stack_merger stacks;
    struct page_table *threads;
    uint32_t *thread_rows; // By the model's id, 1 plus its row once it has one.
};

// The table's name gets the trace's number in front.
struct page_table *writer_add_table(struct page_writer *writer, const char *name,
                                    const char *columns);

static inline uint32_t writer_text(struct page_writer *writer, const char *text)
{
    return page_data_text(&writer->page->data, text);
}

// The row of `threads`. A thread gets one only when the page has something of it.
uint32_t writer_thread(struct page_writer *writer, uint32_t id);

// 0 where there is no stack.
static inline uint32_t writer_node(struct page_writer *writer, uint32_t stack, uint32_t ending)
{
    return stack ? stack_merger_add(&writer->stacks, stack, ending) : 0;
}

// A page counts CPUs from 1, and 0 is for none.
static inline uint64_t page_cpu(uint64_t cpu)
{
    return cpu < SAMPLE_NO_CPU ? cpu + 1 : 0;
}

// Sets the row of `instructions` for each frame that was sampled.
void write_code(struct page_writer *writer, uint32_t *instruction_of_frame);
void write_samples(struct page_writer *writer);
void write_spans(struct page_writer *writer);
void write_events(struct page_writer *writer);
void write_interrupts(struct page_writer *writer);
void write_activity(struct page_writer *writer);
void write_counters(struct page_writer *writer);
void write_probes(struct page_writer *writer);
void write_hardware(struct page_writer *writer);
// After all that has stacks.
void write_calls(struct page_writer *writer);
