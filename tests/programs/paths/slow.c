// Requests that are slow for a known cause. Each scene prints how long its request and its cause
// took.
//
//     slow SCENE [CAUSE_MS [OTHER_MS]]
//
// OTHER_MS is the length of work that goes on meanwhile, and that the request does not wait for.
#include <arpa/inet.h>
#include <fcntl.h>
#include <kerntide/event.h>
#include <sched.h>

#include "paths/scene.h"

KT_PROVIDER(provider, "Scenes");

#define STAGES 3
#define HOGS 3
#define PIECES 20
#define PARKED_WORKERS 3
#define SETTLING_US 20000

static long cause_ms = 200, other_ms = 100;
static double request_start_ms;

static void begin_request(uint64_t id)
{
    request_start_ms = now_ms();
    KT_START(provider, "Request", KT_LEVEL_INFO, 1, id);
}

static void end_request(uint64_t id)
{
    KT_STOP(provider, "Request", KT_LEVEL_INFO, 1, id);
    tell("request", now_ms() - request_start_ms);
}

static void send_byte(int fd)
{
    check(write(fd, "", 1));
}

static void receive_byte(int fd)
{
    check(read(fd, &(char){0}, 1));
}

DISTINCT static void crunch(void)
{
    MEASURED("cause") SPIN(cause_ms);
}

DISTINCT static void prepare(long ms)
{
    MEASURED("prepare") SPIN(ms);
}

DISTINCT static void tidy_up(void)
{
    usleep(other_ms * 1000);
}

static int pipes[STAGES + 1][2];

static void first_stage(void)
{
    receive_byte(pipes[0][0]);
    prepare(40);
    send_byte(pipes[1][1]);
    tidy_up();
}

static void second_stage(void)
{
    receive_byte(pipes[1][0]);
    crunch();
    send_byte(pipes[2][1]);
}

static void third_stage(void)
{
    receive_byte(pipes[2][0]);
    send_byte(pipes[3][1]);
}

static void pass_through_pipes(void)
{
    for (int i = 0; i <= STAGES; i++)
        check(pipe(pipes[i]));
    start_process("first", first_stage);
    start_process("second", second_stage);
    start_process("third", third_stage);
    usleep(SETTLING_US);
    begin_request(1);
    send_byte(pipes[0][1]);
    receive_byte(pipes[STAGES][0]);
    end_request(1);
    wait_for_children();
}

static pthread_mutex_t stock_lock = PTHREAD_MUTEX_INITIALIZER;

DISTINCT static void audit(void)
{
    pthread_mutex_lock(&stock_lock);
    send_byte(pipes[0][1]);
    SPIN(cause_ms);
    pthread_mutex_unlock(&stock_lock);
}

static void *run_auditor(void *unused)
{
    name_thread("auditor");
    audit();
    return NULL;
}

static void *run_clerk(void *unused)
{
    name_thread("clerk");
    pthread_mutex_lock(&stock_lock);
    pthread_mutex_unlock(&stock_lock);
    return NULL;
}

// The clerks queue up first, so it is one of them that wakes the request.
static void wait_in_a_convoy(void)
{
    check(pipe(pipes[0]));
    pthread_t auditor = start_thread(run_auditor);
    receive_byte(pipes[0][0]);
    pthread_t clerks[] = {start_thread(run_clerk), start_thread(run_clerk)};
    begin_request(1);
    prepare(40);
    MEASURED("cause") pthread_mutex_lock(&stock_lock);
    pthread_mutex_unlock(&stock_lock);
    end_request(1);
    pthread_join(auditor, NULL);
    pthread_join(clerks[0], NULL);
    pthread_join(clerks[1], NULL);
}

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_jobs = PTHREAD_COND_INITIALIZER, never = PTHREAD_COND_INITIALIZER;
static void (*jobs[2])(void);
static size_t queued;

static void enqueue(void (*job)(void))
{
    pthread_mutex_lock(&queue_lock);
    jobs[queued++] = job;
    pthread_cond_signal(&has_jobs);
    pthread_mutex_unlock(&queue_lock);
}

static void *run_worker(void *unused)
{
    name_thread("worker");
    for (size_t taken = 0; taken < sizeof(jobs) / sizeof(*jobs); taken++) {
        pthread_mutex_lock(&queue_lock);
        while (taken == queued)
            pthread_cond_wait(&has_jobs, &queue_lock);
        pthread_mutex_unlock(&queue_lock);
        jobs[taken]();
    }
    return NULL;
}

static void *run_parked(void *unused)
{
    name_thread("parked");
    struct timespec soon;
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_sec += soon.tv_nsec >= 800000000;
    soon.tv_nsec = (soon.tv_nsec + 200000000) % 1000000000;
    pthread_mutex_lock(&queue_lock);
    pthread_cond_timedwait(&never, &queue_lock, &soon);
    pthread_mutex_unlock(&queue_lock);
    return NULL;
}

static void serve(void)
{
    prepare(40);
    end_request(1);
}

// The request ends on the worker, which has another job to finish first.
static void wait_in_a_queue(void)
{
    for (int i = 0; i < PARKED_WORKERS; i++)
        start_thread(run_parked);
    pthread_t worker = start_thread(run_worker);
    usleep(SETTLING_US);
    begin_request(1);
    enqueue(crunch);
    enqueue(serve);
    pthread_join(worker, NULL);
}

static volatile int *is_over;

static void hog(void)
{
    while (!*is_over)
        continue;
}

static void stay_on_this_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    check(sched_setaffinity(0, sizeof(one), &one));
}

// Whatever keeps it from its CPU is the cause.
static void work_alone(void)
{
    long cpu_us = thread_cpu_us();
    begin_request(1);
    SPIN(cause_ms / 2);
    tell("cause", now_ms() - request_start_ms - (double)(thread_cpu_us() - cpu_us) / 1e3);
    end_request(1);
}

static void wait_for_a_cpu(void)
{
    stay_on_this_cpu();
    is_over = share_memory(sizeof(*is_over));
    for (int i = 0; i < HOGS; i++)
        start_process("hog", hog);
    work_alone();
    *is_over = 1;
    wait_for_children();
}

DISTINCT static void commit(int fd)
{
    long cpu_us = thread_cpu_us();
    double start_ms = now_ms();
    check(fsync(fd));
    tell("cause", now_ms() - start_ms - (double)(thread_cpu_us() - cpu_us) / 1e3);
}

static void wait_for_the_disk(void)
{
    static char block[1 << 18];
    int fd = open("journal", O_CREAT | O_WRONLY | O_TRUNC, 0600);
    check(fd);
    begin_request(1);
    prepare(10);
    for (int i = 0; i < 20; i++) {
        check(write(fd, block, sizeof(block)));
        commit(fd);
    }
    end_request(1);
}

static void ticker(void)
{
    usleep((cause_ms + other_ms) * 1000);
    send_byte(pipes[0][1]);
}

// The ticker is asleep long before the request begins to wait for it.
static void wait_for_a_tick(void)
{
    check(pipe(pipes[0]));
    begin_request(1);
    start_process("ticker", ticker);
    prepare(other_ms);
    MEASURED("cause") receive_byte(pipes[0][0]);
    end_request(1);
    wait_for_children();
}

// The child is at work long before the request begins to wait for it.
static void work_beside_a_child(void)
{
    begin_request(1);
    start_process("child", crunch);
    tidy_up();
    wait_for_children();
    end_request(1);
}

// The helper only stops when it is told to, by a flag that no record shows.
static void stop_a_helper(void)
{
    is_over = share_memory(sizeof(*is_over));
    begin_request(1);
    start_process("hog", hog);
    MEASURED("cause") usleep(5 * cause_ms * 1000);
    *is_over = 1;
    wait_for_children();
    end_request(1);
}

static void producer(void)
{
    for (int i = 0; i < PIECES; i++) {
        usleep(cause_ms * 1000 / 10);
        send_byte(pipes[0][1]);
    }
}

// The consumer's work on each piece is done while the next is being made.
static void consume_a_stream(void)
{
    check(pipe(pipes[0]));
    begin_request(1);
    start_process("producer", producer);
    for (int i = 0; i < PIECES; i++) {
        receive_byte(pipes[0][0]);
        usleep(cause_ms * 1000 / 30);
    }
    end_request(1);
    tell("cause", (double)cause_ms * PIECES / 10);
    wait_for_children();
}

static int listener;

static void server(void)
{
    int connection = accept(listener, NULL, NULL);
    receive_byte(connection);
    crunch();
    send_byte(connection);
}

static void ask_a_server(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    check(bind(listener, (struct sockaddr *)&address, size));
    check(listen(listener, 1));
    check(getsockname(listener, (struct sockaddr *)&address, &size));
    start_process("server", server);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    check(connect(connection, (struct sockaddr *)&address, size));
    begin_request(1);
    prepare(40);
    send_byte(connection);
    receive_byte(connection);
    end_request(1);
    wait_for_children();
}

DISTINCT static void refresh(void)
{
    MEASURED("cause") usleep(cause_ms * 1000);
}

// Requests 10, 20 and 30 are slow.
static void serve_many(void)
{
    for (uint64_t id = 1; id <= 30; id++) {
        begin_request(id);
        prepare(3);
        if (id % 10 == 0)
            refresh();
        end_request(id);
    }
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        {"pipes", pass_through_pipes},
        {"convoy", wait_in_a_convoy},
        {"queue", wait_in_a_queue},
        {"cpu", wait_for_a_cpu},
        {"alone", work_alone},
        {"fsync", wait_for_the_disk},
        {"tick", wait_for_a_tick},
        {"child", work_beside_a_child},
        {"server", ask_a_server},
        {"many", serve_many},
        {"nap", refresh},
        {"helper", stop_a_helper},
        {"stream", consume_a_stream},
        {"crunch", crunch},
        {NULL},
    };
    cause_ms = count > 2 ? strtol(arguments[2], NULL, 10) : cause_ms;
    other_ms = count > 3 ? strtol(arguments[3], NULL, 10) : other_ms;
    return count < 2 || play(scenes, arguments[1]);
}
