// A critical path on the timeline: its threads, the stretches in sight, and the one at the pointer.
#include "analysis/path/parts.h"
#include "base/memory.h"
#include "viewer/path/viewed_path.h"
#include "viewer/questions.h"

// Where stretches are denser than this, they are sampled at even times, so that each state and
// thread keeps its share.
#define STRETCHES_PER_PIXEL 4
#define LEAST_LABELLED_PIXELS 30

// Lists the thread that the path ends on, and then the others in order of first appearance.
struct error *list_path_threads(struct question *question, struct answer *answer)
{
    struct viewed_path *path;
    TRY(viewed_path_walk(question, &path));
    AUTO_FREE bool *is_listed = allocate(question->model->threads.count, sizeof(*is_listed));
    struct table *table = answer_add_table(answer, "threads");
    size_t count = path->stretches.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t thread = path->stretches.items[(i ?: count) - 1].thread;
        if (is_listed[thread])
            continue;
        is_listed[thread] = true;
        table_id(table, "thread", 0, thread);
        table_end_row(table);
    }
    return NULL;
}

static uint64_t whole_ns(double time)
{
    return time > 0 ? (uint64_t)minimum(time, (double)INT64_MAX) : 0;
}

// Returns the index of the first stretch that ends after `time`, or the count.
static size_t find_stretch(const struct viewed_path *path, double time)
{
    return vector_upper_bound(&path->stretches, stretch.end_ns, whole_ns(time));
}

static uint64_t length_ns(const struct placed_stretch *placed)
{
    return placed->stretch.end_ns - placed->stretch.start_ns;
}

// Returns the stretch's largest row in the path's table. `rows` is scratch space.
static struct path_row main_row(struct viewed_path *path, const struct placed_stretch *placed,
                                struct path_rows *rows)
{
    CLEANUP(path_tally_deinit) struct path_tally tally = {&path->schedule};
    path_tally_add(&tally, &placed->stretch);
    path_rows_add(rows, &tally, SIDE_CHOSEN);
    path_rows_sort(rows);
    struct path_row row = {placed->thread, .cause = placed->stretch.cause};
    row.function = rows->all.count ? rows->all.items->function : NULL;
    return row;
}

static void put_stretch(struct table *table, struct viewed_path *path,
                        const struct placed_stretch *placed, double pixel_ns)
{
    CLEANUP(path_rows_deinit) struct path_rows rows = {0};
    bool is_wide = (double)length_ns(placed) >= LEAST_LABELLED_PIXELS * pixel_ns;
    const char *function = is_wide ? main_row(path, placed, &rows).function : NULL;
    const struct cause *cause = schedule_cause(&path->schedule, placed->stretch.cause);
    table_id(table, "start_ns", 0, placed->stretch.start_ns);
    table_id(table, "end_ns", 0, placed->stretch.end_ns);
    table_id(table, "thread", 0, placed->thread);
    table_text(table, "state", 0, activity_names[cause->key.activity]);
    table_text_copy(table, "function", 0, function);
    table_text_copy(table, "reason", 0, is_wide ? cause->reason : NULL);
    table_end_row(table);
}

// Lists the stretches from `left` to `right` in time order, for a plot `width` pixels wide.
struct error *plot_stretches(struct question *question, struct answer *answer)
{
    struct viewed_path *path;
    TRY(viewed_path_walk(question, &path));
    double width = (double)maximum(question->width, UINT64_C(1));
    double pixel_ns = (question->right - question->left) / width;
    size_t first = find_stretch(path, question->left);
    size_t end = minimum(find_stretch(path, question->right) + 1, path->stretches.count);
    bool is_sampled = (double)end - (double)first > STRETCHES_PER_PIXEL * width;
    struct table *table = answer_add_table(answer, "stretches");
    double time = question->left;
    for (size_t i = first; i < end;) {
        const struct placed_stretch *placed = &path->stretches.items[i++];
        put_stretch(table, path, placed, pixel_ns);
        if (!is_sampled)
            continue;
        time = maximum(time + pixel_ns / STRETCHES_PER_PIXEL, (double)placed->stretch.end_ns);
        i = maximum(i, find_stretch(path, time));
    }
    return NULL;
}

// Describes one stretch of thread `item` between `left` and `right`: the one at the midpoint, or
// else the longest.
struct error *describe_stretch(struct question *question, struct answer *answer)
{
    struct viewed_path *path;
    TRY(viewed_path_walk(question, &path));
    size_t middle = find_stretch(path, (question->left + question->right) / 2);
    const struct placed_stretch *found = NULL;
    for (size_t i = find_stretch(path, question->left); i < path->stretches.count; i++) {
        const struct placed_stretch *placed = &path->stretches.items[i];
        if (placed->stretch.start_ns > whole_ns(question->right))
            break;
        if (placed->thread != question->item)
            continue;
        if (!found || i == middle || length_ns(placed) > length_ns(found))
            found = placed;
        if (i == middle)
            break;
    }
    if (!found)
        return NULL;
    CLEANUP(path_rows_deinit) struct path_rows rows = {0};
    struct path_row row = main_row(path, found, &rows);
    struct table *table = answer_add_table(answer, "stretch");
    table_id(table, "start_ns", 0, found->stretch.start_ns);
    table_id(table, "end_ns", 0, found->stretch.end_ns);
    put_path_columns(table, &path->schedule, &row);
    table_text_copy(table, "lock", 0, lock_label(&path->schedule, found->stretch.lock));
    table_end_row(table);
    return NULL;
}
