/* Decides what to probe before a statement, and what to run in its place. */
#include "tap/log.h"

#include <limits.h>

enum {
    PATIENCE = 200, /* after so many fruitless probes in a test, fewer and fewer executions are probed */
    MOST_SLOW_PROBES = 3,
    COMPARED_AT_ONCE = 16,
    NEVER_AGAIN = INT_MAX,
};

typedef struct {
    TapLog *log;
    TapLink *link;
    Text *text;
    Visit *visit;
} Execution;

/* With the log's lock, which others may have meanwhile. */
static enum TapProbeResult ask(Execution *run, const DerivedSql *sql, uint8_t *row, size_t width)
{
    g_mutex_unlock(&run->log->lock);
    enum TapProbeResult result = run->link->probe(run->link, sql, row, width);
    g_mutex_lock(&run->log->lock);
    run->visit->is_slow |= result == TAP_PROBE_SLOW;
    run->text->statement->slow_probes += result == TAP_PROBE_SLOW;
    return result;
}

static bool is_slow(const Execution *run)
{
    return run->visit->is_slow || run->text->statement->slow_probes >= MOST_SLOW_PROBES;
}

static bool is_wanted(const Execution *run, guint index)
{
    const Goal *goal = run->text->goals->pdata[index];
    return goal && !run->text->refused[index] && !visit_has(run->visit, goal);
}

static bool wants_any(const Execution *run)
{
    for (guint i = 0; i < run->text->goals->len; i++)
        if (is_wanted(run, i))
            return true;
    return false;
}

/* Probes the wanted rules from `first` to before `end`. *was_cut tells that a scan did not see every row. */
static enum TapProbeResult probe_range(Execution *run, guint first, guint end, ProbeStyle style,
                                       bool *was_cut)
{
    g_autofree bool *wanted = g_new0(bool, run->text->goals->len);
    for (guint i = first; i < end; i++)
        wanted[i] = is_wanted(run, i);
    const Probe *probe = rules_probe(run->text->rules, wanted, style);
    if (!probe)
        return TAP_PROBE_EMPTY;
    g_autofree uint8_t *row = g_malloc0(probe->rule_count + 1);
    enum TapProbeResult result = ask(run, &probe->sql, row, probe->rule_count + 1);
    for (size_t i = 0; i < probe->rule_count; i++)
        if (row[i])
            visit_reach(run->visit,
                        g_hash_table_lookup(run->text->statement->goals_by_key, probe->rules[i]->key));
    *was_cut = row[probe->rule_count];
    return result;
}

static void probe_rules(Execution *run)
{
    Text *text = run->text;
    guint count = text->goals->len;
    bool was_cut = false, found_fault = false;
    enum TapProbeResult result =
        text->probes_singly ? TAP_PROBE_FAILED : probe_range(run, 0, count, PROBE_SCAN, &was_cut);
    if (was_cut)
        result = probe_range(run, 0, count, PROBE_SEEK, &was_cut);
    if (result != TAP_PROBE_FAILED)
        return;
    for (guint i = 0; i < count && !is_slow(run); i++)
        if (probe_range(run, i, i + 1, PROBE_SEEK, &was_cut) == TAP_PROBE_FAILED)
            found_fault = text->refused[i] = ((Goal *)text->goals->pdata[i])->was_refused = true;
    text->probes_singly |= !found_fault;
}

/* A mutant is spared only where it is seen to give the original's result. */
static void compare_together(Execution *run, const guint *indexes, size_t count)
{
    Text *text = run->text;
    g_auto(Arena) arena = {0};
    uint8_t differs[COMPARED_AT_ONCE] = {0};
    bool can_ask = !is_slow(run) && run->visit->fruitless < PATIENCE;
    DerivedSql sql = can_ask ? mutants_differences(text->mutants, indexes, count, &arena) : (DerivedSql){0};
    enum TapProbeResult result = sql.text ? ask(run, &sql, differs, count) : TAP_PROBE_FAILED;
    bool splits = can_ask && result == TAP_PROBE_FAILED && count > 1;
    text->probes_singly |= splits;
    for (size_t i = 0; i < count; i++) {
        if (splits)
            compare_together(run, &indexes[i], 1);
        else if (result != TAP_PROBE_ROW || differs[i])
            visit_reach(run->visit, text->goals->pdata[indexes[i]]);
    }
}

static void compare_mutants(Execution *run)
{
    guint indexes[COMPARED_AT_ONCE], count = 0, end = run->text->goals->len;
    for (guint i = 0; i < end; i++) {
        if (is_wanted(run, i))
            indexes[count++] = i;
        if (count && (count == COMPARED_AT_ONCE || i + 1 == end || run->text->probes_singly)) {
            compare_together(run, indexes, count);
            count = 0;
        }
    }
}

static int pursue_goals(Execution *run)
{
    Visit *visit = run->visit;
    if (visit->pause > 0) {
        visit->pause--;
        return visit->fruitless / PATIENCE;
    }
    log_add_goals(run->log, run->text);
    if (!wants_any(run) || (run->text->rules && is_slow(run)))
        return NEVER_AGAIN;
    visit->fruitless++;
    if (run->text->rules) {
        probe_rules(run);
        visit->pause = visit->fruitless / PATIENCE;
    } else {
        compare_mutants(run);
    }
    return wants_any(run) ? visit->pause : NEVER_AGAIN;
}

static bool may_define(const Text *text)
{
    return text->shape.kind == SHAPE_DDL ||
           (text->shape.kind == SHAPE_OTHER &&
            (strcasestr(text->text, "CREATE") || strcasestr(text->text, "ALTER") ||
             strcasestr(text->text, "DROP")));
}

/* Savepoints and cursors have a shape each, and nothing to keep. */
static bool is_kept(const Text *text, SqlDialect dialect)
{
    ShapeClass kind = text->shape.kind;
    if (kind != SHAPE_TRANSACTION && kind != SHAPE_OTHER)
        return shape_is_scored(&text->shape);
    SqlLexer lexer = sql_lexer(dialect, text->text, strlen(text->text));
    SqlToken verb = sql_lex(&lexer);
    return sql_token_in(verb, "COMMIT END") ||
           (kind == SHAPE_OTHER &&
            sql_token_in(verb,
                         "BEGIN SELECT WITH INSERT UPDATE DELETE MERGE CALL DO COPY TABLE DECLARE PREPARE"));
}

int tap_link_observe(TapLink *link, const char *text, const SqlValue *parameters, size_t count)
{
    TapLog *log = tap_log(link->tap);
    SqlDialect dialect = tap_dialect(link->tap);
    Place caller;
    const char *test = tap_count_statement(link, &caller);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    g_autoptr(Text) known = log_text(log, dialect, text);
    bool defines = may_define(known), is_transaction = known->shape.kind == SHAPE_TRANSACTION;
    if (defines || (is_transaction && link->ran_ddl)) {
        link->ran_ddl = defines;
        tap_generation(link->tap, true);
    }
    g_autofree char *mutant = tap_active_mutant(link->tap, known->shape.key);
    int quiet = defines || mutant ? 0 : NEVER_AGAIN;
    link->needs_no_answer = log->spec.mode == TAP_NOTHING ? !mutant : log->spec.mode != TAP_MUTANTS;
    if (log->spec.mode == TAP_NOTHING || !is_kept(known, dialect))
        return quiet;
    if (!link->is_late)
        log_find_statement(link, known, parameters, count);
    Statement *statement = g_hash_table_lookup(log->statements_by_key, known->shape.key);
    link->needs_no_answer &= !statement->tries_left;
    StoreStatement *record = &statement->record;
    statement->has_caller |= caller.is_given;
    if (!record->file && caller.file) {
        record->file = arena_strdup(&log->arena, caller.file);
        record->line = caller.line;
    }
    Execution run = {log, link, known, log_visit(log, statement, test)};
    bool has_goals = log->spec.mode == TAP_MUTANTS ? record->scored || is_transaction
                                                   : record->scored && log->spec.mode == TAP_RULES;
    if (!has_goals || mutant || link->is_late)
        return quiet;
    quiet = pursue_goals(&run);
    /* Other values can give a query its first rule. */
    link->needs_no_answer &= !statement->goals->len && !known->shape.read_only;
    return quiet;
}

char *tap_link_rewrite(TapLink *link, const char *text)
{
    TapLog *log = tap_log(link->tap);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&log->lock);
    g_autoptr(Text) known = log_text(log, tap_dialect(link->tap), text);
    g_autofree char *id = tap_active_mutant(link->tap, known->shape.key);
    if (!id)
        return NULL;
    log_find_statement(link, known, NULL, 0);
    const SqlMutant *mutant = text_mutants(known) ? mutants_find(known->mutants, id) : NULL;
    if (!mutant)
        return NULL;
    tap_note_mutant_ran(link->tap);
    return g_strdup(mutant_text(known->mutants, mutant));
}
