#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sanitizer/lsan_interface.h>
#include <sys/stat.h>

#include "model/model.h"
#include "os/file.h"
#include "render/render.h"
#include "trace_file/input_file.h"

#define TERMINAL_WIDTH 80

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((struct bytes){data, size});
    return 0;
}

// On some malformed files, libelf 0.188 does not free a table of section names that it has read.
const char *__lsan_default_suppressions(void)
{
    return "leak:libelf.so";
}

void fail_requirement(const char *condition)
{
    fprintf(stderr, "a promise was broken: %s\n", condition);
    abort();
}

bool succeeded(struct error *err)
{
    bool is_fine = !err;
    REQUIRE(is_fine || *err->message);
    error_destroy(err);
    return is_fine;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder(), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    static char path[PATH_MAX / 2];
    if (*path)
        return path;
    snprintf(path, sizeof(path), "%s/kerntide-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    REQUIRE(mkdtemp(path));
    setenv("XDG_CONFIG_HOME", path, true);
    atexit(remove_scratch_folder);
    return path;
}

const char *scratch_file(const char *name, struct bytes contents)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", scratch_folder(), name);
    for (char *slash = path + strlen(scratch_folder()); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    // On some filesystems, truncating a file makes its next close wait for the disk.
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(file_write_all(fd, contents.data, contents.size) == 0);
    return path;
}

bool fuzzed_binary_init(struct fuzzed_binary *fuzzed, struct elf_file *file)
{
    if (!file)
        return false;
    REQUIRE(succeeded(symbol_search_create(&(struct symbol_options){0}, &fuzzed->search)));
    fuzzed->binary = binary_create(file, "/fuzzed", -1, fuzzed->search);
    return true;
}

void fuzzed_binary_deinit(struct fuzzed_binary *fuzzed)
{
    binary_destroyp(&fuzzed->binary);
    symbol_search_destroyp(&fuzzed->search);
}

FILE *discarded(void)
{
    static FILE *file;
    file = file ?: fopen("/dev/null", "we");
    REQUIRE(file);
    return file;
}

void render_and_discard(const struct answer *answer)
{
    render_text(answer, TERMINAL_WIDTH, discarded());
    render_json(answer, discarded());
    if (answer->main_table)
        render_csv(answer, discarded());
}

void require_intact_trace(int fd)
{
    CLEANUP(trace_reader_destroyp) struct trace_reader *reader = NULL;
    REQUIRE(succeeded(trace_reader_create(fd, "imported.tide", &reader)));
    CLEANUP(model_destroyp) struct model *model = model_create(take_pointer(reader), MODEL_WHOLE);
    REQUIRE(model_health(model).sealed && !model_health(model).damaged_parts);
}
