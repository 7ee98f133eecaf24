#include "capture/target/signals.h"

#include <errno.h>
#include <sys/signalfd.h>

#include "os/file.h"

struct error *signals_init(struct signals *signals)
{
    sigset_t watched;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    struct sigaction hangup;
    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (!under_nohup)
        sigaddset(&watched, SIGHUP);

    *signals = (struct signals){.fd = signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (signals->fd < 0)
        return error_system(errno, "cannot watch for signals");
    sigaddset(&watched, SIGPIPE);
    sigaddset(&watched, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &watched, &signals->original_mask);
    return NULL;
}

void signals_deinit(struct signals *signals)
{
    cleanup_descriptor(&signals->fd);
}

void signals_read(struct signals *signals)
{
    struct signalfd_siginfo info;
    while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        if (!signals->stop_signal) {
            signals->stop_signal = (int)info.ssi_signo;
            signals->from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
        }
        signals->stop_count++;
    }
}
