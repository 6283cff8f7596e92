/* The C code of the recorded run: its adequacy, what is left of it by line, and lcov's format. */
#include "report/pieces.h"
#include "report/report.h"

enum { NODE, EDGE, KIND_COUNT = 4, LINES_SHOWN = 10, PER_LINE_SHOWN = 3, TESTS_SHOWN = 10 };

static const char *const kinds[KIND_COUNT] = {"node", "edge", "path", "def-use"};
static const char *const plurals[KIND_COUNT] = {"nodes", "edges", "paths", "def-use pairs"};

typedef struct {
    const StoreRequirement *requirement;
    int kind;
    unsigned tests; /* how many cover it */
} Item;

/* The requirements that are covered once a test has run, with all before it. */
typedef struct {
    const char *test;
    size_t covered[KIND_COUNT];
} Step;

typedef struct {
    Arena arena;
    Item *by_id;
    GPtrArray *items; /* by file, line and kind */
    GPtrArray *steps; /* of the tests that add any */
    size_t all[KIND_COUNT], covered[KIND_COUNT];
} Adequacy;

static void adequacy_clear(Adequacy *adequacy)
{
    arena_clear(&adequacy->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Adequacy, adequacy_clear)

static int compare_places(const Item *a, const Item *b)
{
    int order = strcmp(a->requirement->file, b->requirement->file);
    return order ? order : a->requirement->line - b->requirement->line;
}

static int by_place(const void *left, const void *right)
{
    const Item *a = *(Item *const *)left, *b = *(Item *const *)right;
    int order = compare_places(a, b);
    return order ? order : a->kind - b->kind;
}

static void add_test(Adequacy *adequacy, Store *store, const StoreTest *test)
{
    g_autoptr(GArray) ids = store_coverage(store, test->id);
    bool adds = false;
    for (guint i = 0; i < ids->len; i++) {
        Item *item = &adequacy->by_id[g_array_index(ids, uint32_t, i)];
        if (item->requirement && !item->tests++) {
            adequacy->covered[item->kind]++;
            adds = true;
        }
    }
    Step step = {.test = test->name};
    memcpy(step.covered, adequacy->covered, sizeof step.covered);
    if (adds)
        g_ptr_array_add(adequacy->steps, arena_copy(&adequacy->arena, &step, sizeof step));
}

/* False if the run has no C code. */
static bool adequacy_read(Adequacy *adequacy, Store *store)
{
    if (!store_has_table(store, "c_node"))
        return false;
    Arena *arena = &adequacy->arena;
    const GPtrArray *requirements = store_requirements(store, arena), *tests = store_tests(store, arena);
    adequacy->by_id =
        arena_new(arena, Item, store_integer(store, "SELECT max(id) + 1 FROM requirement", NULL, 0));
    adequacy->items = arena_list(arena);
    adequacy->steps = arena_list(arena);
    FOR_EACH(const StoreRequirement, requirement, requirements) {
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            if (!g_str_equal(requirement->kind, kinds[kind]) || !requirement->file)
                continue;
            adequacy->by_id[requirement->id] = (Item){requirement, kind, 0};
            g_ptr_array_add(adequacy->items, &adequacy->by_id[requirement->id]);
            adequacy->all[kind]++;
        }
    }
    g_ptr_array_sort(adequacy->items, by_place);
    FOR_EACH(const StoreTest, test, tests)
        add_test(adequacy, store, test);
    return adequacy->items->len;
}

static void append_total(GString *out, const Adequacy *adequacy)
{
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (adequacy->all[kind])
            g_string_append_printf(out, "%s %zu of %zu %s (%.1f%%)",
                                   kind ? "," : "C coverage:", adequacy->covered[kind], adequacy->all[kind],
                                   plurals[kind],
                                   report_percent(adequacy->covered[kind], adequacy->all[kind]));
    }
    g_string_append_c(out, '\n');
}

void report_c_total(Store *store, GString *out)
{
    g_auto(Adequacy) adequacy = {0};
    if (adequacy_read(&adequacy, store))
        append_total(out, &adequacy);
}

static void append_steps(GString *out, const Adequacy *adequacy)
{
    g_string_append_c(out, '\n');
    for (int kind = 0; kind < KIND_COUNT; kind++)
        g_string_append_printf(out, adequacy->all[kind] ? "%9s" : "", kinds[kind]);
    g_string_append(out, "  so far, after each test that adds to them\n");
    FOR_EACH(const Step, step, adequacy->steps) {
        if (step_at >= TESTS_SHOWN && step_at + 1 < adequacy->steps->len) {
            g_string_append(out, step_at == TESTS_SHOWN ? "      ...\n" : "");
            continue;
        }
        for (int kind = 0; kind < KIND_COUNT; kind++)
            if (adequacy->all[kind])
                g_string_append_printf(out, "%8.1f%%",
                                       report_percent(step->covered[kind], adequacy->all[kind]));
        report_append_line(g_string_append(out, "  "), step->test, true);
    }
}

static void append_residue(GString *out, const Item *item, bool starts_line)
{
    if (starts_line) {
        row_diff_append_name(out, item->requirement->file);
        g_string_append_printf(out, ":%d:\n", item->requirement->line);
    }
    g_string_append_printf(out, "  - %s: ", kinds[item->kind]);
    report_append_line(out, item->requirement->description, true);
}

/* The summary spends its few lines on the plainest kind that has any left. True if it omits any. */
static bool append_residues(GString *out, const Adequacy *adequacy, bool is_whole)
{
    int last_kind = is_whole ? KIND_COUNT : EDGE;
    while (last_kind < KIND_COUNT && adequacy->covered[NODE] == adequacy->all[NODE] &&
           adequacy->covered[last_kind] == adequacy->all[last_kind])
        last_kind++;
    const Item *last = NULL;
    unsigned lines = 0, on_line = 0;
    bool is_cut = false;
    FOR_EACH(const Item, item, adequacy->items) {
        if (item->tests)
            continue;
        bool starts_line = !last || compare_places(last, item);
        if (!is_whole &&
            (item->kind > last_kind || (starts_line ? lines >= LINES_SHOWN : on_line >= PER_LINE_SHOWN))) {
            is_cut = true;
            continue;
        }
        append_residue(g_string_append(out, last ? "" : "\n"), item, starts_line);
        lines += starts_line;
        on_line = starts_line ? 1 : on_line + 1;
        last = item;
    }
    return is_cut;
}

void report_c(Store *store, GString *out)
{
    g_auto(Adequacy) adequacy = {0};
    if (!adequacy_read(&adequacy, store))
        return;
    append_total(out, &adequacy);
    append_steps(out, &adequacy);
    if (append_residues(out, &adequacy, false))
        g_string_append(out, "\n\"dbassay report --uncovered -\" lists them all.\n");
}

void report_c_uncovered(Store *store, GString *out)
{
    g_auto(Adequacy) adequacy = {0};
    if (!adequacy_read(&adequacy, store))
        return;
    append_total(g_string_append(out, out->len ? "\n" : ""), &adequacy);
    append_residues(out, &adequacy, true);
}

static void append_counts_json(GString *out, const size_t *counts)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        g_string_append_printf(out, "%s\"%s\": %zu", kind ? ", " : "{", kinds[kind], counts[kind]);
    g_string_append_c(out, '}');
}

void report_c_json(Store *store, GString *out)
{
    g_auto(Adequacy) adequacy = {0};
    if (!adequacy_read(&adequacy, store))
        return;
    append_counts_json(g_string_append(out, "\"c\": {\"requirements\": "), adequacy.all);
    append_counts_json(g_string_append(out, ", \"covered\": "), adequacy.covered);
    g_string_append(out, ", \"cumulative\": [");
    FOR_EACH(const Step, step, adequacy.steps) {
        records_append_json_text(g_string_append(out, step_at ? ", {\"test\": " : "{\"test\": "), step->test);
        append_counts_json(g_string_append(out, ", \"covered\": "), step->covered);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "], \"uncovered\": [");
    size_t count = 0;
    FOR_EACH(const Item, item, adequacy.items) {
        const StoreRequirement *requirement = item->requirement;
        if (item->tests)
            continue;
        records_append_json_text(g_string_append(out, count++ ? ", {\"key\": " : "{\"key\": "),
                                 requirement->key);
        records_append_json_text(g_string_append(out, ", \"file\": "), requirement->file);
        g_string_append_printf(out, ", \"line\": %d, \"kind\": \"%s\", \"description\": ", requirement->line,
                               kinds[item->kind]);
        records_append_json_text(out, requirement->description);
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

/* One source file of an lcov tracefile. A count is a number of tests. */
typedef struct {
    GString *out;
    const Item *item;
    GTree *lines; /* each to its count */
    GString *functions, *branches;
    unsigned found[2], hit[2]; /* by kind: of the functions, and of the branches */
} Tracefile;

static int by_number(const void *a, const void *b)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static unsigned count_of(const Tracefile *file, int line)
{
    return GPOINTER_TO_UINT(g_tree_lookup(file->lines, GINT_TO_POINTER(line)));
}

static void add_node(const SqlValue *row, void *data)
{
    Tracefile *file = data;
    unsigned tests = file->item->tests;
    char *rest = (char *)row[0].bytes;
    for (int line; rest && (line = (int)strtol(rest, &rest, 10)) > 0;)
        g_tree_insert(file->lines, GINT_TO_POINTER(line), GUINT_TO_POINTER(MAX(count_of(file, line), tests)));
    if (!row[1].bytes)
        return;
    g_string_append_printf(file->out, "FN:%d,%s\n", file->item->requirement->line, row[1].bytes);
    g_string_append_printf(file->functions, "FNDA:%u,%s\n", tests, row[1].bytes);
    file->found[NODE]++;
    file->hit[NODE] += tests > 0;
}

static void add_edge(Tracefile *file)
{
    int line = file->item->requirement->line;
    g_string_append_printf(file->branches, "BRDA:%d,0,%u,", line, file->found[EDGE]++);
    g_string_append_printf(file->branches, count_of(file, line) || file->item->tests ? "%u\n" : "-\n",
                           file->item->tests);
    file->hit[EDGE] += file->item->tests > 0;
}

static void append_lines(GString *out, GTree *lines)
{
    unsigned hit = 0;
    for (GTreeNode *line = g_tree_node_first(lines); line; line = g_tree_node_next(line)) {
        g_string_append_printf(out, "DA:%d,%u\n", GPOINTER_TO_INT(g_tree_node_key(line)),
                               GPOINTER_TO_UINT(g_tree_node_value(line)));
        hit += g_tree_node_value(line) != NULL;
    }
    g_string_append_printf(out, "LF:%d\nLH:%u\n", g_tree_nnodes(lines), hit);
}

/* It returns the index of the next file's first item. */
static guint append_file(GString *out, Store *store, const char *folder, const GPtrArray *items, guint at)
{
    const char *name = ((const Item *)items->pdata[at])->requirement->file;
    g_autofree char *path = g_strdelimit(g_canonicalize_filename(name, folder), "\r\n", ' ');
    g_autoptr(GString) functions = g_string_new(NULL), branches = g_string_new(NULL);
    g_autoptr(GTree) lines = g_tree_new(by_number);
    Tracefile file = {out, NULL, lines, functions, .branches = branches};
    g_string_append_printf(out, "TN:\nSF:%s\n", path);
    for (; at < items->len && g_str_equal((file.item = items->pdata[at])->requirement->file, name); at++) {
        if (file.item->kind == NODE)
            store_read(store, "SELECT lines, function FROM c_node WHERE key = ?",
                       STORE_VALUES(sql_text(file.item->requirement->key)), add_node, &file);
        else if (file.item->kind == EDGE)
            add_edge(&file);
    }
    g_string_append_printf(out, "%sFNF:%u\nFNH:%u\n%sBRF:%u\nBRH:%u\n", functions->str, file.found[NODE],
                           file.hit[NODE], branches->str, file.found[EDGE], file.hit[EDGE]);
    append_lines(out, lines);
    g_string_append(out, "end_of_record\n");
    return at;
}

void report_lcov(Store *store, GString *out)
{
    g_auto(Adequacy) adequacy = {0};
    if (!adequacy_read(&adequacy, store))
        return;
    const char *folder = store_run(store, &adequacy.arena).folder;
    for (guint at = 0; at < adequacy.items->len;)
        at = append_file(out, store, folder, adequacy.items, at);
}
