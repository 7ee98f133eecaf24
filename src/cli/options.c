#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/description.h"

#define HELP_COLUMN 24
#define HELP_WIDTH 80
// getopt_long returns this plus the index for a long option.
#define FIRST_LONG_VALUE 256
// getopt_long returns this for an operand, if operands are taken in order.
#define OPERAND_VALUE 1

static void print_option(const struct cli_option *option)
{
    bool has_dash = *option->name == '-';
    int width =
        option->letter ? printf("  -%c, --", option->letter) : printf(has_dash ? "  " : "      --");
    width += printf("%s %s", option->name, option->value_name ?: "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    for (const char *line = option->help; *line; width = 0) {
        int length = (int)strlen(line);
        if (length > HELP_WIDTH - HELP_COLUMN)
            length = (int)((const char *)memrchr(line, ' ', HELP_WIDTH - HELP_COLUMN + 1) - line);
        printf("%*s%.*s\n", HELP_COLUMN - width, "", length, line);
        line += length + (line[length] != '\0');
    }
}

_Noreturn void exit_with_help(const struct cli_command *command, const struct cli_options *options)
{
    if (getenv(DESCRIBE_VARIABLE)) {
        print_description(command, options);
        exit(EXIT_SUCCESS);
    }
    printf("Usage: kerntide %s %s\n\n%s\n\nOptions:\n", command->name, command->usage,
           command->description);
    vector_for_each (option, options)
        if (option->help)
            print_option(option);
    print_option(&(struct cli_option){"help", 'h', NULL, "Show this help"});
    printf("\nExamples:\n%s", command->examples);
    exit(EXIT_SUCCESS);
}

static const struct cli_option *find_option(const struct cli_options *options, int value)
{
    if (value >= FIRST_LONG_VALUE)
        return &options->items[value - FIRST_LONG_VALUE];
    vector_for_each (option, options)
        if (value == OPERAND_VALUE ? text_equal(option->name, OPERAND)
                                   : value && option->letter == value)
            return option;
    return NULL;
}

static struct error *unknown_option(const struct cli_command *command,
                                    const struct cli_options *options, const char *typed)
{
    const struct cli_option *flag = find_option(options, optopt);
    if (flag)
        return error_usage("--%s takes no value; write it alone", flag->name);
    if (optopt)
        return error_usage("unknown option -%c; kerntide %s --help lists the options", optopt,
                           command->name);
    AUTO_VECTOR struct text_vector names = {0};
    AUTO_VECTOR struct buffer storage = {0};
    vector_for_each (option, options)
        buffer_printf(&storage, "--%s ", option->name);
    char *rest = buffer_text(&storage);
    for (const char *name; (name = strsep(&rest, " ")) && *name;)
        vector_push(&names, name);
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(typed, "="), typed);
    AUTO_FREE char *near = suggest_names(name, &names);
    if (near)
        return error_usage("unknown option %s; did you mean %s?", name, near);
    return error_usage("unknown option %s; kerntide %s --help lists the options", name,
                       command->name);
}

struct error *parse_options(const struct cli_command *command, const struct cli_options *options,
                            enum operand_order order, int count, char **arguments,
                            struct operands *ret)
{
    AUTO_VECTOR struct buffer letters = {0};
    AUTO_VECTOR VECTOR(struct option) names = {0};
    buffer_append_text(&letters, order == OPTIONS_FIRST      ? "+:h"
                                 : order == OPTIONS_IN_ORDER ? "-:h"
                                                             : ":h");
    vector_for_each (option, options) {
        if (option->letter)
            buffer_printf(&letters, "%c%s", option->letter, option->value_name ? ":" : "");
        if (option->help)
            vector_push(&names, {option->name, option->value_name ? required_argument : no_argument,
                                 NULL, FIRST_LONG_VALUE + (int)(option - options->items)});
    }
    vector_push(&names, {"help", no_argument, NULL, 'h'});
    vector_push(&names, {0});

    for (int value;
         (value = getopt_long(count, arguments, buffer_text(&letters), names.items, NULL)) != -1;) {
        if (value == 'h')
            exit_with_help(command, options);
        const struct cli_option *option = find_option(options, value == ':' ? optopt : value);
        if (!option)
            return unknown_option(command, options, arguments[optind - 1]);
        if (value == ':')
            return error_usage("%s needs a value; write --%s %s", arguments[optind - 1],
                               option->name, option->value_name);
        struct error *err = value < FIRST_LONG_VALUE ? option->parse(optarg, option->target)
                                                     : option_apply(option, optarg);
        if (err)
            return value < FIRST_LONG_VALUE ? error_context(err, "-%c", value) : err;
    }
    *ret = (struct operands){arguments + optind, (size_t)(count - optind)};
    return NULL;
}

void add_encoding_option(struct cli_options *options, const char **encoding)
{
    add_options(options,
                {"encoding", 0, "NAME",
                 "Of the text files that are read, such as CP1251; otherwise it is detected",
                 option_text, encoding});
}
