// Unwind rules for code that has no CFI: the C runtime's start-up stubs, the middle of clone(),
// lld's PLT, and whatever was built without unwind tables.
//
// Guessing that rbp is a frame pointer would skip callers whenever it is not, and nobody would
// know. Instead, this follows the instructions from the address to a `ret`, and tracks what they do
// to the stack pointer. Whichever path gets there shows where the return address is now.
// Where none does, it follows them from the start of the function instead.
#include "base/numbers.h"
#include "binary/x86_64/path.h"

// How far before a call the start of its function is sought.
#define MAX_DISTANCE_TO_START (2 * KIB)

static bool rule_from_exit(const struct path *path, struct unwind_rule *ret)
{
    struct stack_value cfa = path->rsp;
    cfa.offset += word_size_of(path->width);
    struct stack_value places[X86_REGISTER_COUNT];
    for (size_t i = 0; i < ARRAY_COUNT(places); i++)
        places[i] = path->popped_from[i].known ? path->popped_from[i] : path->loaded_from[i];
    return cfa.known && path_make_rule(path->width, cfa.base, cfa.offset, places, cfa, ret);
}

// Whether a path that has just jumped away has taken its frame down first, which makes the jump a
// tail call. Any other jump may go to a part of this function that the compiler has moved.
static bool has_left_frame(const struct path *path)
{
    return path->popped_from[X86_RBP].known;
}

enum finding {
    FOUND_RULE,
    FOUND_NO_WAY_OUT,
    FOUND_JUMP_AWAY, // Before any call, so the frame may be gone already.
};

static enum finding follow_paths(enum code_width width, struct code_window code,
                                 bool whole_function, file_address address, bool after_call,
                                 struct unwind_rule *ret)
{
    CLEANUP(path_search_deinit) struct path_search search;
    path_search_init(&search, code, whole_function);
    path_search_start(&search, width, address, after_call);
    enum finding finding = FOUND_NO_WAY_OUT;
    while (search.pending_count) {
        struct path path;
        enum path_ending ending = path_search_next(&search, &path);
        bool jumped = ending == PATH_JUMPS_AWAY;
        if ((ending == PATH_RETURNS || (jumped && has_left_frame(&path))) &&
            rule_from_exit(&path, ret))
            return FOUND_RULE;
        if (jumped && !path.has_called)
            finding = FOUND_JUMP_AWAY;
    }
    return finding;
}

// Whether the function has run `push rbp; mov rbp, rsp` as its first act, before `address`.
static bool has_frame_pointer(enum code_width width, struct code_window function,
                              file_address address)
{
    static const uint8_t endbr[] = {0xf3, 0x0f, 0x1e}, wide[] = {0x55, 0x48, 0x89, 0xe5},
                         narrow[] = {0x55, 0x89, 0xe5};
    struct bytes prologue = width == CODE_64_BIT ? (struct bytes){wide, sizeof(wide)}
                                                 : (struct bytes){narrow, sizeof(narrow)};
    size_t before = minimum(address - function.start, function.bytes.size);
    size_t offset = before >= 4 && memcmp(function.bytes.data, endbr, sizeof(endbr)) == 0 ? 4 : 0;
    return before >= offset + prologue.size &&
           memcmp(function.bytes.data + offset, prologue.data, prologue.size) == 0;
}

// The rule at the end of a path from what may be a function's start to one of its calls. The ABI
// aligns the stack at every call, so a path that began inside the frame, or in a part that the
// compiler moved, is a word short of that, and gives none.
static bool rule_from_entry(const struct path *path, struct unwind_rule *ret)
{
    const struct stack_value cfa = {true, X86_RSP, word_size_of(path->width)},
                             *record = &path->first_pushed_to[X86_RBP];
    bool has_record = record->known && record->base == X86_RSP && record->offset == -cfa.offset &&
                      path->rbp.known && path->rbp.base == X86_RSP &&
                      path->rbp.offset == record->offset;
    struct stack_value base = has_record ? path->rbp : path->rsp;
    int64_t cfa_offset = cfa.offset - base.offset;
    return base.known && base.base == X86_RSP && (has_record || cfa_offset % CALL_ALIGNMENT == 0) &&
           path_make_rule(path->width, has_record ? X86_RBP : X86_RSP, cfa_offset,
                          path->first_pushed_to, cfa, ret);
}

// Where functions may start before `address`: past the padding after an instruction that can end
// one. Decoding falls into step with the instructions within a few of them.
static void find_starts(struct code_window code, file_address address, struct id_vector *offsets)
{
    file_address next = address - minimum(address - code.start, MAX_DISTANCE_TO_START);
    for (bool has_left = next == code.start, has_called = false; next < address;) {
        struct decoded instruction;
        if (!decode_in(CODE_64_BIT, code, next++, &instruction))
            continue;
        next = instruction.address + instruction.info.length;
        ZydisMnemonic mnemonic = instruction.info.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_NOP) {
            has_left |= has_called;
            continue;
        }
        if (has_left || (has_called && (x86_looks_like_new_function(&instruction) ||
                                        mnemonic == ZYDIS_MNEMONIC_SUB)))
            vector_push(offsets, (unsigned)(instruction.address - code.start));
        has_called = mnemonic == ZYDIS_MNEMONIC_CALL;
        has_left = mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_JMP ||
                   mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_INT3 ||
                   mnemonic == ZYDIS_MNEMONIC_UD2;
    }
}

// 32-bit code pushes its arguments, so alignment does not show where its functions start.
static bool follow_from_start(enum code_width width, struct code_window code, bool whole_function,
                              file_address return_address, struct unwind_rule *ret)
{
    AUTO_VECTOR struct id_vector starts = {0};
    if (whole_function)
        vector_push(&starts, 0);
    else if (width == CODE_64_BIT)
        find_starts(code, return_address, &starts);
    CLEANUP(path_search_deinit) struct path_search search;
    path_search_init(&search, code, whole_function);
    search.goal = return_address;
    while (starts.count) {
        path_search_start(&search, width, code.start + starts.items[--starts.count], false);
        for (struct path path; search.pending_count;)
            if (path_search_next(&search, &path) == PATH_ARRIVES && rule_from_entry(&path, ret))
                return true;
    }
    return false;
}

static bool infer_rule(enum code_width width, struct code_window code, bool whole_function,
                       file_address address, bool after_call, struct unwind_rule *ret)
{
    enum finding finding = follow_paths(width, code, whole_function, address, after_call, ret);
    // Otherwise the path may have run on from a call that never returns, into the next function.
    if (finding == FOUND_RULE &&
        (whole_function || !after_call || ret->cfa_offset % CALL_ALIGNMENT == 0))
        return true;
    // A function that never returns still has a prologue to derive the rule from.
    if (finding == FOUND_NO_WAY_OUT && whole_function && has_frame_pointer(width, code, address)) {
        *ret = (width == CODE_64_BIT ? x86_64_architecture : i386_architecture).frame_pointer_rule;
        return true;
    }
    struct unwind_rule rule;
    if (!after_call || !follow_from_start(width, code, whole_function, address, &rule))
        return finding == FOUND_RULE;
    *ret = rule;
    return true;
}

bool x86_64_infer_rule(struct code_window code, bool whole_function, file_address address,
                       bool after_call, struct unwind_rule *ret)
{
    return infer_rule(CODE_64_BIT, code, whole_function, address, after_call, ret);
}

bool i386_infer_rule(struct code_window code, bool whole_function, file_address address,
                     bool after_call, struct unwind_rule *ret)
{
    return infer_rule(CODE_32_BIT, code, whole_function, address, after_call, ret);
}
