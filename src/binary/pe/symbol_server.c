#include "binary/pe/symbol_server.h"

#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>

#include "base/memory.h"
#include "base/string_pool.h"
#include "os/disk_cache.h"
#include "os/file.h"
#include "os/library.h"
#include "os/temporary_file.h"

#define LIBRARY_NAME "libcurl.so.4"
// Some servers answer only what looks like Microsoft's own client.
#define USER_AGENT "Microsoft-Symbol-Server/10.0.0.0 kerntide"
#define MAX_NAME_SIZE 180 // After escaping.
#define MAX_FILE_SIZE (4 * GIB)
#define MAX_REDIRECTS 5
#define CONNECT_SECONDS 10
#define STALL_SECONDS 30
#define STALL_BYTES_PER_SECOND 1024
#define FILE_SECONDS 900

struct server {
    const char *url;
    const char *failure; // Why it is no longer asked.
};

struct symbol_servers {
    void *library;
    CURL *connection;
    VECTOR(struct server) list;
    struct string_pool failed;   // The cache's names for the files that could not be fetched.
    struct text_vector failures; // The reason for each.
    struct arena arena;
};

#define SET_OPTION(servers, option, value)                                                         \
    LIBRARY_CALL((servers)->library, curl_easy_setopt)((servers)->connection, option, value)

struct download {
    int fd;
    uint64_t size;
    int failure; // An errno.
};

static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct download *download = context;
    download->size += size * count;
    download->failure =
        download->size > MAX_FILE_SIZE ? EFBIG : file_write_all(download->fd, data, size * count);
    return download->failure ? 0 : size * count;
}

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0 && url[strlen(scheme)];
}

static void configure(struct symbol_servers *servers)
{
    static const struct {
        CURLoption option;
        long value;
    } numbers[] = {
        {CURLOPT_FAILONERROR, 1},
        {CURLOPT_FOLLOWLOCATION, 1},
        {CURLOPT_MAXREDIRS, MAX_REDIRECTS},
        {CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS},
        {CURLOPT_LOW_SPEED_TIME, STALL_SECONDS},
        {CURLOPT_LOW_SPEED_LIMIT, STALL_BYTES_PER_SECOND},
        {CURLOPT_TIMEOUT, FILE_SECONDS},
    };
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        SET_OPTION(servers, numbers[i].option, numbers[i].value);
    SET_OPTION(servers, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)MAX_FILE_SIZE);
    SET_OPTION(servers, CURLOPT_USERAGENT, USER_AGENT);
    SET_OPTION(servers, CURLOPT_WRITEFUNCTION, receive);
}

struct error *symbol_servers_create(const struct text_vector *urls, struct symbol_servers **ret)
{
    CLEANUP(symbol_servers_destroyp) struct symbol_servers *servers = allocate(1, sizeof(*servers));
    vector_for_each (url, urls) {
        if (!has_scheme(*url, "http://") && !has_scheme(*url, "https://"))
            return error_usage("--symbol-server takes a URL that starts with https:// or http://; "
                               "for a store in a folder, give --symbols DIR");
        int size = (int)strlen(*url) - text_ends_with(*url, "/");
        vector_push(&servers->list, {arena_format(&servers->arena, "%.*s", size, *url)});
    }
    if (!(servers->library = dlopen(LIBRARY_NAME, RTLD_NOW)))
        return error_failure("--symbol-server needs its library: %s; install libcurl4", dlerror());
    if (!(servers->connection = LIBRARY_CALL(servers->library, curl_easy_init)()))
        return error_failure(LIBRARY_NAME " did not start; reinstall libcurl4");
    configure(servers);
    *ret = take_pointer(servers);
    return NULL;
}

void symbol_servers_destroy(struct symbol_servers *servers)
{
    if (servers->connection)
        LIBRARY_CALL(servers->library, curl_easy_cleanup)(servers->connection);
    vector_deinit(&servers->list);
    string_pool_deinit(&servers->failed);
    vector_deinit(&servers->failures);
    arena_deinit(&servers->arena);
    free(servers);
}

// The result is one step of a path, in a URL or on a disk, and never one that leads up.
static char *escape(const char *name)
{
    struct buffer escaped = {0};
    for (const uint8_t *next = (const uint8_t *)name; *next; next++)
        if (*next < 0x80 && (isalnum(*next) || strchr("._-", *next)))
            vector_push(&escaped, *next);
        else
            buffer_printf(&escaped, "%%%02X", *next);
    return buffer_text(&escaped);
}

// libcurl 7.85 replaced the option that takes bits.
static void allow_redirects(struct symbol_servers *servers, bool only_https)
{
#if LIBCURL_VERSION_NUM >= 0x075500
    SET_OPTION(servers, CURLOPT_REDIR_PROTOCOLS_STR, only_https ? "https" : "http,https");
#else
    SET_OPTION(servers, CURLOPT_REDIR_PROTOCOLS,
               (long)(CURLPROTO_HTTPS | (only_https ? 0 : CURLPROTO_HTTP)));
#endif
}

// Replaces the contents of `fd`. The error's number is ENOENT if the server has no such file.
static struct error *download(struct symbol_servers *servers, struct server *server,
                              const char *path, int fd)
{
    if (server->failure)
        return error_failure("%s", server->failure);
    if (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return error_system(errno, "a download cannot be stored");
    struct download download = {fd};
    AUTO_FREE char *url = text_format("%s/%s", server->url, path);
    SET_OPTION(servers, CURLOPT_URL, url);
    SET_OPTION(servers, CURLOPT_WRITEDATA, &download);
    allow_redirects(servers, has_scheme(url, "https://"));
    CURLcode code = LIBRARY_CALL(servers->library, curl_easy_perform)(servers->connection);
    long status = 0;
    LIBRARY_CALL(servers->library, curl_easy_getinfo)
    (servers->connection, CURLINFO_RESPONSE_CODE, &status);

    if (code == CURLE_OK)
        return NULL;
    if (code == CURLE_FILESIZE_EXCEEDED || download.size > MAX_FILE_SIZE)
        return error_failure("the symbol server's file is past the limit of %s",
                             format_size(MAX_FILE_SIZE).text);
    if (download.failure)
        return error_system(download.failure, "a download cannot be stored");
    if (code == CURLE_HTTP_RETURNED_ERROR) {
        struct error *err = status == 404
                                ? error_failure("not on the symbol server")
                                : error_failure("the symbol server answered HTTP %ld", status);
        err->number = status == 404 ? ENOENT : 0;
        return err;
    }
    const char *failure = arena_format(&servers->arena, "the symbol server failed: %s",
                                       LIBRARY_CALL(servers->library, curl_easy_strerror)(code));
    // Gives up on the server, or each of a hundred modules would wait as long.
    if (!status || code == CURLE_OPERATION_TIMEDOUT)
        server->failure = failure;
    return error_failure("%s", failure);
}

// Microsoft's tools write a store's keys in capitals. Others write whole paths in small letters.
static struct error *download_either_case(struct symbol_servers *servers, struct server *server,
                                          const char *name, const char *key, int fd)
{
    AUTO_FREE char *path = text_format("%s/%s/%s", name, key, name);
    AUTO_FREE char *lower = text_to_lower_case(text_copy(path));
    struct error *err = download(servers, server, path, fd);
    if (!err || err->number != ENOENT || text_equal(path, lower))
        return err;
    error_destroy(err);
    return download(servers, server, lower, fd);
}

static struct error *offer(const struct store_request *request, int fd, const char *path)
{
    struct error *err = request->take(request->context, fcntl(fd, F_DUPFD_CLOEXEC, 0), path ?: "");
    if (!err)
        return NULL;
    struct error *whole = error_failure("the symbol server's %s %s", request->name, err->message);
    error_destroy(err);
    return whole;
}

static struct error *fetch(struct symbol_servers *servers, const struct store_request *request,
                           const char *name, const char *entry)
{
    AUTO_FREE char *path = disk_cache_download_path(entry);
    AUTO_CLOSE int cached = disk_cache_find_download(entry);
    if (cached >= 0 && succeeds(offer(request, cached, path)))
        return NULL;
    AUTO_CLOSE int fd = disk_cache_start_download();
    bool is_cached = fd >= 0;
    if (!is_cached && (fd = temporary_file_open()) < 0)
        return temporary_file_failure(errno);

    struct error *worst = NULL;
    vector_for_each (server, &servers->list) {
        struct error *err = download_either_case(servers, server, name, request->key, fd)
                                ?: offer(request, fd, is_cached ? path : NULL);
        if (!err) {
            if (is_cached)
                disk_cache_keep_download(entry, fd);
            error_destroy(worst);
            return NULL;
        }
        bool says_more = !worst || worst->number == ENOENT;
        error_destroy(says_more ? worst : err);
        worst = says_more ? err : worst;
    }
    return worst;
}

struct error *symbol_servers_fetch(struct symbol_servers *servers,
                                   const struct store_request *request)
{
    AUTO_FREE char *name = escape(request->name);
    if (!name[strspn(name, ".")] || strlen(name) > MAX_NAME_SIZE)
        return error_failure("the name of its file is not one to ask a symbol server for");
    AUTO_FREE char *entry = text_to_lower_case(text_format("%s-%s", request->key, name));
    uint32_t failed = string_pool_find(&servers->failed, entry);
    if (!failed) {
        struct error *err = fetch(servers, request, name, entry);
        if (!err)
            return NULL;
        failed = string_pool_id(&servers->failed, entry);
        vector_push(&servers->failures, arena_take_message(&servers->arena, err));
    }
    return error_failure("%s", servers->failures.items[failed - 1]);
}
