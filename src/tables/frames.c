#include "model/stack_id.h"
#include "tables/scan.h"

enum {
    DEPTH,
    MODULE,
    FUNCTION,
    SOURCE_FILE,
    LINE,
    ADDRESS,
    INLINED,
    KERNEL,
};

static const struct column columns[] = {
    DESCRIBED("depth", COLUMN_ID, "0 for the innermost frame, 1 for its caller, and so on."),
    DESCRIBED("module", COLUMN_TEXT, "The program or library that the code is in."),
    DESCRIBED("function", COLUMN_TEXT,
              "The function; [truncated] ends a stack that was not unwound to its root."),
    DESCRIBED("file", COLUMN_TEXT, "The path of the source file, if it is known."),
    DESCRIBED("line", COLUMN_ID, "The line in that file."),
    DESCRIBED("address", COLUMN_ADDRESS, "The address of the code in its module."),
    DESCRIBED("inlined", COLUMN_BOOLEAN, "Whether the function was inlined into the next frame's."),
    DESCRIBED("kernel", COLUMN_BOOLEAN, "Whether the code is the kernel's."),
};

struct frame_scan {
    struct scan scan;
    struct stack_frames frames;
};

static void init(struct row_cursor *rows)
{
    struct frame_scan *self = (struct frame_scan *)rows;
    stack_id_list_frames(self->scan.model, self->scan.request.stack_id,
                         self->scan.request.frame_count, &self->frames);
}

static void deinit(struct row_cursor *rows)
{
    vector_deinit(&((struct frame_scan *)rows)->frames);
}

static enum row_step next(struct row_cursor *rows)
{
    struct frame_scan *self = (struct frame_scan *)rows;
    return self->scan.next++ < self->frames.count ? ROW_READY : ROW_END;
}

static struct cell cell(struct row_cursor *rows, size_t column)
{
    const struct frame_scan *self = (struct frame_scan *)rows;
    const struct stack_frame *frame = &self->frames.items[self->scan.next - 1];
    switch (column) {
    case DEPTH:
        return unsigned_cell(self->scan.next - 1);
    case MODULE:
        return text_cell(frame->module);
    case FUNCTION:
        return text_cell(frame->own_name);
    case SOURCE_FILE:
        return text_cell(frame->file);
    case LINE:
        return cell_if(frame->file, unsigned_cell(frame->line));
    case ADDRESS:
        return cell_if(frame->frame, unsigned_cell(frame->address));
    default:
        return unsigned_cell(column == INLINED ? frame->is_inlined : frame->in_kernel);
    }
}

const struct table_definition frame_table = {
    "frames",
    "The frames of one stack, the innermost first: frames(stack_id).",
    TABLE_COLUMNS(columns),
    .scan_size = sizeof(struct frame_scan),
    init,
    next,
    cell,
    deinit,
};
