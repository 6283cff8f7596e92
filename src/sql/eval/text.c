/* Functions of text and bytes. */
#include "sql/eval/text.h"

#include "sql/eval/function.h"

/* Beyond this an engine's own limits come into play. */
enum { LONGEST_RESULT = 1 << 20 };

static const char *end_of(const SqlValue *text)
{
    return text->bytes + text->length;
}

static int64_t length_of(const SqlValue *text)
{
    return text->plain || text->kind == SQL_BLOB ? text->length
                                                 : eval_count_characters(text->bytes, text->length);
}

static SqlEvalStatus give_part(const Call *call, const char *start, const char *end)
{
    SqlValue part = call->args[0];
    part.bytes = start;
    part.length = (uint32_t)(MAX(end, start) - start);
    return give(call, part);
}

/* The first argument of a SQLite function that takes text or a blob. */
static SqlEvalStatus text_or_blob(const Call *call, SqlValue *value)
{
    *value = call->args[0];
    if (value->kind == SQL_BLOB)
        return SQL_EVAL_OK;
    TRY(eval_write(call->node, TYPE_ANY, call->scratch, value));
    return eval_known_if(value->plain || !memchr(value->bytes, '\0', value->length));
}

static SqlEvalStatus count_characters(const Call *call)
{
    SqlValue text;
    TRY(text_or_blob(call, &text));
    return give(call, sql_int(length_of(&text)));
}

static SqlEvalStatus count_bytes(const Call *call)
{
    return give(call, sql_int((int64_t)call->args[0].length * call->variant));
}

/* Outside ASCII the locale decides, so only characters that are already in that case are certain. */
static SqlEvalStatus change_case(const Call *call)
{
    const SqlValue *text = &call->args[0];
    char *out = arena_reserve(call->scratch, text->length);
    for (uint32_t i = 0; i < text->length; i++) {
        char c = text->bytes[i];
        out[i] = (char)(call->variant == 'A' ? g_ascii_toupper(c) : g_ascii_tolower(c));
        if ((uint8_t)c < 0xc0 || call->node->dialect == SQL_SQLITE)
            continue;
        gunichar letter = g_utf8_get_char_validated(text->bytes + i, text->length - i);
        if (!g_unichar_validate(letter) ||
            (call->variant == 'A' ? g_unichar_islower(letter) || g_unichar_toupper(letter) != letter
                                  : g_unichar_tolower(letter) != letter))
            return SQL_EVAL_UNKNOWN;
    }
    return give_written(call, out, out + text->length);
}

enum { LEFT = 1, RIGHT = 2 };

static SqlEvalStatus trim(const Call *call)
{
    SqlValue set = call->count > 1 ? call->args[1] : sql_text(" ");
    /* MySQL strips a whole string, where the others strip any of its characters. */
    if (!eval_is_ascii(&set) || (sql_is_mysql_family(call->node->dialect) && set.length != 1))
        return SQL_EVAL_UNKNOWN;
    const char *start = call->args[0].bytes, *end = end_of(&call->args[0]);
    while ((call->variant & LEFT) && start < end && memchr(set.bytes, *start, set.length))
        start++;
    while ((call->variant & RIGHT) && start < end && memchr(set.bytes, end[-1], set.length))
        end--;
    return give_part(call, start, end);
}

static SqlEvalStatus substring(const Call *call)
{
    SqlValue text;
    TRY(text_or_blob(call, &text));
    int64_t from = call->args[1].integer, count = call->count > 2 ? call->args[2].integer : INT32_MAX;
    if (from != (int32_t)from || count != (int32_t)count || (text.kind == SQL_BLOB && text.length == 0))
        return SQL_EVAL_UNKNOWN;
    SqlDialect dialect = call->node->dialect;
    if (dialect == SQL_POSTGRES && count < 0)
        return SQL_EVAL_ERROR;
    int64_t start = from < 0 && dialect != SQL_POSTGRES ? length_of(&text) + from : from - 1;
    if (sql_is_mysql_family(dialect) && (start < 0 || count < 0))
        count = 0;
    if (call->count == 2 && from < -LONGEST_RESULT)
        return SQL_EVAL_UNKNOWN;
    const char *first = eval_skip_characters(&text, MIN(start, start + count));
    text.length = (uint32_t)(eval_skip_characters(&text, MAX(start, start + count)) - first);
    text.bytes = first;
    return give(call, text);
}

static SqlEvalStatus take_side(const Call *call)
{
    const SqlValue *text = &call->args[0];
    int64_t length = length_of(text), count = CLAMP(call->args[1].integer, -length, length);
    if (count < 0)
        count = call->node->dialect == SQL_POSTGRES ? length + count : 0;
    if (call->variant == LEFT)
        return give_part(call, text->bytes, eval_skip_characters(text, count));
    return give_part(call, eval_skip_characters(text, length - count), end_of(text));
}

/* Whether a search for `needle` is one for its bytes, as it is if the collation cannot matter. */
static bool is_exact_search(const Call *call, const SqlValue *needle)
{
    Collation collation = call->node->comparison;
    for (uint32_t i = 0; collation >= BY_FOLDING && i < needle->length; i++)
        if (g_ascii_isalpha(needle->bytes[i]) || !g_ascii_isprint(needle->bytes[i]))
            return false;
    return true;
}

static const char *find(const char *at, const char *end, const SqlValue *needle)
{
    return needle->length == 0 ? at : memmem(at, (size_t)(end - at), needle->bytes, needle->length);
}

/* `variant` is the place of the needle among the arguments. */
static SqlEvalStatus position(const Call *call)
{
    const SqlValue *needle = &call->args[call->variant], *text = &call->args[1 - call->variant];
    const char *found = find(text->bytes, end_of(text), needle);
    *call->result =
        sql_int(found ? 1 + eval_count_characters(text->bytes, (size_t)(found - text->bytes)) : 0);
    return eval_known_if(is_exact_search(call, needle));
}

static SqlEvalStatus starts_with(const Call *call)
{
    const SqlValue *text = &call->args[0], *prefix = &call->args[1];
    *call->result = eval_boolean(call->node, prefix->length <= text->length &&
                                                 memcmp(text->bytes, prefix->bytes, prefix->length) == 0);
    return eval_known_if(is_exact_search(call, prefix));
}

static SqlEvalStatus replace(const Call *call)
{
    const SqlValue *text = &call->args[0], *old = &call->args[1], *new = &call->args[2];
    if (text->kind == SQL_NULL || old->kind == SQL_NULL)
        return SQL_EVAL_OK;
    /* SQLite hands back the first argument unconverted. */
    if (old->length == 0 && call->node->dialect == SQL_SQLITE)
        return SQL_EVAL_UNKNOWN;
    if (new->kind == SQL_NULL || old->length == 0)
        return give(call, new->kind == SQL_NULL ? *new : *text);
    size_t room = text->length + (size_t)text->length / old->length * new->length;
    if (room > LONGEST_RESULT || (call->node->dialect == SQL_POSTGRES && !is_exact_search(call, old)))
        return SQL_EVAL_UNKNOWN;
    char *start = arena_reserve(call->scratch, room), *out = start;
    const char *at = text->bytes, *end = end_of(text);
    for (const char *found = NULL; (found = find(at, end, old)); at = found + old->length)
        out = mempcpy(mempcpy(out, at, (size_t)(found - at)), new->bytes, new->length);
    return give_written(call, start, mempcpy(out, at, (size_t)(end - at)));
}

/* split_part gives the nth part, and MySQL's substring_index all up to it; both count from the right if n <
 * 0. */
static SqlEvalStatus split(const Call *call)
{
    const SqlValue *text = &call->args[0], *separator = &call->args[1];
    const char *start = text->bytes, *end = end_of(text);
    int64_t wanted = call->args[2].integer, parts = 1;
    bool whole_side = call->variant, backwards = wanted < 0;
    if (separator->length == 0 || wanted == 0 || wanted != (int32_t)wanted ||
        !is_exact_search(call, separator) || (whole_side && backwards && separator->length > 1))
        return SQL_EVAL_UNKNOWN;
    for (const char *at = start; (at = find(at, end, separator)); at += separator->length)
        parts++;
    wanted = backwards ? parts + wanted + 1 : wanted;
    if (wanted < 1 || wanted > parts)
        return give_part(call, start, whole_side ? end : start);
    while (--wanted > 0)
        start = find(start, end, separator) + separator->length;
    const char *stop = find(start, end, separator);
    return give_part(call, whole_side && !backwards ? text->bytes : start,
                     stop && !(whole_side && backwards) ? stop : end);
}

/* Leaves NULLs out. With a `variant` of 1, the first argument goes between the others. */
static SqlEvalStatus concatenate(const Call *call)
{
    SqlValue separator = call->variant ? call->args[0] : sql_text("");
    if (separator.kind == SQL_NULL)
        return SQL_EVAL_OK;
    size_t room = 0;
    for (size_t i = 0; i < call->count; i++)
        room += (size_t)call->args[i].length + separator.length;
    if (room > LONGEST_RESULT)
        return SQL_EVAL_UNKNOWN;
    char *start = arena_reserve(call->scratch, room), *out = start;
    bool first = true;
    for (size_t i = (size_t)call->variant; i < call->count; i++) {
        if (call->args[i].kind == SQL_NULL)
            continue;
        out = mempcpy(out, separator.bytes, first ? 0 : separator.length);
        out = mempcpy(out, call->args[i].bytes, call->args[i].length);
        first = false;
    }
    return give_written(call, start, out);
}

static SqlEvalStatus pad(const Call *call)
{
    const SqlValue *text = &call->args[0];
    SqlValue fill = call->count > 2 ? call->args[2] : sql_text(" ");
    int64_t width = call->args[1].integer;
    if (width < 0 || width > LONGEST_RESULT || fill.length == 0 || !eval_is_ascii(&fill))
        return SQL_EVAL_UNKNOWN;
    int64_t missing = width - length_of(text);
    if (missing <= 0)
        return give_part(call, text->bytes, eval_skip_characters(text, width));
    char *start = arena_reserve(call->scratch, text->length + (size_t)missing);
    memcpy(start + (call->variant == LEFT ? missing : 0), text->bytes, text->length);
    char *padding = start + (call->variant == LEFT ? 0 : text->length);
    for (int64_t i = 0; i < missing; i++)
        padding[i] = fill.bytes[i % fill.length];
    return give_written(call, start, start + text->length + missing);
}

static SqlEvalStatus repeat(const Call *call)
{
    const SqlValue *text = &call->args[0];
    int64_t times = MAX(call->args[1].integer, 0);
    if (times > LONGEST_RESULT / MAX(text->length, 1))
        return SQL_EVAL_UNKNOWN;
    char *start = arena_reserve(call->scratch, (size_t)times * text->length), *out = start;
    while (times-- > 0)
        out = mempcpy(out, text->bytes, text->length);
    return give_written(call, start, out);
}

static SqlEvalStatus reverse(const Call *call)
{
    const SqlValue *text = &call->args[0];
    char *start = arena_reserve(call->scratch, text->length), *out = start;
    const char *end = end_of(text);
    for (const char *at = end; at > text->bytes;) {
        if (eval_starts_character(*--at)) {
            out = mempcpy(out, at, (size_t)(end - at));
            end = at;
        }
    }
    return give_written(call, start, out);
}

static SqlEvalStatus first_code(const Call *call)
{
    const SqlValue *text = &call->args[0];
    if (text->length == 0)
        return call->node->dialect == SQL_SQLITE ? SQL_EVAL_OK : give(call, sql_int(0));
    gunichar code = g_utf8_get_char_validated(text->bytes, text->length);
    *call->result = sql_int(code);
    return eval_known_if(sql_is_mysql_family(call->node->dialect) ? code < 0x80 : g_unichar_validate(code));
}

static SqlEvalStatus from_codes(const Call *call)
{
    char *start = arena_reserve(call->scratch, 4 * call->count), *out = start;
    for (size_t i = 0; i < call->count; i++) {
        int64_t code = call->args[i].integer;
        if (code < 1 || code > INT32_MAX || !g_unichar_validate((gunichar)code))
            return SQL_EVAL_UNKNOWN;
        out += g_unichar_to_utf8((gunichar)code, out);
    }
    return give_written(call, start, out);
}

const Function eval_text_functions[] = {
    {"length", LITE, "x:i", count_characters, 0},
    {"length", PG, "t:i", count_characters, 0},
    {"char_length character_length", PG | MY, "t:i", count_characters, 0},
    {"length", MY, "t:i", count_bytes, 1},
    {"octet_length", PG | MY, "p:i", count_bytes, 1},
    {"length octet_length", PG | MY, "b:i", count_bytes, 1},
    {"bit_length", PG | MY, "t:i", count_bytes, 8},
    {"upper ucase", EVERY, "t:t", change_case, 'A'},
    {"lower lcase", EVERY, "t:t", change_case, 'a'},
    {"trim btrim", EVERY, "t|t:t", trim, LEFT | RIGHT},
    {"ltrim", EVERY, "t|t:t", trim, LEFT},
    {"rtrim", EVERY, "t|t:t", trim, RIGHT},
    {"substr substring", LITE, "xi|i:x", substring, 0},
    {"substr substring mid", PG | MY, "tI|i:t", substring, 0},
    {"left", PG | MY, "ti:t", take_side, LEFT},
    {"right", PG | MY, "ti:t", take_side, RIGHT},
    {"instr", LITE | MY, "tt:i", position, 1},
    {"strpos position", PG | MY, "tt:i", position, 1},
    {"locate", MY, "tt:i", position, 0},
    {"starts_with ^@", PG, "tt:B", starts_with, 0},
    {"replace", EVERY | TAKES_NULL, "ttt:t", replace, 0},
    {"split_part", PG, "tti:t", split, false},
    {"substring_index", MY, "tti:t", split, true},
    {"||", LITE | PG, "tt:t", concatenate, 0},
    {"||", PG, "tp:t", concatenate, 0},
    {"||", PG, "pt:t", concatenate, 0},
    {"concat", MY, "t*:t", concatenate, 0},
    {"concat", PG | TAKES_NULL, "p*:t", concatenate, 0},
    {"concat_ws", PG | MY | TAKES_NULL, "tp*:t", concatenate, 1},
    {"lpad", PG | MY, "ti|t:t", pad, LEFT},
    {"rpad", PG | MY, "ti|t:t", pad, RIGHT},
    {"repeat", PG | MY, "ti:t", repeat, 0},
    {"reverse", PG | MY, "t:t", reverse, 0},
    {"unicode", LITE, "t:i", first_code, 0},
    {"ascii", PG | MY, "t:i", first_code, 0},
    {"char", LITE | TAKES_NULL, "i*:t", from_codes, 0},
    {"chr", PG, "i:t", from_codes, 0},
    {0},
};
