// Announces this process to a recorder, and counts the process's events as lost for as long as that
// fails.
#pragma once

#include "sdk/process.h"

#pragma GCC visibility push(hidden)

// Sends the published file to the slot's recorder. False if the slot is of no use: the recorder is
// gone, or can be told of neither the file nor the losses.
bool kt_announce(unsigned slot);
// False if the recorder is known to be gone.
bool kt_recorder_listens(const struct kt_request *request);

enum kt_delivery {
    KT_DELIVERABLE, // The recorder reads this process's rings.
    KT_COUNTED,     // The recorder does not, and one event has been counted as lost.
    KT_RECORDER_GONE,
};

// Decides what happens to an event that has no ring yet. May change errno.
enum kt_delivery kt_check_delivery(unsigned slot);

#pragma GCC visibility pop
