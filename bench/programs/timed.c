// timed FILE COMMAND...: writes the command's elapsed and CPU seconds, and its peak KiB, to FILE.
// time(1) rounds down to 10 ms, which is much of what a recorder uses.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return time.tv_sec + time.tv_usec / 1e6;
}

int main(int count, char **arguments)
{
    if (count < 3)
        return 2;
    double start_s = now_s();
    pid_t child = fork();
    if (child == 0) {
        execvp(arguments[2], arguments + 2);
        perror(arguments[2]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return 1;
    double wall_s = now_s() - start_s;
    FILE *figures = fopen(arguments[1], "w");
    if (!figures)
        return 1;
    fprintf(figures, "%f %f %ld\n", wall_s, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss);
    return fclose(figures) || !WIFEXITED(status) ? 1 : WEXITSTATUS(status);
}
