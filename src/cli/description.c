#include "cli/description.h"

#include <stdio.h>

#include "render/escape.h"

static void print_member(const char *before, const char *name, const char *text)
{
    printf("%s\"%s\": ", before, name);
    put_json_string(text ?: "", stdout);
}

void print_description(const struct cli_command *command, const struct cli_options *options)
{
    print_member("{", "name", command->name);
    print_member(",\n", "summary", command->summary);
    print_member(",\n", "usage", command->usage);
    print_member(",\n", "description", command->description);
    print_member(",\n", "examples", command->examples);
    fputs(",\n\"options\": [", stdout);
    const char *opening = "\n{";
    vector_for_each (option, options) {
        if (!option->help)
            continue;
        print_member(opening, "name", option->name);
        print_member(", ", "letter", (char[]){option->letter, '\0'});
        print_member(", ", "value", option->value_name);
        print_member(", ", "help", option->help);
        putchar('}');
        opening = ",\n{";
    }
    puts("]}");
}

void print_command_names(const struct command_vector *commands)
{
    fputs("{\"commands\": [", stdout);
    vector_for_each (command, commands) {
        fputs(command == commands->items ? "" : ", ", stdout);
        put_json_string((*command)->name, stdout);
    }
    puts("]}");
}
