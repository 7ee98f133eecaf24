#include "serve/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/vector.h"
#include "os/file.h"

#define LOOPBACK "127.0.0.1"
#define EXAMPLE "write [HOST:]PORT, such as 9184, 0.0.0.0:9184 or [::1]:9184"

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

struct error *listen_at(const char *text, struct listening_socket *ret)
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
    AUTO_CLOSE int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_storage bound;
    socklen_t size = sizeof(bound);
    // So that a restart need not wait for the last connections to time out.
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&bound, &size) < 0)
        return explain_failure(errno, text);

    char bound_host[64] = "", bound_port[8] = "";
    getnameinfo((struct sockaddr *)&bound, size, bound_host, sizeof(bound_host), bound_port,
                sizeof(bound_port), NI_NUMERICHOST | NI_NUMERICSERV);
    *ret = (struct listening_socket){take_descriptor(&fd), is_loopback(address->ai_addr)};
    snprintf(ret->address, sizeof(ret->address),
             address->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", bound_host, bound_port);
    return NULL;
}
