// Command-line options, declared once for parsing, --help, the manual pages and completion.
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "cli/command.h"

// Stores the value of an option, which is NULL for a flag, in `target`.
typedef struct error *option_parser(const char *text, void *target);

struct cli_option {
    const char *name;
    char letter;            // Or 0.
    const char *value_name; // NULL for a flag.
    const char *help;
    option_parser *parse;
    void *target;
};

struct cli_options VECTOR_OF(struct cli_option);

// Adds options to the list: add_options(&options, {"top", 0, "N", "Help", option_count, &top}).
#define add_options(options, ...)                                                                  \
    do {                                                                                           \
        const struct cli_option added_[] = {__VA_ARGS__};                                          \
        for (size_t i_ = 0; i_ < sizeof(added_) / sizeof(added_[0]); i_++)                         \
            vector_push(options, added_[i_]);                                                      \
    } while (0)

// --encoding, for a command that reads text files.
void add_encoding_option(struct cli_options *options, const char **encoding);

#define OPERAND "operand"

struct operands {
    char **items; // Followed by NULL.
    size_t count;
};

enum operand_order {
    OPTIONS_ANYWHERE,
    OPTIONS_FIRST,    // What follows the first operand is not ours.
    OPTIONS_IN_ORDER, // Operands go to the option named OPERAND as they come, up to any "--".
};

// A name that starts with a dash is shown as it is.
_Noreturn void exit_with_help(const struct cli_command *command, const struct cli_options *options);
// For --help, prints it and exits.
MUST_CHECK struct error *parse_options(const struct cli_command *command,
                                       const struct cli_options *options, enum operand_order order,
                                       int count, char **arguments, struct operands *ret);

option_parser option_flag;      // bool
option_parser option_text;      // const char *
option_parser option_text_list; // struct text_vector, one more each time
option_parser option_id_list;   // struct id_vector
option_parser option_time;      // uint64_t, in nanoseconds
option_parser option_duration;  // The same, above zero
option_parser option_size;      // uint64_t, above zero
