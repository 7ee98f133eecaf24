#include "binary/mapping_names.h"

#include <string.h>

#include "base/text.h"

#define DELETED_SUFFIX " (deleted)"

bool mapping_is_anonymous(const char *name)
{
    if (*name == '[')
        return !text_equal(name, "[vdso]") && !text_equal(name, "[vsyscall]");
    return *name != '/' || text_starts_with(name, "//anon") ||
           text_starts_with(name, "/dev/zero") || text_starts_with(name, "/anon_hugepage") ||
           text_starts_with(name, "/SYSV");
}

bool mapping_is_generated_code(const char *name, bool has_build_id)
{
    bool is_memory = text_starts_with(name, "/memfd:") || text_starts_with(name, "/dev/ashmem");
    return mapping_is_anonymous(name) || (is_memory && !has_build_id);
}

char *mapping_file_path(const char *name)
{
    size_t length =
        strlen(name) - (text_ends_with(name, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0);
    return text_format("%.*s", (int)length, name);
}
