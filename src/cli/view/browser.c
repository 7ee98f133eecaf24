#include "cli/view/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/inotify.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/numbers.h"
#include "base/text.h"
#include "base/vector.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/stop_signals.h"

#define LOOK_INTERVAL_MS 20
#define LONGEST_WAIT_NS (20 * NS_PER_SECOND)
// A browser may open a file more than once.
#define QUIET_NS NS_PER_SECOND
#define DESKTOP_OPENER "xdg-open"

struct opener {
    const char *program;
    pid_t pid; // 0 once the process has exited.
    int watch_fd;
};

static bool was_opened(int watch_fd)
{
    char events[4096];
    return poll(&(struct pollfd){watch_fd, POLLIN}, 1, LOOK_INTERVAL_MS) > 0 &&
           read(watch_fd, events, sizeof(events)) > 0;
}

// An opener may exit before the browser has read the page, or be a browser and run for hours. So
// the file is watched. Whoever has it open can read on after it is removed.
static struct error *wait_until_read(struct opener opener)
{
    // The desktop's opener reads the file too, to learn its type.
    bool sniffs = text_equal(path_base_name(opener.program), DESKTOP_OPENER);
    uint64_t deadline_ns = clock_now_ns() + LONGEST_WAIT_NS;
    bool is_read = false;
    while (clock_now_ns() < deadline_ns && !stop_signal_is_pending()) {
        if (was_opened(opener.watch_fd)) {
            is_read = true;
            if (!sniffs || !opener.pid)
                deadline_ns = minimum(deadline_ns, clock_now_ns() + QUIET_NS);
            continue;
        }
        int status = 0;
        if (opener.pid && waitpid(opener.pid, &status, WNOHANG) != 0)
            opener.pid = 0;
        if (status)
            return error_failure("%s failed", opener.program);
    }
    return is_read || stop_signal_is_pending()
               ? NULL
               : error_failure("%s did not open the page within %s", opener.program,
                               format_duration(LONGEST_WAIT_NS).text);
}

// The words of `command` are a program and its arguments, of which %s stands for the path. No shell
// is involved, so the path stays one word whatever it holds.
static struct error *start(char *command, const char *path)
{
    AUTO_VECTOR struct text_vector words = {0};
    bool has_path = false;
    for (const char *word; (word = strsep(&command, " "));) {
        has_path |= text_equal(word, "%s");
        if (*word)
            vector_push(&words, text_equal(word, "%s") ? path : word);
    }
    if (!words.count)
        return error_failure("BROWSER names no program");
    vector_push(&words, has_path ? NULL : path);
    vector_push(&words, NULL);

    AUTO_CLOSE int watch_fd = inotify_init1(IN_CLOEXEC);
    if (watch_fd < 0 || inotify_add_watch(watch_fd, path, IN_OPEN) < 0)
        return error_system(errno, "cannot watch for the browser to read the page");

    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    pid_t pid;
    int number = posix_spawnp(&pid, words.items[0], &actions, &attributes,
                              (char *const *)words.items, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return number ? error_system(number, "cannot run %s", words.items[0])
                  : wait_until_read((struct opener){words.items[0], pid, watch_fd});
}

struct error *show_in_browser(const char *path)
{
    const char *chosen = getenv("BROWSER");
    AUTO_FREE char *list = text_copy(chosen && *chosen ? chosen : DESKTOP_OPENER);
    struct error *err = NULL;
    char *rest = list;
    for (char *command; (command = strsep(&rest, ":"));) {
        error_destroy(err);
        if (!(err = start(command, path)))
            break;
    }
    return err;
}
