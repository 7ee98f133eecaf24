#include "annotate/source_version.h"

#include "base/text.h"
#include "os/clock.h"

void source_versions_deinit(struct source_versions *versions)
{
    vector_for_each (checker, &versions->checkers) {
        binary_destroyp(&checker->binary);
        source_checker_deinit(checker);
    }
    vector_deinit(&versions->checkers);
    string_pool_deinit(&versions->paths);
    vector_deinit(&versions->modules);
}

static void add_use(struct source_versions *versions, const char *path, uint64_t module,
                    file_address address)
{
    if (!path)
        return;
    if (string_pool_id(&versions->paths, path) > versions->modules.count)
        vector_push(&versions->modules, (unsigned)module);
    struct source_checker *checker = vector_slot(&versions->checkers, module);
    vector_push(&checker->query.addresses, address);
}

void source_versions_add(struct source_versions *versions, uint32_t module,
                         const struct function_code *code)
{
    vector_for_each (start, &code->lines.starts)
        add_use(versions, start->file, module, start->address);
}

static struct source_checker *checker_of(struct source_versions *versions, const char *path)
{
    const struct model *model = versions->model;
    if (!versions->has_listed) {
        versions->has_listed = true;
        vector_for_each (frame, &model->frames)
            add_use(versions, model->files.items[model_innermost(model, frame).file].path,
                    frame->module, frame->address);
        vector_for_each (line, &model->code_lines)
            add_use(versions, model->files.items[line->file].path, line->module, line->address);
    }
    uint32_t id = string_pool_find(&versions->paths, path);
    uint32_t module = id ? versions->modules.items[id - 1] : 0;
    struct source_checker *checker = vector_slot(&versions->checkers, module);
    if (!checker->search) {
        checker->search = versions->search;
        checker->binary = find_module_binary(&model->modules.items[module], versions->search);
    }
    return checker;
}

const char *source_version_problem(struct source_versions *versions,
                                   const struct source_candidate *candidate, bool *ret_is_doubtful)
{
    static const char *const differs = "is not the text that the binary was built from";
    const struct model *model = versions->model;
    struct model_file recorded = {0};
    vector_for_each (file, &model->files)
        if (file->path && text_equal(file->path, candidate->path))
            recorded = *file;
    uint64_t start_ns = model_number_property(model, "start_unix_ns", UINT64_MAX);
    bool is_recent = timespec_ns(candidate->status.st_mtim) > start_ns;
    const char *changed =
        is_recent && !candidate->is_copy ? "was modified after the recording" : differs;
    *ret_is_doubtful = false;
    if (recorded.digest)
        return source_has_digest(candidate->text, recorded.digest) ? NULL : changed;

    struct source_checker *checker = checker_of(versions, candidate->path);
    bool is_suspect = is_recent || recorded.was_modified ||
                      (checker->binary && !source_is_older(checker, &candidate->status));
    if (!is_suspect && !candidate->is_copy)
        return NULL;
    enum source_match match = source_check(checker, candidate->path, candidate->text);
    if (match != SOURCE_UNCHECKED)
        return match == SOURCE_SAME ? NULL : changed;
    *ret_is_doubtful = is_recent;
    return candidate->is_copy ? NULL
           : is_recent        ? changed
                              : "was modified after the binary was built";
}
