#include "db/resolve_types.h"

#include "db/trigger_reach.h"

typedef struct {
    const DbSchema *schema;
    DbResolved *resolved;
    Arena *arena;
    GHashTable *views; /* a view's text to its fields; to NULL while it is being resolved */
    int view_depth;
} Resolver;

typedef struct {
    const SqlCommonTable *syntax;
    GPtrArray *fields; /* NULL until its first query is resolved */
} Common;

/* The names that one level of a statement brings. Each part may be NULL. */
typedef struct Scope Scope;
struct Scope {
    const Scope *outer;
    GPtrArray *commons;
    const SqlQuery *query;
    GPtrArray *sources;
    GPtrArray *results;
};

static GPtrArray *resolve_select(Resolver *resolver, const Scope *outer, const SqlSelect *select,
                                 Common *own);
static GPtrArray *resolve_statement(Resolver *resolver, const Scope *outer, const SqlStatement *statement,
                                    Common *own);

static bool same_name(const char *a, const char *b)
{
    return a && b && g_ascii_strcasecmp(a, b) == 0;
}

static DbField *keep_field(const Resolver *resolver, DbField field)
{
    return arena_copy(resolver->arena, &field, sizeof field);
}

static const DbField *find_field(const GPtrArray *fields, const char *name)
{
    const DbField *similar = NULL;
    for (guint i = 0; fields && i < fields->len; i++) {
        const DbField *field = fields->pdata[i];
        if (g_strcmp0(field->name, name) == 0)
            return field;
        if (!similar && same_name(field->name, name))
            similar = field;
    }
    return similar;
}

const DbField *db_source_field(const DbSource *source, const char *name)
{
    return find_field(source->fields, name);
}

const DbField *db_resolved_field(const DbResolved *resolved, const SqlExpr *expr)
{
    static const DbField unknown = {.nullable = true};
    int index = sql_parameter_index(resolved->parameters, expr);
    const DbField *field =
        index >= 0 ? &resolved->parameter_fields[index] : g_hash_table_lookup(resolved->fields, expr);
    return field ? field : &unknown;
}

const DbSource *db_resolved_source(const DbResolved *resolved, const SqlSource *syntax)
{
    for (guint i = 0; i < resolved->sources->len; i++)
        if (((DbSource *)resolved->sources->pdata[i])->syntax == syntax)
            return resolved->sources->pdata[i];
    return NULL;
}

static DbTableUse *use_table(const Resolver *resolver, GPtrArray *uses, const DbTable *table)
{
    for (guint i = 0; i < uses->len; i++)
        if (((DbTableUse *)uses->pdata[i])->table == table)
            return uses->pdata[i];
    DbTableUse *use = arena_new(resolver->arena, DbTableUse, 1);
    *use = (DbTableUse){table, arena_new(resolver->arena, bool, table->column_count), 0};
    g_ptr_array_add(uses, use);
    return use;
}

/* Notes that it is read, and returns it as the joins so far leave it. */
static DbField read_field(const Resolver *resolver, const DbField *field)
{
    if (field->column)
        use_table(resolver, resolver->resolved->reads, field->table)->columns[field->column->index] = true;
    DbField seen = *field;
    seen.nullable |= field->source && field->source->optional;
    return seen;
}

/* Whether USING or NATURAL merges a column of `source` into one of the same name before it. */
static bool merges(const DbSource *source, const char *name)
{
    for (size_t i = 0; i < source->syntax->using_columns.count; i++)
        if (same_name(source->syntax->using_columns.items[i], name))
            return true;
    return source->syntax->natural;
}

/* `opaque` is set if a source that we cannot see into may have it. */
static const DbField *find_in_sources(const GPtrArray *sources, const SqlExpr *column, bool *opaque)
{
    const DbField *found = NULL;
    for (guint i = 0; sources && i < sources->len; i++) {
        const DbSource *source = sources->pdata[i];
        if (column->qualifier && !same_name(source->name, column->qualifier))
            continue;
        const DbField *field = find_field(source->fields, column->name);
        *opaque |= source->opaque;
        if (field && (!found || (source->syntax->join == SQL_JOIN_RIGHT && merges(source, column->name))))
            found = field;
    }
    return found;
}

static const DbField *find_column(const Scope *scope, const SqlExpr *column)
{
    for (bool opaque = false; scope && !opaque; scope = scope->outer) {
        const DbField *field = find_in_sources(scope->sources, column, &opaque);
        if (!field && !column->qualifier)
            field = find_field(scope->results, column->name);
        if (field)
            return field;
    }
    return NULL;
}

typedef struct {
    Resolver *resolver;
    const Scope *scope;
    const SqlExpr *parent;
} Visit;

static void resolve_expr(Resolver *resolver, const Scope *scope, const SqlExpr *expr);

static bool visit_child(const SqlExpr *expr, void *data)
{
    Visit *visit = data;
    if (expr != visit->parent)
        resolve_expr(visit->resolver, visit->scope, expr);
    return expr == visit->parent;
}

static void resolve_expr(Resolver *resolver, const Scope *scope, const SqlExpr *expr)
{
    DbResolved *resolved = resolver->resolved;
    if (!expr || g_hash_table_contains(resolved->fields, expr))
        return;
    const GPtrArray *results = expr->select ? resolve_select(resolver, scope, expr->select, NULL) : NULL;
    SqlExpr without_select = *expr;
    without_select.select = NULL;
    sql_expr_walk(&without_select, visit_child, &(Visit){resolver, scope, &without_select});
    const DbField *column = expr->kind == SQL_EXPR_COLUMN ? find_column(scope, expr) : NULL;
    DbField field =
        column ? read_field(resolver, column)
               : resolve_type_of(resolved, resolver->schema->dialect, expr, results, resolver->arena);
    g_hash_table_insert(resolved->fields, (void *)expr, keep_field(resolver, field));
    if (expr->kind == SQL_EXPR_CALL && db_find_source(resolver->schema->routines, expr->name))
        resolved->incomplete = true;
}

/* In ORDER BY, a bare name is first of all a result. */
static void resolve_items(Resolver *resolver, const Scope *scope, const SqlItemList *list, bool results_first)
{
    for (size_t i = 0; i < list->count; i++) {
        const SqlExpr *expr = list->items[i].expr;
        bool is_result = results_first && expr->kind == SQL_EXPR_COLUMN && !expr->qualifier &&
                         find_field(scope->results, expr->name);
        resolve_expr(resolver, is_result ? &(Scope){.results = scope->results} : scope, expr);
    }
}

static void resolve_limit(Resolver *resolver, const Scope *scope, const SqlLimit *limit)
{
    const SqlExpr *parts[] = {limit->count, limit->offset};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        resolve_expr(resolver, scope, parts[i]);
        resolve_expect(resolver->resolved, parts[i], &(DbField){.type = &resolve_integer_type},
                       resolver->arena);
    }
}

static const Common *find_common(const Scope *scope, const SqlSource *source)
{
    for (; scope && !source->schema; scope = scope->outer)
        for (guint i = 0; scope->commons && i < scope->commons->len; i++)
            if (same_name(((Common *)scope->commons->pdata[i])->syntax->name, source->name))
                return scope->commons->pdata[i];
    return NULL;
}

static const DbTable *find_table(const Resolver *resolver, const SqlSource *source)
{
    const DbTable *table = NULL;
    if (source->schema)
        table = db_schema_find(resolver->schema,
                               arena_printf(resolver->arena, "%s.%s", source->schema, source->name), NULL);
    if (table)
        return table;
    table = db_schema_find(resolver->schema, source->name, NULL);
    return table && source->schema && table->schema ? NULL : table;
}

static const GPtrArray *resolve_view(Resolver *resolver, const char *name)
{
    const char *text = db_find_source(resolver->schema->views, name);
    if (text &&
        g_hash_table_insert(resolver->views, (void *)text, g_hash_table_lookup(resolver->views, text))) {
        const SqlStatement *view =
            sql_parse_statement(resolver->schema->dialect, text, resolver->arena, NULL);
        resolver->view_depth++;
        g_hash_table_insert(resolver->views, (void *)text,
                            view ? resolve_statement(resolver, NULL, view, NULL) : NULL);
        resolver->view_depth--;
    }
    return g_hash_table_lookup(resolver->views, text);
}

static GPtrArray *table_fields(const Resolver *resolver, const DbTable *table)
{
    GPtrArray *fields = arena_list(resolver->arena);
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        g_ptr_array_add(fields, keep_field(resolver, (DbField){.name = column->name,
                                                               .table = table,
                                                               .column = column,
                                                               .type = &column->type,
                                                               .nullable = !column->not_null}));
    }
    return fields;
}

/* NULL if they are not known. */
static const GPtrArray *fields_of(Resolver *resolver, const Scope *scope, DbSource *source)
{
    const SqlSource *syntax = source->syntax;
    if (syntax->select)
        return resolve_select(resolver, syntax->lateral ? scope : scope->outer, syntax->select, NULL);
    resolve_expr(resolver, scope, syntax->call);
    if (!syntax->name)
        return NULL;
    const Common *common = find_common(scope, syntax);
    if (common) {
        source->common = common->syntax;
        return common->fields;
    }
    source->table = find_table(resolver, syntax);
    const GPtrArray *fields =
        source->table ? table_fields(resolver, source->table) : resolve_view(resolver, syntax->name);
    resolver->resolved->incomplete |= !fields;
    return fields;
}

static DbSource *resolve_source(Resolver *resolver, const Scope *scope, const SqlSource *syntax)
{
    DbSource *source = arena_new(resolver->arena, DbSource, 1);
    *source = (DbSource){.syntax = syntax,
                         .name = syntax->alias  ? syntax->alias
                                 : syntax->call ? syntax->call->name
                                                : syntax->name,
                         .query = scope->query,
                         .fields = arena_list(resolver->arena)};
    const GPtrArray *fields = fields_of(resolver, scope, source);
    SqlNameList names = syntax->columns.count || !source->common ? syntax->columns : source->common->columns;
    source->opaque = !fields;
    for (size_t i = 0; i < (fields ? fields->len : names.count); i++) {
        DbField field = fields ? *(DbField *)fields->pdata[i] : (DbField){.nullable = true};
        source->opaque |= field.expr && field.expr->kind == SQL_EXPR_STAR;
        field.name = i < names.count ? names.items[i] : field.name;
        field.source = source;
        g_ptr_array_add(source->fields, keep_field(resolver, field));
    }
    if (!resolver->view_depth)
        g_ptr_array_add(resolver->resolved->sources, source);
    return source;
}

/* The field before the source at `index` that its own `field` is merged into, or NULL. */
static const DbField *merged_into(const GPtrArray *sources, guint index, const DbField *field)
{
    const DbField *found = NULL;
    for (guint i = 0; i < index && !found && field->name && merges(field->source, field->name); i++)
        found = db_source_field(sources->pdata[i], field->name);
    return found;
}

static void resolve_from(Resolver *resolver, const Scope *scope, const SqlFrom *from, bool reads)
{
    GPtrArray *sources = scope->sources;
    guint left = sources->len;
    for (size_t i = 0; i < from->count; i++) {
        const SqlSource *syntax = &from->sources[i];
        guint right = sources->len;
        if (syntax->join == SQL_JOIN_NONE && resolver->schema->dialect != SQL_SQLITE)
            left = right; /* a comma binds more weakly than a join */
        if (syntax->group) {
            resolve_from(resolver, scope, syntax->group, reads);
        } else {
            DbSource *source = resolve_source(resolver, scope, syntax);
            g_ptr_array_add(sources, source);
            if (source->table && reads)
                use_table(resolver, resolver->resolved->reads, source->table);
            for (guint f = 0; f < source->fields->len; f++) {
                const DbField *other = merged_into(sources, right, source->fields->pdata[f]);
                if (other) {
                    read_field(resolver, other);
                    read_field(resolver, source->fields->pdata[f]);
                }
            }
        }
        resolve_expr(resolver, scope, syntax->on.expr);
        for (guint s = left; s < sources->len; s++)
            ((DbSource *)sources->pdata[s])->optional |=
                syntax->join == SQL_JOIN_FULL || syntax->join == (s < right ? SQL_JOIN_RIGHT : SQL_JOIN_LEFT);
    }
}

/* A star over a source that we cannot see into stays as one field, whose `expr` is the star. */
static void expand_star(const Resolver *resolver, const Scope *scope, const SqlExpr *star, GPtrArray *results)
{
    for (guint i = 0; i < scope->sources->len; i++) {
        const DbSource *source = scope->sources->pdata[i];
        if (star->qualifier && !same_name(source->name, star->qualifier))
            continue;
        for (guint f = 0; f < source->fields->len; f++)
            if (star->qualifier || !merged_into(scope->sources, i, source->fields->pdata[f]))
                g_ptr_array_add(results,
                                keep_field(resolver, read_field(resolver, source->fields->pdata[f])));
        if (source->opaque)
            g_ptr_array_add(results, keep_field(resolver, (DbField){.expr = star, .nullable = true}));
    }
}

static DbField *resolve_result(Resolver *resolver, const Scope *scope, const SqlExpr *expr, const char *alias)
{
    resolve_expr(resolver, scope, expr);
    DbField field = *db_resolved_field(resolver->resolved, expr);
    field.name = alias ? alias : expr->kind == SQL_EXPR_COLUMN ? expr->name : NULL;
    field.source = NULL;
    field.expr = expr;
    return keep_field(resolver, field);
}

static GPtrArray *resolve_results(Resolver *resolver, const Scope *scope, const SqlItemList *list)
{
    GPtrArray *results = arena_list(resolver->arena);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].expr->kind == SQL_EXPR_STAR)
            expand_star(resolver, scope, list->items[i].expr, results);
        else
            g_ptr_array_add(results,
                            resolve_result(resolver, scope, list->items[i].expr, list->items[i].alias));
    }
    return results;
}

/* Makes `results` describe the rows of `other` too. */
static void unite(GPtrArray *results, const GPtrArray *other)
{
    for (guint i = 0; i < MIN(results->len, other->len); i++) {
        DbField *field = results->pdata[i];
        const DbField *next = other->pdata[i];
        field->nullable |= next->nullable;
        field->type = field->type ? field->type : next->type;
        if (field->column != next->column) {
            field->table = NULL;
            field->column = NULL;
        }
    }
}

static GPtrArray *resolve_rows(Resolver *resolver, const Scope *scope, SqlExprList rows)
{
    GPtrArray *results = arena_list(resolver->arena);
    for (size_t r = 0; r < rows.count; r++) {
        g_autoptr(GPtrArray) later = g_ptr_array_new();
        for (size_t i = 0; i < rows.items[r]->arg_count; i++)
            g_ptr_array_add(r ? later : results,
                            resolve_result(resolver, scope, rows.items[r]->args[i], NULL));
        unite(results, later);
    }
    return results;
}

/* Fills in the scope's sources and results. */
static void resolve_query(Resolver *resolver, Scope *scope, const SqlQuery *query)
{
    scope->query = query;
    scope->sources = arena_list(resolver->arena);
    resolve_from(resolver, scope, &query->from, true);
    scope->results = query->nested       ? resolve_select(resolver, scope->outer, query->nested, NULL)
                     : query->rows.count ? resolve_rows(resolver, scope, query->rows)
                                         : resolve_results(resolver, scope, &query->results);
    for (size_t i = 0; i < query->distinct_on.count; i++)
        resolve_expr(resolver, scope, query->distinct_on.items[i]);
    resolve_expr(resolver, scope, query->where.expr);
    resolve_items(resolver, scope, &query->group, false);
    resolve_expr(resolver, scope, query->having.expr);
    for (size_t i = 0; i < query->window_count; i++) {
        resolve_items(resolver, scope, &query->windows[i].partition, false);
        resolve_items(resolver, scope, &query->windows[i].order, false);
    }
}

/* SQLite needs no RECURSIVE for a common table to read itself. */
static Scope resolve_with(Resolver *resolver, const Scope *outer, const SqlWith *with)
{
    Scope scope = {.outer = outer, .commons = arena_list(resolver->arena)};
    bool recursive = with->recursive || resolver->schema->dialect == SQL_SQLITE;
    for (size_t i = 0; i < with->count; i++) {
        Common *common = arena_new(resolver->arena, Common, 1);
        common->syntax = &with->tables[i];
        if (recursive)
            g_ptr_array_add(scope.commons, common);
        common->fields = resolve_statement(resolver, &scope, common->syntax->statement, common);
        if (!recursive)
            g_ptr_array_add(scope.commons, common);
    }
    return scope;
}

static GPtrArray *resolve_select(Resolver *resolver, const Scope *outer, const SqlSelect *select, Common *own)
{
    Scope with = resolve_with(resolver, outer, &select->with), first = {.outer = &with};
    resolve_query(resolver, &first, &select->queries[0]);
    if (own)
        own->fields = first.results;
    for (size_t i = 1; i < select->query_count; i++) {
        Scope next = {.outer = &with};
        resolve_query(resolver, &next, &select->queries[i]);
        if (select->queries[i].set_op == SQL_SET_UNION)
            unite(first.results, next.results);
    }
    resolve_items(resolver, &first, &select->order, true);
    resolve_limit(resolver, &with, &select->limit);
    return first.results;
}

/* `value` is NULL if no one expression gives it. */
static void store(Resolver *resolver, const DbField *target, const SqlExpr *value, DbEvent event)
{
    resolver->resolved->incomplete |= !target || !target->column;
    if (!target || !target->column)
        return;
    DbTableUse *use = use_table(resolver, resolver->resolved->writes, target->table);
    use->events |= event;
    use->columns[target->column->index] = true;
    if (!value)
        return;
    resolve_expect(resolver->resolved, value, target, resolver->arena);
    DbStore stored = {target->table, target->column, value, event == DB_ON_UPDATE};
    g_ptr_array_add(resolver->resolved->stores, arena_copy(resolver->arena, &stored, sizeof stored));
}

static void resolve_assignment(Resolver *resolver, const Scope *scope, const SqlExpr *target,
                               const SqlExpr *value, DbEvent event)
{
    if (target->kind == SQL_EXPR_COLUMN) {
        bool opaque = false;
        const DbField *field = find_in_sources(scope->sources, target, &opaque);
        if (field)
            g_hash_table_insert(resolver->resolved->fields, (void *)target, (void *)field);
        store(resolver, field, value, event);
    } else if (target->kind == SQL_EXPR_ROW) {
        bool paired = value && value->kind == SQL_EXPR_ROW && value->arg_count == target->arg_count;
        for (size_t i = 0; i < target->arg_count; i++)
            resolve_assignment(resolver, scope, target->args[i], paired ? value->args[i] : NULL, event);
    } else if (target->arg_count) {
        resolve_assignment(resolver, scope, target->args[0], NULL, event);
    }
}

static void resolve_assignments(Resolver *resolver, const Scope *scope, const SqlAssignments *set,
                                DbEvent event)
{
    for (size_t i = 0; i < set->count; i++) {
        resolve_expr(resolver, scope, set->items[i].value);
        resolve_assignment(resolver, scope, set->items[i].target, set->items[i].value, event);
    }
}

static void resolve_insert(Resolver *resolver, const Scope *scope, const SqlStatement *statement)
{
    const DbSource *target = scope->sources->pdata[0];
    if (target->table)
        use_table(resolver, resolver->resolved->writes, target->table)->events |= DB_ON_INSERT;
    resolve_assignments(resolver, scope, &statement->set, DB_ON_INSERT);
    if (!statement->select)
        return;
    const GPtrArray *results = resolve_select(resolver, scope->outer, statement->select, NULL);
    SqlExprList rows = statement->select->queries->rows;
    SqlNameList names = statement->columns;
    for (size_t i = 0; i < (names.count ? names.count : MIN(results->len, target->fields->len)); i++) {
        const DbField *field =
            names.count ? db_source_field(target, names.items[i]) : target->fields->pdata[i];
        store(resolver, field, i < results->len ? ((DbField *)results->pdata[i])->expr : NULL, DB_ON_INSERT);
        for (size_t r = 1; r < rows.count; r++)
            store(resolver, field, i < rows.items[r]->arg_count ? rows.items[r]->args[i] : NULL,
                  DB_ON_INSERT);
    }
}

static void resolve_conflicts(Resolver *resolver, const Scope *scope, const SqlStatement *statement)
{
    DbSource *excluded = arena_copy(resolver->arena, scope->sources->pdata[0], sizeof *excluded);
    excluded->name = "excluded";
    g_ptr_array_add(scope->sources, excluded);
    for (size_t i = 0; i < statement->conflict_count; i++) {
        const SqlConflict *conflict = &statement->conflicts[i];
        resolve_items(resolver, scope, &conflict->target, false);
        resolve_expr(resolver, scope, conflict->target_where.expr);
        resolve_assignments(resolver, scope, &conflict->set, DB_ON_UPDATE);
        resolve_expr(resolver, scope, conflict->where.expr);
    }
    g_ptr_array_remove(scope->sources, excluded);
}

/* Where MySQL's DELETE has two lists, the first names some of the second. */
static void resolve_delete(Resolver *resolver, const Scope *scope, const SqlStatement *statement)
{
    for (size_t t = 0; t < statement->target.count; t++) {
        const SqlSource *target = &statement->target.sources[t];
        for (guint i = 0; i < scope->sources->len; i++) {
            const DbSource *source = scope->sources->pdata[i];
            if (same_name(source->name, target->alias ? target->alias : target->name))
                for (guint f = 0; f < source->fields->len; f++)
                    store(resolver, source->fields->pdata[f], NULL, DB_ON_DELETE);
        }
    }
}

static GPtrArray *resolve_statement(Resolver *resolver, const Scope *outer, const SqlStatement *statement,
                                    Common *own)
{
    if (statement->kind == SQL_STATEMENT_SELECT)
        return resolve_select(resolver, outer, statement->select, own);
    Scope with = resolve_with(resolver, outer, &statement->with);
    Scope scope = {.outer = &with, .sources = arena_list(resolver->arena)};
    if (!sql_is_mysql_family(resolver->schema->dialect) || !statement->from.count)
        resolve_from(resolver, &scope, &statement->target, statement->kind != SQL_STATEMENT_INSERT);
    resolve_from(resolver, &scope, &statement->from, true);
    if (statement->kind == SQL_STATEMENT_INSERT) {
        resolve_insert(resolver, &scope, statement);
        resolve_conflicts(resolver, &scope, statement);
    } else if (statement->kind == SQL_STATEMENT_UPDATE) {
        resolve_assignments(resolver, &scope, &statement->set, DB_ON_UPDATE);
    } else {
        resolve_delete(resolver, &scope, statement);
    }
    resolve_expr(resolver, &scope, statement->where.expr);
    resolve_items(resolver, &scope, &statement->order, false);
    resolve_limit(resolver, &with, &statement->limit);
    return resolve_results(resolver, &scope, &statement->returning);
}

const DbResolved *db_resolve(const DbSchema *schema, const SqlStatement *statement, Arena *arena)
{
    DbResolved *resolved = arena_new(arena, DbResolved, 1);
    resolved->parameters = sql_parameters(schema->dialect, statement, arena);
    resolved->parameter_fields = arena_new(arena, DbField, resolved->parameters->count);
    for (size_t i = 0; i < resolved->parameters->count; i++)
        resolved->parameter_fields[i] =
            (DbField){.name = resolved->parameters->items[i].name, .nullable = true};
    resolved->sources = arena_list(arena);
    resolved->reads = arena_list(arena);
    resolved->writes = arena_list(arena);
    resolved->stores = arena_list(arena);
    resolved->fields = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) views = g_hash_table_new(NULL, NULL);
    resolved->results =
        resolve_statement(&(Resolver){schema, resolved, arena, views, 0}, NULL, statement, NULL);
    return resolved;
}
