#include "binary/debuginfod.h"

#include <elfutils/debuginfod.h>

#include "base/memory.h"
#include "os/library.h"
#include "os/stop_signals.h"

#define LIBRARY_NAME "libdebuginfod.so.1"

struct debuginfod {
    debuginfod_client *connection;
    void *library;
};

static int give_up_if_stopped(debuginfod_client *connection, long done, long total)
{
    return stop_signal_is_pending();
}

struct error *debuginfod_create(struct debuginfod **ret)
{
    const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
    if (!servers || !*servers)
        return error_failure("--debuginfod needs a server; set " DEBUGINFOD_URLS_ENV_VAR
                             " to its URL");
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library)
        return error_failure("--debuginfod needs its library: %s; install libdebuginfod1",
                             dlerror());

    debuginfod_client *connection = LIBRARY_CALL(library, debuginfod_begin)();
    if (!connection)
        return error_failure(LIBRARY_NAME " did not start; reinstall libdebuginfod1");
    LIBRARY_CALL(library, debuginfod_set_progressfn)(connection, give_up_if_stopped);
    *ret = allocate(1, sizeof(**ret));
    **ret = (struct debuginfod){connection, library};
    return NULL;
}

void debuginfod_destroy(struct debuginfod *client)
{
    LIBRARY_CALL(client->library, debuginfod_end)(client->connection);
    free(client);
}

int debuginfod_fetch(struct debuginfod *client, struct bytes build_id, bool executable)
{
    if (stop_signal_is_pending())
        return -1;
    return (executable ? LIBRARY_CALL(client->library, debuginfod_find_executable)
                       : LIBRARY_CALL(client->library, debuginfod_find_debuginfo))(
        client->connection, build_id.data, (int)build_id.size, NULL);
}
