/* Gives a proxy's link both sides of a talk, from memory. The input is a byte of flags, the client's bytes,
 * "||" and the server's. The flags are 1 to start with a login, and 2 for rules in place of mutants. */
#pragma once

#include "tap/proxy/proxy.h"

enum { RUNS_PER_TAP = 500 }; /* a tap is slow to make, and its log grows */

static DbUrl *copy;
static TapLog *tap_log;
static Tap *tap;
static unsigned runs;

static void free_tap(void)
{
    g_clear_pointer(&tap, tap_free);
    g_clear_pointer(&tap_log, tap_log_free);
}

static void renew_tap(SqlDialect dialect, TapMode mode)
{
    free_tap();
    if (!copy) {
        copy = db_url_parse("mysql://user:password@localhost/copy?socket=/dev/null/none", NULL);
        g_assert(atexit(free_tap) == 0);
    }
    copy->dialect = dialect;
    tap_log = tap_log_new(&(TapLogSpec){.mode = mode});
    tap = tap_new(&(TapSpec){tap_log, dialect}, NULL);
    g_assert(tap && tap_begin(tap, &(TapRun){copy}, NULL));
}

static const DbSchema *no_schema(TapLink *link, uint64_t generation)
{
    return NULL;
}

static void fuzz_proxy(SqlDialect dialect, const uint8_t *data, size_t size,
                       void (*serve)(ProxyLink *link, int flags))
{
    const uint8_t *middle = size ? memmem(data + 1, size - 1, "||", 2) : NULL;
    if (!middle || middle + 2 == data + size) /* with nothing from the server, the link would look for one */
        return;
    if (runs++ % RUNS_PER_TAP == 0)
        renew_tap(dialect, *data & 2 ? TAP_RULES : TAP_MUTANTS);
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    g_autoptr(GHashTable) databases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Proxy proxy = {{tap}, &(ProxyProtocol){0}, .copy = copy, .links = links, .databases = databases};
    ProxyLink *link = proxy_link_new(&proxy, -1);
    link->base.schema = no_schema;
    g_string_append_len(link->client.in, (const char *)data + 1, middle - data - 1);
    g_string_append_len(link->server.in, (const char *)middle + 2, data + size - middle - 2);
    serve(link, *data);
    proxy_link_free(link);
    g_free(proxy.refusal);
}
