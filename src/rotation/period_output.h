// Writes a period's bytes to disk as they come, and buffers them in memory while the disk is full.
// Any prefix of a trace is valid, so a write may stop anywhere and resume later.
#pragma once

#include <aio.h>

#include "trace_file/output_file.h"
#include "trace_writer/writer.h"

// An output must not be moved once initialised.
struct period_output {
    char *path;
    struct output_file file; // Has no descriptor until the first bytes have been written.
    struct buffer backlog;
    uint64_t size; // Includes the backlog.
    uint64_t synced_size;
    struct aiocb sync;
    bool is_syncing;
};

// Creates the folder, for its owner alone, unless it exists. `folder` ends in a slash.
MUST_CHECK struct error *period_folder_create(const char *folder);

// Takes over `path`.
void period_output_init(struct period_output *output, char *path);
// Waits for the disk, if a sync is under way.
void period_output_deinit(struct period_output *output);

// A `chunk_observer`, which adds to the backlog of the output that is its context.
void period_output_add(void *context, const struct chunk_header *header, const void *stored);
// Writes as much of the backlog as possible. On the first call, the backlog must hold a chunk. A
// deleted file is restored, as the rest of its period would otherwise be lost. Returns an errno.
int period_output_write(struct period_output *output);
// Starts a sync in the background, so that what was written also outlasts a crash of the kernel.
void period_output_sync(struct period_output *output);
bool period_output_is_syncing(struct period_output *output);
// The file's name now, which a user may have changed. The caller frees it.
char *period_output_find_path(const struct period_output *output);
