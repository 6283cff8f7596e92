#include "db/mysql/undo.h"

#include "base/cleanup.h"
#include "db/mysql/guardian.h"

#define AFTER_KILL_LOCK "'dbassay undo'"

struct MyUndo {
    GMutex mutex; /* keeps the signal thread from acting between a change and its note */
    GPtrArray *statements;
    const DbUrl *login;
    const char *lock;    /* a literal: the named lock by which another session finds ours */
    const char *created; /* a literal: the database that we made, or NULL */
    Cleanup *cleanup;
    Guardian *guardian; /* has the statements too; or NULL */
    bool taken_back;
    MyDb *aside; /* mydb_write's second session, or NULL */
};

/* Our session may be in the middle of a statement, and it holds locks. Getting its named lock shows that it
 * is gone. */
static void end_sessions(const MyUndo *undo, MyDb *helper)
{
    GPtrArray *sessions =
        mydb_select_list(helper, &helper->arena, NULL,
                         "SELECT id FROM information_schema.processlist"
                         " WHERE id <> CONNECTION_ID() AND (id = IS_USED_LOCK(%s) OR db = %s)",
                         undo->lock, undo->created ? undo->created : "NULL");
    for (guint i = 0; sessions && i < sessions->len; i++)
        mydb_runf(helper, NULL, "KILL %s", (char *)sessions->pdata[i]);
    mydb_runf(helper, NULL, "DO GET_LOCK(%s, 600)", undo->lock);
}

static void run_statements(const MyUndo *undo, bool after_kill)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MyDb) helper = mydb_connect(undo->login, &error);
    if (helper) {
        if (after_kill)
            mydb_run(helper, "DO GET_LOCK(" AFTER_KILL_LOCK ", 0)", NULL);
        end_sessions(undo, helper);
        mydb_run(helper, "SET foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", NULL);
    }
    for (guint i = undo->statements->len; helper && i-- > 0;)
        mydb_run(helper, undo->statements->pdata[i], error ? NULL : &error);
    /* Neither closing nor a signal has a caller to tell. */
    if (error)
        g_printerr("dbassay: could not take back all changes to %s: %s\n", undo->login->display,
                   error->message);
}

static void take_back(void *data)
{
    MyUndo *undo = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&undo->mutex);
    if (undo->statements->len)
        run_statements(undo, false);
    g_clear_pointer(&undo->guardian, guardian_dismiss);
    undo->taken_back = true;
}

static void take_back_after_kill(GPtrArray *statements, void *undo)
{
    ((MyUndo *)undo)->statements = statements;
    run_statements(undo, true);
}

bool mydb_undo_guard(MyDb *db, GError **error)
{
    db->is_users = true;
    return mydb_run(db,
                    "DO IS_FREE_LOCK(" AFTER_KILL_LOCK ") OR GET_LOCK(" AFTER_KILL_LOCK
                    ", 600) AND RELEASE_LOCK(" AFTER_KILL_LOCK ")",
                    error);
}

/* Dropping a database that we made covers all that follows. */
static void tell_guardian(MyDb *db, const char *statement)
{
    MyUndo *undo = db->undo;
    if (!db->is_users || undo->created || undo->taken_back)
        return;
    if (!undo->guardian)
        undo->guardian = guardian_start(take_back_after_kill, undo);
    guardian_note(undo->guardian, statement);
}

static MyUndo *undo_of(MyDb *db)
{
    if (db->undo)
        return db->undo;
    MyUndo *undo = db->undo = arena_new(&db->arena, MyUndo, 1);
    g_autofree char *name = g_uuid_string_random();
    g_mutex_init(&undo->mutex);
    undo->statements = g_ptr_array_new_with_free_func(g_free);
    undo->login = &db->login;
    undo->lock = arena_printf(&db->arena, "'dbassay %s'", name);
    mydb_runf(db, NULL, "DO GET_LOCK(%s, 0)", undo->lock);
    undo->cleanup = cleanup_add(take_back, undo);
    return undo;
}

void mydb_undo_add(MyDb *db, char *const *statements, size_t count)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&undo_of(db)->mutex);
    for (size_t i = 0; i < count; i++) {
        tell_guardian(db, statements[i]);
        g_ptr_array_add(db->undo->statements, g_strdup(statements[i]));
    }
}

bool mydb_run_undoable(MyDb *db, const char *sql, const char *undo, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&undo_of(db)->mutex);
    if (db->undo->taken_back)
        return error_set(error, ERROR_FAILURE, "interrupted");
    tell_guardian(db, undo);
    if (!mydb_run(db, sql, error)) {
        tell_guardian(db, "");
        return false;
    }
    g_ptr_array_add(db->undo->statements, g_strdup(undo));
    return true;
}

bool mydb_write(MyDb *db, const char *sql, GError **error)
{
    enum { UNSAFE_FOR_GTID = 1785 };
    if (mydb_run(db, sql, NULL))
        return true;
    if (mydb_is_mariadb(db) || mysql_errno(db->mysql) != UNSAFE_FOR_GTID)
        return mydb_fail(db, error);
    MyUndo *undo = undo_of(db);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&undo->mutex);
    if (undo->taken_back)
        return error_set(error, ERROR_FAILURE, "interrupted");
    if (!undo->aside)
        undo->aside = mydb_connect(&db->login, error);
    return undo->aside && mydb_run(undo->aside, sql, error);
}

bool mydb_create_database(MyDb *db, const char *name, GError **error)
{
    Arena *arena = &db->arena;
    const char *quoted = mydb_name(arena, name);
    if (!mydb_run_undoable(db, arena_printf(arena, "CREATE DATABASE %s CHARACTER SET utf8mb4", quoted),
                           arena_printf(arena, "DROP DATABASE IF EXISTS %s", quoted), error))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&db->undo->mutex);
    db->undo->created = mydb_string(arena, name);
    return true;
}

bool mydb_undo_commit(MyDb *db, GError **error)
{
    g_autoptr(GMutexLocker) locker = db->undo ? g_mutex_locker_new(&db->undo->mutex) : NULL;
    if (!mydb_run(db, "COMMIT AND NO CHAIN NO RELEASE", error))
        return false;
    if (db->undo) {
        g_ptr_array_set_size(db->undo->statements, 0);
        db->undo->created = NULL;
        g_clear_pointer(&db->undo->guardian, guardian_dismiss);
    }
    return true;
}

void mydb_undo_finish(MyDb *db)
{
    /* The server would roll back by itself, but only after we have returned. */
    if (db->in_transaction)
        mydb_run(db, "ROLLBACK", NULL);
    if (!db->undo)
        return;
    cleanup_run(db->undo->cleanup);
    mydb_disconnect(db->undo->aside);
    g_ptr_array_unref(db->undo->statements);
    g_mutex_clear(&db->undo->mutex);
    db->undo = NULL;
}
