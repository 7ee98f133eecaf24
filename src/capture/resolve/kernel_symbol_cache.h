// The functions of the kernel and its modules, kept from one recording to the next, because the
// kernel takes 50 ms to print them. They are kept as offsets, and placed by what the kernel shows
// this process now, so the cache reveals no address. Generated code is never kept.
#pragma once

#include "binary/kallsyms.h"
#include "os/disk_cache.h"

// Fills `ret`, which is empty, from the cache or else from the kernel. If it is from the cache, it
// lacks generated code, and its names lie in `ret_entry`.
void kernel_symbols_read(struct kallsyms *ret, struct disk_cache_entry *ret_entry);
