/* The search: solve, add the rows, ask the engine, and try again if it disagrees. */
#include "cover/model.h"

#include "db/call.h"
#include "db/trigger_reach.h"
#include "generate/survey.h"
#include "sql/format.h"

enum {
    ATTEMPTS = 8,
    CASUAL_ATTEMPTS = 2,
    MOST_SETBACKS = 3,
    WIDEST = 130,           /* rows in a group */
    MODELS_A_CONTEXT = 200, /* Z3 keeps all formulas until their context goes */
    SOLVER_EFFORT = 300000, /* in Z3's units, which unlike time are the same on every run */
    SIMPLEX = 2,            /* faster than the default on formulas this small, and it heeds that limit */
    STORED_ROWS = 40,
    TESTS_A_QUERY = 50,
    QUERY_SECONDS = 60,
};

Cover *cover_new(Db *db, DbSchema *schema, const Settings *settings)
{
    Cover *cover = g_new(Cover, 1);
    *cover = (Cover){.db = db,
                     .schema = schema,
                     .settings = settings,
                     .drawers = g_hash_table_new(NULL, NULL),
                     .domains = g_hash_table_new(NULL, NULL)};
    cover->kept = arena_list(&cover->arena);
    cover->closed = arena_new(&cover->arena, bool, schema->tables->len);
    cover->missed = arena_new(&cover->arena, bool, schema->tables->len);
    /* A refuted row could not be taken back from a table without rollback. */
    FOR_EACH(const DbTable, table, schema->tables)
        cover->closed[table_at] = table->lacks_rollback || table->unfillable;
    return cover;
}

static void close_solver(Cover *cover)
{
    if (cover->z3)
        Z3_solver_dec_ref(cover->z3, cover->solver);
    g_clear_pointer(&cover->z3, Z3_del_context);
}

static void open_solver(Cover *cover, int width)
{
    if (++cover->models % MODELS_A_CONTEXT == 0)
        close_solver(cover);
    if (!cover->z3) {
        Z3_config config = Z3_mk_config();
        cover->z3 = Z3_mk_context(config);
        Z3_del_config(config);
        Z3_set_error_handler(cover->z3, NULL);
        cover->solver = Z3_mk_simple_solver(cover->z3);
        Z3_solver_inc_ref(cover->z3, cover->solver);
        cover->effort = 0;
    }
    unsigned effort = SOLVER_EFFORT * (unsigned)(1 + width / 10 * (width / 10));
    if (effort == cover->effort)
        return;
    cover->effort = effort;
    Z3_context z3 = cover->z3;
    Z3_params params = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, params);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "rlimit"), effort);
    Z3_params_set_uint(z3, params, Z3_mk_string_symbol(z3, "arith.solver"), SIMPLEX);
    Z3_params_set_bool(z3, params, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, cover->solver, params);
    Z3_params_dec_ref(z3, params);
}

void cover_free(Cover *cover)
{
    if (!cover)
        return;
    close_solver(cover);
    g_clear_pointer(&cover->run, run_free);
    g_hash_table_unref(cover->drawers);
    g_hash_table_unref(cover->domains);
    arena_clear(&cover->arena);
    g_free(cover);
}

bool cover_settle(Cover *cover, const char *savepoint, bool keeps, GError *failure, GError **error)
{
    g_autofree char *sql =
        keeps ? g_strdup_printf("RELEASE SAVEPOINT %s", savepoint)
              : g_strdup_printf("ROLLBACK TO SAVEPOINT %s; RELEASE SAVEPOINT %s", savepoint, savepoint);
    if (!error_is(failure, ERROR_FAILURE) && !error_is(failure, ERROR_TIMEOUT) &&
        !db_execute(cover->db, sql, error)) {
        g_clear_error(&failure);
        if (error) /* we no longer know what the transaction holds */
            (*error)->code = ERROR_FAILURE;
        return false;
    }
    return error_pass(error, failure);
}

/* Whether it names a view, or calls anything but the commonest functions. */
static bool may_write(const Cover *cover, const char *sql, Arena *arena)
{
    SqlDialect dialect = cover->schema->dialect;
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        if (token.kind != SQL_TOKEN_WORD && token.kind != SQL_TOKEN_NAME)
            continue;
        if (sql_token_is(sql_peek(&lexer), "(")
                ? !sql_token_in(
                      token,
                      "select from join on using where having and or not in exists any all as when then else "
                      "cast count sum avg min max coalesce lower upper length extract")
                : db_find_source(cover->schema->views, sql_token_text(dialect, token, arena)) != NULL)
            return true;
    }
    return false;
}

/* What the user's functions write is undone. */
static GPtrArray *query_and_undo(Cover *cover, const char *sql, Arena *arena, GError **error)
{
    DbKeptRows answer = {arena_list(arena), arena};
    GError *failure = NULL;
    if (!may_write(cover, sql, arena))
        return db_call(cover->db, sql, QUERY_SECONDS, db_keep_row, &answer, error) ? answer.rows : NULL;
    if (!db_execute(cover->db, "SAVEPOINT dbassay_question", error))
        return NULL;
    db_call(cover->db, sql, QUERY_SECONDS, db_keep_row, &answer, &failure);
    return cover_settle(cover, "dbassay_question", false, failure, error) ? answer.rows : NULL;
}

/* Keeps any failure but a refusal. */
static void note_failure(Search *search, GError *failure)
{
    if (failure && !search->failure && !error_is(failure, ERROR_REJECTED) &&
        !error_is(failure, ERROR_INPUT) && !error_is(failure, ERROR_UNFILLED))
        search->failure = g_steal_pointer(&failure);
    g_clear_error(&failure);
}

const GPtrArray *search_ask(Search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    void *rows = NULL;
    if (search->failure || g_hash_table_lookup_extended(search->answers, sql, NULL, &rows))
        return rows;
    GError *failure = NULL;
    rows = query_and_undo(search->cover, sql, &search->arena, &failure);
    note_failure(search, failure);
    g_hash_table_insert(search->answers, arena_strdup(&search->arena, sql), rows);
    return rows;
}

guint search_load_rows(Search *search, const DbTable *table, const char *where)
{
    GPtrArray **stored = &search->stored[table->index];
    if (!*stored) {
        *stored = arena_list(&search->arena);
        if (*where) /* a key that was hit once is likely to be hit again */
            search_load_rows(search, table, "");
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++)
        sql_append_name(g_string_append(names, i ? ", " : ""), search->cover->schema->dialect,
                        table->columns[i].name);
    const GPtrArray *rows =
        search_ask(search, "SELECT %s FROM %s%s LIMIT %d", names->str, table->sql_rows, where, STORED_ROWS);
    guint before = (*stored)->len;
    for (guint i = 0; rows && i < rows->len; i++)
        if (!g_ptr_array_find(*stored, rows->pdata[i], NULL))
            g_ptr_array_add(*stored, rows->pdata[i]);
    return (*stored)->len - before;
}

bool cover_test(Cover *cover, const char *const *selects, size_t count, bool *covered, GError **error)
{
    g_auto(Arena) arena = {0};
    for (size_t start = 0; start < count; start += TESTS_A_QUERY) {
        size_t end = MIN(start + TESTS_A_QUERY, count);
        g_autoptr(GString) sql = g_string_new("SELECT 0");
        for (size_t i = start; i < end; i++)
            g_string_append_printf(sql, ", CASE WHEN EXISTS (%s) THEN 1 ELSE 0 END", selects[i]);
        const GPtrArray *rows = query_and_undo(cover, sql->str, &arena, error);
        if (!rows)
            return false;
        for (size_t i = start; i < end; i++)
            covered[i] = rows->len && ((const SqlValue *)rows->pdata[0])[1 + i - start].integer;
    }
    return true;
}

/* The statement with its views spelled out as subqueries, and without its semicolon. */
static const char *without_views(const Cover *cover, const char *text, Arena *arena, GError **error)
{
    enum { DEEPEST_VIEWS = 5 };
    for (int depth = 0;; depth++) {
        const SqlStatement *statement = sql_parse_statement(cover->schema->dialect, text, arena, error);
        if (!statement)
            return NULL;
        if (statement->kind != SQL_STATEMENT_SELECT) {
            error_set(error, ERROR_INPUT, "only a SELECT can be made to return a row");
            return NULL;
        }
        SqlRewrite *rewrite = sql_rewrite_new(cover->schema->dialect, statement, arena);
        bool has_views = false;
        FOR_EACH(const DbSource, source, db_resolve(cover->schema, statement, arena)->sources) {
            const SqlSource *syntax = source->syntax;
            const char *view = syntax->name && !source->table && !source->common && !source->opaque
                                   ? db_find_source(cover->schema->views, syntax->name)
                                   : NULL;
            const SqlStatement *parsed =
                view ? sql_parse_statement(cover->schema->dialect, view, arena, NULL) : NULL;
            if (!parsed || depth == DEEPEST_VIEWS)
                continue;
            g_autoptr(GString) spelled = g_string_new(NULL);
            g_string_printf(spelled, "(%.*s) ", (int)parsed->span.length, parsed->span.start);
            sql_append_name(spelled, cover->schema->dialect, source->name);
            sql_rewrite_replace(rewrite, syntax->span, spelled->str);
            has_views = true;
        }
        text = sql_rewrite_statement(rewrite);
        if (!has_views)
            return text;
    }
}

typedef struct {
    const Subject *subject;
    bool counts;
    int64_t largest;
} Counting;

static bool find_count(const SqlExpr *expr, void *data)
{
    Counting *counting = data;
    const SqlExpr *meant =
        expr->kind == SQL_EXPR_COLUMN ? subject_field(counting->subject, expr)->expr : NULL;
    if (meant && meant->start < expr->start)
        sql_expr_walk(meant, find_count, counting);
    counting->counts |= sql_is_call(expr, "count row_number rank dense_rank") ||
                        (sql_is_call(expr, "sum") && expr->arg_count && expr->args[0]->kind == SQL_EXPR_CASE);
    if (expr->value.kind == SQL_INT && expr->value.integer < WIDEST)
        counting->largest = MAX(counting->largest, expr->value.integer);
    if (expr->select && expr->select->queries->results.count)
        sql_expr_walk(expr->select->queries->results.items->expr, find_count, counting);
    return !expr->select && !db_is_aggregate(expr);
}

/* The largest number that a count is compared with. */
static bool find_width(const SqlExpr *expr, void *data)
{
    Counting *widest = data, own = {widest->subject, false, 0};
    if (expr->kind == SQL_EXPR_COMPARE || expr->kind == SQL_EXPR_BETWEEN || expr->kind == SQL_EXPR_IN)
        sql_expr_walk(expr, find_count, &own);
    if (own.counts)
        widest->largest = MAX(widest->largest, own.largest);
    return true;
}

/* The rows to add; NULL if groups of this width allow none. `*is_stale`: it must be asked again. */
static GArray *propose(Search *search, Subject *subject, int width, bool *is_stale)
{
    Cover *cover = search->cover;
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) wishes = f_wishes_new();
    open_solver(cover, width);
    Model model = {.search = search,
                   .subject = subject,
                   .z3 = cover->z3,
                   .arena = &arena,
                   .width = width,
                   .rows = arena_new(&arena, GPtrArray *, cover->schema->tables->len),
                   .fresh_keys = arena_new(&arena, int, cover->schema->tables->len),
                   .texts = arena_list(&arena),
                   .samples = arena_list(&arena),
                   .closures = arena_list(&arena),
                   .wishes = wishes};
    Z3_solver_push(cover->z3, cover->solver);
    Z3_ast any = f_bool(&model, false);
    const GPtrArray *outputs = encode_select(&model, NULL, subject->statement->select, true);
    FOR_EACH(const Scope, output, outputs)
        any = f_or(&model, any, output->active);
    f_require(&model, NULL, any);
    encode_closures(&model);
    rows_finish(&model);
    Z3_model solution = f_solve(&model);
    GArray *given = solution ? g_array_new(FALSE, FALSE, sizeof(GivenRow)) : NULL;
    *is_stale = solution && !solution_rows(&model, solution, given);
    if (solution)
        Z3_model_dec_ref(cover->z3, solution);
    Z3_solver_pop(cover->z3, cover->solver, 1);
    return given;
}

static bool touches_closed_table(Cover *cover, const Recording *rows)
{
    g_autofree uint64_t *counts = g_new0(uint64_t, cover->schema->tables->len);
    recording_count(rows, counts);
    bool touches = false;
    for (guint i = 0; i < cover->schema->tables->len; i++)
        if (counts[i] && cover->closed[i])
            touches = cover->missed[i] = true;
    return touches;
}

static bool is_proven(Search *search, const char *proof, GError **error)
{
    Cover *cover = search->cover;
    g_autoptr(GPtrArray) selects = g_ptr_array_copy(cover->kept, NULL, NULL);
    g_ptr_array_insert(selects, 0, (void *)proof);
    g_autofree bool *covered = g_new0(bool, selects->len);
    if (!cover_test(cover, (const char *const *)selects->pdata, selects->len, covered, error) || !covered[0])
        return false;
    bool breaks = memchr(covered, false, selects->len);
    search->isolates |= breaks;
    search->spoilers += breaks;
    cover->spoilers += breaks;
    return !breaks;
}

/* Adds the rows, and keeps them if the engine agrees. */
static bool try_rows(Search *search, const GArray *given, const char *proof, GString *script)
{
    Cover *cover = search->cover;
    g_autoptr(Recording) statements = recording_new();
    g_autoptr(Recording) tables = recording_new();
    g_autoptr(DbLoad) text = script ? db_load_to_text(cover->schema->dialect, script) : NULL;
    Settings settings = *cover->settings;
    settings.seed += (uint64_t)search->attempt;
    GError *failure = NULL;
    if (search->failure || !db_execute(cover->db, "SAVEPOINT dbassay_cover", &search->failure))
        return false;
    GivenCopies copies = {recording_load(statements), recording_load(tables), cover->rehearsal};
    bool holds = generate_given_with(cover->db, cover->schema, &settings,
                                     (const GivenRow *)(void *)given->data, given->len, copies, &failure) &&
                 !touches_closed_table(cover, statements) && is_proven(search, proof, &failure);
    GError *trouble = NULL;
    bool is_kept = cover_settle(cover, "dbassay_cover", holds, failure, &trouble) && holds;
    note_failure(search, trouble);
    if (!is_kept || (text && !recording_replay(statements, text, &search->failure)))
        return false;
    if (cover->history) {
        Addition addition = {
            arena_own(&cover->arena, g_steal_pointer(&statements), (GDestroyNotify)recording_free),
            arena_own(&cover->arena, g_steal_pointer(&tables), (GDestroyNotify)recording_free)};
        g_ptr_array_add(cover->history, arena_copy(&cover->arena, &addition, sizeof addition));
    }
    return true;
}

static bool search_rows(Search *search, Subject *subject, const char *proof, int attempts, GString *script)
{
    Counting counting = {subject, false, 1};
    sql_statement_walk(subject->statement, find_width, &counting);
    int width = (int)counting.largest + 1, widest = MAX(width + 2, 20);
    bool has_groups = false;
    FOR_EACH(const Block, block, subject->blocks)
        has_groups |= block->aggregated;
    for (int rounds = 0; search->attempt < attempts && rounds < 3 * attempts &&
                         search->spoilers + search->doubts < MOST_SETBACKS && !search->failure;
         rounds++) {
        bool is_stale;
        g_autoptr(GArray) given = propose(search, subject, width, &is_stale);
        if (is_stale)
            continue;
        if (given && given->len && try_rows(search, given, proof, script))
            return true;
        if (!given && search->attempt && (!has_groups || width == widest) && !search->isolates)
            break;
        if (given) {
            g_ptr_array_extend(search->refuted, search->proposed, NULL, NULL);
        } else {
            width = search->isolates ? width : MIN(width * 5 / 2, widest);
            search->isolates = false;
        }
        search->attempt++;
    }
    return false;
}

bool cover_survey(Cover *cover, GError **error)
{
    if (cover->run)
        return true;
    g_autoptr(Run) run = run_open(cover->settings, cover->db, cover->schema, error);
    if (!run)
        return false;
    run->sparing = true;
    FOR_EACH(Fill, fill, run->fills) {
        fill->chosen = true;
        fill->goal = 0;
    }
    cover->run = survey(run, error) ? g_steal_pointer(&run) : NULL;
    return cover->run != NULL;
}

/* Closed tables offer the rows that they hold. */
static void load_closed_tables(Search *search, const Subject *subject)
{
    Cover *cover = search->cover;
    FOR_EACH(const DbTableUse, use, subject->resolved->reads) {
        if (cover->closed[use->table->index])
            search_load_rows(search, use->table, "");
        FOR_EACH(const DbForeignKey, key, use->table->foreign_keys)
            if (key->parent && cover->closed[key->parent->index])
                search_load_rows(search, key->parent, "");
    }
}

CoverOutcome cover_search(Cover *cover, const char *select, const char *proof, bool is_casual,
                          GString *script, GError **error)
{
    Search search = {.cover = cover};
    search.answers = arena_name_map(&search.arena);
    search.drawers = arena_name_map(&search.arena);
    search.stored = arena_new(&search.arena, GPtrArray *, cover->schema->tables->len);
    search.refuted = arena_list(&search.arena);
    search.proposed = arena_list(&search.arena);
    Subject subject;
    subject_init(&subject, cover->schema->dialect, select);
    const char *text = cover_survey(cover, &search.failure)
                           ? without_views(cover, select, &search.arena, &search.failure)
                           : NULL;
    bool found = text && subject_parse(&subject, cover->schema, text, &search.failure);
    if (found) {
        load_closed_tables(&search, &subject);
        found = search_rows(&search, &subject, proof, is_casual ? CASUAL_ATTEMPTS : ATTEMPTS, script);
        FOR_EACH(const DbTableUse, use, subject.resolved->reads)
            cover->missed[use->table->index] |= !found && cover->closed[use->table->index];
    }
    arena_clear(&search.arena);
    arena_clear(&subject.arena);
    return !error_pass(error, search.failure) ? COVER_FAILED : found ? COVER_ADDED : COVER_NOT_FOUND;
}

CoverOutcome cover_select(Cover *cover, const char *select, GString *script, GError **error)
{
    g_auto(Arena) arena = {0};
    const SqlStatement *statement = sql_parse_statement(cover->schema->dialect, select, &arena, error);
    const char *bare =
        statement ? arena_strndup(&arena, statement->span.start, statement->span.length) : NULL;
    bool covered;
    if (!bare || !cover_test(cover, &bare, 1, &covered, error))
        return COVER_FAILED;
    return covered ? COVER_ALREADY : cover_search(cover, bare, bare, false, script, error);
}
