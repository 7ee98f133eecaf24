#include "cli/classic/native.h"

#include <getopt.h>
#include <stdio.h>

#include "base/shell_word.h"
#include "render/escape.h"

struct arguments VECTOR_OF(char *);

// The list of arguments ends with NULL.
static void list_arguments(struct classic_line *line, const char *name, const char *const *words,
                           struct arguments *ret)
{
    vector_push(ret, arena_copy_text(&line->arena, name));
    vector_for_each (word, &line->native)
        vector_push(ret, *word);
    for (; *words; words++)
        vector_push(ret, arena_copy_text(&line->arena, *words));
    vector_push(ret, NULL);
    ret->count--;
    // Getopt starts afresh, as one line may run several commands.
    optind = 0;
}

struct error *run_native(struct classic_line *line, const struct cli_command *command,
                         const char *const *words, int *status)
{
    AUTO_VECTOR struct arguments arguments = {0};
    list_arguments(line, command->name, words, &arguments);
    if (!line->dry_run)
        return command->run((int)arguments.count, arguments.items, status);
    AUTO_VECTOR struct buffer text = {0}, safe = {0};
    vector_for_each (word, &arguments) {
        buffer_append_text(&text, " ");
        append_shell_word(&text, *word);
    }
    escape_for_terminal(&safe, buffer_text(&text));
    printf("kerntide%s\n", buffer_text(&safe));
    return NULL;
}

struct error *parse_native_options(struct classic_line *line, const struct cli_options *options)
{
    const struct cli_command *command = line->tool->command;
    AUTO_VECTOR struct arguments arguments = {0};
    list_arguments(line, command->name, WORDS(NULL), &arguments);
    struct operands operands;
    TRY(parse_options(command, options, OPTIONS_ANYWHERE, (int)arguments.count, arguments.items,
                      &operands));
    return operands.count ? error_usage("'%s' is one word too many; kerntide %s --help shows what "
                                        "each flag takes",
                                        operands.items[0], command->name)
                          : NULL;
}

struct error *parse_output_options(struct classic_line *line, struct output *output)
{
    AUTO_VECTOR struct cli_options options = {0};
    add_format_option(&options, output);
    add_output_path_option(&options, output);
    TRY(parse_native_options(line, &options));
    return output_check(output);
}
