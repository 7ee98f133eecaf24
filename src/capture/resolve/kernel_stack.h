// The kernel's part of a sample's stack.
//
// An ordinary interrupt that falls due while interrupts are off arrives where they are turned on,
// so the unlock would seem to take all the time of the section that it ends. Such a sample gets the
// frame "[interrupts off] in FUNCTION" instead, under the function that held the lock.
#pragma once

#include "capture/resolve/kernel_frames.h"

// Appends the sample's kernel frames to the empty `ret`, leaf first. Returns their traits.
unsigned kernel_stack_append(struct kernel_frames *kernel, const struct sample_message *sample,
                             struct id_vector *ret);
