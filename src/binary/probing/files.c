#include "binary/probing/files.h"

#include <fcntl.h>
#include <limits.h>

#include "binary/elf_binary.h"
#include "os/file.h"

struct binary *binary_open(const char *path, struct symbol_search *search)
{
    return binary_create(elf_file_open(AT_FDCWD, path), path, -1, search);
}

int binary_descriptor(const struct binary *binary)
{
    const struct elf_file *file = binary_code_file(binary);
    return file ? file->fd : -1;
}

uint64_t binary_file_offset(const struct binary *binary, file_address address)
{
    vector_for_each (segment, &binary_code_file(binary)->segments)
        if (address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    return 0;
}

const char *program_read_loader(const char *path, struct arena *arena)
{
    CLEANUP(elf_file_destroyp) struct elf_file *file = elf_file_open(AT_FDCWD, path);
    GElf_Phdr segment;
    char loader[PATH_MAX] = {0};
    for (int i = 0; file && gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP && segment.p_filesz < sizeof(loader) &&
            file_read_at(file->fd, segment.p_offset, loader, segment.p_filesz))
            return arena_copy_text(arena, loader);
    return NULL;
}
