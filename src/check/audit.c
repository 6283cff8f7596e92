#include "check/audit.h"

#include "check/row_diff.h"
#include "check/state.h"
#include "db/assumed.h"
#include "db/cursor.h"
#include "db/files/records.h"
#include "db/violations.h"

static AuditFinding *new_finding(Audit *audit, const char *table, const char *name)
{
    Arena *arena = &audit->arena;
    AuditFinding finding = {.table = arena_strdup(arena, table),
                            .name = arena_strdup(arena, name),
                            .names = arena_list(arena),
                            .rows = arena_list(arena)};
    return arena_copy(arena, &finding, sizeof finding);
}

static bool collect(Audit *audit, Db *db, const char *sql, int64_t limit, AuditFinding *finding,
                    GError **error)
{
    DbCursor *cursor = db_cursor_open(db, sql, error);
    while (cursor && cursor->next(cursor)) {
        if (finding->count++ >= (uint64_t)limit)
            continue;
        SqlValue *row = arena_new(&audit->arena, SqlValue, cursor->count);
        for (size_t i = 0; i < cursor->count; i++) {
            row[i] = sql_value_copy(&cursor->row[i], &audit->arena);
            if (finding->count == 1)
                g_ptr_array_add(finding->names, arena_strdup(&audit->arena, cursor->name(cursor, i)));
        }
        g_ptr_array_add(finding->rows, row);
    }
    return cursor && cursor->close(cursor, error);
}

static bool add_reference(DbSchema *schema, const DbTable *table, const ReferenceSettings *reference,
                          GPtrArray *queries, GError **error)
{
    Arena *arena = &schema->arena;
    DbForeignKey key = {.parent = db_schema_find(schema, reference->parent, error), .assumed = true};
    const DbColumn *type_column = NULL;
    if (!key.parent || !db_table_find_all(table, reference->columns, arena, &key.columns, error) ||
        !db_table_find_referenced(key.parent, reference->parent_columns, key.columns.count, arena,
                                  &key.parent_columns, error) ||
        (reference->type_column && !(type_column = db_table_find(table, reference->type_column, error))))
        return false;
    key.name = arena_printf(arena, "the key to %s at %s", key.parent->label, reference->origin);
    g_ptr_array_add(queries, db_orphan_query(schema, table, &key, type_column, reference->type_value));
    return true;
}

static bool assume(DbSchema *schema, const TableSettings *settings, GPtrArray *queries, GError **error)
{
    const DbTable *table = db_schema_find(schema, settings->name, error);
    if (!table)
        return false;
    FOR_EACH(const GPtrArray, names, settings->unique)
        if (!db_assume_unique(schema, table, names, error))
            return false;
    FOR_EACH(const char, text, settings->checks)
        if (!db_assume_check(schema, table, text, error))
            return false;
    FOR_EACH(const ReferenceSettings, reference, settings->references)
        if (!add_reference(schema, table, reference, queries, error))
            return false;
    return true;
}

static GPtrArray *list_queries(DbSchema *schema, const Settings *settings, GError **error)
{
    GPtrArray *added = arena_list(&schema->arena), *queries = arena_list(&schema->arena);
    FOR_EACH(const TableSettings, table, settings->tables) {
        if (!assume(schema, table, added, error)) {
            g_prefix_error(error, "%s: ", table->origin);
            return NULL;
        }
    }
    GPtrArray *wanted = arena_list(&schema->arena);
    FOR_EACH(const char, name, settings->examined) {
        DbTable *table = db_schema_find(schema, name, error);
        if (!table)
            return NULL;
        g_ptr_array_add(wanted, table);
    }
    FOR_EACH(const DbTable, table, schema->tables) {
        if (wanted->len && !g_ptr_array_find(wanted, table, NULL))
            continue;
        db_add_violation_queries(schema, table, queries);
        FOR_EACH(DbViolationQuery, query, added)
            if (query->table == table)
                g_ptr_array_add(queries, query);
    }
    return queries;
}

/* One that the engine refuses, as for a function that only the application defines, does not stop the rest.
 */
static bool check_constraint(Audit *audit, Db *db, const DbViolationQuery *query, int64_t limit,
                             GError **error)
{
    AuditFinding *finding = new_finding(audit, query->table->label, query->name);
    g_autoptr(GError) failure = NULL;
    if (collect(audit, db, query->sql, limit, finding, &failure))
        audit->checked++;
    else if (error_is(failure, ERROR_REJECTED))
        finding->trouble = arena_strdup(&audit->arena, failure->message);
    else
        return error_pass(error, g_steal_pointer(&failure));
    if (finding->count || finding->trouble)
        g_ptr_array_add(audit->findings, finding);
    return true;
}

static bool check_constraints(Audit *audit, Db *db, const GPtrArray *list, int64_t limit, GError **error)
{
    const DbViolationQuery *const *queries = (const DbViolationQuery *const *)list->pdata;
    for (size_t at = 0, count; at < list->len; at += count) {
        count = list->len - at;
        g_autofree char *screen = db_screening_query(queries + at, &count);
        int64_t broken = 1;
        bool sound = screen && db_query_integer(db, screen, &broken, NULL) && !broken;
        audit->checked += sound ? count : 0;
        for (size_t i = 0; !sound && i < count; i++)
            if (!check_constraint(audit, db, queries[at + i], limit, error))
                return false;
    }
    return true;
}

static bool check_invariant(Audit *audit, Db *db, const Invariant *invariant, int64_t limit, GError **error)
{
    bool is_query = false;
    g_autofree char *sql = condition_as_query(db->dialect, invariant->sql, &is_query, error);
    if (sql && condition_needs_before(db->dialect, sql)) {
        audit->skipped++;
        return true;
    }
    AuditFinding *finding = new_finding(audit, NULL, invariant->name ? invariant->name : invariant->sql);
    if (!sql || !collect(audit, db, sql, is_query ? limit : 0, finding, error))
        return false;
    audit->checked++;
    if (finding->count)
        g_ptr_array_add(audit->findings, finding);
    finding->count *= is_query;
    return true;
}

Audit *audit_database(Db *db, const Settings *settings, GError **error)
{
    g_autoptr(Audit) audit = g_new0(Audit, 1);
    audit->findings = arena_list(&audit->arena);
    g_autoptr(DbSchema) schema = db_read_schema(db, error);
    const GPtrArray *queries = schema ? list_queries(schema, settings, error) : NULL;
    if (!queries || !check_constraints(audit, db, queries, settings->limit, error))
        return NULL;
    FOR_EACH(const Invariant, invariant, settings->invariants) {
        g_autoptr(GError) failure = NULL;
        if (!check_invariant(audit, db, invariant, settings->limit, &failure)) {
            error_set(error, error_is(failure, ERROR_FAILURE) ? ERROR_FAILURE : ERROR_INPUT, "%s: %s",
                      invariant->origin, failure->message);
            return NULL;
        }
    }
    return g_steal_pointer(&audit);
}

void audit_free(Audit *audit)
{
    if (audit)
        arena_clear(&audit->arena);
    g_free(audit);
}

static void append_heading(GString *out, const AuditFinding *finding)
{
    row_diff_append_name(out, finding->table ? finding->table : "invariant");
    g_string_append(out, finding->trouble ? ": cannot check " : ": ");
    if (finding->count && !finding->trouble)
        g_string_append_printf(out, "%" G_GUINT64_FORMAT " %s ", finding->count,
                               finding->count == 1 ? "row breaks" : "rows break");
    g_autofree char *name = g_strdelimit(g_strdup(finding->name), "\n\t", ' ');
    row_diff_append_name(out, g_strstrip(name));
    if (finding->trouble)
        row_diff_append_name(g_string_append(out, ": "), finding->trouble);
    g_string_append(out, finding->count || finding->trouble ? "\n" : " does not hold\n");
}

void audit_append_text(GString *out, const Audit *audit)
{
    FOR_EACH(const AuditFinding, finding, audit->findings) {
        append_heading(out, finding);
        FOR_EACH(const SqlValue, row, finding->rows) {
            FOR_EACH(const char, name, finding->names) {
                row_diff_append_name(g_string_append(out, name_at ? ", " : "  "), name);
                row_diff_append_value(g_string_append_c(out, '='), &row[name_at]);
            }
            g_string_append_c(out, '\n');
        }
        if (finding->rows->len && finding->count > finding->rows->len)
            g_string_append_printf(out, "  ... and %" G_GUINT64_FORMAT " more\n",
                                   finding->count - finding->rows->len);
    }
}

void audit_append_json(GString *out, const Audit *audit)
{
    g_string_append_printf(out, "{\"checked\": %zu, \"skipped\": %zu, \"findings\": [", audit->checked,
                           audit->skipped);
    FOR_EACH(const AuditFinding, finding, audit->findings) {
        records_append_json_text(g_string_append(out, finding_at ? ",\n{\"table\": " : "\n{\"table\": "),
                                 finding->table);
        records_append_json_text(g_string_append(out, ", \"constraint\": "), finding->name);
        records_append_json_text(g_string_append(out, ", \"error\": "), finding->trouble);
        g_string_append_printf(out, ", \"count\": %" G_GUINT64_FORMAT ", \"rows\": [", finding->count);
        FOR_EACH(const SqlValue, row, finding->rows) {
            g_string_append(out, row_at ? ", {" : "{");
            FOR_EACH(const char, name, finding->names)
                records_append_json_member(g_string_append(out, name_at ? ", " : ""), name, &row[name_at]);
            g_string_append_c(out, '}');
        }
        g_string_append(out, "]}");
    }
    g_string_append(out, "\n]}\n");
}
