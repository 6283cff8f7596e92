#include "base/process.h"
#include "regress/changes.h"
#include "regress/problem.h"
#include "store/c_code.h"
#include "store/statements.h"

#include <stdlib.h>
#include <string.h>

enum { BEFORE, AFTER };

/* A line that a node runs. */
typedef struct {
    int64_t line;
    uint32_t node, entry; /* requirements: the node, and the one that enters its function */
} Site;

typedef struct {
    Arena arena;
    const char *revision, *top, *here;
    GHashTable *sites;   /* from a file's whole path to its array of Site */
    GHashTable *sources; /* likewise, to its text at the time of the run */
    GPtrArray *mutants;
    uint32_t entry;
    GHashTable *nodes;  /* the changed ones */
    const char *shared; /* the file in hand, if others may use its macros or variables without running it */
    const char *everything; /* a file that selects every test */
    GError **error;
} Changes;

static void changes_clear(Changes *changes)
{
    g_hash_table_unref(changes->sites);
    g_hash_table_unref(changes->sources);
    g_hash_table_unref(changes->nodes);
    arena_clear(&changes->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Changes, changes_clear)

static char *whole_path(Changes *changes, const char *file, const char *folder)
{
    return arena_own(&changes->arena, g_canonicalize_filename(file, folder), g_free);
}

/* Its output, which may hold NULs. */
static char *git(Changes *changes, const char *const *argv, GError **error)
{
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {argv, (const char *[]){"GIT_LITERAL_PATHSPECS=1", "GIT_DIFF_OPTS", NULL},
                        .folder = changes->top};
    if (!process_run(&spec, &result, error))
        return NULL;
    if (result.status == 0)
        return arena_copy(&changes->arena, result.out->str, result.out->len + 1);
    error_set(error, ERROR_INPUT, "--since: git says: %.*s", (int)strcspn(result.err->str, "\n"),
              result.err->str);
    return NULL;
}

static void read_node(const SqlValue *row, void *data)
{
    Changes *changes = data;
    uint32_t node = (uint32_t)row[0].integer;
    changes->entry = row[3].integer ? node : changes->entry;
    g_autofree char *path = g_canonicalize_filename(row[1].bytes, changes->here);
    if (!g_hash_table_contains(changes->sites, path))
        g_hash_table_insert(changes->sites, arena_strdup(&changes->arena, path),
                            g_array_new(FALSE, FALSE, sizeof(Site)));
    GArray *sites = g_hash_table_lookup(changes->sites, path);
    char *rest = (char *)row[2].bytes;
    for (int64_t line; (line = strtoll(rest, &rest, 10)) > 0;)
        g_array_append_vals(sites, &(Site){line, node, changes->entry}, 1);
}

static void mark(Changes *changes, uint32_t node)
{
    g_hash_table_add(changes->nodes, GUINT_TO_POINTER(node));
}

static void mark_file(Changes *changes, const GArray *sites)
{
    changes->everything = changes->everything ? changes->everything : changes->shared;
    for (guint i = 0; i < sites->len; i++)
        mark(changes, g_array_index(sites, Site, i).node);
}

/* A line that no node runs, such as a declaration, stands for its function; outside any, for its file. So
 * does the gap after a line, where new code may be reached without either neighbour; and a line that `moves`
 * others, as it becomes more lines or fewer. */
static void mark_line(Changes *changes, const GArray *sites, int64_t line, bool is_gap, bool moves)
{
    const Site *before = NULL, *after = NULL;
    bool is_run = false;
    for (guint i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        if (site->line == line && !is_gap) {
            mark(changes, moves ? site->entry : site->node);
            is_run = true;
        } else if (site->line <= line) {
            before = !before || site->line > before->line ? site : before;
        } else {
            after = !after || site->line < after->line ? site : after;
        }
    }
    if (!is_run && before && after && before->entry == after->entry)
        mark(changes, before->entry);
    else if (!is_run)
        mark_file(changes, sites);
}

static void read_source(const SqlValue *row, void *data)
{
    Changes *changes = data;
    if (sql_has_bytes(&row[0]) && sql_has_bytes(&row[1]))
        g_hash_table_insert(changes->sources, whole_path(changes, row[0].bytes, changes->here),
                            arena_strdup(&changes->arena, row[1].bytes));
}

/* Whether the run was recorded from this text. Its mutants' lines also tell of a program that was stale. */
static bool was_recorded_from(Changes *changes, const char *path, const char *text)
{
    const char *kept = g_hash_table_lookup(changes->sources, path);
    if (kept && g_strcmp0(kept, text) != 0)
        return false;
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    int count = (int)g_strv_length(lines);
    FOR_EACH(const StoreCMutant, mutant, changes->mutants) {
        g_autofree char *file = g_canonicalize_filename(mutant->file, changes->here);
        if (!g_str_equal(file, path))
            continue;
        g_autofree char *first = g_strndup(mutant->source, strcspn(mutant->source, "\n"));
        if (mutant->line < 1 || mutant->line > count ||
            !g_str_equal(g_strstrip(first), g_strstrip(lines[mutant->line - 1])))
            return false;
    }
    return count > 0;
}

/* Reads " -12,3 +12,4", and returns what follows. */
static char *mark_hunk(Changes *changes, const GArray *sites, char *at, const bool *sides)
{
    int64_t first[2], count[2];
    for (int side = BEFORE; side <= AFTER; side++) {
        first[side] = strtoll(at + 2, &at, 10);
        count[side] = *at == ',' ? strtoll(at + 1, &at, 10) : 1;
    }
    for (int side = BEFORE; side <= AFTER; side++)
        for (int64_t i = 0; sides[side] && i < MAX(count[side], 1); i++)
            mark_line(changes, sites, first[side] + i, count[side] == 0, count[BEFORE] != count[AFTER]);
    return at;
}

/* Whether a line seems to begin a variable that is not static. */
static bool exports_data(const char *text)
{
    return text && g_regex_match_simple("^(?!(static|typedef|extern)\\b)[A-Za-z_][^(\\n]*([=;]|\\(\\*)", text,
                                        G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static bool mark_source(Changes *changes, const char *file, const char *path, const GArray *sites)
{
    g_autofree char *now = NULL;
    g_file_get_contents(path, &now, NULL, NULL);
    const char *blob = arena_printf(&changes->arena, "%s:%s", changes->revision, file);
    const char *then = git(changes, (const char *[]){"git", "cat-file", "blob", blob, NULL}, NULL);
    bool sides[] = {was_recorded_from(changes, path, then), was_recorded_from(changes, path, now)};
    bool is_shared = !g_regex_match_simple("\\.(c|cc|cpp|cxx)$", file, G_REGEX_RAW, 0) ||
                     exports_data(then) || exports_data(now);
    changes->shared = is_shared ? file : NULL;
    if (!sides[BEFORE] && !sides[AFTER])
        mark_file(changes, sites);
    char *at = git(changes,
                   (const char *[]){"git", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--text",
                                    "-U0", "--inter-hunk-context=0", changes->revision, "--", file, NULL},
                   changes->error);
    for (char *hunk = at; hunk && (hunk = strstr(hunk, "\n@@ -"));)
        hunk = mark_hunk(changes, sites, hunk + 3, sides);
    return at != NULL;
}

/* Flags the tests that are written in the file. False if there are none. */
static bool flag_own_tests(Changes *changes, const char *path, const GPtrArray *tests, bool *touched)
{
    bool found = false;
    FOR_EACH(const StoreTest, test, tests) {
        g_autofree char *file = test->file ? g_canonicalize_filename(test->file, changes->here) : NULL;
        if (g_strcmp0(file, path) == 0)
            found = touched[test_at + 1] = true;
    }
    return found;
}

/* Prose, or a migration that is read for itself. */
static bool is_harmless(Changes *changes, const char *path, const GPtrArray *migrations)
{
    FOR_EACH(const char, migration, migrations)
        if (g_str_equal(whole_path(changes, migration, changes->here), path))
            return true;
    return g_regex_match_simple(
        "\\.(md|rst|adoc)$|/(README|LICENSE|COPYING|NEWS|CHANGELOG|\\.gitignore)(\\.txt)?$", path,
        G_REGEX_RAW, 0);
}

static void flag_runners(Changes *changes, Store *store, const GPtrArray *tests, bool *touched)
{
    FOR_EACH(const StoreTest, test, tests) {
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        for (guint i = 0; i < ids->len; i++)
            touched[test_at + 1] |= g_hash_table_contains(changes->nodes, GUINT_TO_POINTER(list_at(ids, i)));
    }
}

static char *list_files(Changes *changes, const char *revision)
{
    const char *commit = arena_printf(&changes->arena, "%s^{commit}", revision);
    char *top = git(changes, (const char *[]){"git", "rev-parse", "--show-toplevel", NULL}, changes->error);
    if (!top)
        return NULL;
    char *hash = git(
        changes, (const char *[]){"git", "rev-parse", "--verify", "--end-of-options", commit, NULL}, NULL);
    if (!hash) {
        error_set(changes->error, ERROR_INPUT, "--since: git knows no revision \"%s\"", revision);
        return NULL;
    }
    changes->top = g_strchomp(top);
    changes->revision = g_strchomp(hash);
    return git(changes,
               (const char *[]){"git", "diff", "--name-only", "--no-renames", "-z", hash, "--", NULL},
               changes->error);
}

bool changes_since(Store *store, const char *revision, const GPtrArray *migrations, bool *touched,
                   GString *notes, GError **error)
{
    g_auto(Changes) changes = {
        .sites = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
        .sources = g_hash_table_new(g_str_hash, g_str_equal),
        .nodes = g_hash_table_new(NULL, NULL),
        .error = error};
    Arena *arena = &changes.arena;
    const char *file = list_files(&changes, revision);
    if (!file)
        return false;
    changes.here = arena_own(arena, realpath(".", NULL), free);
    changes.mutants = store_c_mutants(store, arena);
    if (store_has_table(store, "c_source"))
        store_read(store, "SELECT * FROM c_source", NULL, 0, read_source, &changes);
    if (store_has_table(store, "c_node"))
        store_read(store,
                   "SELECT r.id, r.file, n.lines, n.function IS NOT NULL FROM requirement r"
                   " JOIN c_node n USING (key) WHERE r.file IS NOT NULL ORDER BY r.id",
                   NULL, 0, read_node, &changes);
    const GPtrArray *tests = store_tests(store, arena);
    for (; *file; file += strlen(file) + 1) {
        const char *path = whole_path(&changes, file, changes.top);
        const GArray *sites = g_hash_table_lookup(changes.sites, path);
        if (sites && !mark_source(&changes, file, path, sites))
            return false;
        if (!sites && !flag_own_tests(&changes, path, tests, touched) && !changes.everything &&
            !is_harmless(&changes, path, migrations))
            changes.everything = file;
    }
    flag_runners(&changes, store, tests, touched);
    if (changes.everything) {
        g_string_append_printf(
            notes, "the run cannot tell what the change to %s reaches, so it selects every test\n",
            changes.everything);
        memset(touched, true, tests->len + 1);
    }
    return true;
}
