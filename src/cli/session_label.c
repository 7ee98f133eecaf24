#include "cli/session_label.h"

#include <unistd.h>

#include "base/text.h"
#include "session/session.h"

#define PREFIX "session "

void add_session_option(struct cli_options *options, option_parser *parse, void *target)
{
    add_options(options,
                {"session", 0, "NAME", "Read all that this session has so far, in place of a file",
                 parse, target});
}

struct error *make_session_label(const char *name, struct arena *arena, const char **ret)
{
    TRY(session_check_name(name));
    *ret = arena_format(arena, PREFIX "%s", name);
    return session_in_label(*ret) ? NULL
                                  : error_failure("a file here is named '%s'; rename it", *ret);
}

const char *session_in_label(const char *path)
{
    const char *name = text_starts_with(path, PREFIX) ? path + strlen(PREFIX) : NULL;
    return name && succeeds(session_check_name(name)) && access(path, F_OK) < 0 ? name : NULL;
}
