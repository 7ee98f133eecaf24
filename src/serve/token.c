#include "serve/token.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "os/file.h"
#include "os/sudo.h"

#define RANDOM_BYTES 20
#define MAX_FILE_SIZE 1024

static struct error *explain_failure(int number, const char *verb, const char *path)
{
    if (number == ELOOP && sudo_is_active())
        return error_failure("cannot %s the token in %s: " SUDO_LINK_PROBLEM "; give the real path",
                             verb, path);
    return error_advice(error_system(number, "cannot %s the token in %s", verb, path),
                        "name another file with --token-file");
}

struct error *token_create(const char *path, struct token *ret)
{
    uint8_t random[RANDOM_BYTES];
    if (getrandom(random, sizeof(random), 0) != sizeof(random))
        return error_system(errno, "cannot get random bytes for a token");
    *ret = (struct token){0};
    snprintf(ret->text, sizeof(ret->text), "%s", format_hex(random, sizeof(random)).text);

    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure = pinned_path_init(&pinned, path);
    if (failure)
        return explain_failure(failure, "keep", path);
    AUTO_CLOSE int fd =
        open(pinned.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return explain_failure(errno, "keep", path);
    sudo_give_to_user(fd);
    // The file has no newline, because some scrapers send a file's bytes unchanged.
    failure = file_write_all(fd, ret->text, strlen(ret->text));
    if (!failure)
        return NULL;
    unlink(pinned.path);
    return explain_failure(failure, "keep", path);
}

// The file's group may read it, which lets in a scraper that runs as another user.
static struct error *check_private(int fd, const char *path)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return explain_failure(errno, "read", path);
    if (status.st_uid && status.st_uid != geteuid() && !sudo_user_owns(fd))
        return error_failure("%s belongs to another user, who could choose the token; make it "
                             "yours, and let a scraper read it through its group",
                             path);
    if (status.st_mode & (S_IWGRP | S_IROTH | S_IWOTH))
        return error_failure("the token in %s is open to other users; run: chmod 600 %s", path,
                             path);
    return NULL;
}

static bool parse_token(struct bytes text, struct token *ret)
{
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    bool is_valid = text.size >= MIN_TOKEN_LENGTH && text.size <= MAX_TOKEN_LENGTH;
    *ret = (struct token){0};
    for (size_t i = 0; is_valid && i < text.size; i++) {
        is_valid = text.data[i] > ' ' && text.data[i] <= '~';
        ret->text[i] = (char)text.data[i];
    }
    return is_valid;
}

static struct error *read_token(const char *path, struct token *ret)
{
    CLEANUP(pinned_path_deinit) struct pinned_path pinned = {0};
    int failure = pinned_path_init(&pinned, path);
    if (failure)
        return explain_failure(failure, "read", path);
    AUTO_CLOSE int fd = file_open_regular(AT_FDCWD, pinned.path, sudo_is_active() ? O_NOFOLLOW : 0);
    if (fd < 0)
        return explain_failure(errno, "read", path);
    TRY(check_private(fd, path));
    AUTO_VECTOR struct buffer text = {0};
    failure = file_read_limited(fd, MAX_FILE_SIZE, &text);
    if (failure && failure != EFBIG)
        return explain_failure(failure, "read", path);
    if (failure || !parse_token(buffer_bytes(&text), ret))
        return error_failure("%s holds no token; write one word of %d to %d ASCII characters in "
                             "it, or name a new file to have a token made",
                             path, MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH);
    return NULL;
}

struct error *token_read_or_create(const char *path, struct token *ret)
{
    struct error *err = token_create(path, ret);
    if (!err || err->number != EEXIST)
        return err;
    error_destroy(err);
    return read_token(path, ret);
}

bool token_matches(const struct token *token, const char *offered)
{
    struct token padded = {0};
    if (!offered || strlen(offered) > MAX_TOKEN_LENGTH)
        return false;
    memcpy(padded.text, offered, strlen(offered));
    volatile unsigned char difference = 0;
    for (size_t i = 0; i < sizeof(padded.text); i++)
        difference |= (unsigned char)(padded.text[i] ^ token->text[i]);
    return !difference;
}
