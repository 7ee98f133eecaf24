// SQLite, loaded on request. Its header for extensions turns each call into one through a table of
// functions, so the code that includes this reads as if the library were linked.
#pragma once

#include <sqlite3ext.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

extern const sqlite3_api_routines *sqlite3_api;

// Loads the library, and opens an empty database in memory.
MUST_CHECK struct error *sqlite_open(sqlite3 **ret);

// Makes a callback of a virtual table fail with `err`, which it takes. NULL is success.
int sqlite_fail(sqlite3_vtab *table, struct error *err);

// Some functions exist only from SQLite 3.38 on. Ubuntu 22.04 and RHEL 9 have older versions, which
// give the same answers more slowly.
#if SQLITE_VERSION_NUMBER >= 3038000
#define SINCE_SQLITE_3_38(call, otherwise)                                                         \
    (sqlite3_libversion_number() >= 3038000 ? (call) : (otherwise))
#else
#define SINCE_SQLITE_3_38(call, otherwise) (otherwise)
#endif
