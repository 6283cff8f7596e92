/* Looks for an input that takes one branch another way: with Z3 as far as inputs decide it, and with
 * auxiliary queries as far as rows do. A run confirms each candidate. */
#include "explore/search.h"

enum { CANDIDATES = 3, QUERY_SHARE = 10, FEW_CONDITIONS = 4 };

typedef struct {
    Search *search;
    const Run *run;
    Route route;
    Arena *arena;
    Miss miss;
} Flip;

static bool try_edits(Flip *flip, const GPtrArray *edits, const char *given)
{
    Input *input = input_edit(flip->run->input, edits, flip->arena);
    input->given = given ? given : input->given;
    flip->miss = MISS_WENT_ELSEWHERE;
    return search_try(flip->search, input);
}

/* The commonest question needs no solver: which text equals this one? */
static bool equate_texts(const Condition *wanted, GPtrArray *edits, Arena *arena)
{
    const Term *term = wanted->term, *order = term->a;
    if (term->op != (wanted->holds ? TRACE_EQ : TRACE_NE) || order->op != TRACE_ORDER ||
        term_varies(term->b) || term->b->value)
        return false;
    const Term *input = order->a->inputs ? order->a : order->b,
               *other = order->a->inputs ? order->b : order->a;
    Edit edit = {.text = term_value(other, arena).bytes};
    /* A line may be compared with its end still on it. */
    if (input->op == TRACE_JOIN && !term_varies(input->b)) {
        if (g_str_has_suffix(edit.text, input->b->text))
            edit.text = arena_strndup(arena, edit.text, strlen(edit.text) - strlen(input->b->text));
        input = input->a;
    }
    if (other->inputs || !*edit.text || !term_stretch(input, &edit.stretch))
        return false;
    /* After a prefix, something is likely to be read. */
    if (order->x <= strlen(edit.text))
        edit.text = arena_printf(arena, "%.*s%s", (int)order->x, edit.text,
                                 strchr("=:", edit.text[order->x - 1]) ? "1" : "");
    edits_add(edits, edit, arena);
    return true;
}

static bool solve_inputs(Flip *flip, const GPtrArray *conditions)
{
    GPtrArray *edits = arena_list(flip->arena);
    return smt_solve(flip->search->smt, conditions, flip->route.wanted.term->keys, edits, flip->arena) &&
           try_edits(flip, edits, NULL);
}

static bool change_inputs(Flip *flip)
{
    const Term *wanted = flip->route.wanted.term;
    GPtrArray *edits = arena_list(flip->arena);
    return (wanted->inputs & ~wanted->keys) &&
           ((equate_texts(&flip->route.wanted, edits, flip->arena) && try_edits(flip, edits, NULL)) ||
            solve_inputs(flip, route_on_inputs(&flip->route, flip->arena)));
}

/* NULL if no input gives those values. */
static GPtrArray *edits_for(Flip *flip, const Aim *aim, const GPtrArray *answer, bool keeps_path)
{
    GPtrArray *edits = arena_list(flip->arena), *conditions = arena_list(flip->arena);
    if (!answer_edits(answer, edits, conditions, flip->arena))
        return NULL;
    uint64_t written = 0, numbers = 0;
    FOR_EACH(const Edit, edit, edits)
        written |= edit->stretch.input->inputs;
    FOR_EACH(const Condition, condition, conditions)
        numbers |= condition->term->inputs;
    if (!(numbers & ~written) && conditions->len <= edits->len && !keeps_path)
        return edits;
    bool needs_solver = numbers & ~written;
    FOR_EACH(Condition, condition, aim->path) {
        if (keeps_path && condition->term->inputs & numbers &&
            !(condition->term->inputs & written & ~numbers)) {
            g_ptr_array_add(conditions, condition);
            needs_solver |= (condition->term->inputs & ~written) != 0;
        }
    }
    FOR_EACH(const Condition, condition, conditions)
        needs_solver |= condition->term->op == TRACE_EQ && written & condition->term->inputs &&
                        condition->term->a->op != TRACE_NUMBER &&
                        !term_find(condition->term, TRACE_CHARACTER);
    return !needs_solver || smt_solve(flip->search->smt, conditions, 0, edits, flip->arena) ? edits : NULL;
}

static bool try_answers(Flip *flip, const Aim *aim, const GPtrArray *answers, const char *given)
{
    int tried = 0;
    for (int keeps_path = 1; keeps_path >= 0 && !tried; keeps_path--) {
        FOR_EACH(const GPtrArray, answer, answers) {
            const GPtrArray *edits = tried < CANDIDATES ? edits_for(flip, aim, answer, keeps_path) : NULL;
            tried += edits != NULL;
            if (edits && try_edits(flip, edits, given))
                return true;
        }
    }
    return false;
}

/* A column that is never NULL, and a count that always has its row, need no search. */
static bool is_ruled_out(const Aux *aux, const Condition *wanted)
{
    const Term *term = wanted->term;
    const Statement *statement = term->query ? query_statement(aux, term->query) : NULL;
    if (statement && term->op == TRACE_IS_NULL && wanted->holds &&
        term->y < statement->rows->resolved->results->len)
        return !((const DbField *)statement->rows->resolved->results->pdata[term->y])->nullable;
    return statement && term->op == TRACE_HAS_ROW && statement_is_summary(statement) &&
           wanted->holds != (term->x == 0);
}

static bool ask_database(Flip *flip, Aux *aux, bool adds_rows)
{
    Advisor *advisor = flip->search->advisor;
    if (is_ruled_out(aux, &flip->route.wanted)) {
        flip->miss = MISS_IMPOSSIBLE;
        return false;
    }
    for (int is_strict = 0; is_strict < 2 - adds_rows; is_strict++) {
        const GPtrArray *aims = route_aims(&flip->route, aux, is_strict);
        /* Where no row meets the condition, not all do. */
        if (is_strict && flip->miss != MISS_WENT_ELSEWHERE)
            break;
        FOR_EACH(const Aim, aim, aims) {
            Miss miss = flip->route.wanted.term->from_rows ? MISS_NO_ROWS : MISS_CONTRADICTION;
            const char *given = NULL;
            const GPtrArray *answers =
                adds_rows ? advisor_find_with_rows(advisor, aim, &given) : advisor_find(advisor, aim, &miss);
            flip->miss = MAX(flip->miss, error_is(aux->failure, ERROR_TIMEOUT) ? MISS_SLOW_QUERY : miss);
            if (try_answers(flip, aim, answers, given))
                return true;
        }
    }
    return false;
}

static bool change_rows(Flip *flip, const char *given, bool adds_rows)
{
    Search *search = flip->search;
    bool has_rows = flip->route.wanted.term->from_rows;
    FOR_EACH(const Condition, condition, flip->route.before)
        has_rows |= condition->term->from_rows &&
                    (condition->term->inputs | condition->term->keys) & flip->route.wanted.term->inputs;
    if (!has_rows || search_is_over(search))
        return false;
    double left = (double)(search->deadline - g_get_monotonic_time()) / G_TIME_SPAN_SECOND;
    Aux *aux = advisor_begin(search->advisor, &flip->run->trace->arena, given,
                             CLAMP(left, 0.1, MAX(search->seconds / QUERY_SHARE, 1)), &search->failure);
    bool found = aux && ask_database(flip, aux, adds_rows);
    if (aux)
        advisor_end(search->advisor, search->failure ? NULL : &search->failure);
    return found;
}

static bool follow_route(Flip *flip, bool adds_rows)
{
    const char *given = flip->run->input->given;
    flip->search->conditions += flip->route.before->len;
    /* The rows that were added for this run may be in the way of those that are wanted now. */
    return (adds_rows ? given && change_rows(flip, NULL, true) : change_inputs(flip)) ||
           change_rows(flip, given, adds_rows);
}

/* Of a long path, the branches that enclose the aim mostly suffice, and the others only contradict it. False
 * if the whole path is worth trying. */
static bool follow_enclosing(Flip *flip, bool adds_rows)
{
    Flip direct = *flip;
    direct.route.before = arena_list(flip->arena);
    FOR_EACH(Condition, condition, flip->route.before)
        if (!condition->is_beside)
            g_ptr_array_add(direct.route.before, condition);
    if (flip->route.before->len - direct.route.before->len <= FEW_CONDITIONS)
        return false;
    bool found = follow_route(&direct, adds_rows);
    flip->miss = direct.miss;
    return found || direct.miss != MISS_WENT_ELSEWHERE;
}

Miss search_flip(Search *search, const Task *task, bool adds_rows)
{
    Arena *arena = &task->run->trace->arena;
    Flip flip = {search, task->run, route_to(task->run->trace, task->branch, task->outcome, arena), arena,
                 MISS_CONTRADICTION};
    if (!term_varies(flip.route.wanted.term) && flip.route.branch->from_rows)
        return MISS_IMPOSSIBLE;
    bool is_new = !g_hash_table_contains(search->features, GSIZE_TO_POINTER(search->sought));
    if (flip.route.is_impossible)
        return flip.miss;
    if (!is_new || !follow_enclosing(&flip, adds_rows))
        follow_route(&flip, adds_rows);
    /* The path may demand more than the branch needs, such as the length that a text happens to have. */
    Miss miss = flip.miss;
    GPtrArray *alone = arena_list(arena);
    g_ptr_array_add(alone, &flip.route.wanted);
    if (miss == MISS_CONTRADICTION && !flip.route.wanted.term->from_rows && is_new)
        solve_inputs(&flip, alone);
    return miss;
}
