#include "db/postgres/rows.h"

#include "base/buffer.h"
#include "db/statements.h"
#include "sql/format.h"

/* What follows the backslash, for the bytes that COPY escapes. NUL becomes \000, which the server refuses. */
static const char escapes[256] = {['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', [0] = '0'};

static inline char *write_text(char *at, const SqlValue *value)
{
    if (value->plain)
        return mempcpy(at, value->bytes, value->length);
    for (size_t i = 0; i < value->length; i++) {
        char c = value->bytes[i], escape = escapes[(uint8_t)c];
        if (G_LIKELY(!escape)) {
            *at++ = c;
            continue;
        }
        *at++ = '\\';
        *at++ = escape;
        if (c == '\0')
            at = stpcpy(at, "00");
    }
    return at;
}

void pg_append_copy_rows(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows)
{
    const DbColumnList columns = target->columns;
    size_t width = target->table->column_count;
    for (const SqlValue *row = cells; row < cells + rows * width; row += width) {
        size_t room = 0;
        for (size_t i = 0; i < columns.count; i++) {
            const SqlValue *value = &row[columns.at[i]];
            room += SQL_SCALAR_ROOM + 1 + (sql_has_bytes(value) ? 4 * (size_t)value->length : 0);
        }
        char *at = buffer_reserve(out, room);
        for (size_t i = 0; i < columns.count; i++) {
            const SqlValue *value = &row[columns.at[i]];
            if (value->kind == SQL_NULL)
                at = stpcpy(at, "\\N");
            else if (!sql_has_bytes(value))
                at = sql_write_scalar(at, value);
            else if (value->kind == SQL_BLOB)
                at = sql_write_hex(stpcpy(at, "\\\\x"), value->bytes, value->length);
            else
                at = write_text(at, value);
            *at++ = '\t';
        }
        at[-1] = '\n';
        buffer_commit(out, at);
    }
}

/* Numbers are quoted too, so that each takes the type of its column. */
static void append_untyped(GString *out, const SqlValue *value)
{
    bool bare = (value->kind >= SQL_BOOL && value->kind <= SQL_REAL) || value->kind == SQL_NUMBER;
    if (!bare) {
        sql_append_literal(out, SQL_POSTGRES, value);
        return;
    }
    sql_append_display(g_string_append_c(out, '\''), value);
    g_string_append_c(out, '\'');
}

/* The target's columns and then its key's. */
static int column_at(const DbTarget *target, size_t i)
{
    return i < target->columns.count ? target->columns.at[i] : target->key.at[i - target->columns.count];
}

static void append_equations(GString *out, const DbTarget *target, size_t from, size_t to, const char *prefix,
                             const char *between)
{
    for (size_t i = from; i < to; i++) {
        g_string_append_printf(out, "%s%s", i > from ? between : "", prefix);
        sql_append_name(out, SQL_POSTGRES, target->table->columns[column_at(target, i)].name);
        g_string_append_printf(out, " = given.column%zu", i + 1);
    }
}

static bool key_holds_null(const DbTarget *target, const SqlValue *cells, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < target->key.count; i++)
            if (cells[row * target->table->column_count + (size_t)target->key.at[i]].kind == SQL_NULL)
                return true;
    return false;
}

void pg_append_update(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows)
{
    const DbTable *table = target->table;
    size_t count = target->columns.count + target->key.count;
    if (rows == 1 || key_holds_null(target, cells, rows)) {
        db_append_statements(out, SQL_POSTGRES, target, cells, rows);
        return;
    }
    g_string_append_printf(out, "UPDATE %s AS stored SET ", table->sql_rows);
    append_equations(out, target, 0, target->columns.count, "", ", ");
    /* The first row gives the types, and matches nothing. */
    g_string_append(out, " FROM (VALUES (");
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(out, "%s(NULL::%s).", i ? ", " : "", table->sql_name);
        sql_append_name(out, SQL_POSTGRES, table->columns[column_at(target, i)].name);
    }
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < count; i++)
            append_untyped(g_string_append(out, i ? ", " : "),\n("),
                           &cells[row * table->column_count + (size_t)column_at(target, i)]);
    g_string_append(out, ")) given WHERE ");
    append_equations(out, target, target->columns.count, count, "stored.", " AND ");
    g_string_append(out, ";\n");
}
