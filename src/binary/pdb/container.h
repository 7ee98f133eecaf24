// The numbered streams of a PDB, in either of its containers: MSF, which scatters each stream over
// blocks of one size, and MSFZ, which packs them into compressed chunks.
//
// Both formats reduce to a list of extents for each stream. Extents may overlap in a hostile file,
// so all reads draw on one allowance that depends on the file's size.
#pragma once

#include "base/bytes.h"
#include "base/numbers.h"

#define PDB_MAGIC_SIZE 32
#define PDB_MAX_STREAM_SIZE (2 * GIB)
#define PDB_READ_ALLOWANCE (64 * MIB)

struct pdb_extent {
    uint64_t offset; // In the file, or else in the unpacked chunks, taken as one run of bytes.
    uint32_t size;
    bool is_packed;
};

struct pdb_chunk {
    uint64_t unpacked_offset, file_offset;
    uint32_t compression, stored_size, size;
};

struct pdb_container {
    int fd; // Borrowed.
    uint64_t file_size, allowance;
    VECTOR(struct pdb_extent) extents;
    struct id_vector stream_ends; // By stream: the index after its last extent.
    VECTOR(struct pdb_chunk) chunks;
    struct pdb_unpacked_chunks VECTOR_OF(struct buffer) unpacked; // By chunk.
};

// Whether a file with these first bytes is a PDB, even of a kind that cannot be read.
bool is_pdb(struct bytes start);

// An error's message completes a sentence that starts with the file's name, as those of pdb/file.h
// do.
MUST_CHECK struct error *pdb_container_init(struct pdb_container *container, int fd);
void pdb_container_deinit(struct pdb_container *container);
// Replaces `ret` with a stream. A stream that does not exist is empty. False if it cannot be read.
bool pdb_container_read(struct pdb_container *container, uint32_t stream, struct buffer *ret);

// The rest is for the readers of the two formats.

RETURNS_ERROR struct error *pdb_damaged(void);
// Appends a part of the file.
bool pdb_container_read_file(struct pdb_container *container, uint64_t offset, uint64_t size,
                             struct buffer *ret);
// Takes `size` from the allowance. False if too little is left.
bool pdb_container_spend(struct pdb_container *container, uint64_t size);

// `header` is what follows the magic number.
MUST_CHECK struct error *msf_read_directory(struct pdb_container *container, struct cursor header);
MUST_CHECK struct error *msfz_read_directory(struct pdb_container *container, struct cursor header);
bool msfz_read_extent(struct pdb_container *container, struct pdb_extent extent,
                      struct buffer *ret);
