// timed_hazards SCENE: what a careless probe would crash, or time wrongly. It prints "done" if all
// went as it does without probes.
#include <csignal>
#include <cstdio>
#include <string>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/time.h>
#include <unistd.h>

#define TIMED extern "C" __attribute__((noinline))

static volatile long sink;
static bool is_well;

TIMED void rest(int)
{
    usleep(2000);
}

TIMED void fail(int number)
{
    throw number;
}

// Without PIE, this is one jump that looks like a switch's.
void (*handlers[])(int) = {rest, fail};

TIMED void dispatch(unsigned index, int number)
{
    handlers[index](number);
}

TIMED void count_to(long end)
{
    for (sink = 0; sink < end;)
        sink = sink + 1;
}

TIMED void note_signal()
{
    for (int i = 0; i < 3; i++)
        sink = sink + 1;
    is_well = true;
}

static void take_signals_on_a_higher_stack()
{
#ifdef WITH_SIGNAL_STACK
    char room[1 << 16];
    stack_t stack = {room, 0, sizeof(room)};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = [](int) {
        note_signal();
        sink = sink + 1;
    };
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGALRM, &action, nullptr);
    itimerval often = {{0, 1000}, {0, 1000}}, never = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (int i = 0; i < 20; i++)
        count_to(3000000);
    setitimer(ITIMER_REAL, &never, nullptr);
#endif
}

TIMED void idle()
{
    sleep(100);
    sink = 1;
}

struct Guard {
    ~Guard()
    {
        is_well = true;
    }
};

// As a library would, so that this program does not import the function.
static void cancel_a_thread()
{
    pthread_t thread;
    pthread_create(
        &thread, nullptr,
        [](void *) -> void * {
            Guard guard;
            idle();
            return nullptr;
        },
        nullptr);
    ((int (*)(pthread_t))dlsym(RTLD_DEFAULT, "pthread_cancel"))(thread);
    pthread_join(thread, nullptr);
}

struct Block {
    char bytes[1 << 23];
};

// With -Os, it is a few instructions, one of which does all the work.
TIMED void clear(Block *block)
{
    __builtin_memset(block, 0, sizeof(*block));
}

TIMED void is_odd(int number);

TIMED void is_even(int number) // NOLINT(misc-no-recursion)
{
    if (number)
        is_odd(number - 1);
}

TIMED void is_odd(int number) // NOLINT(misc-no-recursion)
{
    sink = number;
    is_even(number - 1);
}

__attribute__((noinline)) std::string spell(int number)
{
    return std::to_string(number);
}

// clang passes it only the last.
__attribute__((noinline)) static void shortened(int /*unused*/, int constant, int last)
{
    sink = constant + last;
}

int main(int count, char **words)
{
    std::string scene = words[count - 1];
    if (scene == "table") {
        try {
            dispatch(count - 1, count);
        } catch (int) {
            is_well = true;
        }
    } else if (scene == "signals") {
        take_signals_on_a_higher_stack();
    } else if (scene == "cancel") {
        cancel_a_thread();
    } else {
        static Block block;
        clear(&block);
        is_even(10 * count);
        shortened(99 * count, 5, 20 + count);
        shortened(98 * count, 5, 21 + count);
        is_well = spell(count) == "2";
    }
    std::puts(is_well ? "done" : "harmed");
}
