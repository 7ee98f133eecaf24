#include "render/container_name.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"

#define ID_LENGTH 64

// The text between `prefix` and `suffix`, or NULL.
static char *name_between(const char *group, const char *prefix, const char *suffix)
{
    int length = (int)strlen(group) - (int)strlen(prefix) - (int)strlen(suffix);
    return length > 0 && text_starts_with(group, prefix) && text_ends_with(group, suffix)
               ? text_format("%.*s", length, group + strlen(prefix))
               : NULL;
}

// ID, RUNTIME-ID, RUNTIME-ID.scope or SLICE:RUNTIME:ID. conmon runs beside its container.
static char *id_in(const char *group)
{
    const char *id = strrchr(group, ':') ?: strrchr(group, '-');
    id = id ? id + 1 : group;
    bool is_id = strspn(id, "0123456789abcdef") == ID_LENGTH &&
                 (!id[ID_LENGTH] || text_equal(id + ID_LENGTH, ".scope"));
    return is_id && !strstr(group, "-conmon-") ? text_format("%.*s", ID_LENGTH, id) : NULL;
}

char *container_name(const char *cgroup)
{
    AUTO_FREE char *path = text_copy(cgroup);
    for (char *slash; (slash = strrchr(path, '/'));) {
        const char *group = slash + 1;
        *slash = '\0';
        char *name = id_in(group)
                         ?: name_between(group, "lxc.payload.", "")
                         ?: name_between(group, "systemd-nspawn@", ".service");
        if (name || (*group && text_equal(path, "/lxc")))
            return name ?: text_copy(group);
    }
    return NULL;
}
