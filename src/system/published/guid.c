#include "system/published/guid.h"

#include <stdlib.h>
#include <string.h>

#include "abi/provider_guid.h"

#define TEXT_LENGTH 36

// Where each byte is written. The first three groups are little-endian numbers.
static const uint8_t positions[] = {6, 4, 2, 0, 11, 9, 16, 14, 19, 21, 24, 26, 28, 30, 32, 34};

struct short_text guid_format(const struct kt_guid *guid)
{
    struct short_text result = {0};
    memset(result.text, '-', TEXT_LENGTH);
    for (size_t i = 0; i < sizeof(positions); i++)
        memcpy(result.text + positions[i], format_hex(&guid->bytes[i], 1).text, 2);
    return result;
}

bool guid_parse(const char *text, struct kt_guid *ret)
{
    bool braced = *text == '{' && text_ends_with(text, "}");
    if (strlen(text) != TEXT_LENGTH + 2U * braced)
        return false;
    text += braced;
    for (size_t i = 0; i < sizeof(positions); i++)
        ret->bytes[i] =
            (uint8_t)strtoul((char[]){text[positions[i]], text[positions[i] + 1], 0}, NULL, 16);
    return strncasecmp(guid_format(ret).text, text, TEXT_LENGTH) == 0;
}

struct kt_guid guid_of_provider(const char *name)
{
    return kt_provider_guid(name);
}
