/* Private: a SELECT as a formula over a few symbolic rows.
 *
 * Each source of each query gets rows of its own, which may be absent, or the same as other rows. Values are
 * reals: times count seconds, and texts are codes that sort as they do. Whatever else would be good, such as
 * believable values and few rows, is a wish, which gives way in a conflict. The formula only approximates
 * SQL, so the engine has the last word. */
#pragma once

#include "cover/search.h"
#include "rules/subject.h"

/* Lower ones give way first. */
typedef enum { WISH_VALUE, WISH_CHANGE, WISH_NOT_NULL, WISH_FEW_ROWS, WISH_FRESH, WISH_VALID } WishRank;

typedef struct Row Row;

typedef struct {
    Row *row;
    int column;
    const SqlDomain *domain;
    Z3_ast null, value;
    Z3_ast count;       /* of a counted domain: how many steps `value` is */
    bool given;         /* the query reads it; otherwise the generator chooses it */
    GPtrArray *hints;   /* Sample: conditions on it alone, which its wished value should meet */
    GPtrArray *choices; /* SqlValue, best first. It takes one of them if it is text or `sampled` */
    bool sampled;
    Z3_ast wish;          /* for its value */
    Z3_ast far_wishes[3]; /* in a first copy: those that the far ones share */
} Cell;

struct Row {
    const DbTable *table;
    int index; /* among the table's */
    int copy;  /* among its source's */
    Row *first_copy;
    Z3_ast present;
    Z3_ast id;        /* the index of the first row that it is the same as */
    Z3_ast is_new;    /* present, and that is its own */
    Cell **cells;     /* by column; NULL until it is read */
    Z3_ast is_stored; /* it has the key of one of the stored rows that we know */
    Z3_ast same_wish; /* in a first copy: that the others are the same row */
};

/* The rows from this copy on are only compared with the earlier ones, so that the formula stays small. */
enum { FAR_COPY = 3 };

typedef struct {
    Z3_ast null, value;
    SqlValueKind kind; /* SQL_NULL if it is not known */
    const SqlValue *constant;
    Cell *cell; /* if it is that cell's value */
} Symbol;

typedef struct {
    Z3_ast is_true, is_false;
} Truth;

/* An expression that Z3 cannot follow. Our evaluator, or else the engine, computes it on some choices of its
 * cells. */
typedef struct {
    SqlExpr *expr; /* bound to a table of the inputs */
    DbTable *table;
    Symbol *inputs;
    const GPtrArray *uses; /* the columns in `expr` */
    Symbol result;
    bool is_used; /* in the formula, and not just as a hint */
} Sample;

typedef struct Scope Scope;

typedef struct {
    Row *row;
    GPtrArray *outputs; /* Scope, of a subquery or a common table */
    Z3_ast matched;     /* false where an outer join puts NULLs */
} Instance;

/* One combination of a block's rows. */
struct Scope {
    const Block *block;
    const Scope *outer;
    Instance *instances; /* by source */
    Z3_ast present, active;
    const Scope *first; /* of its copies, or NULL if it is that */
    int copy;
    GPtrArray *group; /* Scope: the rows behind it, if it stands for a group */
    Row *row;         /* in place of all these, for an expression that is bound to its table */
};

typedef struct {
    Search *search;
    Subject *subject;
    Z3_context z3;
    Arena *arena;
    int width; /* how many rows a group or a subquery may have */
    int depth;
    bool is_closing, is_finishing;
    int *fresh_keys;  /* by table: how many went to rows that refer to it */
    GPtrArray **rows; /* Row, by table */
    size_t row_count;
    GPtrArray *texts;   /* Text, in order */
    GPtrArray *samples; /* Sample */
    GPtrArray *closures;
    GArray *wishes;
} Model;

/* formula.c */
Z3_ast f_bool(const Model *model, bool value);
Z3_ast f_fresh_bool(const Model *model);
Z3_ast f_fresh_real(const Model *model);
Z3_ast f_number(const Model *model, int64_t number);
Z3_ast f_not(const Model *model, Z3_ast a);
Z3_ast f_and(const Model *model, Z3_ast a, Z3_ast b);
Z3_ast f_or(const Model *model, Z3_ast a, Z3_ast b);
Z3_ast f_eq(const Model *model, Z3_ast a, Z3_ast b);
Z3_ast f_if(const Model *model, Z3_ast condition, Z3_ast then, Z3_ast otherwise);
Z3_ast f_apply(const Model *model, SqlOp op, Z3_ast a, Z3_ast b);         /* a comparison, or + - * / */
void f_require(const Model *model, Z3_ast condition, Z3_ast consequence); /* `condition` may be NULL */

/* The wish's literal, to give as `shared` where several should give way together; that may be NULL. */
Z3_ast f_wish(Model *model, WishRank rank, Z3_ast shared, Z3_ast wanted);

GArray *f_wishes_new(void);

/* NULL if there is no solution. The caller releases it. */
Z3_model f_solve(Model *model);
bool f_holds(const Model *model, Z3_model solution, Z3_ast formula);

/* The real that stands for a value other than NULL. A text is added to `texts`. */
Z3_ast f_value(Model *model, const SqlValue *value);
const SqlValue *model_text_at(const Model *model, guint index);

Symbol symbol_constant(Model *model, const SqlValue *value);
Symbol symbol_fresh(const Model *model, SqlValueKind kind);
Symbol symbol_if(const Model *model, Z3_ast condition, Symbol then, Symbol otherwise);

/* A constant as it would be read beside a value of that kind. */
Symbol symbol_beside(Model *model, Symbol symbol, SqlValueKind kind);
Truth symbol_compare(Model *model, Symbol a, SqlOp op, Symbol b);
Z3_ast symbol_same(Model *model, Symbol a, Symbol b); /* IS NOT DISTINCT FROM */

/* expressions.c */
Symbol encode_value(Model *model, const Scope *scope, const SqlExpr *expr);
Truth encode_truth(Model *model, const Scope *scope, const SqlExpr *expr); /* NULL is true */

/* The same as is_true, for a WHERE or an ON, whose parts are hints for their cells. */
Z3_ast encode_filter(Model *model, const Scope *scope, const SqlExpr *expr);

/* samples.c. NULL unless the expression reads a few cells and nothing else. Only with one cell may it need
 * the engine. */
Sample *sample_new(Model *model, const Scope *scope, const SqlExpr *expr);
Symbol sample_use(Model *model, Sample *sample);

/* Fills in `choices`. `fresh`, unless NULL, is the value to wish for. */
void sample_choose(Model *model, Cell *cell, const SqlValue *fresh);
void sample_define(Model *model, const Sample *sample);

/* queries.c. Each Scope is one row of the result, if it is `active`. With `required`, the first must be. */
GPtrArray *encode_select(Model *model, const Scope *outer, const SqlSelect *select, bool required);
Symbol encode_result(Model *model, const Scope *output, size_t index);
Symbol encode_column(Model *model, const Scope *scope, const SqlExpr *column);

/* Says that no other symbolic row meets a query's conditions. Call it when all queries are encoded. */
void encode_closures(Model *model);

/* aggregates.c: what also depends on the rows that the database holds. */
Symbol encode_aggregate(Model *model, const Scope *scope, const SqlExpr *call);
Symbol encode_subquery(Model *model, const Scope *scope, const SqlExpr *expr);
Truth encode_membership(Model *model, const Scope *scope, const SqlExpr *expr); /* EXISTS, IN, ANY or ALL */
void encode_fresh_group(Model *model, const Scope *group);

/* rows.c */
Row *row_new(Model *model, const DbTable *table, Z3_ast present, Row *first_copy, int copy);
Symbol row_value(Model *model, Row *row, int column);

/* With -1 for each part that is not simply a unique column. */
DbColumnList key_columns(const DbKey *key, Arena *arena);

/* Adds what the schema and the stored rows demand, and the wishes for values. */
void rows_finish(Model *model);

/* solution.c: adds the GivenRow of a solution. False if one of them is stored already, which the next model
 * of the search will know. */
bool solution_rows(Model *model, Z3_model solution, GArray *given);
