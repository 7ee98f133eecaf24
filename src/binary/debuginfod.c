#include "binary/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "base/memory.h"
#include "os/stop_signals.h"

#define LIBRARY_NAME "libdebuginfod.so.1"

struct debuginfod {
    debuginfod_client *connection;
    __typeof__(debuginfod_end) *end;
    __typeof__(debuginfod_find_debuginfo) *find_debug_info, *find_executable;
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

    __typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
    AUTO_FREE struct debuginfod *client = allocate(1, sizeof(*client));
    client->end = dlsym(library, "debuginfod_end");
    client->find_debug_info = dlsym(library, "debuginfod_find_debuginfo");
    client->find_executable = dlsym(library, "debuginfod_find_executable");
    if (begin && client->end && client->find_debug_info && client->find_executable)
        client->connection = begin();
    if (!client->connection)
        return error_failure(LIBRARY_NAME " did not start; reinstall libdebuginfod1");
    __typeof__(debuginfod_set_progressfn) *on_progress =
        dlsym(library, "debuginfod_set_progressfn");
    if (on_progress)
        on_progress(client->connection, give_up_if_stopped);
    *ret = take_pointer(client);
    return NULL;
}

void debuginfod_destroy(struct debuginfod *client)
{
    client->end(client->connection);
    free(client);
}

int debuginfod_fetch(struct debuginfod *client, struct bytes build_id, bool executable)
{
    if (stop_signal_is_pending())
        return -1;
    return (executable ? client->find_executable : client->find_debug_info)(
        client->connection, build_id.data, (int)build_id.size, NULL);
}
