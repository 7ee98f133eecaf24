// What lies at each address of the running kernel, as modules and BPF programs come and go.
#pragma once

#include "base/range_map.h"
#include "binary/kallsyms.h"
#include "capture/message.h"
#include "os/disk_cache.h"

#define TRAMPOLINES "trampolines"

// The kernel itself, a module, or a kind of generated code such as "bpf".
struct kernel_owner {
    const char *name; // NULL for the kernel itself.
    process_address base, text_limit;
    struct bytes build_id;
    // A module's own copy. Empty if the module was unloaded too soon.
    struct symbol_table functions;
    uint32_t module; // Its id in the trace, once it has one.
};

struct kernel_place {
    struct kernel_owner *owner;    // NULL if nothing is known of the address.
    const struct symbol *function; // May be NULL. It lives until `kernel_code_compact`.
};

// Starts zeroed.
struct kernel_code {
    // The symbols at the start. They lack generated code if they come from `cached`.
    struct kallsyms first;
    struct disk_cache_entry cached;
    // Read if `first` is cached, at the first address that may be generated code.
    struct kallsyms whole;
    struct kallsyms latest; // Read again for a module that came later.
    bool loaded, whole_loaded;
    struct kernel_owner *itself;
    VECTOR(struct kernel_owner *) owners;
    struct range_map modules;   // Maps addresses to their owners.
    struct range_map generated; // Maps addresses to symbols, or to NULL for freed code.
    struct arena arena, generated_symbols;
};

void kernel_code_deinit(struct kernel_code *code);
// Reads the kernel's symbols, which can take 50 ms. The first lookup does so otherwise.
void kernel_code_load(struct kernel_code *code);

struct kernel_owner *kernel_code_add_module(struct kernel_code *code,
                                            const struct module_loaded_message *message);
void kernel_code_change(struct kernel_code *code, const struct kernel_code_message *message);
// Frees the symbols of generated code that is gone, and moves the others.
void kernel_code_compact(struct kernel_code *code);

struct kernel_place kernel_code_find(struct kernel_code *code, process_address address);
// The newest module of this name, or NULL.
struct kernel_owner *kernel_code_module_named(const struct kernel_code *code, const char *name);
