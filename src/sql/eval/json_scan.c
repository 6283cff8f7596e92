#include "sql/eval/json.h"

enum { DEEPEST = 30 }; /* MariaDB stops at 32 */

typedef struct {
    const char *at, *end;
    bool doubtful; /* it is too deep, or has an escape or a number that some engine refuses */
} Scanner;

static bool take(Scanner *scanner, const char *choices)
{
    if (scanner->at == scanner->end || !*scanner->at || !strchr(choices, *scanner->at))
        return false;
    scanner->at++;
    return true;
}

static void skip_spaces(Scanner *scanner)
{
    while (scanner->at < scanner->end && *scanner->at <= ' ' && take(scanner, " \t\r\n"))
        continue;
}

static size_t take_digits(Scanner *scanner)
{
    const char *start = scanner->at;
    while (scanner->at < scanner->end && g_ascii_isdigit(*scanner->at))
        scanner->at++;
    return (size_t)(scanner->at - start);
}

static bool take_number(Scanner *scanner)
{
    take(scanner, "-");
    if ((!take(scanner, "0") && !take_digits(scanner)) || (take(scanner, ".") && !take_digits(scanner)))
        return false;
    if (!take(scanner, "eE"))
        return true;
    take(scanner, "+-");
    size_t digits = take_digits(scanner);
    scanner->doubtful |= digits > 2;
    return digits > 0;
}

/* The code of the four hex digits at `at`, or -1. */
static int read_code(const char *at, const char *end)
{
    int code = end - at < 4 ? -1 : 0;
    for (int i = 0; i < 4 && code >= 0; i++)
        code = g_ascii_isxdigit(at[i]) ? code * 16 + g_ascii_xdigit_value(at[i]) : -1;
    return code;
}

static bool take_string(Scanner *scanner)
{
    if (!take(scanner, "\""))
        return false;
    while (scanner->at < scanner->end && (uint8_t)*scanner->at >= ' ') {
        char c = *scanner->at++;
        if (c == '"')
            return true;
        if (c != '\\' || take(scanner, "\"\\/bfnrt"))
            continue;
        int code = take(scanner, "u") ? read_code(scanner->at, scanner->end) : -1;
        if (code < 0)
            return false;
        scanner->doubtful |= code == 0 || !g_unichar_validate((gunichar)code);
    }
    return false;
}

static bool take_word(Scanner *scanner, const char *word)
{
    size_t length = strlen(word);
    bool found = (size_t)(scanner->end - scanner->at) >= length && memcmp(scanner->at, word, length) == 0;
    scanner->at += found ? length : 0;
    return found;
}

static bool take_key(Scanner *scanner, Json *key)
{
    key->start = scanner->at;
    bool taken = take_string(scanner);
    key->end = scanner->at;
    skip_spaces(scanner);
    taken = taken && take(scanner, ":");
    skip_spaces(scanner);
    return taken;
}

static bool take_value(Scanner *scanner, int depth)
{
    bool object = take(scanner, "{");
    if (!object && !take(scanner, "[")) {
        if (scanner->at < scanner->end && *scanner->at == '"')
            return take_string(scanner);
        return take_word(scanner, "true") || take_word(scanner, "false") || take_word(scanner, "null") ||
               take_number(scanner);
    }
    scanner->doubtful |= depth == DEEPEST;
    skip_spaces(scanner);
    if (take(scanner, object ? "}" : "]"))
        return true;
    do {
        skip_spaces(scanner);
        if (depth == DEEPEST || (object && !take_key(scanner, &(Json){0})) || !take_value(scanner, depth + 1))
            return false;
        skip_spaces(scanner);
    } while (take(scanner, ","));
    return take(scanner, object ? "}" : "]");
}

SqlEvalStatus eval_json_read_strictly(const SqlValue *text, Json *json)
{
    Scanner scanner = {text->bytes, text->bytes + text->length, false};
    skip_spaces(&scanner);
    json->start = scanner.at;
    bool valid = take_value(&scanner, 0);
    json->end = scanner.at;
    skip_spaces(&scanner);
    return scanner.doubtful                     ? SQL_EVAL_UNKNOWN
           : valid && scanner.at == scanner.end ? SQL_EVAL_OK
                                                : SQL_EVAL_ERROR;
}

SqlEvalStatus eval_json_read(const Node *node, const SqlValue *text, Json *json)
{
    SqlEvalStatus status = eval_json_read_strictly(text, json);
    /* MariaDB answers NULL, and newer SQLite reads JSON5, in which a few more words may come first. */
    bool word =
        text->length == 0 || (g_ascii_isalpha(text->bytes[0]) && !strchr("tfnNiIqQsS", text->bytes[0]));
    bool sure = node->dialect == SQL_POSTGRES || (word && node->dialect != SQL_MARIADB);
    return status == SQL_EVAL_ERROR && !sure ? SQL_EVAL_UNKNOWN : status;
}

bool eval_json_next(Json container, Json *key, Json *item)
{
    Scanner scanner = {item->end ? item->end : container.start + 1, container.end - 1, false};
    skip_spaces(&scanner);
    take(&scanner, ",");
    skip_spaces(&scanner);
    if (scanner.at == scanner.end)
        return false;
    if (*container.start == '{')
        take_key(&scanner, key);
    item->start = scanner.at;
    take_value(&scanner, 0);
    item->end = scanner.at;
    return true;
}

static bool has_escapes(Json string)
{
    return memchr(string.start, '\\', (size_t)(string.end - string.start)) != NULL;
}

static SqlValue between_quotes(Json string)
{
    return sql_bytes(SQL_TEXT, string.start + 1, (size_t)(string.end - string.start - 2));
}

SqlValue eval_json_string(Json string, Arena *arena)
{
    static const char escapes[] = "b\bf\fn\nr\rt\t\"\"\\\\//";
    if (!has_escapes(string))
        return between_quotes(string);
    char *start = arena_reserve(arena, (size_t)(string.end - string.start)), *out = start;
    for (const char *at = string.start + 1; at < string.end - 1; at++) {
        if (*at != '\\') {
            *out++ = *at;
        } else if (*++at != 'u') {
            *out++ = strchr(escapes, *at)[1];
        } else {
            out += g_unichar_to_utf8((gunichar)read_code(at + 1, string.end), out);
            at += 4;
        }
    }
    arena_commit(arena, out);
    return sql_bytes(SQL_TEXT, start, (size_t)(out - start));
}

/* Of two members with one name PostgreSQL takes the last. The others differ there, and over escaped names. */
SqlEvalStatus eval_json_member(const Node *node, Json object, const SqlValue *name, Arena *arena,
                               Json *member)
{
    bool postgres = node->dialect == SQL_POSTGRES;
    *member = (Json){0};
    for (Json key = object, item = {0}; *object.start == '{' && eval_json_next(object, &key, &item);) {
        if (has_escapes(key) && (!arena || !postgres))
            return SQL_EVAL_UNKNOWN;
        SqlValue text = arena ? eval_json_string(key, arena) : between_quotes(key);
        if (sql_value_compare(&text, name) != 0)
            continue;
        if (member->start && !postgres)
            return SQL_EVAL_UNKNOWN;
        *member = item;
    }
    return SQL_EVAL_OK;
}

static SqlEvalStatus same_scalars(Json a, Json b, bool *same)
{
    SqlValue x = sql_bytes(SQL_TEXT, a.start, (size_t)(a.end - a.start)),
             y = sql_bytes(SQL_TEXT, b.start, (size_t)(b.end - b.start));
    *same = sql_value_compare(&x, &y) == 0;
    if (*same || (*a.start == '"' && *b.start == '"'))
        return eval_known_if(*same || (!has_escapes(a) && !has_escapes(b)));
    if (!sql_scan_number(x.bytes, x.length, &x) || !sql_scan_number(y.bytes, y.length, &y))
        return SQL_EVAL_OK;
    *same = sql_value_compare(&x, &y) == 0;
    return eval_known_if(!*same || (x.kind != SQL_REAL && y.kind != SQL_REAL));
}

static SqlEvalStatus contains_members(const Node *node, Json outer, Json inner, bool exactly, bool *holds)
{
    *holds = true;
    for (Json key = inner, item = {0}; *holds && eval_json_next(inner, &key, &item);) {
        if (has_escapes(key))
            return SQL_EVAL_UNKNOWN;
        SqlValue name = between_quotes(key);
        Json wanted, found;
        TRY(eval_json_member(node, inner, &name, NULL, &wanted));
        TRY(eval_json_member(node, outer, &name, NULL, &found));
        *holds = found.start && wanted.start;
        if (*holds)
            TRY(eval_json_contains(node, found, wanted, exactly, holds));
    }
    return SQL_EVAL_OK;
}

int64_t eval_json_count(Json container)
{
    int64_t count = 0;
    for (Json key, item = {0}; eval_json_next(container, &key, &item);)
        count++;
    return count;
}

static SqlEvalStatus has_same_keys(const Node *node, Json outer, Json inner, bool *holds)
{
    for (Json key = outer, item = {0}, found; *holds && eval_json_next(outer, &key, &item);
         *holds = found.start) {
        if (has_escapes(key))
            return SQL_EVAL_UNKNOWN;
        SqlValue name = between_quotes(key);
        TRY(eval_json_member(node, inner, &name, NULL, &found));
    }
    return SQL_EVAL_OK;
}

SqlEvalStatus eval_json_contains(const Node *node, Json outer, Json inner, bool exactly, bool *holds)
{
    if (*outer.start != *inner.start || (*inner.start != '{' && *inner.start != '['))
        return same_scalars(outer, inner, holds);
    if (*inner.start == '{') {
        TRY(contains_members(node, outer, inner, exactly, holds));
        return exactly ? has_same_keys(node, outer, inner, holds) : SQL_EVAL_OK;
    }
    *holds = !exactly || eval_json_count(outer) == eval_json_count(inner);
    for (Json key, wanted = {0}, item = {0}; *holds && eval_json_next(inner, &key, &wanted);) {
        item = exactly ? item : (Json){0};
        *holds = false;
        while (!*holds && eval_json_next(outer, &key, &item)) {
            TRY(eval_json_contains(node, item, wanted, exactly, holds));
            if (exactly)
                break;
        }
    }
    return SQL_EVAL_OK;
}

unsigned eval_json_order(const Node *node, const SqlValue *a, const SqlValue *b)
{
    Json x, y;
    bool same = false;
    if (eval_json_read(node, a, &x) || eval_json_read(node, b, &y) ||
        eval_json_contains(node, x, y, true, &same))
        return ORDER_ANY;
    return same ? ORDER_EQUAL : ORDER_UNEQUAL;
}
