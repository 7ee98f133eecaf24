#include "cli/symbolize_folder.h"

#include "cli/messages.h"
#include "cli/trace_opener.h"
#include "rotation/folder.h"
#include "rotation/join.h"
#include "trace_file/output_file.h"

static size_t count_gains(const struct symbolize_outcome *outcome)
{
    size_t count = 0;
    vector_for_each (module, &outcome->modules)
        count += module->named_frames || module->gained_calls || module->gained_code ||
                 outcome->model->modules.items[module->id].flags != module->old_flags;
    return count;
}

// `*ret` stays empty for a file that is unfinished, since its recorder may still append to it.
static struct error *symbolize_period(const char *path, const struct symbolize_request *request,
                                      struct symbolize_outcome *ret)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    TRY(open_own_trace(path, &reader));
    if (!period_is_sealed(reader))
        return NULL;
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    TRY(output_file_init_beside(&file, path));
    TRY(symbolize_copy(take_pointer(reader), file.fd, request, ret));
    bool is_replaced = false;
    if (count_gains(ret) || request->embed_source)
        TRY(output_replace(&file, (struct output_limit){0}, &is_replaced));
    return NULL;
}

struct error *symbolize_folder(const char *path, const struct symbolize_request *request,
                               struct symbolize_outcome *ret)
{
    CLEANUP(period_folder_deinit) struct period_folder folder = {0};
    TRY(period_folder_init(&folder, path, (struct folder_choice){0}));
    size_t gained = 0, unfinished = 0;
    vector_for_each (entry, &folder.entries) {
        AUTO_FREE char *file = text_format("%s/%s", path, entry->name);
        CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
        TRY(symbolize_period(file, request, &outcome));
        unfinished += !outcome.model;
        gained += count_gains(&outcome) > 0;
        if (outcome.model && count_gains(&outcome) >= count_gains(ret)) {
            struct symbolize_outcome lesser = *ret;
            *ret = outcome;
            outcome = lesser;
        }
    }
    if (!ret->model)
        return error_failure("%s has no finished trace; give -o FILE to write a symbolized copy of "
                             "the whole folder",
                             path);
    say("%zu of %zu traces gained names or lines, and the table is of the one that gained most",
        gained, folder.entries.count);
    if (unfinished)
        say_warning("%zu unfinished trace%s left alone; -o FILE writes a copy of the whole folder",
                    unfinished, unfinished == 1 ? " was" : "s were");
    return NULL;
}
