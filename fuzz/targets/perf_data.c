// A perf.data file, imported as on a machine other than the one that recorded it.
#include "harness.h"
#include "import/perf/file.h"
#include "import/perf/import.h"
#include "os/file.h"

static bool matches_nothing(const char *module, struct bytes build_id, process_address *ret_base)
{
    return false;
}

void fuzz(struct bytes input)
{
    if (!is_perf_data(input))
        return;
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    REQUIRE(succeeded(symbol_search_create(&(struct symbol_options){0}, &search)));
    struct running_kernel kernel = {"0.0", "fuzz.invalid", matches_nothing};
    AUTO_CLOSE int input_fd = file_from_memory("perf.data", input);
    AUTO_CLOSE int trace_fd = file_from_memory("trace", (struct bytes){0});
    struct import_request request = {search, &kernel, .names_only = true};
    if (succeeded(import_perf_data(input_fd, trace_fd, &request)))
        require_intact_trace(trace_fd);
    kallsyms_deinit(&kernel.symbols);
}
