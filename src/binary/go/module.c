#include "binary/go/module.h"

#include "base/numbers.h"
#include "base/text.h"
#include "binary/elf_memory.h"

#define MAX_READ_SIZE GIB
#define MAX_SEGMENTS 64
#define MAX_SEARCHED_SEGMENTS 4
// A program that embeds other Go programs has their `moduledata` among its data.
#define MAX_CANDIDATES 64
#define MAX_ALIGNMENT 64

// The words of `moduledata`. A slice has three: an address, a length and a capacity.
enum {
    WORD_HEADER = 0,
    WORD_NAMES = 1,
    WORD_FUNCTIONS = 13,
    WORD_INDEX = 16,
    WORD_FIND_TABLE = 19,
    WORD_CODE_START = 20,
    WORD_CODE_END = 21,
    WORD_TEXT = 22,
    WORD_FUNCTION_DATA_1_18 = 38,
    WORD_FUNCTION_DATA_1_20 = 40,
    WORD_COUNT = 48,
};

struct go_sections {
    bool has_any, has_go;
    struct address_range table, module_data, plain_data, text;
};

static struct go_sections survey_sections(const struct elf_file *file)
{
    struct go_sections found = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        const char *name = elf_file_section_name(file, &header);
        struct address_range range = {header.sh_addr, header.sh_addr + header.sh_size};
        found.has_any |= *name != '\0';
        found.has_go |= text_starts_with(name, ".go.") || text_equal(name, ".note.go.buildid");
        if (text_ends_with(name, ".gopclntab"))
            found.table = range;
        else if (text_equal(name, ".go.module"))
            found.module_data = range;
        else if (text_equal(name, ".noptrdata"))
            found.plain_data = range;
        else if (text_equal(name, ".text"))
            found.text = range;
    }
    found.has_go |= found.table.end || found.plain_data.end;
    return found;
}

static size_t word_size_of(const struct elf_file *file)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static struct error *read_header(const struct elf_file *file, file_address address,
                                 struct go_header *ret)
{
    AUTO_VECTOR struct buffer bytes = {0};
    elf_memory_read(file, address, 8 + GO_HEADER_WORDS * word_size_of(file), &bytes);
    return go_header_parse(buffer_bytes(&bytes), ret);
}

// `moduledata` begins with the address of the header, and six full slices of what follows the
// header.
static bool read_module_data(struct cursor cursor, size_t word_size, uint64_t *words)
{
    words[WORD_HEADER] = cursor_integer(&cursor, word_size);
    for (size_t i = WORD_NAMES; i < WORD_COUNT; i++) {
        words[i] = cursor_integer(&cursor, word_size);
        if (i == WORD_NAMES && words[i] - words[WORD_HEADER] - 1 >= 4 * KIB)
            return false;
        if (i <= WORD_INDEX + 2 && i % 3 == 0 &&
            (!words[i] || words[i] != words[i - 1] || words[i - 2] <= words[WORD_HEADER]))
            return false;
    }
    return words[WORD_FUNCTIONS] == words[WORD_INDEX];
}

// From Go 1.26 the functions' data follows their table, and the struct changes from one release to
// the next with no new version.
static file_address find_function_data(enum go_format format, const uint64_t *words)
{
    if (format != GO_1_20)
        return format == GO_1_18 ? words[WORD_FUNCTION_DATA_1_18] : 0;
    file_address table_end = words[WORD_FUNCTIONS] + words[WORD_FUNCTIONS + 1];
    for (size_t i = WORD_FUNCTION_DATA_1_20; i < WORD_COUNT; i++)
        if (words[i] - table_end < MAX_ALIGNMENT && words[i] < words[WORD_FIND_TABLE])
            return words[i];
    return words[WORD_FUNCTION_DATA_1_20];
}

static struct error *check_header(const struct elf_file *file, const uint64_t *words)
{
    struct go_header header = {0};
    TRY(read_header(file, words[WORD_HEADER], &header));
    return header.word_size == word_size_of(file) &&
                   header.names == words[WORD_NAMES] - words[WORD_HEADER] &&
                   header.functions == words[WORD_FUNCTIONS] - words[WORD_HEADER] &&
                   header.function_count + 1 == words[WORD_INDEX + 1]
               ? NULL
               : error_failure(GO_DAMAGED);
}

struct search {
    const struct elf_file *file;
    unsigned candidates;
    struct error *refusal; // Why the first candidate was refused.
    uint64_t words[WORD_COUNT];
};

static bool search_range(struct search *search, struct address_range range)
{
    const size_t word_size = word_size_of(search->file);
    AUTO_VECTOR struct buffer data = {0};
    range.start += -range.start % word_size;
    if (range.start >= range.end ||
        !elf_memory_read(search->file, range.start, minimum(range.end - range.start, MAX_READ_SIZE),
                         &data))
        return false;
    elf_memory_relocate(search->file, range.start, &data);
    for (struct cursor rest = cursor_over(buffer_bytes(&data));
         rest.left && search->candidates < MAX_CANDIDATES; cursor_bytes(&rest, word_size)) {
        if (!read_module_data(rest, word_size, search->words))
            continue;
        struct error *err = check_header(search->file, search->words);
        if (!err)
            return true;
        if (search->candidates++)
            error_destroy(err);
        else
            search->refusal = err;
    }
    return false;
}

static bool search_file(struct search *search, const struct go_sections *sections)
{
    if (search_range(search, sections->module_data) || search_range(search, sections->plain_data))
        return true;
    const __auto_type segments = &search->file->segments;
    for (size_t i = segments->count, searched = 0; i-- > 0 && searched < MAX_SEARCHED_SEGMENTS;) {
        const GElf_Phdr *segment = &segments->items[i];
        if (!(segment->p_flags & PF_W))
            continue;
        searched++;
        if (search_range(search, (struct address_range){segment->p_vaddr,
                                                        segment->p_vaddr + segment->p_filesz}))
            return true;
    }
    return false;
}

// Go's own linker starts the text with Go's code, and another linker with the C library's.
static bool is_all_code(const struct elf_file *file, const struct go_sections *sections,
                        struct address_range code)
{
    if (sections->text.end)
        return sections->text.start + MAX_ALIGNMENT > code.start &&
               sections->text.end < code.end + MAX_ALIGNMENT;
    return file->header.e_entry >= code.start && file->header.e_entry < code.end;
}

static struct error *read_table(struct go_module *module, const struct go_sections *sections,
                                const uint64_t *words)
{
    const struct elf_file *file = module->file;
    const file_address start = words[WORD_HEADER];
    const uint64_t size = words[WORD_FUNCTIONS] + words[WORD_FUNCTIONS + 1] - start;
    const struct address_range code = {words[WORD_CODE_START], words[WORD_CODE_END]};
    if (!elf_memory_has(file, start, size) ||
        !elf_memory_has(file, code.start, code.end - code.start))
        return error_failure(GO_DAMAGED);
    if (size > MAX_READ_SIZE)
        return error_failure("its Go function table is over the limit of %s",
                             format_size(MAX_READ_SIZE).text);
    struct go_header header = {0};
    elf_memory_read(file, start, size, &module->storage);
    TRY(go_header_parse(buffer_bytes(&module->storage), &header));
    if (header.format == GO_1_16)
        elf_memory_relocate(file, start, &module->storage);
    TRY(go_table_init(&module->table, buffer_bytes(&module->storage), words[WORD_TEXT], code));
    module->function_data = find_function_data(header.format, words);
    module->is_all = is_all_code(file, sections, code);
    return NULL;
}

struct error *go_module_init(struct go_module *module, const struct elf_file *file)
{
    const struct go_sections sections = survey_sections(file);
    *module = (struct go_module){file, sections.has_go};
    if (sections.has_any && !sections.has_go)
        return NULL;
    struct search search = {file};
    bool found = file->segments.count <= MAX_SEGMENTS && search_file(&search, &sections);
    module->is_go |= search.candidates || found;
    if (found) {
        error_destroy(search.refusal);
        return read_table(module, &sections, search.words);
    }
    if (search.refusal || !module->is_go)
        return search.refusal;
    struct go_header header;
    if (sections.table.end)
        TRY(read_header(file, sections.table.start, &header));
    return error_failure("its Go function table cannot be found, as the runtime's pointers to it "
                         "are damaged or of an unknown version");
}

void go_module_deinit(struct go_module *module)
{
    vector_deinit(&module->storage);
    *module = (struct go_module){module->file, module->is_go};
}

bool go_module_inlined_call(const struct go_module *module, const struct go_function *function,
                            uint32_t index, struct go_inlined_call *ret)
{
    const size_t size = go_inlined_call_size(&module->table);
    AUTO_VECTOR struct buffer entry = {0};
    return function->has_inline_tree &&
           elf_memory_read(module->file,
                           module->function_data + function->inline_tree + index * size, size,
                           &entry) &&
           go_table_inlined_call(&module->table, buffer_bytes(&entry), ret) &&
           ret->call_offset < function->range.end - function->range.start;
}
