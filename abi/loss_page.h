// Where a process counts its events when it cannot hand its memory to the recorder, for want of
// descriptors or under a limit on the size of files.
//
// The page is System V shared memory, which needs neither a descriptor nor a file. Its id is the
// low half of the session id.
#pragma once

#include "abi/memory.h"

struct kt_loss_page {
    // Checked before any write, since another program may own the segment with that id.
    _Atomic uint64_t session;
    _Atomic uint32_t token; // Stored before the counts, by a process that knows the secret.
    _Atomic uint32_t processes;
    _Atomic uint64_t events;
};

static inline int kt_loss_page_id(uint64_t session)
{
    return (int)(session & INT32_MAX);
}

// Derives the token from the secret. Other users can read the page, so it must not hold the
// secret itself.
static inline uint32_t kt_loss_token(const struct kt_request *request)
{
    return (uint32_t)(request->secret ^ request->secret >> 32) | 1;
}
