// The driver's C++: classes, templates, overloads, and two functions that the linker folds.
#define KEPT __declspec(noinline)

extern "C" volatile unsigned device_register;

namespace net
{

__forceinline unsigned poll()
{
    return device_register * 5;
}

struct Packet {
    unsigned size;
    __forceinline unsigned padded() const
    {
        unsigned extra = poll();
        return (size + extra) & ~15u;
    }
};

template <typename Item, int Size> struct Ring {
    Item items[Size];
    KEPT unsigned total() const
    {
        unsigned sum = 0;
        for (const Item &item : items)
            sum += item.padded();
        return sum;
    }
};

KEPT unsigned weigh(const Packet &packet)
{
    return packet.padded() + 1;
}

KEPT unsigned weigh(unsigned size, bool twice)
{
    return size * poll() << twice;
}

KEPT unsigned open_port(unsigned port)
{
    return device_register + port * 77;
}

KEPT unsigned close_port(unsigned port)
{
    return device_register + port * 77;
}

} // namespace net

extern "C" unsigned run_queues(unsigned count)
{
    net::Ring<net::Packet, 2> ring = {{{count}, {count + 1}}};
    return ring.total() + weigh(ring.items[0]) + net::weigh(count, count > 3) +
           net::open_port(count) * net::close_port(count + 1);
}
