// Debian's C library for arm64 is the peer: GCC's CFI says what the rule is at every instruction.
#include <fcntl.h>
#include <inttypes.h>

#include "binary/aarch64/aarch64.h"
#include "binary/aarch64/decode.h"
#include "binary/elf_binary.h"
#include "binary/unwind/cfi.h"
#include "binary/unwind/plain_cfi.h"
#include "binary/unwind/rule_cache.h"
#include "support/harness.h"

// In instructions. A prime, so that every part of every kind of prologue comes up.
#define STRIDE 5

static struct elf_file *open_libc(GElf_Shdr *text)
{
    struct elf_file *file = elf_file_open(AT_FDCWD, "/usr/aarch64-linux-gnu/lib/libc.so.6")
                                ?: elf_file_open(AT_FDCWD, "/lib/aarch64-linux-gnu/libc.so.6");
    if (!file) {
        print_message("needs the package libc6-arm64-cross\n");
        skip();
    }
    assert_non_null(elf_file_section(file, ".text", text));
    return file;
}

// Where there is a frame pointer, either rule may use it. From when the return address is saved to
// the first call, either may find it in its register or in the frame.
static bool agree(const struct unwind_rule *inferred, const struct unwind_rule *expected,
                  bool after_call)
{
    const struct saved_register *ours = unwind_rule_slot(inferred, AARCH64_LR),
                                *theirs = unwind_rule_slot(expected, AARCH64_LR);
    if (inferred->cfa_register == expected->cfa_register &&
        inferred->cfa_offset != expected->cfa_offset)
        return false;
    if (ours && theirs)
        return ours->slot == theirs->slot;
    return !after_call && (!ours || -ours->slot * 8 <= expected->cfa_offset);
}

TEST(rules_inferred_from_arm64_code_agree_with_its_cfi)
{
    GElf_Shdr text;
    CLEANUP(elf_file_destroyp) struct elf_file *file = open_libc(&text);
    struct eh_frame section;
    eh_frame_init(&section, file);
    AUTO_VECTOR struct buffer code = {0};
    struct code_window function = {0};
    size_t covered = 0, inferred = 0;
    for (file_address address = text.sh_addr; address < text.sh_addr + text.sh_size;
         address += STRIDE * INSTRUCTION_SIZE) {
        struct eh_frame_entry entry;
        struct unwind_rule expected, rule;
        if (!eh_frame_find(&section, address, &entry) ||
            plain_cfi_decode(&aarch64_architecture, &entry, address, &expected) != PLAIN_DECODED)
            continue;
        if (function.start != entry.range.start)
            assert_true(elf_file_read_code(file, address, &entry.range, &code));
        function = (struct code_window){buffer_bytes(&code), entry.range.start};
        uint32_t word = 0;
        assert_true(fetch(function, address, &word));
        // Padding never runs, and has whatever CFI came before it.
        if (word == NOP)
            continue;
        bool in_call = aarch64_flow(word, address).kind == FLOW_CALL;
        covered++;
        if (!aarch64_infer_rule(function, true, address + in_call * INSTRUCTION_SIZE, in_call,
                                &rule))
            continue;
        inferred++;
        if (!agree(&rule, &expected, in_call))
            fail_msg("the rules differ at %#" PRIx64, address);
    }
    assert_true(covered > 40000);
    assert_true(inferred > covered / 100 * 98);
}

TEST(plain_cfi_agrees_with_libdw_on_arm64)
{
    GElf_Shdr text;
    CLEANUP(elf_file_destroyp) struct elf_file *file = open_libc(&text);
    CLEANUP(arena_deinit) struct arena arena = {0};
    Dwarf_CFI *peer = dwarf_getcfi_elf(file->elf);
    struct eh_frame section;
    eh_frame_init(&section, file);
    size_t covered = 0, plain = 0;
    for (file_address address = text.sh_addr; address < text.sh_addr + text.sh_size;
         address += STRIDE * INSTRUCTION_SIZE) {
        struct unwind_rule expected, rule;
        struct eh_frame_entry entry;
        if (!eh_frame_find(&section, address, &entry))
            continue;
        covered++;
        assert_true(cfi_decode_rule(&aarch64_architecture, peer, address, &arena, &expected));
        if (plain_cfi_decode(&aarch64_architecture, &entry, address, &rule) != PLAIN_DECODED)
            continue;
        plain++;
        assert_memory_equal(&rule, &expected, sizeof(rule));
    }
    dwarf_cfi_end(peer);
    assert_true(covered > 40000);
    assert_true(plain > covered / 100 * 95);
}

// No symbol names the code that ends a coroutine, but no other function starts by reading x19.
TEST(a_coroutine_of_arm64_glibc_ends_at_a_root)
{
    const uint32_t mov_x0_x19 = 0xaa1303e0;
    GElf_Shdr text;
    struct elf_file *file = open_libc(&text);
    struct code_window code = {elf_section_bytes(elf_file_section(file, ".text", NULL)),
                               text.sh_addr};
    CLEANUP(symbol_search_destroyp) struct symbol_search *search = NULL;
    assert_succeeds(symbol_search_create(&(struct symbol_options){0}, &search));
    struct eh_frame section;
    eh_frame_init(&section, file);
    CLEANUP(binary_destroyp) struct binary *binary = binary_create(file, "/libc.so.6", -1, search);
    CLEANUP(rule_cache_deinit) struct rule_cache cache = {binary};
    size_t found = 0;
    uint32_t word;
    for (file_address start = code.start; fetch(code, start + INSTRUCTION_SIZE, &word);
         start += INSTRUCTION_SIZE) {
        struct eh_frame_entry entry;
        if (word != mov_x0_x19 || !eh_frame_find(&section, start, &entry) ||
            entry.range.start != start || entry.range.end > start + 32)
            continue;
        uint32_t rule = rule_cache_find(&cache, start - 1, true)->rule;
        found += cache.rules.items[rule].kind == RULE_PLANTED_ROOT;
    }
    assert_int_equal(found, 1);
}
