#include "import/symbolize/symbolize.h"
#include "base/text.h"
#include "cli/folder_reader.h"
#include "cli/import.h"
#include "cli/input.h"
#include "cli/map_in_tmp.h"
#include "cli/session_label.h"
#include "cli/symbolize_folder.h"
#include "trace_file/output_file.h"

static const char *describe_generated(const struct module_outcome *outcome)
{
    if (outcome->named_frames)
        return outcome->lacks_generated_names ? "added some names" : "added names";
    return outcome->lacks_generated_names ? "no map has its missing names" : "already named";
}

// NULL if it has gained names or lines from a PDB, which is put as for any module.
static const char *describe_windows_image(const struct module_outcome *outcome,
                                          const struct model_module *module)
{
    if (module->flags != outcome->old_flags)
        return NULL;
    if (outcome->named_frames && !(module->flags & MODULE_HAS_SYMBOLS))
        return "added exported names";
    if (outcome->gained_code)
        return "added code";
    if (module->flags & MODULE_HAS_SYMBOLS)
        return module->flags & MODULE_HAS_LINES ? "already complete" : "no PDB with lines found";
    return module->debug_faults
               ?: module->build_id.size || outcome->found
                  ? "no PDB found"
                  : "no GUID, and its own file was not found";
}

static const char *describe(const struct module_outcome *outcome, const struct model_module *module)
{
    if (module->kind == MODULE_JIT)
        return describe_generated(outcome);
    if (module->flags & MODULE_PE && describe_windows_image(outcome, module))
        return describe_windows_image(outcome, module);
    const uint64_t both = MODULE_HAS_SYMBOLS | MODULE_HAS_LINES;
    uint64_t added = module->flags & ~outcome->old_flags;
    if (module->debug_faults && outcome->found)
        return module->debug_faults;
    if (outcome->gained_calls)
        return "added inlined calls";
    if (added & both)
        return (added & both) == both       ? "added names and lines"
               : added & MODULE_HAS_SYMBOLS ? "added names"
                                            : "added lines";
    if ((module->flags & both) == both && !module->debug_faults)
        return "already complete";
    if (!module->build_id.size)
        return "no build ID, and no one file of its name";
    if (module->problem && outcome->found)
        return module->problem;
    return outcome->found ? "no debug file found" : "no file has its build ID";
}

static void put_outcome(struct table *table, const struct module_outcome *outcome,
                        const struct model_module *module)
{
    table_text(table, "module", 0, path_base_name(module->path));
    table_boolean(table, "symbols", 0, module->flags & MODULE_HAS_SYMBOLS);
    table_boolean(table, "lines", 0, module->flags & MODULE_HAS_LINES);
    table_text(table, "result", 0, describe(outcome, module));
    table_text_copy(table, "build_id", 0,
                    format_hex(module->build_id.data, module->build_id.size).text);
    table_end_row(table);
}

static void add_outcomes(const struct symbolize_outcome *outcomes, bool embeds_source,
                         struct answer *answer)
{
    struct table *table = answer_add_table(answer, "modules");
    put_outcome(table_blank_row(table), &(struct module_outcome){0},
                &(struct model_module){.path = ""});
    bool added = false, added_names = false, lacks_names = false, is_windows = false;
    const char *unnamed_map = NULL;
    vector_for_each (outcome, &outcomes->modules) {
        const struct model_module *module = &outcomes->model->modules.items[outcome->id];
        if (module->kind == MODULE_JIT) {
            added |= outcome->named_frames > 0;
            added_names |= outcome->named_frames > 0;
            if (outcome->lacks_generated_names && !outcome->named_frames)
                unnamed_map = module->path;
            put_outcome(table, outcome, module);
        }
        if (module->kind != MODULE_BINARY && module->kind != MODULE_KERNEL)
            continue;
        uint64_t added_flags = module->flags & ~outcome->old_flags;
        bool gained = outcome->gained_calls || outcome->named_frames ||
                      (module->flags & MODULE_PE && outcome->gained_code);
        added |= added_flags || gained;
        added_names |= added_flags & MODULE_HAS_SYMBOLS || gained;
        is_windows |= module->flags & MODULE_PE;
        lacks_names |= !(module->flags & MODULE_HAS_SYMBOLS);
        put_outcome(table, outcome, module);
    }
    if (unnamed_map)
        answer_warn(
            answer,
            "no names were added to the generated code of %s: a map in /tmp is used only if "
            "it can be that very process's; give --symbols FILE with its perf map or "
            "jitdump, which for one of several processes must have the pid in its name",
            unnamed_map);
    else if (!embeds_source && (!added || (lacks_names && !added_names)))
        answer_warn(answer, "no names%s were added: %s", added ? "" : " or lines",
                    is_windows ? "a PDB is used only if it has an image's GUID and age, which a "
                                 "rebuild changes; give --symbols DIR or --symbol-server URL"
                               : "a file is used only if it has a module's build ID, "
                                 "which a rebuild changes; check with readelf -n FILE");
}

// `destination` is NULL to replace the input.
static struct error *rewrite(struct input *input, const char *destination, bool embed_source,
                             struct symbolize_outcome *ret)
{
    TRY(trace_opener_start(&input->opener));
    struct symbolize_request request = {input->opener.search, embed_source,
                                        .open_later_map = open_map_in_tmp};
    const char *session = session_in_label(input->path);
    if (session && !destination)
        return error_usage("a session's trace cannot be changed; give -o FILE for a symbolized "
                           "copy, or add --symbols to the command that reads the session");
    if (!destination && is_folder(input->path))
        return symbolize_folder(input->path, &request, ret);

    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    CLEANUP(output_file_deinit) struct output_file file = OUTPUT_FILE_NONE;
    struct folder_reading reading = {.needs_stored_chunks = true};
    TRY(session                  ? open_session(session, reading, &reader)
        : is_folder(input->path) ? open_folder(input->path, reading, &reader)
                                 : open_own_trace(input->path, &reader));
    TRY(output_file_init(&file, destination ?: input->path));
    TRY(symbolize_copy(take_pointer(reader), file.fd, &request, ret));
    return output_file_publish(&file);
}

static struct error *run(int count, char **arguments, int *status)
{
    CLEANUP(input_deinit) struct input input = {0};
    struct output output = {0};
    const char *destination = NULL;
    bool embed_source = false;
    AUTO_VECTOR struct cli_options options = {0};
    add_symbol_options(&options, &input.opener.symbols);
    add_options(&options,
                {"embed-source", 0, NULL, "Keep the source files of hot functions in the trace",
                 option_flag, &embed_source},
                {"output", 'o', "FILE", "Write the new trace here, and leave TRACE as it is",
                 option_text, &destination});
    add_session_option(&options, option_input_session, &input);
    add_format_option(&options, &output);
    add_top_option(&options, &output);
    struct operands operands;
    TRY(parse_options(&symbolize_command, &options, OPTIONS_ANYWHERE, count, arguments, &operands));
    TRY(choose_trace(operands, &input.path));
    if (!embed_source && is_foreign_recording(input.path))
        return import_files(&input.opener, &input.path, 1, destination ?: DEFAULT_TRACE);

    CLEANUP(symbolize_outcome_deinit) struct symbolize_outcome outcome = {0};
    CLEANUP(answer_deinit) struct answer answer = {0};
    TRY(rewrite(&input, destination, embed_source, &outcome));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an outcome lacks a model only on error.
    vector_for_each (remark, &outcome.model->remarks)
        answer_warn(&answer, "%s", *remark);
    add_outcomes(&outcome, embed_source, &answer);
    return output_list(&output, &answer);
}

const struct cli_command symbolize_command = {
    .name = "symbolize",
    .summary = "Add names and source lines to a trace afterwards",
    .usage = "[TRACE] [--symbols DIR] [OPTIONS]",
    .description =
        "Looks for each module's symbols by its build ID: at its recorded path, under\n"
        "/usr/lib/debug, and under each DIR. Generated code is named from a perf map or\n"
        "jitdump that is given as DIR or lies under it, or from the process's map in\n"
        "/tmp. A Windows image is named from its PDB, by GUID and age. The old trace is\n"
        "kept as TRACE.old. A perf.data is imported instead. In a folder of periods,\n"
        "each finished trace is replaced.",
    .examples = "  kerntide symbolize customer.tide --symbols ~/releases/2.4/unstripped\n"
                "  kerntide symbolize java.tide --symbols perf-4242.map\n"
                "  kerntide symbolize driver.tide --symbols x64/Release\n",
    .run = run,
};
