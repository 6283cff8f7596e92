#include "db/copier.h"
#include "db/diff.h"
#include "db/engine.h"
#include "sql/format.h"

DbPristine *db_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error)
{
    if (scratch && url->dialect != SQL_SQLITE &&
        db_engine_for(scratch->dialect) != db_engine_for(url->dialect)) {
        error_set(error, ERROR_INPUT, "the database is %s, but --scratch is %s",
                  db_dialect_name(url->dialect), db_dialect_name(scratch->dialect));
        return NULL;
    }
    return db_engine_for(url->dialect)->copier->of_url(url, scratch, error);
}

DbPristine *db_pristine_of_scratch(Db *scratch, GError **error)
{
    return scratch->engine->copier->of_scratch(scratch, error);
}

SqlDialect db_pristine_dialect(const DbPristine *pristine)
{
    return pristine->dialect;
}

void db_pristine_free(DbPristine *pristine)
{
    if (pristine)
        pristine->copier->free_pristine(pristine);
}

DbCopy *db_copy_new(DbPristine *pristine, GError **error)
{
    g_autoptr(DbCopy) copy = g_malloc0(pristine->copier->copy_size);
    copy->copier = pristine->copier;
    return copy->copier->open(copy, pristine, error) ? g_steal_pointer(&copy) : NULL;
}

void db_copy_free(DbCopy *copy)
{
    if (!copy)
        return;
    copy->copier->close(copy);
    db_url_free(copy->address);
    db_schema_free(copy->schema);
    db_schema_free(copy->compared);
    g_free(copy);
}

const DbUrl *db_copy_address(const DbCopy *copy)
{
    return copy->address;
}

DbSchema *db_copy_schema(DbCopy *copy)
{
    return copy->schema;
}

const DbSchema *db_copy_compared_schema(const DbCopy *copy)
{
    return copy->compared ? copy->compared : copy->schema;
}

Db *db_copy_connection(DbCopy *copy, GError **error)
{
    return copy->copier->connection(copy, error);
}

bool db_copy_mark(DbCopy *copy, GError **error)
{
    return copy->copier->mark(copy, error);
}

bool db_copy_changes(DbCopy *copy, DbChangeCallback callback, void *data, bool *schema_changed,
                     GError **error)
{
    DbChanges changes = {.callback = callback, .data = data};
    bool done = copy->copier->changes(copy, &changes, error);
    db_schema_free(changes.before);
    db_schema_free(changes.after);
    if (schema_changed)
        *schema_changed = changes.schema_changed;
    return done;
}

char *db_copy_table_before(DbCopy *copy, const DbTable *table, GError **error)
{
    return copy->copier->table_before(copy, table, error);
}

bool db_copy_reset(DbCopy *copy, GError **error)
{
    return copy->copier->reset(copy, error);
}

DbSnapshot *db_copy_snapshot(DbCopy *copy)
{
    return copy->copier->snapshot ? copy->copier->snapshot(copy) : NULL;
}

void db_snapshot_free(DbSnapshot *snapshot)
{
    if (snapshot)
        snapshot->free(snapshot);
}

bool db_copy_restore(DbCopy *copy, const DbSnapshot *snapshot, GError **error)
{
    return copy->copier->restore(copy, snapshot, error);
}

uint64_t db_copy_digest(DbCopy *copy)
{
    return copy->copier->digest ? copy->copier->digest(copy) : 0;
}

/* Passes on a diff's rows as those of the pristine table. */
typedef struct {
    const DbChanges *changes;
    const DbTable *table;
} Relay;

static SqlValue *rearrange(const DbTable *to, const DbTable *from, const SqlValue *row)
{
    SqlValue *values = row ? g_new0(SqlValue, to->column_count) : NULL;
    for (size_t i = 0; row && i < to->column_count; i++) {
        const DbColumn *column = db_column_in(from, &to->columns[i]);
        if (column)
            values[i] = row[column->index];
    }
    return values;
}

static void relay_change(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
    const Relay *relay = data;
    if (table->columns == relay->table->columns) {
        relay->changes->callback(relay->table, before, after, relay->changes->data);
        return;
    }
    g_autofree SqlValue *old_row = rearrange(relay->table, table, before);
    g_autofree SqlValue *new_row = rearrange(relay->table, table, after);
    relay->changes->callback(relay->table, old_row, new_row, relay->changes->data);
}

/* Having no name keeps an engine from reading the stored table in its place. */
static DbTable stand_in(const DbTable *table, const char *select, Arena *arena)
{
    DbTable view = *table;
    view.name = "";
    view.sql_name = view.sql_rows = arena_printf(arena, "(%s) AS logged", select);
    return view;
}

bool db_changes_between(DbChanges *changes, const DbTable *table, Db *before, const char *old_rows, Db *after,
                        const char *new_rows, GError **error)
{
    g_auto(Arena) arena = {0};
    DbTable old_table = stand_in(table, old_rows, &arena), new_table = stand_in(table, new_rows, &arena);
    return db_diff_table(before, &old_table, after, &new_table, relay_change, &(Relay){changes, table},
                         error);
}

bool db_changes_in_full(DbChanges *changes, const DbTable *table, Db *before, Db *after, GError **error)
{
    if ((!changes->before && !(changes->before = db_read_compared_schema(before, error))) ||
        (!changes->after && !(changes->after = db_read_compared_schema(after, error))))
        return false;
    return db_diff_table(before, db_find_namesake(changes->before, table->label), after,
                         db_find_namesake(changes->after, table->label), relay_change,
                         &(Relay){changes, table}, error);
}

bool db_changes_of_all(DbChanges *changes, const DbSchema *schema, Db *before, Db *after, GError **error)
{
    for (guint i = 0; i < schema->tables->len; i++)
        if (!db_changes_in_full(changes, schema->tables->pdata[i], before, after, error))
            return false;
    return true;
}

static void append_line(const SqlValue *row, size_t count, void *text)
{
    for (size_t i = 0; i < count; i++)
        sql_append_display(g_string_append(text, i ? " " : ""), &row[i]);
    g_string_append_c(text, '\n');
}

char *db_query_text(Db *db, const char *sql, GError **error)
{
    GString *text = g_string_new(NULL);
    return g_string_free(text, !db_query(db, sql, append_line, text, error));
}
