/* The page is its script and style, and the run as JSON, whose members runtime/report/data.js describes. */
#include "report/html.h"

#include "base/runtime.h"
#include "base/text.h"
#include "regress/matrix.h"
#include "regress/regress.h"
#include "report/mutants.h"
#include "report/pieces.h"

enum { MOST_PART_BYTES = 1 << 20, ORDERING_SECONDS = 1, ORDERING_SEED = 1 };

static const char *const scripts[] = {"data.js",  "widgets.js", "tests.js",  "code.js",
                                      "curve.js", "layout.js",  "schema.js", "main.js"};

/* Each is empty unless the store has its table. */
static const struct {
    const char *name, *table, *query;
} lists[] = {
    {"tests", "test",
     "SELECT json_object('id', id, 'name', name, 'file', file, 'line', line, 'outcome', outcome,"
     " 'cost', cost, 'message', message, 'diff', diff, 'isFixture', is_fixture) FROM test ORDER BY id"},
    {"requirements", "requirement",
     "SELECT json_object('id', id, 'kind', kind, 'description', description, 'file', file, 'line', line)"
     " FROM requirement WHERE kind <> 'mutant' ORDER BY id"},
    {"findings", "finding",
     "SELECT json_object('id', id, 'kind', kind, 'message', message, 'detail', detail, 'file', file,"
     " 'test', test) FROM finding WHERE kind <> 'mutant' ORDER BY id"},
    {"statements", "statement",
     "SELECT json_object('id', id, 'normal', normal, 'text', text, 'file', file, 'line', line,"
     " 'scored', scored, 'unparsed', unparsed, 'unmeasured', unmeasured,"
     " 'tests', json((SELECT json_group_array(test) FROM statement_test WHERE statement = s.id)))"
     " FROM statement s ORDER BY id"},
    {"rules", "statement_rule",
     "SELECT json_object('requirement', requirement, 'statement', statement) FROM statement_rule"
     " ORDER BY weight DESC, requirement"},
    {"uses", "statement_column",
     "SELECT json_object('statement', statement, 'table', table_name, 'column', column_name,"
     " 'writes', writes) FROM statement_column"},
    {"columns", "schema_column",
     "SELECT json_object('table', table_name, 'name', name, 'isKey', is_key) FROM schema_column"
     " ORDER BY table_name, position"},
    {"references", "schema_reference",
     "SELECT json_object('table', table_name, 'column', column_name, 'parent', parent)"
     " FROM schema_reference"},
    {"nodes", "c_node",
     "SELECT json_object('requirement', id, 'lines', lines) FROM c_node JOIN requirement USING (key)"},
    {"sources", "c_source", "SELECT json_object('file', file, 'text', text) FROM c_source"},
    {"notes", "mutation_note", "SELECT json_quote(text) FROM mutation_note"},
    {"arguments", "argument", "SELECT json_quote(text) FROM argument ORDER BY id"},
};

/* Before an item of an array. */
static GString *separate(GString *out)
{
    return g_string_append(out, out->str[out->len - 1] == '[' ? "" : ",");
}

static void append_item(const SqlValue *row, void *out)
{
    g_string_append(separate(out), row->bytes);
}

/* How many tests cover each requirement, by id. */
static void append_hits(Store *store, GString *out, Arena *arena)
{
    size_t count = (size_t)store_integer(store, "SELECT count(*) + 1 FROM requirement", NULL, 0);
    unsigned *hits = arena_new(arena, unsigned, count);
    const GPtrArray *tests = store_tests(store, arena);
    FOR_EACH(const StoreTest, test, tests) {
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        for (guint i = 0; i < ids->len; i++)
            hits[list_at(ids, i) < count ? list_at(ids, i) : 0]++;
    }
    g_string_append(out, ",\"hits\":[");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(separate(out), "%u", hits[i]);
    g_string_append_c(out, ']');
}

static void append_ids(GString *out, const char *key, const GPtrArray *names, GHashTable *ids)
{
    g_string_append_printf(out, ",\"%s\":[", key);
    FOR_EACH(const char, name, names)
        g_string_append_printf(separate(out), "%u", GPOINTER_TO_UINT(g_hash_table_lookup(ids, name)));
    g_string_append_c(out, ']');
}

/* Every test may have run a survivor, so their names would make most of the page. */
static void append_mutants(Store *store, GString *out, Arena *arena)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *tests = store_tests(store, arena), *mutants = store_mutants(store, arena);
    FOR_EACH(const StoreTest, test, tests)
        g_hash_table_insert(ids, (void *)test->name, GUINT_TO_POINTER(test->id));
    g_string_append(out, ",\"mutants\":[");
    FOR_EACH(const StoreMutant, mutant, mutants) {
        report_mutant_open_json(separate(out), mutant);
        append_ids(out, "tests", mutant->tests, ids);
        append_ids(out, "killers", mutant->killers, ids);
        g_string_append_c(out, '}');
    }
    g_string_append_c(out, ']');
}

/* It has a step for each test that adds to the coverage. */
static void append_curve(GString *out, const Matrix *matrix, const GArray *order)
{
    const Problem *problem = &matrix->problem;
    g_autofree bool *is_covered = g_new0(bool, problem->coverers.count + 1);
    Score score = regress_score(problem, order);
    report_append_seconds(g_string_append(separate(out), "{\"ce\":"), score.ce);
    report_append_seconds(g_string_append(out, ",\"seconds\":"), score.cost);
    g_string_append(out, ",\"steps\":[");
    double seconds = 0;
    for (guint i = 0, covered = 0; i < order->len && covered < score.covered; i++) {
        guint before = covered, test = list_at(order, i);
        SET_EACH(requirement, &problem->covers, test) {
            covered += !is_covered[*requirement];
            is_covered[*requirement] = true;
        }
        seconds += problem->costs[test];
        if (covered == before)
            continue;
        records_append_json_text(g_string_append(separate(out), "{\"test\":"), matrix->names->pdata[test]);
        report_append_seconds(g_string_append(out, ",\"seconds\":"), seconds);
        g_string_append_printf(out, ",\"tests\":%u,\"covered\":%u}", i + 1, covered);
    }
    g_string_append(out, "]}");
}

static bool append_curves(Store *store, GString *out, Arena *arena, GError **error)
{
    g_autoptr(Matrix) matrix = matrix_of_run(store, NULL, arena_list(arena), error);
    if (!matrix)
        return false;
    g_string_append(out, ",\"curves\":[");
    if (matrix->problem.covers.count > 1 && matrix->problem.coverers.count) {
        Strategy strategy = {METHOD_BEST, METRIC_RATIO, ORDERING_SECONDS, ORDERING_SEED};
        g_autoptr(GArray) recorded = list_up_to(matrix->problem.covers.count);
        g_autoptr(GArray) ordered = regress_prioritize(&matrix->problem, &strategy, 0);
        append_curve(out, matrix, recorded);
        append_curve(out, matrix, ordered);
    }
    g_string_append_c(out, ']');
    return true;
}

static bool append_run(Store *store, GString *out, GError **error)
{
    g_auto(Arena) arena = {0};
    StoreRun run = store_run(store, &arena);
    g_autofree char *project = g_path_get_basename(run.folder ? run.folder : "");
    g_autoptr(GString) json = g_string_new("{\"project\":");
    records_append_json_text(json, project);
    records_append_json_text(g_string_append(json, ",\"engine\":"), run.engine);
    report_append_seconds(g_string_append(json, ",\"seconds\":"), run.seconds);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_string_append_printf(json, ",\n\"%s\":[", lists[i].name);
        if (store_has_table(store, lists[i].table))
            store_read(store, lists[i].query, NULL, 0, append_item, json);
        g_string_append_c(json, ']');
    }
    append_hits(store, json, &arena);
    append_mutants(store, json, &arena);
    if (!append_curves(store, json, &arena, error))
        return false;
    /* Without a <, no text can end the element that holds it. */
    g_autofree char *valid = g_utf8_make_valid(g_string_append_c(json, '}')->str, -1);
    for (const char *at = valid; *at; at++)
        *at == '<' ? g_string_append(out, "\\u003c") : g_string_append_c(out, *at);
    return true;
}

static bool append_part(GString *out, const char *name, GError **error)
{
    g_autofree char *relative = g_build_filename("report", name, NULL);
    g_autofree char *path = runtime_path(relative, error);
    g_autofree char *text = path ? text_read_file(path, MOST_PART_BYTES, error) : NULL;
    return text && g_string_append(out, text);
}

bool report_html(Store *store, GString *out, GError **error)
{
    if (!append_part(out, "page.html", error) ||
        !append_part(g_string_append(out, "<style>\n"), "style.css", error) ||
        !append_run(store, g_string_append(out, "</style>\n<script id=\"run\" type=\"application/json\">"),
                    error))
        return false;
    g_string_append(out, "</script>\n<script type=\"module\">\n");
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        if (!append_part(out, scripts[i], error))
            return false;
    g_string_append(out, "</script>\n");
    return true;
}
