#include <elf.h>

#include "binary/aarch64/aarch64.h"
#include "binary/aarch64/decode.h"

#define PAGE_BITS 12

static uint32_t with_field(uint32_t word, unsigned lowest_bit, unsigned width, uint64_t value)
{
    uint32_t mask = ((1U << width) - 1) << lowest_bit;
    return (word & ~mask) | ((uint32_t)value << lowest_bit & mask);
}

// adr and adrp keep the two lowest bits apart from the rest.
static uint32_t with_distance(uint32_t word, uint64_t distance)
{
    return with_field(with_field(word, 29, 2, distance), 5, 19, distance >> 2);
}

static uint32_t with_page_offset(uint32_t word, uint64_t address, unsigned scale_bits)
{
    return with_field(word, 10, 12, address % (1 << PAGE_BITS) >> scale_bits);
}

// Returns 0 for a relocation type that we leave alone.
static uint32_t patch(unsigned type, file_address place, uint32_t word, uint64_t target)
{
    uint64_t instructions = (target - place) / INSTRUCTION_SIZE;
    switch (type) {
    case R_AARCH64_CALL26:
    case R_AARCH64_JUMP26:
        return with_field(word, 0, 26, instructions);
    case R_AARCH64_CONDBR19:
    case R_AARCH64_LD_PREL_LO19:
        return with_field(word, 5, 19, instructions);
    case R_AARCH64_TSTBR14:
        return with_field(word, 5, 14, instructions);
    case R_AARCH64_ADR_PREL_LO21:
        return with_distance(word, target - place);
    case R_AARCH64_ADR_PREL_PG_HI21:
    case R_AARCH64_ADR_PREL_PG_HI21_NC:
        return with_distance(word, (target >> PAGE_BITS) - (place >> PAGE_BITS));
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC:
        return with_page_offset(word, target, 0);
    case R_AARCH64_LDST16_ABS_LO12_NC ... R_AARCH64_LDST64_ABS_LO12_NC:
        return with_page_offset(word, target, 1 + type - R_AARCH64_LDST16_ABS_LO12_NC);
    case R_AARCH64_LDST128_ABS_LO12_NC:
        return with_page_offset(word, target, 4);
    default:
        return 0;
    }
}

size_t aarch64_relocate(unsigned type, file_address place, uint32_t instruction, uint64_t *value)
{
    if (type == R_AARCH64_PREL64 || type == R_AARCH64_PREL32)
        *value -= place;
    if (type == R_AARCH64_ABS64 || type == R_AARCH64_PREL64)
        return 8;
    if (type == R_AARCH64_ABS32 || type == R_AARCH64_PREL32)
        return 4;
    *value = patch(type, place, instruction, *value);
    return *value ? INSTRUCTION_SIZE : 0;
}
