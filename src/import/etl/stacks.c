#include "import/etl/stacks.h"

#include <xxhash.h>

#include "import/etl/packed_switches.h"

// A part starts with its event's stamp, process and thread.
#define PART_PID 8
#define PART_TID 12
#define PART_BODY 16
// In a modern record's item, the addresses follow a number that pairs two parts.
#define ITEM_BODY 8

#define MAX_PART_FRAMES 1024 // Windows stops at 256.
// A record stops waiting for its stack once this many bytes have followed it.
#define MAX_WAITING_BYTES (48 * MIB)
// How many records of one moment are looked at for a part's owner.
#define MAX_CANDIDATES 512

void address_lists_deinit(struct address_lists *lists)
{
    id_map_deinit(&lists->numbers);
    vector_deinit(&lists->lists);
    arena_deinit(&lists->arena);
}

uint32_t address_lists_add(struct address_lists *lists, struct address_list list)
{
    if (!list.bytes.size)
        return 0;
    XXH128_hash_t hash = XXH3_128bits_withSeed(list.bytes.data, list.bytes.size, list.pointer_size);
    uint32_t number = id_map_number(&lists->numbers, (uint32_t)hash.high64, hash.low64);
    if (number > lists->lists.count) {
        list.bytes.data = arena_copy(&lists->arena, list.bytes.data, list.bytes.size);
        vector_push(&lists->lists, list);
    }
    return number;
}

struct address_list address_lists_get(const struct address_lists *lists, uint32_t number)
{
    return number ? lists->lists.items[number - 1] : (struct address_list){0};
}

void stack_index_deinit(struct stack_index *index)
{
    address_lists_deinit(&index->lists);
    id_map_deinit(&index->key_numbers);
    vector_deinit(&index->definitions);
}

static struct address_list addresses_from(struct bytes bytes, size_t offset, size_t pointer_size)
{
    struct cursor cursor = cursor_from(bytes, offset);
    return (struct address_list){
        cursor_bytes(&cursor, minimum(cursor.left & -pointer_size, MAX_PART_FRAMES * pointer_size)),
        pointer_size};
}

static bool is_definition(const struct etl_record *record)
{
    return record_is(record, KERNEL_STACK_KEY_EVICTED) ||
           record_is(record, KERNEL_STACK_KEY_AT_END);
}

static bool is_part(const struct etl_record *record)
{
    return record_is(record, KERNEL_STACK) || record_is(record, KERNEL_STACK_KERNEL_KEY) ||
           record_is(record, KERNEL_STACK_USER_KEY);
}

void stack_index_add(struct stack_index *index, const struct etl_recording *recording,
                     const struct etl_record *record)
{
    size_t size = record->pointer_size;
    if (is_definition(record)) {
        vector_push(
            &index->definitions,
            {record->time_ns,
             id_map_number(&index->key_numbers, 0, integer_at(record->payload, 0, size)),
             address_lists_add(&index->lists, addresses_from(record->payload, size, size))});
    } else if (is_part(record)) {
        int64_t owner_ns =
            etl_clock_time_ns(record_clock(recording, record), integer_at(record->payload, 0, 8));
        index->longest_delay_ns = maximum(index->longest_delay_ns, record->time_ns - owner_ns);
        *(record->id == KERNEL_STACK ? &index->walks : &index->references) += 1;
    }
}

struct waiting_part {
    // A position in the queue's bytes if `size` is set; otherwise a list's number, or 0.
    uint64_t place;
    uint32_t size, pointer_size;
};

struct waiting_record {
    int64_t time_ns;
    uint64_t stamp, place;
    const uint8_t *lasting; // The record's bytes, if they did not need copying to `place`.
    struct waiting_part parts[2];
    uint32_t pid, tid; // The thread that the record's stack would name.
    uint32_t earlier;  // The serial of the thread's previous record with a kernel-only stack, or 0.
    uint16_t size, cpu, file;
    bool is_sample, shares_user_part;
};

struct stack_queue {
    const struct etl_recording *recording;
    struct stack_index *index;
    stack_visitor *visit;
    void *context;
    struct id_vector next_definitions; // By key.
    VECTOR(struct waiting_record) records;
    size_t first;
    uint32_t dropped_records;     // Serials count from 1, and include dropped records.
    struct id_map last_in_kernel; // By thread: the serial that starts its chain.
    struct buffer bytes;          // Records and their parts. Places include dropped bytes.
    uint64_t dropped_bytes;
};

static void stack_queue_deinit(struct stack_queue *queue)
{
    vector_deinit(&queue->next_definitions);
    vector_deinit(&queue->records);
    id_map_deinit(&queue->last_in_kernel);
    vector_deinit(&queue->bytes);
}

static uint64_t keep_bytes(struct stack_queue *queue, struct bytes bytes)
{
    uint64_t place = queue->dropped_bytes + queue->bytes.count;
    if (bytes.size)
        buffer_append(&queue->bytes, bytes.data, bytes.size);
    return place;
}

static struct bytes kept_bytes(const struct stack_queue *queue, uint64_t place, size_t size)
{
    return (struct bytes){queue->bytes.items + (place - queue->dropped_bytes), size};
}

static bool is_filled(struct waiting_part part)
{
    return part.size || part.place;
}

static struct address_list addresses_of(const struct stack_queue *queue, struct waiting_part part)
{
    return part.size
               ? (struct address_list){kept_bytes(queue, part.place, part.size), part.pointer_size}
               : address_lists_get(&queue->index->lists, (uint32_t)part.place);
}

static void show(struct stack_queue *queue, const struct etl_record *record, struct raw_stack stack)
{
    if (record->kind == RECORD_MODERN && record->extra.size) {
        struct address_list own =
            addresses_from(record_find_item(record, ITEM_STACK_64), ITEM_BODY, 8);
        if (!own.bytes.size)
            own = addresses_from(record_find_item(record, ITEM_STACK_32), ITEM_BODY, 4);
        if (own.bytes.size)
            stack = (struct raw_stack){{own}};
    }
    queue->visit(queue->context, record, &stack);
}

static void release_first(struct stack_queue *queue)
{
    const struct waiting_record *waiting = &queue->records.items[queue->first++];
    struct etl_record record = {
        .cpu = waiting->cpu, .file = waiting->file, .time_ns = waiting->time_ns};
    record_parse(waiting->lasting ? (struct bytes){waiting->lasting, waiting->size}
                                  : kept_bytes(queue, waiting->place, waiting->size),
                 &record);
    if (record.tid == NO_ID && waiting->pid != NO_ID) {
        record.pid = waiting->pid;
        record.tid = waiting->tid;
    }
    show(queue, &record,
         (struct raw_stack){
             {addresses_of(queue, waiting->parts[0]), addresses_of(queue, waiting->parts[1])},
             waiting->shares_user_part});
}

// Moves the waiting records to the front, once they take less than half of the queue.
static void compact(struct stack_queue *queue)
{
    size_t count = queue->records.count - queue->first;
    uint64_t end = queue->dropped_bytes + queue->bytes.count;
    uint64_t start = count ? queue->records.items[queue->first].place : end;
    if (start - queue->dropped_bytes + queue->first * sizeof(struct waiting_record) <=
        end - start + count * sizeof(struct waiting_record))
        return;
    memmove(queue->records.items, queue->records.items + queue->first,
            count * sizeof(struct waiting_record));
    memmove(queue->bytes.items, kept_bytes(queue, start, 0).data, end - start);
    queue->records.count = count;
    queue->dropped_records += (uint32_t)queue->first;
    queue->first = 0;
    queue->bytes.count = end - start;
    queue->dropped_bytes = start;
}

static void release_due(struct stack_queue *queue, int64_t now_ns)
{
    size_t first = queue->first;
    while (queue->first < queue->records.count) {
        const struct waiting_record *oldest = &queue->records.items[queue->first];
        uint64_t size = queue->dropped_bytes + queue->bytes.count - oldest->place +
                        (queue->records.count - queue->first) * sizeof(*oldest);
        // The extra nanosecond is for the rounding of ticks.
        if (now_ns - oldest->time_ns - 1 <= queue->index->longest_delay_ns &&
            size <= MAX_WAITING_BYTES)
            break;
        release_first(queue);
    }
    if (queue->first > first)
        compact(queue);
}

// Idle threads all have the id 0, and many records name no thread, so those are matched by CPU.
static bool may_own(const struct waiting_record *owner, const struct etl_record *part, uint32_t tid)
{
    if (owner->tid == NO_ID)
        return owner->cpu == part->cpu;
    return owner->tid == tid && (tid || owner->cpu == part->cpu);
}

// Of several events in one tick, a sample is the likeliest to have a stack, and then the latest.
static struct waiting_record *find_owner(struct stack_queue *queue, const struct etl_record *part,
                                         size_t slot)
{
    uint64_t stamp = integer_at(part->payload, 0, 8);
    uint32_t tid = (uint32_t)integer_at(part->payload, PART_TID, 4);
    int64_t time_ns = maximum(etl_clock_time_ns(record_clock(queue->recording, part), stamp), 0);
    size_t end = vector_upper_bound(&queue->records, time_ns, time_ns);
    struct waiting_record *found = NULL;
    for (size_t i = end; i > queue->first && end - i < MAX_CANDIDATES; i--) {
        struct waiting_record *owner = &queue->records.items[i - 1];
        if (owner->time_ns != time_ns)
            break;
        bool has_own = is_filled(owner->parts[slot]) && !(slot && owner->shares_user_part);
        if (owner->stamp != stamp || has_own || !may_own(owner, part, tid))
            continue;
        if (owner->is_sample)
            return owner;
        if (!found || (found->tid == NO_ID && owner->tid == tid))
            found = owner;
    }
    return found;
}

// Points at the index of the key's next definition, or is NULL if there is none.
static unsigned *next_definition(struct stack_queue *queue, uint64_t key)
{
    uint32_t number = id_map_get(&queue->index->key_numbers, 0, key);
    unsigned *next = &queue->next_definitions.items[number];
    return number && *next < queue->index->definitions.count &&
                   queue->index->definitions.items[*next].key == number
               ? next
               : NULL;
}

static void chain_if_in_kernel(struct stack_queue *queue, struct waiting_record *owner)
{
    struct address_list list = addresses_of(queue, owner->parts[0]);
    size_t size = list.pointer_size;
    if (!owner->tid || !list.bytes.size ||
        !is_kernel_address(integer_at(list.bytes, list.bytes.size - size, size), size))
        return;
    uint32_t *last = id_map_slot(&queue->last_in_kernel, 0, owner->tid);
    owner->earlier = *last;
    *last = queue->dropped_records + (uint32_t)(owner - queue->records.items) + 1;
}

// Windows walks a user stack once, as the thread leaves the kernel, and attributes it only to the
// first event that asked for it. The thread's later events up to then share that stack.
static void share_user_part(struct stack_queue *queue, const struct waiting_record *owner)
{
    uint32_t serial = id_map_get(&queue->last_in_kernel, 0, owner->tid);
    if (serial)
        id_map_remove(&queue->last_in_kernel, 0, owner->tid);
    while (serial) {
        size_t index = serial - 1 - queue->dropped_records;
        if (index < queue->first || index >= queue->records.count)
            return;
        struct waiting_record *other = &queue->records.items[index];
        if (other->time_ns >= owner->time_ns && !is_filled(other->parts[1])) {
            other->parts[1] = owner->parts[1];
            other->shares_user_part = true;
        }
        serial = other->earlier;
    }
}

static struct waiting_part read_part(struct stack_queue *queue, const struct etl_record *record)
{
    size_t size = record->pointer_size;
    if (record->id == KERNEL_STACK) {
        struct bytes addresses = addresses_from(record->payload, PART_BODY, size).bytes;
        return (struct waiting_part){addresses.size ? keep_bytes(queue, addresses) : 0,
                                     (uint32_t)addresses.size, (uint32_t)size};
    }
    const unsigned *definition =
        next_definition(queue, integer_at(record->payload, PART_BODY, size));
    queue->index->undefined_parts += !definition;
    return (struct waiting_part){definition ? queue->index->definitions.items[*definition].list
                                            : 0};
}

static void add_part(struct stack_queue *queue, const struct etl_record *record)
{
    size_t size = record->pointer_size;
    uint64_t first = integer_at(record->payload, PART_BODY, size);
    bool is_inline = record->id == KERNEL_STACK;
    size_t slot = is_inline ? !is_kernel_address(first, size) : record->id == KERNEL_STACK_USER_KEY;
    struct waiting_record *owner = find_owner(queue, record, slot);
    if (!owner) {
        queue->index->unclaimed_parts++;
        return;
    }
    owner->pid = (uint32_t)integer_at(record->payload, PART_PID, 4);
    owner->tid = (uint32_t)integer_at(record->payload, PART_TID, 4);
    owner->parts[slot] = read_part(queue, record);
    if (slot) {
        owner->shares_user_part = false;
        share_user_part(queue, owner);
    } else {
        chain_if_in_kernel(queue, owner);
    }
}

static void add_record(struct stack_queue *queue, const struct etl_record *record)
{
    bool is_sample = record_is(record, KERNEL_SAMPLE) || record_is(record, KERNEL_COUNTER_SAMPLE);
    uint64_t tid = is_sample ? integer_at(record->payload, record->pointer_size, 4)
                   : record_is(record, KERNEL_SWITCH)
                       ? integer_at(record->payload, SWITCH_NEW_TID, 4)
                       : record->tid;
    vector_push(&queue->records,
                {record->time_ns, record->stamp,
                 keep_bytes(queue, record->lasts ? (struct bytes){0} : record->whole),
                 record->lasts ? record->whole.data : NULL, .pid = NO_ID, (uint32_t)tid,
                 .size = (uint16_t)record->whole.size, record->cpu, record->file, is_sample});
}

static void take_record(void *context, const struct etl_record *record)
{
    struct stack_queue *queue = context;
    if (is_definition(record)) {
        unsigned *next =
            next_definition(queue, integer_at(record->payload, 0, record->pointer_size));
        if (next)
            ++*next;
    } else if (is_part(record)) {
        add_part(queue, record);
    } else if (queue->index->walks || queue->index->references) {
        release_due(queue, record->time_ns);
        add_record(queue, record);
    } else {
        show(queue, record, (struct raw_stack){0});
    }
}

static int by_key_and_time(const void *left, const void *right)
{
    const struct key_definition *a = left, *b = right;
    return three_way(a->key, b->key) ?: three_way(a->time_ns, b->time_ns);
}

struct error *merge_with_stacks(struct etl_recording *recording, struct stack_index *index,
                                stack_visitor *visit, void *context)
{
    CLEANUP(stack_queue_deinit) struct stack_queue queue = {recording, index, visit, context};
    if (!index->is_sorted)
        vector_sort(&index->definitions, by_key_and_time);
    index->is_sorted = true;
    index->undefined_parts = index->unclaimed_parts = 0;
    vector_reserve(&queue.bytes, 1);
    vector_slot(&queue.next_definitions, index->key_numbers.count);
    for (size_t i = index->definitions.count; i--;)
        queue.next_definitions.items[index->definitions.items[i].key] = (unsigned)i;

    TRY(etl_recording_merge(recording, take_record, &queue));
    while (queue.first < queue.records.count)
        release_first(&queue);
    return NULL;
}
