#include "binary/lines/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/numbers.h"
#include "base/progress.h"
#include "binary/compressed_section.h"
#include "binary/elf_binary.h"
#include "binary/lines/dwarf_open.h"
#include "binary/lines/dwarf_walk.h"
#include "binary/reader.h"
#include "os/file.h"
#include "os/stop_signals.h"

// Far above what a browser's DWARF needs; the limit ends an endless loop.
#define CPU_LIMIT_SECONDS 120
#define CHECK_INTERVAL_MS 100
#define SIZE_FOR_ONE_CHILD (2 * MIB) // Total size of debug files.

#define INTERRUPTED "reading them was interrupted; kerntide symbolize adds them"
#define INVALID "its debug information is not valid DWARF"

static int compare_addresses(const void *left, const void *right)
{
    return three_way(*(const file_address *)left, *(const file_address *)right);
}

void line_query_sort(struct line_query *query)
{
    vector_sort(&query->addresses, compare_addresses);
}

void line_query_deinit(struct line_query *query)
{
    vector_deinit(&query->addresses);
    vector_deinit(&query->ranges);
}

void line_results_deinit(struct line_results *results)
{
    vector_deinit(&results->levels);
    vector_deinit(&results->starts);
    vector_deinit(&results->callees);
    vector_deinit(&results->owners);
    string_pool_deinit(&results->paths);
    vector_for_each (file, &results->files)
        vector_deinit(&file->positions);
    vector_deinit(&results->files);
    string_pool_deinit(&results->faults);
    id_map_deinit(&results->incomplete);
    vector_deinit(&results->storage);
}

void line_job_deinit(struct line_job *job)
{
    line_query_deinit(&job->query);
    line_results_deinit(&job->results);
    error_destroy(job->failure);
}

struct waiting_jobs {
    struct line_job **items;
    size_t count;
};

// Sends the answer's size, and then the answer.
static bool send_answer(const struct line_job *job, struct symbol_search *search, int answer_fd)
{
    struct debug_origin origin = {binary_debug_file(job->binary), .search = search};
    origin.binary_path = binary_path(job->binary, &origin.root_fd);
    struct debug_info *info = debug_info_open(&origin);
    uint64_t base = binary_base(job->binary);
    CLEANUP(line_query_deinit)
    struct line_query in_file = {.wants_callees = job->query.wants_callees,
                                 .wants_positions = job->query.wants_positions};
    vector_for_each (address, &job->query.addresses)
        vector_push(&in_file.addresses, *address + base);
    vector_for_each (range, &job->query.ranges)
        vector_push(&in_file.ranges, {range->start + base, range->end + base});
    AUTO_VECTOR struct buffer answer = {0};
    (job->query.answer ?: dwarf_answer_query)(info, &in_file, &answer);
    return !file_write_all(answer_fd, &answer.count, sizeof(answer.count)) &&
           !file_write_all(answer_fd, answer.items, answer.count);
}

// The child frees little memory, so it answers several jobs only while their files are small.
static _Noreturn void run_child(struct waiting_jobs jobs, struct symbol_search *search,
                                int answer_fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_SECONDS, CPU_LIMIT_SECONDS});
    uint64_t read_size = 0;
    for (size_t i = 0; i < jobs.count && read_size < SIZE_FOR_ONE_CHILD; i++) {
        if (!send_answer(jobs.items[i], search, answer_fd))
            _exit(EXIT_FAILURE);
        read_size += (uint64_t)binary_debug_file(jobs.items[i]->binary)->opened_as.st_size;
    }
    _exit(EXIT_SUCCESS);
}

// False if a signal asks us to stop first.
static bool read_answers(int fd, struct buffer *answers)
{
    uint8_t data[64 * KIB];
    while (!stop_signal_is_pending()) {
        progress_update("reading source lines", 0, 0);
        if (poll(&(struct pollfd){fd, POLLIN}, 1, CHECK_INTERVAL_MS) <= 0)
            continue;
        ssize_t size = TEMP_FAILURE_RETRY(read(fd, data, sizeof(data)));
        if (size <= 0)
            return true;
        buffer_append(answers, data, (size_t)size);
    }
    return false;
}

// Even after a failure, there may be answers to the first of the jobs.
static struct error *ask_child(struct waiting_jobs jobs, struct symbol_search *search,
                               struct buffer *answers)
{
    if (stop_signal_is_pending())
        return error_failure(INTERRUPTED);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_system(errno, "cannot start a process to read its debug information");
    AUTO_CLOSE int read_end = ends[0];
    pid_t child = fork();
    if (child == 0)
        run_child(jobs, search, ends[1]);
    int failure = child < 0 ? errno : 0;
    close(ends[1]);
    if (failure)
        return error_system(failure, "cannot start a process to read its debug information");

    bool interrupted = !read_answers(read_end, answers);
    if (interrupted)
        kill(child, SIGKILL);
    cleanup_descriptor(&read_end);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (interrupted)
        return error_failure(INTERRUPTED);
    if (WIFSIGNALED(status))
        return error_failure("reading its debug information ended with signal %d (%s)",
                             WTERMSIG(status), strsignal(WTERMSIG(status)));
    return status ? error_failure(INVALID) : NULL;
}

static int compare_levels(const void *left, const void *right)
{
    const struct inline_level *a = left, *b = right;
    return three_way(a->address_index, b->address_index) ?: three_way(a->depth, b->depth);
}

static int compare_starts(const void *left, const void *right)
{
    const struct line_start *a = left, *b = right;
    return three_way(a->address, b->address);
}

static void parse_answer(const struct line_query *query, struct line_results *results)
{
    struct cursor cursor = cursor_over(buffer_bytes(&results->storage));
    struct file_evidence *file = NULL;
    while (cursor.left) {
        uint64_t record = cursor_varint(&cursor);
        if (record == RECORD_FILE) {
            uint32_t id = string_pool_id(&results->paths, cursor_string(&cursor));
            file = vector_slot(&results->files, id - 1);
            file->digest = cursor_varint(&cursor) ?: file->digest;
        } else if (record == RECORD_POSITION) {
            struct source_position position;
            position.line = (unsigned)cursor_varint(&cursor);
            position.column = (unsigned)cursor_varint(&cursor);
            if (file && position.line)
                vector_push(&file->positions, position);
        } else if (record == RECORD_CALLEE) {
            uint64_t index = cursor_varint(&cursor);
            const char *function = cursor_string(&cursor);
            const char *caller = cursor_string(&cursor);
            if (index < query->addresses.count)
                vector_push(&results->callees, {query->addresses.items[index], function, caller});
        } else if (record == RECORD_OWNER) {
            uint64_t index = cursor_varint(&cursor);
            const char *function = cursor_string(&cursor);
            bool is_described = cursor_varint(&cursor);
            if (index < query->addresses.count)
                vector_push(&results->owners,
                            {query->addresses.items[index], function, is_described});
        } else if (record == RECORD_FAULT) {
            string_pool_id(&results->faults, cursor_string(&cursor));
        } else if (record == RECORD_INCOMPLETE) {
            id_map_number(&results->incomplete, 0, cursor_varint(&cursor));
        } else if (record == RECORD_INLINE_LEVEL) {
            struct inline_level level;
            level.address_index = cursor_varint(&cursor);
            level.depth = (unsigned)cursor_varint(&cursor);
            level.function = cursor_string(&cursor);
            level.file = cursor_string(&cursor);
            level.line = (unsigned)cursor_varint(&cursor);
            if (level.address_index < query->addresses.count)
                vector_push(&results->levels, level);
        } else {
            struct line_start start;
            start.address = cursor_varint(&cursor);
            start.file = cursor_string(&cursor);
            start.line = (unsigned)cursor_varint(&cursor);
            vector_push(&results->starts, start);
        }
    }
}

// Returns how many of the jobs have a whole answer.
static size_t hand_out(struct bytes answers, struct waiting_jobs jobs)
{
    size_t count = 0;
    for (size_t size; count < jobs.count && answers.size >= sizeof(size); count++) {
        memcpy(&size, answers.data, sizeof(size));
        if (size > answers.size - sizeof(size))
            break;
        struct line_job *job = jobs.items[count];
        buffer_append(&job->results.storage, answers.data + sizeof(size), size);
        if (!job->query.answer)
            parse_answer(&job->query, &job->results);
        vector_for_each (start, &job->results.starts)
            start->address -= binary_base(job->binary);
        answers.data += sizeof(size) + size;
        answers.size -= sizeof(size) + size;
    }
    return count;
}

static void read_dwarf(struct line_job *jobs, size_t count, struct symbol_search *search)
{
    AUTO_VECTOR VECTOR(struct line_job *) with_dwarf = {0};
    for (size_t i = 0; i < count; i++) {
        if (!jobs[i].binary || (!jobs[i].query.answer && binary_has_all_lines(jobs[i].binary)) ||
            !binary_has_dwarf(jobs[i].binary))
            continue;
        jobs[i].failure = check_compressed_sections(binary_debug_file(jobs[i].binary));
        if (!jobs[i].failure)
            vector_push(&with_dwarf, &jobs[i]);
    }
    for (size_t done = 0; done < with_dwarf.count;) {
        struct waiting_jobs waiting = {with_dwarf.items + done, with_dwarf.count - done};
        AUTO_VECTOR struct buffer answers = {0};
        struct error *err = ask_child(waiting, search, &answers);
        size_t answered = hand_out(buffer_bytes(&answers), waiting);
        if (answered)
            error_destroy(err);
        else
            waiting.items[0]->failure = err ?: error_failure(INVALID);
        done += answered ?: 1;
    }
}

void line_jobs_run(struct line_job *jobs, size_t count, struct symbol_search *search)
{
    read_dwarf(jobs, count, search);
    progress_end();
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].binary && !jobs[i].query.answer)
            binary_add_lines(jobs[i].binary, &jobs[i]);
        vector_sort(&jobs[i].results.levels, compare_levels);
        vector_sort(&jobs[i].results.starts, compare_starts);
    }
}

struct error *binary_read_lines(struct binary *binary, struct symbol_search *search,
                                const struct line_query *query, struct line_results *ret)
{
    struct line_job job = {binary, *query};
    line_jobs_run(&job, 1, search);
    *ret = job.results;
    return job.failure;
}
