// A section, which is read as each of those that tie a binary to its debug files.
#include "binary/compressed_section.h"
#include "binary/lines/dwarf_package.h"
#include "binary/lines/supplementary.h"
#include "harness.h"

static void require_within(struct bytes part, struct bytes whole)
{
    REQUIRE(!part.size || (part.data >= whole.data && part.size <= whole.size &&
                           (size_t)(part.data - whole.data) <= whole.size - part.size));
}

static void read_package(struct bytes input)
{
    CLEANUP(dwarf_package_deinit) struct dwarf_package package = {0};
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        package.sections.of[i] = input;
    if (!dwarf_package_read_index(&package, input))
        return;
    for (struct cursor ids = cursor_over(input); !ids.overrun;) {
        struct dwarf_sections unit;
        if (dwarf_package_cut_unit(&package, cursor_u64(&ids), &unit))
            for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
                require_within(unit.of[i], input);
    }
}

void fuzz(struct bytes input)
{
    read_package(input);
    struct supplementary_link link;
    if (parse_debugaltlink(input, &link))
        REQUIRE(strlen(link.name) + 1 + link.id.size == input.size);
    if (parse_debug_sup(input, &link)) {
        require_within(text_bytes(link.name), input);
        require_within(link.id, input);
    }
    for (unsigned elf_class = ELFCLASSNONE; elf_class <= ELFCLASS64; elf_class++) {
        AUTO_VECTOR struct buffer inflated = {0};
        section_inflate(elf_class, input, &inflated);
    }
}
