#include "annotate/listing.h"

#include "annotate/code_reader.h"
#include "base/memory.h"
#include "base/numbers.h"

struct sampled_frame {
    uint32_t function, frame;
    uint64_t address;
};

struct sampled_frames VECTOR_OF(struct sampled_frame);

struct lister {
    const struct model *model;
    listing_handler *handle;
    void *context;
    struct code_reader reader;
    struct error *failure;
};

static int compare_frames(const void *left, const void *right)
{
    const struct sampled_frame *a = left, *b = right;
    return three_way(a->function, b->function) ?: three_way(a->address, b->address);
}

static void find_frames(const struct selection *selection, struct sampled_frames *ret)
{
    const struct model *model = selection->model;
    AUTO_FREE bool *seen = allocate(model->frames.count, sizeof(*seen));
    vector_for_each (sample, &selection->samples) {
        uint32_t id = model->samples.frame[*sample];
        if (!seen[id])
            vector_push(ret,
                        {model->frames.items[id].function, id, model->frames.items[id].address});
        seen[id] = true;
    }
    vector_sort(ret, compare_frames);
}

// Uses the frame's own line, so that lines add up as in a report.
static void list_frame(struct lister *lister, const struct sampled_frame *frame, bool is_whole,
                       const char *text)
{
    const struct model *model = lister->model;
    struct model_location location = model_innermost(model, &model->frames.items[frame->frame]);
    lister->handle(lister->context,
                   &(struct listed_instruction){
                       frame->function, true, is_whole, frame->frame, frame->address, text,
                       location.file ? model->files.items[location.file].path : NULL,
                       location.line});
}

static void list_function(struct lister *lister, const struct sampled_frame *frame,
                          const struct sampled_frame *end)
{
    struct code_reader *reader = &lister->reader;
    uint32_t id = frame->function;
    const struct model_function *function = &lister->model->functions.items[id];
    CLEANUP(function_code_deinit) struct function_code code = {0};
    AUTO_VECTOR struct instructions instructions = {0};
    function_code_init_quickly(&code, lister->model, function,
                               code_reader_binary(reader, function->module));
    if (code.bytes.count && !lister->failure)
        lister->failure = code_reader_disassemble(reader, function, &code, &instructions);

    uint64_t address = function->address;
    vector_for_each (instruction, &instructions) {
        uint64_t next = address + instruction->size;
        if (code.is_stored && (frame == end || frame->address >= next)) {
            struct line_start line = function_code_line(&code, address);
            lister->handle(lister->context,
                           &(struct listed_instruction){
                               id, false, true, 0, address,
                               code_reader_text(reader, function->module, instruction),
                               *line.file ? line.file : NULL, line.line});
        }
        for (; frame < end && frame->address < next; frame++)
            list_frame(lister, frame, code.is_stored,
                       frame->address < address
                           ? NULL
                           : code_reader_text(reader, function->module, instruction));
        address = next;
    }
    for (; frame < end; frame++)
        list_frame(lister, frame, false, NULL);
}

struct error *list_sampled_code(const struct selection *selection, struct symbol_search *search,
                                listing_handler *handle, void *context)
{
    struct lister lister = {selection->model, handle, context};
    code_reader_init(&lister.reader, selection->model, search);
    AUTO_VECTOR struct sampled_frames frames = {0};
    find_frames(selection, &frames);
    for (size_t first = 0, end = 0; first < frames.count; first = end) {
        while (end < frames.count && frames.items[end].function == frames.items[first].function)
            end++;
        list_function(&lister, frames.items + first, frames.items + end);
    }
    code_reader_deinit(&lister.reader);
    return lister.failure;
}
