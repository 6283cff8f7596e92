#include "cli/regress_input.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "db/db.h"
#include "db/migrations.h"
#include "regress/changes.h"
#include "store/mutants.h"
#include "store/whole.h"

#include <string.h>

enum { MOST_MIGRATION_BYTES = 1 << 30 };

static bool select_by_migration(Store *store, const char *path, bool *touched, GString *notes, GError **error)
{
    g_auto(Arena) arena = {0};
    const char *engine = store_run(store, &arena).engine;
    SqlDialect dialect = SQL_SQLITE;
    g_autofree char *script = text_read_file(path, MOST_MIGRATION_BYTES, error);
    if (!script || (engine && !db_dialect_parse(engine, &dialect, error)))
        return false;
    db_keep_up_part(script);
    changes_of_migration(store, dialect, script, touched, notes);
    return true;
}

static Store *open_run(const char *path, bool selects, GString *notes, GError **error)
{
    bool is_earlier;
    g_autoptr(Store) store = store_open_whole(path, &is_earlier, error);
    if (is_earlier)
        g_string_append(notes, "the last run left tests out, so this reads the whole run before it\n");
    if (!store || !store_is_partial(store))
        return g_steal_pointer(&store);
    g_string_append(notes, "the recorded run left tests out, and so does this\n");
    if (!selects)
        return g_steal_pointer(&store);
    error_set(error, ERROR_INPUT,
              "the recorded run left tests out; run \"dbassay test\" on the whole suite first");
    return NULL;
}

/* What runs outside any test may be there for all of them. */
static void spread_fixture(const GPtrArray *tests, bool *touched, GString *notes)
{
    FOR_EACH(const StoreTest, test, tests) {
        if (test->is_fixture && touched[test_at + 1] && memchr(touched + 1, false, tests->len)) {
            g_string_append(notes,
                            "the change reaches what runs outside any test, so it selects every test\n");
            memset(touched, true, tests->len + 1);
        }
    }
}

static void note_empty_tests(const Matrix *matrix, GString *notes)
{
    size_t count = 0;
    const char *first = NULL;
    FOR_EACH(const char, name, matrix->names)
        if (!sets_size(&matrix->problem.covers, name_at) && !count++)
            first = name;
    if (count)
        g_string_append_printf(
            notes, "tests that cover nothing that was measured, and are left out: %zu, such as %s\n", count,
            first);
}

static Matrix *read_run(const Settings *settings, bool reduces, GString *notes, GError **error)
{
    g_autofree char *path = store_path(settings->shard, settings->shard_count);
    bool selects = settings->since || settings->migrations->len;
    g_autoptr(Store) store = open_run(path, selects, notes, error);
    if (!store)
        return NULL;
    g_auto(Arena) arena = {0};
    const GPtrArray *tests = selects ? store_tests(store, &arena) : NULL;
    bool *touched = selects ? arena_new(&arena, bool, tests->len + 1) : NULL;
    if (settings->since &&
        !changes_since(store, settings->since, settings->migrations, touched, notes, error))
        return NULL;
    FOR_EACH(const char, migration, settings->migrations)
        if (!select_by_migration(store, migration, touched, notes, error))
            return NULL;
    if (selects)
        spread_fixture(tests, touched, notes);
    if (reduces && !store_was_mutated(store))
        g_string_append(
            notes, "coverage alone loses faults; after \"dbassay mutate\", killed mutants are kept too\n");
    Matrix *matrix = matrix_of_run(store, touched, settings->requirements, error);
    if (matrix && reduces)
        note_empty_tests(matrix, notes);
    if (matrix && selects)
        g_string_append_printf(notes, "tests that the change touches: %u\n", matrix->names->len);
    return matrix;
}

static bool check_usage(const Settings *settings, const char *path, GError **error)
{
    if (path && settings->lcov_inputs->len)
        return error_set(error, ERROR_INPUT, "name a matrix or --lcov, not both");
    if (settings->junit_inputs->len && !settings->lcov_inputs->len)
        return error_set(error, ERROR_INPUT, "--junit gives only times; add the coverage with --lcov");
    if ((path || settings->lcov_inputs->len) &&
        (settings->since || settings->migrations->len || settings->requirements->len))
        return error_set(
            error, ERROR_INPUT,
            "--since, --migration and --requirements need the recorded run, not a matrix or --lcov");
    return true;
}

Matrix *regress_input(const Settings *settings, const char *path, bool reduces, GError **error)
{
    if (!check_usage(settings, path, error))
        return NULL;
    g_autoptr(GString) notes = g_string_new(NULL);
    Matrix *matrix = path ? matrix_read(path, error)
                     : settings->lcov_inputs->len
                         ? matrix_import(settings->lcov_inputs, settings->junit_inputs, notes, error)
                         : read_run(settings, reduces, notes, error);
    for (char *rest = notes->str, *line; matrix && *(line = strsep(&rest, "\n"));)
        terminal_print(stderr, STYLE_WARNING, "note: %s\n", line);
    return matrix;
}
