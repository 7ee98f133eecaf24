#include <unistd.h>

#include "base/parse.h"
#include "base/text.h"
#include "capture/functions/listing.h"
#include "cli/input.h"
#include "os/file.h"
#include "system/kernel_functions.h"

enum kind {
    KIND_ALL,
    KIND_FUNCTION,
    KIND_USDT
};

struct request {
    struct id_vector pids;
    struct symbol_options symbols;
    unsigned kind;
};

static void request_deinit(struct request *request)
{
    vector_deinit(&request->pids);
    vector_deinit(&request->symbols.directories);
}

static struct error *option_kind(const char *text, void *target)
{
    static const char *const names[] = {"all", "function", "usdt"};
    return parse_choice(text, names, ARRAY_COUNT(names), target);
}

// A file goes first, then a loaded module, and then a program in PATH.
static struct error *list_named(const struct function_listing *listing, const char *name)
{
    AUTO_FREE char *module = kernel_module_name(name);
    bool is_kernel = text_equal(module, KERNEL_NAME), is_file = access(name, F_OK) == 0;
    if (is_kernel || (!is_file && kernel_module_is_loaded(module))) {
        list_kernel_functions(listing, is_kernel ? NULL : module);
        return NULL;
    }
    AUTO_FREE char *in_path = is_file ? NULL : file_find_program(name);
    return list_functions_of_file(listing, in_path ?: name);
}

static struct error *run(int count, char **arguments, int *status)
{
    struct output output = {0};
    CLEANUP(request_deinit) struct request request = {0};
    AUTO_VECTOR struct cli_options options = {0};
    add_options(
        &options,
        {"pid", 'p', "PID,...", "Those of the binaries that these processes have loaded",
         option_id_list, &request.pids},
        {"kind", 0, "KIND", "Only each function, or each usdt", option_kind, &request.kind});
    add_linux_symbol_options(&options, &request.symbols);
    add_output_options(&options, &output);
    struct operands operands;
    TRY(parse_options(&functions_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    size_t subjects = !request.pids.count;
    if (operands.count < subjects || operands.count > subjects + 1)
        return error_usage(
            "give one of BINARY, -p PID and kernel, and at most one pattern; put that "
            "in quotes, as in 'ssl_*'");
    TRY(output_check(&output));

    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    TRY(symbol_search_create(&request.symbols, &search));
    CLEANUP(answer_deinit) struct answer answer = {0};
    struct function_listing listing = {operands.count > subjects ? operands.items[subjects] : "*",
                                       request.kind != KIND_USDT, request.kind != KIND_FUNCTION,
                                       search, &answer};
    if (subjects)
        TRY(list_named(&listing, operands.items[0]));
    vector_for_each (pid, &request.pids)
        TRY(list_functions_of_process(&listing, (pid_t)*pid));
    if (!table_row_count(answer.main_table) && !text_equal(listing.pattern, "*"))
        answer_warn(&answer, "nothing is named '%s'; a pattern is of the whole name, so try '*%s*'",
                    listing.pattern, listing.pattern);
    table_truncate(answer.main_table, output_row_limit(&output, 0));
    return output_answer(&output, &answer);
}

const struct cli_command functions_command = {
    .name = "functions",
    .summary = "List the functions and static probes that can be recorded",
    .usage = "(BINARY | -p PID | kernel) [PATTERN] [OPTIONS]",
    .description = "Shows the names that record --function and --usdt take. Overloads, and the\n"
                   "sites of one static probe, are one row with several places. In place of\n"
                   "kernel, a loaded module's name lists that module's functions.",
    .examples = "  kerntide functions ./server 'parse_*'\n"
                "  kerntide functions -p $(pidof -s postgres) --kind usdt\n"
                "  sudo kerntide functions kernel 'ext4_*'\n",
    .run = run,
};
