/* The C library's functions on memory, strings, characters and numbers. */
#include "runtime/c/trace.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMITED = 1, FOLDED = 2, APPENDS = 4, ONE_CHARACTER = 8, WITH_BASE = 16 };

static size_t limit_of(const TraceFrame *call, int how, uint32_t index)
{
    return how & LIMITED ? dbt_limit(call->arguments[index]) : TRACE_TO_END;
}

static Node moved(const TraceFrame *call, TraceValue result, int how)
{
    (void)result;
    const TraceValue *arguments = call->arguments;
    if (how)
        dbt_forget(arguments[0].pointer, (size_t)arguments[how].bits);
    else
        dbt_copy(arguments[0].pointer, arguments[1].pointer, (size_t)arguments[2].bits);
    return 0;
}

/* Without the old size, this takes along what was there up to the new one. Each byte is checked. */
static Node reallocated(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    if (result.pointer && call->arguments[0].pointer && result.pointer != call->arguments[0].pointer)
        dbt_copy(result.pointer, call->arguments[0].pointer, (size_t)call->arguments[1].bits);
    return 0;
}

static Node zeroed(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    if (result.pointer)
        dbt_forget(result.pointer, (size_t)(call->arguments[0].bits * call->arguments[1].bits));
    return 0;
}

static Node copied(const TraceFrame *call, TraceValue result, int how)
{
    (void)result;
    const char *to = call->arguments[0].text, *from = call->arguments[1].text;
    size_t limit = limit_of(call, how, 2), length = strnlen(from, limit);
    dbt_copy(how & APPENDS ? to + strlen(to) - length : to, from, length + (length < limit));
    return 0;
}

static Node duplicated(const TraceFrame *call, TraceValue result, int how)
{
    if (result.text)
        dbt_copy(result.text, call->arguments[0].text, strlen(result.text) + !(how & LIMITED));
    return 0;
}

static Node measured(const TraceFrame *call, TraceValue result, int how)
{
    Node text = dbt_text(call->arguments[0].text, limit_of(call, how, 1));
    return text ? dbt_add((TraceRecord){TRACE_LENGTH, 64, .a = text, .value = result.bits}) : 0;
}

static Node in_case(TraceOp op, Node text)
{
    static _Thread_local Node last;
    if (dbt_at(last)->op == op && dbt_at(last)->a == text)
        return last;
    last = dbt_add_bytes((TraceRecord){op, TRACE_TEXT, .a = text}, dbt_bytes(text), dbt_at(text)->length);
    for (char *at = (char *)(dbt_at(last) + 1); dbt_at(last)->length && *at; at++)
        *at = (char)(op == TRACE_UPPER ? toupper((unsigned char)*at) : tolower((unsigned char)*at));
    return last;
}

/* The whole string if its end is in sight, since another input may be longer or shorter. */
static Node compared_text(const char *text, size_t limit, int how)
{
    size_t seen = limit;
    while (seen < TRACE_TO_END && strnlen(text, limit) == limit && dbt_is_marked(text + seen) && text[seen])
        seen++;
    Node node = dbt_any_text(text, seen);
    return how & FOLDED ? in_case(TRACE_LOWER, node) : node;
}

static Node compared(const TraceFrame *call, TraceValue result, int how)
{
    const char *a = call->arguments[0].text, *b = call->arguments[1].text;
    size_t limit = limit_of(call, how, 2);
    if (!limit || (!dbt_text(a, limit) && !dbt_text(b, limit)))
        return 0;
    Node first = compared_text(a, limit, how), second = compared_text(b, limit, how);
    bool is_swapped = dbt_at(second)->op == TRACE_CHOICE;
    Node state =
        dbt_state_compared(is_swapped ? second : first, is_swapped ? first : second, limit, result.bits);
    return state ? state
                 : dbt_add((TraceRecord){TRACE_ORDER, 32, .a = first, .b = second, .x = (uint32_t)limit,
                                         .value = result.bits});
}

static Node is_one_of(Node character, const char *ranges)
{
    Node any = 0;
    for (; *ranges; ranges += 2) {
        Node from = dbt_compare(TRACE_GE, character, ranges[0]),
             to = dbt_compare(TRACE_LE, character, ranges[1]);
        Node within = dbt_add((TraceRecord){TRACE_AND, 1, .a = from, .b = to,
                                            .value = dbt_at(from)->value & dbt_at(to)->value});
        any = any ? dbt_add((TraceRecord){TRACE_OR, 1, .a = any, .b = within,
                                          .value = dbt_at(any)->value | dbt_at(within)->value})
                  : within;
    }
    return any;
}

static Node searched(const TraceFrame *call, TraceValue result, int how)
{
    const TraceValue *arguments = call->arguments;
    char character[2] = {(char)arguments[1].bits};
    const char *part = how & ONE_CHARACTER ? character : arguments[1].text;
    if (how & ONE_CHARACTER)
        dbt_forget(character, sizeof character);
    Node found = 0;
    if (how & ONE_CHARACTER && dbt_varies(arguments[1].node)) {
        char ranges[129] = "";
        for (size_t i = 0; arguments[0].text[i] && 2 * i + 2 < sizeof ranges; i++)
            ranges[2 * i] = ranges[2 * i + 1] = arguments[0].text[i];
        found = is_one_of(arguments[1].node, ranges);
    } else if (dbt_text(arguments[0].text, TRACE_TO_END) || dbt_text(part, TRACE_TO_END)) {
        found =
            dbt_add((TraceRecord){TRACE_CONTAINS, 1, .a = compared_text(arguments[0].text, TRACE_TO_END, how),
                                  .b = compared_text(part, TRACE_TO_END, how), .value = result.bits != 0});
    }
    return dbt_either(found, 64, result.bits ? result.bits : 1, 0);
}

static Node classified(const TraceFrame *call, TraceValue result, int how)
{
    static const char *const classes[] = {"09", "azAZ",   "az09AZ",   "  \t\r", "AZ",
                                          "az", "09afAF", "!/:@[`{~", " ~"};
    Node character = call->arguments[0].node;
    return dbt_varies(character)
               ? dbt_either(is_one_of(character, classes[how]), 32, result.bits ? result.bits : 1, 0)
               : 0;
}

static Node recased(const TraceFrame *call, TraceValue result, int op)
{
    const TraceRecord *record = dbt_at(call->arguments[0].node);
    while (record->op == TRACE_CAST || record->op == TRACE_UNSIGNED_CAST)
        record = dbt_at(record->a);
    if (record->op != TRACE_CHARACTER)
        return 0;
    Node character = dbt_add((TraceRecord){TRACE_CHARACTER, 8, .a = in_case(op, record->a), .x = record->x,
                                           .value = (int8_t)result.bits});
    return dbassay_trace_cast(TRACE_UNSIGNED_CAST, 32, character, result.bits);
}

Node dbt_number(const TraceFrame *call, const char *text, size_t length, int base, TraceValue value)
{
    /* What is no number yet may become one as a whole. */
    Node node = dbt_text(text, length ? length : strcspn(text, " \t\n") + !*text);
    if (dbt_at(node)->op == TRACE_WRITTEN)
        return dbassay_trace_cast(TRACE_CAST, value.width, dbt_at(node)->a, value.bits);
    if (!node || value.width == TRACE_NO_VALUE)
        return 0;
    return dbt_add((TraceRecord){TRACE_NUMBER, (uint8_t)value.width, .a = node, .x = (uint32_t)base,
                                 .site = call->site, .value = value.bits});
}

static Node parsed(const TraceFrame *call, TraceValue result, int how)
{
    const char *text = call->arguments[0].text + strspn(call->arguments[0].text, " \t\n");
    int base = how & WITH_BASE ? (int)call->arguments[2].bits : 10;
    char *end;
    if (result.width == TRACE_REAL)
        (void)strtod(text, &end);
    else
        (void)strtoull(text, &end, base);
    return dbt_number(call, text, (size_t)(end - text), base, result);
}

static Node absolute(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    TraceValue value = call->arguments[0];
    if (!value.node || result.width != value.width)
        return 0;
    bool is_negative = value.bits < 0;
    int64_t negated =
        value.width == TRACE_REAL ? value.bits ^ INT64_MIN : (int64_t)(0 - (uint64_t)value.bits);
    return dbt_add((TraceRecord){
        TRACE_CHOICE, (uint8_t)value.width,
        .a = dbassay_trace_binary(TRACE_LT, value.width, value.bits, value.node, 0, 0, is_negative),
        .b = dbassay_trace_binary(TRACE_SUBTRACT, value.width, 0, 0, value.bits, value.node, negated),
        .c = value.node, .value = result.bits});
}

/* Taken as changing nothing, which is near enough for an input that a run will confirm. */
static Node rounded(const TraceFrame *call, TraceValue result, int how)
{
    (void)how;
    return result.width ? dbassay_trace_cast(TRACE_CAST, result.width, call->arguments[0].node, result.bits)
                        : 0;
}

static _Thread_local Node being_split;

static void splitting(TraceFrame *call)
{
    const char *text = call->arguments[0].text;
    if (text)
        being_split = dbt_text(text, strcspn(text, "\n"));
}

static void separating(TraceFrame *call)
{
    const char *text = *(char **)call->arguments[0].pointer;
    being_split = text ? dbt_text(text, strcspn(text, "\n")) : 0;
}

/* A token is the bytes that it was. Only a missing one needs a word. */
static Node split(const TraceFrame *call, TraceValue result, int leaves_rest)
{
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%.200s%.1s%%d", dbt_bytes(being_split), call->arguments[1].text);
    if (!(leaves_rest ? *(char **)call->arguments[0].pointer : result.text) && being_split)
        dbt_add_bytes((TraceRecord){TRACE_PATTERN, .a = being_split, .site = call->site}, pattern,
                      strlen(pattern));
    return 0;
}

void dbt_mark_escaped(const char *escaped, size_t length, const char *original, size_t limit)
{
    Node text = dbt_text(original, limit);
    dbt_mark(escaped, length,
             text ? dbt_add_bytes((TraceRecord){TRACE_ESCAPED, TRACE_TEXT, .a = text}, escaped, length) : 0);
}

const TraceModel dbt_string_models[] = {
    {"memcpy memmove mempcpy ", .after = moved},
    {"memset ", moved, .how = 2},
    {"bzero explicit_bzero ", moved, .how = 1},
    {"realloc sqlite3_realloc ", .after = reallocated},
    {"calloc ", .after = zeroed},
    {"strcpy stpcpy ", copied, .strings = 3},
    {"strncpy stpncpy ", copied, LIMITED, .strings = 3},
    {"strcat ", copied, APPENDS, .strings = 3},
    {"strncat ", copied, APPENDS | LIMITED, .strings = 3},
    {"strdup g_strdup ", duplicated, .strings = 1},
    {"strndup g_strndup ", duplicated, LIMITED, .strings = 1},
    {"strlen ", measured, .strings = 1},
    {"strnlen ", measured, LIMITED, .strings = 1},
    {"strcmp strcoll ", compared, .strings = 3},
    {"strncmp memcmp bcmp ", compared, LIMITED, .strings = 3},
    {"strcasecmp g_ascii_strcasecmp ", compared, FOLDED, .strings = 3},
    {"strncasecmp ", compared, FOLDED | LIMITED, .strings = 3},
    {"strstr ", searched, .strings = 3},
    {"strcasestr ", searched, FOLDED, .strings = 3},
    {"strchr strrchr ", searched, ONE_CHARACTER, .strings = 1},
    {"isdigit ", classified, .how = 0},
    {"isalpha ", classified, .how = 1},
    {"isalnum ", classified, .how = 2},
    {"isspace ", classified, .how = 3},
    {"isupper ", classified, .how = 4},
    {"islower ", classified, .how = 5},
    {"isxdigit ", classified, .how = 6},
    {"ispunct ", classified, .how = 7},
    {"isprint ", classified, .how = 8},
    {"toupper ", recased, .how = TRACE_UPPER},
    {"tolower ", recased, .how = TRACE_LOWER},
    {"atoi atol atoll atof strtod strtof ", parsed, .strings = 1},
    {"strtol strtoll strtoul strtoull strtoimax strtoumax ", parsed, WITH_BASE, .strings = 1},
    {"abs labs llabs fabs fabsf ", .after = absolute},
    {"floor ceil round trunc rint lround llround lrint llrint expect ", .after = rounded},
    {"strtok strtok_r ", .before = splitting, .after = split},
    {"strsep ", split, .how = true, .before = separating},
    /* These lose nothing. */
    {.names = "malloc printf fprintf puts fputs putchar fputc fwrite "},
    {0},
};
