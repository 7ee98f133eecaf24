// The questions that the commands ask of a trace, with their answers rendered and thrown away.
#pragma once

#include "model/model.h"

// Each question costs about as much as the rest together, so an input asks only one.
// `choice` is any number.
void ask_of_model(struct model *model, unsigned choice);
// What `kerntide events` does, which needs no model. It takes over `reader`.
void list_and_count_events(struct model *model, unsigned choice);
