#include "binary/compressed_file.h"

#include <fcntl.h>
#include <lzma.h>
#include <zstd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/file.h"

#define MAX_SIZE (256 * MIB)
#define STEP (256 * KIB)

static bool unpack_xz(struct bytes packed, struct buffer *image)
{
    CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_SIZE, 0);
    stream.next_in = packed.data;
    stream.avail_in = packed.size;
    while (status == LZMA_OK && image->count < MAX_SIZE) {
        vector_reserve(image, image->count + STEP);
        stream.next_out = image->items + image->count;
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        image->count = stream.total_out;
    }
    return status == LZMA_STREAM_END;
}

static bool unpack_zstd(struct bytes packed, struct buffer *image)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.data, packed.size};
    size_t left = 1;
    for (bool has_more = stream; has_more && image->count < MAX_SIZE;) {
        vector_reserve(image, image->count + STEP);
        ZSTD_outBuffer out = {image->items + image->count, STEP};
        left = ZSTD_decompressStream(stream, &out, &in);
        image->count += out.pos;
        has_more = !ZSTD_isError(left) && (in.pos < in.size || (left && out.pos));
    }
    ZSTD_freeDStream(stream);
    return !left && in.pos == in.size;
}

static struct elf_file *open_packed(struct bytes packed, __typeof__(unpack_xz) *unpack)
{
    AUTO_VECTOR struct buffer image = {0};
    return packed.size && unpack(packed, &image) ? elf_file_from_memory(buffer_bytes(&image))
                                                 : NULL;
}

bool path_is_compressed_module(const char *path)
{
    return text_ends_with(path, ".ko.xz") || text_ends_with(path, ".ko.zst");
}

struct elf_file *elf_open_compressed_module(const char *path)
{
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    AUTO_VECTOR struct buffer packed = {0};
    if (fd < 0 || file_read_limited(fd, MAX_SIZE, &packed))
        return NULL;
    struct elf_file *file =
        open_packed(buffer_bytes(&packed), text_ends_with(path, ".xz") ? unpack_xz : unpack_zstd);
    if (file)
        file->path = text_copy(path);
    return file;
}

struct elf_file *elf_open_mini_debug_info(const struct elf_file *file)
{
    return open_packed(elf_section_bytes(elf_file_section(file, ".gnu_debugdata", NULL)),
                       unpack_xz);
}
