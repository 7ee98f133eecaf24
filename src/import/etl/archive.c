#include "import/etl/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

// libzip's header. minizip has one of the same name, in a folder that is searched first.
#include <../include/zip.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/progress.h"
#include "base/string_pool.h"
#include "import/etl/fields.h"
#include "import/etl/scratch_folder.h"
#include "os/file.h"
#include "os/library.h"
#include "os/temporary_file.h"

#define EXPANSION_ALLOWANCE (256 * MIB)
#define EXPANSION_PER_BYTE 200
#define MAX_ENTRIES 100000
// How many files of one name are tried for a module, each in a store of its own.
#define MAX_NAMESAKES 4

struct entry {
    const char *path;  // In lower case, with forward slashes.
    uint32_t namesake; // The previous entry with this base name, from 1.
};

struct etl_archive {
    void *library;
    zip_t *zip;
    uint64_t limit, room; // The total that may be unpacked, and what is left of it.
    VECTOR(struct entry) entries;
    struct string_pool base_names;
    struct id_vector last_of_name; // By the id of a base name: an entry, from 1.
    VECTOR(int) recordings;
    struct scratch_folder folder;
    struct arena arena;
};

#define ZIP(function) LIBRARY_CALL(archive->library, function)

bool is_zip(struct bytes start)
{
    return start.size >= 4 && memcmp(start.data, "PK\3\4", 4) == 0;
}

uint64_t max_expansion(uint64_t size)
{
    return EXPANSION_ALLOWANCE + EXPANSION_PER_BYTE * size;
}

static void list_entry(struct etl_archive *archive, const char *name)
{
    char *path = text_to_lower_case(arena_copy_text(&archive->arena, name ?: ""));
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    unsigned *last = vector_slot(&archive->last_of_name,
                                 string_pool_id(&archive->base_names, path_base_name(path)));
    vector_push(&archive->entries, {path, *last});
    *last = (unsigned)archive->entries.count;
}

struct error *etl_archive_open(int fd, struct etl_archive **ret)
{
    CLEANUP(etl_archive_destroyp) struct etl_archive *archive = allocate(1, sizeof(*archive));
    // The soname is 4 on Debian 12 and 5 elsewhere. Our package recommends each soname that is
    // spelled out in full.
    archive->library = dlopen("libzip.so.4", RTLD_NOW)
                           ?: dlopen(arena_format(&archive->arena, "libzip.so.%d", 5), RTLD_NOW);
    if (!archive->library)
        return error_failure("reading an archive needs a library: %s; install libzip4, or unpack "
                             "it with unzip",
                             dlerror());
    struct stat status;
    AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0 || fstat(copy, &status) < 0)
        return error_system(errno, "cannot read it");
    int failure;
    archive->zip = ZIP(zip_fdopen)(copy, 0, &failure);
    if (!archive->zip)
        return error_failure("the archive is cut short or damaged, and lacks its list of files; "
                             "copy it again, or save what it has with: zip -FF");
    take_descriptor(&copy);
    archive->room = archive->limit = max_expansion((uint64_t)status.st_size);
    zip_int64_t count = ZIP(zip_get_num_entries)(archive->zip, 0);
    if (count > MAX_ENTRIES)
        return error_failure("the archive has more than %s files; unpack the .etl, and name that",
                             format_count(MAX_ENTRIES).text);
    __auto_type get_name = ZIP(zip_get_name);
    for (zip_int64_t i = 0; i < count; i++)
        list_entry(archive, get_name(archive->zip, (zip_uint64_t)i, 0));
    *ret = take_pointer(archive);
    return NULL;
}

void etl_archive_destroy(struct etl_archive *archive)
{
    scratch_folder_deinit(&archive->folder);
    if (archive->zip)
        ZIP(zip_discard)(archive->zip);
    vector_for_each (fd, &archive->recordings)
        close(*fd);
    vector_deinit(&archive->recordings);
    vector_deinit(&archive->entries);
    vector_deinit(&archive->last_of_name);
    string_pool_deinit(&archive->base_names);
    arena_deinit(&archive->arena);
    free(archive);
}

static struct error *over_limit(const struct etl_archive *archive)
{
    return error_failure("the archive expands to more than %s, the limit for its size; if you "
                         "trust it, unpack it with unzip",
                         format_size(archive->limit).text);
}

// An entry's stated size refuses most zip bombs at once, but the bytes read are checked too.
static struct error *unpack(struct etl_archive *archive, size_t index, int fd, bool *ret_is_whole)
{
    zip_stat_t status;
    if (ZIP(zip_stat_index)(archive->zip, index, 0, &status) == 0 && status.size > archive->room)
        return over_limit(archive);
    zip_file_t *file = ZIP(zip_fopen_index)(archive->zip, index, 0);
    if (!file)
        return error_failure("cannot unpack %s: %s; try unzip", archive->entries.items[index].path,
                             ZIP(zip_strerror)(archive->zip));
    __auto_type read_some = ZIP(zip_fread);
    char data[64 * KIB];
    zip_int64_t size = 0;
    int failure = 0;
    while (!failure && (size = read_some(file, data, sizeof(data))) > 0 &&
           (uint64_t)size <= archive->room) {
        archive->room -= (uint64_t)size;
        progress_update("unpacking the archive", 0, 0);
        failure = file_write_all(fd, data, (size_t)size);
    }
    ZIP(zip_fclose)(file);
    *ret_is_whole = size == 0;
    return failure ? temporary_file_failure(failure) : size > 0 ? over_limit(archive) : NULL;
}

struct error *etl_archive_unpack_recordings(struct etl_archive *archive, struct etl_inputs *ret,
                                            struct text_vector *notes)
{
    for (size_t i = 0; i < archive->entries.count; i++) {
        const char *path = archive->entries.items[i].path;
        // macOS keeps each file's attributes under such a name.
        if (!text_ends_with(path, ".etl") || text_starts_with(path_base_name(path), "._"))
            continue;
        int fd = temporary_file_open();
        if (fd < 0)
            return temporary_file_failure(errno);
        vector_push(&archive->recordings, fd);
        bool is_whole = false;
        TRY(unpack(archive, i, fd, &is_whole));
        vector_push(ret, {fd, path_base_name(path)});
        if (!is_whole)
            vector_push(notes, arena_format(&archive->arena,
                                            "the archive is damaged within %s, so events may be "
                                            "missing or wrong; copy it again if you can",
                                            path_base_name(path)));
    }
    if (!archive->recordings.count)
        return error_failure("it is a zip archive without an .etl file; name one that has a "
                             "recording, or give symbols with --symbols");
    return NULL;
}

static struct error *make_store(struct etl_archive *archive, unsigned number,
                                struct text_vector *stores, const char **ret)
{
    if (!archive->folder.path)
        TRY(scratch_folder_init(&archive->folder));
    *ret = arena_format(&archive->arena, "%s/archive-%u", archive->folder.path, number);
    if (mkdir(*ret, 0700) == 0)
        vector_push(stores, *ret);
    return NULL;
}

static struct error *add_to_store(struct etl_archive *archive, size_t index, const char *store,
                                  const char *name, const char *key)
{
    AUTO_FREE char *outer = text_format("%s/%s", store, name);
    AUTO_FREE char *inner = text_format("%s/%s", outer, key);
    AUTO_FREE char *path = text_format("%s/%s", inner, name);
    mkdir(outer, 0700);
    mkdir(inner, 0700);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return errno == EEXIST ? NULL : temporary_file_failure(errno);
    bool is_whole = false;
    struct error *err = unpack(archive, index, fd, &is_whole);
    if (!is_whole)
        unlink(path);
    return err || is_whole ? err : error_failure("the archive is damaged within %s", name);
}

// An entry under the symbol store key is an exact match. Otherwise, entries of that name are tried.
static struct error *unpack_named(struct etl_archive *archive, const char *name, const char *key,
                                  struct text_vector *stores)
{
    if (!*name || *name == '.' || strchr(name, '/') || strlen(name) > NAME_MAX)
        return NULL;
    AUTO_FREE char *ending = text_to_lower_case(text_format("%s/%s", key, name));
    uint32_t name_id = string_pool_find(&archive->base_names, path_base_name(ending));
    AUTO_VECTOR struct id_vector chosen = {0};
    for (uint32_t number = name_id ? archive->last_of_name.items[name_id] : 0; number;
         number = archive->entries.items[number - 1].namesake) {
        bool is_keyed = text_ends_with(archive->entries.items[number - 1].path, ending);
        chosen.count = is_keyed ? 0 : chosen.count;
        vector_push(&chosen, number - 1);
        if (is_keyed)
            break;
    }
    for (unsigned i = 0; i < chosen.count && i < MAX_NAMESAKES; i++) {
        const char *store = NULL;
        TRY(make_store(archive, i + 1, stores, &store));
        TRY(add_to_store(archive, chosen.items[i], store, name, key));
    }
    return NULL;
}

struct error *etl_archive_unpack_symbols(struct etl_archive *archive,
                                         const struct trace_module *module,
                                         struct text_vector *stores)
{
    if (module->pdb_name && module->build_id.size) {
        AUTO_VECTOR struct buffer key = {0};
        for (size_t i = 0; i < GUID_SIZE; i++)
            buffer_printf(&key, "%02X", module->build_id.data[i]);
        buffer_printf(&key, "%X",
                      __builtin_bswap32((uint32_t)integer_at(module->build_id, GUID_SIZE, 4)));
        TRY(unpack_named(archive, module->pdb_name, buffer_text(&key), stores));
    }
    AUTO_FREE char *key =
        text_format("%08" PRIX64 "%" PRIx64, module->link_stamp, module->image_size);
    return unpack_named(archive, path_base_name(module->path), key, stores);
}
