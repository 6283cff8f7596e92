#include "inputs/auxiliary.h"

#include "inputs/relax.h"
#include "inputs/rows_query.h"

/* Counts bound the work, so that answers do not depend on the machine until queries get slow. */
enum { WINDOW = 2000, CANDIDATES = 4, TRIES = 12, VARIANTS = 8, PAGE = 100, PREFIX = 2 };

/* How candidates are picked from a relaxed query, cheapest first. */
typedef enum {
    PICK_GROUP,     /* values whose rows are as many as wanted, among the first rows */
    PICK_ROW,       /* the first rows' own values */
    PICK_EDGE,      /* the rows that the tightest bound lets through */
    PICK_ANY_GROUP, /* as the first, among all rows */
    PICKS,
} Pick;

typedef struct {
    SqlValue *values, *edges;
    const char **literals; /* NULL while unknown */
} Draft;

typedef struct {
    Aux *aux;
    const AuxGoal *goal;
    const SqlStatement *sought; /* the query, with the row condition as one of its own */
    const SqlStatement *test;   /* yields a row if the goal is met */
    const DbResolved *resolved;
    GPtrArray *queries;
    size_t count;
    GPtrArray *answers;
    GHashTable *tried;
    Pick pick;
    size_t variant, arms, tries_left;
    size_t bound, bounds; /* which of a query's bounds PICK_EDGE tightens, and how many there are */
    int64_t deadline;
} Search;

static bool is_over(const Search *search)
{
    return search->aux->failure || g_get_monotonic_time() > search->deadline ||
           search->answers->len >= MAX(search->goal->wanted, 1);
}

static Draft copy_draft(const Search *search, Draft draft)
{
    Arena *arena = search->aux->arena;
    return (Draft){arena_copy(arena, draft.values, search->count * sizeof(SqlValue)),
                   arena_copy(arena, draft.edges, search->count * sizeof(SqlValue)),
                   arena_copy(arena, draft.literals, search->count * sizeof(char *))};
}

static void set_value(const Search *search, Draft draft, size_t parameter, SqlValue value)
{
    draft.values[parameter] = value;
    draft.literals[parameter] = ask_literal(search->aux, &value);
}

static const DbField *field_of(const Search *search, size_t parameter)
{
    static const DbField unknown = {0};
    return parameter < search->resolved->parameters->count ? &search->resolved->parameter_fields[parameter]
                                                           : &unknown;
}

static void confirm(Search *search, Draft draft)
{
    const char *sql = ask_bind(search->aux, search->test, draft.values);
    if (search->answers->len >= MAX(search->goal->wanted, 1) || !g_hash_table_add(search->tried, (void *)sql))
        return;
    AuxAnswer answer = {draft.values, draft.edges};
    if (ask(search->aux, "%s", sql)->len)
        g_ptr_array_add(search->answers, arena_copy(search->aux->arena, &answer, sizeof answer));
    else if (search->tries_left)
        search->tries_left--;
}

/* Gives a value to each parameter that no row decided: one that its column holds (direction 0), or not. */
static Draft complete(const Search *search, Draft draft, int direction)
{
    draft = copy_draft(search, draft);
    for (size_t i = 0; i < search->count; i++) {
        const DbField *field = field_of(search, i);
        if (!draft.literals[i])
            set_value(search, draft, i,
                      direction             ? value_beyond(search->aux, field, direction)
                      : search->goal->start ? search->goal->start[i]
                                            : value_held(search->aux, field, i));
    }
    return draft;
}

static bool counts_rows(const AuxGoal *goal)
{
    return goal->min_rows > 1 || goal->max_rows != AUX_ANY || goal->total_condition;
}

static const char *group_query(const Search *search, const Relaxed *relaxed, bool is_whole)
{
    const AuxGoal *goal = search->goal;
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) groups = g_string_new(NULL);
    FOR_EACH(const Origin, origin, relaxed->origins) {
        const char *widener = origin_widener(origin);
        const char *column =
            origin->is_pattern && goal->min_rows > 1
                ? arena_printf(search->aux->arena, "substr(p%u, 1, %d)", origin_at + 1, PREFIX)
                : arena_printf(search->aux->arena, "p%u", origin_at + 1);
        append_part(columns, ", ", "%s(%s)", widener ? widener : "", column);
        if (!widener)
            append_part(groups, ", ", "%s", column);
    }
    g_string_append_printf(columns, " FROM (%s", relaxed->select);
    if (search->pick == PICK_GROUP)
        g_string_append_printf(columns, " LIMIT %" G_GINT64_FORMAT, WINDOW + 2 * goal->min_rows);
    g_string_append_printf(columns, ") AS found%s%s HAVING count(*) >= %" G_GINT64_FORMAT,
                           groups->len ? " GROUP BY " : "", groups->str,
                           is_whole ? MAX(goal->min_rows, 1) : 1);
    if (is_whole && goal->max_rows != AUX_ANY)
        g_string_append_printf(columns, " AND count(*) <= %" G_GINT64_FORMAT, goal->max_rows);
    if (is_whole && goal->total_condition) {
        const char *totals = arena_printf(search->aux->arena, "SELECT %s", goal->total_condition);
        const SqlStatement *parsed =
            sql_parse_statement(search->aux->schema->dialect, totals, search->aux->arena, NULL);
        if (parsed &&
            (goal->start || !sql_parameters(search->aux->schema->dialect, parsed, search->aux->arena)->count))
            g_string_append_printf(columns, " AND (%s)",
                                   ask_bind(search->aux, parsed, goal->start) + strlen("SELECT"));
    }
    return arena_printf(search->aux->arena, "SELECT %s", columns->str);
}

/* The group of the rows that come first from the tight end of a bound. NULL if there is no bound. */
static const char *edge_query(const Search *search, const Relaxed *relaxed)
{
    size_t skipped = 0;
    FOR_EACH(const Origin, origin, relaxed->origins) {
        const char *widener = origin_widener(origin);
        if (!widener || skipped++ < search->bound)
            continue;
        Relaxed nearest = *relaxed;
        nearest.select = arena_printf(
            search->aux->arena, "%s ORDER BY %u%s LIMIT %" G_GINT64_FORMAT, relaxed->select, origin_at + 1,
            g_str_equal(widener, "min") ? " DESC" : "", MAX(search->goal->min_rows, 1));
        return group_query(search, &nearest, false);
    }
    return NULL;
}

static const GPtrArray *candidates(const Search *search, const Relaxed *relaxed, bool is_whole)
{
    const char *query = search->pick == PICK_EDGE  ? edge_query(search, relaxed)
                        : search->pick == PICK_ROW ? NULL
                                                   : group_query(search, relaxed, is_whole);
    if (!query)
        query = arena_printf(search->aux->arena, "SELECT DISTINCT * FROM (%s LIMIT %d) AS found",
                             relaxed->select, WINDOW);
    return ask(search->aux, "%s%s LIMIT %zu", relaxed->with, query, CANDIDATES + search->goal->wanted);
}

static Draft take_candidate(const Search *search, Draft draft, const Relaxed *relaxed, const SqlValue *row)
{
    Arena *arena = search->aux->arena;
    draft = copy_draft(search, draft);
    FOR_EACH(const Origin, origin, relaxed->origins) {
        size_t parameter = (size_t)origin->parameter;
        SqlValue value = row[origin_at];
        if (value.kind == SQL_NULL && !origin->takes_null) {
            set_value(search, draft, parameter, value_held(search->aux, field_of(search, parameter), 0));
            continue;
        }
        if (origin_widener(origin))
            draft.edges[parameter] = value;
        if (origin->op == SQL_OP_LT || origin->op == SQL_OP_GT || origin->op == SQL_OP_NE) {
            int direction = origin->op == SQL_OP_GT ? -1 : 1;
            SqlValue next = value_next(field_of(search, parameter)->type, value, direction, arena);
            value = next.kind != SQL_NULL
                        ? next
                        : value_next(field_of(search, parameter)->type, value, -direction, arena);
        }
        if (origin->is_pattern && value.kind == SQL_TEXT && search->goal->min_rows > 1)
            value = sql_text(arena_printf(arena, "%.*s%%", (int)value.length, value.bytes));
        set_value(search, draft, parameter, value);
    }
    return draft;
}

/* Decides the parameters of the queries from `step` on. A query that yields nothing leaves its own open. */
static void descend(Search *search, Draft draft, guint step)
{
    if (step == search->queries->len) {
        /* The arms of an OR that were not chosen should match nothing. */
        static const int directions[2][3] = {{0, 1, -1}, {1, -1, 0}};
        guint found = search->answers->len;
        for (size_t i = 0; i < 3 && (search->answers->len == found || search->goal->varies_open); i++)
            confirm(search, complete(search, draft, directions[search->arms > 1][i]));
        return;
    }
    const SqlSelect *select = search->sought->select;
    const SqlQuery *query = search->queries->pdata[step];
    bool is_whole = query >= select->queries && query < select->queries + select->query_count;
    RelaxSpec spec = {search->sought,
                      search->resolved,
                      query,
                      draft.literals,
                      search->variant,
                      .with_having = search->pick == PICK_ANY_GROUP,
                      .with_results = query == select->queries && search->goal->total_condition};
    Relaxed relaxed = relax(search->aux, &spec);
    search->arms = MAX(search->arms, relaxed.arms);
    if (!relaxed.origins->len) {
        descend(search, draft, step + 1);
        return;
    }
    size_t bounds = 0;
    FOR_EACH(const Origin, origin, relaxed.origins)
        bounds += origin_widener(origin) != NULL;
    search->bounds = MAX(search->bounds, bounds);
    if (is_whole && query->set_op == SQL_SET_UNION) /* the queries before it may give enough rows */
        descend(search, draft, step + 1);
    if (is_over(search))
        return;
    const GPtrArray *rows = candidates(search, &relaxed, is_whole);
    if (!rows->len && search->pick == PICK_ROW)
        descend(search, draft, step + 1);
    FOR_EACH(const SqlValue, row, rows)
        if (search->tries_left && !is_over(search))
            descend(search, take_candidate(search, draft, &relaxed, row), step);
}

static void find_rows(Search *search, Draft draft)
{
    bool counts = counts_rows(search->goal);
    for (Pick pick = 0; pick < (search->goal->quick ? PICK_ANY_GROUP : PICKS); pick++) {
        bool is_needed = counts || pick == PICK_ROW || pick == PICK_ANY_GROUP;
        search->pick = pick;
        for (size_t variant = 0; is_needed && !is_over(search); variant++) {
            search->variant = variant;
            search->bound = 0;
            do {
                search->tries_left = TRIES;
                descend(search, draft, 0);
            } while (pick == PICK_EDGE && ++search->bound < search->bounds && !is_over(search));
            is_needed = search->arms > 1 && variant + 1 < MAX(search->arms, pick == PICK_ROW ? VARIANTS : 0);
        }
    }
}

/* Near misses come first: one parameter changes, and the others stay as they were. */
static void find_no_rows(Search *search, Draft draft)
{
    Draft usual = complete(search, draft, 0);
    for (size_t i = 0; i < search->count; i++) {
        for (int direction = 1; direction >= -1 && !draft.literals[i] && !is_over(search); direction -= 2) {
            Draft missed = copy_draft(search, usual);
            set_value(search, missed, i, value_beyond(search->aux, field_of(search, i), direction));
            confirm(search, missed);
        }
    }
    confirm(search, usual);
    for (int direction = 1; direction >= -1 && !is_over(search); direction -= 2)
        confirm(search, complete(search, draft, direction));
}

static Draft first_draft(const Search *search)
{
    Arena *arena = search->aux->arena;
    const AuxGoal *goal = search->goal;
    Draft draft = {arena_new(arena, SqlValue, search->count), arena_new(arena, SqlValue, search->count),
                   arena_new(arena, const char *, search->count)};
    const SqlLimit *limit = &search->sought->select->limit;
    int page = limit->count ? sql_parameter_index(search->resolved->parameters, limit->count) : -1;
    int offset = limit->offset ? sql_parameter_index(search->resolved->parameters, limit->offset) : -1;
    if (page >= 0)
        set_value(search, draft, (size_t)page, sql_int(MAX(PAGE, goal->min_rows)));
    if (offset >= 0)
        set_value(search, draft, (size_t)offset, sql_int(0));
    for (size_t i = 0; goal->fixed && i < goal->count; i++)
        if (goal->fixed[i])
            set_value(search, draft, i, goal->start[i]);
    return draft;
}

/* The statement with the row condition in its WHERE or HAVING, and there in terms of its own expressions. */
static const char *with_condition(Aux *aux, const SqlStatement *statement, const DbResolved *resolved,
                                  const char *condition)
{
    const SqlQuery *query = statement->select->queries;
    SqlRewrite *rewrite = sql_rewrite_new(aux->schema->dialect, statement, aux->arena);
    if (!condition || !query->results.count)
        return sql_rewrite_statement(rewrite);
    g_autoptr(GString) out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(aux->schema->dialect, condition, strlen(condition));
    const char *at = condition;
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        g_autofree char *word = g_strndup(token.start, token.length);
        uint64_t column = 0;
        if (*word != 'c' ||
            !g_ascii_string_to_unsigned(word + 1, 10, 1, resolved->results->len, &column, NULL))
            continue;
        g_string_append_len(out, at, token.start - at);
        g_string_append(out, result_text(aux, rewrite, resolved->results->pdata[column - 1]));
        at = token.start + token.length;
    }
    bool grouped = query_is_grouped(query);
    const SqlClause *clause = grouped ? &query->having : &query->where;
    sql_rewrite_replace(rewrite, clause->span,
                        arena_printf(aux->arena, "%s %s AND (%s%s)", grouped ? "HAVING" : "WHERE",
                                     clause->expr ? sql_rewrite_operand(rewrite, clause->expr) : "1 = 1",
                                     out->str, at));
    return sql_rewrite_statement(rewrite);
}

/* Without conditions it reads no more rows than it needs to count. */
static const char *test_text(const Aux *aux, const AuxGoal *goal, const char *select,
                             const DbResolved *resolved)
{
    g_autoptr(GString) out = g_string_new(result_table(aux, select, resolved));
    g_string_append(out, " SELECT 1 FROM (SELECT count(*) AS n");
    if (goal->row_condition)
        g_string_append_printf(out, ", max(CASE WHEN %s THEN 1 ELSE 0 END) AS met", goal->row_condition);
    if (goal->total_condition)
        g_string_append_printf(out, ", CASE WHEN %s THEN 1 ELSE 0 END AS sums", goal->total_condition);
    if (goal->row_condition || goal->total_condition)
        g_string_append(out, " FROM dbassay_result");
    else
        g_string_append_printf(
            out, " FROM (SELECT 1 AS one FROM dbassay_result LIMIT %" G_GINT64_FORMAT ") AS few",
            MAX(goal->min_rows, goal->max_rows + 1));
    g_string_append_printf(out, ") AS totals WHERE n >= %" G_GINT64_FORMAT "%s%s", goal->min_rows,
                           goal->row_condition ? " AND met = 1" : "",
                           goal->total_condition ? " AND sums = 1" : "");
    if (goal->max_rows != AUX_ANY)
        g_string_append_printf(out, " AND n <= %" G_GINT64_FORMAT, goal->max_rows);
    return arena_strdup(aux->arena, out->str);
}

GPtrArray *aux_find(Aux *aux, const AuxGoal *goal, GError **error)
{
    Arena *arena = aux->arena;
    SqlDialect dialect = aux->schema->dialect;
    const SqlStatement *given = sql_parse_statement(dialect, goal->sql, arena, error);
    const char *text = given ? rows_query(aux, given, "1", NULL) : NULL;
    const SqlStatement *select = given ? sql_parse_statement(dialect, text, arena, error) : NULL;
    if (!select)
        return NULL;
    const DbResolved *resolved = db_resolve(aux->schema, select, arena);
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    Search search = {aux, goal, .answers = arena_list(arena), .tried = tried, .count = goal->count};
    search.sought = sql_parse_statement(dialect, with_condition(aux, select, resolved, goal->row_condition),
                                        arena, error);
    search.test = search.sought
                      ? sql_parse_statement(dialect, test_text(aux, goal, text, resolved), arena, error)
                      : NULL;
    if (!search.test)
        return NULL;
    size_t used = sql_parameters(dialect, search.test, arena)->count;
    if (used > goal->count) {
        error_set(error, ERROR_INPUT, "it has %zu parameters, and %zu were declared", used, goal->count);
        return NULL;
    }
    search.resolved = db_resolve(aux->schema, search.sought, arena);
    search.queries = relax_order(search.sought, arena);
    search.deadline = g_get_monotonic_time() + (int64_t)(ask_seconds(aux) * G_TIME_SPAN_SECOND);
    Draft draft = first_draft(&search);
    if (goal->max_rows != 0)
        find_rows(&search, draft);
    if (goal->min_rows == 0 && !goal->row_condition && !is_over(&search))
        find_no_rows(&search, draft);
    return error_pass(error, g_steal_pointer(&aux->failure)) ? search.answers : NULL;
}
