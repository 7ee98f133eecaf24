#include "import/symbolize/symbolize.h"

#include "base/progress.h"
#include "base/text.h"
#include "import/symbolize/additions.h"

#define FEW_SAMPLES 10

void symbolize_outcome_deinit(struct symbolize_outcome *outcome)
{
    vector_deinit(&outcome->modules);
    model_destroyp(&outcome->model);
}

void additions_deinit(struct additions *additions)
{
    inventory_deinit(&additions->inventory);
    vector_deinit(&additions->binaries);
    vector_deinit(&additions->hot);
    vector_deinit(&additions->gained_code);
    vector_for_each (job, &additions->line_jobs)
        line_job_deinit(job);
    vector_deinit(&additions->line_jobs);
    vector_deinit(&additions->folded.functions);
    vector_deinit(&additions->folded.numbers);
    vector_deinit(&additions->folded.stacks);
    vector_deinit(&additions->folded.dropped_names);
    id_map_deinit(&additions->folded.foreign_frames);
    source_files_deinit(&additions->sources);
    vector_for_each (checker, &additions->checkers)
        source_checker_deinit(checker);
    vector_deinit(&additions->checkers);
    string_pool_deinit(&additions->strings);
    id_map_deinit(&additions->named_functions);
    id_map_deinit(&additions->inlined_functions);
    id_map_deinit(&additions->files);
}

// Binaries that we opened ourselves, as opposed to those that were lent.
struct owned_binaries VECTOR_OF(struct binary *);

// The offsets of a module's functions come from imitating the kernel's loader, so they are checked
// against those that the running kernel gave.
static bool agrees_with_kallsyms(const struct model *model, uint32_t module, struct binary *binary)
{
    long agreement = 0;
    vector_for_each (function, &model->functions) {
        if (function->module != module || !function->size || (int64_t)function->address < 0)
            continue;
        const struct symbol *symbol = binary_find_function(binary, function->address);
        agreement += symbol && symbol->address == function->address ? 1 : -1;
    }
    return agreement >= 0;
}

static bool is_named_as_library(const char *path)
{
    return strstr(path_base_name(path), ".so");
}

static bool may_be_file_of(const struct model_module *module, const char *path)
{
    return module->kind == MODULE_BINARY && *module->path == '/' && !module->build_id.size &&
           !(module->flags & MODULE_HAS_SYMBOLS) &&
           is_named_as_library(module->path) == is_named_as_library(path);
}

// A single file that the user names may have any name, if it can match no other module.
static struct binary *renamed_binary(const struct model *model, const struct model_module *module,
                                     struct symbol_search *search)
{
    struct bytes build_id = {0};
    const char *path = symbol_search_lone_file(search, &build_id);
    if (!path || !may_be_file_of(module, path))
        return NULL;
    vector_for_each (other, &model->modules)
        if (other != module && other->path &&
            (may_be_file_of(other, path) || other->flags & MODULE_UNCHECKED ||
             (build_id.size && bytes_equal(other->build_id, build_id)) ||
             text_starts_with(path_base_name(path), path_base_name(other->path))))
            return NULL;
    return text_starts_with(path_base_name(path), "vmlinux") ? NULL
                                                             : binary_find_unchecked(path, search);
}

// NULL unless the module has no build ID, and the user has pointed to a file that adds names.
static struct binary *unchecked_binary(const struct model *model, const struct model_module *module,
                                       struct symbol_search *search)
{
    if (module->build_id.size || module->flags & MODULE_HAS_LINES ||
        text_equal(module->problem ?: "", PROBLEM_UNPLACED))
        return NULL;
    CLEANUP(binary_destroyp)
    struct binary *binary =
        binary_find_unchecked(module->path, search) ?: renamed_binary(model, module, search);
    bool adds = binary && (module->flags & MODULE_UNREADABLE    ? binary_header(binary)->has_code
                           : module->flags & MODULE_HAS_SYMBOLS ? binary_has_lines(binary)
                                                                : binary_has_all_symbols(binary));
    return adds ? take_pointer(binary) : NULL;
}

static struct binary *kernel_binary(struct model *model, const struct symbolize_request *request,
                                    uint32_t id)
{
    struct model_module *module = &model->modules.items[id];
    if (request->frugal && module->flags & MODULE_HAS_SYMBOLS)
        return NULL;
    CLEANUP(binary_destroyp)
    struct binary *binary = binary_find_kernel(module->path, module->build_id, request->search)
                                ?: unchecked_binary(model, module, request->search);
    if (!binary || !agrees_with_kallsyms(model, id, binary))
        return NULL;
    module->flags |= module->build_id.size ? 0 : MODULE_UNCHECKED;
    return take_pointer(binary);
}

static struct binary *binary_of(struct model *model, const struct symbolize_request *request,
                                uint32_t id, struct owned_binaries *owned)
{
    struct model_module *module = &model->modules.items[id];
    if (module->flags & MODULE_PE) {
        vector_push(owned, find_windows_image(model, id, request->search));
        return *vector_last(owned);
    }
    if (module->kind == MODULE_KERNEL) {
        vector_push(owned, kernel_binary(model, request, id));
        return *vector_last(owned);
    }
    if (module->kind != MODULE_BINARY)
        return NULL;
    struct binary *binary =
        request->recorded_binary ? request->recorded_binary(request->context, id) : NULL;
    if (!binary || binary_changed(binary)) {
        binary = binary_find(module->path, module->build_id, request->search);
        vector_push(owned, binary);
    }
    // A debug link's checksum may have found the right file already.
    struct binary *unchecked = module->build_id.size || (binary && binary_has_lines(binary))
                                   ? NULL
                                   : unchecked_binary(model, module, request->search);
    if (unchecked) {
        vector_push(owned, binary = unchecked);
        module->flags |= MODULE_UNCHECKED;
    }
    if (!binary)
        return NULL;
    // Only the binary itself says which offsets are which addresses.
    if (module->flags & MODULE_UNREADABLE && !binary_header(binary)->has_code)
        return NULL;
    binary_download_debug_file(binary);
    return binary;
}

// Opening libc's DWARF takes as long as all the rest of a short recording.
static bool deserves_lines(const struct additions *additions,
                           const struct symbolize_request *request,
                           const struct module_outcome *outcome)
{
    if (!outcome->found || request->names_only)
        return false;
    const char *symbol_file = binary_symbol_file(additions->binaries.items[outcome->id]);
    if (!request->frugal || !symbol_file ||
        !text_starts_with(symbol_file, SYSTEM_DEBUG_DIRECTORY "/"))
        return true;
    uint64_t samples = 0;
    vector_for_each (frame, &additions->inventory.module_frames[outcome->id])
        samples += additions->inventory.frame_samples[*frame];
    return samples >= FEW_SAMPLES;
}

static void note_debug_link_fault(struct additions *additions, uint32_t id)
{
    struct model_module *module = &additions->model->modules.items[id];
    struct binary *binary = additions->binaries.items[id];
    if (!binary || module->flags & (MODULE_HAS_LINES | MODULE_PE) || binary_has_lines(binary))
        return;
    AUTO_FREE char *fault = binary_debug_link_fault(binary, additions->search);
    module->debug_faults = fault ? arena_copy_text(&additions->model->arena, fault) : NULL;
}

static const char *symbol_file_of(struct additions *additions,
                                  const struct symbolize_request *request, uint32_t id)
{
    struct binary *binary = additions->binaries.items[id];
    const char *path = binary ? binary_symbol_file(binary) : NULL;
    if (!path || !request->archive_folders)
        return path;
    vector_for_each (folder, request->archive_folders) {
        AUTO_FREE char *real = realpath(*folder, NULL);
        if (real && text_starts_with(path, real))
            return arena_format(&additions->model->arena, "%s, in the archive",
                                path_base_name(path));
    }
    return path;
}

static void finish_module(struct additions *additions, const struct symbolize_request *request,
                          struct module_outcome *outcome)
{
    struct model_module *module = &additions->model->modules.items[outcome->id];
    const char *old_faults = outcome->old_faults;
    struct error *err =
        add_lines(additions, outcome->id) ?: go_table_failure(additions, outcome->id);
    note_debug_link_fault(additions, outcome->id);
    bool faults_differ = !text_equal(old_faults ?: "", module->debug_faults ?: "");
    outcome->gained_calls =
        outcome->old_flags & MODULE_HAS_LINES && old_faults && !module->debug_faults;
    outcome->gained_code = *vector_slot(&additions->gained_code, outcome->id);
    if (err || module->flags != outcome->old_flags || outcome->named_frames || faults_differ) {
        struct binary *binary = additions->binaries.items[outcome->id];
        if (binary)
            module->problem = err ? arena_copy_text(&additions->model->arena, err->message) : NULL;
        trace_write(additions->writer, TRACE_MODULES,
                    &(struct trace_module){outcome->id, module->kind, module->flags, module->path,
                                           module->build_id, module->problem,
                                           symbol_file_of(additions, request, outcome->id),
                                           module->debug_faults, module->runtime, module->pdb_name,
                                           module->link_stamp, module->image_size});
    }
    error_destroy(err);
}

void symbolize_append(struct trace_reader *reader, struct trace_writer *writer,
                      const struct symbolize_request *request, struct symbolize_outcome *ret)
{
    struct model *model = ret->model = model_create_bare(reader);
    CLEANUP(additions_deinit) struct additions additions = {writer, request->search, model};
    AUTO_VECTOR struct owned_binaries owned = {0};
    inventory_read(&additions.inventory, model);
    for (uint32_t id = 0; id < model->modules.count; id++) {
        const struct model_module *module = &model->modules.items[id];
        bool is_used = module->path && additions.inventory.module_frames[id].count;
        uint64_t old_flags = module->flags;
        const char *old_faults = module->debug_faults;
        progress_update("naming functions", id, model->modules.count);
        struct binary *binary = is_used ? binary_of(model, request, id, &owned) : NULL;
        vector_push(&additions.binaries, binary);
        if (is_used)
            vector_push(&ret->modules, {id, old_flags, old_faults, binary});
        if (binary)
            vector_last(&ret->modules)->named_frames = add_names(&additions, id);
    }
    add_generated_names(&additions, request, ret);
    if (!request->names_only)
        add_hot_code(&additions);
    vector_for_each (outcome, &ret->modules)
        if (deserves_lines(&additions, request, outcome))
            ask_for_lines(&additions, outcome->id);
    ask_for_callees(&additions);
    progress_update("reading source lines", 0, 0);
    read_lines(&additions);
    tell_folded_functions_apart(&additions);
    add_generated_lines(&additions);
    vector_for_each (outcome, &ret->modules)
        finish_module(&additions, request, outcome);
    // No binary confirms a script's path, so a script's text is embedded only while recording.
    vector_for_each (outcome, &ret->modules)
        add_script_lines(&additions, outcome->id,
                         request->embed_source && request->recorded_binary);
    if (request->embed_source)
        add_source_text(&additions);
    vector_for_each (binary, &owned)
        binary_destroyp(binary);
    progress_end();
}

struct error *symbolize_copy(struct trace_reader *reader, int fd,
                             const struct symbolize_request *request, struct symbolize_outcome *ret)
{
    CLEANUP(trace_writer_destroyp) struct trace_writer *writer = NULL;
    CLEANUP(trace_reader_destroyp) struct trace_reader *owned = reader;
    TRY(trace_writer_create(fd, 0, &writer));
    trace_reader_rewind(reader);
    for (struct trace_chunk chunk; trace_reader_next_chunk(reader, &chunk);)
        if (chunk.header.table != TRACE_INDEX)
            trace_writer_copy_chunk(writer, &chunk.header, chunk.stored);
    trace_write_damage(writer, trace_reader_health(reader));

    symbolize_append(take_pointer(owned), writer, request, ret);
    trace_writer_seal(writer);
    int failure = trace_writer_failure(writer);
    return failure ? error_system(failure, "cannot write the trace") : NULL;
}
