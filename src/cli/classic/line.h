// A command line as WPR and xperf take it: one action, and flags that are words with one dash, in
// any letter case, each followed by its values. Kerntide's own options may stand among them.
#pragma once

#include "base/arena.h"
#include "cli/options.h"

struct classic_line;
typedef struct error *classic_action(struct classic_line *line, int *status);

struct classic_flag {
    const char *name, *value_names;
    unsigned min_values, max_values;
    const char *help; // NULL for another spelling of a flag that has it.
    // If a line has several flags with an action, only the first in the table acts.
    classic_action *act;
    const char *with; // The other actions that it may go with, as "-a or -b"; or NULL.
    bool repeats;
};

// Flags that mean nothing on Linux.
struct foreign_flags {
    const char *names; // Separated by spaces.
    const char *advice;
    bool is_harmless; // The rest of the line can be obeyed without it.
};

// Each table ends with a zeroed entry.
struct classic_tool {
    const struct cli_command *command;
    const struct classic_flag *flags;
    const struct foreign_flags *foreign;
    const char *naming; // How a session gets a name other than the command's, for messages.
};

struct given_flag {
    const struct classic_flag *flag;
    char **values; // Borrowed from the arguments.
    size_t count;
};

struct classic_line {
    const struct classic_tool *tool;
    VECTOR(struct given_flag) flags;
    const struct given_flag *action;
    VECTOR(char *) native; // Kerntide's options and their values, but for --dry-run.
    bool dry_run;
    struct arena arena;
};

void classic_line_deinit(struct classic_line *line);

// Reads the line, and does what it says. For --help, prints that and exits.
MUST_CHECK struct error *run_classic_tool(const struct classic_tool *tool, char **arguments,
                                          int *status);

// Returns NULL if the flag was not given.
const struct given_flag *classic_line_find(const struct classic_line *line, const char *name);

static inline const char *first_value(const struct given_flag *given)
{
    return given && given->count ? given->values[0] : NULL;
}

static inline const char *classic_line_value(const struct classic_line *line, const char *name)
{
    return first_value(classic_line_find(line, name));
}
