#include "viewer/stack_table.h"

#include "model/stack_frames.h"

void add_stack_table(const struct model *model, uint32_t stack, enum stack_ending ending,
                     struct answer *answer)
{
    AUTO_VECTOR struct stack_frames frames = {0};
    model_list_frames(model, stack, ending, &frames);
    struct table *table = answer_add_table(answer, "frames");
    vector_for_each (frame, &frames) {
        table_text(table, "function", 0, frame->own_name);
        table_text(table, "module", 0, frame->frame ? frame->module : NULL);
        table_boolean(table, "inlined", 0, frame->is_inlined);
        table_end_row(table);
    }
}
