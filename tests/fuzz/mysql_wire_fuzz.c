#include "proxy.h"

#include "tap/mysql/session.h"

static void serve(ProxyLink *link, int flags)
{
    g_autoptr(GString) command = g_string_new(NULL), packet = g_string_new(NULL);
    MySession session = {link, .command = command, .packet = packet,
                         .capabilities = flags & 4 ? MY_DEPRECATE_EOF : 0};
    if (!(flags & 1) || my_log_in(&session))
        my_relay(&session);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_proxy(size && *data & 8 ? SQL_MYSQL : SQL_MARIADB, data, size, serve);
    return 0;
}
