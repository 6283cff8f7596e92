#include "db/statements.h"

#include "base/buffer.h"
#include "sql/format.h"

/* Room for a scalar, its quotes, and the punctuation on both sides. */
enum { CELL_ROOM = SQL_SCALAR_ROOM + 8 };

static bool overrides_identity(const DbTarget *target)
{
    for (size_t i = 0; i < target->columns.count; i++)
        if (target->table->columns[target->columns.at[i]].identity_always)
            return true;
    return false;
}

void db_append_exact_column(GString *out, SqlDialect dialect, const DbColumn *column)
{
    sql_append_name(out, dialect, column->name);
    /* MySQL prints only six digits of a float. */
    if (sql_is_mysql_family(dialect) && g_strcmp0(column->type.name, "float") == 0)
        g_string_append(out, " + 0e0");
}

static void append_verb(GString *out, const char *verb, const DbTable *table)
{
    g_string_append(out, verb);
    g_string_append(out, table->hides_conflicts ? " OR ABORT " : " ");
}

static void append_insert_into(GString *out, const DbTable *table)
{
    append_verb(out, "INSERT", table);
    g_string_append(out, "INTO ");
    g_string_append(out, table->sql_name);
}

void db_append_insert_head(GString *out, SqlDialect dialect, const DbTarget *target)
{
    append_insert_into(out, target->table);
    if (target->columns.count || sql_is_mysql_family(dialect)) {
        g_string_append(out, " (");
        db_append_columns(out, dialect, target->table, &target->columns);
        g_string_append_c(out, ')');
    }
    if (overrides_identity(target))
        g_string_append(out, " OVERRIDING SYSTEM VALUE");
    g_string_append(out, " VALUES\n");
}

/* Writes the common values in place, where there is room for CELL_ROOM and their length. NULL for others. */
static inline char *write_simple(char *at, const SqlValue *value)
{
    if (value->kind == SQL_INT || value->kind == SQL_DECIMAL)
        return sql_write_scalar(at, value);
    *at++ = '\'';
    if (value->kind == SQL_TEXT && value->plain)
        at = mempcpy(at, value->bytes, value->length);
    else if (value->kind >= SQL_DATE && value->kind <= SQL_INTERVAL)
        at = sql_write_scalar(at, value);
    else
        return NULL;
    *at++ = '\'';
    return at;
}

/* Each value and a ", " after it. */
static inline void append_values(GString *out, SqlDialect dialect, const DbColumnList *columns,
                                 const SqlValue *row)
{
    for (size_t i = 0; i < columns->count; i++) {
        const SqlValue *value = &row[columns->at[i]];
        char *at = write_simple(buffer_reserve(out, CELL_ROOM + (value->plain ? value->length : 0)), value);
        if (!at) {
            sql_append_literal(out, dialect, value);
            at = buffer_reserve(out, CELL_ROOM);
        }
        out->len = (size_t)((char *)mempcpy(at, ", ", 2) - out->str);
    }
}

void db_append_tuples(GString *out, SqlDialect dialect, const DbTarget *target, const SqlValue *cells,
                      size_t rows)
{
    const DbColumnList columns = target->columns;
    size_t width = target->table->column_count;
    if (rows == 0)
        return;
    g_string_append_c(out, '(');
    for (size_t row = 0; row < rows; row++) {
        append_values(out, dialect, &columns, cells + row * width);
        if (columns.count)
            out->len -= 2;
        else if (!sql_is_mysql_family(dialect))
            g_string_append(out, "DEFAULT");
        buffer_commit(out, mempcpy(buffer_reserve(out, 4), "),\n(", 4));
    }
    g_string_truncate(out, out->len - strlen(",\n("));
}

static void append_equations(GString *out, SqlDialect dialect, const DbTable *table,
                             const DbColumnList *columns, const SqlValue *row, bool condition)
{
    for (size_t i = 0; i < columns->count; i++) {
        const SqlValue *value = &row[columns->at[i]];
        if (i)
            g_string_append(out, condition ? " AND " : ", ");
        sql_append_name(out, dialect, table->columns[columns->at[i]].name);
        g_string_append(out, condition && value->kind == SQL_NULL ? " IS " : " = ");
        sql_append_literal(out, dialect, value);
    }
}

static void append_update(GString *out, SqlDialect dialect, const DbTarget *target, const SqlValue *row)
{
    append_verb(out, "UPDATE", target->table);
    g_string_append(out, target->table->sql_rows);
    g_string_append(out, " SET ");
    append_equations(out, dialect, target->table, &target->columns, row, false);
    g_string_append(out, " WHERE ");
    append_equations(out, dialect, target->table, &target->key, row, true);
    g_string_append(out, ";\n");
}

void db_append_statements(GString *out, SqlDialect dialect, const DbTarget *target, const SqlValue *cells,
                          size_t rows)
{
    if (target->key.count) {
        for (size_t row = 0; row < rows; row++)
            append_update(out, dialect, target, cells + row * target->table->column_count);
    } else if (target->columns.count == 0 && !sql_is_mysql_family(dialect)) {
        for (size_t row = 0; row < rows; row++) {
            append_insert_into(out, target->table);
            g_string_append(out, " DEFAULT VALUES;\n");
        }
    } else if (rows) {
        db_append_insert_head(out, dialect, target);
        db_append_tuples(out, dialect, target, cells, rows);
        g_string_append(out, ";\n");
    }
}
