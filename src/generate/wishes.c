#include "generate/wishes.h"

#include "base/text.h"
#include "db/assumed.h"

static bool parse_value(const Fill *fill, int column, const char *text, SqlValue *value, GError **error)
{
    const DbColumn *target = &fill->table->columns[column];
    return sql_value_parse(&target->type, text, strlen(text), &fill->run->arena, value) ||
           error_set(error, ERROR_INPUT, "%s.%s: \"%s\" is not a value of type %s", fill->table->label,
                     target->name, text, target->type.declared);
}

static bool apply_bound(Fill *fill, int column, const char *text,
                        void (*keep)(SqlDomain *, const SqlValue *, bool, Arena *), GError **error)
{
    SqlValue bound;
    if (!text)
        return true;
    if (!parse_value(fill, column, text, &bound, error))
        return false;
    if (!sql_domain_is_counted(&fill->domains[column]) && fill->domains[column].kind != SQL_NUMBER)
        return error_set(error, ERROR_INPUT,
                         "%s.%s: min and max are for numbers, dates and times; use a pattern",
                         fill->table->label, fill->table->columns[column].name);
    keep(&fill->domains[column], &bound, true, &fill->run->arena);
    return true;
}

static bool apply_column(Fill *fill, const ColumnSettings *settings, GError **error)
{
    const DbColumn *column = db_table_find(fill->table, settings->name, error);
    if (!column)
        return false;
    int index = column->index;
    SqlDomain *domain = &fill->domains[index];
    fill->settings[index] = settings;
    if (settings->groups)
        fill->groups[index] = settings->groups;
    if (!apply_bound(fill, index, settings->min, sql_domain_keep_from, error) ||
        !apply_bound(fill, index, settings->max, sql_domain_keep_to, error))
        return false;

    const char *problem = NULL;
    if (settings->pattern && sql_domain_is_counted(domain))
        problem = "is not text, so it takes no pattern; use min and max";
    else if (settings->pattern)
        sql_domain_keep_matching(domain, arena_printf(&fill->run->arena, "^(?:%s)$", settings->pattern),
                                 &fill->run->arena);
    if (column->generated_text)
        problem = "is computed by the database";
    else if (!domain->allows_values)
        problem = "can hold no value in that range or pattern";
    else if (column->not_null && settings->null_rate > 0)
        problem = "is NOT NULL";
    else if (column->not_null && settings->use_default && !column->default_text && !column->serial)
        problem = "is NOT NULL and has no default";
    return !problem || error_set(error, ERROR_INPUT, "%s.%s %s", fill->table->label, column->name, problem);
}

static bool apply_fixed_row(Fill *fill, const FixedRow *fixed, GError **error)
{
    Arena *arena = &fill->run->arena;
    PinnedRow *row = arena_new(arena, PinnedRow, 1);
    row->origin = fixed->origin;
    row->values = arena_new(arena, SqlValue, fixed->values->len);
    if (!db_table_find_all(fill->table, fixed->columns, arena, &row->columns, error))
        return false;
    for (guint i = 0; i < fixed->values->len; i++) {
        const char *text = fixed->values->pdata[i];
        if (text && !parse_value(fill, row->columns.at[i], text, &row->values[i], error))
            return false;
    }
    g_ptr_array_add(fill->pinned, row);
    return true;
}

static bool apply_check(Fill *fill, const char *text, GError **error)
{
    const DbCheck *check = db_assume_check(fill->run->schema, fill->table, text, error);
    /* The engine does not enforce it, so nothing else would notice a row that breaks it. */
    if (check && check->assumed && !sql_is_supported(check->expr))
        return error_set(error, ERROR_INPUT,
                         "dbassay cannot evaluate the check \"%s\"; declare it in the schema instead", text);
    return check != NULL;
}

/* On failure, *origin is the place of the entry at fault. */
static bool apply_table(Run *run, const TableSettings *settings, const char **origin, GError **error)
{
    *origin = settings->origin;
    Fill *fill = run_find(run, settings->name, error);
    if (!fill)
        return false;
    if (settings->rows >= 0) {
        fill->goal = (uint64_t)settings->rows;
        fill->exact = true;
        fill->per_parent = NULL;
        fill->skip = false;
    }
    if (settings->per_parent)
        fill->per_parent = settings;
    fill->skip |= settings->skip;
    fill->keep |= settings->keep;
    g_ptr_array_extend(fill->references, settings->references, NULL, NULL);
    FOR_EACH(const GPtrArray, names, settings->unique)
        if (!db_assume_unique(run->schema, fill->table, names, error))
            return false;
    FOR_EACH(const char, text, settings->checks)
        if (!apply_check(fill, text, error))
            return false;
    FOR_EACH(const ColumnSettings, column, settings->columns) {
        *origin = column->origin;
        if (!apply_column(fill, column, error))
            return false;
    }
    FOR_EACH(const FixedRow, row, settings->fixed_rows) {
        *origin = row->origin;
        if (!apply_fixed_row(fill, row, error))
            return false;
    }
    return true;
}

static bool in_foreign_key(const DbTable *table, int column)
{
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        if (db_columns_contain(&key->columns, column))
            return true;
    return false;
}

/* A file named COLUMN serves every table, except where a foreign key takes the values from a parent. */
static bool apply_bare_group_file(Run *run, const GroupFile *file, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool found = false;
    FOR_EACH(const DbTable, table, run->schema->tables) {
        for (size_t i = 0; i < table->column_count; i++) {
            const DbColumn *column = &table->columns[i];
            g_ptr_array_add(names, (char *)column->name);
            if (g_ascii_strcasecmp(column->name, file->name) != 0)
                continue;
            found = true;
            Fill *fill = run_fill(run, table);
            if (!fill->groups[i] && !column->generated_text && !in_foreign_key(table, column->index))
                fill->groups[i] = file->groups;
        }
    }
    if (found)
        return true;
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = text_suggest(file->name, (const char *const *)names->pdata);
    return error_set(error, ERROR_INPUT, "no table has a column \"%s\"%s", file->name, hint);
}

static bool apply_group_file(Run *run, const GroupFile *file, GError **error)
{
    const char *dot = strrchr(file->name, '.');
    if (!dot)
        return apply_bare_group_file(run, file, error);
    g_autofree char *table_name = g_strndup(file->name, (size_t)(dot - file->name));
    Fill *fill = run_find(run, table_name, error);
    const DbColumn *column = fill ? db_table_find(fill->table, dot + 1, error) : NULL;
    if (column)
        fill->groups[column->index] = file->groups;
    return column != NULL;
}

static bool apply_groups(Fill *fill, int column, GError **error)
{
    const DataGroups *groups = fill->groups[column];
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(SqlValue));
    FOR_EACH(const DataGroup, group, groups->groups) {
        FOR_EACH(const char, text, group->values) {
            SqlValue value;
            if (!parse_value(fill, column, text, &value, error))
                return false;
            g_array_append_val(values, value);
        }
    }
    sql_domain_keep_only(&fill->domains[column], (const SqlValue *)(void *)values->data, values->len,
                         &fill->run->arena);
    return fill->domains[column].allows_values || values->len == 0 ||
           error_set(error, ERROR_INPUT, "%s.%s, of type %s, can hold none of these values",
                     fill->table->label, fill->table->columns[column].name,
                     fill->table->columns[column].type.declared);
}

static bool apply_all(Run *run, const char **origin, GError **error)
{
    const Settings *settings = run->settings;
    *origin = "--now";
    if (!settings_read_now(run->settings, &run->now, error))
        return false;
    *origin = "--only";
    FOR_EACH(const char, name, settings->only) {
        Fill *fill = run_find(run, name, error);
        if (!fill)
            return false;
        fill->chosen = true;
    }
    FOR_EACH(const GroupFile, file, settings->group_files) {
        *origin = file->groups->origin;
        if (!apply_group_file(run, file, error))
            return false;
    }
    FOR_EACH(const TableSettings, table, settings->tables)
        if (!apply_table(run, table, origin, error))
            return false;
    FOR_EACH(Fill, fill, run->fills) {
        for (size_t i = 0; i < fill->table->column_count; i++) {
            *origin = fill->groups[i] ? fill->groups[i]->origin : NULL;
            if (fill->groups[i] && !apply_groups(fill, (int)i, error))
                return false;
        }
    }
    return true;
}

bool wishes_apply(Run *run, GError **error)
{
    const char *origin = NULL;
    if (apply_all(run, &origin, error))
        return true;
    g_prefix_error(error, "%s: ", origin);
    return false;
}
