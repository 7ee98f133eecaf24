// Reads XML into a tree, within limits that no real profile comes near. It opens nothing but the
// file that it is given.
#pragma once

#include "plan/remarks.h"
#include "plan/wprp/element.h"

// The tree is in `arena`, and points to `path`. Values have no white space around them.
// `encoding` may be NULL.
MUST_CHECK struct error *xml_read_file(const char *path, const char *encoding, struct arena *arena,
                                       struct remarks *remarks, const struct element **ret_root);
// `text` is UTF-8.
MUST_CHECK struct error *xml_parse(const char *path, const char *text, struct arena *arena,
                                   struct remarks *remarks, const struct element **ret_root);
