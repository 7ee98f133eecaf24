#include "render/xlsx_check.h"

#include <string.h>
#include <unzip.h>

#include "base/cleanup.h"
#include "base/numbers.h"
#include "base/text.h"

// More than the closing tag of any part.
#define TAIL_SIZE 64

// The root element comes after the XML declaration.
static char *closing_tag_for(const char *start)
{
    const char *root = *start ? strchr(start + 1, '<') : NULL;
    return root ? text_format("</%.*s>", (int)strcspn(root + 1, " >"), root + 1) : NULL;
}

static bool part_is_whole(unzFile archive, uint64_t *total_size)
{
    AUTO_FREE char *closing_tag = NULL;
    char window[TAIL_SIZE + 64 * KIB + 1] = {0}, *data = window + TAIL_SIZE;
    if (unzOpenCurrentFile(archive) != UNZ_OK)
        return false;
    for (int size; (size = unzReadCurrentFile(archive, data, 64 * KIB)) > 0;) {
        data[size] = '\0';
        closing_tag = closing_tag ?: closing_tag_for(data);
        memmove(window, window + size, TAIL_SIZE);
        *total_size += (uint64_t)size;
    }
    return unzCloseCurrentFile(archive) == UNZ_OK && closing_tag &&
           memmem(window, TAIL_SIZE, closing_tag, strlen(closing_tag));
}

bool xlsx_is_whole(const char *path, uint64_t least_size)
{
    unzFile archive = unzOpen64(path);
    if (!archive)
        return false;
    uint64_t size = 0;
    int status = unzGoToFirstFile(archive);
    while (status == UNZ_OK && part_is_whole(archive, &size))
        status = unzGoToNextFile(archive);
    unzClose(archive);
    return status == UNZ_END_OF_LIST_OF_FILE && size >= least_size;
}
