#include "db/copier.h"
#include "db/mysql/catalog.h"
#include "db/mysql/load.h"
#include "db/mysql/scratch.h"
#include "db/mysql/undo.h"

#include <sys/socket.h>

static void close_db(Db *base)
{
    MyDb *db = (MyDb *)base;
    MyScratch *scratch = db->scratch;
    mydb_undo_finish(db);
    mydb_disconnect(db);
    mydb_scratch_free(scratch);
}

static Db *create_db(const DbUrl *url, GError **error)
{
    DbUrl login = *url;
    login.database = NULL;
    MyDb *db = mydb_connect(&login, error);
    if (!db)
        return NULL;
    if (mydb_undo_guard(db, error) && mydb_create_database(db, url->database, error) &&
        mydb_runf(db, error, "USE %s", mydb_name(&db->arena, url->database))) {
        db->login.database = arena_strdup(&db->arena, url->database);
        return &db->base;
    }
    g_prefix_error(error, "cannot create %s: ", url->display);
    close_db(&db->base);
    return NULL;
}

static Db *open_db(const DbUrl *url, DbAccess access, GError **error)
{
    if (!url->database) {
        error_set(error, ERROR_INPUT, "%s names no database; end the URL in /NAME", url->display);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(MyDb) db = mydb_connect(url, &cause);
    if (!db && access == DB_CREATE && error_is(cause, ERROR_INPUT))
        return create_db(url, error);
    if (!db)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (access == DB_READ ? mydb_run(db, "SET SESSION TRANSACTION READ ONLY", error)
                               : url->disposable || mydb_undo_guard(db, error))
        return (Db *)g_steal_pointer(&db);
    return NULL;
}

static bool execute(Db *db, const char *sql, GError **error)
{
    return mydb_run((MyDb *)db, sql, error);
}

/* Unlike BEGIN, this starts another transaction after DDL has ended one. */
static bool begin(Db *base, GError **error)
{
    MyDb *db = (MyDb *)base;
    return db->in_transaction = mydb_run(db, "SET autocommit = 0", error);
}

static bool commit(Db *base, GError **error)
{
    MyDb *db = (MyDb *)base;
    if (db->spoiled)
        return error_set(error, ERROR_FAILURE, "cannot commit after an earlier failure");
    for (guint i = 0; i < db->at_commit->len; i++)
        if (!mydb_run(db, db->at_commit->pdata[i], error))
            return false;
    g_ptr_array_set_size(db->at_commit, 0);
    if (!mydb_undo_commit(db, error))
        return false;
    db->in_transaction = false;
    db->disposable = db->scratch != NULL;
    /* The rows are in, whatever becomes of the session. */
    mydb_run(db, "SET autocommit = 1, sql_mode = " MYDB_SQL_MODE, NULL);
    return true;
}

static void interrupt(Db *db)
{
    shutdown(mysql_get_socket(((MyDb *)db)->mysql), SHUT_RDWR);
}

const DbEngine db_mysql_engine = {.copier = &db_mysql_copier,
                                  .open = open_db,
                                  .open_scratch = mydb_open_scratch,
                                  .run_script = mydb_run_script,
                                  .alter = mydb_alter,
                                  .close = close_db,
                                  .read_schema = mydb_read_schema,
                                  .execute = execute,
                                  .open_cursor = mydb_open_cursor,
                                  .interrupt = interrupt,
                                  .begin = begin,
                                  .commit = commit,
                                  .copy_database = mydb_copy_database,
                                  .delete_rows = mydb_delete_rows,
                                  .load = mydb_load,
                                  .script = mydb_script};
