#include "table/row_cursor.h"

#include "base/text.h"

int row_cursor_find_column(const struct row_cursor *rows, const char *name)
{
    for (size_t i = 0; i < rows->column_count; i++)
        if (text_equal(rows->columns[i].name, name))
            return (int)i;
    return -1;
}

void row_cursor_destroy(struct row_cursor *rows)
{
    error_destroy(take_pointer(rows->error));
    if (rows->destroy)
        rows->destroy(rows);
}
