#include "proxy.h"

#include "tap/postgres/session.h"

#include <sys/random.h>

/* With a salt that never changes, an input can answer the proxy's challenge. */
int getentropy(void *buffer, size_t length)
{
    memset(buffer, 0, length);
    return 0;
}

static void serve(ProxyLink *link, int flags)
{
    if (!(flags & 1) || pg_log_in(link))
        pg_relay(link);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_proxy(SQL_POSTGRES, data, size, serve);
    return 0;
}
