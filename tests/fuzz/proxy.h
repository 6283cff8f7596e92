/* Gives a proxy's link both sides of a talk, from memory. The input is a byte of flags, the client's bytes,
 * "||" and the server's. */
#pragma once

#include "tap/proxy/proxy.h"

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
    g_autoptr(DbUrl) copy = db_url_parse("mysql://user:password@localhost/copy?socket=/dev/null/none", NULL);
    copy->dialect = dialect;
    g_autoptr(TapLog) log = tap_log_new(&(TapLogSpec){.mode = *data & 2 ? TAP_RULES : TAP_MUTANTS});
    g_autoptr(Tap) tap = tap_new(&(TapSpec){log, dialect}, NULL);
    g_autoptr(GPtrArray) links = g_ptr_array_new();
    g_autoptr(GHashTable) databases = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!tap || !tap_begin(tap, &(TapRun){copy}, NULL))
        return;
    Proxy proxy = {{tap}, &(ProxyProtocol){0}, .copy = copy, .links = links, .databases = databases};
    ProxyLink *link = proxy_link_new(&proxy, -1);
    link->base.schema = no_schema;
    g_string_append_len(link->client.in, (const char *)data + 1, middle - data - 1);
    g_string_append_len(link->server.in, (const char *)middle + 2, data + size - middle - 2);
    serve(link, *data);
    proxy_link_free(link);
    g_free(proxy.refusal);
}
