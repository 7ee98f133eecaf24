// Calls go_switches, built as a library, from its main thread and from another.
#include "go_switches/calls.h"

// Go's own variable then lies far from the thread pointer.
_Thread_local volatile char own_variables[3000];

int main(void)
{
    own_variables[0] = 1;
    c_level(2, LEAF_IN_C);
    c_level(2, LEAF_IN_GO);
    run_thread();
    return 0;
}
