#include "xml/simple.h"

#include <libxml/parserInternals.h>
#include <string.h>

#define XSD_NAMESPACE "http://www.w3.org/2001/XMLSchema"
#define WORD "[bdfgklmnprstv][aeiou][lmnrs][aeiou][dknrst]"
#define DAY "(0[1-9]|1[0-9]|2[0-8])"
#define MONTH "(0[1-9]|1[0-2])"

const char *const xml_facet_names[] = {"type",         "enumeration",  "pattern",      "length",
                                       "minLength",    "maxLength",    "minInclusive", "maxInclusive",
                                       "minExclusive", "maxExclusive", "totalDigits",  "fractionDigits",
                                       "whiteSpace"};

#define TEXT(name, wrong, sample)                                                                            \
    {                                                                                                        \
        name, SQL_TYPE_TEXT, wrong, sample, 0, 0                                                             \
    }
#define WHOLE(name, wrong, min, max)                                                                         \
    {                                                                                                        \
        name, SQL_TYPE_INTEGER, "one|1.5" wrong, NULL, min, max                                              \
    }
#define OTHER(name, kind, wrong)                                                                             \
    {                                                                                                        \
        name, kind, wrong, NULL, 0, 0                                                                        \
    }

static const XmlBuiltin builtins[] = {
    TEXT("anySimpleType", NULL, NULL),
    TEXT("string", NULL, NULL),
    TEXT("normalizedString", NULL, NULL),
    TEXT("token", NULL, NULL),
    TEXT("anyURI", "http://[", NULL),
    TEXT("language", "not a language", "en|de|fr|es|ja|en-GB|en-US|pt-BR"),
    TEXT("Name", "1 name", WORD),
    TEXT("NCName", "1 name", WORD),
    TEXT("QName", "1 name", WORD),
    TEXT("NMTOKEN", "no token!", WORD),
    TEXT("ID", "1 name", "id-[0-9a-f]{12}"),
    TEXT("IDREF", "1 name", "id-[0-9a-f]{12}"),
    TEXT("ENTITY", "1 name", WORD),
    TEXT("NOTATION", "1 name", WORD),
    TEXT("boolean", "maybe", "true|false"),
    TEXT("duration", "2 days", "P[1-9]D|PT[1-9][HM]|P[1-9]Y[1-9]M|PT[1-5][0-9]S"),
    TEXT("gYear", "last year", "199[0-9]|20[0-2][0-9]"),
    TEXT("gYearMonth", "2025-13", "20[0-2][0-9]-" MONTH),
    TEXT("gMonth", "--13", "--" MONTH),
    TEXT("gMonthDay", "--02-30", "--" MONTH "-" DAY),
    TEXT("gDay", "---32", "---" DAY),
    WHOLE("integer", "", INT64_MIN, INT64_MAX),
    WHOLE("long", "|9223372036854775808|-9223372036854775809", INT64_MIN, INT64_MAX),
    WHOLE("int", "|2147483648|-2147483649", INT32_MIN, INT32_MAX),
    WHOLE("short", "|32768|-32769", INT16_MIN, INT16_MAX),
    WHOLE("byte", "|128|-129", INT8_MIN, INT8_MAX),
    WHOLE("unsignedLong", "|18446744073709551616|-1", 0, INT64_MAX),
    WHOLE("unsignedInt", "|4294967296|-1", 0, UINT32_MAX),
    WHOLE("unsignedShort", "|65536|-1", 0, UINT16_MAX),
    WHOLE("unsignedByte", "|256|-1", 0, UINT8_MAX),
    WHOLE("nonNegativeInteger", "|-1", 0, INT64_MAX),
    WHOLE("positiveInteger", "|0", 1, INT64_MAX),
    WHOLE("nonPositiveInteger", "|1", INT64_MIN, 0),
    WHOLE("negativeInteger", "|0", INT64_MIN, -1),
    OTHER("decimal", SQL_TYPE_DECIMAL, "one"),
    OTHER("float", SQL_TYPE_DECIMAL, "one"),
    OTHER("double", SQL_TYPE_DECIMAL, "one"),
    OTHER("date", SQL_TYPE_DATE, "yesterday|2025-02-30"),
    OTHER("time", SQL_TYPE_TIME, "noon|25:00:00"),
    OTHER("dateTime", SQL_TYPE_TIMESTAMP, "yesterday|2025-02-30T12:00:00Z"),
    OTHER("hexBinary", SQL_TYPE_BINARY, "0g"),
    OTHER("base64Binary", SQL_TYPE_BINARY, "A"),
};

XmlSimple *xml_simple_new(const char *builtin, Arena *arena)
{
    static const char *const lists[][2] = {
        {"IDREFS", "IDREF"}, {"NMTOKENS", "NMTOKEN"}, {"ENTITIES", "ENTITY"}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!g_str_equal(builtin, lists[i][0]))
            continue;
        XmlSimple *list = xml_simple_new("anySimpleType", arena);
        list->item = xml_simple_new(lists[i][1], arena);
        list->facets[FACET_MIN_LENGTH] = "1";
        return list;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (!g_str_equal(builtin, builtins[i].name))
            continue;
        XmlSimple type = {&builtins[i],
                          .judge = xmlSchemaGetPredefinedType(BAD_CAST builtin, BAD_CAST XSD_NAMESPACE)};
        return arena_copy(arena, &type, sizeof type);
    }
    return NULL;
}

/* Translates the escape after a backslash, and returns its end. */
static const char *translate_escape(const char *at, bool in_class, GString *out)
{
    static const char *const classes[][2] = {
        {"i", "A-Za-z_"},
        {"c", "A-Za-z0-9._\\-"},
        {"w", "A-Za-z0-9"},
        {"d", "0-9"},
        {"s", " "},
        {"I", "0-9"},
        {"C", "!#%"},
        {"W", "!#%"},
        {"p{IsBasicLatin}", " -~"},
        {"p{IsLatin-1Supplement}", "\\x{a1}-\\x{ff}"},
        {"p{IsLatinExtended-A}", "\\x{100}-\\x{17f}"},
        {"p{IsGreek}", "\\x{3b1}-\\x{3c9}"},
        {"p{IsCyrillic}", "\\x{410}-\\x{44f}"},
        {"p{IsHebrew}", "\\x{5d0}-\\x{5ea}"},
        {"p{IsArabic}", "\\x{627}-\\x{63a}"},
        {"p{IsHiragana}", "\\x{3041}-\\x{3094}"},
        {"p{IsKatakana}", "\\x{30a1}-\\x{30fa}"},
        {"p{IsCJKUnifiedIdeographs}", "\\x{4e00}-\\x{9fa5}"},
        {"p{Is", "a"},
        {"P{Is", "a-z\\x{e9}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (!g_str_has_prefix(at, classes[i][0]))
            continue;
        g_string_append_printf(out, in_class ? "%s" : "[%s]", classes[i][1]);
        return classes[i][0][1] && strchr(at, '}') ? strchr(at, '}') + 1 : at + 1;
    }
    g_string_append_len(out, at - 1, *at ? 2 : 1);
    return *at ? at + 1 : at;
}

/* From after a [ to after its ]. A subtraction becomes a look ahead. */
static const char *translate_class(const char *at, GString *out)
{
    gssize start = (gssize)out->len;
    g_autoptr(GString) taken = g_string_new(NULL);
    g_string_append_c(out, '[');
    while (*at && *at != ']') {
        if (*at == '\\')
            at = translate_escape(at + 1, true, out);
        else if (at[0] == '-' && at[1] == '[')
            at = translate_class(at + 2, g_string_assign(taken, "(?:(?!"));
        else
            g_string_append_c(out, *at++);
    }
    g_string_append_c(out, ']');
    if (taken->len)
        g_string_append_c(g_string_insert(out, start, g_string_append_c(taken, ')')->str), ')');
    return *at ? at + 1 : at;
}

void xml_simple_add_pattern(XmlSimple *type, const char *pattern, Arena *arena)
{
    g_autoptr(GString) search = g_string_new("^(?:");
    for (const char *at = pattern; *at;) {
        char next = *at++;
        if (next == '\\')
            at = translate_escape(at, false, search);
        else if (next == '[')
            at = translate_class(at, search);
        else
            g_string_append_c(g_string_append(search, next == '^' || next == '$' ? "\\" : ""), next);
    }
    XmlPattern added = {arena_printf(arena, "%s)$", search->str), xmlRegexpCompile(BAD_CAST pattern),
                        type->patterns};
    if (!added.judge)
        return;
    arena_own(arena, added.judge, (GDestroyNotify)xmlRegFreeRegexp);
    type->patterns = arena_copy(arena, &added, sizeof added);
    type->facets[FACET_PATTERN] = added.next
                                      ? arena_printf(arena, "%s and %s", type->facets[FACET_PATTERN], pattern)
                                      : arena_strdup(arena, pattern);
}

int64_t xml_simple_count(const XmlSimple *type, XmlFacet facet, int64_t otherwise)
{
    return type->facets[facet] ? CLAMP(g_ascii_strtoll(type->facets[facet], NULL, 10), 0, INT32_MAX)
                               : otherwise;
}

char *xml_collapse(const char *text)
{
    char *collapsed = g_malloc(strlen(text) + 1), *end = collapsed;
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            *end++ = *text;
        else if (end > collapsed && text[1] && !g_ascii_isspace(text[1]))
            *end++ = ' ';
    *end = '\0';
    return collapsed;
}

static bool is_of_type(const XmlSimple *type, const char *text)
{
    if (type->item) {
        g_auto(GStrv) items = g_strsplit(text, " ", -1);
        for (char **item = items; *item; item++)
            if (xml_simple_faults(type->item, *item))
                return false;
        return true;
    }
    if (type->members) {
        FOR_EACH(const XmlSimple, member, type->members)
            if (!xml_simple_faults(member, text))
                return true;
        return false;
    }
    /* These three depend on the document, which the validator has. */
    if (xml_simple_is(type, "QName") || xml_simple_is(type, "NOTATION") || xml_simple_is(type, "ENTITY"))
        return xmlValidateQName(BAD_CAST text, 0) == 0;
    return !type->builtin->wrong || xmlSchemaValidatePredefinedType(type->judge, BAD_CAST text, NULL) == 0;
}

/* -1, 0 or 1; anything else if they have no order. */
static int compare(const XmlSimple *type, const char *a, const char *b)
{
    xmlSchemaVal *x = NULL, *y = NULL;
    xmlSchemaValidatePredefinedType(type->judge, BAD_CAST a, &x);
    xmlSchemaValidatePredefinedType(type->judge, BAD_CAST b, &y);
    int order = x && y ? xmlSchemaCompareValues(x, y) : 2;
    xmlSchemaFreeValue(x);
    xmlSchemaFreeValue(y);
    return order;
}

static bool is_listed(const XmlSimple *type, const char *text)
{
    FOR_EACH(const char, value, type->enumeration)
        if (g_str_equal(value, text) || (type->builtin->kind != SQL_TYPE_TEXT && !compare(type, value, text)))
            return true;
    return false;
}

static int64_t length_of(const XmlSimple *type, const char *text)
{
    int64_t spaces = 0, length = g_utf8_strlen(text, -1);
    for (const char *at = text; *at; at++)
        spaces += *at == ' ' || (*at == '=' && !type->item);
    if (type->item)
        return length ? spaces + 1 : 0;
    if (type->builtin->kind != SQL_TYPE_BINARY)
        return length;
    return xml_simple_is(type, "hexBinary") ? length / 2 : (length - spaces) * 3 / 4;
}

static bool breaks(const XmlSimple *type, XmlFacet facet, const char *text)
{
    if (facet >= FACET_MIN_INCLUSIVE && facet <= FACET_MAX_EXCLUSIVE) {
        int order = compare(type, text, type->facets[facet]);
        return order != (facet == FACET_MIN_INCLUSIVE || facet == FACET_MIN_EXCLUSIVE ? 1 : -1) &&
               (order || facet >= FACET_MIN_EXCLUSIVE);
    }
    int64_t limit = xml_simple_count(type, facet, 0);
    if (facet <= FACET_MAX_LENGTH) {
        int64_t length = length_of(type, text);
        return (length < limit && facet != FACET_MAX_LENGTH) || (length > limit && facet != FACET_MIN_LENGTH);
    }
    text += strspn(text, "+-0");
    size_t whole = strcspn(text, "."), end = strlen(text);
    while (end > whole && (text[end - 1] == '0' || text[end - 1] == '.'))
        end--;
    return (int64_t)((end > whole ? end - whole - 1 : 0) + (facet == FACET_TOTAL_DIGITS ? whole : 0)) > limit;
}

unsigned xml_simple_faults(const XmlSimple *type, const char *text)
{
    bool keeps_space =
        (xml_simple_is(type, "string") || xml_simple_is(type, "normalizedString") || type->members) &&
        g_strcmp0(type->facets[FACET_WHITE_SPACE], "collapse") != 0;
    g_autofree char *collapsed = !keeps_space && strpbrk(text, " \t\r\n") ? xml_collapse(text) : NULL;
    text = collapsed ? collapsed : text;
    if (!is_of_type(type, text))
        return 1U << FACET_TYPE;
    unsigned faults = type->enumeration && !is_listed(type, text) ? 1U << FACET_ENUMERATION : 0;
    for (const XmlPattern *pattern = type->patterns; pattern; pattern = pattern->next)
        if (xmlRegexpExec(pattern->judge, BAD_CAST text) != 1)
            faults |= faults & 1U << FACET_PATTERN ? 1U << FACET_COUNT : 1U << FACET_PATTERN;
    for (XmlFacet facet = FACET_LENGTH; facet < FACET_WHITE_SPACE; facet++)
        faults |= type->facets[facet] && breaks(type, facet, text) ? 1U << facet : 0;
    return faults;
}
