/* The binary log names the tables that a test wrote. Those are compared with the pristine database, or with
 * copies of them that were taken at the mark. */
#include "db/diff.h"
#include "db/mysql/binlog.h"
#include "db/mysql/load.h"
#include "db/mysql/pristine.h"
#include "db/mysql/restore.h"

enum { END_PATIENCE_SECONDS = 60, POLL_MICROSECONDS = 500 };

typedef struct {
    DbCopy base;
    const MyPristine *pristine;
    Arena arena;
    MyDb *home;   /* the scratch database; this session reads the state before */
    MyDb *admin;  /* of `home` */
    Db *db;       /* the one that we lend, or NULL */
    MyDb *before; /* a second scratch database, for marks; or NULL */
    MyPosition start, mark;
    char *definitions;
    GPtrArray *counters;
    bool versioned;           /* a table keeps its history, which putting rows back would add to */
    bool *marked;             /* by table: `before` has it */
    char *marked_definitions; /* if there was DDL before the mark; `before` then has everything */
} Copy;

static const char *name_of(const MyDb *db)
{
    return db->login.database;
}

static unsigned long session(const Db *db)
{
    return db ? mysql_thread_id(((const MyDb *)db)->mysql) : 0;
}

static bool end_sessions(Copy *copy, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + END_PATIENCE_SECONDS * G_TIME_SPAN_SECOND;
    for (; g_get_monotonic_time() < deadline; g_usleep(POLL_MICROSECONDS)) {
        g_auto(Arena) arena = {0};
        GPtrArray *left = mydb_select_list(copy->home, &arena, error,
                                           "SELECT id FROM information_schema.processlist WHERE user = '%s' "
                                           "AND id NOT IN (CONNECTION_ID(), %lu)",
                                           name_of(copy->home), session(copy->db));
        if (!left || !left->len)
            return left != NULL;
        for (guint i = 0; i < left->len; i++)
            mydb_runf(copy->home, NULL, "KILL %s", (char *)left->pdata[i]);
    }
    return error_set(error, ERROR_FAILURE, "a session that the test left open does not end");
}

static bool drop_own_databases(Copy *copy, GError **error)
{
    g_auto(Arena) arena = {0};
    GPtrArray *names = mydb_select_list(copy->home, &arena, error,
                                        "SELECT schema_name FROM information_schema.schemata WHERE "
                                        "INSTR(schema_name, '%s') AND schema_name <> '%s'",
                                        name_of(copy->home), name_of(copy->home));
    for (guint i = 0; names && i < names->len; i++)
        if (!mydb_runf(copy->home, error, "SET foreign_key_checks = 0; DROP DATABASE %s",
                       mydb_name(&arena, names->pdata[i])))
            return false;
    return names != NULL;
}

/* As statements that set them. A rollback leaves them moved, and nothing in the log. */
static GPtrArray *read_counters(Copy *copy, Arena *arena, GError **error)
{
    return mydb_select_list(
        copy->home, arena, error,
        "SELECT CONCAT('ALTER TABLE %s.`', REPLACE(table_name, '`', '``'), '` AUTO_INCREMENT = ',"
        " auto_increment) FROM information_schema.tables WHERE table_schema = '%s'",
        name_of(copy->home), name_of(copy->home));
}

/* The last step of a reset. */
static bool rewind_counters(Copy *copy, GError **error)
{
    g_auto(Arena) arena = {0};
    GPtrArray *now = read_counters(copy, &arena, error), *restarts = copy->pristine->restarts;
    if (!now || !mydb_runf(copy->home, error, "USE %s", name_of(copy->home)))
        return false;
    GHashTable *unmoved = arena_name_map(&arena);
    FOR_EACH(char, counter, now)
        g_hash_table_add(unmoved, counter);
    FOR_EACH(const char, counter, copy->counters)
        if (!g_hash_table_contains(unmoved, counter) && !mydb_run(copy->home, counter, error))
            return false;
    FOR_EACH(const char, restart, restarts)
        if (!mydb_run(copy->home, restart, error))
            return false;
    if (copy->pristine->server && !mydb_log_position(copy->admin, &copy->start, error))
        return false;
    copy->mark = copy->start;
    return true;
}

static bool fill(Copy *copy, MyDb *to, const MyDb *from, GError **error)
{
    g_autoptr(MyDb) source = mydb_connect(&from->login, error);
    return source && mydb_pristine_fill(copy->pristine, to, source, error);
}

/* `rights` are on the databases that `pattern` matches. */
static bool grant(Copy *copy, const char *rights, const char *pattern, GError **error)
{
    return mydb_runf(copy->admin, error, "GRANT %s ON `%s`.* TO %s", rights, pattern,
                     copy->home->scratch->account);
}

static DbUrl *make_address(const Copy *copy)
{
    const DbUrl *login = &copy->home->login;
    const char *socket = login->options ? g_hash_table_lookup(login->options, "socket") : NULL;
    DbUrl *address = db_address_new(copy->home->base.dialect);
    address->host = g_strdup(copy->pristine->server ? "127.0.0.1" : login->host);
    address->port = copy->pristine->server ? copy->pristine->port : login->port;
    if (copy->pristine->server)
        address->shortcut = g_strdup(mydb_server_socket(copy->pristine->server));
    address->user = g_strdup(login->user);
    address->password = g_strdup(login->password);
    address->database = g_strdup(login->database);
    address->display =
        g_strdup_printf("mysql://%s/%s", address->host ? address->host : "", address->database);
    if (socket)
        g_hash_table_insert(address->options, g_strdup("socket"), g_strdup(socket));
    return address;
}

static bool open_copy(DbCopy *base, DbPristine *pristine, GError **error)
{
    Copy *copy = (Copy *)base;
    copy->pristine = (MyPristine *)pristine;
    MyDb *home = copy->home = mydb_pristine_new_database(copy->pristine, error);
    if (!home)
        return false;
    copy->admin = home->scratch->admin;
    base->address = make_address(copy);
    /* Test runners name their own databases after the one that they are given. */
    const char *own = arena_printf(&copy->arena, "%%%s%%", name_of(home));
    if ((copy->pristine->server && !grant(copy, "ALL", own, error)) ||
        !grant(copy, "SELECT", name_of(copy->pristine->db), error) ||
        !fill(copy, home, copy->pristine->db, error) ||
        !mydb_runf(home, error, "USE %s; SET sql_notes = 0 /*!80003 , information_schema_stats_expiry = 0 */",
                   name_of(home)) ||
        !(base->schema = db_read_schema(&home->base, error)) ||
        !(copy->definitions = mydb_read_definitions(home, error)) ||
        !(copy->counters = read_counters(copy, &copy->arena, error)))
        return false;
    copy->versioned = strstr(copy->definitions, "WITH SYSTEM VERSIONING") != NULL;
    copy->marked = arena_new(&copy->arena, bool, base->schema->tables->len);
    return rewind_counters(copy, error);
}

static void close_copy(DbCopy *base)
{
    Copy *copy = (Copy *)base;
    g_clear_pointer(&copy->db, db_close);
    if (copy->home && end_sessions(copy, NULL))
        drop_own_databases(copy, NULL);
    db_close((Db *)copy->before);
    db_close((Db *)copy->home);
    g_free(copy->definitions);
    g_free(copy->marked_definitions);
    arena_clear(&copy->arena);
}

static Db *connection(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    if (!copy->db)
        copy->db = (Db *)mydb_connect(&copy->home->login, error);
    return copy->db;
}

/* What has happened since a position in the log. */
typedef struct {
    Arena arena;
    bool *written; /* by table */
    bool any;
    char *definitions; /* NULL if there has been no DDL */
} Drift;

static void drift_clear(Drift *drift)
{
    arena_clear(&drift->arena);
    g_free(drift->definitions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Drift, drift_clear)

static bool find_drift(Copy *copy, const MyPosition *since, Drift *drift, GError **error)
{
    const DbSchema *schema = copy->base.schema;
    bool unknown = false;
    drift->written = arena_new(&drift->arena, bool, schema->tables->len);
    if (!end_sessions(copy, error) ||
        !mydb_log_read(copy->admin, since, name_of(copy->home), schema, drift->written, &unknown, error))
        return false;
    for (guint i = 0; i < schema->tables->len; i++) {
        bool foreign = ((const DbTable *)schema->tables->pdata[i])->schema != NULL;
        drift->any |= drift->written[i] = (drift->written[i] || unknown) && !foreign;
    }
    /* If the database is gone, so is all in it. */
    if (unknown)
        drift->definitions = mydb_runf(copy->home, NULL, "USE %s", name_of(copy->home))
                                 ? mydb_read_definitions(copy->home, error)
                                 : g_strdup("gone");
    return !unknown || drift->definitions;
}

static bool differs(const Drift *drift, const char *definitions)
{
    return drift->definitions && !g_str_equal(drift->definitions, definitions);
}

static void forget_mark(Copy *copy)
{
    memset(copy->marked, 0, copy->base.schema->tables->len * sizeof(bool));
    g_clear_pointer(&copy->marked_definitions, g_free);
}

static bool keep_table(Copy *copy, const DbTable *table, Arena *arena, GError **error)
{
    const char *kept = mydb_table_in(table, name_of(copy->before), arena).sql_name;
    return mydb_runf(copy->admin, error,
                     "SET foreign_key_checks = 0, sql_mode = ''; DROP TABLE IF EXISTS %s; CREATE TABLE %s AS "
                     "SELECT %s FROM %s",
                     kept, kept, mydb_column_names(table, true, arena),
                     mydb_table_in(table, name_of(copy->home), arena).sql_name);
}

static bool mark(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    g_clear_pointer(&copy->db, db_close);
    forget_mark(copy);
    g_auto(Drift) drift = {0};
    if (!find_drift(copy, &copy->start, &drift, error))
        return false;
    bool altered = differs(&drift, copy->definitions);
    if ((drift.any || altered) && !copy->before &&
        !((copy->before = mydb_pristine_new_database(copy->pristine, error)) &&
          grant(copy, "SELECT", name_of(copy->before), error)))
        return false;
    if (altered && !fill(copy, copy->before, copy->home, error))
        return false;
    if (altered)
        copy->marked_definitions = g_steal_pointer(&drift.definitions);
    for (guint i = 0; i < base->schema->tables->len; i++)
        if ((copy->marked[i] = drift.written[i]) && !altered &&
            !keep_table(copy, base->schema->tables->pdata[i], &drift.arena, error))
            return false;
    return !copy->pristine->server || mydb_log_position(copy->admin, &copy->mark, error);
}

static DbTable table_at_mark(const Copy *copy, const DbTable *table, Arena *arena)
{
    return mydb_table_in(table, name_of(copy->marked[table->index] ? copy->before : copy->pristine->db),
                         arena);
}

/* After DDL, each side has its own columns. */
static bool compare_altered(Copy *copy, const Drift *drift, Db *after, DbChanges *changes, GError **error)
{
    g_autoptr(MyDb) original = mydb_connect(&copy->pristine->db->login, error);
    g_autoptr(MyDb) marked = original && copy->before ? mydb_connect(&copy->before->login, error) : NULL;
    if (!original || (copy->before && !marked))
        return false;
    if (!(changes->before = db_read_schema(copy->marked_definitions ? (Db *)marked : (Db *)original, error)))
        return false;
    for (guint i = 0; i < copy->base.schema->tables->len; i++)
        if (drift->written[i] &&
            !db_changes_in_full(changes, copy->base.schema->tables->pdata[i],
                                copy->marked[i] ? (Db *)marked : (Db *)original, after, error))
            return false;
    return true;
}

static bool find_changes(DbCopy *base, DbChanges *changes, GError **error)
{
    Copy *copy = (Copy *)base;
    g_auto(Drift) drift = {0};
    if (!find_drift(copy, &copy->mark, &drift, error))
        return false;
    changes->schema_changed =
        differs(&drift, copy->marked_definitions ? copy->marked_definitions : copy->definitions);
    if (!drift.any)
        return true;
    g_autoptr(Db) after = (Db *)mydb_connect(&copy->home->login, error);
    if (!after)
        return false;
    if (changes->schema_changed || copy->marked_definitions)
        return compare_altered(copy, &drift, after, changes, error);
    for (guint i = 0; i < base->schema->tables->len; i++) {
        if (!drift.written[i])
            continue;
        const DbTable *table = base->schema->tables->pdata[i];
        DbTable old = table_at_mark(copy, table, &drift.arena);
        if (!db_diff_table(&copy->home->base, &old, after, table, changes->callback, changes->data, error))
            return false;
    }
    return true;
}

static char *table_before(DbCopy *base, const DbTable *table, G_GNUC_UNUSED GError **error)
{
    g_auto(Arena) arena = {0};
    return g_strdup(table_at_mark((Copy *)base, table, &arena).sql_name);
}

static bool reset(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    g_clear_pointer(&copy->db, db_close);
    forget_mark(copy);
    g_auto(Drift) drift = {0};
    if (!find_drift(copy, &copy->start, &drift, error) || !drop_own_databases(copy, error))
        return false;
    bool restored = !differs(&drift, copy->definitions) && !(drift.any && copy->versioned);
    if (restored && drift.any) {
        g_autoptr(Db) db = (Db *)mydb_connect(&copy->home->login, NULL);
        restored = db && mydb_restore_tables((MyDb *)db, copy->home, base->schema, drift.written,
                                             name_of(copy->pristine->db), NULL);
    }
    return (restored || fill(copy, copy->home, copy->pristine->db, error)) && rewind_counters(copy, error);
}

const DbCopier db_mysql_copier = {
    .of_url = mydb_pristine_of_url,
    .of_scratch = mydb_pristine_of_scratch,
    .free_pristine = mydb_pristine_free,
    .copy_size = sizeof(Copy),
    .open = open_copy,
    .close = close_copy,
    .connection = connection,
    .mark = mark,
    .changes = find_changes,
    .table_before = table_before,
    .reset = reset,
};
