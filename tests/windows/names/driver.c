// A driver that is never run. Its functions have each linkage and calling convention.
#include "mixing.h"

volatile unsigned device_register;

__declspec(dllexport) __declspec(noinline) unsigned __stdcall ReadRegister(unsigned mask)
{
    return device_register & mask;
}

// It comes just after an export, and x64 lists neither in .pdata.
__declspec(noinline) unsigned __fastcall hidden_leaf(unsigned count)
{
    unsigned sum = 0;
    while (count--)
        sum = sum * 31 + device_register;
    return sum;
}

static __declspec(noinline) unsigned checksum(const unsigned char *data, unsigned size)
{
    unsigned sum = hidden_leaf(size);
    for (unsigned i = 0; i < size; i++)
        sum = mix(sum, data[i]);
    return sum;
}

__declspec(dllexport) unsigned __cdecl SendPacket(const unsigned char *data, unsigned size)
{
    unsigned sum = checksum(data, size);
    if (ReadRegister(sum))
        sum = mix(sum, checksum(data + 1, size / 2));
    return sum + 1;
}

unsigned run_queues(unsigned count);

long __stdcall DriverEntry(void *driver, void *path)
{
    return (long)(SendPacket(driver, 64) + checksum(path, run_queues(device_register)));
}
