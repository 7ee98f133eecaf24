// A session's /metrics: its totals and losses, and the counters that it records.
#pragma once

#include "serve/exposition.h"
#include "session/session.h"

// A zeroed one holds nothing.
struct session_metrics {
    struct session *session;
    struct counter_query *query; // NULL if the session records no counters.
    struct exposition exposition;
    VECTOR(struct family *) own_metrics;
    uint64_t next_ask_ns;
    bool has_answer;
};

// `session` must outlive `metrics`. The counters are read once, which may leave warnings in
// `exposition`. `*ret_reaches_others` tells whether any counter was of another user's process.
MUST_CHECK struct error *session_metrics_init(struct session_metrics *metrics,
                                              struct session *session,
                                              const struct text_vector *counter_paths,
                                              bool *ret_reaches_others);
void session_metrics_deinit(struct session_metrics *metrics);
void session_metrics_write(struct session_metrics *metrics, bool only_own_processes,
                           uint64_t refused_requests, struct buffer *out);
