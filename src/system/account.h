// A user to run a command as.
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"

// Stands for the user who ran sudo.
#define ACCOUNT_OF_SUDO_USER "--"

// A zeroed account means the current user.
struct account {
    uid_t uid;
    gid_t gid;
    VECTOR(gid_t) groups;
    char *name, *home, *shell;
};

// `user` is a name or a number. Fails unless this process may become that user.
MUST_CHECK struct error *account_init(struct account *account, const char *user);
void account_deinit(struct account *account);

// Permanently takes on the account's ids, groups and environment variables. Returns an errno.
int account_become(const struct account *account);
