// Wakes another process through a pipe, or is woken by one. Each copy is built with its own WORK.
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifndef WORK
#define WORK work
#endif
#define ROUNDS 20

// Spelled so that a page with this source does not have the secret.
static const char message[] = "planted\055buffer";

__attribute__((noinline)) static void WORK(int is_writer)
{
    char received[sizeof(message)];
    for (clock_t end = clock() + CLOCKS_PER_SEC / (is_writer ? 100 : 400); clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
    if ((is_writer ? 0 : read(STDIN_FILENO, received, sizeof(received))) < 0 ||
        write(STDOUT_FILENO, message, sizeof(message)) < 0)
        perror("confidant");
}

int main(int count, char **arguments)
{
    fprintf(stderr, "%s=%d\n", arguments[0], getpid());
    for (int i = 0; i < ROUNDS; i++)
        WORK(count > 1 && strcmp(arguments[1], "writer") == 0);
    return 0;
}
