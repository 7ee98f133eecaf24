// The format is in tools/perf/Documentation/jitdump-specification.txt of Linux.
#include "binary/jitdump.h"

#include <ctype.h>
#include <dwarf.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/unwind/plain_cfi.h"
#include "os/file.h"

#define MAGIC 0x4a695444
#define MAX_VERSION 2
#define FLAG_ARCH_TIMESTAMP 1
#define V8_PADDING 0xdeadbeef

#define FILE_HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define LOAD_FIELDS_SIZE 40

#define WINDOW_SIZE (64 * KIB)
#define MAX_NAME_LENGTH (16 * KIB)
#define MAX_LINES_SIZE (4 * MIB)
#define MAX_UNWINDING_SIZE (256 * KIB)
// Later versions may add types of record, but not this many.
#define MAX_RECORD_TYPE 255
// After damage, a record is recognised by a time this close to the last one: hours, on either
// clock.
#define MAX_TIME_GAP (UINT64_C(1) << 44)

// V8 and LLVM add this to the address of each line, as perf inject once put the code that far into
// a file of its own without moving the lines.
#define ELF_HEADER_SIZE 0x40
#define SAME_FILE_NAME "\xff"

#define DAMAGED "a record in it is damaged"

enum record_type {
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
    RECORD_UNWINDING = 4,
};

bool jitdump_is_named(const char *path)
{
    const char *name = path_base_name(path);
    return text_starts_with(name, "jit-") && isdigit((unsigned char)name[strlen("jit-")]) &&
           (text_ends_with(name, ".dump") || text_ends_with(name, ".dump (deleted)"));
}

void jitdump_init(struct jitdump *dump, int fd)
{
    *dump = (struct jitdump){fd};
}

void jitdump_deinit(struct jitdump *dump)
{
    cleanup_descriptor(&dump->fd);
    vector_deinit(&dump->window);
    range_tree_deinit(&dump->ranges);
    vector_deinit(&dump->functions);
    id_map_deinit(&dump->by_index);
    arena_deinit(&dump->arena);
}

static uint32_t read_u32(const struct jitdump *dump, struct cursor *cursor)
{
    uint32_t value = cursor_u32(cursor);
    return dump->is_swapped ? __builtin_bswap32(value) : value;
}

static uint64_t read_u64(const struct jitdump *dump, struct cursor *cursor)
{
    uint64_t value = cursor_u64(cursor);
    return dump->is_swapped ? __builtin_bswap64(value) : value;
}

static bool file_reaches(struct jitdump *dump, uint64_t end)
{
    struct stat status;
    if (end > dump->file_size && fstat(dump->fd, &status) == 0)
        dump->file_size = (uint64_t)status.st_size;
    return end <= dump->file_size;
}

static void fill_window(struct jitdump *dump)
{
    vector_reserve(&dump->window, WINDOW_SIZE);
    dump->window_offset = dump->offset;
    dump->window.count = file_read_part(dump->fd, dump->offset, dump->window.items, WINDOW_SIZE);
}

// The `size` bytes at the next record, which fit in the window. Empty if they are not all there.
static struct cursor peek(struct jitdump *dump, size_t size)
{
    if (dump->offset + size > dump->window_offset + dump->window.count) {
        if (!file_reaches(dump, dump->offset + size))
            return (struct cursor){0};
        fill_window(dump);
        if (dump->window.count < size)
            return (struct cursor){0};
    }
    return (struct cursor){dump->window.items + (dump->offset - dump->window_offset), size};
}

bool jitdump_read_header(struct jitdump *dump)
{
    if (dump->offset || dump->problem)
        return dump->offset;
    struct cursor header = peek(dump, FILE_HEADER_SIZE);
    uint32_t magic = cursor_u32(&header);
    dump->window.count = 0;
    dump->is_behind = !magic;
    if (!magic)
        return false;
    dump->is_swapped = magic != MAGIC;
    uint32_t version = read_u32(dump, &header), size = read_u32(dump, &header);
    dump->elf_machine = read_u32(dump, &header);
    dump->is_from_v8 = read_u32(dump, &header) == V8_PADDING;
    dump->pid = read_u32(dump, &header);
    read_u64(dump, &header);
    dump->counts_cycles = read_u64(dump, &header) & FLAG_ARCH_TIMESTAMP;
    if ((magic != MAGIC && magic != __builtin_bswap32(MAGIC)) || size < FILE_HEADER_SIZE)
        dump->problem = "it is not a jitdump file";
    else if (version > MAX_VERSION)
        dump->problem = "its version of the jitdump format is unknown";
    else
        dump->offset = size;
    return dump->offset;
}

char *jitdump_describe_problem(const struct jitdump *dump)
{
    if (!dump->problem && !dump->has_skipped_damage)
        return NULL;
    return text_format("its jitdump could not be read%s: %s; have the runtime write a perf map "
                       "instead, and record again",
                       dump->offset ? " in full" : "", dump->problem ?: DAMAGED);
}

static struct jitdump_function *keep(struct jitdump *dump, const struct jitdump_function *function)
{
    struct jitdump_function *kept = arena_copy(&dump->arena, function, sizeof(*function));
    vector_push(&dump->functions, kept);
    *id_map_slot(&dump->by_index, 0, kept->index) = (uint32_t)dump->functions.count;
    return kept;
}

static void cover(struct jitdump *dump, const struct symbol *place, struct jitdump_function *with)
{
    range_tree_insert(&dump->ranges,
                      (struct range){place->address, place->address + place->size, 0, with});
}

// `body` is all of the record after its header, and `fields` is the start of that.
static struct jitdump_function *load(struct jitdump *dump, struct cursor fields,
                                     struct file_span body)
{
    cursor_bytes(&fields, 16); // The process, the thread, and an address that perf ignores too.
    struct jitdump_function function = {.loaded_at = read_u64(dump, &fields),
                                        .unwinding = dump->next_unwinding};
    uint64_t size = read_u64(dump, &fields);
    function.index = read_u64(dump, &fields);
    dump->next_unwinding.size = 0;
    if (function.loaded_at == dump->next_lines_address) {
        function.lines = dump->next_lines;
        dump->next_lines.size = 0;
    }
    if (fields.overrun || !size || size > UINT32_MAX)
        return NULL;

    size_t length = strnlen((const char *)fields.next, fields.left);
    char *name = arena_allocate(&dump->arena, length + 1);
    memcpy(name, fields.next, length);
    function.symbol = (struct symbol){function.loaded_at, name, (uint32_t)size};
    uint64_t code_offset = LOAD_FIELDS_SIZE + length + 1;
    if (length < fields.left && code_offset + size <= body.size)
        function.code = (struct file_span){body.offset + code_offset, (uint32_t)size};
    return keep(dump, &function);
}

static struct jitdump_function *move(struct jitdump *dump, struct cursor fields)
{
    cursor_bytes(&fields, 16);
    process_address from = read_u64(dump, &fields), to = read_u64(dump, &fields);
    read_u64(dump, &fields); // The size, which cannot change.
    uint32_t number = id_map_get(&dump->by_index, 0, read_u64(dump, &fields));
    const struct jitdump_function *there = jitdump_find(dump, from),
                                  *old = number ? dump->functions.items[number - 1] : NULL;
    // Some writers give every function the same index.
    if (!old || old->symbol.address != from)
        old = there && there->symbol.address == from ? there : old;
    if (!old || fields.overrun)
        return NULL;
    if (old == there)
        cover(dump, &old->symbol, NULL);
    struct jitdump_function moved = *old;
    moved.symbol.address = to;
    return keep(dump, &moved);
}

static void note_lines(struct jitdump *dump, struct cursor fields, struct file_span body)
{
    dump->next_lines_address = read_u64(dump, &fields);
    uint64_t count = read_u64(dump, &fields);
    uint64_t first = read_u64(dump, &fields) - dump->next_lines_address;
    bool is_usable = count && !fields.overrun && body.size <= MAX_LINES_SIZE;
    dump->next_lines = is_usable ? body : (struct file_span){0};
    dump->has_early_lines |= is_usable && first < ELF_HEADER_SIZE;
    dump->has_lines_past_elf_header |= is_usable && first == ELF_HEADER_SIZE;
}

// The record has `.eh_frame` and its header, in either order. Writers put the header last, but the
// specification has it first. The header starts with its version, 1, and no entry has an odd
// length.
static void note_unwinding(struct jitdump *dump, struct cursor fields, struct file_span body)
{
    uint64_t size = read_u64(dump, &fields), header_size = read_u64(dump, &fields);
    read_u64(dump, &fields);
    uint64_t start = 3 * sizeof(uint64_t);
    bool header_is_first = cursor_integer(&fields, 1) == 1;
    dump->next_unwinding = (struct file_span){0};
    if (!fields.overrun && header_size < size && size <= MAX_UNWINDING_SIZE &&
        start + size <= body.size)
        dump->next_unwinding =
            (struct file_span){body.offset + start + (header_is_first ? header_size : 0),
                               (uint32_t)(size - header_size)};
}

// Moves on to the next record that the window has. A forked child writes its copy of its parent's
// buffer, as CPython's do, and that starts in the middle of a record.
static bool skip_damage(struct jitdump *dump)
{
    if (dump->offset + WINDOW_SIZE / 2 > dump->window_offset + dump->window.count)
        fill_window(dump);
    size_t start = dump->offset - dump->window_offset;
    for (size_t i = start + 1; dump->last_time && i + RECORD_HEADER_SIZE <= dump->window.count;
         i++) {
        struct cursor header = {dump->window.items + i, RECORD_HEADER_SIZE};
        uint32_t type = read_u32(dump, &header), size = read_u32(dump, &header);
        uint64_t time = read_u64(dump, &header);
        if (type <= RECORD_UNWINDING && size >= RECORD_HEADER_SIZE && size <= MAX_LINES_SIZE &&
            time >= dump->last_time && time - dump->last_time < MAX_TIME_GAP) {
            dump->offset += i - start;
            dump->has_skipped_damage = true;
            return true;
        }
    }
    dump->problem = DAMAGED;
    return false;
}

bool jitdump_step(struct jitdump *dump, uint64_t time, const struct jitdump_function **ret)
{
    if (dump->next_time > time || !jitdump_read_header(dump) || dump->problem)
        return false;
    struct cursor header = peek(dump, RECORD_HEADER_SIZE);
    uint32_t type = read_u32(dump, &header), size = read_u32(dump, &header);
    uint64_t record_time = read_u64(dump, &header);
    dump->next_time = 0;
    if (type > MAX_RECORD_TYPE || (size && size < RECORD_HEADER_SIZE)) {
        *ret = NULL;
        dump->is_behind = false;
        return skip_damage(dump);
    }
    if (size < RECORD_HEADER_SIZE || !file_reaches(dump, dump->offset + size)) {
        // Zeros are room that the writer has set aside, and are read again.
        dump->is_behind = header.overrun ? dump->file_size > dump->offset : size != 0;
        dump->window.count = 0;
        return false;
    }
    dump->is_behind = false;
    if (record_time > time &&
        (!dump->latest_possible_time || record_time <= dump->latest_possible_time)) {
        dump->next_time = record_time;
        return false;
    }

    struct cursor fields =
        peek(dump, minimum((size_t)size, RECORD_HEADER_SIZE + LOAD_FIELDS_SIZE + MAX_NAME_LENGTH));
    cursor_bytes(&fields, RECORD_HEADER_SIZE);
    struct file_span body = {dump->offset + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE};
    struct jitdump_function *placed = NULL;
    if (type == RECORD_LOAD)
        placed = load(dump, fields, body);
    else if (type == RECORD_MOVE)
        placed = move(dump, fields);
    else if (type == RECORD_LINES)
        note_lines(dump, fields, body);
    else if (type == RECORD_UNWINDING)
        note_unwinding(dump, fields, body);
    if (placed)
        cover(dump, &placed->symbol, placed);
    dump->offset += size;
    dump->last_time = record_time;
    *ret = placed;
    return true;
}

size_t jitdump_advance(struct jitdump *dump, uint64_t time)
{
    size_t count = 0;
    for (const struct jitdump_function *placed; jitdump_step(dump, time, &placed);)
        count += placed != NULL;
    return count;
}

// Marks where `function` lies, or where it has taken the place of a function with another name.
static void add_to_history(struct range_tree *history, struct range_tree *contested,
                           const struct jitdump_function *function)
{
    const struct symbol *symbol = &function->symbol;
    struct range place = {symbol->address, symbol->address + symbol->size, 0, (void *)function};
    for (struct range old; range_tree_take(history, place, &old);)
        if (!text_equal(((const struct jitdump_function *)old.object)->symbol.name, symbol->name))
            range_tree_insert(contested, old);
    range_tree_insert(history, place);
}

static void clear_range(void *ranges, struct range *range)
{
    range_tree_insert(ranges, (struct range){range->start, range->end});
}

void jitdump_apply_without_time(struct jitdump *dump)
{
    struct range_tree history = {0};
    CLEANUP(range_tree_deinit) struct range_tree contested = {0};
    for (const struct jitdump_function *placed; jitdump_step(dump, UINT64_MAX, &placed);)
        if (placed)
            add_to_history(&history, &contested, placed);
    range_tree_for_each(&contested, clear_range, &history);
    range_tree_deinit(&dump->ranges);
    dump->ranges = history;
}

struct compaction {
    struct jitdump *dump;
    struct range_tree ranges;
};

// Both parts of a function that another has split lead to one copy of it.
static void keep_range(void *context, struct range *range)
{
    struct compaction *compaction = context;
    struct jitdump *dump = compaction->dump;
    struct jitdump_function *old = range->object;
    if (!old)
        return;
    if (old->symbol.name) {
        old->symbol.name = arena_copy_text(&dump->arena, old->symbol.name);
        keep(dump, old);
        *old = (struct jitdump_function){.index = dump->functions.count - 1};
    }
    range_tree_insert(&compaction->ranges, (struct range){range->start, range->end, 0,
                                                          dump->functions.items[old->index]});
}

void jitdump_compact(struct jitdump *dump)
{
    struct arena old = dump->arena;
    dump->arena = (struct arena){0};
    dump->functions.count = 0;
    id_map_deinit(&dump->by_index);
    struct compaction compaction = {dump};
    range_tree_for_each(&dump->ranges, keep_range, &compaction);
    range_tree_deinit(&dump->ranges);
    dump->ranges = compaction.ranges;
    arena_deinit(&old);
}

const struct jitdump_function *jitdump_find(const struct jitdump *dump, process_address address)
{
    const struct range *range = range_tree_find(&dump->ranges, address);
    return range ? range->object : NULL;
}

static bool read_span(const struct jitdump *dump, struct file_span span, struct buffer *ret)
{
    ret->count = 0;
    if (!span.size || !file_read_at(dump->fd, span.offset, buffer_room(ret, span.size), span.size))
        return false;
    ret->count = span.size;
    return true;
}

// node 20 writes a line's file from memory that it has freed. A function's name, such as "JS:*parse
// /app/a.js:1:14", ends with its own script, which replaces a stated name that is not a script's.
static struct bytes choose_v8_script(const char *stated, const char *function)
{
    const char *start = strstr(function, " /") ?: strrchr(function, ' '),
               *end = strrchr(function, ':');
    end = start && end > start ? memrchr(start, ':', (size_t)(end - start)) : NULL;
    bool is_script = text_starts_with(stated, "node:") || text_starts_with(stated, "file:") ||
                     (*stated == '/' && strpbrk(stated + 1, "/."));
    return is_script || !end
               ? (struct bytes){(const uint8_t *)stated, strlen(stated)}
               : (struct bytes){(const uint8_t *)start + 1, (size_t)(end - start - 1)};
}

unsigned jitdump_find_line(const struct jitdump *dump, const struct jitdump_function *function,
                           process_address address, struct buffer *file)
{
    AUTO_VECTOR struct buffer record = {0};
    if (!read_span(dump, function->lines, &record))
        return 0;
    bool is_shifted =
        dump->is_from_v8 || (dump->has_lines_past_elf_header && !dump->has_early_lines);
    uint64_t wanted = address - function->symbol.address + (is_shifted ? ELF_HEADER_SIZE : 0);
    struct cursor entries = cursor_over(buffer_bytes(&record));
    read_u64(dump, &entries);
    uint64_t best_offset = 0;
    unsigned best_line = 0;
    const char *name = "", *best_name = "";
    for (uint64_t count = read_u64(dump, &entries); count; count--) {
        uint64_t offset = read_u64(dump, &entries) - function->loaded_at;
        unsigned line = read_u32(dump, &entries);
        read_u32(dump, &entries);
        const char *stated = cursor_string(&entries);
        if (entries.overrun)
            break;
        name = text_equal(stated, SAME_FILE_NAME) ? name : stated;
        if (offset <= wanted && offset >= best_offset) {
            best_offset = offset;
            best_line = line;
            best_name = name;
        }
    }
    file->count = 0;
    struct bytes chosen =
        choose_v8_script(best_name, dump->is_from_v8 ? function->symbol.name : "");
    buffer_append(file, chosen.data, minimum(chosen.size, (size_t)MAX_NAME_LENGTH));
    return file->count && best_line <= INT32_MAX ? best_line : 0;
}

bool jitdump_find_rule(const struct jitdump *dump, const struct jitdump_function *function,
                       process_address address, struct unwind_rule *ret)
{
    const struct architecture *architecture = architecture_for_machine(dump->elf_machine);
    AUTO_VECTOR struct buffer bytes = {0};
    if (!architecture || dump->is_swapped || !read_span(dump, function->unwinding, &bytes))
        return false;
    const unsigned char identity[EI_NIDENT] = {
        [EI_CLASS] = architecture->word_size == 8 ? ELFCLASS64 : ELFCLASS32,
        [EI_DATA] = ELFDATA2LSB};
    Elf_Data data = {bytes.items, .d_size = bytes.count};
    // The CFI refers to the code as if it lay right after it, at the next multiple of 8.
    uint64_t size = function->symbol.size, offset = address - function->symbol.address;
    struct eh_frame section = {identity, &data, (size + 7) / 8 * 8, .cie_offset = DW_CIE_ID_64};
    struct eh_frame_entry entry;
    bool is_first = true;
    for (Dwarf_Off next = 0; eh_frame_next(&section, &next, &entry); is_first = false) {
        // A writer that counts addresses differently still begins with the function's first
        // instruction.
        if (is_first && entry.range.start >= size)
            offset += entry.range.start;
        if (offset - entry.range.start < entry.range.end - entry.range.start)
            return plain_cfi_decode(architecture, &entry, offset, ret) == PLAIN_DECODED;
    }
    return false;
}

bool jitdump_read_code(const struct jitdump *dump, const struct jitdump_function *function,
                       struct address_range *range, struct buffer *code)
{
    process_address start = function->symbol.address;
    *range = (struct address_range){maximum(range->start, start),
                                    minimum(range->end, start + function->code.size)};
    return range->start < range->end &&
           read_span(dump,
                     (struct file_span){function->code.offset + (range->start - start),
                                        (uint32_t)(range->end - range->start)},
                     code);
}
