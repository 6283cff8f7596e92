/* One case, from its starting state to its outcome. */
#include "check/output.h"
#include "check/state.h"
#include "db/call.h"
#include "rules/shape.h"
#include "run/worker.h"

enum { DEFAULT_SECONDS = 60, OUTPUT_LIMIT = 64 << 20 };

typedef struct {
    Worker *worker;
    const Case *test;
    const CaseHooks *hooks;
    CaseResult *result;
    double seconds; /* for each step */
    int64_t since;
    GPtrArray *mask;
    Changes *changes;
    ResultRows rows;
    GString *why;
    bool breaks_invariant;
    Memory *memory; /* if it repeats */
    Arena arena;
} Trial;

static const char *valid_text(const char *bytes, size_t length, Arena *arena)
{
    return arena_own(arena, g_utf8_make_valid(bytes, (gssize)length), g_free);
}

static bool check_conditions(Trial *trial, const char *what, const GPtrArray *conditions, GString *why,
                             GError **error)
{
    CASE_EACH(const CaseCondition, condition, conditions)
        if (!check_condition(trial->worker->copy, what, condition, trial->test->params, trial->seconds, why,
                             error))
            return false;
    return true;
}

static bool check_invariants(Trial *trial, GString *why, GError **error)
{
    FOR_EACH(const Invariant, invariant, trial->worker->settings->invariants) {
        const char *what = invariant->name
                               ? arena_printf(&trial->arena, "the invariant \"%s\"", invariant->name)
                               : "an invariant";
        if (!check_condition(trial->worker->copy, what, &(CaseCondition){invariant->origin, invariant->sql},
                             NULL, trial->seconds, why, error))
            return false;
    }
    return check_conditions(trial, "an invariant", trial->test->invariants, why, error);
}

static bool set_up(Trial *trial, GError **error)
{
    return case_list(trial->test->given)->len == 0 ||
           (worker_give(trial->worker, trial->test, trial->seconds, error) &&
            db_copy_mark(trial->worker->copy, error));
}

static bool reach_start(Trial *trial, GError **error)
{
    Worker *worker = trial->worker;
    Memory *memory = trial->memory;
    if (memory && memory->start)
        return db_copy_restore(worker->copy, memory->start, error);
    if (!worker_reset(worker, error) || !set_up(trial, error))
        return false;
    if (memory)
        memory->start = db_copy_snapshot(worker->copy);
    return true;
}

static bool prepare(Trial *trial, GError **error)
{
    const Case *test = trial->test;
    trial->mask = arena_list(&trial->arena);
    g_ptr_array_extend(trial->mask, trial->worker->settings->mask, NULL, NULL);
    CASE_EACH(const char, name, test->mask)
        g_ptr_array_add(trial->mask, (void *)name);
    trial->changes = changes_new(db_copy_compared_schema(trial->worker->copy), &test->expect, trial->mask,
                                 test->sql != NULL, &trial->arena, error);
    return trial->changes && check_text_is_sound(&test->expect.out, error) &&
           check_text_is_sound(&test->expect.err, error) && check_text_is_sound(&test->expect.error, error) &&
           reach_start(trial, error) &&
           check_conditions(trial, "a precondition", test->preconditions, trial->why, error) &&
           (!trial->why->len || error_set(error, ERROR_INPUT, "so the case did not run"));
}

static bool run_command(Trial *trial, double seconds, GError **error)
{
    const Case *test = trial->test;
    Arena *arena = &trial->arena;
    g_auto(GStrv) address = worker_environment(trial->worker, trial->hooks->address, error);
    if (!address)
        return false;
    GPtrArray *argv = arena_list(arena), *environment = arena_list(arena);
    g_ptr_array_extend(argv, test->command, NULL, NULL);
    for (char **setting = address; *setting; setting++)
        g_ptr_array_add(environment, *setting);
    CASE_EACH(const CaseField, field, test->env)
        g_ptr_array_add(environment, field->value.kind == SQL_NULL
                                         ? (void *)field->name
                                         : arena_printf(arena, "%s=%s", field->name,
                                                        case_value_text(&field->value, arena)));
    for (const char *const *setting = trial->hooks->environment; setting && *setting; setting++)
        g_ptr_array_add(environment, (void *)*setting);
    g_ptr_array_add(argv, NULL);
    g_ptr_array_add(environment, NULL);
    g_autofree char *folder = test->file ? g_path_get_dirname(test->file) : NULL;
    ProcessSpec spec = {(const char *const *)argv->pdata,
                        (const char *const *)environment->pdata,
                        folder,
                        test->input,
                        .time_limit = seconds,
                        .output_limit = OUTPUT_LIMIT,
                        .before_exec = trial->hooks->before_exec};
    int64_t start = g_get_monotonic_time();
    const CaseHooks *hooks = trial->hooks;
    if (!(hooks->launch ? hooks->launch(&spec, &trial->result->process, hooks->launcher, error)
                        : process_run(&spec, &trial->result->process, error))) {
        if (folder && !g_str_equal(folder, "."))
            g_prefix_error(error, "in the case's folder %s: ", folder);
        return false;
    }
    trial->result->seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    return !trial->result->process.timed_out ||
           error_set(error, ERROR_TIMEOUT, "it was stopped at the time limit of %g s", seconds);
}

static bool run_statement(Trial *trial, double seconds, GError **error)
{
    const CaseHooks *hooks = trial->hooks;
    CaseResult *result = trial->result;
    const DbUrl *address = hooks->address ? hooks->address : db_copy_address(trial->worker->copy);
    g_autoptr(Db) db = db_open_as_application(address, error);
    if (!db)
        return false;
    g_autofree char *other = hooks->rewrite ? hooks->rewrite(trial->test, db, hooks->data) : NULL;
    g_autofree char *sql =
        case_bind(db->dialect, other ? other : trial->test->sql, trial->test->params, error);
    if (!sql)
        return false;
    g_autoptr(GError) failure = NULL;
    int64_t start = g_get_monotonic_time();
    db_call(db, sql, seconds, result_rows_add, &trial->rows, &failure);
    result->seconds = (double)(g_get_monotonic_time() - start) / G_TIME_SPAN_SECOND;
    if (!error_is(failure, ERROR_REJECTED))
        return error_pass(error, g_steal_pointer(&failure));
    result->refusal = db_refusal_text(failure->message, address, &result->arena);
    return true;
}

static bool has_order(SqlDialect dialect, const char *sql)
{
    SqlLexer lexer = sql_lexer(dialect, sql, strlen(sql));
    int depth = 0;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
        if (depth == 0 && sql_token_is(token, "order") && sql_token_is(sql_peek(&lexer), "by"))
            return true;
    }
    return false;
}

static void note(Trial *trial, CasePart part, bool held)
{
    trial->result->unmet |= held ? 0 : part;
}

static void judge_command(Trial *trial)
{
    const CaseExpect *expect = &trial->test->expect;
    CaseResult *result = trial->result;
    const ProcessResult *process = &result->process;
    Arena *arena = trial->hooks->observe ? &result->arena : &trial->arena;
    const char *out = valid_text(process->out->str, process->out->len, arena);
    const char *err = valid_text(process->err->str, process->err->len, arena);
    if (trial->hooks->observe)
        result->seen = (CaseExpect){process->status, .out.equals = out, .err.equals = err};
    if (trial->hooks->unchecked)
        return;
    note(trial, CASE_EXIT, expect->exit == CASE_ANY || expect->exit == process->status);
    if (result->unmet)
        g_string_append_printf(trial->why, "exit status: expected %d, got %d\n", expect->exit,
                               process->status);
    note(trial, CASE_STDOUT, check_text("stdout", &expect->out, out, trial->why));
    note(trial, CASE_STDERR, check_text("stderr", &expect->err, err, trial->why));
    if (result->unmet && (process->out_cut || process->err_cut))
        g_string_append_printf(trial->why, "only the first %d MiB of the output count\n", OUTPUT_LIMIT >> 20);
}

static void observe_statement(Trial *trial, SqlDialect dialect)
{
    CaseResult *result = trial->result;
    const Case *test = trial->test;
    if (result->refusal) {
        result->seen.refused = true;
        result->seen.error.contains = arena_list(&result->arena);
        g_ptr_array_add(result->seen.error.contains,
                        arena_strndup(&result->arena, result->refusal, strcspn(result->refusal, "\n")));
    } else if (trial->rows.count || test->expect.rows || test->expect.counts_rows ||
               shape_of(dialect, test->sql, strlen(test->sql), NULL).read_only) {
        result_rows_record(&trial->rows, trial->mask, trial->since, &result->seen, &result->arena);
    }
}

static void judge_statement(Trial *trial)
{
    const CaseExpect *expect = &trial->test->expect;
    const char *refusal = trial->result->refusal;
    SqlDialect dialect = session_dialect(trial->worker->session);
    if (trial->hooks->observe)
        observe_statement(trial, dialect);
    if (trial->hooks->unchecked)
        return;
    note(trial, CASE_ERROR, expect->refused == (refusal != NULL));
    const CaseText *wanted = &expect->error;
    if (refusal && expect->refused && !wanted->equals && !wanted->contains && !wanted->matches &&
        db_refusal_is_of_text(refusal)) {
        note(trial, CASE_ERROR, false);
        check_append_text(
            g_string_append(trial->why, "the statement is faulty; if it should be, quote its error:\n"),
            refusal);
    } else if (refusal && expect->refused) {
        note(trial, CASE_ERROR, check_text("the error", &expect->error, refusal, trial->why));
    } else if (refusal) {
        check_append_text(g_string_append(trial->why, "the engine refused the statement:\n"), refusal);
    } else {
        g_string_append(trial->why,
                        expect->refused ? "expected an error, but the statement succeeded\n" : "");
        note(trial, CASE_ROWS,
             check_rows(expect, &trial->rows, has_order(dialect, trial->test->sql), trial->mask, trial->why));
    }
}

static bool judge_state(Trial *trial, GError **error)
{
    const CaseHooks *hooks = trial->hooks;
    CaseResult *result = trial->result;
    bool altered = false;
    if (!db_copy_changes(trial->worker->copy, changes_add, trial->changes, &altered, error))
        return false;
    result->changed_rows = changes_count(trial->changes);
    note(trial, CASE_CHANGES, hooks->unchecked || changes_check(trial->changes, trial->why));
    if (hooks->observe) {
        changes_record(trial->changes, hooks->keeps_met, trial->since, &result->seen, &result->arena);
        result->seen.schema_changes = altered;
    }
    if (hooks->unchecked || (hooks->repeats && result->unmet))
        return true;
    note(trial, CASE_SCHEMA, altered == trial->test->expect.schema_changes);
    if (result->unmet & CASE_SCHEMA)
        g_string_append(trial->why, altered
                                        ? "it changed the schema; if it should, expect schema_changes: true\n"
                                        : "expected it to change the schema\n");
    size_t before = trial->why->len;
    if (!check_conditions(trial, "a postcondition", trial->test->postconditions, trial->why, error))
        return false;
    size_t between = trial->why->len;
    bool checked = check_invariants(trial, trial->why, error);
    trial->breaks_invariant = trial->why->len > between;
    note(trial, CASE_CONDITIONS, trial->why->len == before);
    return checked;
}

/* An invariant that did not hold at the start says nothing about the application. Asking only after one has
 * failed spares the cases that pass. */
static bool check_start(Trial *trial, GError **error)
{
    g_autoptr(GString) why = g_string_new(NULL);
    if (!db_copy_reset(trial->worker->copy, error) || !set_up(trial, error) ||
        !check_invariants(trial, why, error))
        return false;
    if (why->len)
        g_string_assign(trial->why, why->str);
    return !why->len ||
           error_set(error, ERROR_INPUT, "that is so in the starting state already; correct the state");
}

static bool judge_state_again(Trial *trial, GError **error)
{
    uint64_t end = db_copy_digest(trial->worker->copy);
    if (end && end == trial->memory->passed_end)
        return true;
    if (!judge_state(trial, error))
        return false;
    if (!trial->result->unmet)
        trial->memory->passed_end = end;
    return true;
}

static bool run_steps(Trial *trial, GError **error)
{
    double limit = trial->hooks->time_limit,
           seconds = limit > 0 ? MIN(limit, trial->seconds) : trial->seconds;
    if (!prepare(trial, error) || !(trial->test->sql ? run_statement : run_command)(trial, seconds, error))
        return false;
    (trial->test->sql ? judge_statement : judge_command)(trial);
    if (trial->memory)
        return trial->result->unmet || judge_state_again(trial, error);
    return judge_state(trial, error) && (!trial->breaks_invariant || check_start(trial, error));
}

static void explain(Trial *trial, const GError *failure)
{
    CaseResult *result = trial->result;
    const GString *err = result->process.err;
    if (failure)
        g_string_append_printf(trial->why, "%s\n", failure->message);
    if (err && err->len && !(result->unmet & CASE_STDERR))
        check_append_text(g_string_append(trial->why, "stderr was:\n"),
                          valid_text(err->str, err->len, &trial->arena));
    result->message = valid_text(trial->why->str, trial->why->len, &result->arena);
    result->diff = trial->changes ? arena_strdup(&result->arena, changes_diff(trial->changes)) : NULL;
}

bool worker_run_case(Worker *worker, const Case *test, const CaseHooks *hooks, CaseResult *result,
                     GError **error)
{
    case_result_clear(result);
    if (test->skip) {
        result->outcome = OUTCOME_SKIPPED;
        result->message = test->skip;
        return true;
    }
    bool repeats = hooks && hooks->repeats;
    Memory *memory = repeats ? worker_memory(worker, test, error) : NULL;
    if (repeats && !memory)
        return false;
    g_autoptr(GString) why = g_string_new(NULL);
    double usual = worker->settings->timeout > 0 ? worker->settings->timeout : DEFAULT_SECONDS;
    Trial trial = {worker,
                   test,
                   hooks ? hooks : &(CaseHooks){0},
                   result,
                   test->timeout > 0 ? test->timeout : usual,
                   .why = why,
                   .memory = memory};
    trial.since = g_get_real_time();
    trial.rows.arena = &trial.arena;
    g_autoptr(GError) failure = NULL;
    if (run_steps(&trial, &failure))
        result->outcome = result->unmet ? OUTCOME_FAILED : OUTCOME_PASSED;
    else
        result->outcome = error_is(failure, ERROR_TIMEOUT) ? OUTCOME_TIMED_OUT : OUTCOME_BROKEN;
    if (result->outcome != OUTCOME_PASSED)
        explain(&trial, failure);
    arena_clear(&trial.arena);
    /* A statement of ours that was interrupted leaves the copy's connection useless. */
    bool spoiled = result->outcome == OUTCOME_TIMED_OUT && !result->process.timed_out;
    worker->is_used = true;
    bool can_wait = repeats && !failure;
    return can_wait || (!spoiled && worker_reset(worker, NULL)) || worker_renew(worker, error);
}

void case_result_clear(CaseResult *result)
{
    process_result_clear(&result->process);
    arena_clear(&result->arena);
    *result = (CaseResult){0};
}
