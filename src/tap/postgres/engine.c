#include "db/postgres/postgres.h"
#include "tap/postgres/session.h"

static void serve(ProxyLink *link)
{
    if (pg_log_in(link))
        pg_relay(link);
}

/* Only some roles may see where the server has its sockets, so the usual folders count too. */
static void locate(Db *original, ProxyPlace *place)
{
    PGconn *link = ((PgDb *)original)->link;
    g_autoptr(PGresult) setting =
        pg_fetch(link, "SELECT setting FROM pg_settings WHERE name = 'unix_socket_directories'", NULL);
    const char *known = PQntuples(setting) ? PQgetvalue(setting, 0, 0) : "/var/run/postgresql,/tmp";
    g_auto(GStrv) folders = g_strsplit(known, ",", -1);
    for (char **folder = folders; *folder; folder++)
        g_ptr_array_add(place->sockets,
                        arena_strdup(&place->arena, g_strstrip(g_strdelimit(*folder, "\"", ' '))));
    const char *host = arena_strdup(&place->arena, PQhost(link));
    if (*host == '/')
        g_ptr_array_add(place->sockets, (void *)host);
    else
        place->host = host;
    place->port = (int)g_ascii_strtoll(PQport(link), NULL, 10);
    place->database = arena_strdup(&place->arena, PQdb(link));
}

static const ProxyProtocol protocol = {
    .default_port = 5432,
    .socket_prefix = "/.s.PGSQL.",
    .variable = "PGSSLMODE=allow", /* TLS only for those who ask for it */
    .serve = serve,
    .locate = locate,
    /* Before version 14 there is no count of sessions. */
    .count_logins = "SELECT coalesce((to_jsonb(d) ->> 'sessions')::int8, xact_commit) FROM pg_stat_database d"
                    " WHERE datname = current_database()",
    .count_work = "SELECT seq_scan + coalesce(idx_scan, 0) FROM pg_stat_user_tables UNION ALL"
                  " SELECT tup_inserted + tup_updated + tup_deleted FROM pg_stat_database"
                  " WHERE datname = current_database()",
};

static TapListener *open_proxy(Tap *tap, const DbUrl *original, GError **error)
{
    return proxy_open(tap, original, &protocol, error);
}

const TapEngine tap_postgres_engine = {open_proxy, proxy_begin, proxy_end, proxy_close};
