// A keeper holds a lock for long, again and again, and users want it all the while. Each scene has
// another kind of lock, and prints how long the users waited.
//
//     contended SCENE
#include <fcntl.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/sem.h>
#include <sys/syscall.h>

#include "paths/scene.h"

#define USERS 3
#define ROUNDS 5
#define HOLD_US 20000

static void (*take)(int is_keeper), (*give)(void);
static volatile int *is_over;

// With tail calls, this is gone from the stack as it releases the lock.
DISTINCT static void rebuild(void (*release)(void))
{
    take(1);
    usleep(HOLD_US);
    release();
}

DISTINCT static void look_up(double *waited_ms)
{
    double start_ms = now_ms();
    take(0);
    *waited_ms += now_ms() - start_ms;
    give();
}

static void keeper(void)
{
    name_thread("keeper");
    for (int round = 0; round < ROUNDS; round++) {
        rebuild(give);
        usleep(HOLD_US / 4);
    }
    *is_over = 1;
}

static void user(void)
{
    name_thread("user");
    double waited_ms = 0;
    for (; !*is_over; usleep(500))
        look_up(&waited_ms);
    tell("waited", waited_ms);
}

static void *run_user(void *unused)
{
    user();
    return NULL;
}

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t idle_condition = PTHREAD_COND_INITIALIZER;

static void *run_parked(void *unused)
{
    name_thread("parked");
    pthread_mutex_lock(&idle_lock);
    while (!*is_over)
        pthread_cond_wait(&idle_condition, &idle_lock);
    pthread_mutex_unlock(&idle_lock);
    return NULL;
}

// The parked threads wait for longer than the users do.
static void with_threads(void)
{
    pthread_t threads[3 * USERS];
    for (int i = 0; i < 3 * USERS; i++)
        threads[i] = start_thread(i < USERS ? run_user : run_parked);
    keeper();
    pthread_mutex_lock(&idle_lock);
    pthread_cond_broadcast(&idle_condition);
    pthread_mutex_unlock(&idle_lock);
    for (int i = 0; i < 3 * USERS; i++)
        pthread_join(threads[i], NULL);
}

static void with_processes(void (*run)(void))
{
    for (int i = 0; i < USERS; i++)
        start_process("user", run);
    keeper();
    wait_for_children();
}

// Defines a scene's way to take its lock and to give it back.
#define LOCKING(name, taking, giving)                                                              \
    static void take_##name(int is_keeper)                                                         \
    {                                                                                              \
        taking;                                                                                    \
    }                                                                                              \
    static void give_##name(void)                                                                  \
    {                                                                                              \
        giving;                                                                                    \
    }                                                                                              \
    static void use_##name(void)                                                                   \
    {                                                                                              \
        take = take_##name;                                                                        \
        give = give_##name;                                                                        \
    }

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER, *chosen = &cache_lock;
LOCKING(mutex, pthread_mutex_lock(chosen), pthread_mutex_unlock(chosen))

static void static_mutex(void)
{
    use_mutex();
    with_threads();
}

static void member_mutex(void)
{
    static struct {
        char before[64];
        pthread_mutex_t lock;
    } table;
    chosen = &table.lock;
    static_mutex();
}

static void inheriting_mutex(void)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(chosen, &attributes);
    static_mutex();
}

static void heap_mutex(void)
{
    chosen = calloc(1, sizeof(cache_lock));
    dprintf(STDERR_FILENO, "at %p\n", (void *)chosen);
    static_mutex();
}

static int lock_file;

// Each user has the lock at an address of its own.
static void user_of_file(void)
{
    size_t size = (size_t)(getpid() % 16 + 1) << 20;
    chosen = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, lock_file, 0);
    user();
}

static void shared_mutex(void)
{
    lock_file = memfd_create("lock", 0);
    check(ftruncate(lock_file, sizeof(cache_lock)));
    chosen = mmap(NULL, sizeof(cache_lock), PROT_READ | PROT_WRITE, MAP_SHARED, lock_file, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(chosen, &attributes);
    use_mutex();
    with_processes(user_of_file);
}

static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
LOCKING(rwlock, (is_keeper ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&index_lock),
        pthread_rwlock_unlock(&index_lock))

static void rwlock(void)
{
    use_rwlock();
    with_threads();
}

static atomic_int gate; // 0 if it is free, and 2 if anyone may be waiting.
LOCKING(gate,
        while (atomic_exchange(&gate, 2)) syscall(SYS_futex, &gate, FUTEX_WAIT_PRIVATE, 2, NULL),
        gate = 0;
        syscall(SYS_futex, &gate, FUTEX_WAKE_PRIVATE, 1))

static void own_futex(void)
{
    use_gate();
    with_threads();
}

static sem_t *semaphore;
LOCKING(posix, sem_wait(semaphore), sem_post(semaphore))

static void posix_semaphore(void)
{
    semaphore = share_memory(sizeof(*semaphore));
    sem_init(semaphore, 1, 1);
    use_posix();
    with_processes(user);
}

static int set;
LOCKING(system_v, semop(set, &(struct sembuf){1, -1}, 1), semop(set, &(struct sembuf){1, 1}, 1))

static void system_v_semaphore(void)
{
    set = semget(IPC_PRIVATE, 2, 0600);
    check(set);
    use_system_v();
    give();
    with_processes(user);
    semctl(set, 0, IPC_RMID);
}

// As in PostgreSQL: a waiter joins the lock's queue, and sleeps on a semaphore of its own.
static struct {
    pthread_spinlock_t guard;
    int is_held, queue[USERS + 1], queued;
    atomic_int processes;
    sem_t semaphores[USERS + 1];
} * queued_lock;

DISTINCT static void join_queue(void)
{
    static int own = -1;
    own = own < 0 ? queued_lock->processes++ : own;
    pthread_spin_lock(&queued_lock->guard);
    int must_wait = queued_lock->is_held;
    queued_lock->is_held = 1;
    if (must_wait)
        queued_lock->queue[queued_lock->queued++] = own;
    pthread_spin_unlock(&queued_lock->guard);
    if (must_wait)
        sem_wait(&queued_lock->semaphores[own]);
}

static void hand_on(void)
{
    pthread_spin_lock(&queued_lock->guard);
    queued_lock->is_held = queued_lock->queued > 0;
    int next = queued_lock->is_held ? queued_lock->queue[--queued_lock->queued] : -1;
    pthread_spin_unlock(&queued_lock->guard);
    if (next >= 0)
        sem_post(&queued_lock->semaphores[next]);
}

LOCKING(queue, join_queue(), hand_on())

static void own_semaphores(void)
{
    queued_lock = share_memory(sizeof(*queued_lock));
    pthread_spin_init(&queued_lock->guard, PTHREAD_PROCESS_SHARED);
    for (int i = 0; i <= USERS; i++)
        sem_init(&queued_lock->semaphores[i], 1, 0);
    use_queue();
    with_processes(user);
}

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

static void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(second);
}

static void *run_left_handed(void *unused)
{
    take_both(&left, &right);
    return NULL;
}

static void deadlock(void)
{
    pthread_barrier_init(&both, NULL, 2);
    start_thread(run_left_handed);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    take_both(&right, &left);
}

static sem_t jobs;

static void *run_consumer(void *unused)
{
    sem_wait(&jobs);
    for (int round = 0; round < ROUNDS; round++)
        pthread_barrier_wait(&both);
    return NULL;
}

// These threads only wait for work, and for each other.
static void nothing_contended(void)
{
    sem_init(&jobs, 0, 0);
    pthread_barrier_init(&both, NULL, 2);
    pthread_t consumers[] = {start_thread(run_consumer), start_thread(run_consumer)};
    usleep(5 * HOLD_US);
    for (int i = 0; i < 2; i++) {
        usleep(HOLD_US);
        sem_post(&jobs);
    }
    pthread_join(consumers[0], NULL);
    pthread_join(consumers[1], NULL);
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        {"static", static_mutex},
        {"member", member_mutex},
        {"inheriting", inheriting_mutex},
        {"heap", heap_mutex},
        {"shared", shared_mutex},
        {"rwlock", rwlock},
        {"futex", own_futex},
        {"posix", posix_semaphore},
        {"system-v", system_v_semaphore},
        {"queued", own_semaphores},
        {"deadlock", deadlock},
        {"idle", nothing_contended},
        {NULL},
    };
    is_over = share_memory(sizeof(*is_over));
    return count < 2 || play(scenes, arguments[1]);
}
