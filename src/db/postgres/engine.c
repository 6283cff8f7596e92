/* Opening, closing and committing. */
#include "db/copier.h"
#include "db/postgres/catalog.h"
#include "db/postgres/postgres.h"
#include "db/postgres/scratch.h"
#include "sql/format.h"

#include <sys/socket.h>

enum { OLDEST_SERVER = 120000 };

typedef struct PgNewDatabase {
    PgAddress *server;
    char *name;
    int backend; /* of our connection to it */
    Cleanup *removal;
} PgNewDatabase;

static void drop_new_database(void *data)
{
    const PgNewDatabase *created = data;
    g_autoptr(PGconn) link = pg_connect(created->server, NULL);
    g_autofree char *name = pg_name(created->name), *literal = pg_literal(created->name);
    g_autofree char *ours = g_strdup_printf(
        "pid = %d AND datid = (SELECT oid FROM pg_database WHERE datname = %s)", created->backend, literal);
    if (link && pg_end_sessions(link, ours, NULL))
        pg_runf(link, NULL, "DROP DATABASE %s", name);
}

static void new_database_free(PgNewDatabase *created)
{
    if (!created)
        return;
    cleanup_run(created->removal);
    pg_address_free(created->server);
    g_free(created->name);
    g_free(created);
}

/* libpq does not say why a connection failed, so ask the server. NULL unless the database is known to be
 * missing. */
static PGconn *connect_if_missing(const PgAddress *server, const char *name)
{
    g_autoptr(PGconn) link = pg_connect(server, NULL);
    g_autofree char *literal = pg_literal(name);
    g_autofree char *sql = g_strdup_printf("SELECT FROM pg_database WHERE datname = %s", literal);
    g_autoptr(PGresult) found = link ? pg_fetch(link, sql, NULL) : NULL;
    return found && !PQntuples(found) ? g_steal_pointer(&link) : NULL;
}

static bool create_database(PgDb *db, PGconn *link, const PgAddress *address, const char *name,
                            GError **error)
{
    g_autofree char *quoted = pg_name(name);
    if (!pg_runf(link, error, "CREATE DATABASE %s", quoted)) {
        g_prefix_error(error, "the database %s does not exist, and cannot be created: ", quoted);
        return false;
    }
    db->created = g_new(PgNewDatabase, 1);
    *db->created = (PgNewDatabase){pg_address_with(address, "dbname", "postgres"), g_strdup(name), 0, NULL};
    db->created->removal = cleanup_add(drop_new_database, db->created);
    return true;
}

static void close_db(Db *base)
{
    PgDb *db = (PgDb *)base;
    PQfinish(db->link);
    new_database_free(db->created);
    pg_scratch_free(db->scratch);
    g_string_free(db->defaults, TRUE);
    g_string_free(db->missing_extensions, TRUE);
    g_free(db->first_schema);
    g_free(db);
}

static PgDb *new_db(void)
{
    PgDb *db = g_new0(PgDb, 1);
    db->base = (Db){&db_postgres_engine, SQL_POSTGRES};
    db->defaults = g_string_new(NULL);
    db->missing_extensions = g_string_new(NULL);
    return db;
}

/* The connection, ready for use; or NULL, after closing it. */
static Db *finish_opening(PgDb *db, GError **error)
{
    if (db->link && PQserverVersion(db->link) < OLDEST_SERVER)
        error_set(error, ERROR_INPUT, "the server is PostgreSQL %s, and dbassay needs 12 or later",
                  PQparameterStatus(db->link, "server_version"));
    else if (db->link && pg_configure_session(db, error))
        return &db->base;
    close_db(&db->base);
    return NULL;
}

static Db *open_db(const DbUrl *url, DbAccess access, GError **error)
{
    g_autoptr(PgAddress) address = pg_address_new(url);
    PgDb *db = new_db();
    db->read_only = access == DB_READ;
    db->first_schema = g_strdup(g_hash_table_lookup(url->options, "schema")); /* Prisma's */
    g_autoptr(GError) refusal = NULL, failure = NULL;
    db->link = pg_connect(address, &refusal);
    g_autoptr(PgAddress) server = pg_address_with(address, "dbname", "postgres");
    g_autoptr(PGconn) lacking = !db->link && url->database ? connect_if_missing(server, url->database) : NULL;
    if (lacking)
        refusal->code = ERROR_INPUT;
    g_autoptr(GRecMutexLocker) hold = lacking ? cleanup_hold() : NULL;
    if (lacking && access == DB_CREATE && create_database(db, lacking, address, url->database, &failure)) {
        db->link = pg_connect(address, &failure);
        db->created->backend = PQbackendPID(db->link);
    }
    if (!db->link)
        g_propagate_error(error, failure ? g_steal_pointer(&failure) : g_steal_pointer(&refusal));
    return finish_opening(db, error);
}

Db *pg_open_at(const PgAddress *address, const char *first_schema, GError **error)
{
    PgDb *db = new_db();
    db->first_schema = g_strdup(first_schema);
    db->link = pg_connect(address, error);
    return finish_opening(db, error);
}

Db *pg_open_scratch(const DbUrl *server, const GPtrArray *locales, GError **error)
{
    PgDb *db = new_db();
    db->scratch = pg_scratch_new(server, locales, error);
    if (db->scratch)
        db->link = pg_scratch_connect(db->scratch, error);
    return finish_opening(db, error);
}

static Db *open_scratch(G_GNUC_UNUSED SqlDialect dialect, const DbUrl *server, GError **error)
{
    return pg_open_scratch(server, NULL, error);
}

static bool begin(Db *db, GError **error)
{
    const PgDb *self = (PgDb *)db;
    /* Were we killed, the server would go on with a long statement, and keep its locks. Older ones lack this.
     */
    if (PQtransactionStatus(self->link) == PQTRANS_IDLE)
        pg_run(self->link, "SET client_connection_check_interval = 1000", NULL);
    return pg_run(self->link, self->read_only ? "BEGIN ISOLATION LEVEL REPEATABLE READ" : "BEGIN", error);
}

static bool commit(Db *base, GError **error)
{
    PgDb *db = (PgDb *)base;
    /* The server would answer COMMIT with a silent rollback. */
    if (PQtransactionStatus(db->link) == PQTRANS_INERROR)
        return error_set(error, ERROR_FAILURE, "cannot commit, since an earlier statement failed");
    if (!pg_run(db->link, "COMMIT", error))
        return false;
    if (db->created)
        cleanup_cancel(g_steal_pointer(&db->created->removal));
    return true;
}

static void append_first(const SqlValue *row, G_GNUC_UNUSED size_t count, void *out)
{
    sql_append_display(out, row);
}

static bool save_sequences(Db *db, const DbTable *table, GString *restore, GError **error)
{
    for (const DbColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!column->sequence)
            continue;
        g_autofree char *sql = g_strdup_printf(
            "SELECT format('SELECT setval(%%s, %%s, %%L);', tableoid, last_value, is_called) FROM %s",
            column->sequence);
        if (!db_query(db, sql, append_first, restore, error))
            return false;
    }
    return true;
}

static void interrupt(Db *db)
{
    shutdown(PQsocket(((PgDb *)db)->link), SHUT_RDWR);
}

const DbEngine db_postgres_engine = {
    .copier = &db_postgres_copier,
    .open = open_db,
    .open_scratch = open_scratch,
    .run_script = pg_run_script,
    .alter = pg_alter,
    .close = close_db,
    .read_schema = pg_read_schema,
    .read_compared_schema = pg_read_compared_schema,
    .execute = pg_execute,
    .open_cursor = pg_open_cursor,
    .interrupt = interrupt,
    .begin = begin,
    .commit = commit,
    .copy_database = pg_copy_database,
    .delete_rows = pg_delete_rows,
    .save_sequences = save_sequences,
    .load = pg_load,
    .script = pg_script,
};
