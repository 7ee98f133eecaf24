// Writing as root for the user who ran sudo, in folders that this user or others can change.
//
// Without sudo, nothing here has any effect.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// False unless this is root, run by another user through sudo.
bool sudo_find_user(uid_t *ret_uid, gid_t *ret_gid);
bool sudo_is_active(void);
// Whether that user owns the file.
bool sudo_user_owns(int fd);
// Gives the file to that user. Use it only on a file that we have just created.
void sudo_give_to_user(int fd);

// A path whose folder stays the same, whatever is renamed or replaced on the way to it. Its last
// name may still be a symbolic link. A zeroed struct is empty.
struct pinned_path {
    char *path;    // For system calls, not for messages.
    int folder_fd; // -1 without sudo.
};

// Returns an errno, which is ELOOP for a symbolic link on the way that is not the system's own: one
// of root's, in a folder that only root can change.
int pinned_path_init(struct pinned_path *pinned, const char *path);
void pinned_path_deinit(struct pinned_path *pinned);
// Another name in the same folder.
char *pinned_path_beside(const struct pinned_path *pinned, const char *name);

// The message for pinned_path_init's ELOOP.
#define SUDO_LINK_PROBLEM "it leads through a symbolic link, which is not followed under sudo"
