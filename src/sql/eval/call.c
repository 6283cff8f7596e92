/* Finds a function or an operator in the tables, and converts its arguments. */
#include "sql/eval/function.h"

static const Function *const tables[] = {
    eval_arithmetic_functions,  eval_number_functions, eval_text_functions,  eval_time_functions,
    eval_sqlite_time_functions, eval_array_functions,  eval_range_functions, eval_json_functions,
    eval_logic_functions,       eval_digest_functions};

static SqlEvalStatus evaluate_call(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    const Function *function = node->data;
    SqlValue few[4];
    SqlValue *args =
        node->count <= G_N_ELEMENTS(few) ? few : arena_new(context->scratch, SqlValue, node->count);
    bool saw_null = false;
    for (size_t i = 0; i < node->count; i++) {
        TRY(eval_operand(node, i, saw_null, context, &args[i]));
        saw_null |= args[i].kind == SQL_NULL;
    }
    *result = sql_null();
    if (saw_null && !(function->flags & TAKES_NULL))
        return SQL_EVAL_OK;
    return function->apply(
        &(Call){node, args, node->count, function->variant, context->scratch, context->now, result});
}

/* The letter for the argument at `position` of `count`, or 0 if the function does not take so many. */
static char parameter_at(const char *signature, size_t position, size_t count)
{
    size_t least = 0, most = 0;
    bool optional = false;
    char letter = 0;
    for (const char *at = signature; *at != ':'; at++) {
        if (*at == '|') {
            optional = true;
        } else if (*at == '*') {
            most = SIZE_MAX;
        } else {
            least += !optional;
            if (most++ <= position)
                letter = *at;
        }
    }
    return (char)(count < least || count > most ? 0 : letter ? letter : '-');
}

static const Node *sqlite_argument(const Binder *binder, char letter, const Node *arg)
{
    if (strchr("tj", letter))
        return eval_sqlite_convert(binder, arg, READ_AS_OPERAND, AFFINITY_TEXT);
    if (letter == 'N')
        return eval_sqlite_convert(binder, arg, READ_AS_OPERAND, AFFINITY_NUMERIC);
    if (strchr("iIf", letter))
        return eval_sqlite_convert(binder, arg, CAST_TO_AFFINITY,
                                   letter == 'f' ? AFFINITY_REAL : AFFINITY_INTEGER);
    return arg;
}

/* The arguments that must be made alike, and the array or range that gives the others their type. */
typedef struct {
    Type alike, container;
} Shared;

static Type type_of_letter(const Binder *binder, char letter, Shared shared)
{
    static const char letters[] = "tpbjJnfFdszcvU";
    static const TypeId ids[] = {TYPE_TEXT,        TYPE_TEXT,   TYPE_BYTEA,    TYPE_JSON,    TYPE_JSONB,
                                 TYPE_NUMERIC,     TYPE_FLOAT8, TYPE_FLOAT8,   TYPE_DATE,    TYPE_TIMESTAMP,
                                 TYPE_TIMESTAMPTZ, TYPE_TIME,   TYPE_INTERVAL, TYPE_UNSIGNED};
    bool postgres = binder->dialect == SQL_POSTGRES;
    if (strchr(letters, letter))
        return TYPE(ids[strchr(letters, letter) - letters]);
    if (letter == 'i' || letter == 'B')
        return TYPE(!postgres ? TYPE_INT8 : letter == 'i' ? TYPE_INT4 : TYPE_BOOL);
    if (letter == 'T')
        return (Type){.id = TYPE_ARRAY, .element = TYPE_TEXT};
    if (letter == 'e')
        return eval_element_type(shared.container);
    return strchr("arA", letter) ? shared.container : shared.alike;
}

/* Whether an argument of type `id` goes to a parameter without a cast being written. */
static bool accepts(const Binder *binder, char letter, TypeId id, TypeId wanted)
{
    if (letter == 'N' || letter == 'I')
        return letter == 'N' ? IS_NUMBER(wanted) : IS_INTEGER(wanted);
    if (letter == 'a' || letter == 'r')
        return id == (letter == 'a' ? TYPE_ARRAY : TYPE_RANGE);
    if (id == wanted || id == TYPE_LITERAL || letter == 'M')
        return true;
    if (IS_TEXT(wanted))
        return IS_TEXT(id) || (letter == 'p' && id != TYPE_BOOL) || sql_is_mysql_family(binder->dialect);
    if (IS_NUMBER(wanted))
        return IS_NUMBER(id) && id <= wanted &&
               (letter != 'F' || id != TYPE_NUMERIC || sql_is_mysql_family(binder->dialect));
    return IS_MOMENT(wanted) && IS_MOMENT(id) && id <= wanted;
}

/* The converted argument, or NULL if it does not fit. */
static const Node *argument(const Binder *binder, char letter, const Node *arg, Shared shared)
{
    TypeId id = arg->type.id;
    if (binder->dialect == SQL_SQLITE)
        return sqlite_argument(binder, letter, arg);
    if (letter == 'x' || (letter == 'i' && IS_INTEGER(id)) || (letter == 'j' && IS_JSON(id)) ||
        (letter == 's' && id == TYPE_TIMESTAMPTZ))
        return arg;
    if (letter == 'S')
        return id == TYPE_TIMESTAMP ? arg : NULL;
    if (letter == 'B')
        return eval_condition(binder, arg);
    if (letter == 'u') {
        int unit = arg->constant && arg->value.kind == SQL_TEXT ? eval_time_unit(&arg->value) : -1;
        return unit < 0 ? NULL : eval_constant(binder, TYPE(TYPE_INT4), sql_int(unit));
    }
    if (letter == 'j' && sql_is_mysql_family(binder->dialect))
        return (IS_TEXT(id) && !arg->type.labels) || id == TYPE_LITERAL ? arg : NULL;
    Type type = type_of_letter(binder, letter, shared);
    if (!accepts(binder, letter, id, type.id))
        return NULL;
    const Node *converted = eval_coerce(binder, letter == 'p' ? eval_padded(binder, arg) : arg, type);
    return converted->supported && !converted->doomed ? converted : NULL;
}

static Shared find_shared(const Binder *binder, const char *signature, const Node *const *args, size_t count)
{
    Shared shared = {0};
    g_autofree const Node **alike = g_new(const Node *, count + 1);
    size_t alike_count = 0;
    for (size_t i = 0; i < count; i++) {
        char letter = parameter_at(signature, i, count);
        if (strchr("NIM", letter))
            alike[alike_count++] = args[i];
        if (letter == 'a' || letter == 'r')
            shared.container = args[i]->type;
    }
    shared.alike = eval_unify(binder, alike, alike_count, strchr(signature, 'M') ? FOR_RESULT : FOR_OPERATOR);
    return shared;
}

static const Node *try_function(const Binder *binder, const Function *function, const Node *const *args,
                                size_t count)
{
    const char *signature = function->signature;
    if (!(function->flags & 1U << binder->dialect) || !parameter_at(signature, 0, count))
        return NULL;
    Shared shared = find_shared(binder, signature, args, count);
    const Node **converted = arena_new(binder->arena, const Node *, count + 1);
    bool has_citext = false;
    for (size_t i = 0; i < count; i++) {
        converted[i] = argument(binder, parameter_at(signature, i, count), args[i], shared);
        has_citext |= args[i]->type.id == TYPE_CITEXT;
        if (!converted[i])
            return NULL;
    }
    char letter = signature[strlen(signature) - 1];
    const Node *model = g_ascii_isdigit(letter) ? converted[letter - '0'] : NULL;
    Type type = model ? model->type : type_of_letter(binder, letter, shared);
    if (letter == 'R')
        type = (Type){.id = TYPE_RANGE, .element = (TypeId)function->variant};
    Node *node = eval_new(binder, evaluate_call, type, converted, count);
    if (strchr(signature, 'j') && sql_is_mysql_family(binder->dialect))
        node->collation = BY_UNSURE;
    node->comparison = has_citext ? BY_UNSURE : node->comparison;
    node->is_condition = letter == 'B';
    node->varies |= (function->flags & READS_CLOCK) != 0;
    node->rounded |= (function->flags & ROUNDS) != 0;
    node->data = function;
    return eval_finish(binder, node);
}

const Node *eval_call(const Binder *binder, const char *name, const Node *const *args, size_t count)
{
    SqlToken word = {SQL_TOKEN_WORD, name, strlen(name)};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const Function *function = tables[i]; function->names; function++) {
            const Node *node =
                sql_token_in(word, function->names) ? try_function(binder, function, args, count) : NULL;
            if (node)
                return node;
        }
    }
    Node *unsupported = eval_unsupported(binder);
    for (size_t i = 0; i < count; i++)
        unsupported->doomed |= args[i]->doomed;
    return unsupported;
}
