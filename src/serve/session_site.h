// Serves a running session: its profiles as Go's net/http/pprof does, and its metrics.
#pragma once

#include "serve/address.h"
#include "serve/http.h"
#include "serve/session_metrics.h"

#define PROFILE_PATH "/debug/pprof/profile"
// Go's /debug/pprof/block counts from a program's start, so Alloy subtracts each from the next.
#define BLOCKED_PATH "/debug/pprof/blocked"
#define MAX_PROFILE_SECONDS 300

// Everything that the members point to must outlive the site.
struct session_site_options {
    const char *session_name, *address;
    const char *token_path; // NULL to make a token beside the session's files, if one is needed.
    const struct text_vector *counter_paths;
    bool has_samples, has_waits;
    bool reaches_others; // The session's target has other users' processes, or may have.
};

// A zeroed one holds nothing.
struct session_site {
    struct session_site_options options;
    struct session session;
    struct session_metrics metrics;
    struct listening_socket listener;
    struct token token;
    char *token_path; // NULL if no token is asked for.
    struct transient_file token_file;
    bool only_own_processes; // Any user of this machine can ask.
    struct http_server *server;
};

// The session may still be starting. This must not be its recorder, which would lose its lock.
MUST_CHECK struct error *session_site_init(struct session_site *site,
                                           struct session_site_options options);
void session_site_deinit(struct session_site *site);
