// /proc/interrupts and /proc/softirqs: a row for each source, and a column for each CPU.
#pragma once

#include "base/bytes.h"

#define INTERRUPT_NAME_SIZE 128

struct interrupt_table {
    struct id_vector cpus; // The CPU of each column.
    const char *next;
    // The current row.
    char label[INTERRUPT_NAME_SIZE]; // "36", "LOC", "NET_RX".
    char owner[INTERRUPT_NAME_SIZE]; // "virtio1-req.0", "Local timer interrupts", or empty.
    VECTOR(uint64_t) counts;
};

void interrupt_table_init(struct interrupt_table *table, const char *text);
void interrupt_table_deinit(struct interrupt_table *table);
// Moves to the next row. False at the end.
bool interrupt_table_next(struct interrupt_table *table);
