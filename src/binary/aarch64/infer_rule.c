// Unwind rules for code that has no CFI: the vDSO, the PLT, and whatever was built without unwind
// tables.
//
// Guessing that x29 leads to this function's frame record would skip the caller of every leaf, and
// nobody would know. Instead, this follows the instructions from the address to a `ret`, which
// shows where the return address is now. Failing that, it follows the prologue.
#include "base/memory.h"
#include "binary/aarch64/decode.h"
#include "binary/aarch64/frame_state.h"

#define BTI_C 0xd503245f
#define MAX_INSTRUCTIONS 4096
#define MAX_PENDING_PATHS 32
// How far before a call the prologue of its function is sought.
#define MAX_DISTANCE_TO_START 2048

struct path {
    file_address address;
    struct frame_state state;
    bool has_called;
    bool after_call;
};

// From the worst evidence to the best.
enum finding {
    FOUND_NO_WAY_OUT,
    FOUND_UNCLEAR_WAY_OUT,
    FOUND_TAIL_CALL,
    FOUND_RETURN,
};

static bool is_frame_base(struct frame_value value)
{
    return value.kind == VALUE_SUM && (value.base == AARCH64_SP || value.base == AARCH64_FP);
}

// Derives the rule at the start of a path from its final state, in which it returns to the address
// in register `link`.
static bool rule_from_exit(const struct frame_state *state, unsigned link, struct unwind_rule *ret)
{
    struct frame_value cfa = state->registers[AARCH64_SP];
    if (!is_frame_base(cfa) || cfa.offset < 0)
        return false;
    *ret = (struct unwind_rule){RULE_OFFSETS, .cfa_register = cfa.base, .cfa_offset = cfa.offset};
    bool saved = false;
    for (unsigned number = AARCH64_X19; number <= AARCH64_LR; number++) {
        struct frame_value value = state->registers[number == AARCH64_LR ? link : number];
        saved = value.kind == VALUE_LOADED && value.base == cfa.base &&
                unwind_rule_add_saved(ret, number, (int64_t)value.offset - cfa.offset, 8);
    }
    return saved || frame_value_is_original(state->registers[link], AARCH64_LR);
}

// Whether a jump that cannot be followed is a tail call. A jump through any register other than the
// linker's may be a switch, unless the frame has been taken down first.
static bool is_tail_call(const struct path *path, struct flow flow)
{
    return flow.is_direct || flow.through == AARCH64_IP0 || flow.through == AARCH64_IP1 ||
           path->state.registers[AARCH64_LR].kind == VALUE_LOADED;
}

// After a call that never returns comes padding, or the next function.
static bool looks_like_new_function(uint32_t word)
{
    return word == NOP || (word & 0xffffffbf) == 0xd503233f ||   // paciasp, pacibsp
           word == BTI_C || (word & 0xffe003e0) == 0xa9a003e0 || // stp x, x, [sp, #-n]!
           (word & 0xff8003ff) == 0xd10003ff;                    // sub sp, sp, #n
}

struct search {
    struct code_window code;
    bool whole_function;
    bool *visited;
    unsigned budget;
    struct path pending[MAX_PENDING_PATHS];
    size_t pending_count;
};

// Returns the instruction by which the path leaves the window, or a trap if it leads nowhere new.
static struct flow follow(struct search *search, struct path *path)
{
    for (uint32_t word; search->budget && fetch(search->code, path->address, &word);
         search->budget--) {
        bool *visited = &search->visited[(path->address - search->code.start) / INSTRUCTION_SIZE];
        if (*visited ||
            (path->after_call && !search->whole_function && looks_like_new_function(word)))
            break;
        *visited = true;
        struct flow flow = aarch64_flow(word, path->address);
        bool stays = flow.is_direct && flow.target - search->code.start < search->code.bytes.size;
        path->address += INSTRUCTION_SIZE;
        path->after_call = flow.kind == FLOW_CALL;
        path->has_called |= path->after_call;
        if (flow.kind == FLOW_NEXT) {
            frame_state_execute(&path->state, word);
        } else if (flow.kind == FLOW_CALL) {
            frame_state_call(&path->state);
        } else if (flow.kind == FLOW_JUMP && stays) {
            path->address = flow.target;
        } else if (flow.kind != FLOW_CONDITIONAL) {
            return flow;
        } else if (stays && search->pending_count < MAX_PENDING_PATHS) {
            search->pending[search->pending_count] = *path;
            search->pending[search->pending_count++].address = flow.target;
        }
    }
    return (struct flow){FLOW_TRAP};
}

static enum finding follow_paths(struct code_window code, bool whole_function, file_address address,
                                 bool after_call, struct unwind_rule *ret)
{
    AUTO_FREE bool *visited = allocate(code.bytes.size / INSTRUCTION_SIZE + 1, sizeof(*visited));
    struct search search = {code, whole_function, visited, MAX_INSTRUCTIONS, .pending_count = 1};
    search.pending[0] = (struct path){address, .has_called = after_call, .after_call = after_call};
    frame_state_init(&search.pending[0].state);
    if (after_call)
        frame_state_call(&search.pending[0].state);
    // The size of a large frame is put in a register just before it is given back.
    uint32_t last;
    if (fetch(code, address - INSTRUCTION_SIZE, &last) && is_move_of_constant(last) &&
        field(last, 0, 5) < AARCH64_X19)
        frame_state_execute(&search.pending[0].state, last);

    enum finding best = FOUND_NO_WAY_OUT;
    while (search.pending_count && best != FOUND_RETURN) {
        struct path path = search.pending[--search.pending_count];
        struct flow exit = follow(&search, &path);
        struct unwind_rule rule;
        enum finding finding = FOUND_NO_WAY_OUT;
        if (exit.kind == FLOW_RETURN && rule_from_exit(&path.state, exit.through, &rule))
            finding = FOUND_RETURN;
        else if (exit.kind == FLOW_JUMP && is_tail_call(&path, exit) &&
                 rule_from_exit(&path.state, AARCH64_LR, &rule))
            finding = FOUND_TAIL_CALL;
        else if (exit.kind != FLOW_TRAP && !path.has_called)
            finding = FOUND_UNCLEAR_WAY_OUT;
        if (finding <= best)
            continue;
        best = finding;
        if (finding >= FOUND_TAIL_CALL)
            *ret = rule;
    }
    return best;
}

// Runs from the start of a function to `address`, or to its first call or jump. Returns whether it
// got there.
static bool run_prologue(struct code_window function, file_address address,
                         struct frame_state *state)
{
    frame_state_init(state);
    uint32_t word;
    for (file_address next = function.start; next != address; next += INSTRUCTION_SIZE) {
        if (!fetch(function, next, &word))
            return false;
        enum flow_kind kind = aarch64_flow(word, next).kind;
        if (kind == FLOW_NEXT)
            frame_state_execute(state, word);
        else if (kind != FLOW_CONDITIONAL)
            return false;
    }
    return true;
}

// Derives the rule after a prologue, based on register `base`.
static bool rule_from_entry(const struct frame_state *state, unsigned base, struct unwind_rule *ret)
{
    struct frame_value frame = state->registers[base];
    if (frame.kind != VALUE_SUM || frame.base != AARCH64_SP || frame.offset > 0 ||
        frame.offset == INT32_MIN)
        return false;
    *ret = (struct unwind_rule){RULE_OFFSETS, .cfa_register = (uint8_t)base,
                                .cfa_offset = -frame.offset};
    for (const struct frame_store *store = state->stores;
         store < state->stores + state->store_count; store++)
        if (store->place.base == AARCH64_SP &&
            (base != AARCH64_SP || store->place.offset >= frame.offset) &&
            frame_value_is_original(store->value, store->value.base))
            unwind_rule_add_saved(ret, store->value.base, store->place.offset, 8);
    return frame_value_is_original(state->registers[AARCH64_LR], AARCH64_LR) ||
           unwind_rule_slot(ret, AARCH64_LR);
}

// Whether the last instruction gave back the stack, and this one jumps away.
static bool ends_epilogue(struct code_window code, file_address address)
{
    uint32_t last, word;
    if (!fetch(code, address - INSTRUCTION_SIZE, &last) || !fetch(code, address, &word) ||
        aarch64_flow(word, address).kind != FLOW_JUMP)
        return false;
    struct frame_state state;
    frame_state_init(&state);
    frame_state_execute(&state, last);
    struct frame_value sp = state.registers[AARCH64_SP];
    return !aarch64_flow(word, address).is_direct && sp.kind == VALUE_SUM &&
           sp.base == AARCH64_SP && sp.offset > 0;
}

// The rule in the body of a function whose prologue has left `state`. Without a frame pointer, its
// stack pointer is the same at every call.
static bool rule_from_prologue(struct frame_state *state, bool after_call, struct unwind_rule *ret)
{
    frame_state_call(state);
    return rule_from_entry(state, AARCH64_FP, ret) ||
           (after_call && rule_from_entry(state, AARCH64_SP, ret));
}

static bool grows_stack(uint32_t word)
{
    struct frame_state state;
    frame_state_init(&state);
    frame_state_execute(&state, word);
    struct frame_value sp = state.registers[AARCH64_SP];
    return sp.kind == VALUE_SUM && sp.base == AARCH64_SP && sp.offset < 0;
}

// A function saves its link register before it calls, so the nearest prologue that does so is its
// own.
static bool rule_from_nearest_prologue(struct code_window code, file_address return_address,
                                       struct unwind_rule *ret)
{
    uint32_t word;
    for (file_address start = return_address - INSTRUCTION_SIZE;
         return_address - start <= MAX_DISTANCE_TO_START && fetch(code, start, &word);
         start -= INSTRUCTION_SIZE) {
        if (aarch64_flow(word, start).kind != FLOW_NEXT || !grows_stack(word))
            continue;
        size_t skipped = start - code.start;
        struct frame_state state;
        run_prologue(
            (struct code_window){{code.bytes.data + skipped, code.bytes.size - skipped}, start},
            return_address, &state);
        if (rule_from_prologue(&state, true, ret))
            return true;
    }
    return false;
}

bool aarch64_infer_rule(struct code_window code, bool whole_function, file_address address,
                        bool after_call, struct unwind_rule *ret)
{
    enum finding finding = follow_paths(code, whole_function, address, after_call, ret);
    if (finding == FOUND_RETURN)
        return true;
    if (!after_call && ends_epilogue(code, address)) {
        *ret = (struct unwind_rule){RULE_OFFSETS, .cfa_register = AARCH64_SP};
        return true;
    }
    if (!whole_function)
        return finding == FOUND_TAIL_CALL ||
               (after_call && rule_from_nearest_prologue(code, address, ret));

    struct frame_state state;
    bool reached = run_prologue(code, address, &state);
    struct unwind_rule rule;
    if (reached && !after_call && rule_from_entry(&state, AARCH64_SP, &rule)) {
        *ret = rule;
        return true;
    }
    if (finding == FOUND_TAIL_CALL)
        return true;
    // A function that never returns still has a prologue to derive the rule from.
    return finding == FOUND_NO_WAY_OUT && rule_from_prologue(&state, after_call, ret);
}

static bool never_returns(struct code_window code, file_address address, bool after_call)
{
    AUTO_FREE bool *visited = allocate(code.bytes.size / INSTRUCTION_SIZE + 1, sizeof(*visited));
    struct search search = {code, false, visited, MAX_INSTRUCTIONS, .pending_count = 1};
    search.pending[0] = (struct path){address, .after_call = after_call};
    frame_state_init(&search.pending[0].state);
    while (search.pending_count) {
        struct path path = search.pending[--search.pending_count];
        if (follow(&search, &path).kind != FLOW_TRAP)
            return false;
    }
    return search.budget;
}

// Whether the function runs straight to the call at `call`, and makes no frame on the way.
static bool calls_without_frame(struct code_window code, file_address function, file_address call)
{
    uint32_t word;
    for (file_address next = function; next < call; next += INSTRUCTION_SIZE)
        if (!fetch(code, next, &word) || aarch64_flow(word, next).kind != FLOW_NEXT ||
            grows_stack(word))
            return false;
    return true;
}

// glibc's makecontext() plants the address of code that goes on to the next context, if x19 has
// one, or else to exit(). Both are jumps, which would pass for tail calls.
static bool ends_context(struct code_window code, file_address address)
{
    const uint32_t mov_x0_x19 = 0xaa1303e0, cbz_or_cbnz_x0 = 0xb4000000;
    uint32_t word;
    if (fetch(code, address, &word) && (word == NOP || word == BTI_C))
        address += INSTRUCTION_SIZE;
    return fetch(code, address, &word) && word == mov_x0_x19 &&
           fetch(code, address + INSTRUCTION_SIZE, &word) && (word & 0xfe00001f) == cbz_or_cbnz_x0;
}

enum return_site aarch64_return_site(struct code_window code, file_address function,
                                     file_address address)
{
    // musl's clone() takes the new thread's function from its stack: ldp x1, x0, [sp], #16; blr x1.
    static const uint32_t thread_start[] = {0xa8c103e1, 0xd63f0020};
    file_address call = address - INSTRUCTION_SIZE;
    uint32_t word;
    struct flow flow = fetch(code, call, &word) ? aarch64_flow(word, call) : (struct flow){0};
    if (flow.kind != FLOW_CALL)
        return ends_context(code, address) || never_returns(code, address, false)
                   ? SITE_PLANTED_DEAD_END
                   : SITE_PLANTED;
    if (code_window_has(code, address - sizeof(thread_start), thread_start, sizeof(thread_start)))
        return SITE_THREAD_START;
    bool starts_stack = function && !flow.is_direct && calls_without_frame(code, function, call) &&
                        never_returns(code, address, true);
    return starts_stack ? SITE_FIRST_CALL : SITE_AFTER_CALL;
}
