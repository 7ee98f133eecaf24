// The memory that an instrumented program shares with recorders. docs/shared-memory.md explains it.
//
// The memory is one sparse memfd: this header, then segments. Programs outlive releases, so nothing
// here may move or change its meaning. New things get a new kind of entry or segment, which older
// recorders skip. A recorder trusts none of it.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "abi/counters.h"

#define KT_MEMORY_NAME "kerntide"
#define KT_MEMORY_MAGIC UINT64_C(0x314d454d45444954) // "TIDEMEM1"
#define KT_MEMORY_VERSION 1

#define KT_MAX_SESSIONS 8
#define KT_MAX_RULES 64
#define KT_MAX_ENTRIES 32768
#define KT_MAX_ENTRY_KINDS 8
#define KT_MAX_SEGMENTS 32768
#define KT_CATALOG_SIZE (3 << 20)
#define KT_HEADER_SIZE (6 << 20)
#define KT_SEGMENT_UNIT (64 << 10) // The largest page of any architecture.

// A recorder holds an OFD lock on the byte of the file that has its slot's number. The program
// locks this byte, and the kernel drops that lock with the program's last mapping, at exit or exec.
#define KT_LOCK_OF_PROGRAM KT_MAX_SESSIONS

struct kt_guid {
    uint8_t bytes[16]; // In Windows' layout. In a rule, all zeros match every provider.
};

struct kt_rule {
    struct kt_guid provider;
    uint64_t any, all; // Keywords.
    uint64_t level;
};

enum kt_clock {
    KT_CLOCK_TICKS = 0, // The CPU's counter.
    KT_CLOCK_RAW = 1,   // Used if the kernel distrusts that counter: CLOCK_MONOTONIC_RAW.
};

// What one session asks of a program.
struct kt_request {
    uint64_t session; // Names the recorder's socket and its loss page (see loss_page.h).
    uint64_t secret;  // Shows the recorder that a program descends from its target.
    uint8_t version, clock, ring_size_log2, rule_count;
    // Asks for each pass of a probe as an event with two numbers: ticks and nanoseconds.
    uint32_t wants_passes;
    uint64_t min_pass_ns;
    uint64_t tick_scale; // Nanoseconds in 2^32 ticks.
    struct kt_rule rules[KT_MAX_RULES];
};

// Requests for programs yet to start: each in hexadecimal, up to its last rule, with ':' between.
#define KT_REQUESTS_VARIABLE "KERNTIDE_REQUESTS"
// An abstract SOCK_SEQPACKET socket, where a new process sends the secret with its descriptor. The
// prefix is followed by the session id, in 16 hexadecimal digits.
#define KT_SOCKET_PREFIX "kerntide-"

struct kt_slot {
    _Atomic uint32_t generation; // Changes when the slot is taken, and when it is given up.
    _Atomic uint32_t active;
    _Atomic uint64_t events_without_ring; // Events dropped because no ring was available.
    _Atomic uint64_t out_of_reach;        // The recorder's socket is in another network namespace.
};

enum kt_entry_kind {
    KT_ENTRY_EVENT = 1,
    KT_ENTRY_PROBE = 2,   // See probe_area.h.
    KT_ENTRY_COUNTER = 3, // See counters.h.
};

// Describes something that the program publishes. Its text is the provider, the name and each
// field, all terminated. A field is a digit for its kind, one for its element size, and its name.
struct kt_entry {
    uint64_t keywords;
    uint16_t text_size;
    uint8_t kind, level, opcode, reserved[3];
    char text[];
};

// A probe's `opcode`, if the events of its passes have a third number.
#define KT_PASS_HAS_OVERHEAD 1

#define KT_MAX_ENTRY_TEXT 8192

enum kt_segment_kind {
    KT_SEGMENT_RING = 1,
    KT_SEGMENT_PROBES = 2,
    KT_SEGMENT_COUNTERS = 3,
};

// A segment's descriptor fits one word, so that it is published atomically. Offset and size count
// KT_SEGMENT_UNITs.
union kt_segment {
    struct {
        uint64_t kind : 8, offset : 28, size : 28;
    };
    uint64_t word;
};

struct kt_memory {
    _Atomic uint64_t magic; // Stored last.
    uint32_t version;
    uint32_t pid; // In the program's own pid namespace.
    char name[16];
    // These counters include failed claims, and so may exceed their limits.
    _Atomic uint32_t entry_count, catalog_size, segment_count;
    _Atomic uint32_t claimed_numbers[KT_MAX_ENTRY_KINDS];
    _Atomic uint32_t refused_entries;
    // Segments that could not be shared. Readers miss their contents.
    _Atomic uint32_t private_segments;
    _Atomic uint32_t probe_resets;
    _Atomic uint64_t uncounted_passes;
    // The peak number of places used by instances, and the number of counters that got no place.
    _Atomic uint32_t instance_places, refused_counters;
    _Alignas(64) struct kt_slot slots[KT_MAX_SESSIONS];

    // The next three arrays are indexed by entry id, from 1.
    // A bit for each slot that enables the entry.
    _Alignas(64) _Atomic uint8_t sessions[KT_MAX_ENTRIES];
    // 1 plus the entry's offset in `catalog`, once it is complete.
    _Atomic uint32_t entries[KT_MAX_ENTRIES];
    // The entry's number within its kind, if it has storage.
    _Atomic uint16_t numbers[KT_MAX_ENTRIES];
    _Atomic uint64_t segments[KT_MAX_SEGMENTS];
    struct kt_request requests[KT_MAX_SESSIONS];
    char catalog[KT_CATALOG_SIZE];
    _Alignas(128) struct kt_counter_place counter_places[KT_MAX_COUNTER_PLACES];
};

_Static_assert(sizeof(struct kt_memory) == 5755520 && sizeof(struct kt_memory) <= KT_HEADER_SIZE,
               "the layout is fixed");
