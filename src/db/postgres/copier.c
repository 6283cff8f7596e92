/* A second database holds the state at the mark. On a private server the two have their rows in the same
 * places, so the pages in which their files differ lead to the rows that changed. */
#include "db/postgres/clone.h"
#include "db/postgres/mirror.h"

enum { FIRST_USER_OID = 16384, MAX_PAGES = 1000, ROWS_PER_PAGE = 291, FIRST_WITH_PAGE_RANGES = 140000 };

typedef struct {
    DbSnapshot base;
    char *files;
} Snapshot;

/* How the application's database differs from the pristine one. */
typedef struct {
    bool written;  /* at all, as far as we can tell */
    bool catalogs; /* so there may have been DDL */
    bool moved;    /* its standing has changed, so it may be another database */
} Drift;

/* What is compared, page by page where that is possible. */
typedef struct {
    Drift drift;
    Db *before, *after; /* the worker's connections; NULL if nothing was written */
    GPtrArray *names;   /* of the files that may differ; NULL if whole tables are compared */
    bool schema_changed;
} Comparison;

typedef struct {
    DbCopy base;
    PgWorker worker;
    char *standing;                  /* from read_standing, after the last reset */
    bool marked;                     /* `worker.before` holds a mark of this test */
    bool before_is_clean;            /* it holds the pristine state */
    const Snapshot *restored, *held; /* that at the mark, and that in `worker.before`; or NULL */
    Comparison ended;                /* of the last call for changes, until the next mark or reset */
    int temporaries, snapshots;
    char **storage; /* by table: from read_storage on the pristine state, or NULL */
} Copy;

static void comparison_clear(Comparison *comparison)
{
    g_clear_pointer(&comparison->names, g_ptr_array_unref);
    *comparison = (Comparison){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

static void disconnect(Copy *copy)
{
    comparison_clear(&copy->ended);
    g_clear_pointer(&copy->worker.work.db, db_close);
}

/* What the server keeps about the role and its database outside that database's files. On the user's server,
 * where we cannot see those, it also tells whether anyone has written. */
static char *read_standing(const Copy *copy, GError **error)
{
    const PgWorker *worker = &copy->worker;
    g_autofree char *sql =
        g_strdup_printf("SELECT concat(d.oid, d.xmin, ARRAY(SELECT s::text FROM pg_db_role_setting s"
                        " WHERE setrole = r.oid OR setdatabase = d.oid ORDER BY 1), %s) AS standing"
                        " FROM %s r LEFT JOIN pg_database d ON datname = rolname WHERE rolname = '%s'",
                        worker->work.files ? "r.xmin" : "txid_snapshot_xmax(txid_current_snapshot())",
                        worker->work.files ? "pg_authid" : "pg_roles", worker->work.name);
    g_autoptr(PGresult) result = pg_fetch(worker->admin, sql, error);
    return result ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

static bool open_copy(DbCopy *base, DbPristine *pristine, GError **error)
{
    Copy *copy = (Copy *)base;
    if (!pg_worker_start(&copy->worker, (PgPristine *)pristine, error))
        return false;
    base->address = pg_worker_address(&copy->worker);
    Db *db = pg_clone_connect(&copy->worker, &copy->worker.work, error);
    base->schema = db ? db_read_schema(db, error) : NULL;
    db_close(db);
    copy->storage = base->schema ? g_new0(char *, base->schema->tables->len) : NULL;
    return base->schema && (copy->standing = read_standing(copy, error));
}

static void close_copy(DbCopy *base)
{
    Copy *copy = (Copy *)base;
    disconnect(copy);
    pg_worker_stop(&copy->worker);
    for (guint i = 0; base->schema && i < base->schema->tables->len; i++)
        g_free(copy->storage[i]);
    g_free(copy->storage);
    g_free(copy->standing);
}

static Db *connect_to(Copy *copy, PgClone *clone, GError **error)
{
    if (!clone->db)
        clone->db = pg_clone_connect(&copy->worker, clone, error);
    return clone->db;
}

static Db *connection(DbCopy *base, GError **error)
{
    return connect_to((Copy *)base, &((Copy *)base)->worker.work, error);
}

static bool find_drift(const Copy *copy, Drift *drift, GError **error)
{
    const PgWorker *worker = &copy->worker;
    const char *files = worker->work.files;
    if (!pg_worker_end_sessions(worker, error) || (files && !pg_run(worker->admin, "CHECKPOINT", error)))
        return false;
    g_autofree char *standing = read_standing(copy, error);
    drift->moved = g_strcmp0(standing, copy->standing) != 0;
    g_autoptr(GPtrArray) names =
        files ? pg_mirror_differences(files, worker->pristine->files) : g_ptr_array_new();
    drift->written = drift->moved || names->len || worker->pristine->has_unlogged;
    drift->catalogs = drift->moved;
    for (guint i = 0; i < names->len; i++)
        drift->catalogs |= g_ascii_strtoull(names->pdata[i], NULL, 10) < FIRST_USER_OID;
    return standing != NULL;
}

static bool mark(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    disconnect(copy);
    Drift drift;
    if (!find_drift(copy, &drift, error))
        return false;
    if (!drift.written)
        return true;
    copy->before_is_clean = false;
    copy->restored = copy->held = NULL;
    return copy->marked = pg_clone_fill(&copy->worker, &copy->worker.before, &copy->worker.work, error);
}

static Db *connect_before(Copy *copy, GError **error)
{
    if (copy->restored && copy->restored != copy->held) {
        copy->before_is_clean = false;
        copy->held = NULL;
        if (!pg_clone_fill(&copy->worker, &copy->worker.before, &(PgClone){.files = copy->restored->files},
                           error))
            return NULL;
        copy->held = copy->restored;
    }
    if (!copy->marked && !copy->before_is_clean &&
        !(copy->before_is_clean = pg_clone_fill(&copy->worker, &copy->worker.before, NULL, error)))
        return NULL;
    return connect_to(copy, &copy->worker.before, error);
}

/* The files of the table's rows; none if it is unlogged, since a checkpoint does not write those. */
static const char storage_query[] =
    "SELECT CASE WHEN bool_and(relpersistence = 'p') THEN string_agg(relfilenode::text, ' ' ORDER BY oid) END"
    " FROM pg_class WHERE relkind = 'r' AND oid = ANY (to_regclass(%s)::oid"
    "  || ARRAY(SELECT relid::oid FROM pg_partition_tree(to_regclass(%s))))";

static char *read_storage(Db *db, const DbTable *table, GError **error)
{
    g_autofree char *name = pg_literal(table->sql_name), *sql = g_strdup_printf(storage_query, name, name);
    g_autoptr(PGresult) result = pg_fetch(((PgDb *)db)->link, sql, error);
    return result ? g_strdup(PQgetvalue(result, 0, 0)) : NULL;
}

static void append_page(void *page, G_GNUC_UNUSED void *value, void *out)
{
    g_string_append_printf(out, "%s%u", ((GString *)out)->len ? "," : "", GPOINTER_TO_UINT(page) - 1);
}

/* Sets *pages to the numbers, with commas, of the pages in which the storage's files differ; to NULL if there
 * are too many. */
static bool find_pages(const Copy *copy, const char *storage, const GPtrArray *names, char **pages,
                       GError **error)
{
    g_auto(GStrv) nodes = g_strsplit(storage, " ", -1);
    g_autoptr(GHashTable) found = page_set_new();
    for (guint i = 0; i < names->len; i++) {
        g_auto(GStrv) parts = g_strsplit(names->pdata[i], ".", 2);
        uint32_t first = parts[1] ? (uint32_t)g_ascii_strtoull(parts[1], NULL, 10) * PG_SEGMENT_PAGES : 0;
        if (g_strv_contains((const char *const *)nodes, parts[0]) &&
            !pg_mirror_compare(copy->worker.work.files, copy->worker.before.files, names->pdata[i], first,
                               found, error))
            return false;
    }
    GString *list = g_string_new(NULL);
    g_hash_table_foreach(found, append_page, list);
    *pages = g_string_free(list, g_hash_table_size(found) > MAX_PAGES);
    return true;
}

static bool start_comparison(Comparison *comparison, Copy *copy, GError **error)
{
    PgWorker *worker = &copy->worker;
    if (!find_drift(copy, &comparison->drift, error))
        return false;
    if (!comparison->drift.written)
        return true;
    if (!(comparison->before = connect_before(copy, error)) ||
        !(comparison->after = connect_to(copy, &worker->work, error)))
        return false;
    bool by_pages = worker->work.files && !comparison->drift.moved;
    if (comparison->drift.catalogs) {
        g_autofree char *old = copy->marked ? pg_read_definitions(comparison->before, error)
                                            : g_strdup(worker->pristine->definitions);
        g_autofree char *now = old ? pg_read_definitions(comparison->after, error) : NULL;
        if (!now)
            return false;
        comparison->schema_changed = !g_str_equal(old, now);
        by_pages &= !comparison->schema_changed && g_str_equal(now, worker->pristine->definitions);
    }
    if (by_pages)
        comparison->names = pg_mirror_differences(worker->work.files, worker->before.files);
    return true;
}

/* As find_pages; *pages stays NULL also if the whole table must be compared for another reason. */
static bool find_table_pages(Copy *copy, const Comparison *comparison, const DbTable *table, char **pages,
                             GError **error)
{
    if (!comparison->names)
        return true;
    char **storage = &copy->storage[table->index];
    if (!comparison->drift.catalogs && !*storage &&
        !(*storage = read_storage(comparison->before, table, error)))
        return false;
    if (!comparison->drift.catalogs)
        return !**storage || find_pages(copy, *storage, comparison->names, pages, error);
    /* TRUNCATE and its like give a table new files. */
    g_autofree char *old = read_storage(comparison->before, table, error);
    g_autofree char *now = old ? read_storage(comparison->after, table, error) : NULL;
    return now && (!*now || !g_str_equal(old, now) || find_pages(copy, now, comparison->names, pages, error));
}

static char *select_pages(const Db *db, const DbTable *table, const char *pages)
{
    if (!pages)
        return g_strconcat("SELECT * FROM ", table->sql_rows, NULL);
    /* The usual case, and far cheaper to plan in a new session. */
    if (!strchr(pages, ',') && PQserverVersion(((const PgDb *)db)->link) >= FIRST_WITH_PAGE_RANGES)
        return g_strdup_printf("SELECT * FROM %s WHERE ctid BETWEEN '(%s,0)' AND '(%s,%d)'", table->sql_rows,
                               pages, pages, ROWS_PER_PAGE);
    return g_strdup_printf(
        "SELECT * FROM %s WHERE ctid = ANY (ARRAY(SELECT format('(%%s,%%s)', page, item)::tid"
        " FROM unnest('{%s}'::int8[]) page, generate_series(1, %d) item))",
        table->sql_rows, pages, ROWS_PER_PAGE);
}

static bool find_changes(DbCopy *base, DbChanges *changes, GError **error)
{
    Copy *copy = (Copy *)base;
    /* A new session, since a test's own SQL may have changed the settings of ours. */
    disconnect(copy);
    Comparison *comparison = &copy->ended;
    if (!start_comparison(comparison, copy, error))
        return false;
    changes->schema_changed = comparison->schema_changed;
    if (comparison->after && !comparison->names)
        return db_changes_of_all(changes, base->schema, comparison->before, comparison->after, error);
    for (guint i = 0; comparison->after && i < base->schema->tables->len; i++) {
        const DbTable *table = base->schema->tables->pdata[i];
        g_autofree char *pages = NULL;
        if (!find_table_pages(copy, comparison, table, &pages, error))
            return false;
        g_autofree char *rows = !pages || *pages ? select_pages(comparison->after, table, pages) : NULL;
        if (rows &&
            !db_changes_between(changes, table, comparison->before, rows, comparison->after, rows, error))
            return false;
    }
    return true;
}

/* Makes a temporary table of `rows`, which are some of the table's in `from`. */
static bool transfer(PGconn *from, const DbTable *table, const char *rows, PGconn *to, const char *name,
                     GError **error)
{
    g_autofree char *literal = pg_literal(table->sql_name);
    g_autofree char *sql = g_strdup_printf(
        "SELECT string_agg(format('%%I %%s %%s', attname, format_type(atttypid, atttypmod), (SELECT"
        " format('COLLATE %%s.%%I', collnamespace::regnamespace, collname) FROM pg_collation"
        " WHERE oid = attcollation)), ', ' ORDER BY attnum)"
        " FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped",
        literal);
    g_autoptr(PGresult) columns = pg_fetch(from, sql, error);
    return columns && pg_runf(to, error, "CREATE TEMP TABLE %s (%s)", name, PQgetvalue(columns, 0, 0)) &&
           pg_copy_across(from, rows, to, name, error);
}

static char *table_before(DbCopy *base, const DbTable *table, GError **error)
{
    Copy *copy = (Copy *)base;
    g_auto(Comparison) own = {0};
    const Comparison *comparison = copy->ended.after ? &copy->ended : &own;
    g_autofree char *pages = NULL;
    if ((comparison == &own && !start_comparison(&own, copy, error)) ||
        !find_table_pages(copy, comparison, table, &pages, error))
        return NULL;
    if (!comparison->after || (pages && !*pages))
        return g_strdup(table->sql_rows);
    g_autofree char *rows = select_pages(comparison->after, table, pages);
    g_autofree char *name = g_strdup_printf("pg_temp.dbassay_before_%d", ++copy->temporaries);
    Db *db = connection(base, error);
    if (!db || !transfer(((PgDb *)comparison->before)->link, table, rows, ((PgDb *)db)->link, name, error))
        return NULL;
    return pages ? g_strdup_printf(
                       "(SELECT * FROM %s WHERE (ctid::text::point)[0] <> ALL ('{%s}') UNION ALL TABLE %s)",
                       table->sql_rows, pages, name)
                 : g_steal_pointer(&name);
}

static bool refill(Copy *copy, PgClone *source, bool has_moved, GError **error)
{
    PgWorker *worker = &copy->worker;
    g_clear_pointer(&copy->standing, g_free);
    return pg_clone_fill(worker, &worker->work, source, error) &&
           (!has_moved || pg_worker_configure(worker, error)) &&
           (copy->standing = read_standing(copy, error));
}

static bool reset(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    PgWorker *worker = &copy->worker;
    disconnect(copy);
    copy->marked = false;
    copy->restored = copy->held = NULL;
    Drift drift;
    if (!find_drift(copy, &drift, error) || !pg_worker_drop_own_databases(worker, error))
        return false;
    return !drift.written || refill(copy, NULL, drift.moved, error);
}

static void free_snapshot(DbSnapshot *base)
{
    Snapshot *snapshot = (Snapshot *)base;
    remove_path(snapshot->files);
    g_free(snapshot->files);
    g_free(snapshot);
}

/* It holds the database's files alone, so its standing must be the pristine one. */
static DbSnapshot *take_snapshot(DbCopy *base)
{
    Copy *copy = (Copy *)base;
    const PgWorker *worker = &copy->worker;
    g_autofree char *standing = copy->marked && worker->before.files ? read_standing(copy, NULL) : NULL;
    if (!standing || g_strcmp0(standing, copy->standing) != 0)
        return NULL;
    Snapshot *snapshot = g_new(Snapshot, 1);
    *snapshot =
        (Snapshot){{free_snapshot}, g_strdup_printf("%s-%d", worker->before.files, ++copy->snapshots)};
    if (!pg_mirror_save(snapshot->files, worker->before.files, worker->pristine->files)) {
        free_snapshot(&snapshot->base);
        return NULL;
    }
    copy->restored = copy->held = snapshot;
    return &snapshot->base;
}

static bool restore(DbCopy *base, const DbSnapshot *snapshot, GError **error)
{
    Copy *copy = (Copy *)base;
    PgWorker *worker = &copy->worker;
    disconnect(copy);
    copy->marked = true;
    copy->restored = (const Snapshot *)snapshot;
    g_autofree char *standing = pg_worker_end_sessions(worker, error) ? read_standing(copy, error) : NULL;
    return standing && pg_worker_drop_own_databases(worker, error) &&
           refill(copy, &(PgClone){.files = copy->restored->files}, g_strcmp0(standing, copy->standing) != 0,
                  error);
}

const DbCopier db_postgres_copier = {
    .of_url = pg_pristine_of_url,
    .of_scratch = pg_pristine_of_scratch,
    .free_pristine = pg_pristine_free,
    .copy_size = sizeof(Copy),
    .open = open_copy,
    .close = close_copy,
    .connection = connection,
    .mark = mark,
    .changes = find_changes,
    .table_before = table_before,
    .reset = reset,
    .snapshot = take_snapshot,
    .restore = restore,
};
