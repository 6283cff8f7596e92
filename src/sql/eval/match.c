/* LIKE and its kin. A constant pattern is compiled once; any other is compiled for each row, in the scratch
 * arena. */
#include "sql/eval/pattern.h"
#include "sql/eval/text.h"

#include <pcre2.h>

typedef struct {
    PatternSyntax syntax;
    Translation translation;
    pcre2_code *ascii;   /* whose classes hold ASCII alone */
    pcre2_code *unicode; /* whose classes hold all scripts; NULL if it has none */
} Matcher;

static void *allocate(size_t size, void *arena)
{
    /* Not arena_alloc, since zeroing would cost more than most matches. */
    char *start = arena_reserve(arena, size + G_MEM_ALIGN);
    start += -(uintptr_t)start & (G_MEM_ALIGN - 1);
    arena_commit(arena, start + size);
    return start;
}

static void keep(void *block G_GNUC_UNUSED, void *arena G_GNUC_UNUSED)
{
}

static pcre2_code *compile(const char *regex, uint32_t options, pcre2_compile_context *context)
{
    int code = 0;
    PCRE2_SIZE offset = 0;
    return pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, PCRE2_UTF | options, &code, &offset,
                         context);
}

static bool prepare(Matcher *matcher, const SqlValue *pattern, Arena *arena, pcre2_compile_context *context)
{
    matcher->translation = eval_translate_pattern(&matcher->syntax, pattern, arena);
    const char *regex = matcher->translation.regex;
    matcher->ascii = regex ? compile(regex, 0, context) : NULL;
    matcher->unicode =
        matcher->ascii && matcher->translation.has_classes ? compile(regex, PCRE2_UCP, context) : NULL;
    return matcher->ascii && (matcher->unicode || !matcher->translation.has_classes);
}

static SqlEvalStatus run(const pcre2_code *code, const SqlValue *text, pcre2_match_data *data, bool *matches)
{
    int status = pcre2_match(code, (PCRE2_SPTR)text->bytes, text->length, 0,
                             text->plain ? PCRE2_NO_UTF_CHECK : 0, data, NULL);
    *matches = status >= 0;
    return eval_known_if(status >= PCRE2_ERROR_NOMATCH);
}

/* The Kelvin sign, the long s and the Turkish i's, which fold to ASCII letters only in some engines. */
static bool has_odd_case(const SqlValue *text)
{
    static const char *const letters[] = {"\xe2\x84\xaa", "\xc5\xbf", "\xc4\xb0", "\xc4\xb1"};
    for (size_t i = 0; i < G_N_ELEMENTS(letters); i++)
        if (memmem(text->bytes, text->length, letters[i], strlen(letters[i])))
            return true;
    return false;
}

static SqlEvalStatus decide(const Node *node, const Matcher *matcher, const SqlValue *text,
                            pcre2_match_data *data, bool *matches)
{
    TRY(run(matcher->ascii, text, data, matches));
    bool is_regex = matcher->syntax.match >= SQL_MATCH_REGEX, has_letters = matcher->translation.has_letters;
    if (node->comparison == BY_UNSURE && has_letters)
        return SQL_EVAL_UNKNOWN;
    /* ICU ends a line at more characters than PCRE does. */
    for (uint32_t i = 0; is_regex && node->dialect == SQL_MYSQL && !text->plain && i < text->length; i++)
        if (text->bytes[i] > '\n' && text->bytes[i] <= '\r')
            return SQL_EVAL_UNKNOWN;
    if (eval_is_ascii(text))
        return SQL_EVAL_OK;
    bool also_matches = *matches;
    if (matcher->unicode)
        TRY(run(matcher->unicode, text, data, &also_matches));
    bool accents_may_match = node->comparison == BY_FOLDING && !is_regex && has_letters && !*matches;
    return eval_known_if(also_matches == *matches && !accents_may_match &&
                         !(has_letters && has_odd_case(text)));
}

static SqlEvalStatus evaluate_match(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    SqlValue text, pattern;
    TRY(eval_operand(node, 0, false, context, &text));
    TRY(eval_operand(node, 1, text.kind == SQL_NULL, context, &pattern));
    *result = sql_null();
    if (text.kind == SQL_NULL || pattern.kind == SQL_NULL)
        return SQL_EVAL_OK;
    pcre2_general_context *memory = pcre2_general_context_create(allocate, keep, context->scratch);
    Matcher matcher = *(const Matcher *)node->data;
    if (!matcher.ascii &&
        !prepare(&matcher, &pattern, context->scratch, pcre2_compile_context_create(memory)))
        return SQL_EVAL_UNKNOWN;
    bool matches = false;
    TRY(decide(node, &matcher, &text, pcre2_match_data_create(1, memory), &matches));
    *result = eval_boolean(node, matches);
    return SQL_EVAL_OK;
}

static bool prepare_constant(Matcher *matcher, const SqlValue *pattern, Arena *arena)
{
    bool prepared = prepare(matcher, pattern, arena, NULL);
    /* Where there is no JIT, pcre2_match interprets. */
    pcre2_jit_compile(arena_own(arena, matcher->ascii, (GDestroyNotify)pcre2_code_free), PCRE2_JIT_COMPLETE);
    pcre2_jit_compile(arena_own(arena, matcher->unicode, (GDestroyNotify)pcre2_code_free),
                      PCRE2_JIT_COMPLETE);
    return prepared;
}

static const Node *as_text(const Binder *binder, const Node *node)
{
    if (binder->dialect == SQL_SQLITE)
        return eval_sqlite_convert(binder, node, READ_AS_OPERAND, AFFINITY_TEXT);
    return eval_coerce(binder, node, TYPE(TYPE_TEXT));
}

/* False if it is not one constant ASCII character, or PostgreSQL's '' for none. */
static bool find_escape(const Binder *binder, const Node *escape, PatternSyntax *syntax)
{
    syntax->escape = binder->dialect == SQL_SQLITE ? -1 : '\\';
    if (!escape)
        return true;
    if (!escape->constant || escape->value.kind != SQL_TEXT || escape->value.length > 1)
        return false;
    syntax->escape = escape->value.length ? (uint8_t)escape->value.bytes[0] : -1;
    return escape->value.length ? !g_ascii_isalpha(syntax->escape) && !strchr("%_", syntax->escape)
                                : binder->dialect == SQL_POSTGRES;
}

const Node *eval_match(const Binder *binder, SqlMatch match, const Node *const *args, size_t count)
{
    bool sqlite = binder->dialect == SQL_SQLITE;
    const Node *pattern = as_text(binder, args[1]);
    Node *node = eval_new_condition(binder, evaluate_match,
                                    NODES(as_text(binder, eval_padded(binder, args[0])), pattern));
    Matcher *matcher = arena_new(binder->arena, Matcher, 1);
    matcher->syntax = (PatternSyntax){.dialect = binder->dialect, .match = match};
    matcher->syntax.ignores_case = match == SQL_MATCH_ILIKE || match == SQL_MATCH_IREGEX ||
                                   (sqlite && match == SQL_MATCH_LIKE) || args[0]->type.id == TYPE_CITEXT ||
                                   node->comparison == BY_FOLDING;
    /* SQLite leaves REGEXP to the application. */
    bool known = find_escape(binder, count > 2 ? args[2] : NULL, &matcher->syntax) &&
                 !(sqlite && match >= SQL_MATCH_REGEX);
    if (known && pattern->constant && pattern->value.kind == SQL_TEXT)
        known = prepare_constant(matcher, &pattern->value, binder->arena) &&
                !(node->comparison == BY_UNSURE && matcher->translation.has_letters);
    node->data = known ? matcher : NULL;
    node->supported &= known;
    return eval_finish(binder, node);
}

const char *eval_match_regex(const Node *node)
{
    return node->data ? ((const Matcher *)node->data)->translation.regex : NULL;
}
