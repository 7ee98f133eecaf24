// Counter paths: \\Computer\Object(Parent/Instance#Index)\Counter.
//
// The object ends at the first bracket or backslash, and the counter starts after the last
// backslash, so an instance holds brackets, quotes, slashes, backslashes and line breaks as they
// are. What would still be misread is written as %XX: a '*' that is no wildcard (%2A), a '#' that
// starts no index (%23), a '(' in an object (%28), a '\' in an object or a counter (%5C), and a '%'
// that would start one of these (%25). Control characters may be typed that way too (%0A).
//
// Nothing here looks at the machine, so it also serves paths from a trace or a Windows log.
#pragma once

#include <stdbool.h>

#include "base/cleanup.h"
#include "base/error.h"
#include "base/vector.h"

// One counter of one instance. The names are plain text, without escapes or wildcards.
struct counter_name {
    const char *computer; // NULL if not given.
    const char *object;
    const char *instance; // With its parent, "server/worker". NULL if the object has no instances.
    unsigned index;       // Tells instances of one name apart; 0 is not written.
    const char *counter;
};

#define COUNTER_ANY_INDEX (-1)

// A parsed path, which may stand for many counters.
struct counter_path {
    char *text;               // As it was given.
    struct counter_name name; // The parts, taking every '*' literally: for paths from a log.
    // The same parts as patterns for counter_part_matches; NULL where `name` has NULL.
    char *computer, *object, *instance, *counter;
    int index; // COUNTER_ANY_INDEX for "#*", and for an instance with a wildcard and no index.
    bool has_wildcard;
};

// The leading backslash may be left out. The error is a usage error that names the wrong part.
MUST_CHECK struct error *counter_path_parse(const char *text, struct counter_path *ret);
// Accepts a zeroed path.
void counter_path_deinit(struct counter_path *path);

// Matches in any letter case. A path without a computer matches every computer, and "(*)" also
// matches an object without instances.
bool counter_path_matches(const struct counter_path *path, const struct counter_name *name);
bool counter_path_matches_instance(const struct counter_path *path, const char *instance,
                                   unsigned index);
// Whether one of a path's patterns covers the plain `text`.
bool counter_part_matches(const char *pattern, const char *text);

// The path that matches `name`, and parses back to it. The caller frees it.
char *counter_path_format(const struct counter_name *name);
// Returns only the part of a path between its brackets. The caller frees it.
char *counter_instance_format(const char *instance, unsigned index);
// Returns the path with control characters as %XX, for lists of one path a line. The caller frees
// it.
char *counter_path_on_one_line(const char *text);

// For a path that matches none of `names`: a usage error that names its first wrong part and the
// near matches. `place` completes "there is no object 'X' ...", as in "in run.csv".
RETURNS_ERROR struct error *counter_path_explain(const struct counter_path *path,
                                                 const struct counter_name *names, size_t count,
                                                 const char *place);
