#include "system/proc/text.h"

#include <dirent.h>
#include <errno.h>

#include "base/numbers.h"
#include "base/text.h"

int directory_list_numbers(int directory_fd, struct id_vector *ret)
{
    _Alignas(struct dirent64) char entries[16 * KIB];
    ssize_t size;
    while ((size = getdents64(directory_fd, entries, sizeof(entries))) > 0) {
        for (ssize_t offset = 0; offset < size;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            const char *name = entry->d_name;
            uint64_t number;
            if (scan_numbers(&name, &number, 1) && !*name)
                vector_push(ret, (unsigned)number);
            offset += entry->d_reclen;
        }
    }
    return size < 0 ? errno : 0;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

size_t scan_numbers(const char **text, uint64_t *ret, size_t limit)
{
    size_t count = 0;
    for (; count < limit; count++) {
        const char *next = *text;
        while (*next == ' ' || *next == '\t')
            next++;
        bool is_negative = *next == '-';
        next += is_negative;
        if (!is_digit(*next))
            break;
        uint64_t number = 0;
        for (; is_digit(*next); next++)
            number = number * 10 + (uint64_t)(*next - '0');
        ret[count] = is_negative ? -number : number;
        *text = next;
    }
    return count;
}

bool find_field(const char *text, const char *key, uint64_t *ret)
{
    size_t length = strlen(key);
    for (const char *found = text; (found = strstr(found, key)); found += length) {
        const char *value = found + length;
        if ((found > text && found[-1] != '\n') || (*value != ':' && *value != ' '))
            continue;
        value++;
        if (!scan_numbers(&value, ret, 1))
            return false;
        if (value[0] == ' ' && value[1] == 'k' && value[2] == 'B')
            *ret *= KIB;
        return true;
    }
    return false;
}

const char *proc_find_field(const char *text, const char *name)
{
    for_each_line (line, text) {
        if (!text_starts_with(line, name))
            continue;
        const char *rest = line + strlen(name);
        rest += strspn(rest, " \t");
        if (*rest == ':')
            return rest + 1 + strspn(rest + 1, " \t");
    }
    return NULL;
}
