// Attaches each record's stack to it.
//
// The kernel logs a stack after its event, as a record that names the event's stamp and thread. A
// stack may come in two parts, the user part long after the kernel part. A part may be only a key,
// which is defined when the kernel evicts it from its cache, and is then reused for another stack.
// So the survey collects the definitions, and the merge delays each record by the longest delay of
// any part in the recording.
#pragma once

#include "base/arena.h"
#include "base/id_map.h"
#include "import/etl/recording.h"

struct address_list {
    struct bytes bytes; // The innermost is first.
    size_t pointer_size;
};

// The kernel's part, then the user's. Either may be empty, and the first may be the whole stack.
struct raw_stack {
    struct address_list parts[2];
    bool shares_user_part; // The user part was logged for an earlier event of the thread.
};

static inline bool raw_stack_is_empty(const struct raw_stack *stack)
{
    return !stack->parts[0].bytes.size && !stack->parts[1].bytes.size;
}

// Keeps one copy of each list of addresses. A zeroed struct is empty.
struct address_lists {
    struct id_map numbers;
    VECTOR(struct address_list) lists;
    struct arena arena;
};

void address_lists_deinit(struct address_lists *lists);
// Numbers count from 1, and 0 is the empty list.
uint32_t address_lists_add(struct address_lists *lists, struct address_list list);
struct address_list address_lists_get(const struct address_lists *lists, uint32_t number);

struct key_definition {
    int64_t time_ns;
    uint32_t key, list;
};

// What the survey learns of stacks. A zeroed index is empty.
struct stack_index {
    struct address_lists lists;
    struct id_map key_numbers;
    VECTOR(struct key_definition) definitions; // By key, and then in order of time.
    bool is_sorted;
    int64_t longest_delay_ns;
    uint64_t walks, references;
    // Of the last merge: the parts whose key was never defined, or whose event was not found.
    uint64_t undefined_parts, unclaimed_parts;
};

void stack_index_deinit(struct stack_index *index);
// For each record of the kernel's group of stacks.
void stack_index_add(struct stack_index *index, const struct etl_recording *recording,
                     const struct etl_record *record);

// A record whose header names no thread gets the thread of its stack.
typedef void stack_visitor(void *context, const struct etl_record *record,
                           const struct raw_stack *stack);
// As `etl_recording_merge`, but without the records that only hold stacks.
MUST_CHECK struct error *merge_with_stacks(struct etl_recording *recording,
                                           struct stack_index *index, stack_visitor *visit,
                                           void *context);
