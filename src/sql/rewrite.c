#include "sql/rewrite.h"

typedef struct {
    SqlSpan span;
    const char *text;
} Edit;

struct SqlRewrite {
    SqlDialect dialect;
    const SqlStatement *statement;
    const SqlParameters *parameters;
    const char **bound;
    GPtrArray *edits; /* in the order in which they apply */
    Arena *arena;
};

static bool collect_parameter(const SqlExpr *expr, void *uses)
{
    if (expr->kind == SQL_EXPR_PARAMETER)
        g_ptr_array_add(uses, (void *)expr);
    return true;
}

static int by_position(const void *a, const void *b)
{
    const char *left = (*(const SqlExpr *const *)a)->start, *right = (*(const SqlExpr *const *)b)->start;
    return (left > right) - (left < right);
}

static bool is_numbered(const char *marker)
{
    return strchr("?$", *marker) && g_ascii_isdigit(marker[1]);
}

/* From 1, or 0 if it is no parameter. */
static size_t number_of(SqlDialect dialect, const char *marker, size_t highest, GHashTable *names)
{
    if (*marker == '@' && sql_is_mysql_family(dialect))
        return 0;
    size_t number = is_numbered(marker) ? g_ascii_strtoull(marker + 1, NULL, 10) : highest + 1;
    if (marker[1] && !is_numbered(marker)) {
        if (!g_hash_table_contains(names, marker + 1))
            g_hash_table_insert(names, (void *)(marker + 1), GSIZE_TO_POINTER(number));
        number = GPOINTER_TO_SIZE(g_hash_table_lookup(names, marker + 1));
    }
    return number <= SQL_MAX_PARAMETERS ? number : 0;
}

const SqlParameters *sql_parameters(SqlDialect dialect, const SqlStatement *statement, Arena *arena)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    sql_statement_walk(statement, collect_parameter, found);
    g_ptr_array_sort(found, by_position);

    SqlParameters *parameters = arena_new(arena, SqlParameters, 1);
    parameters->uses = arena_list(arena);
    parameters->indexes = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < found->len; i++) {
        SqlExpr *use = found->pdata[i];
        bool shared = i && use == found->pdata[i - 1]; /* by the arms of a CASE */
        size_t number = shared ? 0 : number_of(dialect, use->name, parameters->count, names);
        if (!number)
            continue;
        parameters->count = MAX(parameters->count, number);
        g_ptr_array_add(parameters->uses, use);
        g_hash_table_insert(parameters->indexes, use, GSIZE_TO_POINTER(number));
    }
    parameters->items = arena_new(arena, SqlParameter, parameters->count);
    for (size_t i = 0; i < parameters->count; i++)
        parameters->items[i].uses = arena_list(arena);
    for (guint i = 0; i < parameters->uses->len; i++) {
        SqlExpr *use = parameters->uses->pdata[i];
        SqlParameter *parameter = &parameters->items[sql_parameter_index(parameters, use)];
        g_ptr_array_add(parameter->uses, use);
        if (use->name[1] && !is_numbered(use->name))
            parameter->name = use->name + 1;
    }
    return parameters;
}

int sql_parameter_index(const SqlParameters *parameters, const SqlExpr *expr)
{
    return (int)GPOINTER_TO_SIZE(g_hash_table_lookup(parameters->indexes, expr)) - 1;
}

bool sql_is_simple_arm(const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_COMPARE && expr->args[0]->start < expr->start;
}

SqlRewrite *sql_rewrite_new(SqlDialect dialect, const SqlStatement *statement, Arena *arena)
{
    const SqlParameters *parameters = sql_parameters(dialect, statement, arena);
    SqlRewrite rewrite = {dialect,           statement,
                          parameters,        arena_new(arena, const char *, parameters->count),
                          arena_list(arena), arena};
    return arena_copy(arena, &rewrite, sizeof rewrite);
}

/* Insertions come before what starts at their place, in the order given. */
static bool applies_before(SqlSpan earlier, SqlSpan later)
{
    if (earlier.start != later.start)
        return earlier.start < later.start;
    return !earlier.length || (later.length && earlier.length > later.length);
}

void sql_rewrite_replace(SqlRewrite *rewrite, SqlSpan span, const char *text)
{
    guint at = rewrite->edits->len;
    while (at && !applies_before(((Edit *)rewrite->edits->pdata[at - 1])->span, span))
        at--;
    Edit edit = {span, arena_strdup(rewrite->arena, text)};
    g_ptr_array_insert(rewrite->edits, (int)at, arena_copy(rewrite->arena, &edit, sizeof edit));
}

void sql_rewrite_replace_expr(SqlRewrite *rewrite, const SqlExpr *expr, const char *text)
{
    sql_rewrite_replace(rewrite, sql_expr_span(expr), arena_printf(rewrite->arena, "(%s)", text));
}

void sql_rewrite_bind(SqlRewrite *rewrite, int index, const char *text)
{
    rewrite->bound[index] = arena_strdup(rewrite->arena, text);
}

/* Appends it so that no token or comment forms across the seam. */
static void append_apart(GString *out, const char *text, size_t length)
{
    if (out->len && length && !strchr(" \n\t(", out->str[out->len - 1]) && !strchr(" \n\t),", *text))
        g_string_append_c(out, ' ');
    g_string_append_len(out, text, (gssize)length);
}

static void append_source(const SqlRewrite *rewrite, GString *out, const char *at, const char *end)
{
    const GPtrArray *uses = rewrite->parameters->uses;
    for (guint i = 0; i < uses->len; i++) {
        const SqlExpr *use = uses->pdata[i];
        if (use->start < at)
            continue;
        if (use->start >= end)
            break;
        int index = sql_parameter_index(rewrite->parameters, use);
        char marker[16];
        g_snprintf(marker, sizeof marker, "%c%d", rewrite->dialect == SQL_POSTGRES ? '$' : '?', index + 1);
        const char *text = rewrite->bound[index] ? rewrite->bound[index] : marker;
        append_apart(out, at, (size_t)(use->start - at));
        append_apart(out, text, strlen(text));
        at = MIN(use->start + use->length, end);
    }
    append_apart(out, at, (size_t)(end - at));
}

const char *sql_rewrite_text(const SqlRewrite *rewrite, SqlSpan span)
{
    if (!span.start)
        return "";
    g_autoptr(GString) out = g_string_new(NULL);
    const char *at = span.start;
    for (guint i = 0; i < rewrite->edits->len; i++) {
        const Edit *edit = rewrite->edits->pdata[i];
        if (edit->span.start < at || !sql_span_contains(span, edit->span))
            continue;
        append_source(rewrite, out, at, edit->span.start);
        append_apart(out, edit->text, strlen(edit->text));
        at = edit->span.start + edit->span.length;
    }
    append_source(rewrite, out, at, span.start + span.length);
    return arena_strndup(rewrite->arena, out->str, out->len);
}

/* Some calls are written as operators, and a literal may have a sign. */
static bool stands_alone(const SqlRewrite *rewrite, const SqlExpr *expr)
{
    for (guint i = 0; i < rewrite->edits->len; i++)
        if (sql_span_contains(sql_expr_span(expr), ((Edit *)rewrite->edits->pdata[i])->span))
            return false;
    switch (expr->kind) {
    case SQL_EXPR_LITERAL:
        return expr->length && !strchr("+-", *expr->start);
    case SQL_EXPR_CALL:
        return expr->keyword.start == expr->start || g_str_equal(expr->name, "interval");
    case SQL_EXPR_COLUMN:
    case SQL_EXPR_PARAMETER:
    case SQL_EXPR_STAR:
    case SQL_EXPR_ROW:
    case SQL_EXPR_SUBQUERY:
        return true;
    default:
        return false;
    }
}

const char *sql_rewrite_operand(const SqlRewrite *rewrite, const SqlExpr *expr)
{
    if (sql_is_simple_arm(expr))
        return arena_printf(rewrite->arena, "(%s = %s)", sql_rewrite_operand(rewrite, expr->args[0]),
                            sql_rewrite_operand(rewrite, expr->args[1]));
    if (expr->kind == SQL_EXPR_LITERAL && expr->value.kind == SQL_NULL && !expr->length) /* an absent ELSE */
        return "NULL";
    const char *text = sql_rewrite_text(rewrite, sql_expr_span(expr));
    return stands_alone(rewrite, expr) ? text : arena_printf(rewrite->arena, "(%s)", text);
}

const char *sql_rewrite_statement(const SqlRewrite *rewrite)
{
    return sql_rewrite_text(rewrite, rewrite->statement->span);
}

const char *sql_number_parameters(SqlDialect dialect, const char *text, GArray *order, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(dialect, text, strlen(text));
    const char *at = text;
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        if (token.kind != SQL_TOKEN_PARAMETER || !is_numbered(token.start))
            continue;
        int index = (int)g_ascii_strtoll(token.start + 1, NULL, 10) - 1;
        guint place = dialect == SQL_POSTGRES ? 0 : order->len;
        while (place < order->len && g_array_index(order, int, place) != index)
            place++;
        if (place == order->len)
            g_array_append_val(order, index);
        g_string_append_len(out, at, token.start - at);
        if (dialect == SQL_POSTGRES)
            g_string_append_printf(out, "$%u", place + 1);
        else
            g_string_append_c(out, '?');
        at = token.start + token.length;
    }
    return arena_printf(arena, "%s%s", out->str, at);
}
