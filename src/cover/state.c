#include "cover/goals.h"

#include "generate/replace.h"
#include "generate/site.h"
#include "sql/lexer.h"

enum { REPAIR_ROUNDS = 3, MOST_KEPT = 300 };

static bool check_options(const Settings *settings, GError **error)
{
    static const char *const rivals[] = {"--rows=", "--heuristics=", "--shard=", "--no-triggers="};
    FOR_EACH(const char, typed, settings->typed_options)
        for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
            if (g_str_has_prefix(typed, rivals[i]))
                return error_set(
                    error, ERROR_INPUT,
                    "--cover makes only the rows that rules need, so it takes no %.*s; fill the database "
                    "first, then use --cover with --append",
                    (int)strlen(rivals[i]) - 1, rivals[i]);
    return true;
}

static void mark_with_parents(const DbTable *table, bool *marked)
{
    if (!table || marked[table->index])
        return;
    marked[table->index] = true;
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        mark_with_parents(key->parent, marked);
}

/* Why `generate` would add no rows to it, or NULL. */
static const char *reason_to_close(const Fill *fill, const bool *chosen)
{
    if (fill->table->unfillable)
        return fill->table->unfillable;
    if (fill->table->lacks_rollback)
        return "it cannot roll back, so rows cannot be tried in it";
    if (fill->keep || fill->skip || fill->table->bookkeeping || !chosen[fill->table->index])
        return fill->keep ? "kept" : fill->skip ? "skipped" : "not chosen";
    return fill->initial > 0 && !fill->run->settings->append ? "holds rows; --append adds more" : NULL;
}

static void close_tables(const Run *run, Cover *cover)
{
    g_autofree bool *chosen = g_new0(bool, run->fills->len + 1);
    FOR_EACH(const Fill, fill, run->fills)
        if (fill->chosen)
            mark_with_parents(fill->table, chosen);
    FOR_EACH(Fill, fill, run->fills) {
        fill->reason = reason_to_close(fill, chosen);
        cover->closed[fill_at] = fill->reason != NULL;
    }
}

/* Whether further rows could make it return none. */
static bool is_fragile(SqlDialect dialect, const char *query)
{
    SqlLexer lexer = sql_lexer(dialect, query, strlen(query));
    sql_lex(&lexer);
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer))
        if (sql_token_in(token, "select having left right full"))
            return true;
    return false;
}

static bool needs_keeping(const Cover *cover, const Goal *goal)
{
    return goal->goal.covered && is_fragile(cover->schema->dialect, goal->goal.query);
}

static void keep(Cover *cover, const Goal *goal)
{
    if (!g_ptr_array_find_with_equal_func(cover->kept, goal->goal.query, g_str_equal, NULL))
        g_ptr_array_add(cover->kept, (void *)goal->goal.query);
}

/* Each try for `goal` runs all kept queries. So of many, only those are kept that its rows most likely spoil.
 */
static void keep_nearest(Cover *cover, const GPtrArray *held, const Goal *goal)
{
    enum { SAME_STATEMENT, SAME_TABLE, ANY };
    g_ptr_array_set_size(cover->kept, 0);
    for (int reach = held->len > MOST_KEPT ? SAME_STATEMENT : ANY; reach <= ANY; reach++)
        FOR_EACH(const Goal, other, held)
            if (cover->kept->len < MOST_KEPT &&
                (reach == SAME_STATEMENT ? other->goal.statement == goal->goal.statement
                                         : reach == ANY || other->table == goal->table))
                keep(cover, other);
}

/* The engine may refuse one rule alone, as on a division by zero. That one stays uncovered. */
static bool unless_refused(GError *failure, const Goal *goal, GError **error)
{
    if (failure && !error_is(failure, ERROR_REJECTED) && !error_is(failure, ERROR_INPUT)) {
        g_propagate_prefixed_error(error, failure, "%s: ", goal->goal.statement);
        return false;
    }
    g_clear_error(&failure);
    return true;
}

/* Rows that spoil kept rules are worth having if further rows cover those again. */
static CoverOutcome add_and_repair(Cover *cover, const char *query, GError **error)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_copy(cover->kept, NULL, NULL);
    g_autofree bool *covered = g_new(bool, kept->len);
    guint additions = cover->history->len;
    if (!db_execute(cover->db, "SAVEPOINT dbassay_repair", error))
        return COVER_FAILED;
    g_ptr_array_set_size(cover->kept, 0);
    g_autoptr(GError) failure = NULL;
    CoverOutcome outcome = cover_select(cover, query, NULL, &failure);
    if (outcome == COVER_ADDED &&
        !cover_test(cover, (const char *const *)kept->pdata, kept->len, covered, &failure))
        outcome = COVER_FAILED;
    g_ptr_array_add(cover->kept, (void *)query);
    FOR_EACH(char, other, kept)
        if (outcome == COVER_ADDED && covered[other_at])
            g_ptr_array_add(cover->kept, other);
    FOR_EACH(char, other, kept) {
        if (outcome < COVER_ALREADY || covered[other_at])
            continue;
        outcome = cover_select(cover, other, NULL, &failure);
        g_ptr_array_add(cover->kept, other);
    }
    g_ptr_array_set_size(cover->kept, 0);
    g_ptr_array_extend(cover->kept, kept, NULL, NULL);
    if (outcome < COVER_ALREADY)
        g_ptr_array_set_size(cover->history, (int)additions);
    return cover_settle(cover, "dbassay_repair", outcome >= COVER_ALREADY, g_steal_pointer(&failure), error)
               ? outcome
               : COVER_FAILED;
}

static bool pursue(Cover *cover, Goal *goal, GError **error)
{
    GError *failure = NULL;
    for (int i = 0; i < BINDINGS && goal->queries[i] && !goal->goal.covered && !failure; i++) {
        cover->spoilers = 0;
        CoverOutcome outcome = cover_select(cover, goal->queries[i], NULL, &failure);
        if (outcome == COVER_NOT_FOUND && cover->spoilers)
            outcome = add_and_repair(cover, goal->queries[i], &failure);
        goal->goal.covered = outcome >= COVER_ALREADY;
        if (goal->goal.covered) {
            goal->goal.query = goal->queries[i];
            goal->goal.parameters = goal->parameters[i];
        }
    }
    return unless_refused(failure, goal, error);
}

/* Asks the engine about each rule again. Those that later rows spoiled go to `lost`, and the others that need
 * keeping to `held`. */
static bool review(Cover *cover, const GPtrArray *goals, GPtrArray *lost, GPtrArray *held, GError **error)
{
    g_ptr_array_set_size(held, 0);
    g_ptr_array_set_size(lost, 0);
    FOR_EACH(Goal, goal, goals) {
        GError *failure = NULL;
        bool was_covered = goal->goal.covered;
        goal->goal.covered = false;
        cover_test(cover, &goal->goal.query, 1, &goal->goal.covered, &failure);
        if (!unless_refused(failure, goal, error))
            return false;
        if (was_covered && !goal->goal.covered)
            g_ptr_array_add(lost, goal);
        if (needs_keeping(cover, goal))
            g_ptr_array_add(held, goal);
    }
    return true;
}

/* At first a rule's rows must only spare its own statement's rules, which is cheap to check. */
static bool pursue_all(Cover *cover, const GPtrArray *goals, GError **error)
{
    g_autoptr(GPtrArray) lost = g_ptr_array_new();
    g_autoptr(GPtrArray) held = g_ptr_array_new();
    g_autoptr(GHashTable) hopeless = g_hash_table_new(g_str_hash, g_str_equal);
    const char *statement = NULL;
    FOR_EACH(Goal, goal, goals) {
        if (goal->goal.statement != statement)
            g_ptr_array_set_size(cover->kept, 0);
        statement = goal->goal.statement;
        if (!g_hash_table_contains(hopeless, goal->goal.query) && !pursue(cover, goal, error))
            return false;
        if (!goal->goal.covered)
            g_hash_table_add(hopeless, (void *)goal->goal.query);
        else if (needs_keeping(cover, goal))
            keep(cover, goal);
    }
    for (int round = 0; review(cover, goals, lost, held, error); round++) {
        if (!lost->len || round == REPAIR_ROUNDS)
            return true;
        FOR_EACH(Goal, goal, lost) {
            keep_nearest(cover, held, goal);
            if (!pursue(cover, goal, error))
                return false;
            if (needs_keeping(cover, goal))
                g_ptr_array_add(held, goal);
        }
    }
    return false;
}

static bool write_files(const Cover *cover, const Site *site, GError **error)
{
    g_autofree uint64_t *rows = g_new0(uint64_t, cover->schema->tables->len + 1);
    FOR_EACH(const Addition, addition, cover->history)
        recording_count(addition->statements, rows);
    DbLoadSpec spec = {.schema = cover->schema, .rows = rows, .cautious = true};
    g_autoptr(DbLoad) load = db_load_to_files(site->format, site->path, &spec, error);
    FOR_EACH(const Addition, addition, cover->history)
        if (!load ||
            !recording_replay(site->format == DB_FORMAT_SQL ? addition->statements : addition->tables, load,
                              error))
            return false;
    return load && load->finish(load, error);
}

static bool report_tables(const Run *run, const Cover *cover, GenerateReport *report, GError **error)
{
    Arena *arena = &report->arena;
    FOR_EACH(Fill, fill, run->fills) {
        uint64_t before = fill->initial + (run->settings->dry_run ? fill->deleted : 0);
        if (!fill_recount(fill, error))
            return false;
        bool is_left = cover->missed[fill_at];
        TableReport table = {arena_strdup(arena, fill->table->label),
                             is_left ? TABLE_LEFT : TABLE_FILLED,
                             fill->initial + fill->deleted,
                             fill->deleted,
                             fill->stored - MIN(fill->stored, before),
                             is_left ? arena_strdup(arena, fill->reason) : NULL,
                             NULL};
        if (table.added || table.deleted || is_left)
            g_ptr_array_add(report->tables, arena_copy(arena, &table, sizeof table));
    }
    FOR_EACH(const char, note, run->notes)
        g_ptr_array_add(report->notes, arena_strdup(arena, note));
    return true;
}

static bool check_had_room(const Run *run, const Cover *cover, GError **error)
{
    FOR_EACH(const Fill, fill, run->fills)
        if (!cover->history->len && cover->missed[fill_at] && fill->initial > 0 && !run->settings->append)
            return error_set(
                error, ERROR_INPUT,
                "%s holds rows already; --append adds more, and --replace empties the tables first",
                fill->table->label);
    return true;
}

static bool cover_site(Site *site, const GenerateHooks *hooks, CoverReport *report, GError **error)
{
    const Settings *settings = site->settings;
    Db *db = site_open(site, true, error);
    g_autoptr(Run) run = db ? run_new(settings, db, error) : NULL;
    if (!run)
        return false;
    if (!run->fills->len)
        return error_set(error, ERROR_INPUT, "the schema has no tables; name the files that create them");
    if (site->db && !site->created && settings->schema->len > 0)
        run_note(run, "%s has tables already, so the schema files were not applied", site->url->display);
    g_autoptr(Cover) cover = cover_new(db, run->schema, settings);
    cover->history = arena_list(&cover->arena);
    cover->rehearsal = db != site->scratch && (site->to_files || settings->dry_run);
    if (!goals_find(cover, report, error) ||
        (settings->replace && site->db && !site->created &&
         !replace_rows(run, site->scratch, hooks, !db_url_is_local(site->url) && !settings->yes, error)))
        return false;
    close_tables(run, cover);
    g_autoptr(GTimer) timer = g_timer_new();
    if (!pursue_all(cover, report->goals, error))
        return false;
    report->seconds = g_timer_elapsed(timer, NULL);
    report->state->destination = arena_strdup(&report->arena, site_destination(site));
    return check_had_room(run, cover, error) && report_tables(run, cover, report->state, error) &&
           (settings->dry_run || (site->to_files ? write_files(cover, site, error) : db_commit(db, error)));
}

CoverReport *cover_state(const Settings *settings, const GenerateHooks *hooks, GError **error)
{
    g_auto(Site) site = {0};
    g_autoptr(CoverReport) report = g_new0(CoverReport, 1);
    report->goals = arena_list(&report->arena);
    report->state = g_new0(GenerateReport, 1);
    report->state->tables = arena_list(&report->state->arena);
    report->state->notes = arena_list(&report->state->arena);
    return check_options(settings, error) && site_init(&site, settings, error) &&
                   cover_site(&site, hooks, report, error)
               ? g_steal_pointer(&report)
               : NULL;
}
