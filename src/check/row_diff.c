#include "check/row_diff.h"

#include "db/diff.h"
#include "sql/format.h"

/* In bytes: how much of a long value is shown, and how much of that comes before its first difference. */
enum { SHOWN = 60, LEAD = 20 };

enum { INSERTED, DELETED, UPDATED, KINDS };

struct RowDiff {
    size_t limit, total;
    GString *text; /* of the finished tables */
    const DbTable *table;
    GString *label, *rows;
    size_t counts[KINDS];
};

static void append_escaped(GString *out, const char *at, const char *end, const char *also)
{
    static const char letters[128] = {['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    while (at < end) {
        uint8_t byte = (uint8_t)*at;
        gunichar character = byte < 0x80 ? byte : g_utf8_get_char_validated(at, end - at);
        bool valid = g_unichar_validate(character);
        const char *next = valid ? g_utf8_next_char(at) : at + 1;
        if (byte && byte < 0x80 && (letters[byte] || strchr(also, byte)))
            g_string_append_printf(out, "\\%c", letters[byte] ? letters[byte] : byte);
        else if (!valid || g_ascii_iscntrl(byte))
            g_string_append_printf(out, "\\x%02x", byte);
        else if (byte >= 0x80 && (!g_unichar_isprint(character) || g_unichar_isspace(character)))
            g_string_append_printf(out, "\\u{%x}", character);
        else
            g_string_append_len(out, at, next - at);
        at = next;
    }
}

void row_diff_append_name(GString *out, const char *name)
{
    append_escaped(out, name, name + strlen(name), "");
}

static size_t start_of_character(const SqlValue *value, size_t at)
{
    for (int i = 0; i < 3 && value->kind == SQL_TEXT && at > 0 && at < value->length; i++)
        at -= ((uint8_t)value->bytes[at] & 0xc0) == 0x80;
    return at;
}

/* Shows a long value around the byte at `focus`. */
static void append_around(GString *out, const SqlValue *value, size_t focus)
{
    if (!sql_has_bytes(value)) {
        if (value->kind == SQL_BOOL)
            g_string_append(out, value->integer ? "true" : "false");
        else
            sql_append_display(out, value);
        return;
    }
    size_t per_byte = value->kind == SQL_BLOB ? 2 : 1, shown = SHOWN / per_byte, lead = LEAD / per_byte;
    size_t from = value->length > shown && focus > shown - lead ? start_of_character(value, focus - lead) : 0;
    size_t to = start_of_character(value, MIN(from + shown, value->length));
    const char *quote = value->kind == SQL_NUMBER ? "" : "'";
    g_string_append(out, from ? "..." : "");
    g_string_append(out, value->kind == SQL_BLOB ? "x'" : quote);
    char hex[SHOWN];
    if (value->kind == SQL_BLOB)
        g_string_append_len(out, hex, sql_write_hex(hex, value->bytes + from, to - from) - hex);
    else
        append_escaped(out, value->bytes + from, value->bytes + to, "\\'");
    g_string_append(out, quote);
    if (to - from < value->length)
        g_string_append_printf(out, "%s (%u bytes)", to < value->length ? "..." : "", value->length);
}

void row_diff_append_value(GString *out, const SqlValue *value)
{
    append_around(out, value, 0);
}

void row_diff_append_change(GString *out, const SqlValue *before, const SqlValue *after)
{
    size_t same = 0,
           common = sql_has_bytes(before) && sql_has_bytes(after) ? MIN(before->length, after->length) : 0;
    while (same < common && before->bytes[same] == after->bytes[same])
        same++;
    append_around(out, before, same);
    g_string_append(out, " -> ");
    append_around(out, after, same);
}

static void append_cell(GString *out, const char *before, const DbColumn *column, const SqlValue *value)
{
    row_diff_append_name(g_string_append(out, before), column->name);
    row_diff_append_value(g_string_append_c(out, '='), value);
}

void row_diff_append_row(GString *out, const DbTable *table, const SqlValue *row)
{
    for (size_t i = 0; i < table->column_count; i++)
        append_cell(out, i ? ", " : "", &table->columns[i], &row[i]);
}

static void append_update(GString *out, const DbTable *table, const SqlValue *before, const SqlValue *after)
{
    const DbKey *key = db_table_primary_key(table);
    for (size_t i = 0; key && i < key->part_count; i++)
        append_cell(out, i ? ", " : "", &table->columns[key->parts[i].column], &before[key->parts[i].column]);
    if (!key)
        row_diff_append_row(out, table, before);
    const char *separator = ": ";
    for (size_t i = 0; i < table->column_count; i++) {
        if (db_values_identical(&before[i], &after[i]))
            continue;
        row_diff_append_name(g_string_append(out, separator), table->columns[i].name);
        row_diff_append_change(g_string_append_c(out, ' '), &before[i], &after[i]);
        separator = ", ";
    }
}

static size_t count_in_table(const RowDiff *diff)
{
    return diff->counts[INSERTED] + diff->counts[DELETED] + diff->counts[UPDATED];
}

static void finish_table(RowDiff *diff)
{
    static const char *const words[KINDS] = {"inserted", "deleted", "updated"};
    if (!g_steal_pointer(&diff->table))
        return;
    const char *separator = ": ";
    g_string_append(diff->text, diff->label->str);
    for (int kind = 0; kind < KINDS; kind++) {
        if (diff->counts[kind]) {
            g_string_append_printf(diff->text, "%s%zu %s", separator, diff->counts[kind], words[kind]);
            separator = ", ";
        }
    }
    g_string_append(g_string_append_c(diff->text, '\n'), diff->rows->str);
    if (diff->limit && count_in_table(diff) > diff->limit)
        g_string_append_printf(diff->text, "  ... and %zu more\n", count_in_table(diff) - diff->limit);
    g_string_truncate(diff->rows, 0);
    memset(diff->counts, 0, sizeof diff->counts);
}

void row_diff_add(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
    static const char *const marks[KINDS] = {"  + ", "  - ", "  ~ "};
    RowDiff *diff = data;
    if (table != diff->table) {
        finish_table(diff);
        diff->table = table;
        row_diff_append_name(g_string_truncate(diff->label, 0), table->label);
    }
    int kind = !before ? INSERTED : !after ? DELETED : UPDATED;
    diff->counts[kind]++;
    diff->total++;
    if (count_in_table(diff) > diff->limit)
        return;
    g_string_append(diff->rows, marks[kind]);
    if (before && after)
        append_update(diff->rows, table, before, after);
    else
        row_diff_append_row(diff->rows, table, before ? before : after);
    g_string_append_c(diff->rows, '\n');
}

size_t row_diff_count(const RowDiff *diff)
{
    return diff->total;
}

void row_diff_take(RowDiff *diff, const char *indent, GString *out)
{
    finish_table(diff);
    for (const char *line = diff->text->str, *end; (end = strchr(line, '\n')); line = end + 1)
        g_string_append_len(g_string_append(out, indent), line, end + 1 - line);
    g_string_truncate(diff->text, 0);
}

RowDiff *row_diff_new(size_t limit)
{
    RowDiff *diff = g_new(RowDiff, 1);
    *diff = (RowDiff){
        .limit = limit, .text = g_string_new(NULL), .label = g_string_new(NULL), .rows = g_string_new(NULL)};
    return diff;
}

void row_diff_free(RowDiff *diff)
{
    if (!diff)
        return;
    g_string_free(diff->text, TRUE);
    g_string_free(diff->label, TRUE);
    g_string_free(diff->rows, TRUE);
    g_free(diff);
}
