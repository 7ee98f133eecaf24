#include "binary/aarch64/frame_state.h"

#include "binary/aarch64/decode.h"

// In most instructions, register 31 is the zero register, not the stack pointer.
#define ZERO_REGISTER 31

static const struct frame_value unknown;

void frame_state_init(struct frame_state *state)
{
    state->store_count = 0;
    for (unsigned number = 0; number < AARCH64_REGISTER_COUNT; number++)
        state->registers[number] = (struct frame_value){VALUE_SUM, (uint8_t)number};
}

void frame_state_call(struct frame_state *state)
{
    for (unsigned number = 0; number < AARCH64_X19; number++)
        state->registers[number] = unknown;
    state->registers[AARCH64_LR] = unknown;
}

static struct frame_value plus(struct frame_value value, int64_t amount)
{
    int64_t sum = value.offset + amount;
    if (value.kind == VALUE_UNKNOWN || (value.kind == VALUE_LOADED && amount) ||
        sum != (int32_t)sum)
        return unknown;
    value.offset = (int32_t)sum;
    return value;
}

static void set(struct frame_state *state, unsigned number, struct frame_value value)
{
    if (number != ZERO_REGISTER)
        state->registers[number] = value;
}

static struct frame_store *find_store(struct frame_state *state, struct frame_value place)
{
    for (struct frame_store *store = state->stores; store < state->stores + state->store_count;
         store++)
        if (store->place.base == place.base && store->place.offset == place.offset)
            return store;
    return NULL;
}

static void load(struct frame_state *state, unsigned number, struct frame_value place)
{
    const struct frame_store *earlier = find_store(state, place);
    struct frame_value loaded = {VALUE_LOADED, place.base, place.offset};
    set(state, number, place.kind != VALUE_SUM ? unknown : earlier ? earlier->value : loaded);
}

static void store(struct frame_state *state, unsigned number, struct frame_value place)
{
    if (place.kind != VALUE_SUM)
        return;
    struct frame_value value = number == ZERO_REGISTER ? unknown : state->registers[number];
    struct frame_store *earlier = find_store(state, place);
    if (earlier)
        earlier->value = value;
    else if (number >= AARCH64_X19 && frame_value_is_original(value, number) &&
             state->store_count < MAX_STORES)
        state->stores[state->store_count++] = (struct frame_store){place, value};
}

// The values are the instruction's two indexing bits.
enum indexing {
    POST_INDEX = 1,
    PLAIN_OFFSET,
    PRE_INDEX,
};

struct access {
    unsigned indexing;
    int64_t offset;
    bool is_pair, loads, of_x_registers;
};

static struct access pair_access(uint32_t word)
{
    unsigned width = field(word, 30, 2);
    bool is_vector = field(word, 26, 1);
    int size = is_vector ? 4 << width : width == 2 ? 8 : 4;
    return (struct access){field(word, 23, 2), signed_field(word, 15, 7) * size, true,
                           field(word, 22, 1), width == 2};
}

static struct access single_access(uint32_t word)
{
    struct access access = {PLAIN_OFFSET, .loads = field(word, 22, 2)};
    bool is_scaled = field(word, 24, 1), is_unscaled = !is_scaled && !field(word, 21, 1);
    access.of_x_registers = field(word, 30, 2) == 3 && (is_scaled || is_unscaled);
    access.offset = is_scaled ? field(word, 10, 12) * INT64_C(8) : signed_field(word, 12, 9);
    if (is_unscaled)
        access.indexing = field(word, 10, 2);
    return access;
}

static void transfer(struct frame_state *state, uint32_t word, struct access access)
{
    struct frame_value *base = &state->registers[field(word, 5, 5)];
    struct frame_value moved = plus(*base, access.offset);
    struct frame_value place = access.indexing == POST_INDEX ? *base : moved;
    if (access.indexing == POST_INDEX || access.indexing == PRE_INDEX)
        *base = moved;
    bool is_vector = field(word, 26, 1), is_prefetch = (word & 0xc0c00000) == 0xc0800000;
    if (is_vector || is_prefetch)
        return;
    if (!access.of_x_registers)
        place = unknown;
    (access.loads ? load : store)(state, field(word, 0, 5), place);
    if (access.is_pair)
        (access.loads ? load : store)(state, field(word, 10, 5), plus(place, 8));
}

// Applies the instructions that can write the stack pointer. Returns false for any other.
static bool adjust(struct frame_state *state, uint32_t word)
{
    struct frame_value *target = &state->registers[field(word, 0, 5)];
    struct frame_value source = state->registers[field(word, 5, 5)];
    int64_t sign = field(word, 30, 1) ? -1 : 1;
    if ((word & 0xbf800000) == 0x91000000) { // add or sub of an immediate
        *target = plus(source, sign * (field(word, 10, 12) << 12 * field(word, 22, 1)));
    } else if ((word & 0xbfe00000) == 0x8b200000) { // add or sub of an extended register
        struct frame_value amount = state->registers[field(word, 16, 5)];
        bool is_plain = field(word, 10, 5) == 0x18 && amount.kind == VALUE_CONSTANT;
        *target = is_plain ? plus(source, sign * amount.offset) : unknown;
    } else if ((word & 0xff800000) == 0x92000000 || (word & 0xffa0f000) == 0x04205000) {
        *target = unknown; // and of an immediate; addvl, addpl
    } else {
        return false;
    }
    return true;
}

void frame_state_execute(struct frame_state *state, uint32_t word)
{
    unsigned target = field(word, 0, 5), second = field(word, 16, 5);
    if ((word & 0x3a000000) == 0x28000000)
        transfer(state, word, pair_access(word));
    else if ((word & 0x3a000000) == 0x38000000)
        transfer(state, word, single_access(word));
    else if ((word & 0xffe0ffe0) == 0xaa0003e0 && second != ZERO_REGISTER) // mov
        set(state, target, state->registers[second]);
    else if (is_move_of_constant(word))
        set(state, target, (struct frame_value){VALUE_CONSTANT, 0, (int32_t)field(word, 5, 16)});
    else if (!adjust(state, word) && (field(word, 26, 3) == 4 || field(word, 25, 3) == 5))
        set(state, target, unknown); // Any other arithmetic.
}
