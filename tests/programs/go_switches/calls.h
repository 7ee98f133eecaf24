#pragma once

enum {
    LEAF_IN_GO,
    LEAF_IN_C
};

void call_leaf(void);
void call_back(void);
// Go and C call each other `depth` times.
void c_level(int depth, int leaf);
void run_thread(void);
void raise_signal(void);
