#include "db/guess_keys.h"
#include "db/names.h"
#include "generate/fill.h"
#include "generate/invalid/invalid.h"

static void advise(InvalidReport *report, const DbTable *table, const DbColumn *column, const char *advice)
{
    MissingConstraint missing = {arena_strdup(&report->arena, table->label),
                                 arena_strdup(&report->arena, column ? column->name : NULL), advice};
    g_ptr_array_add(report->missing, arena_copy(&report->arena, &missing, sizeof missing));
}

static bool is_in_key(const DbTable *table, const DbColumn *column)
{
    FOR_EACH(const DbKey, key, table->keys)
        for (size_t i = 0; i < key->part_count; i++)
            if (key->parts[i].column == column->index ||
                (key->parts[i].text && strstr(key->parts[i].text, column->name)))
                return true;
    return false;
}

/* NULL is taken to be meant where it is the whole key, or where the index's condition mentions the column. */
static void list_nullable_parts(InvalidReport *report, const DbTable *table, const DbKey *key)
{
    if (key->nulls_equal || key->exclusion || (key->part_count == 1 && !key->primary))
        return;
    for (size_t i = 0; i < key->part_count; i++) {
        const DbColumn *column = key->parts[i].column >= 0 ? &table->columns[key->parts[i].column] : NULL;
        if (column && !column->not_null && !column->serial &&
            !(key->where_text && strstr(key->where_text, column->name)))
            advise(report, table, column,
                   arena_printf(&report->arena, "NOT NULL, since rows with NULL here escape %s", key->name));
    }
}

void invalid_list_missing(const DbTable *table, const GPtrArray *guessed, InvalidReport *report)
{
    Arena *arena = &report->arena;
    if (table->keys->len == 0)
        advise(report, table, NULL, "a primary key, since whole rows can repeat");
    FOR_EACH(const DbGuessedKey, key, guessed) {
        if (key->table != table || key->type_column)
            continue;
        const DbGuessedParent *parent = key->parents->pdata[0];
        advise(report, table, key->column,
               arena_printf(arena, "a foreign key to %s (%s)", parent->table->label, parent->column->name));
    }
    FOR_EACH(const DbKey, key, table->keys)
        list_nullable_parts(report, table, key);
    for (const DbColumn *column = table->columns; column < table->columns + table->column_count; column++)
        if (word_is_in(name_squeeze(column->name, arena), " uuid guid slug sku isbn ") &&
            !is_in_key(table, column))
            advise(report, table, column, "a unique key, since its name says that it identifies a row");
}
