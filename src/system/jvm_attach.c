#include "system/jvm_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"
#include "system/proc/text.h"
#include "system/processes.h"

#define TIMEOUT_SECONDS 5
#define RETRY_MS 5
#define FIRST_VERSION_WITH_PERF_MAP 16
#define MAX_PERF_DATA_SIZE (2 * MIB)
#define MAX_REPLY_SIZE (4 * KIB)
// The protocol's version, a command and its three arguments, each with a NUL.
#define REQUEST "1\0jcmd\0Compiler.perfmap\0\0"

#define AT_EXIT_STEP "run it with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define REFUSING_OPTION "-XX:+DisableAttachMechanism"
#define TOO_OLD "it has no Compiler.perfmap command; use HotSpot from Java 17 or later"

struct credentials {
    uid_t uid;
    gid_t gid;
};

struct inspection {
    pid_t pid;
    bool has_jvm, has_launcher;
    bool was_told_to_refuse; // By its command line or its environment.
    struct buffer perf_data; // The counters that it publishes, unless that is turned off.
};

static void inspection_deinit(struct inspection *inspection)
{
    vector_deinit(&inspection->perf_data);
}

// Waits up to `timeout_ms` for the exit.
static bool has_exited(const struct jvm *jvm, int timeout_ms)
{
    return poll(&(struct pollfd){jvm->pidfd, POLLIN}, 1, timeout_ms) > 0;
}

static void note_library(void *context, const struct executable_mapping *mapping)
{
    struct inspection *inspection = context;
    inspection->has_jvm |= text_starts_with(path_base_name(mapping->path), "libjvm.so");
    inspection->has_launcher |= text_starts_with(path_base_name(mapping->path), "libjli.so");
}

static void read_perf_data(void *context, const struct executable_mapping *mapping)
{
    struct inspection *inspection = context;
    if (!strstr(mapping->path, "/hsperfdata_") || inspection->perf_data.count)
        return;
    AUTO_FREE char *path = text_format("/proc/%d/root%s", inspection->pid, mapping->path);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, O_NOFOLLOW);
    if (fd >= 0)
        file_read_limited(fd, MAX_PERF_DATA_SIZE, &inspection->perf_data);
}

// A counter's text follows its name. NULL if there is none.
static const char *find_counter(struct buffer *perf_data, const char *name)
{
    const char *data = buffer_text(perf_data);
    const char *found = memmem(data, perf_data->count, name, strlen(name) + 1);
    return found ? found + strlen(name) + 1 : NULL;
}

static bool file_mentions(pid_t pid, const char *name, const char *text)
{
    AUTO_VECTOR struct buffer contents = {0};
    return !file_read(&contents, "/proc/%d/%s", pid, name) &&
           memmem(buffer_text(&contents), contents.count, text, strlen(text));
}

static bool has_thread(pid_t pid, const char *name)
{
    AUTO_VECTOR struct id_vector tids = {0};
    process_list_threads(pid, &tids);
    struct task_status status;
    vector_for_each (tid, &tids)
        if (task_read_status((pid_t)*tid, &status) && text_equal(status.name, name))
            return true;
    return false;
}

// Whether SIGQUIT would make the JVM listen. `status` is the text of that file in /proc.
static struct error *check_signal(struct inspection *inspection, const char *status,
                                  bool *ret_is_ready)
{
    pid_t pid = inspection->pid;
    const char *version =
        find_counter(&inspection->perf_data, "java.property.java.vm.specification.version");
    if (version && *version && strtol(version, NULL, 10) < FIRST_VERSION_WITH_PERF_MAP)
        return error_failure(TOO_OLD);
    // The service thread starts after the JVM has set up its signals and cleared away old sockets.
    *ret_is_ready = false;
    if (!has_thread(pid, "Service Thread"))
        return NULL;
    const char *capabilities = find_counter(&inspection->perf_data, "sun.rt.jvmCapabilities");
    if (capabilities ? *capabilities == '0' : inspection->was_told_to_refuse)
        return error_failure("it was started with " REFUSING_OPTION
                             "; leave that out, or " AT_EXIT_STEP);
    if (!inspection->has_launcher)
        return error_failure("it is embedded in a program that may have its own use for SIGQUIT, "
                             "so it was not signalled; give it -XX:+StartAttachListener");
    const char *caught = proc_find_field(status, "SigCgt");
    *ret_is_ready = caught && strtoull(caught, NULL, 16) >> (SIGQUIT - 1) & 1 &&
                    has_thread(pid, "Signal Dispatch");
    return NULL;
}

// Returns the second of the four ids in the field, which is the effective one.
static unsigned effective_id(const char *status, const char *field)
{
    char *next;
    strtoul(proc_find_field(status, field) ?: "", &next, 10);
    return (unsigned)strtoul(next, NULL, 10);
}

// Uses raw system calls, because libc's functions would change every thread.
static bool become(struct credentials user)
{
    if (user.uid == geteuid() && user.gid == getegid())
        return true;
    return syscall(SYS_setgroups, 0, NULL) == 0 && syscall(SYS_setresgid, -1, user.gid, -1) == 0 &&
           syscall(SYS_setresuid, -1, user.uid, -1) == 0;
}

static void restore_credentials(const struct credentials *own)
{
    if (own->uid != geteuid())
        syscall(SYS_setresuid, -1, own->uid, -1);
    if (own->gid != getegid())
        syscall(SYS_setresgid, -1, own->gid, -1);
}

// Returns -1 unless the listener is this JVM's process.
static int connect_to(const struct jvm *jvm, int tmp_fd, pid_t namespace_pid)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/.java_pid%d", tmp_fd,
             namespace_pid);
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval timeout = {TIMEOUT_SECONDS};
    struct ucred peer;
    socklen_t size = sizeof(peer);
    bool is_connected = setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
                        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)) == 0 &&
                        connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
                        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    return is_connected && peer.pid == jvm->pid ? take_descriptor(&fd) : -1;
}

static struct error *start_listener(struct jvm *jvm, int tmp_fd, pid_t namespace_pid, int *ret_fd)
{
    AUTO_FREE char *name = text_format(".attach_pid%d", namespace_pid);
    AUTO_CLOSE int trigger_fd = openat(tmp_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (trigger_fd < 0)
        return error_advice(error_system(errno, "cannot create %s in its /tmp", name),
                            errno == EEXIST ? "delete that file" : "give it a writable /tmp");
    if (!jvm->was_signalled && syscall(SYS_pidfd_send_signal, jvm->pidfd, SIGQUIT, NULL, 0) == 0) {
        jvm->was_signalled = true;
        for (int waited_ms = 0;
             *ret_fd < 0 && waited_ms < TIMEOUT_SECONDS * 1000 && !has_exited(jvm, RETRY_MS);
             waited_ms += RETRY_MS)
            *ret_fd = connect_to(jvm, tmp_fd, namespace_pid);
    }
    unlinkat(tmp_fd, name, 0);
    return *ret_fd >= 0 ? NULL
                        : error_failure("it did not start to listen for commands; " AT_EXIT_STEP);
}

// The reply is a line with 0 for success, and then what the command printed, which is nothing
// unless it failed.
static struct error *send_request(int fd)
{
    AUTO_VECTOR struct buffer reply = {0};
    if (send(fd, REQUEST, sizeof(REQUEST), MSG_NOSIGNAL) < 0 ||
        file_read_limited(fd, MAX_REPLY_SIZE, &reply) || !reply.count)
        return error_failure("it did not answer within %d s; " AT_EXIT_STEP, TIMEOUT_SECONDS);
    const char *text = buffer_text(&reply);
    if (strstr(text, "Unknown diagnostic command"))
        return error_failure(TOO_OLD);
    return text_starts_with(text, "0\n") ? NULL
                                         : error_failure("it refused the command; " AT_EXIT_STEP);
}

static struct error *request(struct jvm *jvm, enum jvm_outcome *ret)
{
    *ret = JVM_GONE;
    struct task_status task;
    AUTO_VECTOR struct buffer text = {0};
    CLEANUP(inspection_deinit) struct inspection inspection = {jvm->pid};
    if (!task_read_status(jvm->pid, &task) || file_read(&text, "/proc/%d/status", jvm->pid))
        return NULL;
    // The process may have run another program since.
    process_for_each_mapping(jvm->pid, note_library, &inspection);
    if (!inspection.has_jvm)
        return NULL;
    *ret = JVM_NOT_READY;
    const char *status = buffer_text(&text), *state = proc_find_field(status, "State");
    if (!state || *state == 'T' || *state == 't')
        return NULL;
    AUTO_FREE char *tmp = text_format("/proc/%d/root/tmp", jvm->pid);
    AUTO_CLOSE int tmp_fd = open(tmp, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (tmp_fd < 0)
        return error_advice(error_system(errno, "cannot open its /tmp"),
                            errno == ENOENT ? "give it one" : "record with sudo");
    process_for_each_shared_mapping(jvm->pid, read_perf_data, &inspection);
    inspection.was_told_to_refuse = file_mentions(jvm->pid, "cmdline", REFUSING_OPTION) ||
                                    file_mentions(jvm->pid, "environ", REFUSING_OPTION);

    // A JVM in a user namespace does not know root. And its user controls all that is in its /tmp.
    CLEANUP(restore_credentials)
    __attribute__((unused)) const struct credentials own = {geteuid(), getegid()};
    if (!become((struct credentials){effective_id(status, "Uid"), effective_id(status, "Gid")}))
        return error_failure("it runs as another user or group; record with sudo");
    AUTO_CLOSE int fd = connect_to(jvm, tmp_fd, task.namespace_pid);
    if (fd < 0) {
        bool is_ready = false;
        TRY(check_signal(&inspection, status, &is_ready));
        if (!is_ready)
            return NULL;
        TRY(start_listener(jvm, tmp_fd, task.namespace_pid, &fd));
    }
    TRY(send_request(fd));
    jvm->was_signalled = false;
    *ret = JVM_WROTE_MAP;
    return NULL;
}

struct error *jvm_request_perf_map(struct jvm *jvm, enum jvm_outcome *ret)
{
    *ret = JVM_GONE;
    struct error *err = has_exited(jvm, 0) ? NULL : request(jvm, ret);
    // A JVM closes its socket a little before it exits.
    if (err && has_exited(jvm, 100 * RETRY_MS)) {
        error_destroy(take_pointer(err));
        *ret = JVM_GONE;
    }
    return err;
}
