#include "db/mysql/pristine.h"

#include "base/process.h"
#include "base/random.h"
#include "db/mysql/load.h"

/* Those that change what a statement does. */
static const char settings_query[] =
    "SHOW GLOBAL VARIABLES WHERE variable_name IN ('sql_mode', 'time_zone', 'character_set_server',"
    " 'collation_server', 'transaction_isolation', 'tx_isolation', 'autocommit', 'group_concat_max_len',"
    " 'div_precision_increment', 'auto_increment_increment', 'auto_increment_offset', "
    "'default_storage_engine',"
    " 'explicit_defaults_for_timestamp', 'lc_time_names', 'default_week_format', 'sql_safe_updates',"
    " 'innodb_strict_mode', 'innodb_lock_wait_timeout', 'old_mode')";

void mydb_pristine_free(DbPristine *base)
{
    MyPristine *pristine = (MyPristine *)base;
    db_close((Db *)pristine->db);
    mydb_server_stop(pristine->server);
    arena_clear(&pristine->arena);
    g_free(pristine);
}

MyDb *mydb_pristine_new_database(const MyPristine *pristine, GError **error)
{
    g_autoptr(Db) db = mydb_open_scratch(pristine->base.dialect, &pristine->db->scratch->admin->login, error);
    if (db && !((MyDb *)db)->scratch->account) {
        error_set(
            error, ERROR_FAILURE,
            "the user in --scratch needs CREATE USER and GRANT OPTION, for a login that reaches only a copy");
        return NULL;
    }
    return (MyDb *)g_steal_pointer(&db);
}

bool mydb_pristine_fill(const MyPristine *pristine, MyDb *to, MyDb *from, GError **error)
{
    MyDb *admin = to->scratch->admin;
    const char *name = to->login.database;
    if (!mydb_runf(admin, error, "DROP DATABASE IF EXISTS %s; CREATE DATABASE %s CHARACTER SET utf8mb4", name,
                   name))
        return false;
    /* This server may lack it. */
    mydb_runf(admin, NULL, "ALTER DATABASE %s COLLATE %s", name, pristine->collation);
    g_autoptr(Db) db = (Db *)mydb_connect(&to->login, error);
    return db && db_begin(db, error) && mydb_copy_database(db, &from->base, error) && db_commit(db, error);
}

static bool read_restarts(MyPristine *pristine, MyDb *source, GError **error)
{
    Arena *arena = &pristine->arena;
    GPtrArray *list = pristine->restarts =
        mydb_select_list(source, arena, error,
                         "SELECT table_name FROM information_schema.tables"
                         " WHERE table_schema = DATABASE() AND table_type = 'SEQUENCE'");
    for (guint i = 0; list && i < list->len; i++) {
        const char *name = mydb_name(arena, list->pdata[i]);
        int64_t next = 0;
        if (!db_query_integer(&source->base,
                              arena_printf(arena, "SELECT next_not_cached_value FROM %s", name), &next,
                              error))
            return false;
        list->pdata[i] = arena_printf(arena, "ALTER SEQUENCE %s RESTART WITH %" G_GINT64_FORMAT, name, next);
    }
    return list != NULL;
}

static bool copy_settings(MyPristine *pristine, MyDb *source, GError **error)
{
    g_autoptr(MYSQL_RES) result = mydb_select(source, error, "%s", settings_query);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        bool number = g_ascii_string_to_unsigned(row[1], 10, 0, UINT64_MAX, NULL, NULL);
        mydb_runf(pristine->db->scratch->admin, NULL, "SET GLOBAL %s = %s",
                  mydb_name(&pristine->arena, row[0]),
                  number ? row[1] : mydb_string(&pristine->arena, row[1]));
    }
    return result != NULL;
}

static bool start_server(MyPristine *pristine, MyDb *source, DbUrl *login, GError **error)
{
    Arena *arena = &pristine->arena;
    int64_t folds_names = 0;
    if (!db_query_integer(&source->base, "SELECT @@lower_case_table_names > 0", &folds_names, error) ||
        !(pristine->port = process_free_port(error)))
        return false;
    MyOpening opening = {pristine->port, arena_own(arena, random_secret(), g_free), folds_names};
    if (!(pristine->server = mydb_server_start_open(source->base.dialect, &opening, error)))
        return false;
    *login = (DbUrl){.user = (char *)"root",
                     .password = (char *)opening.password,
                     .host = (char *)mydb_server_socket(pristine->server),
                     .display = (char *)"the private server"};
    return true;
}

static DbPristine *copy_from(MyDb *source, const DbUrl *server, GError **error)
{
    MyPristine *pristine = g_new0(MyPristine, 1);
    g_autoptr(DbPristine) base = &pristine->base;
    base->copier = &db_mysql_copier;
    DbUrl login = server ? *server : (DbUrl){0};
    if ((!server && !start_server(pristine, source, &login, error)) ||
        !(pristine->db = (MyDb *)mydb_open_scratch(source->base.dialect, &login, error)))
        return NULL;
    base->dialect = pristine->db->base.dialect;
    GPtrArray *collation = mydb_select_list(source, &pristine->arena, error, "SELECT @@collation_database");
    if (!collation)
        return NULL;
    pristine->collation = mydb_name(&pristine->arena, collation->pdata[0]);
    bool done = (server || copy_settings(pristine, source, error)) &&
                mydb_run(source,
                         "ROLLBACK; SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
                         " START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
                         error) &&
                mydb_pristine_fill(pristine, pristine->db, source, error) &&
                read_restarts(pristine, source, error);
    return done ? g_steal_pointer(&base) : NULL;
}

DbPristine *mydb_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error)
{
    g_autoptr(Db) source = db_open(url, DB_READ, error);
    return source ? copy_from((MyDb *)source, scratch, error) : NULL;
}

/* A private server of its own has neither a port nor a log. */
DbPristine *mydb_pristine_of_scratch(Db *scratch, GError **error)
{
    g_autoptr(Db) source = scratch;
    const MyScratch *place = ((MyDb *)source)->scratch;
    return copy_from((MyDb *)source, place->server ? NULL : &place->admin->login, error);
}
