// A file that may have ELF files inside it: a zip archive, or any other. The input is that file.
// It also stands for the memory of a process that has loaded an image at address 0.
#include <fcntl.h>

#include "binary/embedded_elf.h"
#include "binary/loaded_image.h"
#include "harness.h"
#include "os/file.h"

#define PAGE 4096

// Takes over `file`, which may be NULL.
static void look_up_entry(struct elf_file *file)
{
    CLEANUP(fuzzed_binary_deinit) struct fuzzed_binary fuzzed = {0};
    if (!fuzzed_binary_init(&fuzzed, file))
        return;
    struct stated_rule rule;
    binary_find_function(fuzzed.binary, file->header.e_entry);
    binary_find_rule(fuzzed.binary, file->header.e_entry, &rule);
}

static void open_listed(void *context, const char *path, struct bytes build_id)
{
    look_up_entry(embedded_elf_open(AT_FDCWD, path));
}

void fuzz(struct bytes input)
{
    const char *path = scratch_file("outer", input);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, path, 0);
    embedded_elf_list(path, open_listed, NULL);

    uint64_t start;
    if (embedded_elf_find(fd, PAGE, PAGE, &start)) {
        REQUIRE(start == PAGE);
        AUTO_FREE char *inner_path = embedded_elf_path(fd, path, start);
        look_up_entry(embedded_elf_open(AT_FDCWD, inner_path));
    }

    struct loaded_image image;
    if (loaded_image_read(fd, 0, &image))
        look_up_entry(loaded_image_rebuild(&image));
}
