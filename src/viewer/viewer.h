// The engine's interface to the page. Its WebAssembly exports only these functions and malloc.
//
// A question is a list of words: its name, and then the name and the value of each option. The
// filters are the command line's own, so the page can show the command that gives the same figures.
// viewer/README.md lists the questions.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct viewer;

struct viewer *viewer_create(void);
void viewer_destroy(struct viewer *viewer);

// Takes over `bytes`, which are from malloc and have plain chunks. Traces are numbered from 0, and
// each is loaded when it is first asked about.
void viewer_add_trace(struct viewer *viewer, uint8_t *bytes, size_t size);

// `words` is a sequence of NUL-terminated strings from malloc, which the viewer frees. The answer
// has the layout of viewer/packed_answer.h, and is valid until the next call.
const double *viewer_ask(struct viewer *viewer, char *words, size_t size);
