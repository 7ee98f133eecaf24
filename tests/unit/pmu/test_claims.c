#include <signal.h>
#include <sys/wait.h>

#include "os/file.h"
#include "pmu/claims.h"
#include "session/session.h"
#include "support/harness.h"

static struct pmu_encoding encoding = {"cpu", .type = 4, .config = 0x1c2, .takes_counter = true};
static const struct pmu_event first = {"first", .encodings = {&encoding, 1}};
static const struct pmu_event second = {"second:u", .encodings = {&encoding, 1}};

static int claim_both(enum pmu_use use, const char *events)
{
    return pmu_claim(&(struct pmu_event_list){(const struct pmu_event *[]){&first, &second}, 2},
                     use, events, NULL);
}

struct scene {
    char folder[32];
    struct arena arena;
    struct pmu_holders holders;
};

static void scene_init(struct scene *scene)
{
    *scene = (struct scene){"/tmp/kerntide-claims-XXXXXX"};
    assert_non_null(mkdtemp(scene->folder));
    setenv(SESSION_DIRECTORY_VARIABLE, scene->folder, true);
}

// The folder can be removed only if every claim has been.
static void scene_deinit(struct scene *scene)
{
    unsetenv(SESSION_DIRECTORY_VARIABLE);
    arena_deinit(&scene->arena);
    vector_deinit(&scene->holders);
    assert_int_equal(rmdir(scene->folder), 0);
}

static size_t count_holders(struct scene *scene)
{
    scene->holders.count = 0;
    pmu_list_holders(&scene->arena, &scene->holders);
    return scene->holders.count;
}

// The child does `work`, and then waits until `*ret_lifeline` is closed.
static pid_t start_holder(void (*work)(void), int *ret_lifeline)
{
    int ready[2], lifeline[2];
    assert_int_equal(pipe(ready) | pipe(lifeline), 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    close(pid ? lifeline[0] : lifeline[1]);
    if (!pid) {
        work();
        close(ready[1]);
        _exit((int)read(lifeline[0], &(char){0}, 1));
    }
    close(ready[1]);
    assert_int_equal(read(ready[0], &(char){0}, 1), 0);
    close(ready[0]);
    *ret_lifeline = lifeline[1];
    return pid;
}

static void end_holder(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

// Looking at the claims, or making another, must cost it neither its first nor its session.
static void claim_twice_as_session(void)
{
    struct session session;
    error_destroy(session_init_claimed(&session, "web"));
    claim_both(PMU_COUNT, "cswitch,irq");
    claim_both(PMU_SAMPLE, NULL);
    static struct arena arena;
    static struct pmu_holders holders;
    pmu_list_holders(&arena, &holders);
}

TEST(a_claim_names_its_session_until_that_is_killed)
{
    struct scene scene;
    scene_init(&scene);
    AUTO_CLOSE int lifeline = -1;
    pid_t pid = start_holder(claim_twice_as_session, &lifeline);
    assert_int_equal(count_holders(&scene), 4);
    const struct pmu_holder *holder = &scene.holders.items[1], *sampler = holder + 1;
    assert_int_equal(holder->pid, pid);
    assert_string_equal(holder->session, "web");
    assert_string_equal(holder->event, "second:u");
    assert_string_equal(holder->events, "cswitch,irq");
    assert_true(holder->use == PMU_COUNT && holder->type == 4 && holder->config == 0x1c2);
    assert_true(sampler->use == PMU_SAMPLE && !sampler->events && sampler->takes_counter);
    CLEANUP(session_deinit) struct session session = SESSION_NONE;
    assert_succeeds(session_init(&session, "web"));
    assert_true(session_is_live(&session));

    end_holder(pid);
    assert_int_equal(count_holders(&scene), 0);
    session_remove(&session);
    scene_deinit(&scene);
}

// Both go on, to wait on the lifeline.
static void claim_and_fork(void)
{
    claim_both(PMU_SAMPLE, NULL);
    fork();
}

TEST(a_child_that_outlives_the_holder_does_not_keep_its_claim)
{
    struct scene scene;
    scene_init(&scene);
    AUTO_CLOSE int lifeline = -1;
    pid_t pid = start_holder(claim_and_fork, &lifeline);
    assert_int_equal(count_holders(&scene), 2);
    assert_null(scene.holders.items[0].session);
    end_holder(pid);
    assert_int_equal(count_holders(&scene), 0);
    scene_deinit(&scene);
}

static void claim_and_let_go(void)
{
    close(claim_both(PMU_SAMPLE, NULL));
}

TEST(closing_a_claim_ends_it)
{
    struct scene scene;
    scene_init(&scene);
    AUTO_CLOSE int lifeline = -1;
    pid_t pid = start_holder(claim_and_let_go, &lifeline);
    assert_int_equal(count_holders(&scene), 0);
    end_holder(pid);
    scene_deinit(&scene);
}
