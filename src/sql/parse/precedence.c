#include "sql/parse/precedence.h"

#define LEVELS(sqlite, postgres, mysql) .levels = {LEVEL_##sqlite, LEVEL_##postgres, LEVEL_##mysql}
#define BINARY(name) .kind = SQL_EXPR_BINARY, .op = SQL_OP_##name
#define COMPARE(name) .kind = SQL_EXPR_COMPARE, .op = SQL_OP_##name
#define MATCH(name) .kind = SQL_EXPR_MATCH, .match = SQL_MATCH_##name

/* From SQLite's parse.y, PostgreSQL's gram.y and MySQL's sql_yacc.yy. */
static const Operator operators[] = {
    {"=", LEVELS(IS, COMPARE, COMPARE), COMPARE(EQ)},
    {"and", LEVELS(AND, AND, AND), .kind = SQL_EXPR_AND},
    {"or", LEVELS(OR, OR, OR), .kind = SQL_EXPR_OR},
    {"&&", LEVELS(NONE, NONE, AND), .kind = SQL_EXPR_AND},
    {"||", LEVELS(NONE, NONE, OR), .kind = SQL_EXPR_OR},
    {"||", LEVELS(POWER, OTHER, NONE), BINARY(CONCAT)},
    {"xor", LEVELS(NONE, NONE, XOR), BINARY(OTHER)},
    {"==", LEVELS(IS, NONE, NONE), COMPARE(EQ)},
    {"<> !=", LEVELS(IS, COMPARE, COMPARE), COMPARE(NE)},
    {"<", LEVELS(COMPARE, COMPARE, COMPARE), COMPARE(LT)},
    {"<=", LEVELS(COMPARE, COMPARE, COMPARE), COMPARE(LE)},
    {">", LEVELS(COMPARE, COMPARE, COMPARE), COMPARE(GT)},
    {">=", LEVELS(COMPARE, COMPARE, COMPARE), COMPARE(GE)},
    {"is", LEVELS(IS, IS, COMPARE), .kind = SQL_EXPR_IS},
    {"<=>", LEVELS(NONE, NONE, COMPARE), .kind = SQL_EXPR_IS},
    {"isnull", LEVELS(IS, IS, NONE), .kind = SQL_EXPR_IS},
    {"notnull", LEVELS(IS, IS, NONE), .kind = SQL_EXPR_IS, .negated = true},
    {"between", LEVELS(IS, PREDICATE, PREDICATE), .kind = SQL_EXPR_BETWEEN},
    {"in", LEVELS(IS, PREDICATE, PREDICATE), .kind = SQL_EXPR_IN},
    {"like", LEVELS(IS, PREDICATE, PREDICATE), MATCH(LIKE)},
    {"ilike", LEVELS(NONE, PREDICATE, NONE), MATCH(ILIKE)},
    {"similar", LEVELS(NONE, PREDICATE, NONE), MATCH(SIMILAR)},
    {"glob", LEVELS(IS, NONE, NONE), MATCH(GLOB)},
    {"regexp", LEVELS(IS, NONE, PREDICATE), MATCH(REGEX)},
    {"rlike", LEVELS(NONE, NONE, PREDICATE), MATCH(REGEX)},
    {"match", LEVELS(IS, NONE, NONE), BINARY(OTHER)},
    {"member sounds", LEVELS(NONE, NONE, PREDICATE), BINARY(OTHER)},
    {"overlaps", LEVELS(NONE, PREDICATE, NONE), BINARY(OTHER)},
    {"~~", LEVELS(NONE, OTHER, NONE), MATCH(LIKE)},
    {"!~~", LEVELS(NONE, OTHER, NONE), MATCH(LIKE), .negated = true},
    {"~~*", LEVELS(NONE, OTHER, NONE), MATCH(ILIKE)},
    {"!~~*", LEVELS(NONE, OTHER, NONE), MATCH(ILIKE), .negated = true},
    {"~", LEVELS(NONE, OTHER, NONE), MATCH(REGEX)},
    {"!~", LEVELS(NONE, OTHER, NONE), MATCH(REGEX), .negated = true},
    {"~*", LEVELS(NONE, OTHER, NONE), MATCH(IREGEX)},
    {"!~*", LEVELS(NONE, OTHER, NONE), MATCH(IREGEX), .negated = true},
    {"|", LEVELS(OTHER, OTHER, OTHER), BINARY(BIT_OR)},
    {"&", LEVELS(OTHER, OTHER, BIT_AND), BINARY(BIT_AND)},
    {"<<", LEVELS(OTHER, OTHER, SHIFT), BINARY(SHIFT_LEFT)},
    {">>", LEVELS(OTHER, OTHER, SHIFT), BINARY(SHIFT_RIGHT)},
    {"+", LEVELS(ADD, ADD, ADD), BINARY(ADD)},
    {"-", LEVELS(ADD, ADD, ADD), BINARY(SUBTRACT)},
    {"*", LEVELS(MULTIPLY, MULTIPLY, MULTIPLY), BINARY(MULTIPLY)},
    {"/", LEVELS(MULTIPLY, MULTIPLY, MULTIPLY), BINARY(DIVIDE)},
    {"%", LEVELS(MULTIPLY, MULTIPLY, MULTIPLY), BINARY(MODULO)},
    {"mod", LEVELS(NONE, NONE, MULTIPLY), BINARY(MODULO)},
    {"div", LEVELS(NONE, NONE, MULTIPLY), BINARY(OTHER)},
    {"^", LEVELS(NONE, POWER, POWER), BINARY(OTHER)},
    {"-> ->>", LEVELS(POWER, OTHER, POSTFIX), BINARY(OTHER)},
    {"=> :=", LEVELS(NONE, ASSIGN, ASSIGN), BINARY(OTHER)},
    {"at", LEVELS(NONE, ZONE, NONE), .kind = SQL_EXPR_CALL},
    {"collate", LEVELS(COLLATE, COLLATE, POSTFIX), .kind = SQL_EXPR_COLLATE},
    {"::", LEVELS(NONE, POSTFIX, NONE), .kind = SQL_EXPR_CAST},
    {"[", LEVELS(NONE, POSTFIX, NONE), .kind = SQL_EXPR_SUBSCRIPT},
    {".", LEVELS(NONE, POSTFIX, NONE), .kind = SQL_EXPR_COLUMN},
};

Level operator_level(SqlDialect dialect, const Operator *meaning)
{
    return meaning->levels[MIN(dialect, SQL_MARIADB)];
}

const Operator *operator_find(SqlDialect dialect, SqlToken token)
{
    static const Operator user_defined = {"", LEVELS(NONE, OTHER, NONE), BINARY(OTHER)};
    if ((token.kind != SQL_TOKEN_WORD && token.kind != SQL_TOKEN_SYMBOL) || strchr(",)", *token.start))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (operator_level(dialect, &operators[i]) && sql_token_in(token, operators[i].spellings))
            return &operators[i];
    return dialect == SQL_POSTGRES && strchr("+-*/<>=~!@#%^&|`?", *token.start) ? &user_defined : NULL;
}
