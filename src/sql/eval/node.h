/* The evaluator's own tree. Binding compiles each SqlExpr into nodes whose types are settled, whose implicit
 * conversions are spelled out, and whose constant parts are folded.
 *
 * A node yields values as its engine holds them. SQLite's are NULL, INT, REAL, TEXT and BLOB alone; only
 * PostgreSQL has BOOL; char(n) is held without its padding. */
#pragma once

#include "base/random.h"
#include "sql/calendar.h"
#include "sql/eval.h"

/* Within the numbers, the texts and the moments, a type converts implicitly to those after it. */
typedef enum {
    TYPE_OTHER,   /* we can only tell whether it is NULL */
    TYPE_LITERAL, /* NULL or a quoted string, which takes the type that its place asks for */
    TYPE_ANY,     /* everything in SQLite */
    TYPE_BOOL,
    TYPE_INT2,
    TYPE_INT4,
    TYPE_INT8,
    TYPE_UNSIGNED,
    TYPE_NUMERIC,
    TYPE_FLOAT4,
    TYPE_FLOAT8,
    TYPE_MONEY,
    TYPE_CITEXT,
    TYPE_VARCHAR,
    TYPE_BPCHAR,
    TYPE_TEXT,
    TYPE_BYTEA,
    TYPE_DATE,
    TYPE_TIMESTAMP,
    TYPE_TIMESTAMPTZ,
    TYPE_TIME,
    TYPE_INTERVAL, /* `length` holds its months, and `scale` is 1 if its days are all in whole days */
    TYPE_UUID,
    TYPE_JSON,
    TYPE_JSONB,
    TYPE_ENUM,
    TYPE_ARRAY, /* KIND_ARRAY */
    TYPE_RANGE, /* KIND_RANGE */
} TypeId;

typedef struct {
    TypeId id, element;
    const SqlType *labels; /* the enum that it or its element is */
} Type;

#define TYPE(type_id) ((Type){.id = (type_id)})
#define IS_INTEGER(id) ((id) >= TYPE_INT2 && (id) <= TYPE_UNSIGNED)
#define IS_NUMBER(id) ((id) >= TYPE_INT2 && (id) <= TYPE_FLOAT8)
#define IS_FLOAT(id) ((id) == TYPE_FLOAT4 || (id) == TYPE_FLOAT8)
#define IS_TEXT(id) ((id) >= TYPE_CITEXT && (id) <= TYPE_TEXT)
#define IS_MOMENT(id) ((id) >= TYPE_DATE && (id) <= TYPE_TIMESTAMPTZ)
#define IS_JSON(id) ((id) == TYPE_JSON || (id) == TYPE_JSONB)

static inline Type eval_element_type(Type type)
{
    return (Type){.id = type.element, .labels = type.labels};
}

/* Kinds that never leave the evaluator. `bytes` points to `length` values. */
enum { KIND_ARRAY = SQL_BLOB + 1, KIND_RANGE };

static inline const SqlValue *eval_items(const SqlValue *list)
{
    return (const SqlValue *)(const void *)list->bytes;
}

typedef enum {
    BY_BYTES,
    BY_LOCALE,  /* equal only if the bytes are, in an order that we do not know */
    BY_NOCASE,  /* SQLite's */
    BY_FOLDING, /* MySQL's that ignore case, and perhaps accents */
    BY_CITEXT,
    BY_UNSURE, /* may or may not ignore case */
} Collation;

typedef enum { FROM_DEFAULT, FROM_COLUMN, FROM_COLLATE } CollationSource;

typedef enum {
    AFFINITY_NONE,
    AFFINITY_BLOB,
    AFFINITY_TEXT,
    AFFINITY_NUMERIC,
    AFFINITY_INTEGER,
    AFFINITY_REAL
} Affinity;

typedef SqlBinding Node;
typedef SqlEvalStatus Evaluate(const Node *node, const SqlEvalContext *context, SqlValue *result);

struct SqlBinding {
    Evaluate *evaluate;
    bool constant;                   /* `value` is the result */
    uint8_t ready_kind, ready_scale; /* a column's value of this kind and scale needs no conversion */
    int column;                      /* or -1 */
    SqlValue value;
    const Node **args;
    size_t count;
    int variant;      /* for `evaluate` */
    const void *data; /* likewise */
    SqlDialect dialect;
    Type type;
    Collation comparison; /* of its args */
    Collation collation;  /* of its result */
    CollationSource source;
    Affinity affinity;
    int64_t padding; /* the n of char(n), or 0 */
    bool supported;
    bool is_condition; /* it gives 1, 0 or NULL */
    bool lazy;         /* it may have an answer though some arg is unsupported */
    bool varies;       /* it reads the row or the clock */
    bool doomed;       /* it has a constant part that raises an error */
    bool may_fold;     /* the engine may settle it, or a part, by a constant operand alone */
    bool rounded;      /* it has a rounded part */
    size_t cost;       /* the nodes under it, a shared one counted each time */
};

static inline SqlEvalStatus eval_node(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    if (node->constant) {
        *result = node->value;
        return SQL_EVAL_OK;
    }
    if (node->column >= 0 && context->row && context->row[node->column].kind == node->ready_kind &&
        context->row[node->column].scale == node->ready_scale) {
        *result = context->row[node->column];
        return SQL_EVAL_OK;
    }
    return node->evaluate(node, context, result);
}

/* Returns from the caller unless the status is SQL_EVAL_OK. */
#define TRY(attempt)                                                                                         \
    do {                                                                                                     \
        SqlEvalStatus tried = (attempt);                                                                     \
        if (G_UNLIKELY(tried != SQL_EVAL_OK))                                                                \
            return tried;                                                                                    \
    } while (0)

static inline SqlEvalStatus eval_known_if(bool known)
{
    return known ? SQL_EVAL_OK : SQL_EVAL_UNKNOWN;
}

/* What PostgreSQL refuses, MySQL refuses or lets pass according to its sql_mode. */
static inline SqlEvalStatus eval_refusal(const Node *node)
{
    return node->dialect == SQL_POSTGRES ? SQL_EVAL_ERROR : SQL_EVAL_UNKNOWN;
}

/* An operand's error is certain only if the engine reads it. PostgreSQL alone always reads on after a NULL.
 */
static inline SqlEvalStatus eval_operand(const Node *node, size_t position, bool saw_null,
                                         const SqlEvalContext *context, SqlValue *result)
{
    SqlEvalStatus status = eval_node(node->args[position], context, result);
    if (G_LIKELY(status == SQL_EVAL_OK))
        return status;
    return node->may_fold || (saw_null && node->dialect != SQL_POSTGRES) ? SQL_EVAL_UNKNOWN : status;
}

static inline SqlValue eval_boolean(const Node *node, bool truth)
{
    return sql_counted(node->dialect == SQL_POSTGRES ? SQL_BOOL : SQL_INT, truth);
}

static inline SqlValue eval_interval(int32_t months, int64_t microseconds)
{
    return (SqlValue){.kind = SQL_INTERVAL, .length = (uint32_t)months, .integer = microseconds};
}

static inline bool eval_text_is(const SqlValue *text, const char *word)
{
    return text->length == strlen(word) && g_ascii_strncasecmp(text->bytes, word, text->length) == 0;
}

typedef struct {
    const SqlScope *scope;
    SqlDialect dialect;
    Arena *arena;
    GHashTable *bound; /* the expressions that are done, since the arms of a CASE share one */
} Binder;

#define NODES(...) (const Node *[]){__VA_ARGS__}, sizeof((const Node *[]){__VA_ARGS__}) / sizeof(const Node *)

/* node.c. Set a new node's own fields, then finish it. No function that makes a node returns NULL. */
Node *eval_new(const Binder *binder, Evaluate *evaluate, Type type, const Node *const *args, size_t count);
Node *eval_finish(const Binder *binder, Node *node);
Node *eval_constant(const Binder *binder, Type type, SqlValue value);
Node *eval_unsupported(const Binder *binder);
Node *eval_clone(const Binder *binder, const Node *node);
Node *eval_new_condition(const Binder *binder, Evaluate *evaluate, const Node *const *args, size_t count);

/* types.c */
Type eval_type_of(SqlDialect dialect, const SqlType *type);
const SqlType *eval_type_named(const Binder *binder, const char *name); /* or NULL */
const SqlType *eval_type_described(TypeId id);

/* The type in which an operator takes its operands, or that a CASE gives its results; TYPE_OTHER if none. */
typedef enum { FOR_OPERATOR, FOR_RESULT } Unification;
Type eval_unify(const Binder *binder, const Node *const *nodes, size_t count, Unification purpose);

/* convert.c */
const Node *eval_coerce(const Binder *binder, const Node *node, Type type);
Node *eval_cast(const Binder *binder, const Node *node, const SqlType *type);
Node *eval_store(const Binder *binder, const Node *arg, const SqlType *type); /* as a column would */
const Node *eval_padded(const Binder *binder, const Node *node);              /* with the spaces of char(n) */
SqlEvalStatus eval_read(const Node *node, Type type, Arena *arena, SqlValue *text);
SqlEvalStatus eval_write(const Node *node, TypeId from, Arena *arena, SqlValue *value);
SqlEvalStatus eval_fit_integer(const Node *node, TypeId id, Int128 number, SqlValue *result);

/* affinity.c: SQLite's conversions. */
typedef enum { APPLY_AFFINITY, CAST_TO_AFFINITY, READ_AS_OPERAND } SqliteConversion;
Affinity eval_affinity_named(const char *type_name);
Node *eval_sqlite_convert(const Binder *binder, const Node *arg, SqliteConversion how, Affinity affinity);

/* logic.c */
const Node *eval_condition(const Binder *binder, const Node *node); /* as 1, 0 or NULL */
const Node *eval_connective(const Binder *binder, bool is_or, const Node *const *args, size_t count);
const Node *eval_not(const Binder *binder, const Node *arg);
const Node *eval_is_null(const Binder *binder, const Node *arg);
const Node *eval_case(const Binder *binder, const Node *const *args, size_t count);
const Node *eval_coalesce(const Binder *binder, const Node *const *args, size_t count);

/* compare.c. A comparison gives the set of orders that two values may be in. */
enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_UNEQUAL = 5, ORDER_ANY = 7 };

static inline unsigned order_of(Int128 a, Int128 b)
{
    return a < b ? ORDER_LESS : a > b ? ORDER_GREATER : ORDER_EQUAL;
}

unsigned eval_order(const Node *node, Type type, const SqlValue *a, const SqlValue *b);
SqlEvalStatus eval_decide(unsigned orders, unsigned wanted, bool *holds);
const Node *eval_compare(const Binder *binder, SqlOp op, const Node *left, const Node *right);
const Node *eval_same(const Binder *binder, const Node *left, const Node *right);
const Node *eval_in(const Binder *binder, const Node *const *args, size_t count);
const Node *eval_quantified(const Binder *binder, SqlOp op, bool all, const Node *left, const Node *array);

/* collate.c */
unsigned eval_order_text(const Node *node, Collation collation, const SqlValue *a, const SqlValue *b);

/* match.c */
const Node *eval_match(const Binder *binder, SqlMatch match, const Node *const *args, size_t count);
const char *eval_match_regex(const Node *node);

/* call.c: functions, and operators by their spelling. */
const Node *eval_call(const Binder *binder, const char *name, const Node *const *args, size_t count);

/* array.c and range.c */
const Node *eval_array(const Binder *binder, Type element, const Node *const *args, size_t count);
SqlEvalStatus eval_read_array(const Node *node, Type element, Arena *arena, SqlValue *text);
SqlEvalStatus eval_read_range(const Node *node, Type element, Arena *arena, SqlValue *text);
SqlEvalStatus eval_write_array(Arena *arena, SqlValue *array);
SqlEvalStatus eval_write_range(Arena *arena, SqlValue *range);

/* The item of an array or a range at `at`, up to one of `stops`. Returns its end, or NULL. */
const char *eval_read_item(const char *at, const char *end, const char *stops, Arena *arena, SqlValue *text);
char *eval_write_item(char *out, const SqlValue *item);
