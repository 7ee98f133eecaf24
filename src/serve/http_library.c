#include "serve/http_library.h"

#include <dlfcn.h>

#define LIBRARY_NAME "libmicrohttpd.so.12"

struct error *http_library_load(struct http_library *ret)
{
    void *handle = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!handle)
        return error_failure("--listen needs its library: %s; install libmicrohttpd12", dlerror());
    bool is_whole = true;
#define LOAD(name) is_whole &= (ret->name = dlsym(handle, "MHD_" #name)) != NULL;
    HTTP_LIBRARY_FUNCTIONS(LOAD)
#undef LOAD
    return is_whole ? NULL : error_failure(LIBRARY_NAME " is too old; upgrade libmicrohttpd12");
}
