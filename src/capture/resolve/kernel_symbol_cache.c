// For the kernel and then each module, an entry has the part's name, the number of its functions,
// the size of their names, a `stored_function` for each, and the names.
#include "capture/resolve/kernel_symbol_cache.h"

#include "base/text.h"
#include "system/kernel_modules.h"

#define ENTRY_NAME "kernel-symbols"
#define USUAL_NAME_SIZE 32

struct stored_function {
    int32_t offset; // From the start of its part's text.
    uint32_t size, name_offset;
};

struct kernel_state {
    struct loaded_modules modules;
    struct buffer key; // Empty if the kernel's state cannot be identified.
};

static void kernel_state_deinit(struct kernel_state *state)
{
    vector_deinit(&state->modules);
    vector_deinit(&state->key);
}

static void kernel_state_init(struct kernel_state *state)
{
    *state = (struct kernel_state){0};
    struct buffer *key = &state->key;
    bool is_known = disk_cache_key_add_boot(key);
    kernel_read_build_id(NULL, key);
    kernel_modules_list(&state->modules);
    vector_for_each (module, &state->modules) {
        uint64_t load_id = kernel_module_load_id(module->name);
        // A module that is still starting has functions that are about to be freed.
        is_known &= load_id && module->base && module->is_live;
        buffer_append_string(key, module->name);
        buffer_append_varint(key, load_id);
    }
    key->count = is_known ? key->count : 0;
}

// Returns 0 for generated code.
static process_address module_base(const struct kernel_state *state, const char *name)
{
    vector_for_each (module, &state->modules)
        if (text_equal(module->name, name))
            return module->base;
    return 0;
}

static bool pack_part(const struct kernel_part *part, process_address base, struct buffer *out)
{
    AUTO_VECTOR VECTOR(struct stored_function) functions = {0};
    AUTO_VECTOR struct buffer names = {0};
    vector_reserve(&functions, part->functions.symbols.count);
    vector_reserve(&names, part->functions.symbols.count * USUAL_NAME_SIZE);
    vector_for_each (symbol, &part->functions.symbols) {
        if (!symbol->name)
            continue;
        int64_t offset = (int64_t)(symbol->address - base);
        if (offset != (int32_t)offset)
            return false;
        vector_push(&functions, {(int32_t)offset, symbol->size, (uint32_t)names.count});
        buffer_append_string(&names, symbol->name);
    }
    if (!functions.count)
        return true;
    buffer_append_string(out, part->name ?: "");
    buffer_append_varint(out, functions.count);
    buffer_append_varint(out, names.count);
    buffer_append(out, functions.items, functions.count * sizeof(*functions.items));
    buffer_append(out, names.items, names.count);
    return true;
}

static void store(const struct kallsyms *kallsyms, const struct kernel_state *before)
{
    CLEANUP(kernel_state_deinit) struct kernel_state after;
    kernel_state_init(&after);
    if (!bytes_equal(buffer_bytes(&before->key), buffer_bytes(&after.key)))
        return;
    AUTO_VECTOR struct buffer packed = {0};
    vector_reserve(&packed, kallsyms->text.count);
    vector_for_each (part, &kallsyms->parts) {
        process_address base = part->name ? module_base(before, part->name) : kallsyms->text_start;
        if (base && !pack_part(part, base, &packed))
            return;
    }
    disk_cache_store(ENTRY_NAME, buffer_bytes(&before->key), buffer_bytes(&packed));
}

static bool unpack_part(struct cursor *cursor, const struct kernel_state *state,
                        struct kallsyms *kallsyms)
{
    const char *name = cursor_string(cursor);
    uint32_t count = (uint32_t)cursor_varint(cursor);
    uint64_t names_size = cursor_varint(cursor);
    struct bytes stored = cursor_bytes(cursor, (uint64_t)count * sizeof(struct stored_function));
    struct bytes names = cursor_bytes(cursor, names_size);
    if (cursor->overrun || !names.size || names.data[names.size - 1])
        return false;
    process_address base = *name ? module_base(state, name) : kallsyms->text_start;
    vector_push(&kallsyms->parts, (struct kernel_part){.name = *name ? name : NULL});
    struct symbol_table *table = &vector_last(&kallsyms->parts)->functions;
    vector_reserve(&table->symbols, count);
    for (size_t i = 0; i < count; i++) {
        struct stored_function function;
        memcpy(&function, stored.data + i * sizeof(function), sizeof(function));
        if (function.name_offset >= names.size)
            return false;
        vector_push(&table->symbols, {.address = base + (uint64_t)(int64_t)function.offset,
                                      .name = (const char *)names.data + function.name_offset,
                                      .size = function.size,
                                      .size_is_limit = true});
    }
    return true;
}

static bool unpack(struct bytes packed, const struct kernel_state *state, struct kallsyms *kallsyms)
{
    for (struct cursor cursor = cursor_over(packed); cursor.left;)
        if (!unpack_part(&cursor, state, kallsyms))
            return false;
    return true;
}

void kernel_symbols_read(struct kallsyms *ret, struct disk_cache_entry *ret_entry)
{
    if (!kallsyms_read_text_start(&ret->text_start)) {
        kallsyms_read(ret);
        return;
    }
    if (!ret->text_start)
        return;
    CLEANUP(kernel_state_deinit) struct kernel_state state;
    kernel_state_init(&state);
    if (state.key.count && disk_cache_find(ENTRY_NAME, buffer_bytes(&state.key), ret_entry) &&
        unpack(ret_entry->contents, &state, ret))
        return;
    kallsyms_read(ret);
    disk_cache_entry_deinit(ret_entry);
    if (state.key.count && ret->text_start)
        store(ret, &state);
}
