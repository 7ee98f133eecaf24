#include "base/bytes.h"
#include "base/text.h"
#include "cli/options.h"
#include "session/client.h"

static struct error *run(int count, char **arguments, int *status)
{
    struct operands operands;
    TRY(parse_options(&mark_command, &(struct cli_options){0}, OPTIONS_FIRST, count, arguments,
                      &operands));
    if (operands.count < 2)
        return error_usage("a mark needs a session and a text; write: kerntide mark SESSION TEXT");
    AUTO_VECTOR struct buffer text = {0};
    size_t first = operands.count > 2 && text_equal(operands.items[1], "--") ? 2 : 1;
    for (size_t i = first; i < operands.count; i++)
        buffer_printf(&text, "%s%s", i > first ? " " : "", operands.items[i]);
    if (text.count >= SESSION_TEXT_SIZE)
        return error_usage("the text has %zu bytes; shorten it to %d", text.count,
                           SESSION_TEXT_SIZE - 1);

    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    TRY(session_init(&session, operands.items[0]));
    TRY(session_check_recording(&session));
    return session_ask(&session, SESSION_MARK, buffer_text(&text), -1);
}

const struct cli_command mark_command = {
    .name = "mark",
    .summary = "Put a line of text in a session's trace, at this moment",
    .usage = "SESSION TEXT",
    .description =
        "Adds the event kerntide:mark, which kerntide events shows among the others. Its\n"
        "time falls between the start of this command and its end.",
    .examples = "  kerntide mark web 'load test begins'\n",
    .run = run,
};
