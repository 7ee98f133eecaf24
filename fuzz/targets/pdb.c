// A PDB. Anything else is taken for its streams, each after its size, so that a mutation can move
// bytes without breaking the container.
#include "binary/pdb/file.h"
#include "binary/pe/binary.h"
#include "harness.h"
#include "os/file.h"
#include "windows_questions.h"

// As MSFZ, with nothing compressed.
static void pack_streams(struct bytes input, struct buffer *ret)
{
    struct {
        char magic[PDB_MAGIC_SIZE];
        uint64_t version, directory_offset, chunk_table_offset;
        uint32_t stream_count, compression, stored_size, directory_size, chunk_count, table_size;
    } header = {"Microsoft MSFZ Container\r\n\032ALD"};
    AUTO_VECTOR struct buffer directory = {0};
    for (struct cursor rest = cursor_over(input); rest.left; header.stream_count++) {
        uint64_t wanted = cursor_varint(&rest), place = sizeof(header) + input.size - rest.left;
        uint32_t size = (uint32_t)cursor_bytes(&rest, minimum(wanted, rest.left)).size;
        if (size) {
            buffer_append(&directory, &size, sizeof(size));
            buffer_append(&directory, &place, sizeof(place));
        }
        buffer_append(&directory, &(uint32_t){0}, sizeof(uint32_t));
    }
    header.directory_offset = sizeof(header) + input.size;
    header.stored_size = header.directory_size = (uint32_t)directory.count;
    buffer_append(ret, &header, sizeof(header));
    buffer_append(ret, input.data, input.size);
    buffer_append(ret, directory.items, directory.count);
}

void fuzz(struct bytes input)
{
    AUTO_VECTOR struct buffer packed = {0};
    if (!is_pdb(input)) {
        pack_streams(input, &packed);
        input = buffer_bytes(&packed);
    }
    struct pdb_file *file;
    if (!succeeded(
            pdb_file_create(file_from_memory("pdb", input), &(struct pe_identity){0}, &file)))
        return;
    CLEANUP(binary_destroyp) struct binary *binary = binary_create_pe(NULL, file, "");
    ask_about_windows_image(binary);
}
