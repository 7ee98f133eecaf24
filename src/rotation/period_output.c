#include "rotation/period_output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "os/file.h"
#include "trace_writer/chunk_packer.h"

struct error *period_folder_create(const char *folder)
{
    AUTO_FREE char *path = text_format("%.*s", (int)strlen(folder) - 1, folder);
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure = *path ? pinned_path_init(&pinned, path) : 0;
    if (*path && !failure && mkdir(pinned.path, S_IRWXU) == 0) {
        AUTO_CLOSE int fd = open(pinned.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        // Under sudo, the user could have put another of root's folders in its place by now.
        if (fd >= 0 && fstat(fd, &status) == 0 &&
            (status.st_mode & ALLPERMS & ~S_ISGID) == S_IRWXU && status.st_nlink <= 2)
            sudo_give_to_user(fd);
        return NULL;
    }
    failure = failure ?: *path && errno != EEXIST ? errno : 0;
    struct stat status;
    if (!failure && stat(folder, &status) < 0)
        failure = errno;
    if (failure == ENOTDIR)
        return error_usage("--rotate writes to a folder, and %s is a file; name a folder with -o",
                           path);
    return failure ? error_advice(error_system(failure, "cannot create the folder %s", path),
                                  "name another with -o")
                   : NULL;
}

void period_output_init(struct period_output *output, char *path)
{
    *output = (struct period_output){path, OUTPUT_FILE_NONE};
    struct file_header header = make_file_header();
    buffer_append(&output->backlog, &header, sizeof(header));
    output->size = sizeof(header);
}

bool period_output_is_syncing(struct period_output *output)
{
    if (output->is_syncing && aio_error(&output->sync) != EINPROGRESS) {
        aio_return(&output->sync);
        output->is_syncing = false;
    }
    return output->is_syncing;
}

static void wait_for_sync(struct period_output *output)
{
    while (period_output_is_syncing(output))
        aio_suspend(&(const struct aiocb *){&output->sync}, 1, NULL);
}

void period_output_deinit(struct period_output *output)
{
    wait_for_sync(output);
    output_file_deinit(&output->file);
    vector_deinit(&output->backlog);
    free(output->path);
}

void period_output_add(void *context, const struct chunk_header *header, const void *stored)
{
    struct period_output *output = context;
    buffer_append(&output->backlog, header, sizeof(*header));
    buffer_append(&output->backlog, stored, header->stored_size);
    output->size += sizeof(*header) + header->stored_size;
}

static int number_of(struct error *err)
{
    int number = err ? err->number ?: EIO : 0;
    error_destroy(err);
    return number;
}

static struct error *create_folder_of(const char *path)
{
    AUTO_FREE char *folder = text_format("%.*s", (int)(path_base_name(path) - path), path);
    return period_folder_create(folder);
}

// The file is published only once it has its first chunk, which identifies it as a period.
static int create_file(struct period_output *output)
{
    struct chunk_header first;
    memcpy(&first, output->backlog.items + sizeof(struct file_header), sizeof(first));
    int failure = number_of(create_folder_of(output->path)
                                ?: output_file_init_beside(&output->file, output->path));
    if (!failure)
        failure = file_write_all(output->file.fd, output->backlog.items,
                                 TRACE_START_SIZE + first.stored_size);
    failure = failure ?: number_of(output_file_publish_new(&output->file, output->path));
    if (failure) {
        output_file_deinit(&output->file);
        output->file = OUTPUT_FILE_NONE;
    }
    return failure;
}

// If restoring fails, rows still go to the deleted file, and the next try copies them too.
static void restore_if_deleted(struct period_output *output)
{
    struct stat status;
    if (fstat(output->file.fd, &status) < 0 || status.st_nlink)
        return;
    wait_for_sync(output);
    output->file.is_published = true;
    error_destroy(create_folder_of(output->path) ?: output_file_restore(&output->file, &(bool){0}));
}

char *period_output_find_path(const struct period_output *output)
{
    AUTO_FREE char *path = file_read_link("%s", descriptor_path(output->file.fd).text);
    struct stat ours, named;
    bool is_there = fstat(output->file.fd, &ours) == 0 && lstat(path, &named) == 0 &&
                    named.st_ino == ours.st_ino;
    return is_there ? take_pointer(path) : text_copy(output->path);
}

int period_output_write(struct period_output *output)
{
    struct buffer *backlog = &output->backlog;
    int failure = output->file.fd < 0 ? create_file(output) : 0;
    if (failure)
        return failure;
    restore_if_deleted(output);
    uint64_t offset = output->size - backlog->count;
    size_t written = 0;
    while (written < backlog->count && !failure) {
        ssize_t size = pwrite(output->file.fd, backlog->items + written, backlog->count - written,
                              (off_t)(offset + written));
        failure = size < 0 && errno != EINTR ? errno : 0;
        written += size < 0 ? 0 : (size_t)size;
    }
    if (written)
        memmove(backlog->items, backlog->items + written, backlog->count -= written);
    return failure;
}

void period_output_sync(struct period_output *output)
{
    uint64_t written_size = output->size - output->backlog.count;
    if (output->file.fd < 0 || written_size == output->synced_size ||
        period_output_is_syncing(output))
        return;
    output->sync = (struct aiocb){output->file.fd, .aio_sigevent.sigev_notify = SIGEV_NONE};
    output->is_syncing = aio_fsync(O_DSYNC, &output->sync) == 0;
    output->synced_size = written_size;
}
