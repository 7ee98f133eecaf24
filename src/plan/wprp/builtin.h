// Stand-ins for the definitions inside WPR, which profiles refer to and inherit from. WPR's are not
// published, so each stand-in has the keywords that its name and purpose call for.
#pragma once

#include <stdbool.h>

// The attribute that a built-in EventProvider has in place of a Name.
#define PART_OF_WINDOWS "PartOfWindows"

struct builtin_profile {
    const char *name;
    const char *description; // NULL for an unlisted profile, for which Linux has nothing specific.
    // Space-separated lists. Light has `keywords`, and Verbose has all three.
    const char *keywords, *verbose_keywords, *stacks;
};

// Ends with a zeroed element.
extern const struct builtin_profile builtin_profiles[];

// The id that NAME[.DETAIL[.MODE]] means, or NULL. The caller frees it.
char *builtin_profile_id(const char *name, bool in_memory);
// The XML that defines an id, or NULL. The caller frees it.
char *builtin_definition(const char *tag, const char *id);
