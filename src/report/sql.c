/* The SQL of the recorded run: its uncovered rules, and the tables that each test used. */
#include "report/pieces.h"
#include "report/report.h"
#include "store/statements.h"

enum { STATEMENTS_SHOWN = 10, RULES_SHOWN = 5 };

/* A statement, and what is missing for it. */
typedef struct {
    const StoreStatement *statement;
    GPtrArray *uncovered; /* StoreRule, worst first */
    int weight;           /* their sum */
} Gap;

typedef struct {
    Arena arena;
    GPtrArray *tests, *requirements, *statements;
    GPtrArray *gaps; /* worst first */
    size_t rules, covered, scored, unparsed, unmeasured;
} Coverage;

static void coverage_clear(Coverage *coverage)
{
    arena_clear(&coverage->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Coverage, coverage_clear)

static int heavier_rule_first(const void *a, const void *b)
{
    return (*(StoreRule *const *)b)->weight - (*(StoreRule *const *)a)->weight;
}

static int worse_gap_first(const void *left, const void *right)
{
    const Gap *a = *(Gap *const *)left, *b = *(Gap *const *)right;
    int order = heavier_rule_first(a->uncovered->pdata, b->uncovered->pdata);
    return order ? order : b->weight - a->weight;
}

static void coverage_read(Coverage *coverage, Store *store)
{
    Arena *arena = &coverage->arena;
    coverage->tests = store_tests(store, arena);
    coverage->requirements = store_requirements(store, arena);
    coverage->statements = store_statements(store, arena);
    coverage->gaps = arena_list(arena);
    const bool *is_covered = store_covered(store, arena);
    FOR_EACH(const StoreStatement, statement, coverage->statements) {
        Gap gap = {statement, arena_list(arena), 0};
        FOR_EACH(StoreRule, rule, statement->rules) {
            if (rule->requirement - 1 < coverage->requirements->len && !is_covered[rule->requirement]) {
                g_ptr_array_add(gap.uncovered, rule);
                gap.weight += rule->weight;
            }
        }
        g_ptr_array_sort(gap.uncovered, heavier_rule_first);
        if (gap.uncovered->len)
            g_ptr_array_add(coverage->gaps, arena_copy(arena, &gap, sizeof gap));
        coverage->rules += statement->rules->len;
        coverage->covered += statement->rules->len - gap.uncovered->len;
        coverage->unmeasured += (size_t)statement->unmeasured;
        coverage->scored += statement->scored;
        coverage->unparsed += statement->unparsed != NULL;
    }
    g_ptr_array_sort(coverage->gaps, worse_gap_first);
}

static const StoreRequirement *requirement_of(const Coverage *coverage, const StoreRule *rule)
{
    return coverage->requirements->pdata[rule->requirement - 1];
}

static GPtrArray *test_names(Coverage *coverage, const Gap *gap)
{
    GPtrArray *names = arena_list(&coverage->arena);
    FOR_EACH(const void, id, gap->statement->tests)
        if (GPOINTER_TO_UINT(id) - 1 < coverage->tests->len)
            g_ptr_array_add(names,
                            (void *)((StoreTest *)coverage->tests->pdata[GPOINTER_TO_UINT(id) - 1])->name);
    return names;
}

static void append_statement(GString *out, const StoreStatement *statement, bool is_whole)
{
    g_string_append_c(out, '\n');
    if (statement->file) {
        row_diff_append_name(out, statement->file);
        g_string_append_printf(out, ":%d: ", statement->line);
    }
    report_append_line(out, statement->normal, is_whole);
}

static void append_gap(GString *out, Coverage *coverage, const Gap *gap, bool is_whole)
{
    append_statement(out, gap->statement, is_whole);
    guint shown = is_whole ? gap->uncovered->len : MIN(gap->uncovered->len, RULES_SHOWN);
    for (guint i = 0; i < shown; i++)
        report_append_line(g_string_append(out, "  - "),
                           requirement_of(coverage, gap->uncovered->pdata[i])->description, true);
    if (shown < gap->uncovered->len)
        g_string_append_printf(out, "  and %u more\n", gap->uncovered->len - shown);
    report_append_run_by(out, test_names(coverage, gap));
}

static void append_total(GString *out, const Coverage *coverage)
{
    size_t ignored = coverage->statements->len - coverage->scored - coverage->unparsed;
    if (coverage->rules)
        g_string_append_printf(out, "SQL coverage: %zu of %zu rules (%.1f%%)", coverage->covered,
                               coverage->rules, report_percent(coverage->covered, coverage->rules));
    else
        g_string_append(out, "SQL coverage: no rules were measured");
    g_string_append_printf(out, ", in %zu statement%s", coverage->scored, coverage->scored == 1 ? "" : "s");
    if (ignored)
        g_string_append_printf(out, "; %zu ignored", ignored);
    if (coverage->unparsed)
        g_string_append_printf(out, "; %zu could not be parsed", coverage->unparsed);
    if (coverage->unmeasured)
        g_string_append_printf(out, "; %zu more rule%s could not be measured", coverage->unmeasured,
                               coverage->unmeasured == 1 ? "" : "s");
    g_string_append_c(out, '\n');
}

void report_sql_total(Store *store, GString *out)
{
    g_auto(Coverage) coverage = {0};
    coverage_read(&coverage, store);
    if (coverage.statements->len)
        append_total(out, &coverage);
}

bool report_sql_percent(Store *store, double *percent)
{
    g_auto(Coverage) coverage = {0};
    coverage_read(&coverage, store);
    *percent = 100.0 * (double)coverage.covered / (double)MAX(coverage.rules, 1);
    return coverage.rules;
}

/* One line may build many statements. Drops the rules that `told` has for this line, and adds the others. */
static void keep_untold(Gap *gap, Coverage *coverage, GHashTable *told)
{
    GPtrArray *untold = arena_list(&coverage->arena);
    FOR_EACH(StoreRule, rule, gap->uncovered)
        if (!gap->statement->file || untold->len >= RULES_SHOWN ||
            g_hash_table_add(told,
                             arena_printf(&coverage->arena, "%s:%d %s", gap->statement->file,
                                          gap->statement->line, requirement_of(coverage, rule)->description)))
            g_ptr_array_add(untold, rule);
    gap->uncovered = untold;
}

void report_sql(Store *store, GString *out)
{
    g_auto(Coverage) coverage = {0};
    coverage_read(&coverage, store);
    if (coverage.statements->len)
        append_total(out, &coverage);
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    size_t statements = 0, rules = 0;
    FOR_EACH(Gap, gap, coverage.gaps) {
        keep_untold(gap, &coverage, told);
        if (gap->uncovered->len && statements++ < STATEMENTS_SHOWN) {
            append_gap(out, &coverage, gap, false);
            rules += MIN(gap->uncovered->len, RULES_SHOWN);
        }
    }
    if (coverage.covered + rules < coverage.rules || coverage.unparsed)
        g_string_append(out, "\n\"dbassay report --uncovered -\" lists them all.\n");
}

void report_uncovered(Store *store, GString *out)
{
    g_auto(Coverage) coverage = {0};
    coverage_read(&coverage, store);
    append_total(out, &coverage);
    FOR_EACH(const Gap, gap, coverage.gaps)
        append_gap(out, &coverage, gap, true);
    FOR_EACH(const StoreStatement, statement, coverage.statements) {
        if (!statement->unparsed)
            continue;
        append_statement(out, statement, true);
        report_append_line(g_string_append(out, "  not parsed: "), statement->unparsed, true);
    }
    report_c_uncovered(store, out);
}

static void append_gap_json(GString *out, Coverage *coverage, const Gap *gap)
{
    records_append_json_text(g_string_append(out, "{\"sql\": "), gap->statement->normal);
    records_append_json_text(g_string_append(out, ", \"file\": "), gap->statement->file);
    g_string_append_printf(out, ", \"line\": %d, \"tests\": ", gap->statement->line);
    report_append_json_texts(out, test_names(coverage, gap));
    g_string_append(out, ", \"rules\": [");
    FOR_EACH(const StoreRule, rule, gap->uncovered) {
        const StoreRequirement *requirement = requirement_of(coverage, rule);
        records_append_json_text(g_string_append(out, rule_at ? ", {\"key\": " : "{\"key\": "),
                                 requirement->key);
        records_append_json_text(g_string_append(out, ", \"kind\": "), rule->kind);
        records_append_json_text(g_string_append(out, ", \"description\": "), requirement->description);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

void report_sql_json(Store *store, GString *out)
{
    g_auto(Coverage) coverage = {0};
    coverage_read(&coverage, store);
    if (!coverage.statements->len)
        return;
    g_string_append_printf(
        out,
        "\"sql\": {\"statements\": %zu, \"unparsed\": %zu, \"rules\": %zu, \"covered\": %zu, "
        "\"uncovered\": [",
        coverage.scored, coverage.unparsed, coverage.rules, coverage.covered);
    FOR_EACH(const Gap, gap, coverage.gaps)
        append_gap_json(g_string_append(out, gap_at ? ", " : ""), &coverage, gap);
    g_string_append(out, "]}");
}

static void append_use(const SqlValue *row, void *out)
{
    for (int i = 0; i < 4; i++) {
        row_diff_append_name(out, row[i].bytes ? row[i].bytes : "");
        g_string_append_c(out, i < 3 ? '\t' : '\n');
    }
}

void report_tables(Store *store, GString *out)
{
    if (store_has_table(store, "statement"))
        store_read(
            store,
            "SELECT name, iif(writes, 'writes', 'reads'), table_name, group_concat(nullif(column_name, ''))"
            " FROM (SELECT DISTINCT test, writes, table_name, column_name"
            "       FROM statement_test JOIN statement_column USING (statement) ORDER BY 1, 2, 3, 4)"
            " JOIN test ON id = test GROUP BY test, writes, table_name",
            NULL, 0, append_use, out);
}
