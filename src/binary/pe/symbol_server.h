// Downloads files from symbol stores on the web into the cache, with libcurl.
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/vector.h"

struct symbol_servers;

// Fails if a URL is not one of HTTP or HTTPS, or libcurl cannot be loaded. It contacts nothing.
MUST_CHECK struct error *symbol_servers_create(const struct text_vector *urls,
                                               struct symbol_servers **ret);
void symbol_servers_destroy(struct symbol_servers *servers);
DEFINE_DESTROYP(symbol_servers)

struct store_request {
    const char *name; // Untrusted: it may come from a trace.
    const char *key;  // Hexadecimal digits.
    // Takes over `fd`. A file that it refuses is not cached. `path` is empty if there is no cache.
    struct error *(*take)(void *context, int fd, const char *path);
    void *context;
};

// Tries the cache, and then each server in turn. A server that cannot be reached is not tried
// again, and no file is asked for twice. A message never has a URL, as that may hold a password.
MUST_CHECK struct error *symbol_servers_fetch(struct symbol_servers *servers,
                                              const struct store_request *request);
