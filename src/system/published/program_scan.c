#include "system/published/program_scan.h"

#include <limits.h>

#include "os/clock.h"
#include "os/file.h"
#include "system/processes.h"

#define YOUNGEST 8
#define BUDGET_NS (2 * NS_PER_MS)

void program_scan_deinit(struct program_scan *scan)
{
    vector_for_each (memory, &scan->programs)
        program_memory_deinit(memory);
    vector_deinit(&scan->programs);
    id_map_deinit(&scan->listed);
    vector_deinit(&scan->children);
}

static bool is_known(const void *context, uint64_t inode)
{
    const struct program_scan *scan = context;
    vector_for_each (memory, &scan->programs)
        if (memory->inode == inode)
            return true;
    return false;
}

static void look_into(struct program_scan *scan, unsigned pid)
{
    if (program_memory_search((pid_t)pid, is_known, scan, &scan->programs) == SEARCH_CLOSED)
        scan->unreachable = (pid_t)pid;
}

static void drop_ended(struct program_scan *scan)
{
    size_t kept = 0;
    vector_for_each (memory, &scan->programs) {
        if (program_memory_is_in_use(memory)) {
            scan->programs.items[kept++] = *memory;
            continue;
        }
        // The process may have called exec, so it counts as new.
        *id_map_slot(&scan->listed, 1, (uint64_t)memory->pid) = 1;
        program_memory_deinit(memory);
    }
    scan->programs.count = kept;
}

// Pids wrap, so the youngest process has the highest pid that is not above the last one given out.
static size_t find_youngest(const struct id_vector *pids)
{
    long last = file_read_number("/proc/sys/kernel/ns_last_pid", LONG_MAX);
    size_t count = pids->count;
    while (count && pids->items[count - 1] > last)
        count--;
    return (count ?: pids->count) - 1;
}

void program_scan_refresh(struct program_scan *scan)
{
    drop_ended(scan);
    scan->unreachable = 0;
    AUTO_VECTOR struct id_vector pids = {0};
    process_list_all(&pids);
    bool is_first = !scan->listed.count;
    if (is_first)
        process_list_children(getpid(), &scan->children);
    size_t youngest = find_youngest(&pids);
    struct id_map listed = {0};
    for (size_t i = 0; i < pids.count; i++) {
        unsigned pid = pids.items[i];
        bool is_new = !id_map_get(&scan->listed, 0, pid);
        bool is_young = (youngest + pids.count - i) % pids.count < YOUNGEST;
        if (is_new || is_young || id_map_get(&scan->listed, 1, pid) ||
            id_vector_contains(&scan->children, pid))
            look_into(scan, pid);
        id_map_number(&listed, 0, pid);
        // A process that has just started may not have loaded its libraries yet.
        if (is_new && !is_first)
            id_map_number(&listed, 1, pid);
    }
    id_map_deinit(&scan->listed);
    scan->listed = listed;

    uint64_t until_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + BUDGET_NS;
    for (size_t i = 0;
         !is_first && i < pids.count && clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns; i++)
        look_into(scan, pids.items[scan->turn++ % pids.count]);
}
