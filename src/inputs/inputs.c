#include "db/rehearsal.h"
#include "inputs/finder.h"
#include "inputs/rows_query.h"
#include "rules/shape.h"

/* "Many" is first of all a result that a person can still read. */
enum { FEW_ROWS = 20, SPARE_ANSWERS = 4, GROUP_TRIES = 8, MOST_ARMS = 16, MOST_PARAMETERS = 200, SIDES = 3 };

/* Offers each answer in turn, and at last one that the engine refuses. The one that was kept, or NULL. */
static const AuxAnswer *offer_answers(Finder *finder, const char *label, const GPtrArray *answers)
{
    FOR_EACH(const AuxAnswer, answer, answers)
        if (writes_offer(finder, label, answer->values, INTENT_ACCEPTED))
            return answer;
    const AuxAnswer *first = answers->len && finder->target ? answers->pdata[0] : NULL;
    return first && writes_offer(finder, label, first->values, INTENT_ANY) ? first : NULL;
}

static void find_labelled(Finder *finder, const char *label, const GPtrArray *answers, GPtrArray *kept)
{
    const AuxAnswer *answer = offer_answers(finder, label, answers);
    finder_expect(finder, label, answer);
    if (answer)
        g_ptr_array_add(kept, (void *)answer);
}

static void mark_equated(const Finder *finder, const SqlExpr *expr, bool *equated)
{
    for (size_t i = 0; expr && i < expr->arg_count; i++) {
        const DbColumn *column = db_resolved_field(finder->matches_resolved, expr->args[i])->column;
        if (expr->kind == SQL_EXPR_AND)
            mark_equated(finder, expr->args[i], equated);
        else if (expr->kind == SQL_EXPR_COMPARE && expr->op == SQL_OP_EQ && column &&
                 expr->args[i]->kind == SQL_EXPR_COLUMN && expr->args[!i]->kind == SQL_EXPR_PARAMETER)
            equated[column->index] = true;
    }
}

/* Whether equalities give a whole unique key of its only table, so that no search need look for two rows. */
static bool is_lookup_by_key(Finder *finder)
{
    const SqlSelect *select = finder->matches->select;
    const DbSource *source = select->query_count == 1 && select->queries->from.count == 1
                                 ? db_resolved_source(finder->matches_resolved, select->queries->from.sources)
                                 : NULL;
    if (!source || !source->table)
        return false;
    bool *equated = arena_new(finder->aux.arena, bool, source->table->column_count);
    mark_equated(finder, select->queries->where.expr, equated);
    FOR_EACH(const DbKey, key, source->table->keys) {
        bool whole = !key->where_text && !key->exclusion;
        for (size_t i = 0; i < key->part_count; i++)
            whole &= key->parts[i].column >= 0 && equated[key->parts[i].column];
        if (whole)
            return true;
    }
    return false;
}

/* On one line, with the parameters as the user wrote them. */
static const char *arm_label(Finder *finder, const SqlExpr *arm)
{
    SqlRewrite *rewrite = sql_rewrite_new(finder->aux.schema->dialect, finder->matches, finder->aux.arena);
    for (size_t i = 0; i < finder->matches_resolved->parameters->count; i++)
        if (finder->resolved->parameters->items[i].name)
            sql_rewrite_bind(rewrite, (int)i, finder_parameter(finder, i));
    g_auto(GStrv) words = g_strsplit_set(sql_rewrite_text(rewrite, sql_expr_span(arm)), " \t\n", -1);
    g_autoptr(GString) label = g_string_new("only");
    for (char **word = words; *word; word++)
        if (**word)
            append_part(label, " ", "%s", *word);
    return arena_strdup(finder->aux.arena, label->str);
}

/* Of a few answers to `sql`, the one with which the statement itself matches the fewest rows. */
static const GPtrArray *narrowest(Finder *finder, const char *sql)
{
    AuxGoal goal = {sql, .min_rows = 1, .max_rows = 1, .wanted = SIDES, .quick = true, .varies_open = true};
    const GPtrArray *answers = finder_search(finder, goal);
    goal.max_rows = AUX_ANY;
    goal.quick = false;
    answers = answers->len ? answers : finder_search(finder, goal);
    GPtrArray *best = arena_list(finder->aux.arena);
    int64_t fewest = INT64_MAX;
    FOR_EACH(AuxAnswer, answer, answers) {
        int64_t rows = fewest > 1 ? finder_count(finder, answer->values) : fewest;
        if (rows < fewest)
            g_ptr_array_insert(best, 0, answer);
        fewest = MIN(fewest, rows);
    }
    return best;
}

/* Rows for which one arm of an OR holds, and the others do not. */
static void find_arms(Finder *finder, const SqlExpr *expr, GPtrArray *kept)
{
    Arena *arena = finder->aux.arena;
    for (size_t i = 0; expr && expr->kind == SQL_EXPR_AND && i < expr->arg_count; i++)
        find_arms(finder, expr->args[i], kept);
    for (size_t i = 0; expr && expr->kind == SQL_EXPR_OR && i < MIN(expr->arg_count, MOST_ARMS); i++) {
        SqlRewrite *rewrite = sql_rewrite_new(finder->aux.schema->dialect, finder->matches, arena);
        g_autoptr(GString) alone = g_string_new(NULL);
        for (size_t arm = 0; arm < expr->arg_count; arm++)
            append_part(alone, " AND ", arm == i ? "%s" : "(%s IS NOT TRUE)",
                        sql_rewrite_operand(rewrite, expr->args[arm]));
        const char *label = arm_label(finder, expr->args[i]);
        sql_rewrite_replace_expr(rewrite, expr, alone->str);
        find_labelled(finder, label, narrowest(finder, sql_rewrite_statement(rewrite)), kept);
    }
}

static bool offer_changed(Finder *finder, const char *label, const SqlValue *base, size_t parameter,
                          SqlValue value)
{
    SqlValue *values = finder_copy(finder, base);
    values[parameter] = value;
    return writes_offer(finder, label, values, INTENT_ACCEPTED) ||
           writes_offer(finder, label, values, INTENT_ANY);
}

/* Whether the number of rows is not the same on all sides. */
static bool rows_turn(Finder *finder, const SqlValue *base, size_t parameter, const SqlValue *sides)
{
    SqlValue *values = finder_copy(finder, base);
    int64_t least = INT64_MAX, most = 0;
    for (int side = 0; side < SIDES; side++) {
        values[parameter] = sides[sides[side].kind == SQL_NULL ? 1 : side];
        int64_t rows = finder_count(finder, values);
        least = MIN(least, rows);
        most = MAX(most, rows);
    }
    return least < most;
}

static void find_boundary(Finder *finder, size_t parameter, const GPtrArray *kept)
{
    static const char *const words[SIDES] = {"below", "on", "above"};
    Arena *arena = finder->aux.arena;
    const char *name = finder_parameter(finder, parameter);
    const SqlType *type = finder->resolved->parameter_fields[parameter].type;
    bool is_bound = false;
    FOR_EACH(const AuxAnswer, answer, kept) {
        SqlValue edge = answer->edges[parameter];
        SqlValue sides[SIDES] = {value_next(type, edge, -1, arena), edge, value_next(type, edge, 1, arena)};
        is_bound |= edge.kind != SQL_NULL;
        if (edge.kind == SQL_NULL || !rows_turn(finder, answer->values, parameter, sides))
            continue;
        for (int side = 0; side < SIDES; side++) {
            const char *label = arena_printf(arena, "%s is %s the boundary", name, words[side]);
            if (sides[side].kind != SQL_NULL)
                finder_expect(finder, label,
                              offer_changed(finder, label, answer->values, parameter, sides[side]));
        }
        return;
    }
    finder_expect(finder, arena_printf(arena, "the boundary of %s", name), !is_bound);
}

/* With a value that matches rows, if the group has one. */
static void find_group(Finder *finder, size_t parameter, const ValueGroup *group, const SqlValue *base)
{
    bool *fixed = arena_new(finder->aux.arena, bool, finder->count);
    fixed[parameter] = true;
    SqlValue *start = finder_copy(finder, base);
    for (guint i = 0; i < MIN(group->values->len, GROUP_TRIES); i++) {
        start[parameter] = g_array_index(group->values, SqlValue, i);
        AuxGoal goal = {.min_rows = 1, .max_rows = AUX_ANY, .start = start, .fixed = fixed};
        if (offer_answers(finder, group->name, finder_search(finder, goal)))
            return;
    }
    finder_expect(finder, group->name,
                  group->values->len && offer_changed(finder, group->name, base, parameter,
                                                      g_array_index(group->values, SqlValue, 0)));
}

static void vary_filter(Finder *finder, size_t parameter, const GPtrArray *kept)
{
    Arena *arena = finder->aux.arena;
    const SqlValue *base = ((AuxAnswer *)kept->pdata[0])->values;
    const SqlLimit *limit = &finder->matches->select->limit;
    const SqlParameters *parameters = finder->matches_resolved->parameters;
    const char *name = finder_parameter(finder, parameter);
    if (sql_parameter_index(parameters, limit->count) == (int)parameter ||
        sql_parameter_index(parameters, limit->offset) == (int)parameter) {
        for (int rows = 0; rows <= 1; rows++)
            offer_changed(finder, arena_printf(arena, "%s is %d", name, rows), base, parameter,
                          sql_int(rows));
        return;
    }
    find_boundary(finder, parameter, kept);
    const GPtrArray *groups = finder_groups(finder, parameter);
    FOR_EACH(const ValueGroup, group, groups)
        find_group(finder, parameter, group, base);
    offer_changed(finder, arena_printf(arena, "%s is NULL", name), base, parameter, sql_null());
}

/* Gives answers that match rows, for the stored values to vary on. */
static const GPtrArray *find_filters(Finder *finder)
{
    GPtrArray *kept = arena_list(finder->aux.arena);
    size_t wanted = finder->target ? SPARE_ANSWERS : 1;
    const GPtrArray *one = finder_search(finder, (AuxGoal){.min_rows = 1, .max_rows = 1, .wanted = wanted});
    const GPtrArray *many = one;
    find_labelled(finder, "one row", one, kept);
    if (!is_lookup_by_key(finder)) {
        many = finder_search(finder,
                             (AuxGoal){.min_rows = 2, .max_rows = FEW_ROWS, .wanted = wanted, .quick = true});
        if (!many->len)
            many = finder_search(finder, (AuxGoal){.min_rows = 2, .max_rows = AUX_ANY, .wanted = wanted});
        find_labelled(finder, "many rows", many, kept);
    }
    const SqlQuery *query = finder->matches->select->queries;
    find_arms(finder, query->where.expr, kept);
    find_arms(finder, query->having.expr, kept);
    const AuxAnswer *near = kept->len ? kept->pdata[0] : NULL;
    find_labelled(finder, "no rows", finder_search(finder, (AuxGoal){.start = near ? near->values : NULL}),
                  kept);
    for (size_t i = 0; kept->len && i < finder->count; i++)
        if (finder->filters[i])
            vary_filter(finder, i, kept);
    return one->len ? one : many;
}

static bool may_vary(SqlDialect dialect, const char *text)
{
    static const char clocks[] =
        "now current_timestamp current_date current_time localtimestamp localtime curdate "
        "curtime sysdate utc_timestamp unix_timestamp transaction_timestamp "
        "statement_timestamp unixepoch age";
    if (!text)
        return false;
    SqlLexer lexer = sql_lexer(dialect, text, strlen(text));
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer))
        if (g_ascii_strncasecmp(token.start, "'now'", strlen("'now'")) == 0 ||
            (sql_token_in(token, clocks) &&
             (!sql_token_in(token, "age") || token.start[token.length] == '(')))
            return true;
    return shape_of(dialect, text, strlen(text), NULL).is_volatile;
}

static bool has_varying_default(const Finder *finder, const DbTable *table, const bool *given)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (!(given && given[i]) && !table->columns[i].serial &&
            may_vary(finder->aux.schema->dialect, table->columns[i].default_text))
            return true;
    return false;
}

/* A trigger may reach any table. */
static bool triggers_may_vary(const Finder *finder)
{
    FOR_EACH(const DbTable, table, finder->aux.schema->tables) {
        if (has_varying_default(finder, table, NULL))
            return true;
        FOR_EACH(const DbTrigger, trigger, table->triggers)
            if (may_vary(finder->aux.schema->dialect, trigger->body))
                return true;
    }
    return false;
}

static bool is_stable(const Finder *finder)
{
    bool varies = may_vary(finder->aux.schema->dialect, finder->sql) || finder->resolved->incomplete;
    FOR_EACH(const DbTableUse, use, finder->resolved->writes)
        varies |= has_varying_default(finder, use->table, use->columns) ||
                  (use->table->triggers->len && triggers_may_vary(finder));
    return !varies;
}

/* PostgreSQL reads ? as an operator, but JDBC and others let it stand for a parameter. */
static const SqlStatement *parse_with_marks(const Aux *aux, const char *sql)
{
    g_autoptr(GString) out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(aux->schema->dialect, sql, strlen(sql));
    const char *copied = sql;
    size_t number = 0;
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        const char *mark = token.kind == SQL_TOKEN_SYMBOL ? memchr(token.start, '?', token.length) : NULL;
        if (!mark)
            continue;
        g_string_append_len(out, copied, mark - copied);
        g_string_append_printf(out, "$%zu", ++number);
        copied = lexer.at = mark + 1;
    }
    return number ? sql_parse_statement(aux->schema->dialect, g_string_append(out, copied)->str, aux->arena,
                                        NULL)
                  : NULL;
}

static bool prepare(Finder *finder, GError **error)
{
    Aux *aux = &finder->aux;
    finder->statement = parse_with_marks(aux, finder->sql);
    if (!finder->statement)
        finder->statement = sql_parse_statement(aux->schema->dialect, finder->sql, aux->arena, error);
    if (!finder->statement)
        return false;
    finder->resolved = db_resolve(aux->schema, finder->statement, aux->arena);
    finder->count = finder->resolved->parameters->count;
    if (finder->count > MOST_PARAMETERS)
        return error_set(error, ERROR_INPUT, "it has %zu parameters, and the limit is %d", finder->count,
                         MOST_PARAMETERS);
    finder->matches =
        sql_parse_statement(aux->schema->dialect, matches_query(aux, finder->statement), aux->arena, error);
    if (!finder->matches)
        return false;
    finder->matches_resolved = db_resolve(aux->schema, finder->matches, aux->arena);
    finder->filters = arena_new(aux->arena, bool, finder->count);
    const SqlParameters *filtering = finder->matches_resolved->parameters;
    for (size_t i = 0; i < filtering->count; i++)
        finder->filters[i] = filtering->items[i].uses->len > 0;
    FOR_EACH(const DbStore, store, finder->resolved->stores) {
        int copied = sql_parameter_index(finder->resolved->parameters, store->value);
        if (copied >= 0 && finder->resolved->parameters->items[copied].uses->len == 1)
            finder->filters[copied] = false;
    }
    FOR_EACH(const DbSource, source, finder->resolved->sources)
        if (!finder->target && !source->query && source->table)
            finder->target = source;
    finder->is_stable = is_stable(finder);
    Shape shape = shape_of(aux->schema->dialect, finder->sql, strlen(finder->sql), NULL);
    finder->only_reads =
        finder->is_stable && finder->statement->kind == SQL_STATEMENT_SELECT && shape.read_only;
    const GPtrArray *writes = finder->resolved->writes;
    const DbTableUse *write = writes->len == 1 ? writes->pdata[0] : NULL;
    finder->rehearses = finder->bench->rehearse && write && finder->target && !shape.is_volatile &&
                        !finder->resolved->incomplete &&
                        db_can_rehearse(aux->schema, write->table, write->events);
    aux->db = finder->bench->connect(finder->bench->data, error);
    return aux->db != NULL;
}

Inputs *inputs_find(const InputsBench *bench, const char *sql, Arena *arena, GError **error)
{
    Inputs *inputs = arena_new(arena, Inputs, 1);
    *inputs = (Inputs){arena_list(arena), arena_list(arena)};
    Finder finder = {{.schema = bench->schema, .arena = arena, .seconds = bench->settings->timeout},
                     bench,
                     arena_strdup(arena, sql),
                     .inputs = inputs};
    if (!prepare(&finder, error))
        return NULL;
    SqlValue *plain = arena_new(arena, SqlValue, finder.count);
    bool filters = false;
    for (size_t i = 0; i < finder.count; i++) {
        plain[i] = value_plain(finder.resolved->parameter_fields[i].type, arena);
        filters |= finder.filters[i];
    }
    GPtrArray *only = arena_list(arena);
    g_ptr_array_add(only, &(AuxAnswer){plain, NULL});
    const GPtrArray *answers = filters ? find_filters(&finder) : only;
    if (finder.target && answers->len)
        writes_explore(&finder, answers);
    if (!inputs->sets->len)
        finder_offer(&finder, finder.count ? "any values" : "no parameters", plain, INTENT_ACCEPTED, NULL);
    if (error_is(finder.aux.failure, ERROR_TIMEOUT))
        g_clear_error(&finder.aux.failure);
    if (!finder.aux.failure && !inputs->sets->len)
        error_set(&finder.aux.failure, ERROR_INPUT, "no values were found with which it runs: %s",
                  finder.last_refusal ? finder.last_refusal : "it takes too long, or writes too many rows");
    return error_pass(error, finder.aux.failure) ? inputs : NULL;
}
