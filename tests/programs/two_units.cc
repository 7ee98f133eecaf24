// Works for 60 ms in calls that are inlined into host. With -DMAIN and -DHOST it is two units, so
// that host's is not the first in any section.
#include "spin.h"

struct Worker {
    __attribute__((always_inline)) void inner()
    {
        SPIN(60); // the loop
    }

    __attribute__((always_inline)) void outer()
    {
        inner(); // the inner call
    }
};

void host();

#ifdef HOST
DISTINCT void host()
{
    Worker().outer(); // the outer call
}
#endif

#ifdef MAIN
int main(int count, char **)
{
    if (count > 1)
        Worker().outer();
    host();
    return 0;
}
#endif
