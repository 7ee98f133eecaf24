#include "binary/go/rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/numbers.h"
#include "base/text.h"

#define X86_PUSH_RBP 0x55
#define X86_MAX_SAVE_SIZE 8
#define ARM64_INSTRUCTION_SIZE 4
// What the runtime takes from the stack when it makes interrupted code call a function.
#define ARM64_INJECTED_FRAME_SIZE 16

// The table does not say whether a function saves the frame pointer, and assembly need not. From Go
// 1.21 a prologue pushes it. Earlier, a prologue made the whole frame and then stored it in the top
// word.
static file_address find_x86_64_save(const struct binary *binary, file_address framed, int32_t size)
{
    AUTO_VECTOR struct buffer code = {0};
    if (!binary_read_code(binary, (struct address_range){framed - 1, framed + X86_MAX_SAVE_SIZE},
                          &code))
        return 0;
    if (size == 8 && code.items[0] == X86_PUSH_RBP)
        return framed;
    // mov %rbp, offset(%rsp)
    int32_t offset = size - 8;
    size_t offset_size = !offset ? 0 : offset <= INT8_MAX ? 1 : 4;
    uint8_t store[X86_MAX_SAVE_SIZE] = {0x48, 0x89,
                                        !offset            ? 0x2c
                                        : offset_size == 1 ? 0x6c
                                                           : 0xac,
                                        0x24};
    memcpy(store + 4, &offset, sizeof(offset));
    return code_window_has((struct code_window){buffer_bytes(&code), framed - 1}, framed, store,
                           4 + offset_size)
               ? framed + 4 + offset_size
               : 0;
}

static file_address find_frame_pointer_save(const struct binary *binary,
                                            const struct go_runs *sizes)
{
    if (sizes->count < 2 || sizes->items[0].value || sizes->items[1].value <= 0)
        return 0;
    file_address framed = sizes->items[0].end;
    switch (binary_header(binary)->elf_machine) {
    case EM_X86_64:
        return find_x86_64_save(binary, framed, sizes->items[1].value);
    case EM_AARCH64:
        return framed + ARM64_INSTRUCTION_SIZE;
    default:
        return 0;
    }
}

void go_frame_init(struct go_frame *frame, const struct binary *binary,
                   const struct go_table *table, size_t index)
{
    const struct go_function function = go_table_function(table, index);
    *frame = (struct go_frame){.flags = function.flags};
    go_table_runs(table, &function, function.frame_sizes, &frame->sizes);
    file_address end = frame->sizes.count ? vector_last(&frame->sizes)->end : function.range.end;
    frame->symbol = (struct symbol){
        .address = function.range.start,
        .name = function.name,
        .size = (uint32_t)minimum(end - function.range.start, UINT32_MAX),
        .size_is_limit = !frame->sizes.count,
    };
    frame->frame_pointer_saved = find_frame_pointer_save(binary, &frame->sizes);
}

void go_frame_deinit(struct go_frame *frame)
{
    vector_deinit(&frame->sizes);
}

static struct expression above_stack_pointer(const struct architecture *architecture,
                                             int64_t offset, struct arena *arena)
{
    Dwarf_Op operation = {.atom = DW_OP_bregx, architecture->stack_pointer, (Dwarf_Word)offset};
    return (struct expression){arena_copy(arena, &operation, sizeof(operation)), 1};
}

// The return address is at the bottom of the frame, and the frame pointer is just below that.
static struct unwind_rule link_register_rule(const struct architecture *architecture, int32_t size,
                                             bool has_frame_pointer, bool is_injected,
                                             struct arena *arena)
{
    const unsigned link = architecture->return_address, word = architecture->word_size;
    struct unwind_rule rule = {RULE_OFFSETS, .cfa_register = (uint8_t)architecture->stack_pointer,
                               .cfa_offset = size};
    if (!size)
        return is_injected ? (struct unwind_rule){.kind = RULE_MISSING} : rule;
    if (!is_injected && unwind_rule_add_saved(&rule, link, -(int64_t)size, word) &&
        (!has_frame_pointer ||
         unwind_rule_add_saved(&rule, architecture->frame_pointer, -(int64_t)size - word, word)))
        return rule;

    struct general_rule *general = arena_allocate(arena, sizeof(*general));
    general->cfa = above_stack_pointer(
        architecture, (int64_t)size + (is_injected ? ARM64_INJECTED_FRAME_SIZE : 0), arena);
    general->registers[link] = above_stack_pointer(architecture, is_injected ? size : 0, arena);
    if (is_injected)
        general->pc = above_stack_pointer(architecture, 0, arena);
    if (has_frame_pointer)
        general->registers[architecture->frame_pointer] =
            above_stack_pointer(architecture, -(int64_t)word, arena);
    rule = (struct unwind_rule){RULE_GENERAL, is_injected};
    rule.general = general;
    return rule;
}

static struct unwind_rule pushed_return_rule(const struct architecture *architecture, int32_t size,
                                             bool has_frame_pointer, bool is_injected)
{
    const int32_t word = (int32_t)architecture->word_size;
    struct unwind_rule rule = {RULE_OFFSETS, is_injected, (uint8_t)architecture->stack_pointer,
                               .cfa_offset = size + word};
    unwind_rule_add_saved(&rule, architecture->return_address, -word, architecture->word_size);
    if (has_frame_pointer)
        unwind_rule_add_saved(&rule, architecture->frame_pointer, -2 * (int64_t)word,
                              architecture->word_size);
    return rule;
}

bool go_frame_rule(const struct go_frame *frame, const struct architecture *architecture,
                   file_address address, struct arena *arena, struct stated_rule *ret)
{
    const struct go_run *run = go_runs_find(&frame->sizes, address);
    const char *name = frame->symbol.name ?: "";
    // C calls crosscall2, which on arm64 saves its return address elsewhere than Go code does.
    if (!run || run->value < 0 || (uint64_t)run->value > GIB ||
        (architecture->has_link_register && text_equal(name, "crosscall2")))
        return false;
    // The code that a signal handler returns to is not an ordinary function.
    if (!text_starts_with(name, "runtime.sigreturn"))
        ret->function = (struct address_range){frame->symbol.address,
                                               frame->symbol.address + frame->symbol.size};
    // Go's tracebacks end at the signal handler, but the kernel's frame lies above it.
    if (frame->flags & GO_TOP_FRAME && !text_equal(name, "runtime.sigtramp")) {
        ret->rule.kind = RULE_ROOT;
        return true;
    }
    bool has_frame_pointer =
        run->value && frame->frame_pointer_saved && address >= frame->frame_pointer_saved;
    // A signal handler makes it seem that the interrupted instruction called one of these.
    bool is_injected =
        text_equal(name, "runtime.asyncPreempt") || text_equal(name, "runtime.sigpanic");
    ret->rule =
        architecture->has_link_register
            ? link_register_rule(architecture, run->value, has_frame_pointer, is_injected, arena)
            : pushed_return_rule(architecture, run->value, has_frame_pointer, is_injected);
    // cgocallback makes a frame of the same size on the stack that it changes to.
    if (!(frame->flags & GO_WRITES_STACK_POINTER) || address == frame->symbol.address ||
        text_equal(name, "runtime.cgocallback"))
        return true;
    // Outside of the runtime, such assembly aligns its frame or borrows the register.
    if (text_starts_with(name, "runtime.") || text_equal(name, "time.now") ||
        text_equal(name, "racecall"))
        ret->changes_stack = true;
    else if (has_frame_pointer && !architecture->has_link_register)
        ret->rule = architecture->frame_pointer_rule;
    else if (run != frame->sizes.items || frame->sizes.count == 1)
        ret->rule = (struct unwind_rule){.kind = RULE_MISSING};
    return true;
}
