// A profile small enough to work out by hand: 100 samples of 1 ms, one each millisecond, in order.
//
//     samples  thread  cpu  stack
//          40      10    0  main > parse
//          25      10    1  main > parse > copy
//          20      11    0  main > walk > walk > walk
//          10      11    1  main > walk > copy
//           5      11    1  parse, cut short
//
// `copy` is in libc.so.6 and the rest are in app. Function N has one frame, at N * 0x1000 + 0x14.
#pragma once

#include "select/selection.h"

struct known_profile {
    struct model *model;
    struct selection selection;
};

struct known_profile known_profile_select(struct filter filter);
void known_profile_deinit(struct known_profile *profile);
