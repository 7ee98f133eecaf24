#include "capture/resolve/handlers.h"

#include "base/text.h"

// The tracepoint gives a device handler's name but not its address. sysfs says which driver has
// the interrupt; failing that, most drivers ask for one under their module's own name.
static struct kernel_owner *device_owner(struct kernel_code *code,
                                         const struct handler_message *handler)
{
    AUTO_FREE char *module = kernel_interrupt_owner((unsigned)handler->number, handler->name);
    if (module)
        return *module ? kernel_code_module_named(code, module) : code->itself;
    AUTO_FREE char *name = text_format("%.*s", (int)strcspn(handler->name, ":[ "), handler->name);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return kernel_code_module_named(code, name);
}

void defined_handlers_deinit(struct defined_handlers *defined)
{
    vector_deinit(&defined->list);
    arena_deinit(&defined->names);
}

static void write_handler(struct kernel_frames *kernel, struct defined_handler handler)
{
    handler.row.module = handler.owner ? kernel_owner_module(kernel, handler.owner) : 0;
    trace_write(kernel->definitions->writer, TRACE_HANDLERS, &handler.row);
}

void redefine_handlers(const struct defined_handlers *defined, struct kernel_frames *kernel)
{
    vector_for_each (handler, &defined->list)
        write_handler(kernel, *handler);
}

void define_handler(struct defined_handlers *defined, struct kernel_frames *kernel,
                    const struct handler_message *handler)
{
    kernel_code_load(&kernel->code);
    struct kernel_owner *owner = kernel->code.itself;
    AUTO_FREE char *callback_name = NULL;
    if (handler->role == ROLE_DEVICE) {
        owner = device_owner(&kernel->code, handler);
    } else if (handler->role == ROLE_CALLBACK) {
        struct kernel_place place = kernel_code_find(&kernel->code, handler->number);
        owner = place.owner;
        callback_name = text_format("%s/%s", handler->name,
                                    place.function ? place.function->name : "[unknown]");
    }
    struct trace_handler row = {
        .id = handler->id,
        .role = handler->role,
        .number = handler->role == ROLE_CALLBACK ? 0 : handler->number,
        .name = arena_copy_text(&defined->names, callback_name ?: handler->name),
    };
    vector_push(&defined->list, {row, owner});
    write_handler(kernel, *vector_last(&defined->list));
}
