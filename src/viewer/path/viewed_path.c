#include "viewer/path/viewed_path.h"

#include "base/memory.h"

#define KEPT_PATHS 2

static void viewed_path_destroy(void *value)
{
    struct viewed_path *path = value;
    if (path->is_walked)
        schedule_deinit(&path->schedule);
    vector_deinit(&path->stretches);
    subject_deinit(&path->subject);
    free(path);
}

struct error *viewed_path_find(struct question *question, struct viewed_path **ret)
{
    struct cache *paths = &question->trace->paths;
    if ((*ret = cache_find(paths, question->key)))
        return NULL;
    viewed_trace_spans(question->trace);
    struct chosen *chosen;
    TRY(question_choose(question, &chosen));
    struct viewed_path *path = allocate(1, sizeof(*path));
    struct error *err =
        subject_init(&path->subject, chosen->model, &chosen->selection, &question->subject);
    if (err) {
        viewed_path_destroy(path);
        return err;
    }
    cache_make_room(paths, KEPT_PATHS);
    *ret = cache_add(paths, question->key, path, viewed_path_destroy);
    return NULL;
}

struct placing {
    struct viewed_path *path;
    uint32_t *before_exec; // By thread: its id before the exec, or 0.
};

// Returns each thread's id before its exec, or 0. The caller frees the array.
static uint32_t *list_execs(const struct schedule *schedule)
{
    uint32_t *before = allocate(schedule->threads.count, sizeof(*before));
    AUTO_FREE uint32_t *latest = allocate(schedule->threads.count, sizeof(*latest));
    for (uint32_t id = 1; id < schedule->threads.count; id++) {
        uint32_t last = schedule->threads.items[id].last;
        before[id] = latest[last];
        latest[last] = id;
    }
    return before;
}

static void add_earlier(struct viewed_path *path, struct placed_stretch placed)
{
    struct placed_stretch *later = path->stretches.count ? vector_last(&path->stretches) : NULL;
    if (later && later->thread == placed.thread && later->stretch.cause == placed.stretch.cause &&
        later->stretch.lock == placed.stretch.lock)
        later->stretch.start_ns = placed.stretch.start_ns;
    else
        vector_push(&path->stretches, placed);
}

static void place_stretch(void *context, const struct stretch *whole)
{
    const struct placing *placing = context;
    const struct schedule *schedule = &placing->path->schedule;
    struct stretch rest = *whole;
    for (uint32_t thread = schedule_cause(schedule, whole->cause)->key.thread;
         rest.end_ns > rest.start_ns; thread = placing->before_exec[thread]) {
        struct stretch part = rest;
        if (placing->before_exec[thread])
            part.start_ns = maximum(part.start_ns, schedule->model->threads.items[thread].start_ns);
        if (part.start_ns >= part.end_ns)
            continue;
        add_earlier(placing->path, (struct placed_stretch){part, thread});
        rest.end_ns = part.start_ns;
    }
}

static void walk(struct viewed_path *path, const struct model *model)
{
    const struct subject_span *span = path->subject.chosen.items;
    schedule_init(&path->schedule, model, path->subject.range, NULL, NULL);
    schedule_finish(&path->schedule);
    path->is_walked = true;
    AUTO_FREE uint32_t *before_exec = list_execs(&path->schedule);
    walk_path(&path->schedule, span->thread, span->range, 0, place_stretch,
              &(struct placing){path, before_exec});
    struct placed_stretch *all = path->stretches.items;
    for (size_t i = 0, end = path->stretches.count; i + 1 < end; i++) {
        struct placed_stretch later = all[i];
        all[i] = all[--end];
        all[end] = later;
    }
}

struct error *viewed_path_walk(struct question *question, struct viewed_path **ret)
{
    TRY(viewed_path_find(question, ret));
    if (!(*ret)->is_walked && !(*ret)->subject.is_sum)
        walk(*ret, question->model);
    return NULL;
}
