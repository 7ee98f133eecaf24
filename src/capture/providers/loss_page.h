// The recorder's side of abi/loss_page.h.
#pragma once

#include "abi/loss_page.h"
#include "capture/sender.h"

// A zeroed struct has no page, and counts nothing.
struct loss_page {
    struct kt_loss_page *shared;
    uint32_t token;
    uint64_t events; // The lost events reported so far.
};

// Puts the page's id into the request's session.
void loss_page_init(struct loss_page *page, struct kt_request *request);
void loss_page_deinit(struct loss_page *page);

// Sends the losses that are new.
void loss_page_read(struct loss_page *page, struct sender *sender);
// Returns how many processes have counted losses in the page.
uint32_t loss_page_processes(const struct loss_page *page);
