// Puts a new trace in place without ever losing the one that was there.
//
// The trace is created without a name, or where the filesystem needs one under a temporary name,
// and takes its real one only when the caller knows that there is something to keep. It is private
// to its owner, who under sudo is the invoking user.
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "os/sudo.h"
#include "trace_file/name_claim.h"

struct output_file {
    int fd;
    const char *path;
    char *temporary_path; // NULL once the file has its real name.
    bool is_nameless; // The temporary path is only a pattern, and a killed process leaves nothing.
    bool is_published;
    struct pinned_path pinned;
    struct name_claim claim;
};

// The permissions that a result may not have, whatever the umask or an older file allows.
struct output_limit {
    mode_t denied;
    gid_t group; // If any are denied, so are those of every other group.
};

#define OUTPUT_FILE_NONE ((struct output_file){.fd = -1})

// A device, a pipe or a name such as /dev/stdout is written to directly. Any other symbolic link is
// replaced, not followed. The name is this file's until it is closed; if it is another's, the
// error's number is EBUSY.
MUST_CHECK struct error *output_file_init(struct output_file *file, const char *path);
// For a name that is still to be chosen, in the directory of `path`.
MUST_CHECK struct error *output_file_init_beside(struct output_file *file, const char *path);
// Closes the file, and removes it if it was never published.
void output_file_deinit(struct output_file *file);
// Fills `file` with the contents of the regular file `fd`, by a link where that is possible.
MUST_CHECK struct error *output_file_link(struct output_file *file, int fd);
// Like the function above, but always copies the bytes.
MUST_CHECK struct error *output_file_copy(struct output_file *file, int fd);
// Gives the file its name. An earlier file of that name is kept as PATH.old.
MUST_CHECK struct error *output_file_publish(struct output_file *file);
// Puts a published file back, if it has been removed, moved or replaced since. Its descriptor may
// change.
MUST_CHECK struct error *output_file_restore(struct output_file *file, bool *ret_was_gone);
// Gives the file the name `path`, which must be in the same folder and outlive `file`. If the name
// is taken, the error's number is EEXIST.
MUST_CHECK struct error *output_file_publish_new(struct output_file *file, const char *path);

// For a result that is no trace: opens `path` as the shell's > does. Under sudo, a symbolic link or
// another user's file is replaced instead, and what is created is the invoking user's.
MUST_CHECK struct error *output_open_in_place(const char *path, struct output_limit limit,
                                              int *ret_fd);
// Whether that would work. Nothing is changed.
MUST_CHECK struct error *output_check_in_place(const char *path);
// Starts a file for `output_replace`. Its descriptor is -1 where nothing can be replaced: for a
// pipe or a device, or in a folder that may not be changed.
MUST_CHECK struct error *output_replacement_init(struct output_file *file, const char *path);
// Has the same effect as writing the file's contents in place, but in one step, so that a failure
// leaves the earlier file. Does not replace a mount point, or another user's file in a sticky
// folder.
MUST_CHECK struct error *output_replace(struct output_file *file, struct output_limit limit,
                                        bool *ret_replaced);
