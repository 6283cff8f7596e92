#include "db/mysql/scratch.h"

#include "base/random.h"
#include "db/mysql/undo.h"

#define PREFIX "dbassay_"
enum { RANDOM_DIGITS = 12 };

/* Random digits and their checksum, so that no name that a person chose is taken for one of ours. An account
 * gets the same name, which may have 32 characters. */
static char *scratch_name(Arena *arena, const char *digits)
{
    uint32_t checksum = (uint32_t)random_hash(0, digits, RANDOM_DIGITS);
    return arena_printf(arena, PREFIX "%.*s%08x", RANDOM_DIGITS, digits, checksum);
}

static bool is_scratch_name(Arena *arena, const char *name)
{
    return strlen(name) > strlen(PREFIX) + RANDOM_DIGITS &&
           g_str_equal(name, scratch_name(arena, name + strlen(PREFIX)));
}

static char *secret_digits(Arena *arena)
{
    return arena_own(arena, random_secret(), g_free);
}

/* With the host that our own account has, since we connect from the same place. */
static const char *account_for(MyDb *admin, const char *name)
{
    Arena *arena = &admin->arena;
    GPtrArray *host = mydb_select_list(admin, arena, NULL, "SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', -1)");
    return arena_printf(arena, "'%s'@%s", name, mydb_string(arena, host && host->len ? host->pdata[0] : "%"));
}

/* A run that was killed leaves its database, but not its lock. */
static void drop_abandoned(MyDb *admin)
{
    GPtrArray *names =
        mydb_select_list(admin, &admin->arena, NULL,
                         "SELECT schema_name FROM information_schema.schemata"
                         " WHERE schema_name LIKE '" PREFIX "%%' AND IS_FREE_LOCK(schema_name)");
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!is_scratch_name(&admin->arena, name))
            continue;
        mydb_runf(admin, NULL, "DROP USER IF EXISTS %s", account_for(admin, name));
        mydb_runf(admin, NULL, "DROP DATABASE IF EXISTS %s", name);
    }
}

/* Points `login` to a new account, where we have the right to make one. */
static void confine(MyScratch *scratch, DbUrl *login)
{
    MyDb *admin = scratch->admin;
    Arena *arena = &admin->arena;
    const char *account = account_for(admin, login->database);
    char *password = arena_printf(arena, "Zz9-%.28s", secret_digits(arena)); /* meets password policies */
    const char *create = arena_printf(arena, "CREATE USER %s IDENTIFIED BY '%s'", account, password);
    bool made =
        scratch->server
            ? mydb_run(admin, create, NULL)
            : mydb_run_undoable(admin, create, arena_printf(arena, "DROP USER IF EXISTS %s", account), NULL);
    if (!made || !mydb_runf(admin, NULL, "GRANT ALL ON %s.* TO %s", login->database, account))
        return;
    scratch->account = account;
    login->user = login->database;
    login->password = password;
}

static bool create_database(MyScratch *scratch, const char *name, GError **error)
{
    MyDb *admin = scratch->admin;
    if (scratch->server)
        return mydb_runf(admin, error, "CREATE DATABASE %s CHARACTER SET utf8mb4", name);
    drop_abandoned(admin);
    g_autoptr(GError) cause = NULL;
    return (mydb_runf(admin, &cause, "DO GET_LOCK('%s', 0)", name) &&
            mydb_create_database(admin, name, &cause)) ||
           error_set(error, ERROR_FAILURE,
                     "cannot create a scratch database on %s: %s; the user in --scratch needs "
                     "GRANT ALL ON `dbassay\\_%%`.*",
                     admin->login.display, cause->message);
}

static MyDb *open_database(MyScratch *scratch, SqlDialect dialect, const DbUrl *server, GError **error)
{
    DbUrl login = {.user = (char *)"root", .password = (char *)"", .display = (char *)"the private server"};
    if (server) {
        login = *server;
        login.database = NULL;
    } else {
        scratch->server = mydb_server_start(dialect, error);
        if (!scratch->server)
            return NULL;
        login.host = (char *)mydb_server_socket(scratch->server);
    }
    scratch->admin = mydb_connect(&login, error);
    if (!scratch->admin)
        return NULL;
    Arena *arena = &scratch->admin->arena;
    login.database = scratch_name(arena, secret_digits(arena));
    if (!create_database(scratch, login.database, error) ||
        !mydb_rewrite_init(&scratch->rewrite, scratch->admin, arena, error))
        return NULL;
    confine(scratch, &login);
    return mydb_connect(&login, error);
}

Db *mydb_open_scratch(SqlDialect dialect, const DbUrl *server, GError **error)
{
    MyScratch *scratch = g_new0(MyScratch, 1);
    MyDb *db = open_database(scratch, dialect, server, error);
    if (!db) {
        mydb_scratch_free(scratch);
        return NULL;
    }
    db->scratch = scratch;
    db->disposable = true;
    return &db->base;
}

void mydb_scratch_free(MyScratch *scratch)
{
    if (!scratch)
        return;
    if (scratch->admin)
        mydb_undo_finish(scratch->admin);
    mydb_disconnect(scratch->admin);
    mydb_server_stop(scratch->server);
    g_free(scratch);
}
