// What a user is told of a statement that failed.
#pragma once

#include "sql/database.h"

// SQLite's last message, its place in `script`, and the nearest name or other advice. `statement`
// points into `script`.
RETURNS_ERROR struct error *explain_mistake(struct database *database, const char *script,
                                            const char *statement);
