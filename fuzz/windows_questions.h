// What the targets `pdb` and `pe` ask of a Windows image.
#pragma once

#include "binary/binary.h"

// The functions, lines and code of the start of its first section.
void ask_about_windows_image(struct binary *binary);
