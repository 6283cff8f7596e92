#include "db/mysql/batch.h"

#include "db/statements.h"
#include "sql/format.h"

enum { STATEMENT_BYTES = 512 * 1024, ROWS_AN_UPDATE = 64 };

MyBatch mydb_batch(const DbTarget *target, MyEmit emit, void *output)
{
    return (MyBatch){target, emit, output, g_string_new(NULL)};
}

void mydb_batch_clear(MyBatch *batch)
{
    if (batch->pending)
        g_string_free(g_steal_pointer(&batch->pending), TRUE);
}

/* Assigning a column to itself keeps ON UPDATE CURRENT_TIMESTAMP from putting today's date into it. */
static void keep_timestamps(GString *out, size_t statement, const DbTarget *target)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    for (size_t i = 0; i < target->table->column_count; i++) {
        const DbColumn *column = &target->table->columns[i];
        if (column->type.kind != SQL_TYPE_TIMESTAMP || column->generated_text ||
            db_columns_contain(&target->columns, (int)i))
            continue;
        sql_append_name(kept, SQL_MYSQL, column->name);
        g_string_append(kept, " = ");
        sql_append_name(kept, SQL_MYSQL, column->name);
        g_string_append(kept, ", ");
    }
    size_t after_set = statement + strlen("UPDATE  SET ") + strlen(target->table->sql_rows);
    g_string_insert(out, (gssize)after_set, kept->str);
}

/* The server's time for a statement grows with the tables that the transaction has touched. */
static void append_joint_update(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows)
{
    const DbTable *table = target->table;
    const SqlValue *end = cells + rows * table->column_count;
    int key = target->key.at[0];
    g_string_append_printf(out, "UPDATE %s SET ", table->sql_rows);
    for (size_t i = 0; i < target->columns.count; i++) {
        int column = target->columns.at[i];
        sql_append_name(g_string_append(out, i ? ", " : ""), SQL_MYSQL, table->columns[column].name);
        sql_append_name(g_string_append(out, " = CASE "), SQL_MYSQL, table->columns[key].name);
        for (const SqlValue *row = cells; row < end; row += table->column_count) {
            sql_append_literal(g_string_append(out, " WHEN "), SQL_MYSQL, &row[key]);
            sql_append_literal(g_string_append(out, " THEN "), SQL_MYSQL, &row[column]);
        }
        g_string_append(out, " END");
    }
    sql_append_name(g_string_append(out, " WHERE "), SQL_MYSQL, table->columns[key].name);
    for (const SqlValue *row = cells; row < end; row += table->column_count)
        sql_append_literal(g_string_append(out, row == cells ? " IN (" : ", "), SQL_MYSQL, &row[key]);
    g_string_append(out, ");\n");
}

/* It must be atomic. Triggers may not expect it, and only with integers is CASE sure to change no value. */
static bool can_join_updates(const DbTarget *target)
{
    const DbTable *table = target->table;
    bool can = target->key.count == 1 && !table->lacks_rollback && !table->triggers->len &&
               table->columns[target->key.at[0]].type.kind == SQL_TYPE_INTEGER &&
               !db_columns_contain(&target->columns, target->key.at[0]);
    for (size_t i = 0; can && i < target->columns.count; i++)
        can = table->columns[target->columns.at[i]].type.kind == SQL_TYPE_INTEGER;
    return can;
}

void mydb_batch_encode(const DbTarget *target, const SqlValue *cells, size_t rows, GString *out)
{
    size_t most = can_join_updates(target) ? ROWS_AN_UPDATE : 1;
    for (size_t count; rows > 0; rows -= count, cells += count * target->table->column_count) {
        size_t start = out->len;
        count = MIN(most, rows);
        if (!target->key.count)
            db_append_tuples(out, SQL_MYSQL, target, cells, 1);
        else if (count > 1)
            append_joint_update(out, target, cells, count);
        else
            db_append_statements(out, SQL_MYSQL, target, cells, 1);
        if (target->key.count)
            keep_timestamps(out, start, target);
        g_string_append_c(out, '\0');
    }
}

bool mydb_batch_add(MyBatch *batch, const char *encoded, size_t size, GError **error)
{
    GString *pending = batch->pending;
    bool inserts = batch->target->key.count == 0;
    for (const char *row = encoded; row < encoded + size;) {
        size_t length = strlen(row);
        if (pending->len + length > STATEMENT_BYTES && !mydb_batch_flush(batch, error))
            return false;
        if (inserts && pending->len)
            g_string_append_len(pending, ",\n", 2);
        else if (inserts)
            db_append_insert_head(pending, SQL_MYSQL, batch->target);
        g_string_append_len(pending, row, (gssize)length);
        row += length + 1;
    }
    return true;
}

bool mydb_batch_flush(MyBatch *batch, GError **error)
{
    GString *pending = batch->pending;
    if (pending->len == 0)
        return true;
    if (batch->target->key.count == 0)
        g_string_append(pending, ";\n");
    bool done = batch->emit(batch->output, pending->str, pending->len, error);
    g_string_truncate(pending, 0);
    return done;
}

typedef struct {
    MyBatch *batch;
    GString *encoded;
    GError *error;
} Dump;

static void dump_row(const SqlValue *row, G_GNUC_UNUSED size_t count, void *data)
{
    Dump *dump = data;
    if (dump->error)
        return;
    mydb_batch_encode(dump->batch->target, row, 1, g_string_truncate(dump->encoded, 0));
    mydb_batch_add(dump->batch, dump->encoded->str, dump->encoded->len, &dump->error);
}

bool mydb_dump_rows(MyDb *db, const DbTable *table, const char *condition, MyEmit emit, void *output,
                    GError **error)
{
    g_autofree int *written = g_new(int, table->column_count);
    DbTarget target = {.table = table, .columns = {written, 0}};
    g_autoptr(GString) query = g_string_new("SELECT ");
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        db_append_exact_column(g_string_append(query, i ? ", " : ""), SQL_MYSQL, column);
        if (!column->generated_text)
            written[target.columns.count++] = (int)i;
    }
    g_string_append_printf(query, " FROM %s WHERE %s", table->sql_rows, condition ? condition : "TRUE");
    g_auto(MyBatch) batch = mydb_batch(&target, emit, output);
    g_autoptr(GString) encoded = g_string_new(NULL);
    Dump dump = {&batch, encoded, NULL};
    bool read = db_query(&db->base, query->str, dump_row, &dump, error);
    if (dump.error)
        g_propagate_error(read ? error : NULL, dump.error);
    return read && !dump.error && mydb_batch_flush(&batch, error);
}

void mydb_append_sequence_moves(GString *out, const DbTable *table)
{
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        if (!column->sequence || column->type.kind != SQL_TYPE_INTEGER)
            continue;
        /* SETVAL takes only a literal. */
        g_string_append_printf(
            out,
            "SET @dbassay_last = (SELECT MAX(%s) FROM %s);\n"
            "EXECUTE IMMEDIATE IFNULL(CONCAT('DO SETVAL(', %s, ', ', @dbassay_last, ')'), 'DO 0');\n",
            mydb_name(&arena, column->name), table->sql_rows, mydb_string(&arena, column->sequence));
    }
}
