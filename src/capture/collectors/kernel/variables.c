#include "capture/collectors/kernel/variables.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "capture/mapped_files.h"

// The resolver has the mapped file's own binary, and may close it.
struct image {
    struct binary *binary;
    size_t mappings;
};

static struct range_map *code_of(struct variables *variables, uint32_t pid)
{
    return vector_slot(&variables->processes, task_slot(&variables->by_pid, pid));
}

static void forget_process(struct variables *variables, uint32_t pid)
{
    struct range_map *code = code_of(variables, pid);
    vector_for_each (range, code) {
        struct image *image = range->object;
        if (!--image->mappings)
            binary_destroy(take_pointer(image->binary));
    }
    vector_deinit(code);
    task_slot_release(&variables->by_pid, pid);
}

void variables_deinit(struct variables *variables)
{
    vector_for_each (image, &variables->images) {
        binary_destroyp(&(*image)->binary);
        free(*image);
    }
    vector_for_each (code, &variables->processes)
        vector_deinit(code);
    vector_deinit(&variables->images);
    vector_deinit(&variables->processes);
    id_map_deinit(&variables->image_numbers);
    task_slots_deinit(&variables->by_pid);
}

static void add_mapping(struct variables *variables, const struct task_change *change)
{
    const struct mapped_file *file = change->file;
    if (!file || !file->code.rules.binary)
        return;
    uint32_t number = id_map_number(&variables->image_numbers, 0, file->key);
    if (number > variables->images.count)
        vector_push(&variables->images, allocate(1, sizeof(struct image)));
    struct image *image = variables->images.items[number - 1];
    image->binary = image->binary ?: binary_reopen(file->code.rules.binary);
    if (!image->binary)
        return;
    const struct executable_mapping *code = change->mapping;
    uint64_t base =
        code->start - code->offset - binary_offset_bias(image->binary, code->offset, code->size);
    struct range_map *mapped = code_of(variables, change->origin.pid);
    vector_push(mapped, {code->start, code->start + code->size, base, image});
    image->mappings++;
}

void variables_follow(struct variables *variables, const struct task_change *change)
{
    uint32_t pid = change->origin.pid;
    if (change->kind == TASK_MAPPED) {
        add_mapping(variables, change);
    } else if (change->kind == TASK_STARTED && change->of_process && !change->existing) {
        forget_process(variables, pid);
        struct range_map parents = *code_of(variables, change->parent_pid);
        struct range_map *own = code_of(variables, pid);
        vector_for_each (range, &parents) {
            ((struct image *)range->object)->mappings++;
            vector_push(own, *range);
        }
    } else if (change->kind == TASK_EXECUTED || change->of_process) {
        forget_process(variables, pid);
    }
}

char *variables_name(struct variables *variables, uint32_t pid, uint64_t address)
{
    // A binary's data follows its code. A later binary can take the place of one that was unloaded.
    const struct range *found = NULL;
    vector_for_each (range, code_of(variables, pid))
        found = address >= range->start && (!found || range->start >= found->start) ? range : found;
    if (!found)
        return NULL;
    file_address place = address - found->value;
    const struct symbol *symbol =
        binary_find_variable(((struct image *)found->object)->binary, place);
    if (!symbol)
        return NULL;
    CLEANUP(function_name_deinit) struct function_name name;
    function_name_init(&name, symbol->name, NULL);
    // gcc numbers a function's static variables, and LLVM those that it makes global.
    char *suffix = strchr(name.name, '.');
    if (suffix && (isdigit((unsigned char)suffix[1]) || text_starts_with(suffix, ".llvm.")))
        *suffix = '\0';
    return place == symbol->address
               ? text_copy(name.name)
               : text_format("%s+%#llx", name.name, (unsigned long long)(place - symbol->address));
}
