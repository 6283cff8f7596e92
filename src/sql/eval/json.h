/* Looks into JSON text in place. jansson would allocate for each row, and rounds long numbers. */
#pragma once

#include "sql/eval/node.h"

/* One valid value, with no space around it. Its first byte tells its kind. */
typedef struct {
    const char *start, *end;
} Json;

/* SQL_EVAL_ERROR if the engine is sure to call `text` malformed. */
SqlEvalStatus eval_json_read(const Node *node, const SqlValue *text, Json *json);

/* Whether `text` is JSON by RFC 8259; SQL_EVAL_UNKNOWN where engines have limits of their own. */
SqlEvalStatus eval_json_read_strictly(const SqlValue *text, Json *json);

/* Steps through an array or an object; start with a zeroed `item`. `key` is set only for an object. */
bool eval_json_next(Json container, Json *key, Json *item);

int64_t eval_json_count(Json container);

/* The text of a string. */
SqlValue eval_json_string(Json string, Arena *arena);

/* Leaves `member` zeroed if there is none. `arena` may be NULL, which leaves keys with escapes unknown. */
SqlEvalStatus eval_json_member(const Node *node, Json object, const SqlValue *name, Arena *arena,
                               Json *member);

/* jsonb's @>, or its = if `exactly`. */
SqlEvalStatus eval_json_contains(const Node *node, Json outer, Json inner, bool exactly, bool *holds);

unsigned eval_json_order(const Node *node, const SqlValue *a, const SqlValue *b);
