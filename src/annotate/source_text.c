#include "annotate/source_text.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/text.h"
#include "os/file.h"

void source_text_deinit(struct source_text *sources)
{
    vector_for_each (file, &sources->files)
        vector_deinit(&file->lines);
    vector_deinit(&sources->files);
    string_pool_deinit(&sources->paths);
    source_files_deinit(&sources->confirmed);
    source_versions_deinit(&sources->versions);
}

void source_text_limit_to(struct source_text *sources, const struct function_code *code,
                          const struct model_module *module, struct binary *binary)
{
    source_versions_add(&sources->versions, (uint32_t)(module - sources->model->modules.items),
                        code);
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

// Queues one address for each source file that is readable on this machine.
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

// The search for one file's text.
struct search {
    struct source_text *sources;
    const char *path;
    struct buffer text;
    const char *refusal; // Why the first file that was found was rejected.
};

static bool is_file_at(const char *path, const struct stat *status)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

// Tries the file at `place`, and closes its descriptor `opened`, which may be -1.
static bool try_file(struct search *search, const char *place, int opened)
{
    struct source_text *sources = search->sources;
    struct arena *arena = &sources->answer->arena;
    AUTO_CLOSE int fd = opened;
    struct source_candidate candidate = {search->path};
    if (fd < 0 || fstat(fd, &candidate.status) < 0)
        return false;
    search->text.count = 0;
    int failure = (uint64_t)candidate.status.st_size > MAX_SOURCE_SIZE
                      ? EFBIG
                      : file_read_limited(fd, MAX_SOURCE_SIZE, &search->text);
    if (failure) {
        search->refusal =
            search->refusal ?: arena_format(arena, "cannot read %s: %s", place, strerror(failure));
        return false;
    }
    candidate.text = buffer_bytes(&search->text);
    candidate.is_copy = !is_file_at(search->path, &candidate.status);
    sources->versions.model = sources->model;
    sources->versions.search = sources->access->search;
    bool is_doubtful;
    const char *problem = source_version_problem(&sources->versions, &candidate, &is_doubtful);
    if (problem && !search->refusal)
        search->refusal = arena_format(arena,
                                       "%s %s, so its lines are not shown; build and record again, "
                                       "or give --source-dir DIR with the text as it was",
                                       candidate.is_copy ? place : search->path, problem);
    if (!problem && is_doubtful)
        answer_warn(sources->answer,
                    "%s is newer than the recording, and nothing can show that it is the text that "
                    "was built; record --embed-source keeps that in the trace",
                    place);
    return !problem;
}

// Under each directory, the longest tail of the path wins: src/a/util.c before util.c.
static bool read_from_disk(struct search *search)
{
    struct source_text *sources = search->sources;
    const char *path = search->path;
    vector_for_each (directory, &sources->access->directories) {
        for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
            AUTO_FREE char *moved = text_format("%s/%s", *directory, tail + (*tail == '/'));
            int fd = strstr(moved + strlen(*directory), "/../") ? -1 : source_file_open(moved);
            if (try_file(search, moved, fd))
                return true;
            if (fd >= 0)
                break;
        }
    }
    if (sources->access->is_own_recording)
        return try_file(search, path, source_file_open(path));
    if (!sources->has_asked_binaries)
        ask_binaries(sources);
    return try_file(search, path, source_files_open(&sources->confirmed, path));
}

// This message goes into shared pages, so it must not reveal whether a forbidden file exists.
static const char *explain_absence(const struct source_text *sources, const char *path)
{
    struct arena *arena = &sources->answer->arena;
    if (!sources->access)
        return arena_format(arena,
                            "the text of %s was left out, as source code is private; give "
                            "--embed-source or --source-dir DIR to include it",
                            path);
    if (!is_named_like_source(path))
        return arena_format(arena, "%s is not named like source code, so it is not read", path);
    return arena_format(arena,
                        sources->access->is_own_recording ||
                                string_pool_find(&sources->confirmed.paths, path)
                            ? "cannot find or open the source file %s; name its folder with "
                              "--source-dir DIR"
                            : "cannot find the source file %s, or no binary here confirms that it "
                              "is one; name its folder with --source-dir DIR",
                        path);
}

static void load(struct source_text *sources, const char *path, struct source_file *file)
{
    struct search search = {sources, path};
    vector_for_each (stored, &sources->model->files)
        if (stored->path && !search.text.count && text_equal(stored->path, path))
            buffer_append(&search.text, stored->text.data, stored->text.size);
    if (search.text.count || (sources->access && read_from_disk(&search))) {
        char *rest = arena_copy_text(&sources->answer->arena, buffer_text(&search.text));
        for (char *line; (line = strsep(&rest, "\n"));) {
            line[strcspn(line, "\r")] = '\0';
            vector_push(&file->lines, line);
        }
    } else {
        file->problem = search.refusal ?: explain_absence(sources, path);
        if (search.refusal || !sources->warned_of_missing)
            answer_warn(sources->answer, "%s", file->problem);
        sources->warned_of_missing |= !search.refusal;
    }
    vector_deinit(&search.text);
}

static const struct source_file *file_of(struct source_text *sources, const char *path)
{
    size_t index = string_pool_id(&sources->paths, path) - 1;
    if (index == sources->files.count)
        load(sources, path, vector_slot(&sources->files, index));
    return &sources->files.items[index];
}

const char *source_text_problem(struct source_text *sources, const char *path)
{
    return *path ? file_of(sources, path)->problem : NULL;
}

const char *source_text_whole_line(struct source_text *sources, const char *path, unsigned line)
{
    if (!*path || !line)
        return NULL;
    const struct text_vector *lines = &file_of(sources, path)->lines;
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
