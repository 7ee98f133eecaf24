#include "model/progress.h"

__attribute__((weak)) void progress_update(const char *task, uint64_t done, uint64_t total)
{
}

__attribute__((weak)) void progress_end(void)
{
}
