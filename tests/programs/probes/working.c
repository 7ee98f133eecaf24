// Fifty passes of one probe, each of which uses a millisecond of CPU time.
#include <kerntide/probe.h>

#include "spin.h"

int main(void)
{
    for (int i = 0; i < 50; i++) {
        PERF_ENTRY(work);
        SPIN(1);
        PERF_EXIT(work);
    }
    return 0;
}
