#include "capture/providers/tick_clock.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/file.h"

static struct kt_clock_reading take_reading(enum kt_clock kind)
{
    uint64_t now_ns = clock_now_ns();
    return kind == KT_CLOCK_TICKS ? kt_read_clocks() : (struct kt_clock_reading){now_ns, now_ns};
}

// The kernel chooses the counter only if it runs at one rate, and in step on every CPU.
static bool kernel_trusts_counter(void)
{
    AUTO_VECTOR struct buffer name = {0};
    file_read(&name, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    return text_equal(buffer_text(&name), "tsc\n") ||
           text_equal(buffer_text(&name), "arch_sys_counter\n");
}

void tick_clock_init(struct tick_clock *clock)
{
    *clock = (struct tick_clock){kernel_trusts_counter() ? KT_CLOCK_TICKS : KT_CLOCK_RAW};
    clock->older = clock->newer = clock->latest = take_reading(clock->kind);
}

void tick_clock_update(struct tick_clock *clock)
{
    if (clock->latest.clock_ns - clock->newer.clock_ns > NS_PER_SECOND) {
        clock->older = clock->newer;
        clock->newer = clock->latest;
    }
    clock->latest = take_reading(clock->kind);
    uint64_t ticks = clock->latest.ticks - clock->older.ticks;
    unsigned __int128 ns = clock->latest.clock_ns - clock->older.clock_ns;
    if ((int64_t)ticks > 0)
        clock->scale = (int64_t)((ns << 32) / ticks);
}
