// Finds an image's file and its PDB. Names only choose which files to open: a file is used if it
// has the identity that the trace recorded.
#include <fcntl.h>
#include <strings.h>

#include "binary/pdb/file.h"
#include "binary/pe/binary.h"
#include "binary/pe/file.h"
#include "binary/pe/symbol_server.h"
#include "os/file.h"

struct hunt {
    struct symbol_search *search;
    struct pe_identity identity;
    struct pe_file *image;
    struct pdb_file *pdb;
    const char *image_path, *pdb_path;
    const char *fault; // The latest fault.
    struct arena arena;
};

// These take over `fd`.
typedef struct error *file_taker(struct hunt *hunt, int fd, const char *path);

static struct error *take_image(struct hunt *hunt, int fd, const char *path)
{
    CLEANUP(pe_file_destroyp) struct pe_file *image = NULL;
    TRY(pe_file_create(fd, &hunt->identity, &image));
    if (!hunt->image) {
        hunt->image = take_pointer(image);
        hunt->image_path = arena_copy_text(&hunt->arena, path);
    }
    return NULL;
}

// A stripped PDB has the identity of the full one.
static struct error *take_pdb(struct hunt *hunt, int fd, const char *path)
{
    CLEANUP(pdb_file_destroyp) struct pdb_file *pdb = NULL;
    TRY(pdb_file_create(fd, &hunt->identity, &pdb));
    if (!hunt->pdb || pdb->has_lines > hunt->pdb->has_lines) {
        pdb_file_destroyp(&hunt->pdb);
        hunt->pdb = take_pointer(pdb);
        hunt->pdb_path = arena_copy_text(&hunt->arena, path);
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

static void try_local_files(struct hunt *hunt, const char *name, file_taker *take)
{
    vector_for_each (file, symbol_search_windows_files(hunt->search)) {
        const char *own_name = windows_base_name(file->path);
        bool has_name = strcasecmp(own_name, name) == 0;
        if (is_cabinet_of(own_name, name))
            hunt->fault =
                arena_format(&hunt->arena, "%s must be unpacked first, as by cabextract", own_name);
        if (!has_name && !file->is_named)
            continue;
        int fd = file_open_regular(AT_FDCWD, file->path, 0);
        const char *fault = fd < 0 ? "cannot be read"
                                   : arena_take_message(&hunt->arena, take(hunt, fd, file->path));
        if (fault && has_name)
            hunt->fault = arena_format(&hunt->arena, "%s %s", own_name, fault);
    }
}

struct download_check {
    struct hunt *hunt;
    file_taker *take;
};

static struct error *check_download(void *context, int fd, const char *path)
{
    struct download_check *check = context;
    return check->take(check->hunt, fd, path);
}

static void try_servers(struct hunt *hunt, const char *name, struct short_text key,
                        file_taker *take)
{
    struct symbol_servers *servers = symbol_search_servers(hunt->search);
    if (!servers)
        return;
    struct download_check check = {hunt, take};
    struct error *err = symbol_servers_fetch(
        servers, &(struct store_request){name, key.text, check_download, &check});
    const char *fault = arena_take_message(&hunt->arena, err);
    // A wrong file of the user's own says more than a server's lack of one.
    hunt->fault = hunt->fault ?: fault;
}

static void find_image(struct hunt *hunt, unsigned downloads)
{
    struct pe_identity *identity = &hunt->identity;
    const char *name = windows_base_name(identity->path);
    try_local_files(hunt, name, take_image);
    if (!hunt->image && identity->link_stamp &&
        (downloads & DOWNLOAD_IMAGE || (downloads & DOWNLOAD_PDB && !identity->build_id.size)))
        try_servers(hunt, name, pe_store_key(identity->link_stamp, identity->image_size),
                    take_image);
    if (!hunt->image)
        return;
    hunt->fault = NULL;
    if (hunt->image->pdb_name) {
        identity->build_id = pdb_id_bytes(&hunt->image->pdb_id);
        identity->pdb_name = identity->pdb_name ?: hunt->image->pdb_name;
    }
}

// If the trace does not name the PDB, it most likely has the image's own stem.
static const char *pdb_name_of(struct hunt *hunt)
{
    if (hunt->identity.pdb_name)
        return windows_base_name(hunt->identity.pdb_name);
    const char *name = windows_base_name(hunt->identity.path), *dot = strrchr(name, '.');
    return arena_format(&hunt->arena, "%.*s.pdb", (int)(dot ? (size_t)(dot - name) : strlen(name)),
                        name);
}

static void find_pdb(struct hunt *hunt, unsigned downloads)
{
    struct short_text key = pdb_store_key(hunt->identity.build_id);
    if (!*key.text)
        return;
    const char *name = pdb_name_of(hunt);
    try_local_files(hunt, name, take_pdb);
    if (!hunt->pdb && downloads & DOWNLOAD_PDB)
        try_servers(hunt, name, key, take_pdb);
}

struct binary *binary_find_pe(const struct pe_identity *identity, struct symbol_search *search,
                              unsigned downloads, char **ret_fault)
{
    struct hunt hunt = {search, *identity};
    find_image(&hunt, downloads);
    find_pdb(&hunt, downloads);
    *ret_fault = hunt.fault && !hunt.pdb ? text_copy(hunt.fault) : NULL;
    struct binary *binary =
        binary_create_pe(hunt.image, hunt.pdb, hunt.pdb_path ?: hunt.image_path);
    arena_deinit(&hunt.arena);
    return binary;
}
