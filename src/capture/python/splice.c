#include "capture/python/splice.h"

#include "base/text.h"
#include "capture/mapped_files.h"
#include "capture/python/records.h"

#define EVALUATOR "_PyEval_EvalFrameDefault"

struct splicer {
    const struct python_splice *input;
    struct python_stack stack;
    const struct code_object *interpreter;
    struct id_vector *frames;
    size_t next_native, next_python; // The next unprocessed frame of each kind.
};

struct bytes python_records_of(const struct sample_message *sample)
{
    struct stack_copy stack = sample_user_stack(sample, NULL);
    if (!stack.more_count || stack.more[stack.more_count - 1].start != PYTHON_PIECE_START)
        return (struct bytes){0};
    size_t size = stack.more[stack.more_count - 1].size;
    return (struct bytes){stack_copy_find(&stack, PYTHON_PIECE_START, size), size};
}

static const struct code_object *find_interpreter(const struct range_map *address_space,
                                                  unsigned minor_version)
{
    vector_for_each (mapping, address_space) {
        const struct mapped_file *file = mapping->object;
        if (!file->code.generated && file->python.minor_version == minor_version)
            return &file->code;
    }
    return NULL;
}

// Whether the function only passes a call on, or carries out an operator. A built-in function does
// neither.
static bool is_routine(const char *name)
{
    static const char *const prefixes[] = {
        "Py",
        "_Py",
        "py_trampoline",
        "slot_",
        "cfunction_",
        "gen_send",
        "type_call",
        "do_call_core",
        "binary_op",
        "binary_iop",
        "long_",
        "float_",
        "x_add",
        "x_sub",
        "x_mul",
        "k_mul",
        "x_divrem",
        "l_mod",
        "l_divmod",
        "unicodekeys_",
        "insertdict",
        "initialize_locals",
    };
    static const char *const parts[] = {"vectorcall", "_dealloc",   "iter_next",
                                        "_iternext",  "_subscript", "_richcompare"};
    for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

// NULL unless the frame is the interpreter's. Empty if it has no name.
static const char *name_in_interpreter(const struct splicer *splicer, size_t index)
{
    const struct walked_frame *frame = &splicer->input->walk->frames[index];
    if (frame->object != splicer->interpreter)
        return NULL;
    const struct symbol *symbol = binary_find_function(frame->object->rules.binary, frame->address);
    return symbol && symbol->name ? symbol->name : "";
}

static bool is_machinery(const struct splicer *splicer, size_t index)
{
    const char *name = name_in_interpreter(splicer, index);
    // An evaluator frame that is not just starting or ending runs Python frames that were not
    // found.
    if (name && text_starts_with(name, EVALUATOR))
        return index == 0;
    return name && (!*name || is_routine(name));
}

static bool is_generated(const struct splicer *splicer, size_t index)
{
    const struct user_walk *walk = splicer->input->walk;
    return index < walk->frame_count && walk->frames[index].object &&
           walk->frames[index].object->generated;
}

static void add_native_frames(struct splicer *splicer, size_t end)
{
    const struct python_splice *input = splicer->input;
    for (; splicer->next_native < end; splicer->next_native++)
        vector_push(splicer->frames, user_frame(input->user_frames, input->definitions,
                                                input->walk->frames[splicer->next_native],
                                                input->sample->header.time_ns));
}

// Adds the native frames that a Python frame called, up to `end`.
static void add_callees(struct splicer *splicer, size_t end)
{
    bool lead_to_python = splicer->next_python > 0;
    while (lead_to_python && splicer->next_native < end &&
           is_machinery(splicer, splicer->next_native))
        splicer->next_native++;
    size_t kept = end;
    while (kept > splicer->next_native && is_machinery(splicer, kept - 1))
        kept--;
    add_native_frames(splicer, kept);
    splicer->next_native = end;
}

static void add_python_frames(struct splicer *splicer, size_t end, bool has_trampoline)
{
    const struct python_splice *input = splicer->input;
    for (; splicer->next_python < end; splicer->next_python++) {
        struct python_frame *frame =
            &splicer->stack.frames.items[splicer->stack.order.items[splicer->next_python]];
        if (!frame->id)
            frame->id = python_frame_id(&input->user_frames->python, input->definitions, frame,
                                        has_trampoline);
        vector_push(splicer->frames, frame->id);
    }
}

// The next native frame of the interpreter that holds `address`, or the count of frames.
static size_t find_evaluator(const struct splicer *splicer, process_address address)
{
    const struct user_walk *walk = splicer->input->walk;
    for (size_t i = splicer->next_native; i + 1 < walk->frame_count; i++)
        if (walk->frames[i].object == splicer->interpreter &&
            address >= walk->frames[i].stack_pointer && address < walk->frames[i + 1].stack_pointer)
            return i;
    return walk->frame_count;
}

// Returns false if the native stack does not have the entry.
static bool add_entry(struct splicer *splicer, struct python_entry entry)
{
    size_t evaluator = find_evaluator(splicer, entry.address);
    if (evaluator == splicer->input->walk->frame_count)
        return false;
    bool has_trampoline = is_generated(splicer, evaluator + 1);
    add_callees(splicer, evaluator);
    add_python_frames(splicer, entry.end, has_trampoline);
    splicer->next_native = evaluator + 1 + has_trampoline;
    return true;
}

// Adds the call of the interpreter in which the limit was reached, whose address is not known.
static void add_cut_entry(struct splicer *splicer)
{
    const struct user_walk *walk = splicer->input->walk;
    size_t end = splicer->next_native;
    while (end < walk->frame_count &&
           !text_starts_with(name_in_interpreter(splicer, end) ?: "", EVALUATOR))
        end++;
    // The evaluator has no name in a part that the compiler moved away.
    if (end == walk->frame_count)
        for (end = splicer->next_native;
             end < walk->frame_count && walk->frames[end].object != splicer->interpreter;)
            end++;
    add_callees(splicer, end);
    add_python_frames(splicer, splicer->stack.order.count, is_generated(splicer, end + 1));
}

// The native walk has stopped short of the remaining Python frames, which are right all the same.
static void add_after_gap(struct splicer *splicer)
{
    const struct python_splice *input = splicer->input;
    add_native_frames(splicer, input->walk->frame_count);
    vector_push(splicer->frames, python_gap_id(&input->user_frames->python, input->definitions));
    add_python_frames(splicer, splicer->stack.order.count, false);
}

bool python_splice(const struct python_splice *splice, struct id_vector *frames, bool *ret_is_cut)
{
    struct bytes records = python_records_of(splice->sample);
    if (!records.size)
        return false;
    struct splicer splicer = {splice, .frames = frames};
    struct python_stack *stack = &splicer.stack;
    python_stack_read(stack, records);
    if (stack->order.count && stack->minor_version)
        splicer.interpreter = find_interpreter(splice->address_space, stack->minor_version);
    if (!splicer.interpreter) {
        python_stack_deinit(stack);
        return false;
    }

    const struct python_entry *entry = stack->entries.items, *end = entry + stack->entries.count;
    while (entry < end && add_entry(&splicer, *entry))
        entry++;
    *ret_is_cut = stack->is_too_deep;
    if (entry < end && splice->walk->ending != WALK_REACHED_ROOT)
        add_after_gap(&splicer);
    else if (entry == end && stack->is_too_deep)
        add_cut_entry(&splicer);
    else
        add_native_frames(&splicer, splice->walk->frame_count);
    python_stack_deinit(stack);
    return true;
}
