// A subcommand. Each has a file, and a line in the list in main.c.
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3,
    // `record -- COMMAND` passes on the command's status, so its own are those of env(1).
    EXIT_RECORDER_FAILED = 125,
    EXIT_COMMAND_NOT_EXECUTABLE = 126,
    EXIT_COMMAND_NOT_FOUND = 127,
};

struct cli_command {
    const char *name;
    const char *summary; // One line, for the list of commands.
    const char *usage, *description, *examples;
    // `arguments[0]` is the command's name. `*status` starts at 0; if it is still that after an
    // error, the error decides it.
    struct error *(*run)(int count, char **arguments, int *status);
};

struct command_vector VECTOR_OF(const struct cli_command *);

extern const struct cli_command annotate_command, cancel_command, compare_command, counters_command,
    doctor_command, events_command, export_command, extract_command, functions_command,
    import_command, info_command, interrupts_command, kernrate_command, locks_command, mark_command,
    pmc_command, probes_command, processes_command, profiles_command, providers_command,
    query_command, record_command, report_command, save_command, sessions_command, sources_command,
    start_command, stat_command, stop_command, symbolize_command, top_command, typeperf_command,
    view_command, waits_command, why_command, wpr_command, xperf_command;
