// Inlined into the driver, two deep and from another file than their callers'.
#pragma once

static __forceinline unsigned rotate(unsigned value)
{
    value ^= value >> 7;
    return value << 5 | value >> 27;
}

static __forceinline unsigned mix(unsigned sum, unsigned next)
{
    sum += next * 2654435761u;
    return rotate(sum) + 3;
}
