// What tells a Windows image and its PDB from those of any other build.
#pragma once

#include "base/bytes.h"
#include "base/text.h"

#define GUID_SIZE 16

// A PDB's id, as a trace stores it: the GUID in the order of its text, and then the age, high byte
// first.
struct pdb_id {
    uint8_t bytes[GUID_SIZE + sizeof(uint32_t)];
};

// All but the path may be empty, NULL or 0.
struct pe_identity {
    const char *path;
    struct bytes build_id; // A pdb_id.
    const char *pdb_name;
    uint64_t link_stamp, image_size;
};

// `guid` is as it lies in a file.
struct pdb_id pdb_id_of(const uint8_t guid[GUID_SIZE], uint32_t age);

static inline struct bytes pdb_id_bytes(const struct pdb_id *id)
{
    return (struct bytes){id->bytes, sizeof(id->bytes)};
}

// A symbol store keeps a file as NAME/KEY/NAME. These return the KEY. pdb_store_key gives an empty
// one unless `build_id` is a pdb_id.
struct short_text pdb_store_key(struct bytes build_id);
struct short_text pe_store_key(uint64_t link_stamp, uint64_t image_size);
// What follows the last slash of either kind.
const char *windows_base_name(const char *path);
// Returns 0 for an unknown machine.
unsigned elf_machine_of_pe(unsigned machine);
