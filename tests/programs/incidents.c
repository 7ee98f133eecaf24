// Prints its process ID. Then it does what each line of its input says, and prints the line:
//     read STATUS PATH   the event Test.Disk:Read
//     parse MS           a pass of the probe `parse` that takes so long
//     spin MS            uses the CPU for so long
//     flood COUNT        so many events Test.Disk:Noise, which do not compress
#include <kerntide/event.h>
#include <kerntide/probe.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

KT_PROVIDER(disk, "Test.Disk");

static void flood(long count)
{
    for (uint64_t state = 1; count--;) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        KT_EVENT(disk, "Noise", KT_LEVEL_VERBOSE, 0x2, KT_U64("number", (uint64_t)count),
                 KT_U64("noise", state ^ state >> 32));
    }
}

int main(void)
{
    setbuf(stdout, NULL);
    printf("%d\n", getpid());
    for (char line[256], verb[16], path[128] = ""; fgets(line, sizeof(line), stdin);) {
        long number = 0;
        sscanf(line, "%15s %ld %127[^\n]", verb, &number, path);
        if (strcmp(verb, "read") == 0) {
            KT_EVENT(disk, "Read", KT_LEVEL_INFO, 0x1, KT_I64("status", number),
                     KT_STRING("path", path));
        } else if (strcmp(verb, "begin") == 0) {
            KT_START(disk, "Job", KT_LEVEL_INFO, 0x1, (uint64_t)number);
        } else if (strcmp(verb, "end") == 0) {
            KT_STOP(disk, "Job", KT_LEVEL_INFO, 0x1, (uint64_t)number, KT_STRING("path", path));
        } else if (strcmp(verb, "parse") == 0) {
            PERF_SCOPE(parse);
            if (number)
                usleep((useconds_t)number * 1000);
        } else if (strcmp(verb, "spin") == 0) {
            SPIN(number);
        } else {
            flood(number);
        }
        fputs(line, stdout);
    }
    return 0;
}
