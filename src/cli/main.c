#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/description.h"
#include "cli/messages.h"

struct command_group {
    const char *heading;
    const struct cli_command *const *commands; // Followed by NULL.
};

#define COMMANDS(...) ((const struct cli_command *const[]){__VA_ARGS__, NULL})

// Each command is in one group.
static const struct command_group groups[] = {
    {"Most used:",
     COMMANDS(&record_command, &report_command, &view_command, &top_command, &why_command)},
    {"What used the CPU?", COMMANDS(&annotate_command, &stat_command, &pmc_command, &probes_command,
                                    &interrupts_command)},
    {"What did threads wait for?", COMMANDS(&waits_command, &locks_command)},
    {"What happened, and what changed?",
     COMMANDS(&events_command, &processes_command, &counters_command, &compare_command,
              &query_command)},
    {"How do I record in the background?",
     COMMANDS(&start_command, &sessions_command, &mark_command, &save_command, &stop_command,
              &cancel_command)},
    {"How do I check, convert or share a trace?",
     COMMANDS(&info_command, &symbolize_command, &extract_command, &import_command,
              &export_command)},
    {"What can I record here?", COMMANDS(&doctor_command, &profiles_command, &sources_command,
                                         &functions_command, &providers_command)},
    {"Can I keep my Windows command lines?",
     COMMANDS(&wpr_command, &xperf_command, &kernrate_command, &typeperf_command)},
};

static void print_overview(FILE *out)
{
    fputs("Usage: kerntide COMMAND [OPTIONS]\n\nShows where programs spend their time.\n", out);
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++) {
        fprintf(out, "\n%s\n", groups[i].heading);
        for (const struct cli_command *const *command = groups[i].commands; *command; command++)
            fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nExample:\n  kerntide record -- ./program\n  kerntide report\n\n"
          "kerntide COMMAND --help describes each.\n",
          out);
}

static void list_commands(struct command_vector *ret)
{
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++)
        for (const struct cli_command *const *command = groups[i].commands; *command; command++)
            vector_push(ret, *command);
}

// A user may run a suggestion without reading its help.
static bool is_safe_to_suggest(const struct cli_command *command)
{
    return command != &stop_command && command != &cancel_command;
}

static struct error *run_command(int count, char **arguments, int *status)
{
    AUTO_VECTOR struct command_vector commands = {0};
    list_commands(&commands);
    AUTO_VECTOR struct text_vector names = {0};
    vector_for_each (command, &commands) {
        if (text_equal(arguments[0], (*command)->name))
            return (*command)->run(count, arguments, status);
        if (is_safe_to_suggest(*command))
            vector_push(&names, (*command)->name);
    }
    AUTO_FREE char *near = suggest_names(arguments[0], &names);
    struct error *err = error_usage("'%s' is not a command", arguments[0]);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "kerntide --help lists them");
}

static void print_help(void)
{
    if (!getenv(DESCRIBE_VARIABLE)) {
        print_overview(stdout);
        return;
    }
    AUTO_VECTOR struct command_vector commands = {0};
    list_commands(&commands);
    print_command_names(&commands);
}

static struct error *dispatch(int count, char **arguments, int *status)
{
    const char *first = arguments[0];
    if (text_equal(first, "--version")) {
        puts("kerntide " KERNTIDE_VERSION);
        return NULL;
    }
    if (!text_equal(first, "--help") && !text_equal(first, "-h") && !text_equal(first, "help"))
        return run_command(count, arguments, status);
    if (count > 1)
        return run_command(2, (char *[]){arguments[1], (char *)"--help", NULL}, status);
    print_help();
    return NULL;
}

// If a standard descriptor is closed, the next file that we open takes its number, and messages
// land in a trace.
static void occupy_standard_descriptors(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

int main(int count, char **arguments)
{
    occupy_standard_descriptors();
    // For the widths of characters. Numbers are never localised.
    setlocale(LC_CTYPE, "C.UTF-8");
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    int status = EXIT_SUCCESS;
    struct error *err = dispatch(count - 1, arguments + 1, &status);
    if (err) {
        say_error(err);
        status = status ?: err->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
    }
    error_destroy(err);
    return status;
}
