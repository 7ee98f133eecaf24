#include "trace/runtimes.h"

#include <string.h>

#include "base/numbers.h"
#include "base/text.h"

enum runtime runtime_of_file(const char *path)
{
    static const struct {
        const char *stem;
        enum runtime runtime;
    } files[] = {
        {"python", RUNTIME_PYTHON}, {"luajit", RUNTIME_LUAJIT},  {"php", RUNTIME_PHP},
        {"ruby", RUNTIME_RUBY},     {"beam", RUNTIME_ERLANG},    {"julia", RUNTIME_JULIA},
        {"mono", RUNTIME_MONO},     {"node", RUNTIME_NODE},      {"nodejs", RUNTIME_NODE},
        {"jvm", RUNTIME_JVM},       {"coreclr", RUNTIME_DOTNET},
    };
    // As in node, php-fpm8.2 and libpython3.12.so.1.0, but not node_exporter.
    const char *name = path_base_name(path);
    name += text_starts_with(name, "lib") ? strlen("lib") : 0;
    size_t length = strcspn(name, "0123456789.- ");
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        if (strlen(files[i].stem) == length && text_starts_with(name, files[i].stem))
            return files[i].runtime;
    return RUNTIME_UNKNOWN;
}
