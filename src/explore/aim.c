#include "explore/aim.h"

#include "explore/input.h"
#include "sql/format.h"

enum { MOST_CONDITIONS = 400, MOST_ON_ROWS = 24 };

static void add_condition(GPtrArray *conditions, Condition condition, Arena *arena)
{
    g_ptr_array_add(conditions, arena_copy(arena, &condition, sizeof condition));
}

static bool same_pass(Iteration a, Iteration b)
{
    return a.query == b.query && a.row == b.row;
}

/* Calls `visit` on each fact about a query that the term needs, also through the holes of those queries. */
static void each_fact(const Term *term, void (*visit)(const Term *fact, void *data), void *data)
{
    for (const Query *last = NULL; term && term->op == TRACE_ACCUMULATE;
         last = term->within.query, term = term->a) {
        if (term->within.query != last) {
            visit(term, data);
            each_fact(term->within.query->term, visit, data);
        }
    }
    if (!term || !term->from_rows)
        return;
    if (term->query && term->op != TRACE_QUERY)
        visit(term, data);
    each_fact(term->a, visit, data);
    each_fact(term->b, visit, data);
    each_fact(term->op == TRACE_QUERY ? NULL : term->c, visit, data);
}

static void note_pass(const Term *fact, void *passes)
{
    Iteration pass = {fact->query, fact->x};
    if (fact->op == TRACE_CELL || fact->op == TRACE_IS_NULL)
        g_array_append_val((GArray *)passes, pass);
}

/* Of a loop, the passes count whose rows the aim reads, and the one that broke out of it. */
static bool pass_matters(Iteration pass, const GArray *passes, const Term *aim)
{
    for (guint i = 0; i < passes->len; i++)
        if (same_pass(pass, g_array_index(passes, Iteration, i)))
            return true;
    return !pass.query->has_ended && pass.row == pass.query->last_row && aim->within.query != pass.query;
}

static Condition has_rows(Query *query, Arena *arena)
{
    return (Condition){term_new((Term){TRACE_HAS_ROW, 1, query->term, .query = query, .value = true}, arena),
                       .holds = true};
}

/* False if it says nothing that another run need repeat. */
static bool condition_on_way(const Term *branch, const GArray *passes, const Term *aim, Condition *condition,
                             Arena *arena)
{
    *condition = condition_of(branch->op == TRACE_HAZARD ? branch->a : branch->c, branch->op != TRACE_HAZARD);
    const Term *term = condition->term;
    Iteration pass = branch->within;
    if (term->op == TRACE_HAS_ROW && query_loops_at(term->query, branch->site)) {
        Iteration outer = term->query->term->within;
        *condition = has_rows(term->query, arena);
        return term->x == 0 && (!outer.query || pass_matters(outer, passes, aim));
    }
    if (!pass.query || !term->from_rows)
        return term_varies(term) && (branch->op != TRACE_HAZARD || !term->from_rows);
    return pass_matters(pass, passes, aim) && !term_find(term, TRACE_ACCUMULATE);
}

Route route_to(Trace *trace, size_t index, size_t outcome, Arena *arena)
{
    const Term *aim = trace->branches->pdata[index];
    Route route = {condition_of(aim->op == TRACE_HAZARD ? aim->a : term_outcome(aim, outcome, arena), true),
                   aim, arena_list(arena), false};
    route.is_impossible = !term_varies(route.wanted.term);
    g_autoptr(GArray) passes = g_array_new(false, false, sizeof(Iteration));
    each_fact(route.wanted.term, note_pass, passes);
    for (Iteration pass = aim->within; pass.query && !term_reads(route.wanted.term, pass.query);
         pass = pass.query->term->within)
        g_array_append_val(passes, pass);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) enclosing = g_hash_table_new(NULL, NULL);
    for (const Term *branch = aim->b; branch; branch = branch->b)
        g_hash_table_add(enclosing, (void *)branch);
    for (size_t i = 0; i < index; i++) {
        const Term *branch = trace->branches->pdata[i];
        Condition condition;
        if (!condition_on_way(branch, passes, aim, &condition, arena))
            continue;
        condition.is_beside =
            !g_hash_table_contains(enclosing, branch) && condition.term->op != TRACE_HAS_ROW;
        if (condition.term->hash == route.wanted.term->hash)
            route.is_impossible |= condition.holds != route.wanted.holds && branch->op != TRACE_HAZARD &&
                                   branch->site != aim->site;
        else if (g_hash_table_add(seen, GSIZE_TO_POINTER(condition.term->hash)))
            add_condition(route.before, condition, arena);
    }
    if (route.before->len > MOST_CONDITIONS)
        g_ptr_array_remove_range(route.before, 0, route.before->len - MOST_CONDITIONS);
    return route;
}

static uint64_t inputs_of(const Term *term, bool through_queries)
{
    return term->inputs | (through_queries ? term->keys : 0);
}

static uint64_t connected_inputs(const Route *route, bool through_queries)
{
    uint64_t inputs = inputs_of(route->wanted.term, through_queries);
    for (uint64_t before = 0; before != inputs;) {
        before = inputs;
        FOR_EACH(const Condition, condition, route->before)
            if (inputs_of(condition->term, through_queries) & inputs)
                inputs |= inputs_of(condition->term, through_queries);
    }
    return inputs;
}

GPtrArray *route_on_inputs(const Route *route, Arena *arena)
{
    uint64_t inputs = connected_inputs(route, false);
    GPtrArray *conditions = arena_list(arena);
    add_condition(conditions, route->wanted, arena);
    FOR_EACH(Condition, condition, route->before)
        if (condition->term->inputs & inputs)
            g_ptr_array_add(conditions, condition);
    return conditions;
}

typedef struct {
    GPtrArray *queries;
    bool adds, has_all;
} Reach;

static void note_query(const Term *fact, void *data)
{
    Reach *reach = data;
    Query *query = fact->query ? fact->query : fact->within.query;
    if (g_ptr_array_find(reach->queries, query, NULL))
        return;
    reach->has_all = false;
    if (reach->adds)
        g_ptr_array_add(reach->queries, query);
}

/* An INSERT that may do nothing tells by its count what a refusal would have told. */
static Query *tested_write(Condition *condition, const Aux *aux)
{
    const Term *term = condition->term, *fact = term->op == TRACE_EQ || term->op == TRACE_NE ? term->a : term;
    if (term->op == TRACE_ACCEPTED)
        return term->query;
    const Statement *statement =
        fact->op == TRACE_ROWS || fact->op == TRACE_HAS_ROW ? query_statement(aux, fact->query) : NULL;
    if (!statement || statement->tree->kind != SQL_STATEMENT_INSERT || !statement->tree->select ||
        !statement->tree->select->queries->rows.count)
        return NULL;
    condition->holds ^= term->op == TRACE_NE;
    return fact->query;
}

static void add_on_rows(Aim *aim, Condition condition, Reach *reach, const Aux *aux)
{
    Query *write = tested_write(&condition, aux);
    GPtrArray *conditions = arena_list(aux->arena);
    if (!write)
        add_condition(conditions, condition, aux->arena);
    else if (condition.holds)
        query_refusals(aux, write, condition.term, conditions);
    FOR_EACH(Condition, part, conditions) {
        part->holds ^= write != NULL;
        reach->has_all = true;
        each_fact(part->term, note_query, reach);
        g_ptr_array_add(reach->has_all && !condition.is_beside ? aim->core : aim->others, part);
    }
}

static void add_aim(GPtrArray *aims, const Route *route, GPtrArray *core, const Aux *aux, bool is_strict,
                    const Query *whole_loop)
{
    Arena *arena = aux->arena;
    Aim aim = {core, arena_list(arena), arena_list(arena), is_strict};
    Reach reach = {arena_list(arena), true, true};
    FOR_EACH(const Condition, condition, core)
        each_fact(condition->term, note_query, &reach);
    reach.adds = false;
    uint64_t inputs = connected_inputs(route, true);
    FOR_EACH(Condition, condition, route->before) {
        const Term *term = condition->term;
        if (whole_loop && term_reads(term, whole_loop) && term->op != TRACE_HAS_ROW)
            continue;
        if (!term->from_rows && term->inputs & inputs)
            g_ptr_array_add(aim.path, condition);
        else if (term->from_rows && (inputs_of(term, true) & inputs || !inputs_of(term, true)) &&
                 aim.core->len + aim.others->len < MOST_ON_ROWS)
            add_on_rows(&aim, *condition, &reach, aux);
    }
    if (core->len && (aim.others->len || ((const Condition *)core->pdata[0])->term->from_rows))
        g_ptr_array_add(aims, arena_copy(arena, &aim, sizeof aim));
}

static void find_loop(const Term *fact, void *found)
{
    if (fact->op != TRACE_ACCUMULATE && fact->op != TRACE_ROWS && fact->query->loops &&
        !*(const Term **)found)
        *(const Term **)found = fact;
}

/* The count of the rows that fail the condition is 0. */
static Condition no_row_fails(const Route *route, const Term *cell, Arena *arena)
{
    Iteration pass = {cell->query, cell->x};
    Term fails = {TRACE_BRANCH, .b = route->branch->b, .site = route->branch->site, .within = pass,
                  .c = route->wanted.holds ? term_new((Term){TRACE_NOT, 1, .a = route->wanted.term}, arena)
                                           : route->wanted.term};
    const Term *zero = term_of_number(64, 0, arena);
    const Term *count = term_new((Term){TRACE_ACCUMULATE, 64, zero, term_of_number(64, 1, arena),
                                        term_new(fails, arena), TRACE_ADD, .within = pass},
                                 arena);
    return (Condition){term_new((Term){TRACE_EQ, 1, count, .b = zero}, arena), .holds = true};
}

GPtrArray *route_aims(const Route *route, const Aux *aux, bool is_strict)
{
    Arena *arena = aux->arena;
    GPtrArray *aims = arena_list(arena), *core = arena_list(arena), *refusals = arena_list(arena);
    Condition wanted = route->wanted;
    const Term *cell = NULL;
    if (is_strict && wanted.term->op != TRACE_HAS_ROW)
        each_fact(wanted.term, find_loop, &cell);
    Query *write = cell ? NULL : tested_write(&wanted, aux);
    if (write)
        query_refusals(aux, write, wanted.term, refusals);
    else
        add_condition(core, cell ? no_row_fails(route, cell, arena) : wanted, arena);
    if (cell)
        add_condition(core, has_rows(cell->query, arena), arena);
    FOR_EACH(Condition, refusal, refusals) {
        refusal->holds ^= wanted.holds;
        g_ptr_array_add(core, refusal);
        if (!wanted.holds) {
            add_aim(aims, route, core, aux, is_strict, NULL);
            core = arena_list(arena);
        }
    }
    add_aim(aims, route, core, aux, is_strict, cell ? cell->query : NULL);
    /* What is not one kind of refusal may be another. */
    if (write && wanted.holds && wanted.term->op == TRACE_ACCEPTED && wanted.term->x) {
        Term *any = arena_copy(arena, wanted.term, sizeof *any);
        any->x = 0;
        Route other = *route;
        other.wanted = (Condition){any, .holds = false};
        g_ptr_array_extend(aims, route_aims(&other, aux, is_strict), NULL, NULL);
    }
    return aims;
}

static bool assign_number(const Term *term, SqlValue value, GPtrArray *edits, GPtrArray *conditions,
                          Arena *arena)
{
    if (value.kind == SQL_TEXT && (!value.length || sql_scan_number(value.bytes, value.length, &value) == 0))
        return false;
    if (value.kind > SQL_REAL && value.kind != SQL_NUMBER)
        return false;
    Term constant = {TRACE_CONSTANT, term->width,
                     .real = value.kind <= SQL_INT ? (double)value.integer : sql_value_to_real(&value)};
    double most = term->width < 64 ? (double)(UINT64_C(1) << (term->width - 1)) : 9e18;
    if (term->width != TRACE_REAL && !(constant.real >= -most && constant.real < most))
        return false;
    if (term->width != TRACE_REAL)
        constant.value = value.kind <= SQL_INT ? value.integer : (int64_t)constant.real;
    add_condition(conditions,
                  (Condition){term_new((Term){TRACE_EQ, 1, term, .b = term_new(constant, arena)}, arena),
                              .holds = true},
                  arena);
    Edit edit = {0};
    g_autoptr(GString) real = g_string_new(NULL);
    if (term->op != TRACE_NUMBER || !term_stretch(term, &edit.stretch))
        return true;
    sql_append_display(real, &value);
    edit.text =
        term->width == TRACE_REAL ? arena_strdup(arena, real->str) : number_text(term, constant.value, arena);
    edits_add(edits, edit, arena);
    return true;
}

static bool assign_text(const Term *term, const char *text, GPtrArray *edits, GPtrArray *conditions,
                        Arena *arena);

/* Each piece takes the text up to the constant that follows it; without one, as much as it has now. */
static bool assign_pieces(const Term *term, const char *text, GPtrArray *edits, GPtrArray *conditions,
                          Arena *arena)
{
    GPtrArray *pieces = arena_list(arena);
    term_pieces(term, pieces);
    FOR_EACH(const Term, piece, pieces) {
        const Term *next = piece_at + 1 < pieces->len ? pieces->pdata[piece_at + 1] : NULL;
        size_t length = !term_varies(piece) || next ? strnlen(text, strlen(piece->text)) : strlen(text);
        if (term_varies(piece) && next && !term_varies(next))
            length = strstr(text, next->text) ? (size_t)(strstr(text, next->text) - text) : strlen(text);
        if (!term_varies(piece) && !g_str_has_prefix(text, piece->text))
            length = strspn(piece->text, "%") == strlen(piece->text) ? 0 : length;
        if (term_varies(piece) &&
            !assign_text(piece, arena_strndup(arena, text, length), edits, conditions, arena))
            return false;
        text += length;
    }
    return true;
}

static bool assign_text(const Term *term, const char *text, GPtrArray *edits, GPtrArray *conditions,
                        Arena *arena)
{
    Edit edit = {.text = text};
    if (term->op == TRACE_JOIN)
        return assign_pieces(term, text, edits, conditions, arena);
    if (term->op == TRACE_WRITTEN)
        return assign_number(term->a,
                             term->x == 10
                                 ? sql_text(text)
                                 : sql_int((int64_t)g_ascii_strtoull(text, NULL, term->x == 8 ? 8 : 16)),
                             edits, conditions, arena);
    if (!term_stretch(term, &edit.stretch))
        return term->a && term->a->width == TRACE_TEXT &&
               assign_text(term->a, text, edits, conditions, arena);
    edits_add(edits, edit, arena);
    return edit.stretch.input->x != TRACE_LINE || !strchr(text, '\n');
}

bool answer_edits(const GPtrArray *answer, GPtrArray *edits, GPtrArray *conditions, Arena *arena)
{
    FOR_EACH(const Unknown, unknown, answer) {
        g_autoptr(GString) text = g_string_new(NULL);
        sql_append_display(text, &unknown->value);
        if (!(unknown->term->width == TRACE_TEXT
                  ? assign_text(unknown->term, arena_strdup(arena, text->str), edits, conditions, arena)
                  : assign_number(unknown->term, unknown->value, edits, conditions, arena)))
            return false;
    }
    return true;
}
