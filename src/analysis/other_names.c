#include "analysis/other_names.h"

static uint64_t key_of(const char *module, const char *function)
{
    return hash_integer((uintptr_t)module) + (uintptr_t)function;
}

void other_names_init(struct other_names *names, const struct model *model)
{
    *names = (struct other_names){model};
    for (uint32_t id = 1; id < model->functions.count; id++) {
        const struct model_function *function = &model->functions.items[id];
        if (!function->other_names)
            continue;
        const char *module = model->modules.items[function->module].name;
        *id_map_slot(&names->functions, 0, key_of(module, function->name)) = id;
        *id_map_slot(&names->functions, 0, key_of(NULL, function->name)) = id;
    }
}

void other_names_deinit(struct other_names *names)
{
    id_map_deinit(&names->functions);
}

const char *other_names_find(const struct other_names *names, const char *module,
                             const char *function)
{
    uint32_t id = id_map_get(&names->functions, 0, key_of(module, function));
    return id ? names->model->functions.items[id].other_names : NULL;
}

void add_other_names(const struct model *model, struct table *table)
{
    int function = table_find_column(table, "function"),
        module = table_find_column(table, "module");
    if (function < 0)
        return;
    CLEANUP(other_names_deinit) struct other_names names;
    other_names_init(&names, model);
    AUTO_VECTOR VECTOR(struct cell) cells = {0};
    bool is_needed = false;
    for (size_t row = 0; names.functions.count && row < table_row_count(table); row++) {
        const struct cell *given = table_row(table, row);
        const char *others =
            other_names_find(&names, module < 0 ? NULL : given[module].text, given[function].text);
        vector_push(&cells, text_cell(others));
        is_needed |= others != NULL;
    }
    if (is_needed)
        table_append_column(table, OTHER_NAMES_COLUMN, cells.items);
}
