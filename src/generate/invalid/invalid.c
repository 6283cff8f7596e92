#include "generate/invalid/invalid.h"

#include "base/staging.h"
#include "db/copy.h"
#include "db/guess_keys.h"
#include "generate/invalid/subject.h"
#include "generate/site.h"
#include "generate/survey.h"

static bool check_settings(const Settings *settings, const Site *site, GError **error)
{
    const char *option = settings->append                ? "--append"
                         : settings->replace             ? "--replace"
                         : settings->dry_run             ? "--dry-run"
                         : settings->no_triggers         ? "--no-triggers"
                         : settings->shard_count > 1     ? "--shard"
                         : site->format != DB_FORMAT_SQL ? "--format"
                                                         : NULL;
    return !option || error_set(error, ERROR_INPUT,
                                "--invalid writes a test script in SQL, and fills nothing; drop %s", option);
}

/* A table that rows for this one may reach, and that cannot roll back; or NULL. */
static const DbTable *lasting_table(const Fill *fill, bool *seen)
{
    if (seen[fill->table->index])
        return NULL;
    seen[fill->table->index] = true;
    const DbTable *found = fill->table->lacks_rollback ? fill->table : NULL;
    FOR_EACH(const DbForeignKey, key, fill->table->foreign_keys)
        if (!found && key->parent)
            found = lasting_table(run_fill(fill->run, key->parent), seen);
    FOR_EACH(const Link, link, fill->links)
        for (size_t i = 0; !found && link->assumed && i < link->origin_count; i++)
            found = link->origins[i].parent ? lasting_table(link->origins[i].parent, seen) : NULL;
    FOR_EACH(const Fill, written, fill->trigger_writes)
        found = found ? found : lasting_table(written, seen);
    FOR_EACH(const Fill, read, fill->trigger_reads)
        found = found ? found : lasting_table(read, seen);
    return found;
}

static void break_constraints(Subject *subject)
{
    const DbTable *table = subject->table;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].not_null)
            break_not_null(subject, &table->columns[i]);
    FOR_EACH(const DbCheck, check, table->checks)
        if (!check->assumed && !check->routes)
            break_check(subject, check);
    FOR_EACH(const DbKey, key, table->keys)
        if (!key->assumed)
            break_key(subject, key);
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        if (!key->assumed)
            break_foreign_key(subject, key);
}

/* A table is tested within the savepoint of its deepest empty parent, so the rows of their common ancestors
 * are made once. */
typedef struct {
    Subject blank;
    GPtrArray **heirs; /* by table: the Fill that are tested within it. The last is for those of no table */
    Progress *progress;
    bool all_roll_back;
} Tour;

static bool is_tested(const Fill *fill)
{
    return fill->chosen && !fill->skip && !fill->table->bookkeeping;
}

static int by_size(const void *a, const void *b, void *sizes)
{
    return (int)((guint *)sizes)[(*(Fill *const *)a)->table->index] -
           (int)((guint *)sizes)[(*(Fill *const *)b)->table->index];
}

static GPtrArray **find_heirs(Run *run)
{
    guint count = run->fills->len;
    GPtrArray **heirs = arena_new(&run->arena, GPtrArray *, count + 1);
    g_autofree int *depths = g_new0(int, count + 1);
    for (guint i = 0; i <= count; i++)
        heirs[i] = arena_list(&run->arena);
    FOR_EACH(Fill, fill, run->order) {
        if (!is_tested(fill))
            continue;
        int deepest = (int)count;
        FOR_EACH(const Link, link, fill->links) {
            const Fill *parent = link->nullable.count == 0 ? link_parent(link) : NULL;
            if (parent && parent->initial == 0 && depths[parent->table->index] > depths[deepest])
                deepest = parent->table->index;
        }
        depths[fill->table->index] = depths[deepest] + 1;
        g_ptr_array_add(heirs[deepest], fill);
    }
    g_autofree guint *sizes = g_new0(guint, count);
    for (guint i = run->order->len; i-- > 0;) {
        int table = ((const Fill *)run->order->pdata[i])->table->index;
        g_ptr_array_sort_with_data(heirs[table], by_size, sizes);
        FOR_EACH(const Fill, heir, heirs[table])
            sizes[table] += sizes[heir->table->index] + 1;
    }
    return heirs;
}

static bool test_table(const Tour *tour, const Fill *fill, bool is_last, GError **error);

/* `undone` says that a rollback follows. The last heir, which has the most of its own, then gives up its
 * savepoint early, so a long chain of tables nests few. Engines slow down with each that is open. */
static bool test_heirs(const Tour *tour, int table, bool undone, GError **error)
{
    FOR_EACH(const Fill, heir, tour->heirs[table])
        if (!test_table(tour, heir, undone && heir_at + 1 == tour->heirs[table]->len, error))
            return false;
    return true;
}

static bool test_table(const Tour *tour, const Fill *fill, bool is_last, GError **error)
{
    Subject subject = tour->blank;
    subject.fill = fill;
    subject.table = fill->table;
    subject.random = random_stream(subject.run->settings->seed, fill->table->label);
    const DbTable *lasting =
        tour->all_roll_back ? NULL
                            : lasting_table(fill, arena_new(&subject.arena, bool, subject.run->fills->len));
    g_autofree char *savepoint = g_strdup_printf("dbassay_table_%d", fill->table->index);
    size_t start = subject.script->len;
    guint supplied = subject.supplied->len;
    g_string_append_c(subject.script, '\n');
    subject_save(&subject, savepoint, subject.script);
    if (lasting)
        subject.refusal =
            arena_printf(&subject.arena, "it would stay in %s, which cannot roll back", lasting->label);
    else if (fill->table->unfillable)
        subject.refusal = fill->table->unfillable;
    else
        subject_prepare(&subject);
    /* A trigger may want two parents to share an ancestor, which they do if that has just one row. */
    bool starts_over = !subject.base && supplied > 0;
    if (starts_over)
        g_ptr_array_add(tour->heirs[subject.run->fills->len], (Fill *)fill);
    else
        break_constraints(&subject);
    progress_advance(tour->progress, fill->table->label, !starts_over);
    bool is_sound = subject.base && !subject.failure;
    bool released = is_sound && is_last;
    if (released)
        subject_release(&subject, savepoint, subject.script);
    arena_clear(&subject.arena);
    if (is_sound && !subject.failure && !test_heirs(tour, fill->table->index, true, error))
        return false;
    if (!released)
        subject_restore(&subject, savepoint, subject.script);
    arena_clear(&subject.arena);
    g_ptr_array_set_size(subject.supplied, (int)supplied);
    g_prefix_error(&subject.failure, "%s: ", fill->table->label);
    if (is_sound || subject.failure)
        return error_pass(error, subject.failure);
    g_string_truncate(subject.script, start);
    return starts_over || test_heirs(tour, fill->table->index, is_last, error);
}

static int by_table(const void *a, const void *b)
{
    return strcmp((*(ConstraintReport *const *)a)->table, (*(ConstraintReport *const *)b)->table);
}

static bool test_tables(Db *db, const Settings *settings, InvalidReport *report, GString *script,
                        GError **error)
{
    g_autoptr(Run) run = db_begin(db, error) ? run_new(settings, db, error) : NULL;
    if (!run || !survey(run, error))
        return false;
    if (run->fills->len == 0)
        return error_set(error, ERROR_INPUT, "the schema has no tables; name the files that create them");
    const char *helpers = db_expect_helpers(db->dialect);
    if (*helpers && !db_execute(db, helpers, error))
        return false;
    db_expect_head(script, db->dialect);
    g_string_append(script, helpers);
    const GPtrArray *guessed = db_guess_keys(run->schema, &run->arena);
    FOR_EACH(const Fill, fill, run->fills)
        if (is_tested(fill))
            invalid_list_missing(fill->table, guessed, report);
    g_autoptr(Progress) progress = progress_new(run->fills->len);
    Tour tour = {{.run = run, .report = report, .script = script, .supplied = arena_list(&run->arena)},
                 find_heirs(run),
                 progress,
                 true};
    FOR_EACH(const Fill, fill, run->fills)
        tour.all_roll_back &= !fill->table->lacks_rollback;
    if (!test_heirs(&tour, (int)run->fills->len, false, error))
        return false;
    g_ptr_array_sort(report->constraints, by_table);
    db_expect_tail(script);
    return true;
}

static bool test_site(Site *site, InvalidReport *report, GString *script, GError **error)
{
    if (site->settings->schema->len > 0)
        return site_open_scratch(site, error) &&
               test_tables(site->scratch, site->settings, report, script, error);
    g_autoptr(DbPristine) pristine = db_pristine_of_url(site->url, site->scratch_url, error);
    g_autoptr(DbCopy) copy = pristine ? db_copy_new(pristine, error) : NULL;
    Db *db = copy ? db_copy_connection(copy, error) : NULL;
    return db && test_tables(db, site->settings, report, script, error);
}

InvalidReport *generate_invalid(const Settings *settings, GError **error)
{
    g_auto(Site) site = {0};
    if (!site_init(&site, settings, error) || !check_settings(settings, &site, error))
        return NULL;
    site.to_files = true;
    g_autoptr(InvalidReport) report = g_new0(InvalidReport, 1);
    report->constraints = arena_list(&report->arena);
    report->missing = arena_list(&report->arena);
    report->destination = arena_strdup(&report->arena, site_destination(&site));
    g_autoptr(GString) script =
        g_string_new("-- Made by dbassay generate --invalid. Each case has a row that one constraint must "
                     "refuse, and then\n"
                     "-- its valid twin. The script stops at the first surprise, and commits nothing.\n");
    g_autoptr(Staging) staging = staging_for_file(site.path, error);
    return staging && test_site(&site, report, script, error) &&
                   staging_write(staging, script->str, script->len, error) && staging_publish(staging, error)
               ? g_steal_pointer(&report)
               : NULL;
}

void invalid_report_free(InvalidReport *report)
{
    arena_clear(&report->arena);
    g_free(report);
}
