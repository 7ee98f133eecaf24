#include "capture/functions/listing.h"

#include <errno.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "binary/probing/files.h"
#include "binary/probing/functions.h"
#include "binary/probing/static_probes.h"
#include "capture/mapped_files.h"
#include "plan/functions.h"
#include "system/kernel_functions.h"

struct listed {
    const char *module, *name, *provider; // `provider` is NULL for a function.
    uint64_t places;
};

struct listed_vector VECTOR_OF(struct listed);

static void put_row(struct table *table, const struct listed *row)
{
    table_text(table, "module", COLUMN_LABEL, row->module);
    table_text(table, "name", COLUMN_LABEL, row->name);
    table_text(table, "kind", 0, row->provider ? "usdt" : "function");
    table_text(table, "provider", 0, row->provider);
    table_count(table, "places", 0, row->places);
    table_end_row(table);
}

static int by_name(const void *left, const void *right)
{
    const struct listed *a = left, *b = right;
    return strcmp(a->module, b->module) ?: strcmp(a->provider ?: "", b->provider ?: "")
                                               ?: strcmp(a->name, b->name);
}

// Entries with one name make one row.
static void put_rows(struct answer *answer, struct listed_vector *found)
{
    if (!answer->main_table)
        put_row(table_blank_row(answer_add_table(answer, "functions")), &(struct listed){0});
    vector_sort(found, by_name);
    for (size_t first = 0, end = 0; first < found->count; first = end) {
        while (end < found->count && !by_name(&found->items[first], &found->items[end]))
            end++;
        found->items[first].places = end - first;
        put_row(answer->main_table, &found->items[first]);
    }
}

static void list_binary(const struct function_listing *listing, struct binary *binary,
                        const char *path)
{
    struct arena *arena = &listing->answer->arena;
    const char *module = arena_copy_text(arena, path_base_name(path));
    AUTO_VECTOR struct listed_vector found = {0};
    AUTO_VECTOR struct named_functions functions = {0};
    if (listing->wants_functions)
        binary_match_functions(binary, listing->pattern, arena, &functions);
    vector_for_each (function, &functions)
        vector_push(&found, {module, function->name});
    AUTO_VECTOR struct static_probes probes = {0};
    if (listing->wants_static_probes)
        binary_list_static_probes(binary, &probes);
    vector_for_each (probe, &probes) {
        AUTO_FREE char *whole = text_format("%s:%s", probe->provider, probe->name);
        if (static_probe_name_matches(listing->pattern, probe->name) ||
            static_probe_name_matches(listing->pattern, whole))
            vector_push(&found, {module, arena_copy_text(arena, probe->name),
                                 arena_copy_text(arena, probe->provider)});
    }
    put_rows(listing->answer, &found);
    if (listing->wants_functions && !binary_has_all_symbols(binary) && binary_is_program(binary))
        answer_warn(listing->answer,
                    "%s is stripped, so only the functions that it exports are listed; install its "
                    "debug package, or give --symbols DIR",
                    module);
}

struct error *list_functions_of_file(const struct function_listing *listing, const char *path)
{
    AUTO_FREE char *real_path = realpath(path, NULL);
    if (!real_path || access(real_path, R_OK) < 0)
        return error_advice(error_system(errno, "cannot read %s", path),
                            "give the path of a program or a library, -p PID, or kernel");
    CLEANUP(binary_destroyp) struct binary *binary = binary_open(real_path, listing->search);
    if (!binary)
        return error_failure("%s is no program or library; for a script, name its interpreter",
                             path);
    list_binary(listing, binary, real_path);
    return NULL;
}

struct process_listing {
    const struct function_listing *listing;
    pid_t pid;
    struct mapped_files *files;
    struct id_map seen;
};

static void list_mapping(void *context, const struct executable_mapping *mapping)
{
    struct process_listing *process = context;
    const struct mapped_file *file = mapped_files_find(process->files, process->pid, mapping);
    size_t known = process->seen.count;
    if (file && *file->path == '/' && id_map_number(&process->seen, 0, (uintptr_t)file) > known)
        list_binary(process->listing, file->code.rules.binary, file->path);
}

struct error *list_functions_of_process(const struct function_listing *listing, pid_t pid)
{
    struct process_listing process = {listing, pid, mapped_files_create(listing->search)};
    int failure = process_for_each_mapping(pid, list_mapping, &process);
    mapped_files_destroy(process.files);
    id_map_deinit(&process.seen);
    put_rows(listing->answer, &(struct listed_vector){0});
    if (failure == ENOENT || failure == ESRCH)
        return error_failure("there is no process %d; ps lists them", pid);
    return failure ? error_advice(error_system(failure, "cannot look into process %d", pid),
                                  "run with sudo")
                   : NULL;
}

void list_kernel_functions(const struct function_listing *listing, const char *module)
{
    struct arena *arena = &listing->answer->arena;
    AUTO_VECTOR struct kernel_functions functions = {0};
    if (listing->wants_functions)
        kernel_functions_match(module, listing->pattern, arena, &functions);
    AUTO_VECTOR struct listed_vector found = {0};
    vector_for_each (function, &functions)
        vector_push(&found, {function->module ?: KERNEL_NAME, function->name});
    put_rows(listing->answer, &found);
}
