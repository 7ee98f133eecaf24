#include "capture/resolve/kernel_code.h"

#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "capture/resolve/kernel_symbol_cache.h"

// Generated code has no fixed start to count from, but it all lies within the area for modules.
#define GENERATED_CODE_BASE_MASK (~(GIB - 1))

void kernel_code_deinit(struct kernel_code *code)
{
    vector_for_each (owner, &code->owners)
        symbol_table_deinit(&(*owner)->functions);
    kallsyms_deinit(&code->first);
    disk_cache_entry_deinit(&code->cached);
    kallsyms_deinit(&code->whole);
    kallsyms_deinit(&code->latest);
    vector_deinit(&code->owners);
    vector_deinit(&code->modules);
    vector_deinit(&code->generated);
    arena_deinit(&code->arena);
    arena_deinit(&code->generated_symbols);
}

static struct kernel_owner *add_owner(struct kernel_code *code, const char *name,
                                      process_address base, struct bytes build_id)
{
    struct kernel_owner *owner = arena_allocate(&code->arena, sizeof(*owner));
    owner->name = name ? arena_copy_text(&code->arena, name) : NULL;
    owner->base = base;
    owner->build_id =
        (struct bytes){arena_copy(&code->arena, build_id.data, build_id.size), build_id.size};
    vector_push(&code->owners, owner);
    return owner;
}

void kernel_code_load(struct kernel_code *code)
{
    if (code->loaded)
        return;
    code->loaded = true;
    kernel_symbols_read(&code->first, &code->cached);
    AUTO_VECTOR struct buffer build_id = {0};
    kernel_read_build_id(NULL, &build_id);
    code->itself = add_owner(code, NULL, code->first.text_start, buffer_bytes(&build_id));
}

struct kernel_owner *kernel_code_module_named(const struct kernel_code *code, const char *name)
{
    for (size_t i = code->owners.count; i-- > 0;)
        if (code->owners.items[i]->name && text_equal(code->owners.items[i]->name, name))
            return code->owners.items[i];
    return NULL;
}

// The module's symbols, if `kallsyms` was read while it was at this address.
static const struct symbol_table *find_part(const struct kallsyms *kallsyms,
                                            const struct module_loaded_message *message)
{
    vector_for_each (part, &kallsyms->parts) {
        if (!part->name || !text_equal(part->name, message->module.name))
            continue;
        vector_for_each (symbol, &part->functions.symbols)
            if (symbol->name && symbol->address >= message->module.base &&
                symbol->address < message->text_limit)
                return &part->functions;
    }
    return NULL;
}

static bool is_still_loaded(const struct kernel_owner *owner)
{
    AUTO_VECTOR struct buffer build_id = {0};
    kernel_read_build_id(owner->name, &build_id);
    // A module that is gone has not been replaced either.
    return !build_id.count || bytes_equal(buffer_bytes(&build_id), owner->build_id);
}

static const struct symbol_table *read_module_symbols(struct kernel_code *code,
                                                      bool was_loaded_before,
                                                      const struct kernel_owner *owner,
                                                      const struct module_loaded_message *message)
{
    // What was read earlier may be of another build, under the same name and at the same address.
    const struct symbol_table *symbols =
        was_loaded_before ? NULL : find_part(&code->latest, message) ?: find_part(&code->first, message);
    if (!symbols) {
        kallsyms_read(&code->latest);
        symbols = find_part(&code->latest, message);
    }
    return !owner->build_id.size || is_still_loaded(owner) ? symbols : NULL;
}

struct kernel_owner *kernel_code_add_module(struct kernel_code *code,
                                            const struct module_loaded_message *message)
{
    kernel_code_load(code);
    const struct loaded_module *module = &message->module;
    bool was_loaded_before = kernel_code_module_named(code, module->name);
    struct kernel_owner *owner =
        add_owner(code, module->name, module->base,
                  (struct bytes){message->build_id, message->build_id_size});
    owner->text_limit = message->text_limit;
    range_map_insert(&code->modules, (struct range){module->base, message->text_limit, 0, owner});

    const struct symbol_table *symbols =
        read_module_symbols(code, was_loaded_before, owner, message);
    if (!symbols)
        return owner;
    vector_for_each (symbol, &symbols->symbols) {
        if (!symbol->name)
            continue;
        struct symbol copy = *symbol;
        copy.name = arena_copy_text(&owner->functions.names, symbol->name);
        if (symbol->address >= module->base && symbol->address < message->text_limit) {
            copy.size = (uint32_t)minimum(copy.size, message->text_limit - symbol->address);
        } else {
            // Initialisation code has memory of its own, which is freed once it has run.
            copy.size = (uint32_t)minimum(copy.size, (uint64_t)getpagesize() -
                                                         symbol->address % (uint64_t)getpagesize());
            range_map_insert(&code->modules,
                             (struct range){copy.address, copy.address + copy.size, 0, owner});
        }
        vector_push(&owner->functions.symbols, copy);
    }
    return owner;
}

static struct symbol *keep_generated(struct kernel_code *code, struct symbol symbol)
{
    symbol.name = arena_copy_text(&code->generated_symbols, symbol.name);
    return arena_copy(&code->generated_symbols, &symbol, sizeof(symbol));
}

void kernel_code_compact(struct kernel_code *code)
{
    struct arena old = code->generated_symbols;
    code->generated_symbols = (struct arena){0};
    vector_for_each (range, &code->generated)
        if (range->object)
            range->object = keep_generated(code, *(const struct symbol *)range->object);
    arena_deinit(&old);
}

void kernel_code_change(struct kernel_code *code, const struct kernel_code_message *message)
{
    struct symbol symbol = {message->address, message->name, message->size};
    range_map_insert(&code->generated,
                     (struct range){message->address, message->address + message->size, 0,
                                    message->freed ? NULL : keep_generated(code, symbol)});
}

static struct kernel_place generated_place(struct kernel_code *code, const struct symbol *function)
{
    const char *kind = text_starts_with(function->name, "bpf_prog_") ? "bpf" : TRAMPOLINES;
    struct kernel_owner *owner =
        kernel_code_module_named(code, kind)
            ?: add_owner(code, kind, function->address & GENERATED_CODE_BASE_MASK,
                         (struct bytes){0});
    return (struct kernel_place){owner, function};
}

// kallsyms files BPF programs and trampolines under names like those of modules.
static bool is_generated(const struct kernel_part *part)
{
    return part->name &&
           (text_equal(part->name, "bpf") || text_starts_with(part->name, "__builtin__"));
}

// Generated code can follow a module's last function, or take the place of its initialisation code.
static bool is_surely_in(const struct kernel_owner *module, process_address address)
{
    const struct symbol *function = symbol_table_find(&module->functions, address);
    if (!function || address < module->base || address >= module->text_limit)
        return false;
    uint64_t page_size = (uint64_t)getpagesize(), end = function->address + function->size;
    return address / page_size == function->address / page_size ||
           (end < module->text_limit && symbol_table_find(&module->functions, end));
}

// Returns a listing that includes the code generated before the recording began.
static const struct kallsyms *list_with_generated_code(struct kernel_code *code)
{
    if (!code->cached.mapping)
        return &code->first;
    if (!code->whole_loaded)
        kallsyms_read(&code->whole);
    code->whole_loaded = true;
    return &code->whole;
}

struct kernel_place kernel_code_find(struct kernel_code *code, process_address address)
{
    kernel_code_load(code);
    const struct range *generated = range_map_find(&code->generated, address);
    if (generated && generated->object) {
        const struct symbol *function = generated->object;
        return generated_place(code, function);
    }

    const struct kernel_part *part;
    const struct symbol *listed = kallsyms_find(&code->first, address, &part);
    if (listed && !part->name)
        return (struct kernel_place){code->itself, listed};

    const struct range *module = range_map_find(&code->modules, address);
    struct kernel_owner *owner = module ? module->object : NULL;
    listed = generated || (owner && is_surely_in(owner, address))
                 ? NULL
                 : kallsyms_find(list_with_generated_code(code), address, &part);
    // Neither listing knows for sure where its last function ends, so the one that starts nearer
    // wins.
    if (listed && is_generated(part) && (!module || listed->address > module->start))
        return generated_place(code, listed);
    return (struct kernel_place){owner,
                                 owner ? symbol_table_find(&owner->functions, address) : NULL};
}
