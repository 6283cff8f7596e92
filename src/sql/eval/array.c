/* PostgreSQL's arrays, of one dimension and counted from 1. */
#include "sql/eval/function.h"

static SqlValue array_of(const SqlValue *items, size_t count)
{
    return (SqlValue){.kind = KIND_ARRAY, .length = (uint32_t)count, .bytes = (const char *)items};
}

static SqlEvalStatus evaluate_array(const Node *node, const SqlEvalContext *context, SqlValue *result)
{
    SqlValue *items = arena_new(context->scratch, SqlValue, node->count);
    for (size_t i = 0; i < node->count; i++) /* as the list of an IN, it may not be read to its end */
        TRY(eval_known_if(eval_node(node->args[i], context, &items[i]) == SQL_EVAL_OK));
    *result = array_of(items, node->count);
    return SQL_EVAL_OK;
}

const Node *eval_array(const Binder *binder, Type element, const Node *const *args, size_t count)
{
    if (element.id >= TYPE_ARRAY)
        return eval_unsupported(binder);
    const Node **items = arena_new(binder->arena, const Node *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = eval_coerce(binder, args[i], element);
    return eval_finish(binder, eval_new(binder, evaluate_array,
                                        (Type){TYPE_ARRAY, element.id, element.labels}, items, count));
}

const char *eval_read_item(const char *at, const char *end, const char *stops, Arena *arena, SqlValue *text)
{
    if (at == end || *at != '"') {
        const char *start = at;
        for (; at < end && (!*at || !strchr(stops, *at)); at++)
            if (strchr("\"\\{}", *at))
                return NULL;
        *text = sql_bytes(SQL_TEXT, start, (size_t)(at - start));
        return at < end && (at == start || (!g_ascii_isspace(*start) && !g_ascii_isspace(at[-1]))) ? at
                                                                                                   : NULL;
    }
    char *start = arena_reserve(arena, (size_t)(end - at)), *out = start;
    for (at++; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end;
        *out++ = *at;
    }
    arena_commit(arena, out);
    *text = sql_bytes(SQL_TEXT, start, (size_t)(out - start));
    return end - at >= 2 && at[1] && strchr(stops, at[1]) ? at + 1 : NULL;
}

SqlEvalStatus eval_read_array(const Node *node, Type element, Arena *arena, SqlValue *text)
{
    const char *at = text->bytes, *end = at + text->length;
    if (text->length < 2 || *at != '{' || end[-1] != '}')
        return SQL_EVAL_UNKNOWN;
    size_t room = 1, count = 0;
    for (const char *c = at; c < end; c++)
        room += *c == ',';
    SqlValue *items = arena_new(arena, SqlValue, room);
    for (at += text->length == 2; at < end - 1; count++) {
        const char *start = at + 1;
        while (*start == ' ')
            start++;
        at = eval_read_item(start, end, ",}", arena, &items[count]);
        if (!at || at == start || (*at == '}' && at != end - 1))
            return SQL_EVAL_UNKNOWN;
        if (*start != '"' && eval_text_is(&items[count], "null"))
            items[count] = sql_null();
        TRY(eval_read(node, element, arena, &items[count]));
    }
    *text = array_of(items, count);
    return SQL_EVAL_OK;
}

static bool needs_quotes(const SqlValue *text)
{
    for (uint32_t i = 0; i < text->length; i++)
        if (strchr("{},\"\\ \t\n\r\v\f", text->bytes[i]))
            return true;
    return text->length == 0 || eval_text_is(text, "null");
}

char *eval_write_item(char *out, const SqlValue *item)
{
    char scalar[SQL_SCALAR_ROOM];
    SqlValue text = *item;
    if (item->kind == SQL_BLOB || (item->kind == SQL_INTERVAL && item->length))
        return NULL;
    if (item->kind == SQL_BOOL)
        text = sql_text(item->integer ? "t" : "f");
    else if (!sql_has_bytes(item))
        text = sql_bytes(SQL_TEXT, scalar, (size_t)(sql_write_scalar(scalar, item) - scalar));
    if (!needs_quotes(&text))
        return mempcpy(out, text.bytes, text.length);
    *out++ = '"';
    for (uint32_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == '"' || text.bytes[i] == '\\')
            *out++ = '\\';
        *out++ = text.bytes[i];
    }
    *out++ = '"';
    return out;
}

SqlEvalStatus eval_write_array(Arena *arena, SqlValue *array)
{
    const SqlValue *items = eval_items(array);
    size_t room = 2;
    for (uint32_t i = 0; i < array->length; i++)
        room += SQL_SCALAR_ROOM + (sql_has_bytes(&items[i]) ? 2 * (size_t)items[i].length : 0);
    char *start = arena_reserve(arena, room), *out = stpcpy(start, "{");
    for (uint32_t i = 0; out && i < array->length; i++) {
        out = stpcpy(out, i ? "," : "");
        out = items[i].kind == SQL_NULL ? stpcpy(out, "NULL") : eval_write_item(out, &items[i]);
    }
    if (!out)
        return SQL_EVAL_UNKNOWN;
    *out++ = '}';
    arena_commit(arena, out);
    *array = sql_bytes(SQL_TEXT, start, (size_t)(out - start));
    return SQL_EVAL_OK;
}

static SqlEvalStatus cardinality(const Call *call)
{
    return give(call, sql_int(call->args[0].length));
}

/* An empty array has no dimension. `variant` is the answer, or 0 for the length. */
static SqlEvalStatus measure(const Call *call)
{
    if (call->args[0].length == 0 || (call->count > 1 && call->args[1].integer != 1))
        return SQL_EVAL_OK;
    return give(call, sql_int(call->variant ? call->variant : (int64_t)call->args[0].length));
}

static SqlEvalStatus subscript(const Call *call)
{
    int64_t index = call->args[1].integer;
    if (index >= 1 && index <= call->args[0].length)
        *call->result = eval_items(&call->args[0])[index - 1];
    return eval_known_if(index == (int32_t)index);
}

/* Counts from 1, and gives 0 if it is not there. NULL finds NULL. */
static SqlEvalStatus find(const Call *call, const SqlValue *array, const SqlValue *wanted, uint32_t *position)
{
    bool found = false;
    for (*position = 0; *position < array->length && !found; ++*position) {
        const SqlValue *item = &eval_items(array)[*position];
        found = item->kind == wanted->kind;
        if (item->kind != SQL_NULL && wanted->kind != SQL_NULL)
            TRY(eval_decide(
                eval_order(call->node, eval_element_type(call->node->args[0]->type), item, wanted),
                ORDER_EQUAL, &found));
    }
    *position = found ? *position : 0;
    return SQL_EVAL_OK;
}

static SqlEvalStatus position_of(const Call *call)
{
    uint32_t position = 0;
    if (call->args[0].kind != SQL_NULL)
        TRY(find(call, &call->args[0], &call->args[1], &position));
    return position ? give(call, sql_int(position)) : SQL_EVAL_OK;
}

enum { CONTAINS, IS_CONTAINED, OVERLAPS };

static SqlEvalStatus relate(const Call *call)
{
    const SqlValue *outer = &call->args[call->variant == IS_CONTAINED],
                   *inner = &call->args[call->variant != IS_CONTAINED];
    uint32_t shared = 0;
    for (uint32_t i = 0; i < inner->length; i++) {
        uint32_t position = 0;
        if (eval_items(inner)[i].kind != SQL_NULL)
            TRY(find(call, outer, &eval_items(inner)[i], &position));
        shared += position > 0;
    }
    return give_boolean(call, call->variant == OVERLAPS ? shared > 0 : shared == inner->length);
}

static SqlEvalStatus join(const Call *call)
{
    const SqlValue *array = &call->args[0], *separator = &call->args[1];
    SqlValue *texts = arena_new(call->scratch, SqlValue, array->length);
    size_t count = 0, room = 0;
    TypeId element = call->node->args[0]->type.element;
    if (!IS_INTEGER(element) && element != TYPE_TEXT && element != TYPE_VARCHAR && element != TYPE_ENUM)
        return SQL_EVAL_UNKNOWN;
    for (uint32_t i = 0; i < array->length; i++) {
        texts[count] = eval_items(array)[i];
        if (texts[count].kind == SQL_NULL)
            continue;
        TRY(eval_write(call->node, element, call->scratch, &texts[count]));
        room += (size_t)texts[count++].length + separator->length;
    }
    char *start = arena_reserve(call->scratch, room), *out = start;
    for (size_t i = 0; i < count; i++)
        out = mempcpy(mempcpy(out, separator->bytes, i ? separator->length : 0), texts[i].bytes,
                      texts[i].length);
    return give_written(call, start, out);
}

const Function eval_array_functions[] = {
    {"cardinality", PG, "a:i", cardinality, 0},
    {"array_length array_upper", PG, "ai:i", measure, 0},
    {"array_lower", PG, "ai:i", measure, 1},
    {"array_ndims", PG, "a:i", measure, 1},
    {"[]", PG, "ai:e", subscript, 0},
    {"array_position", PG | TAKES_NULL, "ae:i", position_of, 0},
    {"@>", PG, "aA:B", relate, CONTAINS},
    {"@>", PG, "Aa:B", relate, CONTAINS},
    {"<@", PG, "aA:B", relate, IS_CONTAINED},
    {"<@", PG, "Aa:B", relate, IS_CONTAINED},
    {"&&", PG, "aA:B", relate, OVERLAPS},
    {"array_to_string", PG, "at:t", join, 0},
    {0},
};
