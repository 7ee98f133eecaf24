// A Windows image as a binary: its PDB, its own file, or both.
#pragma once

#include "binary/binary.h"
#include "binary/pe/identity.h"

struct pdb_file;
struct pe_file;

// What to ask symbol servers for, if the search has any and the files are not here. An image that
// has no build ID is asked for along with its PDB, since only the image itself can name its PDB.
enum pe_download {
    DOWNLOAD_PDB = 1 << 0,
    DOWNLOAD_IMAGE = 1 << 1,
};

// NULL if neither file was found. If there is no PDB, `*ret_fault` is what was wrong with a file
// that was refused, or with a server, or NULL. The caller frees it.
struct binary *binary_find_pe(const struct pe_identity *identity, struct symbol_search *search,
                              unsigned downloads, char **ret_fault);
// Takes over both files, either of which may be NULL. `symbol_file` is the path of the better one.
struct binary *binary_create_pe(struct pe_file *image, struct pdb_file *pdb,
                                const char *symbol_file);
bool binary_is_pe(const struct binary *binary);
