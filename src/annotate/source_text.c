#include "annotate/source_text.h"

#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

#define MAX_SOURCE_SIZE (64 * MIB)

void source_text_deinit(struct source_text *sources)
{
    vector_for_each (file, &sources->files)
        vector_deinit(&file->lines);
    vector_deinit(&sources->files);
    string_pool_deinit(&sources->paths);
    source_files_deinit(&sources->confirmed);
}

void source_text_limit_to(struct source_text *sources, const struct function_code *code,
                          const struct model_module *module, struct binary *binary)
{
    if (sources->access->is_own_recording)
        return;
    CLEANUP(line_query_deinit) struct line_query query = {0};
    vector_for_each (start, &code->lines.starts)
        vector_push(&query.addresses, start->address);
    source_files_add_at(&sources->confirmed, binary, module->path, sources->access->search, &query);
    sources->has_asked_binaries = true;
}

struct line_questions {
    bool *is_asked;                    // By file.
    VECTOR(struct line_query) queries; // By module.
};

// One address for each file that is here.
static void ask_about(struct line_questions *questions, const struct model *model, uint64_t file,
                      uint64_t module, file_address address)
{
    const char *path = model->files.items[file].path;
    if (!questions->is_asked[file] && path && access(path, R_OK) == 0) {
        struct line_query *query = vector_slot(&questions->queries, module);
        vector_push(&query->addresses, address);
    }
    questions->is_asked[file] = true;
}

static void ask_binaries(struct source_text *sources)
{
    const struct model *model = sources->model;
    struct symbol_search *search = sources->access->search;
    struct line_questions questions = {allocate(model->files.count, sizeof(bool))};
    vector_for_each (frame, &model->frames)
        ask_about(&questions, model, model_innermost(model, frame).file, frame->module,
                  frame->address);
    vector_for_each (line, &model->code_lines)
        ask_about(&questions, model, line->file, line->module, line->address);
    for (size_t module = 0; module < questions.queries.count; module++) {
        struct line_query *query = &questions.queries.items[module];
        CLEANUP(binary_destroyp)
        struct binary *binary = query->addresses.count
                                    ? find_module_binary(&model->modules.items[module], search)
                                    : NULL;
        source_files_add_at(&sources->confirmed, binary, model->modules.items[module].path, search,
                            query);
        line_query_deinit(query);
    }
    vector_deinit(&questions.queries);
    free(questions.is_asked);
    sources->has_asked_binaries = true;
}

// Under each directory, the longest tail of the path wins: src/a/util.c before util.c.
static int open_source(struct source_text *sources, const char *path)
{
    vector_for_each (directory, &sources->access->directories) {
        for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
            AUTO_FREE char *moved = text_format("%s/%s", *directory, tail);
            bool may_leave = strstr(moved + strlen(*directory), "/../");
            int fd = may_leave ? -1 : source_file_open(moved);
            if (fd >= 0)
                return fd;
        }
    }
    if (sources->access->is_own_recording)
        return source_file_open(path);
    if (!sources->has_asked_binaries)
        ask_binaries(sources);
    return source_files_open(&sources->confirmed, path);
}

static bool read_from_disk(struct source_text *sources, const char *path, struct buffer *text)
{
    AUTO_CLOSE int fd = open_source(sources, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || (uint64_t)status.st_size > MAX_SOURCE_SIZE ||
        file_read_rest(fd, text))
        return false;
    const char *start_ns = model_property(sources->model, "start_unix_ns");
    if (start_ns && timespec_ns(status.st_mtim) > strtoull(start_ns, NULL, 10))
        answer_warn(sources->answer,
                    "%s was modified after the recording, so its lines may not match the code; "
                    "record --embed-source keeps the text in the trace",
                    path);
    return true;
}

static void load(struct source_text *sources, const char *path, struct source_file *file)
{
    AUTO_VECTOR struct buffer text = {0};
    vector_for_each (stored, &sources->model->files)
        if (stored->path && !text.count && text_equal(stored->path, path))
            buffer_append(&text, stored->text.data, stored->text.size);
    if (!text.count && !(sources->access && read_from_disk(sources, path, &text))) {
        if (!sources->warned_of_missing)
            answer_warn(sources->answer,
                        "cannot find the source file %s, or cannot tell that it is one; name its "
                        "folder with --source-dir DIR",
                        path);
        sources->warned_of_missing = true;
        return;
    }

    char *rest = arena_copy_text(&sources->answer->arena, buffer_text(&text));
    for (char *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        vector_push(&file->lines, line);
    }
}

const char *source_text_whole_line(struct source_text *sources, const char *path, unsigned line)
{
    if (!*path || !line)
        return NULL;
    size_t index = string_pool_id(&sources->paths, path) - 1;
    if (index == sources->files.count)
        load(sources, path, vector_slot(&sources->files, index));
    const struct text_vector *lines = &sources->files.items[index].lines;
    return line <= lines->count ? lines->items[line - 1] : NULL;
}

const char *source_text_line(struct source_text *sources, const char *path, unsigned line)
{
    const char *whole = source_text_whole_line(sources, path, line);
    char *text =
        whole ? arena_copy_text(&sources->answer->arena, whole + strspn(whole, " \t")) : NULL;
    for (char *tab = text; tab && (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return text;
}
