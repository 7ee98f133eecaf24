#include "os/disk_cache.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

#include "base/memory.h"
#include "os/file.h"
#include "support/harness.h"

#define FOLDER_TEMPLATE "/tmp/kerntide-cache-test.XXXXXX"

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    return remove(path);
}

static void remove_folder(char **folder)
{
    nftw(*folder, remove_one, 2, FTW_DEPTH | FTW_PHYS);
    free(*folder);
}

static char *use_new_folder(void)
{
    char *folder = mkdtemp(text_copy(FOLDER_TEMPLATE));
    assert_non_null(folder);
    setenv(DISK_CACHE_DIRECTORY_VARIABLE, folder, true);
    return folder;
}

static bool has(const char *name, const char *key, struct bytes contents)
{
    CLEANUP(disk_cache_entry_deinit) struct disk_cache_entry entry = {0};
    if (!disk_cache_find(name, text_bytes(key), &entry))
        return false;
    assert_true(bytes_equal(entry.contents, contents));
    return true;
}

TEST(an_entry_is_found_only_by_its_key)
{
    CLEANUP(remove_folder) char *folder = use_new_folder();
    disk_cache_store("a", text_bytes("first"), text_bytes("one"));
    assert_true(has("a", "first", text_bytes("one")));
    assert_false(has("a", "second", text_bytes("one")));
    disk_cache_store("a", text_bytes("second"), text_bytes("two"));
    assert_true(has("a", "second", text_bytes("two")));
    assert_false(has("a", "first", text_bytes("one")));
    assert_true(file_exists("%s/a.kerntide-cache", folder));
}

TEST(a_damaged_entry_is_not_found)
{
    CLEANUP(remove_folder) char *folder = use_new_folder();
    disk_cache_store("a", text_bytes("key"), text_bytes("contents"));
    AUTO_FREE char *path = text_format("%s/a.kerntide-cache", folder);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END);
    assert_int_equal(pwrite(fd, "!", 1, size - 1), 1);
    for (; size >= 0; size--) {
        assert_int_equal(ftruncate(fd, size), 0);
        assert_false(has("a", "key", text_bytes("contents")));
    }
}

TEST(a_folder_that_others_can_enter_is_neither_read_nor_written)
{
    CLEANUP(remove_folder) char *folder = use_new_folder();
    disk_cache_store("a", text_bytes("key"), text_bytes("one"));
    chmod(folder, S_IRWXU | S_IXOTH);
    assert_false(has("a", "key", text_bytes("one")));
    disk_cache_store("b", text_bytes("key"), text_bytes("two"));
    assert_false(file_exists("%s/b.kerntide-cache", folder));
}

TEST(the_entry_used_longest_ago_makes_room)
{
    CLEANUP(remove_folder) char *folder = use_new_folder();
    size_t size = DISK_CACHE_MAX_SIZE / 3;
    AUTO_FREE uint8_t *zeros = allocate(size, 1);
    struct bytes third = {zeros, size};
    const char *const files[] = {"notes.txt", "a.kerntide-cache", "b.kerntide-cache"};
    disk_cache_store("a", text_bytes("key"), third);
    disk_cache_store("b", text_bytes("key"), third);
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, files[i]);
        AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
        assert_int_equal(futimens(fd, (struct timespec[]){{(time_t)i}, {(time_t)i}}), 0);
    }
    assert_true(has("a", "key", third));
    disk_cache_store("c", text_bytes("key"), third);
    assert_true(has("a", "key", third) && has("c", "key", third));
    assert_false(has("b", "key", third));
    assert_true(file_exists("%s/notes.txt", folder));
}
