#include "explore/smt.h"

#include "explore/problem.h"

#include <math.h>

enum { EFFORT = 3000000, SOLVES_PER_CONTEXT = 500, MOST_CHECKS = 120, MOST_NUDGED = 6, MOST_MOVES = 2 };

struct Smt {
    Z3_context context; /* keeps every expression until it goes */
    unsigned solves;
};

static bool check(Problem *problem, Z3_solver solver)
{
    Z3_context z = problem->z;
    GPtrArray *wishes = problem->wishes;
    Z3_lbool verdict = Z3_solver_check(z, solver);
    if (verdict != Z3_L_TRUE)
        return false;
    for (int i = 0; i < MOST_CHECKS; i++) {
        verdict = Z3_solver_check_assumptions(z, solver, wishes->len, (Z3_ast *)wishes->pdata);
        if (verdict != Z3_L_FALSE)
            break;
        Z3_ast_vector core = Z3_solver_get_unsat_core(z, solver);
        Z3_ast_vector_inc_ref(z, core);
        guint first = wishes->len, at;
        for (unsigned c = 0; c < Z3_ast_vector_size(z, core); c++)
            if (g_ptr_array_find(wishes, Z3_ast_vector_get(z, core, c), &at))
                first = MIN(first, at);
        Z3_ast_vector_dec_ref(z, core);
        if (first == wishes->len)
            break;
        g_ptr_array_remove_index(wishes, first);
    }
    return verdict == Z3_L_TRUE || Z3_solver_check(z, solver) == Z3_L_TRUE;
}

static Z3_ast evaluate(const Problem *problem, Z3_model model, Z3_ast number)
{
    Z3_model_eval(problem->z, model, number, true, &number);
    return number;
}

static int64_t integer_in(const Problem *problem, Z3_model model, Z3_ast number, unsigned width)
{
    int64_t value = 0;
    if (!problem->is_exact) {
        Z3_get_numeral_int64(problem->z, evaluate(problem, model, number), &value);
        return value;
    }
    uint64_t bits = 0;
    Z3_get_numeral_uint64(problem->z, evaluate(problem, model, number), &bits);
    return (int64_t)(bits << (64 - width)) >> (64 - width);
}

/* NULL if it is unchanged. */
static const char *new_text(const Problem *problem, Z3_model model, const Variable *variable)
{
    const Term *term = variable->term;
    if (!variable->number) {
        char *text = arena_alloc(problem->arena, variable->text.room + 1);
        for (size_t i = 0; i < variable->text.room; i++)
            text[i] = (char)integer_in(problem, model, variable->text.bytes[i], 8);
        return g_str_equal(text, term->text) ? NULL : text;
    }
    if (term->width == TRACE_REAL) {
        const char *digits =
            Z3_get_numeral_decimal_string(problem->z, evaluate(problem, model, variable->number), 9);
        return g_ascii_strtod(digits, NULL) == term->real
                   ? NULL
                   : arena_strndup(problem->arena, digits, strcspn(digits, "?"));
    }
    int64_t value = integer_in(problem, model, variable->number, term->width);
    return value == term->value ? NULL : number_text(term, value, problem->arena);
}

/* A whole input comes last, so that a number or a word within it wins. */
static void read_model(const Problem *problem, Z3_model model, GPtrArray *edits)
{
    for (int wholes = 0; wholes < 2; wholes++) {
        FOR_EACH(const Variable, variable, problem->variables) {
            const char *text =
                (variable->term->op == TRACE_INPUT) == wholes ? new_text(problem, model, variable) : NULL;
            if (text && variable->term->op == TRACE_COUNT)
                edits_add(edits, (Edit){.count_of = variable->term, .count = g_ascii_strtoll(text, NULL, 10)},
                          problem->arena);
            else if (text)
                edits_add(edits, (Edit){.stretch = variable->stretch, .text = text}, problem->arena);
        }
    }
}

/* The caller drops it. */
static Z3_model guessed_model(const Problem *problem)
{
    Z3_context z = problem->z;
    Z3_model model = Z3_mk_model(z);
    Z3_model_inc_ref(z, model);
    FOR_EACH(const Variable, variable, problem->variables)
        Z3_add_const_interp(z, model, Z3_get_app_decl(z, Z3_to_app(z, variable->number)),
                            problem_constant(problem, variable->term->width, variable->guess));
    return model;
}

/* How far a comparison's left side is above its right one, by the guesses. */
static double gap_of(Problem *problem, const Term *test)
{
    Z3_model model = guessed_model(problem);
    double gap = (double)integer_in(problem, model, problem_number(problem, test->a), test->a->width) -
                 (double)integer_in(problem, model, problem_number(problem, test->b), test->b->width);
    Z3_model_dec_ref(problem->z, model);
    return gap;
}

/* The index of the first fact that the guesses break; the number of facts if there is none. */
static guint first_broken(const Problem *problem)
{
    Z3_model model = guessed_model(problem);
    guint at = 0;
    while (at < problem->facts->len &&
           Z3_get_bool_value(problem->z, evaluate(problem, model, problem->facts->pdata[at])) == Z3_L_TRUE)
        at++;
    Z3_model_dec_ref(problem->z, model);
    return at;
}

/* Most problems are met by moving an integer or two to where a comparison turns, in a tenth of a search's
 * time. */
static bool nudge(Problem *problem, const GPtrArray *conditions, int moves)
{
    guint broken = first_broken(problem), first = problem->facts->len - conditions->len;
    if (broken == problem->facts->len || broken < first || !moves)
        return broken == problem->facts->len;
    const Term *test = ((const Condition *)conditions->pdata[broken - first])->term;
    if (!trace_is_comparison(test->op) || test->a->width == 1)
        return false;
    FOR_EACH(Variable, variable, problem->variables) {
        int64_t now = variable->term->value;
        if (variable->guess != now || now == INT64_MAX || !(variable->term->inputs & test->inputs))
            continue;
        double gap = gap_of(problem, test);
        variable->guess++;
        double turn = round((double)now + gap / (gap - gap_of(problem, test)));
        for (int i = 0; i < 3 && turn >= 0 && turn < ldexp(1, (int)MIN(variable->term->width, 50) - 1) - 1;
             i++) {
            variable->guess = (int64_t)turn + (i == 2 ? -1 : i);
            if (variable->guess != now && first_broken(problem) != broken &&
                nudge(problem, conditions, moves - 1))
                return true;
        }
        variable->guess = now;
    }
    return false;
}

/* NULL if there is none. The caller drops it. */
static Z3_model find_model(Problem *problem, const GPtrArray *conditions)
{
    Z3_context z = problem->z;
    bool are_integers = problem->is_exact && problem->variables->len <= MOST_NUDGED;
    FOR_EACH(const Variable, variable, problem->variables)
        are_integers &= variable->number != NULL;
    if (are_integers && nudge(problem, conditions, MOST_MOVES))
        return guessed_model(problem);
    Z3_solver solver = Z3_mk_simple_solver(z);
    Z3_solver_inc_ref(z, solver);
    /* A count of steps, unlike a time, gives the same answers on every machine. */
    Z3_params limits = Z3_mk_params(z);
    Z3_params_inc_ref(z, limits);
    Z3_params_set_uint(z, limits, Z3_mk_string_symbol(z, "rlimit"), EFFORT);
    Z3_params_set_bool(z, limits, Z3_mk_string_symbol(z, "ctrl_c"), false);
    Z3_solver_set_params(z, solver, limits);
    Z3_params_dec_ref(z, limits);
    FOR_EACH(struct _Z3_ast, fact, problem->facts)
        Z3_solver_assert(z, solver, fact);
    Z3_model model = check(problem, solver) ? Z3_solver_get_model(z, solver) : NULL;
    if (model)
        Z3_model_inc_ref(z, model);
    Z3_solver_dec_ref(z, solver);
    return model;
}

static Z3_context context_of(Smt *smt)
{
    if (smt->solves++ % SOLVES_PER_CONTEXT == 0) {
        g_clear_pointer(&smt->context, Z3_del_context);
        Z3_config config = Z3_mk_config();
        smt->context = Z3_mk_context(config);
        Z3_del_config(config);
        Z3_set_error_handler(smt->context, NULL);
    }
    return smt->context;
}

bool smt_solve(Smt *smt, const GPtrArray *conditions, uint64_t pinned, GPtrArray *edits, Arena *arena)
{
    g_auto(Arena) scratch = {0};
    Problem problem = problem_new(context_of(smt), conditions, pinned, &scratch);
    Z3_model model = find_model(&problem, conditions);
    if (!model)
        return false;
    problem.arena = arena; /* for the edits */
    read_model(&problem, model, edits);
    Z3_model_dec_ref(problem.z, model);
    return true;
}

Smt *smt_new(void)
{
    return g_new0(Smt, 1);
}

void smt_free(Smt *smt)
{
    if (smt)
        g_clear_pointer(&smt->context, Z3_del_context);
    g_free(smt);
}
