// What a trace says about itself: what was recorded, where and when.
#pragma once

#include "capture/scope.h"
#include "trace_writer/writer.h"

void write_properties(const struct recording_scope *scope, struct trace_writer *writer);
