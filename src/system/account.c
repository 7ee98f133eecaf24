#include "system/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/sudo.h"

static const struct passwd *look_up(const char *user)
{
    uid_t uid;
    if (text_equal(user, ACCOUNT_OF_SUDO_USER))
        return sudo_find_user(&uid, &(gid_t){0}) ? getpwuid(uid) : NULL;
    return getpwnam(user) ?: parse_user_id(user, &uid) ? getpwuid(uid) : NULL;
}

struct error *account_init(struct account *account, const char *user)
{
    const struct passwd *entry = look_up(user);
    if (!entry && text_equal(user, ACCOUNT_OF_SUDO_USER))
        return error_usage("--user alone means the user who ran sudo, and none is known; give a "
                           "name, as in --user nobody");
    if (!entry)
        return error_usage("--user: there is no user '%s'; getent passwd lists them", user);
    if (geteuid() && entry->pw_uid == geteuid())
        return NULL;
    if (geteuid())
        return error_failure("only root can run a command as %s; run with sudo", entry->pw_name);
    *account = (struct account){entry->pw_uid, entry->pw_gid, .name = text_copy(entry->pw_name),
                                .home = text_copy(entry->pw_dir),
                                .shell = text_copy(*entry->pw_shell ? entry->pw_shell : "/bin/sh")};
    int count = 1;
    do
        vector_reserve(&account->groups, (size_t)count);
    while (getgrouplist(account->name, account->gid, account->groups.items, &count) < 0);
    account->groups.count = (size_t)count;
    return NULL;
}

void account_deinit(struct account *account)
{
    vector_deinit(&account->groups);
    free(account->name);
    free(account->home);
    free(account->shell);
}

int account_become(const struct account *account)
{
    if (!account->name)
        return 0;
    static const char *const of_root[] = {"SUDO_COMMAND", "SUDO_USER", "SUDO_UID",       "SUDO_GID",
                                          "SUDO_HOME",    "MAIL",      "XDG_RUNTIME_DIR"};
    for (size_t i = 0; i < ARRAY_COUNT(of_root); i++)
        unsetenv(of_root[i]);
    bool failed = setenv("USER", account->name, true) || setenv("LOGNAME", account->name, true) ||
                  setenv("HOME", account->home, true) || setenv("SHELL", account->shell, true) ||
                  setgroups(account->groups.count, account->groups.items) ||
                  setresgid(account->gid, account->gid, account->gid) ||
                  setresuid(account->uid, account->uid, account->uid);
    return failed ? errno : 0;
}
