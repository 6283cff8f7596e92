#include "db/files/records.h"

#include "base/buffer.h"
#include "sql/format.h"

#include <math.h>

enum { LONGEST_JSON_ESCAPE = 6 };

/* The room that a block needs, if each byte of text may grow to `growth`. */
static size_t block_room(const DbTarget *target, const SqlValue *cells, size_t rows, size_t growth)
{
    size_t count = rows * target->table->column_count, bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += (size_t)sql_has_bytes(&cells[i]) * cells[i].length;
    return bytes * growth + (count + rows) * (SQL_SCALAR_ROOM + 4);
}

static char *write_csv_text(char *at, const SqlValue *value)
{
    static const bool needs_quotes[256] = {
        ['"'] = true, [','] = true, ['\r'] = true, ['\n'] = true, ['\\'] = true};
    bool quoted = value->length == 0; /* an empty field is NULL */
    for (size_t i = 0; !value->plain && !quoted && i < value->length; i++)
        quoted = needs_quotes[(uint8_t)value->bytes[i]];
    if (!quoted)
        return mempcpy(at, value->bytes, value->length);
    *at++ = '"';
    for (size_t i = 0; i < value->length; i++) {
        if (value->bytes[i] == '"')
            *at++ = '"';
        *at++ = value->bytes[i];
    }
    *at++ = '"';
    return at;
}

static inline char *write_csv_field(char *at, const SqlValue *value)
{
    if (!sql_has_bytes(value))
        return value->kind == SQL_NULL ? at : sql_write_scalar(at, value);
    if (value->kind == SQL_BLOB)
        return sql_write_hex(stpcpy(at, "\\x"), value->bytes, value->length);
    return write_csv_text(at, value);
}

void records_append_csv_header(GString *out, const DbTarget *target)
{
    for (size_t i = 0; i < target->columns.count; i++) {
        SqlValue name = sql_text(target->table->columns[target->columns.at[i]].name);
        g_string_append(out, i ? "," : "");
        buffer_commit(out, write_csv_text(buffer_reserve(out, 2 * (size_t)name.length + 2), &name));
    }
    g_string_append_c(out, '\n');
}

void records_append_csv(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows)
{
    const DbColumnList columns = target->columns;
    size_t width = target->table->column_count;
    char *at = buffer_reserve(out, block_room(target, cells, rows, 2));
    for (size_t row = 0; row < rows; row++, cells += width) {
        for (size_t i = 0; i < columns.count; i++) {
            at = write_csv_field(at, &cells[columns.at[i]]);
            *at++ = ',';
        }
        at -= columns.count > 0;
        *at++ = '\n';
    }
    buffer_commit(out, at);
}

static char *write_json_string(char *at, const SqlValue *value)
{
    *at++ = '"';
    if (value->plain)
        at = mempcpy(at, value->bytes, value->length);
    for (size_t i = 0; !value->plain && i < value->length; i++) {
        char c = value->bytes[i];
        if ((unsigned char)c < ' ') {
            at = c == '\n' ? stpcpy(at, "\\n") : sql_write_hex(stpcpy(at, "\\u00"), &c, 1);
            continue;
        }
        if (c == '"' || c == '\\')
            *at++ = '\\';
        *at++ = c;
    }
    *at++ = '"';
    return at;
}

/* Line ends can only lie between a document's tokens. */
static char *write_json_document(char *at, const SqlValue *value)
{
    for (size_t i = 0; i < value->length; i++)
        *at++ = (char)(value->bytes[i] == '\n' || value->bytes[i] == '\r' ? ' ' : value->bytes[i]);
    return at;
}

static inline char *write_json_value(char *at, const SqlValue *value, const SqlType *type)
{
    switch (value->kind) {
    case SQL_NULL:
        return stpcpy(at, "null");
    case SQL_BOOL:
        return stpcpy(at, value->integer ? "true" : "false");
    case SQL_INT:
    case SQL_DECIMAL:
        return sql_write_scalar(at, value);
    case SQL_NUMBER:
        return mempcpy(at, value->bytes, value->length);
    case SQL_TEXT:
        return type->kind == SQL_TYPE_JSON ? write_json_document(at, value) : write_json_string(at, value);
    case SQL_BLOB:
        return stpcpy(sql_write_hex(stpcpy(at, "\"\\\\x"), value->bytes, value->length), "\"");
    default:
        if (value->kind == SQL_REAL && isfinite(value->real))
            return sql_write_scalar(at, value);
        return stpcpy(sql_write_scalar(stpcpy(at, "\""), value), "\"");
    }
}

void records_append_jsonl(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows)
{
    const DbColumnList columns = target->columns;
    const DbColumn *all = target->table->columns;
    g_autoptr(GString) labels = g_string_new(NULL);
    g_autofree size_t *starts = g_new0(size_t, columns.count + 1);
    for (size_t i = 0; i < columns.count; i++) {
        SqlValue name = sql_text(all[columns.at[i]].name);
        char *at = buffer_reserve(labels, LONGEST_JSON_ESCAPE * (size_t)name.length + 4);
        buffer_commit(labels, stpcpy(write_json_string(stpcpy(at, i ? "," : ""), &name), ":"));
        starts[i + 1] = labels->len;
    }
    char *at = buffer_reserve(out, block_room(target, cells, rows, LONGEST_JSON_ESCAPE) + rows * labels->len);
    for (size_t row = 0; row < rows; row++, cells += target->table->column_count) {
        *at++ = '{';
        for (size_t i = 0; i < columns.count; i++) {
            at = mempcpy(at, labels->str + starts[i], starts[i + 1] - starts[i]);
            at = write_json_value(at, &cells[columns.at[i]], &all[columns.at[i]].type);
        }
        at = stpcpy(at, "}\n");
    }
    buffer_commit(out, at);
}

static void append_json_scalar(GString *out, const SqlValue *value)
{
    static const SqlType any = {.kind = SQL_TYPE_ANY};
    size_t room =
        SQL_SCALAR_ROOM + 4 + (sql_has_bytes(value) ? LONGEST_JSON_ESCAPE * (size_t)value->length : 0);
    buffer_commit(out, write_json_value(buffer_reserve(out, room), value, &any));
}

void records_append_json_text(GString *out, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    SqlValue value = valid ? sql_text(valid) : sql_null();
    append_json_scalar(out, &value);
}

void records_append_json_member(GString *out, const char *name, const SqlValue *value)
{
    records_append_json_text(out, name);
    records_append_json_value(g_string_append(out, ": "), value);
}

void records_append_json_value(GString *out, const SqlValue *value)
{
    if (value->kind < SQL_TEXT ||
        (value->kind == SQL_TEXT && g_utf8_validate_len(value->bytes, value->length, NULL))) {
        append_json_scalar(out, value);
        return;
    }
    g_string_append(out, value->kind == SQL_BLOB ? "{\"blob\": \"" : "{\"bytes\": \"");
    char *at = buffer_reserve(out, 2 * (size_t)value->length + SQL_SCALAR_ROOM);
    buffer_commit(out, stpcpy(sql_write_hex(at, value->bytes, value->length), "\"}"));
}
