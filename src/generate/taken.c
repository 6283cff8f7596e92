#include "generate/taken.h"

#include "generate/batch.h"
#include "generate/fingerprint.h"
#include "sql/format.h"

typedef struct {
    const DbKey *key;
    GHashTable *set;
    guint next_batch;
} Taken;

static const SqlExpr *expression_of(const DbTable *table, const DbKeyPart *part)
{
    return part->column >= 0 ? table->columns[part->column].generated_expr : part->expr;
}

bool taken_can_judge(const Fill *fill, const DbKey *key)
{
    for (size_t i = 0; i < key->part_count; i++) {
        const DbKeyPart *part = &key->parts[i];
        const SqlExpr *expr = expression_of(fill->table, part);
        if (expr ? !sql_is_supported(expr) : part->column < 0 || fill->omitted[part->column])
            return false;
    }
    return true;
}

void taken_mark_columns(const Fill *fill, const DbKey *key, bool *used)
{
    fill_mark_key_columns(fill, key, used);
    fill_mark_columns(fill, key->where_expr, used);
}

static bool add_part(const DbKey *key, const DbKeyPart *part, SqlValue value, uint64_t *fingerprint)
{
    if (value.kind == SQL_NULL && !key->nulls_equal)
        return false;
    if (part->prefix > 0 && sql_has_bytes(&value))
        value.length = MIN(value.length, (uint32_t)part->prefix);
    *fingerprint = fingerprint_add(*fingerprint, &value, part->ignores_case);
    return true;
}

bool taken_fingerprint(const Fill *fill, const DbKey *key, const SqlValue *row, Arena *scratch,
                       uint64_t *fingerprint)
{
    SqlEvalContext context = {row, fill->run->now, scratch};
    /* A row that may lie in a partial index is taken to. */
    if (key->where_expr && sql_eval_truth(key->where_expr, &context) & (SQL_FALSE | SQL_UNKNOWN))
        return false;
    *fingerprint = FINGERPRINT_START;
    for (size_t i = 0; i < key->part_count; i++) {
        const SqlExpr *expr = expression_of(fill->table, &key->parts[i]);
        SqlValue value = expr ? sql_null() : row[key->parts[i].column];
        if ((expr && sql_eval(expr, &context, &value) != SQL_EVAL_OK) ||
            !add_part(key, &key->parts[i], value, fingerprint))
            return false;
    }
    return true;
}

static void take_stored(const SqlValue *row, size_t count, void *data)
{
    const Taken *taken = data;
    uint64_t fingerprint = FINGERPRINT_START;
    for (size_t i = 0; i < count; i++)
        if (!add_part(taken->key, &taken->key->parts[i], row[i], &fingerprint))
            return;
    g_hash_table_add(taken->set, fingerprint_key(fingerprint));
}

static bool read_stored(const Fill *fill, Taken *taken, GError **error)
{
    const DbKey *key = taken->key;
    g_autoptr(GString) sql = g_string_new("SELECT ");
    for (size_t i = 0; i < key->part_count; i++) {
        g_string_append(sql, i ? ", " : "");
        if (key->parts[i].column >= 0)
            sql_append_name(sql, fill->run->schema->dialect, fill->table->columns[key->parts[i].column].name);
        else
            g_string_append_printf(sql, "(%s\n)", key->parts[i].text);
    }
    g_string_append_printf(sql, " FROM %s", fill->table->sql_rows);
    if (key->where_text)
        g_string_append_printf(sql, " WHERE %s", key->where_text);
    return db_query(fill->run->db, sql->str, take_stored, taken, error);
}

/* Calls `visit` on the marked columns of each row of the batches from `first` on. */
static void visit_planned(const Fill *fill, guint first, const bool *marks,
                          void (*visit)(const Fill *, const SqlValue *, Arena *, void *), void *data)
{
    g_auto(Arena) scratch = {0};
    g_autofree SqlValue *row = g_new0(SqlValue, fill->table->column_count);
    DbColumnList columns = fill_column_list(fill, marks);
    for (guint i = first; i < fill->batches->len; i++) {
        const Batch *batch = fill->batches->pdata[i];
        Program program = batch_program(batch, &columns);
        for (uint64_t j = 0; j < batch->count; j++) {
            batch_make(batch, &program, j, 1, row, &scratch);
            visit(fill, row, &scratch, data);
            arena_reset(&scratch);
        }
    }
}

static void take_planned(const Fill *fill, const SqlValue *row, Arena *scratch, void *data)
{
    const Taken *taken = data;
    uint64_t fingerprint;
    if (taken_fingerprint(fill, taken->key, row, scratch, &fingerprint))
        g_hash_table_add(taken->set, fingerprint_key(fingerprint));
}

GHashTable *taken_keys(Fill *fill, const DbKey *key, GError **error)
{
    Arena *arena = &fill->run->arena;
    Taken *taken = g_hash_table_lookup(fill->taken, key);
    if (!taken) {
        taken = arena_new(arena, Taken, 1);
        *taken =
            (Taken){key, arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref),
                    fill->first_unstored};
        if (fill->stored > 0 && (key->assumed || !fill->run->sparing) && !read_stored(fill, taken, error))
            return NULL;
        g_hash_table_insert(fill->taken, (DbKey *)key, taken);
    }
    g_autofree bool *used = g_new0(bool, fill->table->column_count);
    taken_mark_columns(fill, key, used);
    visit_planned(fill, taken->next_batch, used, take_planned, taken);
    taken->next_batch = fill->batches->len;
    return taken->set;
}

typedef struct {
    int column;
    int64_t value;
    guint next_batch;
} Highest;

static void raise_highest(const Fill *fill, const SqlValue *row, Arena *scratch, void *data)
{
    (void)fill, (void)scratch;
    Highest *highest = data;
    if (row[highest->column].kind == SQL_INT)
        highest->value = MAX(highest->value, row[highest->column].integer);
}

bool taken_highest(Fill *fill, int column, int64_t *highest, GError **error)
{
    const DbColumn *own = &fill->table->columns[column];
    Highest *found = g_hash_table_lookup(fill->taken, own);
    if (!found) {
        found = arena_copy(&fill->run->arena, &(Highest){column, 0, fill->first_unstored}, sizeof *found);
        g_autoptr(GString) sql = g_string_new("SELECT max(");
        sql_append_name(sql, fill->run->schema->dialect, own->name);
        g_string_append_printf(sql, ") FROM %s", fill->table->sql_rows);
        if (fill->stored > 0 && !db_query_integer(fill->run->db, sql->str, &found->value, error))
            return false;
        g_hash_table_insert(fill->taken, (DbColumn *)own, found);
    }
    g_autofree bool *used = g_new0(bool, fill->table->column_count);
    used[column] = true;
    visit_planned(fill, found->next_batch, used, raise_highest, found);
    found->next_batch = fill->batches->len;
    *highest = found->value;
    return true;
}
