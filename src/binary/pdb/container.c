#include "binary/pdb/container.h"

#include <sys/stat.h>

#include "os/file.h"

#define MSF_MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"
#define MSFZ_MAGIC "Microsoft MSFZ Container\r\n\032ALD"
#define OLD_MAGIC "Microsoft C/C++ program database"
#define PORTABLE_MAGIC "BSJB"

static bool starts_with(struct bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

bool is_pdb(struct bytes start)
{
    return starts_with(start, MSF_MAGIC) || starts_with(start, MSFZ_MAGIC) ||
           starts_with(start, OLD_MAGIC) || starts_with(start, PORTABLE_MAGIC);
}

struct error *pdb_damaged(void)
{
    return error_failure("is cut short or corrupt");
}

struct error *pdb_container_init(struct pdb_container *container, int fd)
{
    struct stat status;
    uint8_t data[80];
    struct bytes start = {data, file_read_part(fd, 0, data, sizeof(data))};
    *container = (struct pdb_container){fd, fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0};
    struct cursor header = cursor_from(start, PDB_MAGIC_SIZE);
    if (starts_with(start, MSF_MAGIC))
        return msf_read_directory(container, header);
    if (starts_with(start, MSFZ_MAGIC))
        return msfz_read_directory(container, header);
    if (starts_with(start, OLD_MAGIC))
        return error_failure("is in the format of Visual C++ 6, which is not read");
    if (starts_with(start, PORTABLE_MAGIC))
        return error_failure("is a portable PDB, which describes no machine code");
    return error_failure("is not a PDB");
}

void pdb_container_deinit(struct pdb_container *container)
{
    vector_deinit(&container->extents);
    vector_deinit(&container->stream_ends);
    vector_deinit(&container->chunks);
    vector_for_each (chunk, &container->unpacked)
        vector_deinit(chunk);
    vector_deinit(&container->unpacked);
}

bool pdb_container_spend(struct pdb_container *container, uint64_t size)
{
    if (size > container->allowance)
        return false;
    container->allowance -= size;
    return true;
}

bool pdb_container_read_file(struct pdb_container *container, uint64_t offset, uint64_t size,
                             struct buffer *ret)
{
    if (offset > container->file_size || size > container->file_size - offset ||
        !pdb_container_spend(container, size) ||
        !file_read_at(container->fd, offset, buffer_room(ret, size), size))
        return false;
    ret->count += size;
    return true;
}

bool pdb_container_read(struct pdb_container *container, uint32_t stream, struct buffer *ret)
{
    ret->count = 0;
    if (stream >= container->stream_ends.count)
        return true;
    const unsigned *ends = container->stream_ends.items;
    for (size_t i = stream ? ends[stream - 1] : 0; i < ends[stream]; i++) {
        struct pdb_extent extent = container->extents.items[i];
        if (ret->count + extent.size > PDB_MAX_STREAM_SIZE ||
            !(extent.is_packed
                  ? msfz_read_extent(container, extent, ret)
                  : pdb_container_read_file(container, extent.offset, extent.size, ret))) {
            ret->count = 0;
            return false;
        }
    }
    return true;
}
