#include "sql/sqlite.h"

#include "os/library.h"

#define LIBRARY_NAME "libsqlite3.so.0"

// These two functions are called before the table of functions is known.
#undef sqlite3_auto_extension
#undef sqlite3_open

const sqlite3_api_routines *sqlite3_api;

static int take_functions(sqlite3 *connection, char **message, const sqlite3_api_routines *api)
{
    sqlite3_api = api;
    return SQLITE_OK;
}

struct error *sqlite_open(sqlite3 **ret)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library)
        return error_failure("cannot load SQLite: %s; install libsqlite3-0", dlerror());
    // Both defaults take a lock around each call or allocation, and there is only one thread.
    LIBRARY_CALL(library, sqlite3_config)(SQLITE_CONFIG_SINGLETHREAD);
    LIBRARY_CALL(library, sqlite3_config)(SQLITE_CONFIG_MEMSTATUS, 0);
    LIBRARY_CALL(library, sqlite3_auto_extension)((void (*)(void))take_functions);
    if (LIBRARY_CALL(library, sqlite3_open)(":memory:", ret) != SQLITE_OK || !sqlite3_api)
        return error_failure("cannot start SQLite; install the distribution's libsqlite3-0");
    return NULL;
}

int sqlite_fail(sqlite3_vtab *table, struct error *err)
{
    if (!err)
        return SQLITE_OK;
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", err->message);
    error_destroy(err);
    return SQLITE_IOERR;
}
