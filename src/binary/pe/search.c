// Finds an image's file and its PDB. Names only choose which files to open: a file is used if it
// has the identity that the trace recorded.
#include <fcntl.h>
#include <strings.h>

#include "binary/pdb/file.h"
#include "binary/pe/binary.h"
#include "binary/pe/file.h"
#include "binary/pe/symbol_server.h"
#include "os/file.h"

struct pe_search {
    struct symbol_search *search;
    struct pe_identity identity;
    struct pe_file *image;
    struct pdb_file *pdb;
    const char *image_path, *pdb_path;
    const char *fault; // The latest fault.
    struct arena arena;
};

// These take over `fd`.
typedef struct error *file_handler(struct pe_search *pe_search, int fd, const char *path);

static struct error *take_image(struct pe_search *pe_search, int fd, const char *path)
{
    CLEANUP(pe_file_destroyp) struct pe_file *image = NULL;
    TRY(pe_file_create(fd, &pe_search->identity, &image));
    if (!pe_search->image) {
        pe_search->image = take_pointer(image);
        pe_search->image_path = arena_copy_text(&pe_search->arena, path);
    }
    return NULL;
}

// A stripped PDB has the identity of the full one.
static struct error *take_pdb(struct pe_search *pe_search, int fd, const char *path)
{
    CLEANUP(pdb_file_destroyp) struct pdb_file *pdb = NULL;
    TRY(pdb_file_create(fd, &pe_search->identity, &pdb));
    if (!pe_search->pdb || pdb->has_lines > pe_search->pdb->has_lines) {
        pdb_file_destroyp(&pe_search->pdb);
        pe_search->pdb = take_pointer(pdb);
        pe_search->pdb_path = arena_copy_text(&pe_search->arena, path);
    }
    return NULL;
}

// A store may keep a.pdb compressed, as a.pd_.
static bool is_cabinet_of(const char *candidate, const char *name)
{
    size_t size = strlen(name);
    return size && strncasecmp(candidate, name, size - 1) == 0 &&
           text_equal(candidate + size - 1, "_");
}

static void try_local_files(struct pe_search *pe_search, const char *name, file_handler *take)
{
    vector_for_each (file, symbol_search_windows_files(pe_search->search)) {
        const char *own_name = windows_base_name(file->path);
        bool has_name = strcasecmp(own_name, name) == 0;
        if (is_cabinet_of(own_name, name))
            pe_search->fault = arena_format(
                &pe_search->arena, "%s must be unpacked first, as by cabextract", own_name);
        if (!has_name && !file->is_named)
            continue;
        int fd = file_open_regular(AT_FDCWD, file->path, 0);
        const char *fault =
            fd < 0 ? "cannot be read"
                   : arena_take_message(&pe_search->arena, take(pe_search, fd, file->path));
        if (fault && has_name)
            pe_search->fault = arena_format(&pe_search->arena, "%s %s", own_name, fault);
    }
}

struct download_check {
    struct pe_search *pe_search;
    file_handler *take;
};

static struct error *check_download(void *context, int fd, const char *path)
{
    struct download_check *check = context;
    return check->take(check->pe_search, fd, path);
}

static void try_servers(struct pe_search *pe_search, const char *name, struct short_text key,
                        file_handler *take)
{
    struct symbol_servers *servers = symbol_search_servers(pe_search->search);
    if (!servers)
        return;
    struct download_check check = {pe_search, take};
    struct error *err = symbol_servers_fetch(
        servers, &(struct store_request){name, key.text, check_download, &check});
    const char *fault = arena_take_message(&pe_search->arena, err);
    // A wrong file of the user's own says more than a server's lack of one.
    pe_search->fault = pe_search->fault ?: fault;
}

static void find_image(struct pe_search *pe_search, unsigned downloads)
{
    struct pe_identity *identity = &pe_search->identity;
    const char *name = windows_base_name(identity->path);
    try_local_files(pe_search, name, take_image);
    if (!pe_search->image && identity->link_stamp &&
        (downloads & DOWNLOAD_IMAGE || (downloads & DOWNLOAD_PDB && !identity->build_id.size)))
        try_servers(pe_search, name, pe_store_key(identity->link_stamp, identity->image_size),
                    take_image);
    if (!pe_search->image)
        return;
    pe_search->fault = NULL;
    if (pe_search->image->pdb_name) {
        identity->build_id = pdb_id_bytes(&pe_search->image->pdb_id);
        identity->pdb_name = identity->pdb_name ?: pe_search->image->pdb_name;
    }
}

// If the trace does not name the PDB, it most likely has the image's own stem.
static const char *pdb_name_of(struct pe_search *pe_search)
{
    if (pe_search->identity.pdb_name)
        return windows_base_name(pe_search->identity.pdb_name);
    const char *name = windows_base_name(pe_search->identity.path), *dot = strrchr(name, '.');
    return arena_format(&pe_search->arena, "%.*s.pdb",
                        (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
}

static void find_pdb(struct pe_search *pe_search, unsigned downloads)
{
    struct short_text key = pdb_store_key(pe_search->identity.build_id);
    if (!*key.text)
        return;
    const char *name = pdb_name_of(pe_search);
    try_local_files(pe_search, name, take_pdb);
    if (!pe_search->pdb && downloads & DOWNLOAD_PDB)
        try_servers(pe_search, name, key, take_pdb);
}

struct binary *binary_find_pe(const struct pe_identity *identity, struct symbol_search *search,
                              unsigned downloads, char **ret_fault)
{
    struct pe_search pe_search = {search, *identity};
    find_image(&pe_search, downloads);
    find_pdb(&pe_search, downloads);
    *ret_fault = pe_search.fault && !pe_search.pdb ? text_copy(pe_search.fault) : NULL;
    struct binary *binary = binary_create_pe(pe_search.image, pe_search.pdb,
                                             pe_search.pdb_path ?: pe_search.image_path);
    arena_deinit(&pe_search.arena);
    return binary;
}
