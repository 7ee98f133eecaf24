// A library for scenes.py.
#include "spin.h"

DISTINCT void call_back(void (*function)(void))
{
    function();
}

DISTINCT void burn(int ms)
{
    SPIN(ms);
}
