// An ELF file for x86-64 or arm64, and a stack to unwind from each of many places in its code.
// The input is the values of the registers, the stack, and then the file.
#include "binary/unwind/walk.h"
#include "harness.h"

#define REGISTER_WORDS 32
#define STACK_SIZE 256
#define MAX_WALKS 64

static void walk_from_each_instruction(const struct architecture *architecture,
                                       struct binary *binary, const GElf_Phdr *segment,
                                       struct registers registers, struct bytes stack)
{
    struct code_object object = {.rules.binary = binary};
    struct address_range range = {segment->p_vaddr, segment->p_vaddr + segment->p_filesz};
    AUTO_VECTOR struct range_map address_space = {0};
    range_map_insert(&address_space, (struct range){range.start, range.end, 0, &object});
    AUTO_VECTOR struct buffer code = {0};
    AUTO_VECTOR struct walked_frames frames = {0};
    binary_read_code(binary, range, &code);
    struct cursor left = cursor_over(buffer_bytes(&code));
    registers.pc = range.start;
    for (unsigned walks = 0; walks < MAX_WALKS && left.left; walks++) {
        process_address missed;
        struct stack_copy copy = {registers.values[architecture->stack_pointer], stack,
                                  .missed = &missed};
        unwind_walk(architecture, &address_space, registers, copy, &frames);
        REQUIRE(frames.count > 0);
        unwind_caller_in_link_register(architecture, &address_space, &registers, range.start);
        struct instruction instruction;
        architecture->decode((struct bytes){left.next, left.left}, registers.pc, &instruction);
        REQUIRE(instruction.size > 0);
        cursor_bytes(&left, instruction.size);
        registers.pc += instruction.size;
    }
    rule_cache_deinit(&object.rules);
}

void fuzz(struct bytes input)
{
    struct cursor cursor = cursor_over(input);
    struct registers registers = {0};
    for (size_t i = 0; i < REGISTER_WORDS; i++)
        registers.values[i % MAX_REGISTERS] = cursor_u64(&cursor);
    // A copy, so that reading past its end is caught.
    uint8_t stack[STACK_SIZE];
    for (size_t i = 0; i < STACK_SIZE; i++)
        stack[i] = (uint8_t)cursor_integer(&cursor, 1);
    struct elf_file *file = elf_file_from_memory(cursor_bytes(&cursor, cursor.left));
    CLEANUP(fuzzed_binary_deinit) struct fuzzed_binary fuzzed = {0};
    if (!fuzzed_binary_init(&fuzzed, file))
        return;
    const struct architecture *architecture = architecture_for_machine(file->header.e_machine);
    vector_for_each (segment, &file->segments)
        if (architecture && segment->p_flags & PF_X)
            walk_from_each_instruction(architecture, fuzzed.binary, segment, registers,
                                       (struct bytes){stack, sizeof(stack)});
}
