#include "cli/command.h"
#include "cli/terminal.h"
#include "db/call.h"
#include "db/rehearsal.h"
#include "inputs/inputs.h"
#include "inputs/statements.h"
#include "report/pieces.h"
#include "run/run.h"

/* The work on one statement. */
typedef struct {
    const Settings *settings;
    const NamedStatement *statement;
    Worker *worker;
    Db *db;
    DbRehearsal *rehearsal;
    Arena arena;
    Inputs *inputs;
    const char *problem; /* why there are none */
    bool is_done;
} Job;

static bool disconnect(Job *job, bool is_stuck, GError **error)
{
    bool needs_reset = is_stuck || job->rehearsal;
    g_clear_pointer(&job->db, db_close);
    g_clear_pointer(&job->rehearsal, db_rehearsal_free);
    return !needs_reset || db_copy_reset(worker_copy(job->worker), error);
}

static Db *connect_to_copy(void *data, GError **error)
{
    Job *job = data;
    bool is_stuck = job->db != NULL; /* no case has run since, so a query ran out of time */
    if (disconnect(job, is_stuck, error))
        job->db = db_open_to_search(db_copy_address(worker_copy(job->worker)), error);
    return job->db;
}

static bool run_set(InputSet *set, void *data, GError **error)
{
    Job *job = data;
    if (!disconnect(job, false, error))
        return false;
    CaseResult *result =
        arena_own(&job->arena, arena_new(&job->arena, CaseResult, 1), (GDestroyNotify)case_result_clear);
    if (!worker_run_case(job->worker, &set->test, &(CaseHooks){.unchecked = true, .observe = true}, result,
                         error))
        return false;
    set->refusal = result->refusal;
    set->test.expect = result->seen;
    return result->outcome == OUTCOME_PASSED ||
           error_set(error, result->outcome == OUTCOME_TIMED_OUT ? ERROR_TIMEOUT : ERROR_INPUT, "%s",
                     g_strchomp(arena_strdup(&job->arena, result->message)));
}

static bool rehearse_set(InputSet *set, const DbTable *table, double seconds, void *data)
{
    Job *job = data;
    const DbUrl *address = db_copy_address(worker_copy(job->worker));
    g_autofree char *sql = case_bind(job->db->dialect, set->test.sql, set->test.params, NULL);
    g_autoptr(GError) failure = NULL;
    if (!job->rehearsal)
        job->rehearsal = db_rehearsal_new(address, table, NULL);
    bool is_accepted = sql && job->rehearsal && db_rehearse(job->rehearsal, sql, seconds, &failure);
    if (failure && error_is(failure, ERROR_REJECTED))
        set->refusal = db_refusal_text(failure->message, address, &job->arena);
    return is_accepted || set->refusal;
}

/* The schema is not the copy's own, which goes away if a case runs out of time. */
static DbSchema *read_schema(Worker *worker, GError **error)
{
    Db *db = db_copy_connection(worker_copy(worker), error);
    return db ? db_read_schema(db, error) : NULL;
}

static const char *joined(const GPtrArray *texts, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    FOR_EACH(const char, text, texts)
        g_string_append_printf(out, "%s%s", text_at ? "; " : "", text);
    return arena_strdup(arena, out->str);
}

static void print_set(const Job *job, const InputSet *set)
{
    g_autoptr(GString) line = g_string_new("{\"statement\": ");
    records_append_json_text(line, job->statement->name);
    records_append_json_text(g_string_append(line, ", \"sql\": "), set->test.sql);
    report_append_json_texts(g_string_append(line, ", \"labels\": "), set->labels);
    bool named = set->test.params->len && ((CaseField *)set->test.params->pdata[0])->name;
    g_string_append_printf(line, ", \"params\": %c", named ? '{' : '[');
    FOR_EACH(const CaseField, field, set->test.params) {
        g_string_append(line, field_at ? ", " : "");
        if (named)
            records_append_json_member(line, field->name, &field->value);
        else
            records_append_json_value(line, &field->value);
    }
    g_string_append_printf(line, "%c, \"rows\": ", named ? '}' : ']');
    if (set->rows < 0)
        g_string_append(line, "null");
    else
        g_string_append_printf(line, "%" G_GINT64_FORMAT, set->rows);
    records_append_json_text(g_string_append(line, ", \"error\": "), set->refusal);
    printf("%s}\n", line->str);
}

static void report_job(Job *job, GPtrArray *cases)
{
    const char *name = job->statement->name;
    if (job->problem) {
        fflush(stdout);
        terminal_print(stderr, STYLE_BAD, "%s:", name);
        fprintf(stderr, " %s\n", job->problem);
        return;
    }
    FOR_EACH(InputSet, set, job->inputs->sets) {
        set->test.name = arena_printf(&job->arena, "%s: %s", name, joined(set->labels, &job->arena));
        if (job->settings->cases_output)
            g_ptr_array_add(cases, &set->test);
        else
            print_set(job, set);
    }
    if (job->inputs->missing->len && fflush(stdout) == 0)
        terminal_print(stderr, STYLE_FAINT, "%s: found no values for: %s\n", name,
                       joined(job->inputs->missing, &job->arena));
}

typedef struct {
    Job *jobs;
    size_t count;
    DbSchema **schemas; /* by worker */
    GMutex lock;        /* of what follows, and the output */
    size_t reported, problems, sets;
    GPtrArray *cases;
} Work;

/* Jobs are reported in order. One whose sets are printed needs its memory no longer. */
static void finish_job(Work *work, Job *done)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&work->lock);
    done->is_done = true;
    for (; work->reported < work->count && work->jobs[work->reported].is_done; work->reported++) {
        Job *job = &work->jobs[work->reported];
        report_job(job, work->cases);
        work->problems += job->problem != NULL;
        work->sets += job->problem ? 0 : job->inputs->sets->len;
        if (!job->settings->cases_output)
            arena_clear(&job->arena);
    }
}

static bool work_on(Worker *worker, size_t index, void *data, GError **error)
{
    Work *work = data;
    Job *job = &work->jobs[index];
    DbSchema **schema = &work->schemas[worker_index(worker)];
    if (!*schema && !(*schema = read_schema(worker, error)))
        return false;
    job->worker = worker;
    InputsBench bench = {
        *schema, job->settings, connect_to_copy, run_set, job->settings->cases_output ? NULL : rehearse_set,
        job};
    GError *failure = NULL;
    job->inputs = inputs_find(&bench, job->statement->sql, &job->arena, &failure);
    if (error_is(failure, ERROR_INPUT)) {
        job->problem = arena_strdup(&job->arena, failure->message);
        g_clear_error(&failure);
    }
    if (disconnect(job, false, failure ? NULL : &failure) && !failure)
        finish_job(work, job);
    return error_pass(error, failure);
}

static GPtrArray *read_statements(const Settings *settings, Session *session, Work *work, Arena *arena,
                                  GError **error)
{
    GPtrArray *statements = arena_list(arena);
    FOR_EACH(const char, path, settings->operands)
        if (!statements_read(path, session_dialect(session), statements, arena, error))
            return NULL;
    if (!settings->operands->len) {
        Worker *worker = session_worker(session, 0, error);
        work->schemas[0] = worker ? read_schema(worker, error) : NULL;
        if (!work->schemas[0] || !statements_recorded(work->schemas[0], statements, arena, error)) {
            g_prefix_error(error, "no file of statements was named, and ");
            return NULL;
        }
    }
    if (!statements->len)
        error_set(error, ERROR_INPUT, "there are no statements in %s",
                  settings->operands->len ? joined(settings->operands, arena)
                                          : "the recorded run; name a file");
    return statements->len ? statements : NULL;
}

static ExitStatus find_all(const Settings *settings, Session *session, Work *work, Arena *arena,
                           GError **error)
{
    const GPtrArray *statements = read_statements(settings, session, work, arena, error);
    if (!statements)
        return EXIT_USAGE;
    GPtrArray *cases = work->cases = arena_list(arena);
    work->jobs = arena_new(arena, Job, statements->len);
    FOR_EACH(const NamedStatement, statement, statements) {
        if ((int)statement_at % settings->shard_count + 1 != settings->shard)
            continue;
        work->jobs[work->count] = (Job){.settings = settings, .statement = statement};
        arena_own(arena, &work->jobs[work->count++].arena, (GDestroyNotify)arena_clear);
    }
    if (!session_each(session, work->count, work_on, work, error))
        return EXIT_TROUBLE;
    size_t count = work->count, problems = work->problems;
    if (cases->len && !cases_save(cases, settings->cases_output, error))
        return EXIT_TROUBLE;
    if (fflush(stdout) == 0)
        fprintf(stderr, "Parameter sets: %zu, for %zu of %zu statements.\n", work->sets, count - problems,
                count);
    return problems == 0 ? EXIT_CLEAN : problems < count ? EXIT_FINDINGS : EXIT_USAGE;
}

static ExitStatus run(const Settings *settings, GError **error)
{
    if (!settings->db && !settings->schema->len) {
        error_set(error, ERROR_INPUT, "name the database in --db, or a schema to fill in --schema");
        return EXIT_USAGE;
    }
    g_autoptr(Session) session = session_open(settings, error);
    if (!session)
        return EXIT_TROUBLE;
    g_auto(Arena) arena = {0};
    Work work = {.schemas = arena_new(&arena, DbSchema *, settings->jobs)};
    g_mutex_init(&work.lock);
    ExitStatus status = find_all(settings, session, &work, &arena, error);
    g_mutex_clear(&work.lock);
    for (int i = 0; i < settings->jobs; i++)
        g_clear_pointer(&work.schemas[i], db_schema_free);
    return status;
}

static const char *const examples[] = {"queries.sql --db app.db",
                                       "queries.sql --schema schema.sql -o cases/queries.yaml",
                                       "--db postgresql://localhost/shop", NULL};

const Command inputs_command = {
    .name = "inputs",
    .operands = "[QUERIES.sql...]",
    .summary = "Find parameter values that exercise SQL statements",
    .description =
        "Finds values for which each statement matches no, one and many rows, lies on each side of each\n"
        "boundary, succeeds, and breaks each constraint. It runs them on a private copy, and prints them\n"
        "as JSON Lines. Without a file, it takes the statements of the recorded run.",
    .examples = examples,
    .option_sets = OPTIONS_DATABASE | OPTIONS_STATE | OPTIONS_INPUTS | OPTIONS_COMMON,
    .other_options = (const char *const[]){"schema", "timeout", "mask", NULL},
    .run = run,
};
