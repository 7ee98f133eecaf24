#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/suggest.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/messages.h"

static const struct cli_command *const commands[] = {
    &record_command,     &stat_command,    &start_command,     &save_command,
    &stop_command,       &cancel_command,  &mark_command,      &sessions_command,
    &report_command,     &view_command,    &annotate_command,  &events_command,
    &why_command,        &waits_command,   &locks_command,     &processes_command,
    &interrupts_command, &probes_command,  &pmc_command,       &counters_command,
    &query_command,      &compare_command, &info_command,      &import_command,
    &export_command,     &extract_command, &symbolize_command, &providers_command,
    &functions_command,  &sources_command, &profiles_command,  &doctor_command,
    &kernrate_command,   &wpr_command,     &xperf_command,     &typeperf_command,
};

static void print_overview(FILE *out)
{
    fputs("Usage: kerntide COMMAND [OPTIONS]\n\nShows where programs spend their time.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++)
        fprintf(out, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExample:\n  kerntide record -- ./program\n  kerntide report\n\n"
          "kerntide COMMAND --help describes each.\n",
          out);
}

static struct error *run_command(int count, char **arguments, int *status)
{
    AUTO_VECTOR struct text_vector names = {0};
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
        if (text_equal(arguments[0], commands[i]->name))
            return commands[i]->run(count, arguments, status);
        vector_push(&names, commands[i]->name);
    }
    AUTO_FREE char *near = suggest_names(arguments[0], &names);
    struct error *err = error_usage("'%s' is not a command", arguments[0]);
    return near ? error_advice(err, "did you mean %s?", near)
                : error_advice(err, "kerntide --help lists them");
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
    print_overview(stdout);
    return NULL;
}

// If one is closed, the next file that we open takes its number, and messages land in a trace.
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
