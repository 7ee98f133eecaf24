// Never resolve against what merely has the same name: the file may be from another machine, or
// the program may have been rebuilt since.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/text.h"
#include "binary/elf_binary.h"
#include "import/perf/importer.h"
#include "os/clock.h"
#include "os/file.h"

static bool is_ours(const char *recorded, const char *ours)
{
    return recorded && text_equal(recorded, ours);
}

// perf records no build IDs into a pipe or with -z, but it does record which inode was mapped. That
// is as good if the inode has been neither reused nor written to since.
static struct elf_file *open_by_inode(const struct importer *importer,
                                      const struct imported_module *module)
{
    CLEANUP(elf_file_destroyp)
    struct elf_file *file = module->inode ? elf_file_open(AT_FDCWD, module->row.path) : NULL;
    const char *host = importer->file.description.host;
    if (!file || file->opened_as.st_ino != module->inode ||
        (host && !is_ours(host, importer->request->kernel->host)) ||
        timespec_ns(file->opened_as.st_mtim) > importer->recorded_by_unix_ns)
        return NULL;
    long generation = 0;
    if (module->inode_generation && ioctl(file->fd, FS_IOC_GETVERSION, &generation) == 0 &&
        (uint32_t)generation != (uint32_t)module->inode_generation)
        return NULL;
    return take_pointer(file);
}

static struct binary *find_vdso(const struct importer *importer,
                                const struct imported_module *module)
{
    CLEANUP(binary_destroyp)
    struct binary *vdso = binary_open_vdso(module->first_mapped_at, importer->request->search);
    bool same = vdso && (module->row.build_id.size ? binary_has_build_id(vdso, module->row.build_id)
                                                   : is_ours(importer->file.description.kernel,
                                                             importer->request->kernel->release));
    return same ? take_pointer(vdso) : NULL;
}

void import_find_binary(struct importer *importer, struct imported_module *module)
{
    struct trace_module *row = &module->row;
    struct symbol_search *search = importer->request->search;
    CLEANUP(binary_destroyp) struct binary *binary = NULL;
    if (text_equal(row->path, "[vdso]")) {
        binary = find_vdso(importer, module);
    } else if (row->build_id.size) {
        binary = binary_find(row->path, row->build_id, search);
    } else {
        struct elf_file *file = open_by_inode(importer, module);
        binary = file ? binary_create(file, row->path, -1, search) : NULL;
    }
    if (binary && binary_header(binary)->has_code) {
        row->build_id = binary_header(binary)->build_id;
        module->code.rules.binary = take_pointer(binary);
        return;
    }
    row->flags |= MODULE_UNREADABLE;
    row->problem = row->build_id.size ? "no file here has the build ID that perf recorded"
                                      : "perf recorded no build ID to recognise a file by, which "
                                        "perf record --buildid-mmap does";
}

void import_find_kernel_names(struct importer *importer, struct imported_module *module)
{
    struct running_kernel *kernel = importer->request->kernel;
    const struct perf_description *description = &importer->file.description;
    struct trace_module *row = &module->row;
    bool is_core = text_equal(row->path, "[kernel]");
    AUTO_FREE char *name =
        is_core ? NULL : text_format("%.*s", (int)strlen(row->path) - 2, row->path + 1);
    // Without a build ID, the same release on the same host is the same kernel; a module, which is
    // what gets rebuilt, has no such excuse.
    bool matches = row->build_id.size ? kernel->matches(name, row->build_id, &module->kernel_base)
                                      : is_core && is_ours(description->kernel, kernel->release) &&
                                            is_ours(description->host, kernel->host);
    row->problem = "the running kernel is not the one that perf recorded";
    if (!matches)
        return;
    if (!kernel->symbols_loaded)
        kallsyms_read(&kernel->symbols);
    kernel->symbols_loaded = true;
    if (is_core)
        module->kernel_base = kernel->symbols.text_start;
    vector_for_each (part, &kernel->symbols.parts)
        if (is_core ? !part->name : is_ours(part->name, name))
            module->kernel_symbols = module->kernel_base ? &part->functions : NULL;
    row->flags |= module->kernel_symbols ? MODULE_HAS_SYMBOLS : 0;
    row->problem = module->kernel_symbols
                       ? NULL
                       : "the running kernel hides its addresses from this user, but not from sudo";
}

void import_find_perf_map(struct importer *importer, struct imported_module *module)
{
    if (!is_ours(importer->file.description.host, importer->request->kernel->host))
        return;
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, module->row.path, O_NOFOLLOW);
    AUTO_VECTOR struct buffer text = {0};
    struct stat status;
    // One that was begun after the recording is of a later process with the same pid.
    struct statx birth;
    if (fd < 0 || fstat(fd, &status) < 0 ||
        (geteuid() && status.st_uid && status.st_uid != geteuid()) ||
        (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &birth) == 0 && birth.stx_mask & STATX_BTIME &&
         (uint64_t)birth.stx_btime.tv_sec * NS_PER_SECOND > importer->recorded_by_unix_ns) ||
        file_read_rest(fd, &text))
        return;
    perf_map_feed(&module->map, buffer_bytes(&text));
    perf_map_finish(&module->map);
}
