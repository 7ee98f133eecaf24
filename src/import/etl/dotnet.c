// Names the code that .NET compiled at run time, from its events of methods and their rundown.
#include "import/etl/importer.h"
#include "trace/runtimes.h"

void etl_dotnet_deinit(struct etl_dotnet *dotnet)
{
    vector_deinit(&dotnet->methods);
    id_map_deinit(&dotnet->generated_modules);
}

static const struct guid runtime_guid = {
    0xe13c0d23, 0xccbc, 0x4e12, {0x93, 0x1b, 0xd9, 0xcc, 0x2e, 0xee, 0x27, 0xe4}};
static const struct guid rundown_guid = {
    0xa669021c, 0xc450, 0x4609, {0xa0, 0x35, 0x5a, 0xf5, 0x9a, 0xf4, 0xdf, 0x18}};

// These ids mean load and unload in the runtime provider, and the two rundowns in the rundown
// provider.
enum {
    METHOD_FIRST_EVENT = 143,
    METHOD_LAST_EVENT = 144
};
enum method_offset {
    METHOD_START = 16,
    METHOD_SIZE = 24,
    METHOD_FLAGS = 32,
    METHOD_NAMES = 36
};
#define METHOD_IS_GENERATED (1 | 8 | 16) // Dynamic, compiled just in time, or a helper.

void survey_dotnet_method(struct etl_importer *importer, const struct etl_record *record)
{
    if (record->id < METHOD_FIRST_EVENT || record->id > METHOD_LAST_EVENT ||
        !(integer_at(record->payload, METHOD_FLAGS, 4) & METHOD_IS_GENERATED))
        return;
    struct guid provider = record_describe(record).provider;
    bool is_runtime = guid_equal(provider, runtime_guid);
    if (!is_runtime && !guid_equal(provider, rundown_guid))
        return;
    // The method's class and name come before its signature.
    struct cursor cursor = cursor_from(record->payload, METHOD_NAMES);
    struct bytes names = {cursor.next, cursor.left};
    cursor_terminated(&cursor, 2);
    cursor_terminated(&cursor, 2);
    names.size -= cursor.left;
    names.data = arena_copy(&importer->arena, names.data, names.size);
    vector_push(&importer->dotnet.methods,
                {integer_at(record->payload, METHOD_START, 8),
                 is_runtime && record->id == METHOD_FIRST_EVENT ? record->time_ns : INT64_MIN,
                 record->pid, (uint32_t)integer_at(record->payload, METHOD_SIZE, 4), 0, names});
}

void note_dotnet_method(struct etl_importer *importer, const struct etl_record *record)
{
    importer->frames.code_version +=
        record->kind == RECORD_MODERN && record->id == METHOD_FIRST_EVENT;
}

static int by_place_and_time(const void *left, const void *right)
{
    const struct dotnet_method *a = left, *b = right;
    int order = three_way(a->pid, b->pid) ?: three_way(a->start, b->start);
    return order ?: three_way(a->time_ns, b->time_ns);
}

void finish_dotnet_survey(struct etl_importer *importer)
{
    vector_sort(&importer->dotnet.methods, by_place_and_time);
}

// The process's last method that does not sort after `key`, or NULL.
static struct dotnet_method *last_up_to(struct etl_importer *importer, struct dotnet_method key)
{
    size_t low = 0, high = importer->dotnet.methods.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_place_and_time(&importer->dotnet.methods.items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && importer->dotnet.methods.items[low - 1].pid == key.pid
               ? &importer->dotnet.methods.items[low - 1]
               : NULL;
}

static uint32_t generated_module(struct etl_importer *importer, uint32_t pid)
{
    uint32_t *id = id_map_slot(&importer->dotnet.generated_modules, 0, pid);
    struct trace_module row = {.kind = MODULE_JIT,
                               .flags = MODULE_HAS_SYMBOLS,
                               .path = "[.NET]",
                               .runtime = RUNTIME_DOTNET};
    return *id = *id ?: module_id(importer, &row);
}

static void define_method(struct etl_importer *importer, struct dotnet_method *method,
                          uint32_t module)
{
    AUTO_VECTOR struct buffer name = {0};
    struct cursor names = cursor_over(method->names);
    append_utf16(&name, cursor_terminated(&names, 2));
    // The runtime's own helpers have no class.
    name.count = text_equal(buffer_text(&name), "NULL") ? 0 : name.count;
    buffer_append_text(&name, name.count ? "." : "");
    append_utf16(&name, cursor_terminated(&names, 2));
    method->function = ++importer->frames.function_count;
    trace_write(importer->writer, TRACE_FUNCTIONS,
                &(struct trace_function){method->function, module, method->start, method->size,
                                         buffer_text(&name)});
}

uint32_t dotnet_frame_at(struct etl_importer *importer, uint32_t pid, uint64_t address)
{
    struct dotnet_method *method =
        last_up_to(importer, (struct dotnet_method){address, INT64_MAX, pid});
    if (!method)
        return 0;
    // An address can hold several methods in turn.
    struct dotnet_method *current = last_up_to(
        importer, (struct dotnet_method){method->start,
                                         (int64_t)importer->last_ns - importer->shift_ns, pid});
    method = current && current->start == method->start ? current : method;
    if (address - method->start >= method->size)
        return 0;
    uint32_t module = generated_module(importer, pid);
    if (!method->function)
        define_method(importer, method, module);
    uint32_t *frame = id_map_slot(&importer->frames.ids, ~method->function, address);
    if (!*frame) {
        *frame = ++importer->frames.count;
        trace_write(importer->writer, TRACE_FRAMES,
                    &(struct trace_frame){*frame, module, address, method->function});
    }
    return *frame;
}
