/* The rows that would tell a SQL mutant from its original. */
#include "cover/cover.h"
#include "mutate/analysis.h"
#include "sql/format.h"
#include "sql/rewrite.h"

/* The statement as it first ran, with its values in place. Of a write, a query for the rows that it picks. */
static const char *bound_query(SqlDialect dialect, const StoreStatement *recorded, Arena *arena)
{
    const SqlStatement *statement = sql_parse_statement(dialect, recorded->text, arena, NULL);
    if (!statement || sql_parameters(dialect, statement, arena)->count > recorded->parameters->len)
        return NULL;
    SqlRewrite *rewrite = sql_rewrite_new(dialect, statement, arena);
    for (size_t i = 0; i < sql_parameters(dialect, statement, arena)->count; i++) {
        g_autoptr(GString) literal = g_string_new(NULL);
        sql_append_literal(literal, dialect, recorded->parameters->pdata[i]);
        sql_rewrite_bind(rewrite, (int)i,
                         arena_printf(arena, literal->str[0] == '-' ? "(%s)" : "%s", literal->str));
    }
    if (statement->kind == SQL_STATEMENT_SELECT)
        return sql_rewrite_statement(rewrite);
    if (statement->kind == SQL_STATEMENT_INSERT || !statement->where.expr || statement->from.span.length ||
        statement->with.count)
        return NULL;
    return arena_printf(arena, "SELECT * FROM %s WHERE %s", sql_rewrite_text(rewrite, statement->target.span),
                        sql_rewrite_operand(rewrite, statement->where.expr));
}

/* A query's has the same id but for the shape. That of a write's query is known by its change alone. */
static const SqlMutant *counterpart(const MutantSet *set, const Mutant *mutant)
{
    const SqlMutant *wanted = &mutant->sql->mutant, *found = NULL;
    bool is_query = g_str_equal(mutant->statement->kind, "query");
    for (size_t i = 0; i < mutants_count(set); i++) {
        const SqlMutant *other = mutants_at(set, i);
        if (is_query ? !g_str_equal(strchr(other->id, ':'), strchr(wanted->id, ':'))
                     : other->op != wanted->op || !g_str_equal(other->before, wanted->before) ||
                           !g_str_equal(other->after, wanted->after))
            continue;
        if (found)
            return NULL;
        found = other;
    }
    return found;
}

static void search(Analysis *analysis, Db *db, Mutant *mutant)
{
    g_auto(Arena) arena = {0};
    const char *original = bound_query(db->dialect, mutant->statement, &arena);
    /* A suite may make its own tables. */
    g_autoptr(DbSchema) schema =
        original && db_add_missing_tables(db, mutant->sql->schema, NULL) ? db_read_schema(db, NULL) : NULL;
    g_autoptr(MutantSet) set = schema ? mutants_new(schema, db->dialect, original, NULL) : NULL;
    const SqlMutant *same = set ? counterpart(set, mutant) : NULL;
    const char *difference = same ? mutant_difference(set, same).text : NULL;
    if (!difference || !db_begin(db, NULL))
        return;
    Settings *plain = arena_own(&arena, settings_new(), (GDestroyNotify)settings_free);
    bool has_own_tables = schema->tables->len > analysis->schema->tables->len;
    g_autoptr(Cover) cover = cover_new(db, schema, has_own_tables ? plain : analysis->spec.tested);
    g_autoptr(GString) script = g_string_new(NULL);
    CoverOutcome outcome =
        cover_difference(cover, original, mutant_text(set, same), difference, script, NULL);
    if (outcome != COVER_ADDED && outcome != COVER_ALREADY)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&analysis->lock);
    mutant->record.rows = arena_printf(
        &analysis->arena, "%s%s;\n",
        outcome == COVER_ADDED ? script->str : "-- the starting state has such rows\n", original);
}

bool witness_find(Analysis *analysis, Worker *worker, Mutant *mutant, GError **error)
{
    if (!mutant->statement || !mutant->sql->schema)
        return true;
    /* A connection of its own, as closing it rolls the rows back. */
    Db *db =
        worker_reset(worker, error) ? db_open(db_copy_address(worker_copy(worker)), DB_WRITE, error) : NULL;
    if (!db)
        return false;
    search(analysis, db, mutant);
    db_close(db);
    return db_copy_reset(worker_copy(worker), error);
}
