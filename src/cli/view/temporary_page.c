#include "cli/view/temporary_page.h"

#include <errno.h>

#include "base/cleanup.h"
#include "base/text.h"

struct error *temporary_page_init(struct temporary_page *page, const char *trace)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent == '/' ? parent : "/tmp";
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGPIPE);
    sigprocmask(SIG_BLOCK, &held, &page->original_mask);
    page->folder = text_format("%s/kerntide-view-XXXXXX", parent);
    if (!mkdtemp(page->folder))
        return error_advice(error_system(errno, "cannot create a folder in %s", parent),
                            "name a file for the page with -o FILE.html");
    page->path = text_format("%s/%.200s.html", page->folder, path_base_name(trace));
    return NULL;
}

void temporary_page_deinit(struct temporary_page *page)
{
    if (page->path) {
        unlink(page->path);
        rmdir(page->folder);
    }
    if (page->folder)
        sigprocmask(SIG_SETMASK, &page->original_mask, NULL);
    free(take_pointer(page->path));
    free(take_pointer(page->folder));
}
