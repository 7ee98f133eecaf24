#include "capture/functions/command_binaries.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include "base/numbers.h"
#include "base/text.h"
#include "binary/probing/files.h"
#include "os/file.h"
#include "system/account.h"
#include "system/processes.h"

#define MAX_LISTING_SIZE MIB
#define MAX_PROGRAMS 8

struct own_loader {
    struct arena *arena;
    const char *path;
};

static void take_own_loader(void *context, const struct executable_mapping *mapping)
{
    struct own_loader *loader = context;
    if (mapping->start - mapping->offset == getauxval(AT_BASE))
        loader->path = arena_copy_text(loader->arena, mapping->path);
}

// Asks our own dynamic loader what it would load, which runs none of it. Another program's loader
// could be any code.
static void read_listing(const char *loader, const char *program, const char *user,
                         struct buffer *ret)
{
    CLEANUP(account_deinit) struct account account = {0};
    int ends[2];
    if ((user && !succeeds(account_init(&account, user))) || pipe2(ends, O_CLOEXEC) < 0)
        return;
    AUTO_CLOSE int ours = ends[0];
    pid_t child = fork();
    if (!child) {
        if (!account_become(&account) && dup2(ends[1], STDOUT_FILENO) >= 0 && !close(STDERR_FILENO))
            execl(loader, loader, "--list", program, NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    file_read_limited(ours, MAX_LISTING_SIZE, ret);
    cleanup_descriptor(&ours);
    if (child > 0)
        waitpid(child, NULL, 0);
}

// A line is "NAME => PATH (ADDRESS)".
static void add_libraries(char *listing, struct arena *arena, struct text_vector *ret)
{
    for (char *line; (line = strsep(&listing, "\n"));) {
        char *arrow = strstr(line, " => "), *end = strrchr(line, '(');
        if (arrow && end && end > arrow + strlen(" => "))
            vector_push(ret, arena_format(arena, "%.*s", (int)(end - arrow - strlen(" =>  ")),
                                          arrow + strlen(" => ")));
    }
}

// Returns NULL unless `word` names an executable file.
static const char *find_program(const char *word, bool searches_path, struct arena *arena)
{
    AUTO_FREE char *path = searches_path || strchr(word, '/') ? file_find_program(word) : NULL;
    AUTO_CLOSE int fd = path ? file_open_regular(AT_FDCWD, path, 0) : -1;
    char start[128] = {0};
    if (fd < 0)
        return NULL;
    file_read_part(fd, 0, start, sizeof(start) - 1);
    if (!text_starts_with(start, "#!"))
        return arena_copy_text(arena, path);
    const char *interpreter = start + strspn(start, "#! \t");
    return arena_format(arena, "%.*s", (int)strcspn(interpreter, " \t\r\n"), interpreter);
}

void command_list_binaries(char *const *arguments, const char *user, struct arena *arena,
                           struct text_vector *ret)
{
    struct own_loader loader = {arena};
    process_for_each_mapping(getpid(), take_own_loader, &loader);
    unsigned count = 0;
    for (char *const *word = arguments; *word && count < MAX_PROGRAMS; word++) {
        const char *program = find_program(*word, word == arguments, arena);
        if (!program || text_is_listed(program, ret))
            continue;
        count++;
        vector_push(ret, program);
        const char *its_loader = program_read_loader(program, arena);
        if (!its_loader)
            continue;
        vector_push(ret, its_loader);
        AUTO_VECTOR struct buffer listing = {0};
        if (loader.path)
            read_listing(loader.path, program, user, &listing);
        add_libraries(buffer_text(&listing), arena, ret);
    }
    // Adds the loader too, for any program that those binaries start.
    if (loader.path)
        vector_push(ret, loader.path);
}
