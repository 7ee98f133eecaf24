// counted_shares INSTRUCTIONS [times]: splits that many instructions 60/30/10 between three
// functions. With `times`, it prints the CPU time of each, in ms.
#include <stdio.h>
#include <time.h>

#include "exactly.h"

DISTINCT void sixty(long total)
{
    RUN_INSTRUCTIONS(total / 10 * 6); // sixty's loop
}

DISTINCT void thirty(long total)
{
    RUN_INSTRUCTIONS(total / 10 * 3); // thirty's loop
}

DISTINCT void ten(long total)
{
    RUN_INSTRUCTIONS(total / 10); // ten's loop
}

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void print_time(const char *name, void (*function)(long), long total)
{
    double start_ms = cpu_ms();
    function(total);
    printf("%s %f\n", name, cpu_ms() - start_ms);
}

int main(int count, char **arguments)
{
    if (count != 2 && count != 3)
        errx(2, "usage: counted_shares INSTRUCTIONS [times]");
    long total = parse_multiple(arguments[1], 20);
    if (count == 3) {
        print_time("sixty", sixty, total);
        print_time("thirty", thirty, total);
        print_time("ten", ten, total);
        return 0;
    }
    sixty(total);
    thirty(total);
    ten(total);
    return 0;
}
