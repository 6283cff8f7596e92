/* Formulas, values as numbers, and solving with wishes. */
#include "cover/model.h"

#include "sql/format.h"

#include <math.h>

typedef struct {
    SqlValue value;
    int64_t code;
} Text;

typedef struct {
    Z3_ast literal;
    WishRank rank;
} Wish;

static bool is_constant(const Model *model, Z3_ast formula, bool value)
{
    return formula == f_bool(model, value);
}

Z3_ast f_bool(const Model *model, bool value)
{
    return value ? Z3_mk_true(model->z3) : Z3_mk_false(model->z3);
}

Z3_ast f_fresh_bool(const Model *model)
{
    return Z3_mk_fresh_const(model->z3, "b", Z3_mk_bool_sort(model->z3));
}

Z3_ast f_fresh_real(const Model *model)
{
    return Z3_mk_fresh_const(model->z3, "r", Z3_mk_real_sort(model->z3));
}

Z3_ast f_number(const Model *model, int64_t number)
{
    return Z3_mk_int64(model->z3, number, Z3_mk_real_sort(model->z3));
}

Z3_ast f_not(const Model *model, Z3_ast a)
{
    return is_constant(model, a, true) || is_constant(model, a, false)
               ? f_bool(model, is_constant(model, a, false))
               : Z3_mk_not(model->z3, a);
}

Z3_ast f_and(const Model *model, Z3_ast a, Z3_ast b)
{
    if (is_constant(model, a, true) || is_constant(model, b, false))
        return b;
    return is_constant(model, b, true) || is_constant(model, a, false)
               ? a
               : Z3_mk_and(model->z3, 2, (Z3_ast[]){a, b});
}

Z3_ast f_or(const Model *model, Z3_ast a, Z3_ast b)
{
    if (is_constant(model, a, false) || is_constant(model, b, true))
        return b;
    return is_constant(model, b, false) || is_constant(model, a, true)
               ? a
               : Z3_mk_or(model->z3, 2, (Z3_ast[]){a, b});
}

Z3_ast f_eq(const Model *model, Z3_ast a, Z3_ast b)
{
    return a == b ? f_bool(model, true) : Z3_mk_eq(model->z3, a, b);
}

Z3_ast f_if(const Model *model, Z3_ast condition, Z3_ast then, Z3_ast otherwise)
{
    if (is_constant(model, condition, true) || then == otherwise)
        return then;
    return is_constant(model, condition, false) ? otherwise
                                                : Z3_mk_ite(model->z3, condition, then, otherwise);
}

Z3_ast f_apply(const Model *model, SqlOp op, Z3_ast a, Z3_ast b)
{
    static Z3_ast (*const binary[])(Z3_context, Z3_ast, Z3_ast) = {
        [SQL_OP_LT] = Z3_mk_lt, Z3_mk_le, Z3_mk_gt, Z3_mk_ge, [SQL_OP_DIVIDE] = Z3_mk_div};
    static Z3_ast (*const variadic[])(Z3_context, unsigned,
                                      const Z3_ast *) = {[SQL_OP_ADD] = Z3_mk_add, Z3_mk_sub, Z3_mk_mul};
    if (op <= SQL_OP_NE)
        return op == SQL_OP_EQ ? f_eq(model, a, b) : f_not(model, f_eq(model, a, b));
    return binary[op] ? binary[op](model->z3, a, b) : variadic[op](model->z3, 2, (Z3_ast[]){a, b});
}

void f_require(const Model *model, Z3_ast condition, Z3_ast consequence)
{
    Z3_ast formula = condition ? f_or(model, f_not(model, condition), consequence) : consequence;
    if (!is_constant(model, formula, true))
        Z3_solver_assert(model->z3, model->search->cover->solver, formula);
}

GArray *f_wishes_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Wish));
}

Z3_ast f_wish(Model *model, WishRank rank, Z3_ast shared, Z3_ast wanted)
{
    if (is_constant(model, wanted, true))
        return shared;
    Wish wish = {shared ? shared : f_fresh_bool(model), rank};
    if (!shared)
        g_array_append_val(model->wishes, wish);
    f_require(model, wish.literal, wanted);
    return wish.literal;
}

/* The lowest wish in the last conflict, and of those the latest; or -1 if no wish is at fault. */
static int weakest_wish(const Model *model)
{
    Z3_ast_vector core = Z3_solver_get_unsat_core(model->z3, model->search->cover->solver);
    Z3_ast_vector_inc_ref(model->z3, core);
    const Wish *wishes = (const Wish *)(void *)model->wishes->data;
    int weakest = -1;
    for (unsigned i = 0; i < Z3_ast_vector_size(model->z3, core); i++) {
        Z3_ast literal = Z3_ast_vector_get(model->z3, core, i);
        for (int w = 0; w < (int)model->wishes->len; w++)
            if (wishes[w].literal == literal && (weakest < 0 || wishes[w].rank < wishes[weakest].rank ||
                                                 (wishes[w].rank == wishes[weakest].rank && w > weakest)))
                weakest = w;
    }
    Z3_ast_vector_dec_ref(model->z3, core);
    return weakest;
}

Z3_model f_solve(Model *model)
{
    Z3_solver solver = model->search->cover->solver;
    g_autofree Z3_ast *literals = g_new(Z3_ast, model->wishes->len + 1);
    for (;;) {
        for (guint i = 0; i < model->wishes->len; i++)
            literals[i] = g_array_index(model->wishes, Wish, i).literal;
        Z3_lbool answer = Z3_solver_check_assumptions(model->z3, solver, model->wishes->len, literals);
        if (answer == Z3_L_TRUE) {
            Z3_model solution = Z3_solver_get_model(model->z3, solver);
            Z3_model_inc_ref(model->z3, solution);
            return solution;
        }
        int weakest = answer == Z3_L_FALSE ? weakest_wish(model) : -1;
        model->search->doubts += answer == Z3_L_UNDEF ? 2 : 0;
        if (weakest < 0)
            return NULL;
        model->search->doubts += g_array_index(model->wishes, Wish, weakest).rank == WISH_VALID;
        g_array_remove_index(model->wishes, (guint)weakest);
    }
}

bool f_holds(const Model *model, Z3_model solution, Z3_ast formula)
{
    Z3_ast value;
    return Z3_model_eval(model->z3, solution, formula, true, &value) && is_constant(model, value, true);
}

/* The servers' usual collations look at letters before their case. */
static int text_order(const Model *model, const SqlValue *a, const SqlValue *b)
{
    int order = model->subject->dialect == SQL_SQLITE ? 0 : g_ascii_strcasecmp(a->bytes, b->bytes);
    return order ? order : sql_value_compare(a, b);
}

/* A new text's code lies halfway between its neighbours'. */
static int64_t text_code(Model *model, const SqlValue *value)
{
    const int64_t gap = INT64_C(1) << 40;
    Text text = {sql_value_copy(value, model->arena), 0};
    Text **texts = (Text **)model->texts->pdata;
    guint low = 0, high = model->texts->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        int order = text_order(model, &text.value, &texts[middle]->value);
        if (!order)
            return texts[middle]->code;
        *(order < 0 ? &high : &low) = order < 0 ? middle : middle + 1;
    }
    if (model->texts->len)
        text.code = !low                       ? texts[0]->code - gap
                    : low == model->texts->len ? texts[low - 1]->code + gap
                                               : (texts[low - 1]->code + texts[low]->code) / 2;
    g_ptr_array_insert(model->texts, (int)low, arena_copy(model->arena, &text, sizeof text));
    return text.code;
}

const SqlValue *model_text_at(const Model *model, guint index)
{
    return &((const Text *)model->texts->pdata[index])->value;
}

Z3_ast f_value(Model *model, const SqlValue *value)
{
    char numeral[400];
    if (value->kind == SQL_TEXT || value->kind == SQL_BLOB)
        return f_number(model, text_code(model, value));
    if (value->kind == SQL_DATE)
        return f_number(model, value->integer * (SQL_DAY / SQL_SECOND));
    if (value->kind == SQL_REAL || value->kind == SQL_NUMBER) {
        /* The last digits of a sum of floats are noise, which no sum of decimals would equal. */
        double real = sql_value_to_real(value), size = fabs(real);
        g_ascii_formatd(numeral, sizeof numeral,
                        size < 1e2   ? "%.9f"
                        : size < 1e5 ? "%.6f"
                                     : "%.3f",
                        isfinite(real) ? real : 0);
    } else {
        int scale = value->kind == SQL_DECIMAL ? value->scale : value->kind >= SQL_TIME ? 6 : 0;
        g_snprintf(numeral, sizeof numeral, "%" G_GINT64_FORMAT "/%" G_GUINT64_FORMAT, value->integer,
                   sql_powers_of_ten[scale]);
    }
    return Z3_mk_numeral(model->z3, numeral, Z3_mk_real_sort(model->z3));
}

Symbol symbol_constant(Model *model, const SqlValue *value)
{
    SqlValue copy = sql_value_copy(value, model->arena);
    bool is_null = value->kind == SQL_NULL;
    return (Symbol){f_bool(model, is_null), is_null ? f_number(model, 0) : f_value(model, value), value->kind,
                    arena_copy(model->arena, &copy, sizeof copy), NULL};
}

Symbol symbol_fresh(const Model *model, SqlValueKind kind)
{
    return (Symbol){f_fresh_bool(model), f_fresh_real(model), kind, NULL, NULL};
}

Symbol symbol_if(const Model *model, Z3_ast condition, Symbol then, Symbol otherwise)
{
    if (is_constant(model, condition, true))
        return then;
    return (Symbol){f_if(model, condition, then.null, otherwise.null),
                    f_if(model, condition, then.value, otherwise.value),
                    then.kind && !(then.constant && otherwise.kind) ? then.kind : otherwise.kind, NULL, NULL};
}

Symbol symbol_beside(Model *model, Symbol symbol, SqlValueKind kind)
{
    static const SqlTypeKind types[SQL_BLOB + 1] = {
        [SQL_BOOL] = SQL_TYPE_BOOLEAN,      [SQL_INT] = SQL_TYPE_DECIMAL,
        [SQL_DECIMAL] = SQL_TYPE_DECIMAL,   [SQL_REAL] = SQL_TYPE_DECIMAL,
        [SQL_DATE] = SQL_TYPE_TIMESTAMP,    [SQL_TIME] = SQL_TYPE_TIME,
        [SQL_INTERVAL] = SQL_TYPE_INTERVAL, [SQL_TIMESTAMP] = SQL_TYPE_TIMESTAMP};
    const SqlValue *constant = symbol.constant;
    char room[SQL_SCALAR_ROOM];
    SqlValue value;
    if (!constant || constant->kind == SQL_NULL || constant->kind == kind)
        return symbol;
    if (kind == SQL_TEXT || kind == SQL_BLOB)
        value = sql_has_bytes(constant)
                    ? sql_bytes(kind, constant->bytes, constant->length)
                    : sql_bytes(kind, room, (size_t)(sql_write_scalar(room, constant) - room));
    else if (constant->kind != SQL_TEXT || !types[kind] ||
             !sql_value_parse(&(SqlType){.kind = types[kind], .name = "", .precision = 6}, constant->bytes,
                              constant->length, model->arena, &value))
        return symbol;
    return symbol_constant(model, &value);
}

Truth symbol_compare(Model *model, Symbol a, SqlOp op, Symbol b)
{
    if (!b.constant || b.kind != SQL_TEXT)
        a = symbol_beside(model, a, b.kind);
    b = symbol_beside(model, b, a.kind);
    Z3_ast known = f_not(model, f_or(model, a.null, b.null)), holds = f_apply(model, op, a.value, b.value);
    return (Truth){f_and(model, known, holds), f_and(model, known, f_not(model, holds))};
}

Z3_ast symbol_same(Model *model, Symbol a, Symbol b)
{
    return f_or(model, f_and(model, a.null, b.null), symbol_compare(model, a, SQL_OP_EQ, b).is_true);
}
