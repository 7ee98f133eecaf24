// A Windows image.
#include "binary/pe/binary.h"
#include "binary/pe/file.h"
#include "harness.h"
#include "os/file.h"
#include "windows_questions.h"

void fuzz(struct bytes input)
{
    struct pe_file *file;
    if (!succeeded(pe_file_create(file_from_memory("pe", input), NULL, &file)))
        return;
    CLEANUP(binary_destroyp) struct binary *binary = binary_create_pe(file, NULL, "");
    ask_about_windows_image(binary);
}
