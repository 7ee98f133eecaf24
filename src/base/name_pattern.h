// Patterns of the shell, and how a user's word picks names of providers and events.
//
// fnmatch would give the page and the command line different rows: glibc's tries again byte by
// byte, so that `??` matches one "é", and musl's matches no byte that is not UTF-8.
#pragma once

#include <stdbool.h>
#include <strings.h>

// Supports * ? [...] and \. A byte that is no part of a UTF-8 character counts as a character.
bool pattern_matches(const char *pattern, const char *text, bool ignores_case);

// Matches in any letter case, first literally and then as a pattern.
static inline bool name_matches(const char *pattern, const char *name)
{
    return strcasecmp(pattern, name) == 0 || pattern_matches(pattern, name, true);
}
