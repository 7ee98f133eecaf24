// A short request whose stop is too large to be recorded. The thread then goes on for a long time.
#include <kerntide/event.h>
#include <unistd.h>

KT_PROVIDER(shop, "Acme.Orders");

int main(void)
{
    static char reply[100000];
    KT_START(shop, "Order", KT_LEVEL_INFO, 1, 1);
    KT_EVENT(shop, "Item", KT_LEVEL_INFO, 1);
    KT_STOP(shop, "Order", KT_LEVEL_INFO, 1, 1, KT_BYTES("reply", reply, sizeof(reply)));
    usleep(20000);
    KT_EVENT(shop, "Between", KT_LEVEL_INFO, 1);
}
