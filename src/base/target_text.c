#include "base/target_text.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"

const char *target_command(const char *target)
{
    if (text_starts_with(target, TARGET_SYSTEM TARGET_DURING))
        return target + strlen(TARGET_SYSTEM TARGET_DURING);
    // A command's brackets are quoted, so a command never ends with one.
    bool lists_processes = fnmatch("* (pid [0-9]*)", target, 0) == 0;
    return lists_processes || text_equal(target, TARGET_SYSTEM) ||
                   text_starts_with(target, TARGET_CGROUP)
               ? NULL
               : target;
}

size_t target_length_without_arguments(const char *target)
{
    const char *end = target_command(target);
    if (!end)
        return strlen(target);
    for (bool is_quoted = false; *end && (is_quoted || *end != ' '); end++) {
        if (*end == '\\' && !is_quoted && end[1])
            end++;
        else if (*end == '\'')
            is_quoted = !is_quoted;
    }
    return (size_t)(end - target);
}
