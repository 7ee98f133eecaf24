// An .etl file, or an archive of some. Anything else is taken for a provider's manifest.
#include "harness.h"
#include "import/etl/import.h"
#include "import/etl/schema.h"
#include "os/file.h"

void fuzz(struct bytes input)
{
    AUTO_CLOSE int input_fd = file_from_memory("input.etl", input);
    if (!holds_etl_input(input_fd)) {
        CLEANUP(schema_catalog_deinit) struct schema_catalog catalog = {0};
        succeeded(schema_catalog_add_manifest(&catalog, input));
        return;
    }
    struct symbol_options options = {0};
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    REQUIRE(succeeded(symbol_search_create(&options, &search)));
    AUTO_CLOSE int trace_fd = file_from_memory("trace", (struct bytes){0});
    struct etl_request request = {&options, search, .names_only = true};
    if (succeeded(import_etl(&(struct etl_input){input_fd, "input.etl"}, 1, trace_fd, &request)))
        require_intact_trace(trace_fd);
}
