// Notices kernel modules as they are loaded, so that samples in them are named even if they are
// gone by the end, or another has taken their address.
#include "system/kernel_modules.h"
#include "base/numbers.h"
#include "base/text.h"
#include "capture/collectors/collector.h"
#include "capture/handlers.h"

struct known_modules {
    struct sender *sender;
    struct handlers *handlers;
    struct loaded_modules loaded;
    VECTOR(struct short_text) build_ids; // Parallel to `loaded`.
    long change_count;
};

static const struct short_text *find(const struct known_modules *known,
                                     const struct loaded_module *module)
{
    for (size_t i = 0; i < known->loaded.count; i++)
        if (known->loaded.items[i].base == module->base &&
            text_equal(known->loaded.items[i].name, module->name))
            return &known->build_ids.items[i];
    return NULL;
}

// Since Linux 6.4 a module's size covers data that lies elsewhere, so it can reach into the next.
static uint64_t text_limit(const struct loaded_modules *all, const struct loaded_module *module)
{
    uint64_t limit = module->base + module->size;
    vector_for_each (other, all)
        if (other->base > module->base)
            limit = minimum(limit, other->base);
    return limit;
}

static void send(struct known_modules *known, const struct loaded_module *module, uint64_t limit,
                 struct bytes build_id)
{
    handlers_renew(known->handlers);
    struct module_loaded_message *message = send_message(
        known->sender, sender_header(known->sender, MESSAGE_MODULE_LOADED), sizeof(*message));
    *message = (struct module_loaded_message){message->header, *module, limit};
    message->build_id_size = minimum(build_id.size, sizeof(message->build_id));
    if (build_id.size)
        memcpy(message->build_id, build_id.data, message->build_id_size);
}

static void forget(void *state)
{
    struct known_modules *known = state;
    vector_deinit(&known->loaded);
    vector_deinit(&known->build_ids);
}

// A driver that is rebuilt and loaded again often gets its old address, so after any change in the
// kernel, the newest module's build ID is read again too.
static void look(void *state)
{
    struct known_modules *known = state, now = {known->sender, known->handlers,
                                                .change_count = kernel_change_count()};
    kernel_modules_list(&now.loaded);
    // The oldest first. kallsyms can still list a module's initialisation code where a newer one
    // has since been put, and the last to claim an address has it.
    for (size_t i = now.loaded.count; i-- > 0;) {
        const struct loaded_module *module = &now.loaded.items[i];
        const struct short_text *before = find(known, module);
        struct short_text *build_id = vector_slot(&now.build_ids, i);
        bool may_be_reloaded = i == 0 && now.change_count != known->change_count;
        if (before && *before->text && !may_be_reloaded) {
            *build_id = *before;
            continue;
        }
        AUTO_VECTOR struct buffer id = {0};
        kernel_read_build_id(module->name, &id);
        *build_id = format_hex(id.items, id.count);
        if (module->base && (!before || (id.count && !text_equal(before->text, build_id->text))))
            send(known, module, text_limit(&now.loaded, module), buffer_bytes(&id));
    }
    forget(known);
    *known = now;
}

void kernel_modules_open(struct collectors *collectors, struct sender *sender,
                         struct handlers *handlers)
{
    struct known_modules *known = collectors_add(collectors, struct known_modules, .survey = look,
                                                 .watch = look, .close = forget);
    *known = (struct known_modules){sender, handlers};
}
