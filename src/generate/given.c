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

/* `named` is by table. It is set once the table's rows are counted, to marks for the columns that get values.
 */
static bool count_once(Fill *fill, bool **named, GError **error)
{
    if (named[fill->table->index])
        return true;
    named[fill->table->index] = arena_new(&fill->run->arena, bool, fill->table->column_count);
    bool counted = fill_recount(fill, error);
    fill->initial = fill->stored;
    return counted;
}

/* Takes in the table, of which `columns` get values, and the ancestors that survey_parents may ask for rows.
 */
static bool involve(Fill *fill, const DbColumnList *columns, bool **named, GError **error)
{
    if (!count_once(fill, named, error) || !survey_table(fill, error))
        return false;
    bool *own = named[fill->table->index], is_known = fill->chosen;
    fill->chosen = true;
    for (size_t i = 0; i < columns->count; i++) {
        is_known &= own[columns->at[i]];
        own[columns->at[i]] = true;
    }
    for (guint at = 0; !is_known && at < fill->links->len; at++) {
        const Link *link = fill->links->pdata[at];
        for (size_t i = 0; i < link->origin_count; i++)
            if (link->origins[i].parent && !count_once(link->origins[i].parent, named, error))
                return false;
        Fill *parent = link_parent(link);
        DbColumnList passed = {arena_new(&fill->run->arena, int, link->columns.count), 0};
        for (size_t i = 0; parent && i < link->columns.count; i++)
            if (own[link->columns.at[i]])
                passed.at[passed.count++] = link->origins[0].columns.at[i];
        bool needed =
            parent && link->nullable.count == 0 && (parent->initial == 0 || link_is_keyed(fill, link));
        if ((needed || passed.count > 0) && !involve(parent, &passed, named, error))
            return false;
    }
    return true;
}

static bool add_given(Db *db, DbSchema *schema, const Settings *settings, const GivenRow *rows, size_t count,
                      GivenCopies copies, bool verbatim, GError **error)
{
    Settings own = settings_within(settings);
    own.heuristics = 0;
    own.rows = 0;
    g_autoptr(Run) run = run_open_sparing(&own, db, schema, error);
    if (!run)
        return false;
    run->verbatim = verbatim;
    FOR_EACH(Fill, fill, run->fills) {
        fill->goal = 0;
        fill->exact = fill->chosen = false;
        fill->per_parent = NULL;
        g_ptr_array_set_size(fill->pinned, 0);
    }
    for (const GivenRow *given = rows; given < rows + count; given++) {
        PinnedRow row = {given->origin, given->columns,
                         arena_copy(&run->arena, given->values, given->columns.count * sizeof *given->values),
                         .optional = false};
        g_ptr_array_add(run_fill(run, given->table)->pinned, arena_copy(&run->arena, &row, sizeof row));
    }
    bool **named = arena_new(&run->arena, bool *, schema->tables->len);
    for (const GivenRow *given = rows; given < rows + count; given++)
        if (!involve(run_fill(run, given->table), &given->columns, named, error))
            return false;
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
