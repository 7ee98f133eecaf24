// Advice on how to record again depends on the tool that recorded the trace. Analyses do not.
#pragma once

#include "base/text.h"
#include "model/model.h"

#define RECORD_CPU_ON_WINDOWS "wpr -start CPU"

static inline const char *advice_by_recorder(const struct model *model, const char *usual,
                                             const char *on_windows)
{
    return text_equal(model_property(model, "recorder") ?: "", RECORDER_ETW) ? on_windows : usual;
}
