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
    bool is_walked; // Until then, it has none of the rest.
    struct schedule schedule;
    VECTOR(struct placed_stretch) stretches; // In order of time. A sum of paths has none.
};

// The one that the question's options choose, as those of `kerntide why`. It lasts for this
// question.
MUST_CHECK struct error *viewed_path_find(struct question *question, struct viewed_path **ret);
// The same, with its stretches.
MUST_CHECK struct error *viewed_path_walk(struct question *question, struct viewed_path **ret);
