#include "binary/pe/identity.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

struct pdb_id pdb_id_of(const uint8_t guid[GUID_SIZE], uint32_t age)
{
    // A GUID's first three fields are little-endian integers.
    static const uint8_t order[GUID_SIZE] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    struct pdb_id id;
    for (size_t i = 0; i < GUID_SIZE; i++)
        id.bytes[i] = guid[order[i]];
    age = __builtin_bswap32(age);
    memcpy(id.bytes + GUID_SIZE, &age, sizeof(age));
    return id;
}

struct short_text pdb_store_key(struct bytes build_id)
{
    struct short_text key = {0};
    if (build_id.size != sizeof(struct pdb_id))
        return key;
    struct cursor id = cursor_over(build_id);
    uint64_t high = __builtin_bswap64(cursor_u64(&id)), low = __builtin_bswap64(cursor_u64(&id));
    snprintf(key.text, sizeof(key.text), "%016" PRIX64 "%016" PRIX64 "%" PRIX32, high, low,
             __builtin_bswap32(cursor_u32(&id)));
    return key;
}

struct short_text pe_store_key(uint64_t link_stamp, uint64_t image_size)
{
    struct short_text key;
    snprintf(key.text, sizeof(key.text), "%08" PRIX64 "%" PRIx64, link_stamp, image_size);
    return key;
}

const char *windows_base_name(const char *path)
{
    const char *name = path_base_name(path), *backslash = strrchr(name, '\\');
    return backslash ? backslash + 1 : name;
}

unsigned elf_machine_of_pe(unsigned machine)
{
    return machine == 0x14c    ? EM_386
           : machine == 0x8664 ? EM_X86_64
           : machine == 0xaa64 ? EM_AARCH64
           : machine == 0x1c4  ? EM_ARM
                               : 0;
}
