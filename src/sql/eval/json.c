/* Functions and operators of JSON. */
#include "sql/eval/json.h"

#include "sql/eval/function.h"

static Json element_at(Json array, int64_t index)
{
    if (index < 0 && *array.start == '[')
        index += eval_json_count(array);
    for (Json key, item = {0}; *array.start == '[' && eval_json_next(array, &key, &item);)
        if (index-- == 0)
            return item;
    return (Json){0};
}

static bool is_name_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Reads one step of a path such as $.a."b c"[0] as a name or an index. Returns its end, or NULL. */
static const char *read_step(const char *at, const char *end, SqlValue *step)
{
    char opening = *at++;
    if (opening == '[' && at < end && g_ascii_isdigit(*at)) {
        at += sql_scan_number(at, (size_t)(end - at), step);
        return step->kind == SQL_INT && step->integer <= INT32_MAX && at < end && *at == ']' ? at + 1 : NULL;
    }
    bool quoted = at < end && *at == '"';
    const char *start = at + quoted;
    for (at = start; at < end && (quoted ? *at != '"' && *at != '\\' : is_name_character(*at));)
        at++;
    *step = sql_bytes(SQL_TEXT, start, (size_t)(at - start));
    return opening == '.' && at > start && (!quoted || (at < end && *at == '"')) ? at + quoted : NULL;
}

/* Leaves `json` zeroed where the step leads nowhere. */
static SqlEvalStatus take_step(const Call *call, const SqlValue *step, Json *json)
{
    if (!json->start)
        return SQL_EVAL_OK;
    if (step->kind == SQL_TEXT)
        return eval_json_member(call->node, *json, step, call->scratch, json);
    /* MySQL, and jsonb for a scalar, take a lone value as an array of one. */
    bool wraps = sql_is_mysql_family(call->node->dialect) ||
                 (call->node->args[0]->type.id == TYPE_JSONB && *json->start != '{');
    if (wraps && *json->start != '[')
        return SQL_EVAL_UNKNOWN;
    *json = element_at(*json, step->integer);
    return SQL_EVAL_OK;
}

static SqlEvalStatus follow_path(const Call *call, const SqlValue *path, Json *json)
{
    if (path->kind != SQL_TEXT || path->length == 0 || path->bytes[0] != '$')
        return SQL_EVAL_UNKNOWN;
    for (const char *at = path->bytes + 1, *end = path->bytes + path->length; at < end;) {
        SqlValue step = sql_null();
        at = read_step(at, end, &step);
        TRY(at ? take_step(call, &step, json) : SQL_EVAL_UNKNOWN);
    }
    return SQL_EVAL_OK;
}

static SqlEvalStatus follow_names(const Call *call, const SqlValue *names, size_t count, Json *json)
{
    for (size_t i = 0; i < count && json->start; i++) {
        SqlValue step = names[i];
        if (step.kind == SQL_NULL)
            return SQL_EVAL_UNKNOWN;
        if (*json->start == '[' &&
            (sql_scan_number(names[i].bytes, names[i].length, &step) != names[i].length ||
             step.kind != SQL_INT))
            return SQL_EVAL_UNKNOWN;
        TRY(take_step(call, &step, json));
    }
    return SQL_EVAL_OK;
}

enum { BY_PATH = 0, BY_STEP = 1, BY_NAMES = 2, AS_SCALAR = 4 };

/* The part of the first argument that the others point to, in the way that `variant` gives. */
static SqlEvalStatus locate(const Call *call, Json *json)
{
    TRY(eval_json_read(call->node, &call->args[0], json));
    if (call->count == 1)
        return SQL_EVAL_OK;
    const SqlValue *way = &call->args[1];
    if (way->kind == KIND_ARRAY)
        return follow_names(call, eval_items(way), way->length, json);
    if (call->variant & BY_NAMES)
        return follow_names(call, way, call->count - 1, json);
    bool is_step = call->variant & BY_STEP;
    if (is_step && call->node->dialect == SQL_SQLITE) {
        is_step = way->kind == SQL_INT
                      ? way->integer >= 0 && way->integer <= INT32_MAX
                      : way->kind == SQL_TEXT && way->length > 0 && g_ascii_isalpha(way->bytes[0]);
        for (uint32_t i = 0; i < way->length; i++)
            is_step &= is_name_character(way->bytes[i]);
    }
    return is_step ? take_step(call, way, json) : follow_path(call, way, json);
}

static SqlEvalStatus give_minified(const Call *call, Json json)
{
    char *start = arena_reserve(call->scratch, (size_t)(json.end - json.start)), *out = start;
    bool in_string = false;
    for (const char *at = json.start; at < json.end; at++) {
        in_string ^= *at == '"';
        if (*at == '\\')
            *out++ = *at++;
        if (in_string || !g_ascii_isspace(*at))
            *out++ = *at;
    }
    return give_written(call, start, out);
}

static SqlEvalStatus give_scalar(const Call *call, Json json)
{
    char first = *json.start;
    size_t length = (size_t)(json.end - json.start);
    SqlValue number = sql_null();
    bool is_number = sql_scan_number(json.start, length, &number) > 0;
    if (first == '"')
        return give(call, eval_json_string(json, call->scratch));
    if (first == 'n' && !sql_is_mysql_family(call->node->dialect))
        return SQL_EVAL_OK;
    if (call->node->dialect == SQL_SQLITE) {
        if (is_number)
            return give(call, number.kind == SQL_INT ? number : sql_real(sql_value_to_real(&number)));
        return first == 't' || first == 'f' ? give_boolean(call, first == 't') : give_minified(call, json);
    }
    /* Most engines print what they have parsed, not what they were given. */
    bool verbatim = call->node->dialect == SQL_POSTGRES && call->node->args[0]->type.id == TYPE_JSON;
    bool plain_number =
        is_number &&
        (number.kind == SQL_INT || (number.kind == SQL_DECIMAL && call->node->dialect != SQL_MYSQL)) &&
        (number.integer != 0 || first != '-');
    TRY(eval_known_if(verbatim || plain_number || g_ascii_isalpha(first) || (!is_number && length == 2)));
    return give_text(call, json.start, json.end);
}

static SqlEvalStatus extract(const Call *call)
{
    Json json;
    TRY(locate(call, &json));
    if (!json.start)
        return SQL_EVAL_OK;
    if (call->variant & AS_SCALAR)
        return give_scalar(call, json);
    return call->node->dialect == SQL_SQLITE ? give_minified(call, json)
                                             : give_text(call, json.start, json.end);
}

static SqlEvalStatus is_valid(const Call *call)
{
    const SqlValue *text = &call->args[0];
    if (text->kind == SQL_NULL) /* SQLite answered 0 before 3.42 */
        return eval_known_if(call->node->dialect != SQL_SQLITE);
    SqlEvalStatus status = eval_json_read_strictly(text, &(Json){0});
    /* MariaDB lets some faults pass, such as "1." */
    bool sure = call->node->dialect != SQL_MARIADB || text->length == 0 ||
                (g_ascii_isalpha(text->bytes[0]) && !strchr("tfn", text->bytes[0]));
    TRY(eval_known_if(status == SQL_EVAL_OK || (status == SQL_EVAL_ERROR && sure)));
    return give_boolean(call, status == SQL_EVAL_OK);
}

static SqlEvalStatus name_kind(const Call *call)
{
    static const char firsts[] = "{[\"tfn";
    static const char *const names[][8] = {
        [SQL_SQLITE] = {"object", "array", "text", "true", "false", "null", "integer", "real"},
        [SQL_POSTGRES] = {"object", "array", "string", "boolean", "boolean", "null", "number", "number"},
        [SQL_MARIADB] = {"OBJECT", "ARRAY", "STRING", "BOOLEAN", "BOOLEAN", "NULL", "INTEGER", "DOUBLE"}};
    Json json;
    TRY(locate(call, &json));
    if (!json.start)
        return SQL_EVAL_OK;
    SqlValue number = sql_null();
    sql_scan_number(json.start, (size_t)(json.end - json.start), &number);
    ptrdiff_t kind = number.kind == SQL_NULL  ? strchr(firsts, *json.start) - firsts
                     : number.kind == SQL_INT ? 6
                                              : 7;
    *call->result = sql_text(names[MIN(call->node->dialect, SQL_MARIADB)][kind]);
    return eval_known_if(call->node->dialect == SQL_POSTGRES ||
                         (number.kind != SQL_NUMBER && number.kind != SQL_REAL));
}

static SqlEvalStatus measure(const Call *call)
{
    Json json;
    TRY(locate(call, &json));
    if (!json.start)
        return SQL_EVAL_OK;
    bool mysql = sql_is_mysql_family(call->node->dialect);
    if (*json.start == '[' || (mysql && *json.start == '{' && call->node->dialect == SQL_MARIADB))
        return give(call, sql_int(eval_json_count(json)));
    if (mysql && *json.start == '{') /* MySQL counts a repeated name once */
        return eval_json_count(json) <= 1 ? give(call, sql_int(eval_json_count(json))) : SQL_EVAL_UNKNOWN;
    return call->node->dialect == SQL_POSTGRES ? SQL_EVAL_ERROR : give(call, sql_int(mysql));
}

/* As a member's name, or as a string in an array or alone. */
static SqlEvalStatus has_key(const Call *call, Json json, const SqlValue *name, bool *found)
{
    Json key, item = {0};
    TRY(eval_json_member(call->node, json, name, call->scratch, &item));
    *found = item.start != NULL;
    bool more = *json.start == '[' ? eval_json_next(json, &key, &item) : *json.start == '"';
    for (item = *json.start == '"' ? json : item; more && !*found;
         more = *json.start == '[' && eval_json_next(json, &key, &item)) {
        SqlValue text = *item.start == '"' ? eval_json_string(item, call->scratch) : sql_null();
        *found = sql_value_compare(&text, name) == 0;
    }
    return SQL_EVAL_OK;
}

/* `variant` is the answer if no key says otherwise: true for all keys, false for any. */
static SqlEvalStatus has_keys(const Call *call)
{
    Json json;
    TRY(eval_json_read(call->node, &call->args[0], &json));
    bool many = call->args[1].kind == KIND_ARRAY, found = call->variant;
    const SqlValue *names = many ? eval_items(&call->args[1]) : &call->args[1];
    for (uint32_t i = 0; i < (many ? call->args[1].length : 1) && found == call->variant; i++)
        if (names[i].kind != SQL_NULL)
            TRY(has_key(call, json, &names[i], &found));
    return give_boolean(call, found);
}

/* `variant` is the place of the outer value among the arguments. */
static SqlEvalStatus contains(const Call *call)
{
    Json outer, inner;
    TRY(eval_json_read(call->node, &call->args[call->variant], &outer));
    TRY(eval_json_read(call->node, &call->args[1 - call->variant], &inner));
    bool holds = false;
    if (*outer.start != '[' || *inner.start == '[' || *inner.start == '{')
        TRY(eval_json_contains(call->node, outer, inner, false, &holds));
    else /* at the top, an array also contains its scalars */
        for (Json key, item = {0}; !holds && eval_json_next(outer, &key, &item);)
            TRY(eval_json_contains(call->node, item, inner, false, &holds));
    return give_boolean(call, holds);
}

const Function eval_json_functions[] = {
    {"json_valid", LITE | MY | TAKES_NULL, "j:B", is_valid, 0},
    {"json_type", LITE, "j|t:t", name_kind, BY_PATH},
    {"json_type", MY, "j:t", name_kind, BY_PATH},
    {"json_typeof jsonb_typeof", PG, "j:t", name_kind, BY_PATH},
    {"json_array_length", LITE, "j|t:i", measure, BY_PATH},
    {"json_array_length jsonb_array_length", PG, "j:i", measure, BY_PATH},
    {"json_length", MY, "j|t:i", measure, BY_PATH},
    {"json", LITE, "j:t", extract, BY_PATH},
    {"json_extract", LITE, "jt:x", extract, BY_PATH | AS_SCALAR},
    {"->", LITE, "jx:t", extract, BY_STEP},
    {"->>", LITE, "jx:x", extract, BY_STEP | AS_SCALAR},
    {"json_extract ->", MY, "jt:j", extract, BY_PATH},
    {"->>", MY, "jt:t", extract, BY_PATH | AS_SCALAR},
    {"json_unquote", MY, "j:t", extract, BY_PATH | AS_SCALAR},
    {"->", PG, "jt:0", extract, BY_STEP},
    {"->", PG, "ji:0", extract, BY_STEP},
    {"->>", PG, "jt:t", extract, BY_STEP | AS_SCALAR},
    {"->>", PG, "ji:t", extract, BY_STEP | AS_SCALAR},
    {"#>", PG, "jT:0", extract, BY_NAMES},
    {"#>>", PG, "jT:t", extract, BY_NAMES | AS_SCALAR},
    {"json_extract_path jsonb_extract_path", PG, "jt*:0", extract, BY_NAMES},
    {"json_extract_path_text jsonb_extract_path_text", PG, "jt*:t", extract, BY_NAMES | AS_SCALAR},
    {"? jsonb_exists", PG, "Jt:B", has_keys, false},
    {"?|", PG, "JT:B", has_keys, false},
    {"?&", PG, "JT:B", has_keys, true},
    {"@>", PG, "JJ:B", contains, 0},
    {"<@", PG, "JJ:B", contains, 1},
    {0},
};
