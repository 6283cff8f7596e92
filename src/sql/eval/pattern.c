#include "sql/eval/pattern.h"

#include "sql/eval/text.h"

/* No byte of a pattern becomes more than this many. */
enum { GROWTH = 10, FRAME = 32 };

typedef struct {
    const PatternSyntax *syntax;
    const char *at, *end;
    char *out;
    Translation result;
} Translator;

static bool take(Translator *t, const char *text)
{
    size_t length = strlen(text);
    bool found = (size_t)(t->end - t->at) >= length && memcmp(t->at, text, length) == 0;
    t->at += found ? length : 0;
    return found;
}

static bool put(Translator *t, const char *text)
{
    t->out = stpcpy(t->out, text);
    return true;
}

/* The next byte, standing for itself. */
static bool copy_literal(Translator *t)
{
    if (t->at == t->end || *t->at == '\0')
        return false;
    char c = *t->at++;
    t->result.has_letters |= g_ascii_isalpha(c) || (uint8_t)c >= 0x80;
    if (strchr("\\^$.[]|()?*+{}-", c))
        *t->out++ = '\\';
    *t->out++ = c;
    return true;
}

static bool take_escape(Translator *t)
{
    bool found = *t->at == t->syntax->escape;
    t->at += found;
    return found;
}

static bool translate_like(Translator *t)
{
    if (take_escape(t))
        return copy_literal(t);
    return take(t, "%") ? put(t, ".*") : take(t, "_") ? put(t, ".") : copy_literal(t);
}

/* After a backslash. What is not listed means other things in other engines. */
static bool translate_escape(Translator *t, bool in_brackets)
{
    static const char *const boundaries[][2] = {{"y", "\\b"},         {"Y", "\\B"}, {"m", "\\b(?=\\w)"},
                                                {"M", "\\b(?<=\\w)"}, {"Z", "\\z"}, {"A", "^"}};
    if (t->at == t->end)
        return false;
    char c = *t->at;
    if (!g_ascii_isalnum(c))
        return (uint8_t)c < 0x80 && copy_literal(t);
    bool postgres = t->syntax->dialect == SQL_POSTGRES;
    t->result.has_classes |= !strchr("tnrfAZzux", c);
    for (size_t i = 0; postgres && !in_brackets && i < G_N_ELEMENTS(boundaries); i++)
        if (take(t, boundaries[i][0]))
            return put(t, boundaries[i][1]);
    t->at++;
    if (strchr("dDsSwWtnrf", c) || (!postgres && !in_brackets && strchr("bBAz", c)))
        return put(t, (char[]){'\\', c, '\0'});
    size_t digits = 0;
    while (t->at + digits < t->end && g_ascii_isxdigit(t->at[digits]))
        digits++;
    if (!(c == 'u' && digits >= 4 && t->syntax->dialect != SQL_MARIADB) && !(c == 'x' && digits == 2))
        return false;
    digits = MIN(digits, 4);
    t->out = stpcpy(mempcpy(stpcpy(t->out, "\\x{"), t->at, digits), "}");
    t->at += digits;
    t->result.has_letters = true;
    return !t->syntax->ignores_case;
}

static bool translate_named_class(Translator *t)
{
    static const char *const names[] = {"[:alpha:]", "[:digit:]",  "[:alnum:]", "[:space:]",
                                        "[:blank:]", "[:xdigit:]", "[:cntrl:]", "[:print:]",
                                        "[:graph:]", "[:upper:]",  "[:lower:]", "[:punct:]"};
    /* The last three differ between engines when case is ignored, or over symbols such as $. */
    size_t usable = G_N_ELEMENTS(names) - (t->syntax->ignores_case              ? 3
                                           : t->syntax->dialect == SQL_POSTGRES ? 0
                                                                                : 1);
    t->result.has_classes = t->result.has_letters = true;
    for (size_t i = 0; i < usable; i++)
        if (take(t, names[i]))
            return put(t, names[i]);
    return false;
}

/* After the opening bracket. */
static bool translate_brackets(Translator *t)
{
    SqlMatch match = t->syntax->match;
    put(t, take(t, "^") ? "[^" : "[");
    t->result.has_letters = true;
    for (const char *first = t->at; t->at == first || !take(t, "]");) {
        bool translated = false;
        if (t->at == t->end || (match == SQL_MATCH_SIMILAR && *t->at == t->syntax->escape))
            return false;
        if (match != SQL_MATCH_GLOB && *t->at == '[')
            translated = translate_named_class(t);
        else if (match != SQL_MATCH_GLOB && take(t, "\\"))
            translated = match != SQL_MATCH_SIMILAR && translate_escape(t, true);
        else if (t->syntax->dialect == SQL_MYSQL && (take(t, "&&") || take(t, "--")))
            translated = false; /* ICU's operations on sets */
        else if (take(t, "-"))
            translated = !(match == SQL_MATCH_GLOB && t->at - first == 2 && *first == ']') && put(t, "-");
        else
            translated = copy_literal(t);
        if (!translated)
            return false;
    }
    return put(t, "]");
}

static bool translate_glob(Translator *t)
{
    if (take(t, "["))
        return translate_brackets(t);
    return take(t, "*") ? put(t, ".*") : take(t, "?") ? put(t, ".") : copy_literal(t);
}

/* *, +, ? or {2,5}, and a ? that makes it lazy. */
static bool translate_quantifier(Translator *t)
{
    enum { POSTGRES_MOST_REPEATS = 255 };
    const char *start = t->at++;
    for (int bound = 0, commas = 0; *start == '{' && !take(t, "}"); t->at++) {
        if (t->at == t->end ||
            !(g_ascii_isdigit(*t->at) || (*t->at == ',' && t->at > start + 1 && commas++ == 0)))
            return false;
        bound = *t->at == ',' ? 0 : bound * 10 + *t->at - '0';
        if (bound > (t->syntax->dialect == SQL_POSTGRES ? POSTGRES_MOST_REPEATS : UINT16_MAX))
            return false;
    }
    take(t, "?");
    t->out = mempcpy(t->out, start, (size_t)(t->at - start));
    return !(*start == '{' && start[1] == '}') && !take(t, "+");
}

static bool translate_regex(Translator *t)
{
    static const char *const kept[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", ")", "|", "^", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (take(t, kept[i]))
            return put(t, kept[i]);
    if (take(t, "("))
        return !take(t, "?") && !take(t, "*") && put(t, "(");
    if (take(t, "$"))
        return put(t, t->syntax->dialect == SQL_POSTGRES ? "\\z" : "$");
    if (take(t, "["))
        return translate_brackets(t);
    if (take(t, "\\"))
        return translate_escape(t, false);
    return *t->at && strchr("*+?{", *t->at) ? translate_quantifier(t) : copy_literal(t);
}

static bool translate_similar(Translator *t)
{
    if (take_escape(t))
        return !take(t, "\"") && translate_escape(t, false);
    if (take(t, "%"))
        return put(t, ".*") && !take(t, "+");
    if (take(t, "_"))
        return put(t, ".");
    return strchr(".^$\\", *t->at) ? copy_literal(t) : !take(t, "(?") && translate_regex(t);
}

Translation eval_translate_pattern(const PatternSyntax *syntax, const SqlValue *pattern, Arena *arena)
{
    static bool (*const translators[])(Translator *) = {
        [SQL_MATCH_LIKE] = translate_like,   [SQL_MATCH_ILIKE] = translate_like,
        [SQL_MATCH_GLOB] = translate_glob,   [SQL_MATCH_SIMILAR] = translate_similar,
        [SQL_MATCH_REGEX] = translate_regex, [SQL_MATCH_IREGEX] = translate_regex};
    char *start = arena_reserve(arena, GROWTH * (size_t)pattern->length + FRAME);
    Translator t = {syntax, pattern->bytes, pattern->bytes + pattern->length, start, {0}};
    bool searches = syntax->match >= SQL_MATCH_REGEX, grouped = syntax->match == SQL_MATCH_SIMILAR;
    bool ignores_case = syntax->ignores_case || (searches && take(&t, "(?i)"));
    PatternSyntax effective = *syntax;
    effective.ignores_case = ignores_case;
    t.syntax = &effective;
    if (ignores_case && !eval_is_ascii(pattern))
        return (Translation){0};
    put(&t, ignores_case ? "(?i)" : "");
    put(&t, searches && sql_is_mysql_family(syntax->dialect) ? "" : "(?s)");
    put(&t, searches ? "" : grouped ? "^(?:" : "^");
    while (t.at < t.end)
        if (!translators[syntax->match](&t))
            return (Translation){0};
    put(&t, searches ? "" : grouped ? ")\\z" : "\\z");
    arena_commit(arena, t.out + 1);
    t.result.regex = start;
    return t.result;
}
