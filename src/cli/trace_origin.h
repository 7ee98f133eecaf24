// Where a trace came from, as far as its file's status shows. The contents prove nothing, since
// anyone could have written them.
#pragma once

#include "model/model.h"

enum trace_origin {
    ORIGIN_FOREIGN,       // Another user's file, or a pipe.
    ORIGIN_OWN_FILE,      // Perhaps a copy or a download.
    ORIGIN_OWN_RECORDING, // The very file that this user's recorder wrote.
};

enum trace_origin trace_origin(const char *path, const struct model *model);
