#include "cli/messages.h"

#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/top/terminal.h"
#include "render/escape.h"

static void put_message(const char *prefix, const char *text)
{
    AUTO_VECTOR struct buffer safe = {0};
    escape_for_terminal(&safe, text);
    progress_end();
    fflush(stdout);
    fprintf(stderr, "%s%s\n", prefix, buffer_text(&safe));
}

void say(const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    put_message("kerntide: ", text);
}

void say_warning(const char *format, ...)
{
    AUTO_FREE char *text = text_format_variadic(format);
    put_message("warning: ", text);
}

void say_error(const struct error *err)
{
    put_message("kerntide: error: ", err->message);
}

_Noreturn void out_of_memory(size_t bytes)
{
    terminal_restore();
    progress_end();
    fprintf(stderr,
            "kerntide: error: out of memory, asking for %s; free some, or raise ulimit -d and -v\n",
            format_size(bytes).text);
    _exit(EXIT_FAILURE);
}
