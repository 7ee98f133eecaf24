// Recognises a binary's code in memory that its file does not back.
//
// To get huge pages, a program copies its text to anonymous memory, a memfd or hugetlbfs, and maps
// that where the text was. The kernel reports this as it does a JIT compiler's memory, which may
// also lie where a library once did. So the binary's other segments must still be around the
// mapping, and its bytes must be the file's. Where the process cannot be read, the first test
// suffices.
//
// The kernel reports a writable mapping before it is filled. Such a mapping is examined again, at
// growing intervals, until its bytes decide.
#pragma once

#include "capture/mapped_files.h"
#include "capture/message.h"

struct moved_text;

// Called when `range` of the process in `origin` holds other code than was last reported.
typedef void code_handler(void *context, struct message origin, struct address_range range,
                          struct placed_file placed);

struct moved_text *moved_text_create(struct mapped_files *files, code_handler *handler,
                                     void *context);
void moved_text_destroy(struct moved_text *moved);

// Call this for each executable mapping, once it has been reported as `file`, which may be NULL.
// `existing` says that it was made before the recording.
void moved_text_examine(struct moved_text *moved, struct message origin,
                        const struct executable_mapping *mapping, const struct mapped_file *file,
                        bool existing);
// The process has ended, or runs another program.
void moved_text_forget(struct moved_text *moved, uint32_t pid);

void moved_text_poll(struct moved_text *moved, uint64_t clock_ns);
// Call this just before samples are read, because text that has been copied into place may have run
// at once.
void moved_text_look_ahead(struct moved_text *moved);
// Returns when the next poll is due, or UINT64_MAX.
uint64_t moved_text_deadline_ns(const struct moved_text *moved);
