// A critical path that the page has asked about, kept so that a pan or a zoom does not walk it
// again.
#pragma once

#include "analysis/path/walk.h"
#include "viewer/question.h"

// The walk knows a thread by its last program, but each program has a track of its own. So a
// stretch is cut at each exec.
struct placed_stretch {
    struct stretch stretch;
    uint32_t thread;
};

struct viewed_path {
    struct subject subject;
    bool is_walked; // The fields below are set only once this is true.
    struct schedule schedule;
    VECTOR(struct placed_stretch) stretches; // In order of time. A sum of paths has none.
};

// Finds the path that the question's options choose, as in `kerntide why`. It is valid during this
// question.
MUST_CHECK struct error *viewed_path_find(struct question *question, struct viewed_path **ret);
// Like `viewed_path_find`, and also computes the path's stretches.
MUST_CHECK struct error *viewed_path_walk(struct question *question, struct viewed_path **ret);
