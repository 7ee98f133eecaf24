// One event of an .etl file, with any of the header types.
#pragma once

#include "import/etl/fields.h"

#define RECORD_ALIGNMENT 8
#define NO_ID UINT32_MAX // For a process or thread that a record does not name.

enum record_kind {
    RECORD_KERNEL,  // Its id is an `enum kernel_record`.
    RECORD_CLASSIC, // Its id is its opcode.
    RECORD_MODERN,  // Of a manifest, or of TraceLogging.
    RECORD_WPP,     // Its id is its message's number, and its provider the message's GUID.
};

// The group is the high byte, and the opcode the low.
enum kernel_record {
    KERNEL_LOG_HEADER = 0x0000,
    KERNEL_DISK_READ = 0x010a,
    KERNEL_DISK_WRITE = 0x010b,
    KERNEL_DISK_READ_START = 0x010c,
    KERNEL_DISK_WRITE_START = 0x010d,
    KERNEL_TRANSITION_FAULT = 0x020a,
    KERNEL_PAGING_FAULT = 0x020e,
    KERNEL_HARD_FAULT = 0x0220,
    KERNEL_PROCESS_START = 0x0301,
    KERNEL_PROCESS_END = 0x0302,
    KERNEL_PROCESS_AT_START = 0x0303,
    KERNEL_PROCESS_AT_END = 0x0304,
    KERNEL_IMAGE_LOAD = 0x030a,
    KERNEL_PROCESS_DEFUNCT = 0x0327,
    KERNEL_FILE_NAME = 0x0400,
    KERNEL_FILE_NAME_MADE = 0x0420,
    KERNEL_FILE_NAME_DROPPED = 0x0423,
    KERNEL_FILE_NAME_AT_END = 0x0424,
    KERNEL_FILE_OPEN = 0x0440,
    KERNEL_FILE_CLOSE = 0x0442,
    KERNEL_FILE_READ = 0x0443,
    KERNEL_FILE_WRITE = 0x0444,
    KERNEL_FILE_FLUSH = 0x0449,
    KERNEL_FILE_DONE = 0x044c,
    KERNEL_THREAD_START = 0x0501,
    KERNEL_THREAD_END = 0x0502,
    KERNEL_THREAD_AT_START = 0x0503,
    KERNEL_THREAD_AT_END = 0x0504,
    KERNEL_SWITCH = 0x0524,
    KERNEL_PACKED_SWITCHES = 0x0525,
    KERNEL_READY = 0x0532,
    KERNEL_THREAD_NAME = 0x0548,
    KERNEL_TCP_FIRST = 0x0600,
    KERNEL_TCP_LAST = 0x06ff,
    KERNEL_UDP_FIRST = 0x0800,
    KERNEL_UDP_LAST = 0x08ff,
    KERNEL_PROCESSOR_MODEL = 0x0b23,
    KERNEL_MARK = 0x0f22,
    KERNEL_SAMPLE = 0x0f2e,
    KERNEL_COUNTER_SAMPLE = 0x0f2f,
    KERNEL_COUNTER_NAMES = 0x0f30,
    KERNEL_MESSAGE_INTERRUPT = 0x0f32,
    KERNEL_THREADED_DPC = 0x0f42,
    KERNEL_INTERRUPT = 0x0f43,
    KERNEL_DPC = 0x0f44,
    KERNEL_TIMER_DPC = 0x0f45,
    KERNEL_INTERVAL_SET = 0x0f48,
    KERNEL_INTERVAL_AT_START = 0x0f49,
    KERNEL_INTERVAL_AT_END = 0x0f4a,
    KERNEL_IMAGE_LOAD_IN_GROUP = 0x140a,
    KERNEL_IMAGE_UNLOAD = 0x1402,
    KERNEL_IMAGE_AT_START = 0x1403,
    KERNEL_IMAGE_AT_END = 0x1404,
    KERNEL_STACK = 0x1820,
    KERNEL_STACK_KEY_EVICTED = 0x1823,
    KERNEL_STACK_KEY_AT_END = 0x1824,
    KERNEL_STACK_KERNEL_KEY = 0x1825,
    KERNEL_STACK_USER_KEY = 0x1826,
};

struct etl_record {
    struct bytes whole, payload;
    struct bytes extra; // A kernel record's counter values, or a modern record's items.
    uint64_t stamp;     // On the file's clock, or 0 if the record has no time.
    uint32_t pid, tid;
    enum record_kind kind;
    uint16_t id;
    uint8_t version, pointer_size;
    // The remaining fields come from the record's buffer.
    uint16_t cpu, file;
    bool lasts; // The bytes stay valid as long as the recording.
    int64_t time_ns;
};

// What a provider says of an event, besides its id and version.
struct record_descriptor {
    struct guid provider, activity;
    uint64_t keywords;
    uint16_t task;
    uint8_t level, opcode;
    bool is_text; // The payload is one UTF-16 string.
};

enum record_item {
    ITEM_RELATED_ACTIVITY = 1,
    ITEM_STACK_32 = 5,
    ITEM_STACK_64 = 6,
    ITEM_SCHEMA = 11,
    ITEM_PROVIDER_TRAITS = 12,
};

// Reads the record at the start of `bytes`, and leaves the fields that come from its buffer
// unchanged. Returns false if there is no whole record.
bool record_parse(struct bytes bytes, struct etl_record *ret);
// `record` must not be a kernel record.
struct record_descriptor record_describe(const struct etl_record *record);
// The data of a modern record's item, or none.
struct bytes record_find_item(const struct etl_record *record, enum record_item type);

static inline bool record_is(const struct etl_record *record, enum kernel_record id)
{
    return record->kind == RECORD_KERNEL && record->id == id;
}

static inline uint64_t cursor_pointer(struct cursor *cursor, const struct etl_record *record)
{
    return record->pointer_size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

static inline bool is_kernel_address(uint64_t address, size_t pointer_size)
{
    return address >> (pointer_size == 8 ? 63 : 31);
}
