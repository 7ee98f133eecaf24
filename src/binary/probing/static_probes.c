#include "binary/probing/static_probes.h"

#include "base/text.h"
#include "binary/elf_binary.h"
#include "binary/elf_symbols.h"
#include "binary/probing/files.h"

#define NOTE_TYPE 3
#define NOTE_OWNER "stapsdt"
#define PAGE_MASK 0xfff

void binary_list_static_probes(struct binary *binary, struct static_probes *ret)
{
    const struct elf_file *file = binary_code_file(binary);
    Elf_Scn *section = file ? elf_file_section(file, ".note.stapsdt", NULL) : NULL;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    if (!data)
        return;
    // Each note has the address that this section had, so a file that has moved since can be read.
    GElf_Shdr base;
    bool has_base = elf_file_section(file, ".stapsdt.base", &base);
    size_t word = file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4, owner, body;
    GElf_Nhdr note;
    for (size_t next = 0, count = 0;
         count < MAX_STATIC_PROBES && (next = gelf_getnote(data, next, &note, &owner, &body));
         count++) {
        const uint8_t *bytes = data->d_buf;
        if (note.n_type != NOTE_TYPE ||
            !bytes_equal((struct bytes){bytes + owner, note.n_namesz},
                         (struct bytes){(const uint8_t *)NOTE_OWNER, sizeof(NOTE_OWNER)}))
            continue;
        struct cursor cursor = cursor_over((struct bytes){bytes + body, note.n_descsz});
        struct static_probe probe = {.address = cursor_integer(&cursor, word)};
        uint64_t old_base = cursor_integer(&cursor, word);
        uint64_t shift = has_base && old_base ? base.sh_addr - old_base : 0;
        probe.semaphore = cursor_integer(&cursor, word);
        probe.provider = cursor_string(&cursor);
        probe.name = cursor_string(&cursor);
        probe.arguments = cursor_string(&cursor);
        // A linker leaves the notes of functions that it has discarded.
        if (cursor.overrun || !*probe.name || !binary_file_offset(binary, probe.address + shift))
            continue;
        probe.address += shift;
        probe.semaphore += probe.semaphore ? shift : 0;
        vector_push(ret, probe);
    }
}

// A program's thread-local variables end at x86-64's thread pointer.
static bool find_thread_block(const struct elf_file *file, uint64_t *ret_size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_TLS) {
            *ret_size = segment.p_memsz + -segment.p_memsz % (segment.p_align ?: 1);
            return true;
        }
    }
    return false;
}

static bool resolve(struct binary *binary, const struct static_probe *probe,
                    struct parsed_operand *operand)
{
    const struct elf_file *file = binary_code_file(binary);
    GElf_Sym symbol;
    if (!elf_find_symbol(binary_debug_file(binary) ?: file, operand->symbol, &symbol))
        return false;
    uint64_t value = (uint64_t)operand->place.displacement + symbol.st_value, block = 0;
    if (operand->use == SYMBOL_IN_THREAD && !find_thread_block(file, &block))
        return false;
    value -= operand->use == SYMBOL_FROM_PC ? probe->address : block;
    operand->place.displacement =
        (int64_t)(operand->use == SYMBOL_IN_PAGE ? value & PAGE_MASK : value);
    return operand->use != SYMBOL_ADDRESS || file->header.e_type == ET_EXEC;
}

// SIZE@OPERAND, where a size is negative for a signed integer, and has an f for a real.
static bool parse_argument(struct binary *binary, const struct static_probe *probe,
                           const char *text, struct probed_value *ret)
{
    char *end;
    long size = strtol(text, &end, 10);
    bool is_real = *end == 'f', has_size = end != text && end[is_real] == '@';
    size = has_size ? size : 8;
    const struct architecture *architecture =
        architecture_for_machine(binary_header(binary)->elf_machine);
    if (!architecture || !architecture->parse_operand)
        return false;
    struct parsed_operand operand;
    if ((labs(size) != 1 && labs(size) != 2 && labs(size) != 4 && labs(size) != 8) ||
        (has_size && is_real && labs(size) < 4) ||
        !architecture->parse_operand(has_size ? end + is_real + 1 : text, &operand) ||
        (operand.symbol.size && !resolve(binary, probe, &operand)))
        return false;
    ret->kind = has_size && is_real ? PROBED_REAL : size < 0 ? PROBED_SIGNED : PROBED_UNSIGNED;
    ret->place = operand.place;
    ret->place.size = (uint8_t)labs(size);
    return true;
}

// A space ends an argument, unless it is within brackets.
static size_t argument_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth > 0 || text[length] != ' '); length++)
        depth += !!strchr("[(", text[length]) - !!strchr("])", text[length]);
    return length;
}

unsigned static_probe_signature(struct binary *binary, const struct static_probe *probe,
                                struct arena *arena, struct signature *ret)
{
    *ret = (struct signature){0};
    unsigned number = 0;
    for (const char *rest = probe->arguments; *(rest += strspn(rest, " ")); number++) {
        size_t length = argument_length(rest);
        AUTO_FREE char *text = text_format("%.*s", (int)length, rest);
        rest += length;
        struct probed_value value;
        if (number < MAX_PROBED_VALUES && parse_argument(binary, probe, text, &value)) {
            value.name = arena_format(arena, "arg%u", number);
            ret->arguments[ret->count++] = value;
        }
    }
    return number - ret->count;
}
