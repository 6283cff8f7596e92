/* A copy is a file. The pages that an application wrote lead to the rows that it changed, and putting them
 * back undoes it. */
#include "base/random.h"
#include "db/sqlite/connection.h"
#include "db/sqlite/pristine.h"
#include "db/sqlite/trees.h"
#include "db/sqlite/watch.h"
#include "sql/format.h"

#include <sys/mman.h>

typedef struct {
    uint32_t root;
    bool has_rowid;
    bool is_search; /* a full-text table, whose rows are in the tree of NAME_content */
} Tree;

typedef struct {
    DbSnapshot base;
    Overlay overlay;
} SavedState;

typedef struct {
    DbCopy base;
    SqlitePristine *pristine;
    const DbSchema *schema; /* the compared one */
    Watch watch;
    Db *db;       /* or NULL */
    Db *original; /* on the pristine file */
    char *layout; /* of the pristine file */
    Tree *trees;  /* by table */

    /* The state at the mark, in a second file that is made when one is first needed. */
    TempFolder *mark_folder;
    PageFile mark;
    GHashTable *mark_dirty;
    Db *marked;                     /* NULL while the state at the mark is the pristine one */
    bool sees_before;               /* `db` has that state attached */
    const Overlay *restored, *held; /* of the snapshot at the mark, and of that in the second file; or NULL */
} Copy;

static const char definitions[] = "SELECT type, name, sql FROM main.sqlite_schema"
                                  " WHERE name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY 1, 2";
static const char layout[] = "SELECT rootpage, sql, page_size, encoding FROM main.sqlite_schema,"
                             " pragma_page_size, pragma_encoding WHERE type = 'table'";

static bool read_tree(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Copy *copy = data;
    const DbTable *table = db_find_namesake(copy->schema, sqlite_text(row, 0));
    if (table)
        copy->trees[table->index] = (Tree){(uint32_t)sqlite3_column_int64(row, 1),
                                           !sqlite3_column_int(row, 2), sqlite3_column_int(row, 3)};
    return true;
}

static bool open_copy(DbCopy *base, DbPristine *pristine, GError **error)
{
    Copy *copy = (Copy *)base;
    copy->pristine = (SqlitePristine *)pristine;
    copy->mark_dirty = page_set_new();
    if (!watch_start(&copy->watch, &copy->pristine->file, copy->pristine->name, error) ||
        !(copy->original = sqlite_open_frozen(copy->pristine->file.path, error)) ||
        !(copy->layout = db_query_text(copy->original, layout, error)) ||
        !(base->schema = db_read_schema(copy->original, error)))
        return false;
    base->address = db_address_new(SQL_SQLITE);
    base->address->path = g_strdup(copy->watch.file.path);
    base->address->display = g_strdup(copy->watch.file.path);
    int64_t has_virtual = 0;
    if (!db_query_integer(copy->original, "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND rootpage = 0",
                          &has_virtual, error) ||
        (has_virtual && !(base->compared = db_read_compared_schema(copy->original, error))))
        return false;
    copy->schema = db_copy_compared_schema(base);
    copy->trees = g_new0(Tree, copy->schema->tables->len);
    return sqlite_each_row((Sqlite *)copy->original,
                           "WITH t AS MATERIALIZED (SELECT name, wr, type = 'virtual' AS search,"
                           "  iif(type = 'virtual', name || '_content', name) AS tree FROM pragma_table_list "
                           "WHERE schema = 'main')"
                           " SELECT t.name, rootpage, wr, search FROM t CROSS JOIN sqlite_schema s ON tree = "
                           "s.name WHERE s.type = 'table'",
                           NULL, read_tree, copy, error);
}

static void close_copy(DbCopy *base)
{
    Copy *copy = (Copy *)base;
    db_close(copy->db);
    db_close(copy->original);
    db_close(copy->marked);
    watch_stop(&copy->watch);
    page_file_close(&copy->mark);
    temp_folder_free(copy->mark_folder);
    g_hash_table_unref(copy->mark_dirty);
    g_free(copy->layout);
    g_free(copy->trees);
}

static const PageFile *file_before(const Copy *copy)
{
    return copy->marked ? &copy->mark : &copy->pristine->file;
}

/* After a restore, most runs never ask for the state at the mark. */
static bool fill_mark(Copy *copy, GError **error)
{
    const Overlay *overlay = copy->restored;
    if (!overlay || overlay == copy->held)
        return true;
    if (!copy->mark_folder)
        return error_set(error, ERROR_FAILURE, "an earlier failure lost the file for the starting state");
    g_clear_pointer(&copy->marked, db_close);
    copy->held = NULL;
    page_set_add_all(copy->mark_dirty, overlay->pages);
    if (!page_file_patch(&copy->mark, &copy->pristine->file, copy->mark_dirty, error) ||
        !page_file_patch(&copy->mark, &overlay->file, overlay->pages, error) ||
        !(copy->marked = sqlite_open_frozen(copy->mark.path, error)))
        return false;
    copy->held = overlay;
    return true;
}

static Db *connection(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    if (copy->db)
        return copy->db;
    g_autoptr(Db) db = db_open(base->address, DB_WRITE, error);
    if (db && db_execute(db, "PRAGMA synchronous = OFF", error) &&
        (!copy->sees_before || sqlite_attach_frozen(db, file_before(copy)->path, "dbassay_before", error)))
        copy->db = g_steal_pointer(&db);
    return copy->db;
}

/* Brings what is committed into the file itself, also after a crash, and finds its dirty pages. */
static bool settle(Copy *copy, GError **error)
{
    g_clear_pointer(&copy->db, db_close);
    if (watch_needs_recovery(&copy->watch)) {
        Db *db = connection(&copy->base, error);
        int64_t busy = 0;
        if (!db || !db_query_integer(db, "PRAGMA main.wal_checkpoint(FULL)", &busy, error))
            return false;
        g_clear_pointer(&copy->db, db_close);
        if (busy)
            return error_set(error, ERROR_FAILURE,
                             "a process that the test left behind has a transaction open on its database");
    }
    return watch_collect(&copy->watch, error);
}

static bool mark(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    if (!settle(copy, error))
        return false;
    g_clear_pointer(&copy->marked, db_close);
    copy->restored = copy->held = NULL;
    if (!g_hash_table_size(copy->watch.dirty))
        return true;
    const PageFile *file = &copy->watch.file;
    bool done = false;
    if (copy->mark_folder) {
        page_set_add_all(copy->mark_dirty, copy->watch.dirty);
        page_file_add_tail(&copy->mark, file, copy->mark_dirty);
        done = page_file_patch(&copy->mark, file, copy->mark_dirty, error);
    } else if ((copy->mark_folder = temp_folder_new(error))) {
        copy->mark = (PageFile){-1, g_build_filename(temp_folder_path(copy->mark_folder), "mark", NULL),
                                file->page_size};
        done = page_file_replace(&copy->mark, file, error);
    }
    g_hash_table_remove_all(copy->mark_dirty);
    page_set_add_all(copy->mark_dirty, copy->watch.dirty);
    if (!done) {
        page_file_close(&copy->mark);
        g_clear_pointer(&copy->mark_folder, temp_folder_free);
    }
    return done && (copy->marked = sqlite_open_frozen(copy->mark.path, error));
}

/* NULL if the file is damaged. The map does not change once it is made. */
static GHashTable *find_parents(const Copy *copy)
{
    SqlitePristine *pristine = copy->pristine;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pristine->lock);
    (void)locker;
    if (pristine->parents)
        return pristine->parents;
    g_autoptr(GHashTable) parents = page_set_new();
    for (guint i = 0; i < copy->schema->tables->len; i++)
        if (!sqlite_map_parents(&pristine->file, copy->trees[i].root, parents))
            return NULL;
    return pristine->parents = g_steal_pointer(&parents);
}

static char *select_keys(const DbTable *table, const Tree *tree, size_t key_width, const char *keys)
{
    if (!key_width)
        return g_strdup_printf("SELECT %st.* FROM (VALUES %s) r CROSS JOIN %s t"
                               " ON t.%s BETWEEN r.column1 AND r.column2",
                               tree->is_search ? "t.rowid AS rowid, " : "", keys, table->sql_name,
                               tree->is_search ? "rowid" : sqlite_rowid_name(table));
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT * FROM %s WHERE ", table->sql_name);
    for (size_t i = 0; i < key_width; i++)
        sql_append_name(g_string_append(sql, i ? ", " : "("), SQL_SQLITE,
                        table->columns[db_table_primary_key(table)->parts[i].column].name);
    g_string_append_printf(sql, ") IN (SELECT * FROM (VALUES %s))", keys);
    return g_string_free(sql, FALSE);
}

static bool compare_pages(Copy *copy, GHashTable *parents, Db *before, Db *after, DbChanges *changes,
                          GError **error)
{
    g_autoptr(GHashTable) touched = sqlite_touched_pages(parents, copy->watch.dirty);
    for (guint i = 0; i < copy->schema->tables->len; i++) {
        const DbTable *table = copy->schema->tables->pdata[i];
        const Tree *tree = &copy->trees[i];
        if (!page_set_has(touched, tree->root))
            continue;
        size_t width = tree->has_rowid ? 0 : db_table_primary_key(table)->part_count;
        SqliteTrees trees = {{file_before(copy), &copy->watch.file}, tree->root, width, parents, touched};
        g_autofree char *keys = width || sqlite_rowid_name(table) ? sqlite_unshared_keys(&trees) : NULL;
        if (keys && !*keys)
            continue;
        g_autofree char *rows = keys ? select_keys(table, tree, width, keys) : NULL;
        if (!(rows ? db_changes_between(changes, table, before, rows, after, rows, error)
                   : db_changes_in_full(changes, table, before, after, error)))
            return false;
    }
    return true;
}

static bool has_layout(const Copy *copy, Db *db)
{
    g_autofree char *text = db == copy->original ? NULL : db_query_text(db, layout, NULL);
    return db == copy->original || g_strcmp0(text, copy->layout) == 0;
}

static bool find_changes(DbCopy *base, DbChanges *changes, GError **error)
{
    Copy *copy = (Copy *)base;
    if (!settle(copy, error) || !fill_mark(copy, error))
        return false;
    if (!g_hash_table_size(copy->watch.dirty))
        return true;
    Db *before = copy->marked ? copy->marked : copy->original;
    g_autoptr(Db) after = sqlite_open_frozen(copy->watch.file.path, error);
    g_autofree char *old_text = after ? db_query_text(before, definitions, error) : NULL;
    g_autofree char *new_text = old_text ? db_query_text(after, definitions, error) : NULL;
    if (!new_text)
        return false;
    changes->schema_changed = !g_str_equal(old_text, new_text);
    GHashTable *parents = has_layout(copy, before) && has_layout(copy, after) ? find_parents(copy) : NULL;
    return parents ? compare_pages(copy, parents, before, after, changes, error)
                   : db_changes_of_all(changes, copy->schema, before, after, error);
}

static char *table_before(DbCopy *base, const DbTable *table, GError **error)
{
    Copy *copy = (Copy *)base;
    if (!fill_mark(copy, error) ||
        (!copy->sees_before && copy->db &&
         !sqlite_attach_frozen(copy->db, file_before(copy)->path, "dbassay_before", error)))
        return NULL;
    copy->sees_before = true;
    return g_strconcat("dbassay_before.", table->sql_name, NULL);
}

static bool reset(DbCopy *base, GError **error)
{
    Copy *copy = (Copy *)base;
    g_clear_pointer(&copy->db, db_close);
    g_clear_pointer(&copy->marked, db_close);
    copy->sees_before = false;
    copy->restored = copy->held = NULL;
    return watch_restore(&copy->watch, NULL, error);
}

static void free_snapshot(DbSnapshot *base)
{
    SavedState *snapshot = (SavedState *)base;
    page_file_close(&snapshot->overlay.file);
    g_hash_table_unref(snapshot->overlay.pages);
    g_free(snapshot);
}

static DbSnapshot *take_snapshot(DbCopy *base)
{
    Copy *copy = (Copy *)base;
    if (!copy->marked)
        return NULL;
    SavedState *snapshot = g_new(SavedState, 1);
    PageFile file = {memfd_create("snapshot", MFD_CLOEXEC), g_strdup("a snapshot"), copy->mark.page_size};
    *snapshot = (SavedState){{free_snapshot}, {file, page_set_new()}};
    page_set_add_all(snapshot->overlay.pages, copy->watch.dirty);
    if (page_file_patch(&file, &copy->mark, copy->watch.dirty, NULL))
        return &snapshot->base;
    free_snapshot(&snapshot->base);
    return NULL;
}

static bool restore(DbCopy *base, const DbSnapshot *snapshot, GError **error)
{
    Copy *copy = (Copy *)base;
    g_clear_pointer(&copy->db, db_close);
    copy->sees_before = false;
    copy->restored = &((const SavedState *)snapshot)->overlay;
    return watch_restore(&copy->watch, copy->restored, error);
}

static uint64_t digest(DbCopy *base)
{
    Copy *copy = (Copy *)base;
    if (!settle(copy, NULL))
        return 0;
    const PageFile *file = &copy->watch.file;
    g_autofree char *bytes = g_malloc(file->page_size);
    uint64_t sum = random_at(0, (uint64_t)page_file_size(file));
    GHashTableIter pages;
    g_hash_table_iter_init(&pages, copy->watch.dirty);
    for (void *page; g_hash_table_iter_next(&pages, &page, NULL);) {
        uint32_t number = GPOINTER_TO_UINT(page);
        if (!page_file_read(file, (int64_t)(number - 1) * file->page_size, bytes, file->page_size))
            return 0;
        sum += random_hash(number, bytes, file->page_size);
    }
    return sum;
}

const DbCopier db_sqlite_copier = {
    .of_url = sqlite_pristine_of_url,
    .of_scratch = sqlite_pristine_of_scratch,
    .free_pristine = sqlite_pristine_free,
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
    .digest = digest,
};
