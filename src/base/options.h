// Options, declared once for the command line and for the page, which uses the same options.
#pragma once

#include "base/error.h"
#include "base/vector.h"

// Stores the value of an option, which is NULL for a flag, in `target`.
typedef struct error *option_parser(const char *text, void *target);

struct cli_option {
    const char *name;
    char letter;            // 0 if there is no short form.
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

// Parses `text` as the option's value. An error names the option.
MUST_CHECK struct error *option_apply(const struct cli_option *option, const char *text);

option_parser option_flag;      // bool
option_parser option_text;      // const char *
option_parser option_text_list; // struct text_vector; each use appends
option_parser option_id_list;   // struct id_vector
option_parser option_time;      // uint64_t, in nanoseconds
option_parser option_duration;  // uint64_t, in nanoseconds, above zero
option_parser option_size;      // uint64_t, above zero
