#include "capture/resolve/kernel_frames.h"

#include "base/text.h"
#include "system/perf_access.h"
#include "trace/kernel_names.h"

static void forget_frames(struct kernel_frames *kernel)
{
    kernel->unknown_frame = kernel->idle_frame = kernel->guest_frame = 0;
    vector_deinit(&kernel->frames);
    id_map_deinit(&kernel->by_place);
    id_map_deinit(&kernel->interrupts_off);
    id_map_deinit(&kernel->interrupts_off_functions);
    id_map_deinit(&kernel->by_address);
}

void kernel_frames_deinit(struct kernel_frames *kernel)
{
    kernel_code_deinit(&kernel->code);
    forget_frames(kernel);
}

uint32_t kernel_owner_module(struct kernel_frames *kernel, struct kernel_owner *owner)
{
    if (owner->module)
        return owner->module;
    AUTO_FREE char *path = text_format("[%s]", owner->name ?: "kernel");
    bool unnamed = owner->name && owner->build_id.size && !owner->functions.symbols.count;
    owner->module =
        define_module(kernel->definitions,
                      (struct trace_module){
                          .kind = MODULE_KERNEL,
                          .flags = unnamed ? 0 : MODULE_HAS_SYMBOLS,
                          .path = path,
                          .build_id = owner->build_id,
                          .problem = unnamed ? "it was unloaded before they could be read" : NULL});
    return owner->module;
}

// Every module is written, so that a report can tell one without samples from a mistyped name.
void kernel_frames_add_module(struct kernel_frames *kernel,
                              const struct module_loaded_message *message)
{
    kernel_owner_module(kernel, kernel_code_add_module(&kernel->code, message));
    id_map_deinit(&kernel->by_address);
}

void kernel_frames_change(struct kernel_frames *kernel, const struct kernel_code_message *message)
{
    kernel_code_change(&kernel->code, message);
    kernel->definitions->replaced_symbols += message->freed;
    id_map_deinit(&kernel->by_address);
}

void kernel_frames_start_generation(struct kernel_frames *kernel)
{
    forget_frames(kernel);
    kernel_code_compact(&kernel->code);
    vector_for_each (owner, &kernel->code.owners) {
        if (!(*owner)->module)
            continue;
        (*owner)->module = 0;
        kernel_owner_module(kernel, *owner);
    }
}

// Without a name, an address is of no use to anyone, so all such addresses share one frame.
static uint32_t unknown_frame(struct kernel_frames *kernel)
{
    if (kernel->unknown_frame)
        return kernel->unknown_frame;
    struct error *hidden = kernel->code.first.text_start ? NULL : perf_check_kernel_names();
    uint32_t module = define_module(
        kernel->definitions, (struct trace_module){.kind = MODULE_KERNEL,
                                                   .path = hidden ? "[kernel]" : "[unknown]",
                                                   .problem = hidden ? hidden->message : NULL});
    error_destroy(hidden);
    kernel->unknown_frame =
        define_frame(kernel->definitions, (struct trace_frame){.module = module});
    return kernel->unknown_frame;
}

// Defines a placeholder for time without code of its own: a module of one function, both called
// `name`.
static uint32_t define_placeholder(struct kernel_frames *kernel, enum module_kind kind,
                                   const char *name)
{
    uint32_t module = define_module(
        kernel->definitions,
        (struct trace_module){.kind = kind, .flags = MODULE_HAS_SYMBOLS, .path = name});
    uint32_t function = define_label(kernel->definitions, module, name);
    return define_frame(kernel->definitions, (struct trace_frame){0, module, 0, function});
}

uint32_t kernel_idle_frame(struct kernel_frames *kernel)
{
    kernel->idle_frame = kernel->idle_frame ?: define_placeholder(kernel, MODULE_IDLE, IDLE_NAME);
    return kernel->idle_frame;
}

uint32_t kernel_guest_frame(struct kernel_frames *kernel)
{
    kernel->guest_frame =
        kernel->guest_frame ?: define_placeholder(kernel, MODULE_KERNEL, GUEST_NAME);
    return kernel->guest_frame;
}

uint32_t kernel_interrupts_off_frame(struct kernel_frames *kernel, process_address address)
{
    uint32_t *frame = id_map_slot(&kernel->interrupts_off, 0, kernel_frame(kernel, address).id);
    if (*frame)
        return *frame;
    struct kernel_place place = kernel_code_find(&kernel->code, address);
    struct kernel_owner *owner = place.owner ?: kernel->code.itself;
    uint32_t module = kernel_owner_module(kernel, owner);
    uint32_t *function =
        id_map_slot(&kernel->interrupts_off_functions, module, (uintptr_t)place.function);
    if (!*function) {
        AUTO_FREE char *name = place.function
                                   ? text_format(INTERRUPTS_OFF_NAME " in %s", place.function->name)
                                   : text_copy(INTERRUPTS_OFF_NAME);
        *function = define_label(kernel->definitions, module, name);
    }
    *frame = define_frame(
        kernel->definitions,
        (struct trace_frame){0, module, place.owner ? address - owner->base : 0, *function});
    return *frame;
}

static unsigned traits_of(const struct symbol *function)
{
    if (!function)
        return 0;
    if (text_equal(function->name, "do_exit") || text_equal(function->name, "begin_new_exec"))
        return KERNEL_EXITING;
    if (text_equal(function->name, "ret_from_fork"))
        return KERNEL_STARTING;
    if (text_starts_with(function->name, "perf_trace_") ||
        text_starts_with(function->name, "__traceiter_") ||
        text_starts_with(function->name, "perf_syscall_") ||
        text_starts_with(function->name, "trace_syscall_"))
        return KERNEL_TRACING;
    if (kernel_function_enables_interrupts(function->name))
        return KERNEL_UNMASKING;
    return kernel_function_starts_interrupt(function->name) ? KERNEL_INTERRUPTED : 0;
}

// The number of the frame, from 1.
static uint32_t find_frame(struct kernel_frames *kernel, process_address address)
{
    struct kernel_place place = kernel_code_find(&kernel->code, address);
    struct trace_frame row = {0};
    if (place.owner) {
        row.module = kernel_owner_module(kernel, place.owner);
        row.address = address - place.owner->base;
    }
    if (place.owner && place.function)
        row.function = define_function(kernel->definitions, (uint32_t)row.module, place.function,
                                       place.function->address - place.owner->base, NULL);
    uint32_t number =
        id_map_number(&kernel->by_place, (uint32_t)(row.function ?: ~row.module), row.address);
    bool is_trampoline =
        !place.owner || (place.owner->name && text_equal(place.owner->name, TRAMPOLINES));
    if (number > kernel->frames.count)
        vector_push(&kernel->frames,
                    {place.owner ? define_frame(kernel->definitions, row) : unknown_frame(kernel),
                     (uint32_t)row.function,
                     is_trampoline ? KERNEL_TRAMPOLINE : traits_of(place.function)});
    return number;
}

struct kernel_frame kernel_frame(struct kernel_frames *kernel, process_address address)
{
    uint32_t *number = id_map_slot(&kernel->by_address, 0, address);
    if (!*number)
        *number = find_frame(kernel, address);
    return kernel->frames.items[*number - 1];
}

// A function that has saved its link register has either left it alone, and the chain has that
// address next, or made a call, which leaves an address in the function itself.
process_address kernel_caller_in_link(struct kernel_frames *kernel, const uint64_t *chain,
                                      size_t count, process_address link)
{
    // The high bits may hold a signature, and all the kernel's code lies within a few gigabytes.
    const unsigned high_bits = 28;
    link = chain[0] + (uint64_t)((int64_t)((link - chain[0]) << high_bits) >> high_bits);
    if (count > 1 && link == chain[1])
        return 0;
    const struct symbol *caller = kernel_code_find(&kernel->code, link - 1).function;
    if (!caller || caller == kernel_code_find(&kernel->code, chain[0]).function)
        return 0;
    return link;
}
