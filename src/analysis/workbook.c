#include "analysis/workbook.h"

#include "analysis/group.h"
#include "analysis/interrupts.h"
#include "analysis/system_summary.h"
#include "select/lookup.h"

#define DEFAULT_ZOOMED_MODULES 3
#define BUSY_MODES (1U << MODE_USER | 1U << MODE_KERNEL)

struct sheet {
    const char *name, *keys;
    const char *category; // Of its chart, or NULL for none.
    unsigned modes;
    const char *module;
};

static struct table *add_sheet(const struct selection *all, const struct workbook_request *request,
                               struct sheet sheet, struct answer *answer)
{
    CLEANUP(selection_deinit) struct selection selection;
    CLEANUP(grouping_deinit)
    struct grouping grouping = {.bucket_size = request->bucket_size,
                                .note_few_samples = sheet.category};
    selection_init_part(&selection, all, sheet.modes, sheet.module);
    grouping_set_keys(&grouping, sheet.keys);
    struct table *table = group_samples(&selection, &grouping, sheet.name, request->top, answer);
    table->chart = (struct chart){sheet.category, {"percent"}};
    return table;
}

struct error *add_workbook(const struct selection *selection,
                           const struct workbook_request *request, struct answer *answer)
{
    const struct model *model = selection->model;
    AUTO_VECTOR struct text_vector zoomed = {0};
    TRY(lookup_modules(model, request->zoomed, &zoomed));

    add_cpu_table(selection, answer);
    add_process_table(selection, request->top, answer);
    add_sheet(selection, request,
              (struct sheet){"Kernel modules", "module", "module", 1U << MODE_KERNEL}, answer);
    add_sheet(selection, request,
              (struct sheet){"User modules", "module", "module", 1U << MODE_USER}, answer);
    const struct table *hot =
        add_sheet(selection, request,
                  (struct sheet){"Hot modules", "module,mode", "module", BUSY_MODES}, answer);
    for (size_t row = 0; !request->zoomed->count &&
                         row < minimum(table_row_count(hot), (size_t)DEFAULT_ZOOMED_MODULES);
         row++)
        vector_push(&zoomed, table_row(hot, row)[table_find_column(hot, "module")].text);
    vector_for_each (module, &zoomed)
        add_sheet(selection, request, (struct sheet){*module, "function", "function", 0, *module},
                  answer);

    static const struct sheet details[] = {
        {"Hot functions", "function,module", "function", BUSY_MODES},
        {"Hot lines", "line,function,module", "line", BUSY_MODES},
        {"Hot buckets", "bucket,module", "bucket", BUSY_MODES},
        {"Per CPU", "cpu,mode,module"},
        {"Raw data", "process,cpu,mode,module,function"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(details); i++)
        add_sheet(selection, request, details[i], answer);
    if (model->interrupts.count) {
        table_truncate(add_interrupt_table(selection, BY_HANDLER, answer), request->top);
        table_truncate(add_interrupt_table(selection, BY_HANDLER_AND_CPU, answer), request->top);
    }
    return NULL;
}
