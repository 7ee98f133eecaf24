#include "serve/address.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/vector.h"
#include "os/file.h"
#include "os/sudo.h"

#define LOOPBACK "127.0.0.1"
#define UNIX_PREFIX "unix:"
#define EXAMPLE "write [HOST:]PORT, such as 9184, 0.0.0.0:9184 or [::1]:9184, or unix:PATH"
#define MAX_SOCKET_PATH (sizeof(((struct sockaddr_un *)NULL)->sun_path) - 1)
#define SOCKET_FLAGS (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

// NULL for a port.
static const char *socket_path(const char *text)
{
    if (text_starts_with(text, UNIX_PREFIX))
        return text + strlen(UNIX_PREFIX);
    return strchr(text, '/') && !strchr(text, ':') ? text : NULL;
}

static struct error *check_socket_path(const char *path)
{
    if (!*path_base_name(path))
        return error_usage("'%s' names no file; write unix:PATH, such as unix:/run/web.sock", path);
    return strlen(path) <= MAX_SOCKET_PATH
               ? NULL
               : error_usage("a socket's path can have only %zu bytes; give a shorter one",
                             MAX_SOCKET_PATH);
}

// `copy` is cut up for the results.
static struct error *split_address(const char *text, char *copy, const char **ret_host,
                                   const char **ret_port)
{
    char *colon = strrchr(copy, ':'), *port = colon ? colon + 1 : copy;
    size_t digits = strspn(port, "0123456789");
    if (!digits || port[digits])
        return error_usage("'%s' does not end in a port; " EXAMPLE, text);
    if (strtoul(port, NULL, 10) > UINT16_MAX)
        return error_usage("there is no port %s; give one up to 65535, or 0 for any", port);
    *ret_port = port;
    *ret_host = LOOPBACK;
    if (!colon || colon == copy)
        return NULL;
    bool has_brackets = *copy == '[' && colon[-1] == ']';
    *(colon - has_brackets) = '\0';
    *ret_host = copy + has_brackets;
    if (!**ret_host || strpbrk(*ret_host, has_brackets ? "/[]" : "/[]:"))
        return error_usage("'%s' is no address; " EXAMPLE, text);
    return NULL;
}

struct error *address_check(const char *text)
{
    AUTO_FREE char *copy = text_copy(text);
    const char *path = socket_path(text), *host, *port;
    return path ? check_socket_path(path) : split_address(text, copy, &host, &port);
}

bool address_has_any_port(const char *text)
{
    const char *colon = strrchr(text, ':');
    return !socket_path(text) && !strtoul(colon ? colon + 1 : text, NULL, 10);
}

static void addresses_free(struct addrinfo **addresses)
{
    if (*addresses)
        freeaddrinfo(*addresses);
}

// A name such as localhost has both kinds, and more clients try IPv4.
static const struct addrinfo *choose_address(const struct addrinfo *addresses)
{
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        if (address->ai_family == AF_INET)
            return address;
    return addresses;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static struct error *explain_failure(int number, const char *text)
{
    return error_advice(error_system(number, "cannot listen on %s", text), "%s",
                        number == EADDRINUSE ? "give another port, or 0 for any that is free"
                        : number == EACCES
                            ? "give a port from 1024 up"
                            : "give an address that this machine has, or only a port");
}

static struct error *listen_at_port(const char *text, struct listening_socket *ret)
{
    AUTO_FREE char *copy = text_copy(text);
    const char *host = NULL, *port = NULL;
    TRY(split_address(text, copy, &host, &port));
    CLEANUP(addresses_free) struct addrinfo *addresses = NULL;
    struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(host, port, &hints, &addresses);
    if (failure)
        return error_usage("cannot find the host '%s': %s; " EXAMPLE, host, gai_strerror(failure));

    const struct addrinfo *address = choose_address(addresses);
    AUTO_CLOSE int fd = socket(address->ai_family, SOCKET_FLAGS, 0);
    struct sockaddr_storage bound;
    socklen_t size = sizeof(bound);
    // SO_REUSEADDR lets a restart bind without waiting for the last connections to time out.
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) < 0)
        return explain_failure(errno, text);

    char bound_host[64] = "", bound_port[8] = "";
    getnameinfo((struct sockaddr *)&bound, size, bound_host, sizeof(bound_host), bound_port,
                sizeof(bound_port), NI_NUMERICHOST | NI_NUMERICSERV);
    *ret = (struct listening_socket){take_descriptor(&fd),
                                     is_loopback(address->ai_addr) ? REACH_MACHINE : REACH_NETWORK};
    snprintf(ret->address, sizeof(ret->address),
             address->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", bound_host, bound_port);
    return NULL;
}

// A server that was killed leaves its socket behind.
static bool is_abandoned(const struct sockaddr_un *address)
{
    struct stat status;
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCKET_FLAGS, 0);
    return lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
           connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 &&
           errno == ECONNREFUSED;
}

// Returns an errno.
static int bind_privately(int fd, const char *path)
{
    struct sockaddr_un address = {AF_UNIX};
    if (snprintf(address.sun_path, sizeof(address.sun_path), "%s", path) > (int)MAX_SOCKET_PATH)
        return ENAMETOOLONG;
    if (is_abandoned(&address))
        unlink(path);
    mode_t mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
    int failure = bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? errno : 0;
    umask(mask);
    return failure;
}

// The user who ran sudo may have put something else in the socket's place by now.
static void give_socket_to_sudo_user(int path_fd)
{
    uid_t uid;
    gid_t gid;
    struct stat status;
    if (sudo_find_user(&uid, &gid) && fstat(path_fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
        status.st_nlink == 1 && fchownat(path_fd, "", uid, gid, AT_EMPTY_PATH) < 0)
        return;
}

static struct error *listen_at_path(const char *path, struct listening_socket *ret)
{
    TRY(check_socket_path(path));
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCKET_FLAGS, 0);
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure =
        fd < 0 ? errno : pinned_path_init(&pinned, path) ?: bind_privately(fd, pinned.path);
    if (!failure && (!transient_file_init(&ret->file, pinned.path) || listen(fd, SOMAXCONN) < 0))
        failure = errno;
    if (failure == ELOOP && sudo_is_active())
        return error_failure("cannot listen on %s: " SUDO_LINK_PROBLEM "; give the real path",
                             path);
    if (failure)
        return error_advice(error_system(failure, "cannot listen on %s", path), "%s",
                            failure == EADDRINUSE
                                ? "a file or a server has that path, so give another"
                                : "give a path in a folder that you can write to");
    give_socket_to_sudo_user(ret->file.fd);
    ret->fd = take_descriptor(&fd);
    ret->reach = REACH_OWNER;
    snprintf(ret->address, sizeof(ret->address), "%s", path);
    return NULL;
}

struct error *listening_socket_init(struct listening_socket *listener, const char *text)
{
    *listener = (struct listening_socket){0};
    const char *path = socket_path(text);
    struct error *err = path ? listen_at_path(path, listener) : listen_at_port(text, listener);
    return err ? error_context(err, "--listen") : NULL;
}

void listening_socket_deinit(struct listening_socket *listener)
{
    transient_file_deinit(&listener->file);
}

char *listening_socket_describe(const struct listening_socket *listener, const char *path)
{
    return listener->reach == REACH_OWNER
               ? text_format("%s on the socket %s", path, listener->address)
               : text_format("http://%s%s", listener->address, path);
}
