// Values as people type them. Each error is a usage error that shows a valid example.
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

MUST_CHECK struct error *parse_count(const char *text, uint64_t *ret);
// Parses an integer in `base`, or in hexadecimal after 0x. False if `text` is invalid or exceeds 64
// bits.
bool parse_integer(const char *text, int base, uint64_t *ret);
// 4096, 512K, 64M, 1.5G: powers of 1024, with an optional B or iB.
MUST_CHECK struct error *parse_size(const char *text, uint64_t *ret);
// 10s, 250ms, 1.5m, 2h; seconds if there is no unit.
MUST_CHECK struct error *parse_duration(const char *text, uint64_t *ret_ns);
// 5, 0.5 or 5%.
MUST_CHECK struct error *parse_percent(const char *text, double *ret);
// 1,4,8-11. Appends the ids that `ret` does not have yet.
MUST_CHECK struct error *parse_id_list(const char *text, struct id_vector *ret);
// a,b,c. Appends the names that `ret` does not have yet.
MUST_CHECK struct error *parse_name_list(const char *text, struct arena *arena,
                                         struct text_vector *ret);
// Parses one of `count` names, in any letter case; a NULL name is skipped.
MUST_CHECK struct error *parse_choice(const char *text, const char *const *names, size_t count,
                                      unsigned *ret);
// Parses a numeric user or group id. False if `text` is not a valid one.
bool parse_user_id(const char *text, uint32_t *ret);
