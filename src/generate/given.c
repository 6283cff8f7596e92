#include "generate/given.h"

#include "generate/plan.h"
#include "generate/replay.h"
#include "generate/survey.h"
#include "generate/trial.h"

/* The settings without what says where rows go, or how many are made at once. */
static Settings settings_within(const Settings *settings)
{
    Settings own = *settings;
    own.jobs = own.shard = own.shard_count = 1;
    own.append = own.replace = own.dry_run = own.no_triggers = false;
    return own;
}

/* Takes in the table and its ancestors. */
static bool involve(Fill *fill, GError **error)
{
    if (fill->chosen)
        return true;
    fill->chosen = true;
    if (!fill_recount(fill, error))
        return false;
    fill->initial = fill->stored;
    FOR_EACH(const DbForeignKey, key, fill->table->foreign_keys)
        if (key->parent && !involve(fill->run->fills->pdata[key->parent->index], error))
            return false;
    FOR_EACH(const ReferenceSettings, reference, fill->references) {
        Fill *parent = run_find(fill->run, reference->parent, error);
        if (!parent || !involve(parent, error))
            return false;
    }
    return true;
}

static bool add_given(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows, size_t count,
                      GivenCopies copies, bool verbatim, GError **error)
{
    Settings own = settings_within(settings);
    own.heuristics = 0;
    g_autoptr(Run) run = run_open(&own, db, schema, error);
    if (!run)
        return false;
    run->sparing = true;
    run->verbatim = verbatim;
    FOR_EACH(Fill, fill, run->fills) {
        fill->goal = 0;
        fill->exact = fill->chosen = false;
        fill->per_parent = NULL;
        g_ptr_array_set_size(fill->pinned, 0);
    }
    for (const GivenRow *given = rows; given < rows + count; given++) {
        Fill *fill = run->fills->pdata[given->table->index];
        PinnedRow row = {given->origin, given->columns,
                         arena_copy(&run->arena, given->values, given->columns.count * sizeof *given->values),
                         .optional = false};
        g_ptr_array_add(fill->pinned, arena_copy(&run->arena, &row, sizeof row));
        if (!involve(fill, error))
            return false;
    }
    if (!survey(run, error) || !trial_load(run, run->order->len, copies.rehearsal, error))
        return false;
    FOR_EACH(const Fill, fill, run->order)
        if (fill->cycle && fill->reason)
            return error_set(error, ERROR_INPUT, "%s: %s", fill->table->label, fill->reason);
    return (!copies.statements || replay_statements(run, copies.statements, error)) &&
           (!copies.tables || replay_tables(run, copies.tables, error));
}

bool generate_given_with(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows,
                         size_t count, GivenCopies copies, GError **error)
{
    return add_given(db, schema, settings, rows, count, copies, false, error);
}

bool generate_given_verbatim(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows,
                             size_t count, GError **error)
{
    return add_given(db, schema, settings, rows, count, (GivenCopies){0}, true, error);
}

bool generate_given(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows, size_t count,
                    GString *script, GError **error)
{
    g_autoptr(DbLoad) text = script ? db_load_to_text(schema->dialect, script) : NULL;
    return generate_given_with(db, schema, settings, rows, count, (GivenCopies){.statements = text}, error);
}

bool generate_state(Db *db, const Settings *settings, GError **error)
{
    Settings own = settings_within(settings);
    own.jobs = settings->jobs;
    g_autoptr(Run) run = db_begin(db, error) ? run_new(&own, db, error) : NULL;
    return run && survey(run, error) && plan_from(run, 0, error) &&
           trial_load(run, run->order->len, false, error) && db_commit(db, error);
}
