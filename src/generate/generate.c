#include "generate/generate.h"

#include "generate/plan.h"
#include "generate/replace.h"
#include "generate/replay.h"
#include "generate/site.h"
#include "generate/survey.h"
#include "generate/trial.h"
#include "generate/verdict.h"

/* Up to so many rows for files are all tried on the scratch database first, since that costs little. */
enum { TRIED_ROWS = 50000 };

static bool needs_engine(const Fill *fill)
{
    if (!fill->wanted || fill->blocked)
        return false;
    bool updated = false;
    FOR_EACH(const Link, link, fill->links)
        updated |= link->timing == LINK_LATE;
    return fill->needs_engine || fill->read_back || fill->written_by_triggers ||
           (updated && fill->table->triggers->len > 0 && !fill->run->settings->no_triggers);
}

/* How many tables of the order it takes to include all that only the engine can judge. */
static guint tables_to_try(const Run *run)
{
    guint count = run->order->len;
    while (count > 0 && !needs_engine(run->order->pdata[count - 1]))
        count--;
    return count;
}

static bool try_in_database(Run *run, guint count, bool rehearsal, GError **error)
{
    return trial_load(run, count, rehearsal, error) && verdict_check(run, false, error);
}

static bool write_database(Run *run, bool cautious, GError **error)
{
    if (cautious)
        return try_in_database(run, run->order->len, false, error) && db_commit(run->db, error);
    g_autoptr(DbLoad) load = db_load_into(run->db, plan_start_loading(run, false), error);
    return load && replay_statements(run, load, error) && load->finish(load, error) &&
           db_commit(run->db, error);
}

static bool write_files(Run *run, const Site *site, guint tried, GError **error)
{
    bool cautious = tried > 0;
    if (run->on_scratch && plan_total_rows(run) <= TRIED_ROWS)
        tried = run->order->len;
    if (tried > 0 && !try_in_database(run, tried, !run->on_scratch, error))
        return false;
    g_autoptr(DbLoad) load =
        db_load_to_files(site->format, site->path, plan_start_loading(run, cautious), error);
    return load && (site->format == DB_FORMAT_SQL ? replay_statements : replay_tables)(run, load, error) &&
           load->finish(load, error);
}

static bool check_has_work(const Run *run, GError **error)
{
    bool holds_rows = false;
    FOR_EACH(const Fill, fill, run->fills) {
        if (fill->wanted)
            return true;
        holds_rows |=
            fill->chosen && fill->initial > 0 && !fill->table->bookkeeping && !fill->keep && !fill->skip;
    }
    if (run->fills->len == 0)
        return error_set(error, ERROR_INPUT, "the schema has no tables; name the files that create them");
    if (holds_rows && !run->settings->replace)
        return error_set(
            error, ERROR_INPUT,
            "every table holds rows already; --append adds more, and --replace empties them first");
    return true;
}

static Run *plan_run(Site *site, const GenerateHooks *hooks, bool again, GError **error)
{
    const Settings *settings = site->settings;
    Db *db = site_open(site, again, error);
    g_autoptr(Run) run = db ? run_new(settings, db, error) : NULL;
    if (!run)
        return NULL;
    run->to_files = site->to_files;
    run->on_scratch = db == site->scratch;
    if (site->db && !site->created && settings->schema->len > 0)
        run_note(run, "%s has tables already, so the schema files were not applied", site->url->display);
    if (settings->replace && site->db && !site->created &&
        !replace_rows(run, site->scratch, again ? NULL : hooks, !db_url_is_local(site->url) && !settings->yes,
                      error))
        return NULL;
    return survey(run, error) && check_has_work(run, error) && plan_from(run, 0, error)
               ? g_steal_pointer(&run)
               : NULL;
}

/* An ERROR_REJECTED asks for another go. */
typedef struct {
    bool again;   /* the engine judges each statement */
    bool hastens; /* also by its deferred triggers */
    bool defers;  /* found out: there are some */
} Attempt;

static GenerateReport *generate_once(Site *site, const GenerateHooks *hooks, Attempt *attempt, GError **error)
{
    bool again = attempt->again;
    g_autoptr(Run) run = plan_run(site, hooks, again, error);
    if (!run)
        return NULL;
    FOR_EACH(const Fill, fill, run->fills)
        attempt->defers |= trial_waits_for_commit(fill);
    run->hastens = attempt->hastens;
    run->shows_progress = true;
    guint tried = again ? run->order->len : tables_to_try(run);
    bool dry_run = site->settings->dry_run;
    if (!verdict_check(run, tried > 0 || dry_run, error))
        return NULL;
    if (dry_run && tried > 0)
        run_note(run, "triggers or constraints that only the engine can judge may change these counts");
    if (!dry_run && site->to_files && site->db && tried > 0 && !again) {
        error_set(error, ERROR_REJECTED, "the rows must be tried in the database");
        return NULL;
    }
    if (!dry_run &&
        !(site->to_files ? write_files(run, site, tried, error) : write_database(run, tried > 0, error)))
        return NULL;
    return verdict_report(run, site_destination(site));
}

GenerateReport *generate(const Settings *settings, const GenerateHooks *hooks, GError **error)
{
    g_auto(Site) site = {0};
    g_autoptr(GError) failure = NULL;
    if (!site_init(&site, settings, error))
        return NULL;
    Attempt attempt = {0};
    GenerateReport *report = generate_once(&site, hooks, &attempt, &failure);
    attempt.again = true;
    if (error_is(failure, ERROR_REJECTED) && site.db) {
        g_clear_error(&failure);
        report = generate_once(&site, hooks, &attempt, &failure);
    }
    /* The scratch database is made afresh, which takes files that can be read twice. */
    if (error_is(failure, ERROR_REJECTED) && attempt.defers &&
        (site.db || !g_ptr_array_find_with_equal_func(settings->schema, "-", g_str_equal, NULL))) {
        if (!site.db)
            g_clear_pointer(&site.scratch, db_close);
        attempt.hastens = true;
        return generate_once(&site, hooks, &attempt, error);
    }
    if (!report)
        g_propagate_error(error, g_steal_pointer(&failure));
    return report;
}
