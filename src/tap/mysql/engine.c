#include "db/mysql/connection.h"
#include "tap/mysql/session.h"

static void serve(ProxyLink *link)
{
    g_autoptr(GString) command = g_string_new(NULL), packet = g_string_new(NULL);
    MySession session = {link, .command = command, .packet = packet};
    if (my_log_in(&session))
        my_relay(&session);
}

/* Behind a container's mapped port, the server's own idea of its port is wrong. */
static void locate(Db *original, ProxyPlace *place)
{
    MyDb *db = (MyDb *)original;
    const MYSQL *mysql = db->mysql;
    GPtrArray *own =
        mydb_select_list(db, &place->arena, NULL,
                         "SELECT IFNULL(@@socket, '') UNION ALL SELECT IF(@@skip_networking, 0, @@port)");
    if (own && own->len == 2) {
        g_ptr_array_add(place->sockets, own->pdata[0]);
        place->port = (int)g_ascii_strtoll(own->pdata[1], NULL, 10);
    }
    if (mysql->unix_socket) {
        g_ptr_array_add(place->sockets, arena_strdup(&place->arena, mysql->unix_socket));
    } else {
        place->host = arena_strdup(&place->arena, mysql->host);
        place->port = (int)mysql->port;
    }
    place->database = db->login.database;
}

static const ProxyProtocol protocol = {
    .default_port = 3306,
    .variable = "MYSQL_UNIX_PORT={socket}", /* to most clients, localhost means the usual socket */
    .serve = serve,
    .locate = locate,
    .count_logins = "SHOW GLOBAL STATUS LIKE 'Connections'",
    .count_work = "SHOW GLOBAL STATUS WHERE variable_name IN ('Handler_commit', 'Handler_rollback',"
                  " 'Handler_delete', 'Handler_update', 'Com_insert', 'Com_truncate', 'Com_drop_table')",
    .counts_whole_server = true,
};

static TapListener *open_proxy(Tap *tap, const DbUrl *original, GError **error)
{
    return proxy_open(tap, original, &protocol, error);
}

const TapEngine tap_mysql_engine = {open_proxy, proxy_begin, proxy_end, proxy_close};
