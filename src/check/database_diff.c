#include "check/database_diff.h"

#include "check/mask.h"
#include "check/row_diff.h"
#include "db/diff.h"
#include "db/files/records.h"
#include "db/patch.h"
#include "sql/lexer.h"

typedef struct {
    const DbTable *a, *b; /* either may be NULL */
    const bool *masked;   /* by column of the later one, or NULL */
} Pair;

typedef struct {
    Arena arena;
    const Settings *settings;
    DiffFormat format;
    FILE *out, *notes;
    GString *text;
    GPtrArray *pairs;
    GPtrArray *shapes; /* a sentence for each table and column that only one side has */
    RowDiff *rows;
    DbPatch *patch;
    size_t changes;
} Comparison;

static const DbTable *later(const Pair *pair)
{
    return pair->b ? pair->b : pair->a;
}

static void flush(Comparison *self)
{
    (void)fwrite(self->text->str, 1, self->text->len, self->out);
    g_string_truncate(self->text, 0);
}

static void note_missing_columns(Comparison *self, const DbTable *table, const DbTable *other,
                                 const char *side)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (!db_column_in(other, &table->columns[i]))
            g_ptr_array_add(self->shapes,
                            arena_printf(&self->arena, "%s.%s: the column is only in the %s database",
                                         table->label, table->columns[i].name, side));
}

static bool have_one_key(const DbTable *a, const DbTable *b)
{
    const DbKey *in_a = db_table_primary_key(a), *in_b = db_table_primary_key(b);
    if (!in_a || !in_b)
        return in_a == in_b;
    bool same = in_a->part_count == in_b->part_count;
    for (size_t i = 0; same && i < in_a->part_count; i++)
        same = g_str_equal(a->columns[in_a->parts[i].column].name, b->columns[in_b->parts[i].column].name);
    return same;
}

static bool add_pair(Comparison *self, Pair pair, GError **error)
{
    const DbTable *table = later(&pair);
    bool *masked = arena_new(&self->arena, bool, table->column_count);
    size_t count = mask_columns(self->settings->mask, table, masked);
    if (count && count == table->column_count)
        return true;
    pair.masked = masked;
    if ((pair.a && pair.a->unreadable) || table->unreadable)
        return error_set(error, ERROR_INPUT, "%s: this user may not read the table; pass --mask '%s.*'",
                         table->label, table->label);
    const DbKey *key = db_table_primary_key(table);
    for (size_t i = 0; self->format == DIFF_SQL && key && i < key->part_count; i++)
        if (masked[key->parts[i].column])
            return error_set(error, ERROR_INPUT, "%s: a patch needs the primary key, which is masked",
                             table->label);
    if (pair.a && pair.b) {
        note_missing_columns(self, pair.a, pair.b, "first");
        note_missing_columns(self, pair.b, pair.a, "second");
    }
    const char *shape = !pair.a                         ? "the table is only in the second database"
                        : !pair.b                       ? "the table is only in the first database"
                        : !have_one_key(pair.a, pair.b) ? "the primary keys differ"
                                                        : NULL;
    if (shape)
        g_ptr_array_add(self->shapes, arena_printf(&self->arena, "%s: %s", table->label, shape));
    g_ptr_array_add(self->pairs, arena_copy(&self->arena, &pair, sizeof pair));
    return true;
}

static bool pair_tables(Comparison *self, const DbSchema *a, const DbSchema *b, GError **error)
{
    GPtrArray *wanted = arena_list(&self->arena);
    FOR_EACH(const char, name, self->settings->examined) {
        DbTable *table = db_schema_find(a, name, NULL);
        if (!table && !(table = db_schema_find(b, name, error)))
            return false;
        g_ptr_array_add(wanted, (char *)table->label);
    }
    FOR_EACH(const char, mask, self->settings->mask)
        if (!mask_check(mask, a, NULL) && !mask_check(mask, b, error))
            return false;
    for (guint i = 0, j = 0; i < a->tables->len || j < b->tables->len;) {
        Pair pair = {i < a->tables->len ? a->tables->pdata[i] : NULL,
                     j < b->tables->len ? b->tables->pdata[j] : NULL, NULL};
        int order = !pair.a ? 1 : !pair.b ? -1 : strcmp(pair.a->label, pair.b->label);
        pair = (Pair){order <= 0 ? pair.a : NULL, order >= 0 ? pair.b : NULL, NULL};
        i += order <= 0;
        j += order >= 0;
        if ((!wanted->len ||
             g_ptr_array_find_with_equal_func(wanted, later(&pair)->label, g_str_equal, NULL)) &&
            !add_pair(self, pair, error))
            return false;
    }
    return true;
}

static void append_json_row(GString *out, const char *start, const DbTable *table, const SqlValue *row)
{
    g_string_append(g_string_append(out, start), row ? "{" : "null");
    for (size_t i = 0; row && i < table->column_count; i++)
        records_append_json_member(g_string_append(out, i ? ", " : ""), table->columns[i].name, &row[i]);
    g_string_append(out, row ? "}" : "");
}

static void add_change(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
    Comparison *self = data;
    if (self->format == DIFF_TEXT) {
        row_diff_add(table, before, after, self->rows);
    } else if (self->format == DIFF_SQL) {
        db_patch_add(table, before, after, self->patch);
    } else {
        records_append_json_text(
            g_string_append(self->text, self->changes ? ",\n{\"table\": " : "\n{\"table\": "), table->label);
        g_string_append_printf(self->text, ", \"change\": \"%s\"",
                               !before  ? "insert"
                               : !after ? "delete"
                                        : "update");
        append_json_row(self->text, ", \"before\": ", table, before);
        append_json_row(self->text, ", \"after\": ", table, after);
        g_string_append_c(self->text, '}');
        flush(self);
    }
    self->changes++;
}

static bool write_shapes(Comparison *self, GError **error)
{
    if (self->format == DIFF_SQL && self->shapes->len)
        return error_set(error, ERROR_INPUT,
                         "%s; a patch changes only rows, so migrate first, or choose tables with --only",
                         (char *)self->shapes->pdata[0]);
    bool json = self->format == DIFF_JSON;
    g_string_append(self->text, json ? "{\"schema\": [" : "");
    FOR_EACH(const char, shape, self->shapes) {
        g_string_append(self->text, json && shape_at ? ", " : "");
        (json ? records_append_json_text : row_diff_append_name)(self->text, shape);
        g_string_append(self->text, json ? "" : "\n");
    }
    g_string_append(self->text, json ? "], \"changes\": [" : "");
    flush(self);
    return true;
}

static bool write_changes(Comparison *self, Db *a, Db *b, const DbSchema *schema, GError **error)
{
    FOR_EACH(const Pair, pair, self->pairs) {
        size_t earlier = self->changes;
        if (!db_diff_table_ignoring(a, pair->a, b, pair->b, pair->masked, add_change, self, error))
            return false;
        row_diff_take(self->rows, "", self->text);
        flush(self);
        if (self->format == DIFF_SQL && self->changes > earlier && db_patch_fires_triggers(schema, pair->a))
            fprintf(self->notes,
                    "Warning: the patch will fire the triggers of %s; drop them while it runs.\n",
                    pair->a->label);
    }
    g_string_append(self->text, self->format == DIFF_JSON ? "\n]}\n" : "");
    flush(self);
    return db_patch_finish(self->patch, error);
}

bool database_diff(Db *a, Db *b, const Settings *settings, FILE *out, FILE *notes, bool *differ,
                   GError **error)
{
    if (a->dialect != b->dialect && !(sql_is_mysql_family(a->dialect) && sql_is_mysql_family(b->dialect)))
        return error_set(error, ERROR_INPUT,
                         "%s and %s store values differently; compare databases of one engine",
                         db_dialect_name(a->dialect), db_dialect_name(b->dialect));
    g_autoptr(DbSchema) in_a = db_read_compared_schema(a, error);
    g_autoptr(DbSchema) in_b = in_a ? db_read_compared_schema(b, error) : NULL;
    if (!in_b)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(RowDiff) rows = row_diff_new((size_t)settings->limit);
    g_autoptr(DbPatch) patch = db_patch_new(in_b, out);
    Comparison self = {.settings = settings,
                       .format = settings->json && settings->diff_format == DIFF_TEXT ? DIFF_JSON
                                                                                      : settings->diff_format,
                       .out = out,
                       .notes = notes,
                       .text = text,
                       .rows = rows,
                       .patch = patch};
    self.pairs = arena_list(&self.arena);
    self.shapes = arena_list(&self.arena);
    bool done = pair_tables(&self, in_a, in_b, error) && write_shapes(&self, error) &&
                write_changes(&self, a, b, in_a, error);
    *differ = self.changes || self.shapes->len;
    if (done && !*differ && self.format != DIFF_JSON)
        fprintf(notes, "No differences in %u table%s%s.\n", self.pairs->len, self.pairs->len == 1 ? "" : "s",
                settings->mask->len ? ", apart from what is masked" : "");
    arena_clear(&self.arena);
    return done;
}
