#include "cli/session/sessions.h"

#include "session/listing.h"
#include "session/session.h"

struct error *show_sessions(const struct text_vector *names, const char *if_none,
                            const struct output *output, struct answer *answer)
{
    struct table *saves = add_session_tables(names, output_shows_arguments(output), answer);
    saves->hidden = !table_row_count(saves) && output->format != FORMAT_JSON;
    answer->main_table->hidden =
        !table_row_count(answer->main_table) && output->format == FORMAT_TEXT;
    if (answer->main_table->hidden)
        answer_headline(answer, "%s", if_none);
    return output_list(output, answer);
}

static struct error *run(int count, char **arguments, int *status)
{
    struct output output = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_output_options(&options, &output);
    add_arguments_option(&options, &output);
    struct operands operands;
    TRY(parse_options(&sessions_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    if (operands.count)
        return error_usage("sessions takes no '%s'; run it alone", operands.items[0]);
    TRY(output_check(&output));
    audience_make_private(&output.audience);

    CLEANUP(answer_deinit) struct answer answer = {0};
    AUTO_VECTOR struct text_vector names = {0};
    TRY(session_list(&answer.arena, &names));
    return show_sessions(&names, "You have no sessions; kerntide start begins one.", &output,
                         &answer);
}

const struct cli_command sessions_command = {
    .name = "sessions",
    .summary = "List your sessions",
    .usage = "[OPTIONS]",
    .description = "Shows each session that you have started and not yet stopped: whether it is\n"
                   "recording, has ended by itself, or has died, and how much it holds.\n"
                   "A second table has the traces that --save-when has saved.",
    .examples = "  kerntide sessions\n"
                "  kerntide sessions --format json\n",
    .run = run,
};
