/* Normalises a statement's text. */
#include "base/random.h"
#include "rules/classify.h"
#include "sql/expr.h"

/* What is known within one pair of parentheses. */
typedef struct {
    bool is_list, is_values; /* its elements are merged; they are the rows after VALUES */
    bool in_rows;            /* it lies within such a row */
    bool is_sorting;         /* after BY, where a number is a position and no value */
    size_t previous, start;  /* where the last whole element and the present one begin in the output */
} Frame;

typedef struct {
    GString *out;
    SqlToken last;
    size_t depth, overflow;
    Frame frames[SQL_MAX_NESTING];
} Normaliser;

static bool is_symbol(SqlToken token, const char *choices)
{
    return token.kind == SQL_TOKEN_SYMBOL && token.length == 1 && strchr(choices, *token.start);
}

static bool expects_operand(SqlToken last)
{
    if (last.kind == SQL_TOKEN_SYMBOL)
        return !is_symbol(last, ")]");
    return sql_token_in(last, "select where and or not when then else between limit offset having on case");
}

static bool needs_space(SqlToken last, SqlToken token)
{
    if (last.kind == SQL_TOKEN_END || is_symbol(last, "(.[") || is_symbol(token, "),.[]") ||
        sql_token_is(last, "::") || sql_token_is(token, "::"))
        return false;
    return !is_symbol(token, "(") || last.kind != SQL_TOKEN_WORD || expects_operand(last) ||
           sql_token_in(last, "in values from join as exists using over by union all filter");
}

/* Drops the element that has just ended if it is like the one before. */
static void end_element(GString *out, Frame *frame)
{
    size_t length = out->len - frame->start, gap = strlen(", ");
    if (frame->start > frame->previous && frame->start - frame->previous == length + gap &&
        memcmp(out->str + frame->previous, out->str + frame->start, length) == 0)
        g_string_truncate(out, frame->start - gap);
    else
        frame->previous = frame->start;
    frame->start = out->len + gap;
}

static void open_frame(Normaliser *normaliser)
{
    if (normaliser->depth + 1 == SQL_MAX_NESTING) {
        normaliser->overflow++;
        return;
    }
    const Frame *outer = &normaliser->frames[normaliser->depth++];
    size_t start = normaliser->out->len;
    normaliser->frames[normaliser->depth] = (Frame){.is_list = sql_token_in(normaliser->last, "in array"),
                                                    .in_rows = outer->is_values,
                                                    .previous = start,
                                                    .start = start};
}

static void end_list(GString *out, Frame *frame)
{
    if (frame->is_list && out->len >= frame->start)
        end_element(out, frame);
    frame->is_list = frame->is_values = false;
}

static void note_word(Normaliser *normaliser, Frame *frame, SqlToken word)
{
    if (frame->is_values ? !sql_token_is(word, "row") : frame->is_list && sql_token_in(word, "select with"))
        end_list(normaliser->out, frame);
    if (sql_token_is(word, "by"))
        frame->is_sorting = true;
    else if (frame->is_sorting && sql_token_in(word, "having limit offset select returning"))
        frame->is_sorting = false;
}

static bool is_value(const Normaliser *normaliser, const Frame *frame, SqlToken token)
{
    switch (token.kind) {
    case SQL_TOKEN_NUMBER:
        return !frame->is_sorting || !sql_token_in(normaliser->last, "by ,");
    case SQL_TOKEN_STRING:
    case SQL_TOKEN_BLOB:
    case SQL_TOKEN_PARAMETER:
        return true;
    case SQL_TOKEN_WORD:
        /* Drivers that put values into the text write these words for some of them. */
        return (sql_token_in(token, "true false") && !sql_token_in(normaliser->last, "is not")) ||
               (frame->in_rows && sql_token_in(token, "null default"));
    default:
        return false;
    }
}

static void add_token(Normaliser *normaliser, SqlToken token)
{
    GString *out = normaliser->out;
    Frame *frame = &normaliser->frames[normaliser->depth];
    if (token.kind == SQL_TOKEN_WORD) {
        note_word(normaliser, frame, token);
    } else if (is_symbol(token, ")]") && normaliser->overflow) {
        normaliser->overflow--;
    } else if (is_symbol(token, ")]") && normaliser->depth) {
        end_list(out, frame);
        normaliser->depth--;
    } else if (is_symbol(token, ",") && frame->is_list && !normaliser->overflow && out->len >= frame->start) {
        end_element(out, frame);
    }
    if (needs_space(normaliser->last, token))
        g_string_append_c(out, ' ');
    if (is_value(normaliser, frame, token))
        g_string_append_c(out, '?');
    else
        g_string_append_len(out, token.start, (gssize)token.length);
    if (is_symbol(token, "(["))
        open_frame(normaliser);
    else if (sql_token_is(token, "values") && !frame->is_sorting)
        *frame = (Frame){.is_list = true, .is_values = true, .previous = out->len + 1, .start = out->len + 1};
    normaliser->last = token;
}

/* Savepoints are often named by a counter. */
static bool names_savepoint(SqlToken last, SqlToken token)
{
    return sql_token_is_name(token) && sql_token_in(last, "savepoint release to") &&
           !sql_token_is(token, "savepoint");
}

static void normalise(SqlLexer lexer, GString *out, Classifier *classifier)
{
    Normaliser normaliser; /* not zeroed as a whole, for speed */
    normaliser.out = out;
    normaliser.last = (SqlToken){0};
    normaliser.depth = normaliser.overflow = 0;
    normaliser.frames[0] = (Frame){0};
    g_string_truncate(out, 0);
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        if (is_symbol(token, "-") && expects_operand(normaliser.last) &&
            sql_peek(&lexer).kind == SQL_TOKEN_NUMBER)
            continue;
        if (classifier) {
            classifier_add(classifier, token, &lexer);
            if (classifier->kind == SHAPE_TRANSACTION && names_savepoint(normaliser.last, token))
                token.kind = SQL_TOKEN_STRING;
        }
        if (!is_symbol(token, ";") || sql_peek(&lexer).kind != SQL_TOKEN_END)
            add_token(&normaliser, token);
    }
    end_list(out, &normaliser.frames[normaliser.depth]);
}

void shape_normalise(SqlDialect dialect, const char *text, size_t length, GString *out)
{
    normalise(sql_lexer(dialect, text, length), out, NULL);
}

Shape shape_of(SqlDialect dialect, const char *text, size_t length, GString *normal)
{
    g_autoptr(GString) folded = g_string_sized_new(length);
    Classifier classifier = {.kind = SHAPE_OTHER};
    normalise(sql_lexer(dialect, text, length), folded, &classifier);
    if (normal)
        g_string_assign(normal, folded->str);
    for (char *c = folded->str, *end = c + folded->len; c < end; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c + ('a' - 'A') : *c);
    Shape shape = classifier_shape(&classifier);
    g_snprintf(shape.key, sizeof shape.key, "%016" G_GINT64_MODIFIER "x",
               random_hash(0, folded->str, folded->len));
    return shape;
}

const char *shape_class_name(ShapeClass kind)
{
    static const char *const names[] = {"query", "write", "transaction", "ddl", "catalog", "other"};
    return names[kind];
}
