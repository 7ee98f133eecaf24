#include "tables/group_by.h"

#include "base/numbers.h"
#include "base/ranks.h"
#include "base/string_pool.h"
#include "base/suggest.h"
#include "base/text.h"
#include "tables/group_rows.h"

#define MAX_NAMES_OFFERED 40

void group_request_deinit(struct group_request *request)
{
    vector_deinit(&request->keys);
    arena_deinit(&request->arena);
}

struct error *option_group_keys(const char *text, void *target)
{
    struct group_request *request = target;
    char *rest = arena_copy_text(&request->arena, text);
    for (const char *name; (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        if (!*name)
            return error_usage("a key is empty; give one, or several with commas between");
        if (!text_is_listed(name, &request->keys))
            vector_push(&request->keys, name);
    }
    return NULL;
}

static struct error *find_column(const struct row_cursor *rows, const char *role, const char *name,
                                 const struct text_vector *other_names, size_t *ret)
{
    // Search backwards, so that a field wins over a fixed column of the same name.
    for (*ret = rows->column_count; (*ret)-- > 0;)
        if (text_equal(rows->columns[*ret].name, name))
            return NULL;
    CLEANUP(string_pool_deinit) struct string_pool pool = {0};
    for (size_t i = 0; other_names && i < other_names->count; i++)
        string_pool_id(&pool, other_names->items[i]);
    for (size_t i = 0; i < rows->column_count; i++)
        string_pool_id(&pool, rows->columns[i].name);
    const struct text_vector names = pool.texts;
    struct error *err = error_usage("there is no %s '%s'", role, name);
    AUTO_FREE char *near = suggest_names(name, &names);
    if (near)
        return error_advice(err, "did you mean %s?", near);
    AUTO_VECTOR struct buffer list = {0};
    for (size_t i = 0; i < names.count && i < MAX_NAMES_OFFERED; i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", names.items[i]);
    return error_advice(err, "choose from %s%s", buffer_text(&list),
                        names.count > MAX_NAMES_OFFERED ? " and more" : "");
}

struct error *row_groups_init(struct row_groups *groups, struct row_cursor *rows,
                              size_t first_field, const struct group_request *request,
                              const struct text_vector *other_names)
{
    *groups = (struct row_groups){rows, .first_field = first_field};
    vector_for_each (key, &request->keys) {
        size_t column;
        TRY(find_column(rows, "key", *key, other_names, &column));
        vector_push(&groups->keys, (unsigned)column);
    }
    const char *value = group_request_value(request);
    TRY(find_column(rows, "field", value, other_names, &groups->value));
    if (column_is_string(rows->columns[groups->value].type))
        return error_usage(
            "'%s' is not a number, so it cannot be the --value; to count each of its "
            "values, use --by %s",
            value, value);
    return NULL;
}

unsigned flags_of_values(const struct row_groups *groups)
{
    const char *name = groups->rows->columns[groups->value].name;
    return text_ends_with(name, "_ns") && !text_equal(name, "time_ns") ? COLUMN_NANOSECONDS : 0;
}

const struct column *columns_after_keys(const struct row_groups *groups, unsigned key_flags,
                                        const struct column *figures, size_t figure_count,
                                        struct arena *arena)
{
    size_t key_count = groups->keys.count;
    struct column *columns = arena_allocate(arena, (key_count + figure_count) * sizeof(*columns));
    memcpy(columns + key_count, figures, figure_count * sizeof(*figures));
    for (size_t i = 0; i < key_count; i++) {
        const char *name = groups->rows->columns[groups->keys.items[i]].name;
        if (row_cursor_find_column(&(struct row_cursor){figures, figure_count}, name) >= 0)
            name = arena_format(arena, "fields.%s", name);
        columns[i] = (struct column){name, COLUMN_ANY, key_flags | COLUMN_SHOWS_EMPTY};
    }
    return columns;
}

static const unsigned percents[] = {50, 90, 99, 100};

enum {
    COUNT,
    SUM,
    PERCENTILES,
    MEASURED = PERCENTILES + ARRAY_COUNT(percents),
    FIGURE_COUNT,
};

struct group_rows {
    struct row_cursor rows;
    const struct row_groups *groups;
    size_t limit;
    bool is_in_ms;
    struct row_group group;
    struct cell sum;
    uint64_t percentiles[ARRAY_COUNT(percents)];
};

// Percentiles are computed here, so that only the groups that are shown pay for them.
static enum row_step next(struct row_cursor *rows)
{
    struct group_rows *self = (struct group_rows *)rows;
    if (rows->count == self->limit)
        return ROW_END;
    self->group = row_groups_get(self->groups, (size_t)rows->count);
    self->sum = row_groups_sum(self->groups, &self->group);
    find_percentiles(self->group.values, self->group.value_count, percents, ARRAY_COUNT(percents),
                     self->percentiles);
    return ROW_READY;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct group_rows *self = (struct group_rows *)rows;
    if (column < self->groups->keys.count)
        return row_group_key(&self->group, column);
    size_t figure = column - self->groups->keys.count;
    if (figure == COUNT || figure == MEASURED)
        return unsigned_cell(figure == COUNT ? self->group.count : self->group.value_count);
    if (!self->group.value_count)
        return NULL_CELL;
    struct cell value =
        figure == SUM ? self->sum
                      : row_groups_value(self->groups, self->percentiles[figure - PERCENTILES]);
    return self->is_in_ms ? real_cell(cell_as_real(value) / (double)NS_PER_MS) : value;
}

// People need `measured` only where it is neither `count` nor plainly 0.
static bool is_partly_measured(const struct row_groups *groups, size_t limit)
{
    for (size_t rank = 0; rank < limit; rank++) {
        struct row_group group = row_groups_get(groups, rank);
        if (group.value_count && group.value_count < group.count)
            return true;
    }
    return false;
}

static void add_figures(const struct row_groups *groups, enum group_figures kind, size_t limit,
                        struct answer *answer)
{
    static const char *const names[][MEASURED] = {
        [FIGURES_AS_THEY_ARE] = {"count", "sum", "p50", "p90", "p99", "max"},
        [FIGURES_OF_WAITS] = {"count", "ms", "p50_ms", "p90_ms", "p99_ms", "max_ms"},
    };
    bool is_in_ms = kind == FIGURES_OF_WAITS;
    struct column figures[FIGURE_COUNT] = {
        [COUNT] = {"count", COLUMN_COUNT},
        [MEASURED] = {"measured", COLUMN_COUNT,
                      is_partly_measured(groups, limit) ? 0 : COLUMN_HIDDEN},
    };
    unsigned flags = !groups->value_count ? COLUMN_HIDDEN
                     : is_in_ms           ? COLUMN_FINE
                                          : flags_of_values(groups);
    for (size_t i = SUM; i < MEASURED; i++)
        figures[i] = (struct column){names[kind][i], is_in_ms ? COLUMN_REAL : COLUMN_ANY, flags};
    // Every wait has a duration.
    size_t count = is_in_ms ? MEASURED : FIGURE_COUNT;
    struct group_rows *self = arena_allocate(&answer->arena, sizeof(*self));
    *self = (struct group_rows){
        {columns_after_keys(groups, COLUMN_LABEL, figures, count, &answer->arena),
         groups->keys.count + count, next, cell},
        groups,
        limit,
        is_in_ms};
    answer_add_stream(answer, is_in_ms ? "waits" : "groups", &self->rows)->omitted_rows =
        groups->records.count - limit;
}

void add_group_tables(const struct row_groups *groups, const struct group_request *request,
                      enum group_figures figures, uint64_t limit, struct answer *answer)
{
    size_t shown = (size_t)minimum(limit ?: UINT64_MAX, groups->records.count);
    add_figures(groups, figures, shown, answer);
    if (request->has_histogram)
        add_group_histogram(groups, shown, answer);
}
