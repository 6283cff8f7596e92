/* What the parts of the trigger reader share. Conditions are SQL text, and err towards false: whatever cannot
 * be read counts as never true, so a refusal built from them is sound. */
#pragma once

#include "sql/rewrite.h"
#include "sql/trigger.h"

#define ALWAYS "TRUE"
#define NEVER "FALSE"

/* The value of a variable that we cannot follow. A condition that holds a parameter is unreadable. */
#define UNREADABLE ":unknown"

typedef struct {
    SqlDialect dialect;
    Arena *arena; /* for the facts */
    Arena scratch;
    SqlTriggerFacts facts;
    SqlLexer lexer;
    int depth;
    bool lost;        /* the rest of the body has a structure that we do not know */
    bool has_handler; /* MySQL's DECLARE ... HANDLER was seen */
    bool jumps;       /* EXIT or LEAVE was seen */

    /* Lower-case names to SQL text. "r." holds the FROM clause of the row that the record r was read from,
     * and "new.x" marks a column that was assigned. */
    GHashTable *variables;
    GHashTable *rounding; /* the variables whose types may change what they are given */
    GPtrArray *changes;   /* the names that were set, in order */
    bool state_changed;   /* something unknown may have written to any table */
} Reader;

/* What is known on arriving at a statement. */
typedef struct {
    const char *sure; /* if this is true, control gets here unless the row was refused before */
    bool reachable;
} Path;

/* What statements do once control enters them. */
typedef struct {
    const char *passes; /* if this is true, they refuse the row or control goes on after them */
    bool refuses;       /* always */
    bool goes_on;       /* control may go on after them */
} Outcome;

#define GOES_ON ((Outcome){ALWAYS, false, true})

static inline SqlSpan span_between(const char *start, const char *end)
{
    return (SqlSpan){start, start < end ? (size_t)(end - start) : 0};
}

static inline SqlLexer reader_lexer(const Reader *reader, SqlSpan span)
{
    return sql_lexer(reader->dialect, span.start, span.length);
}

static inline const char *reader_text(Reader *reader, SqlSpan span)
{
    return arena_strndup(&reader->scratch, span.start, span.length);
}

/* Its query gives a row even where it finds none. */
static inline bool is_count(const SqlExpr *result)
{
    return result->kind == SQL_EXPR_CALL && strcmp(result->name, "count") == 0 && !result->detail;
}

/* condition.c */
typedef struct {
    const char *holds, *fails; /* imply that it is true, and that it is false or NULL */
} Test;

bool condition_is(const char *condition, const char *constant);
const char *condition_and(Reader *reader, const char *a, const char *b);
const char *condition_or(Reader *reader, const char *a, const char *b);
Test condition_test(Reader *reader, const char *sql); /* the variables in `sql` are replaced first */
bool is_new_column(const SqlExpr *expr);

/* variables.c */
const char *variables_replace(Reader *reader, const char *sql);
const char *variables_key(Reader *reader, const char *name);
void variables_set(Reader *reader, const char *name, const char *value); /* `value` is already replaced */
void variables_forget_since(Reader *reader, guint first_change);
void variables_forget_all(Reader *reader);

/* Takes a dotted name, and returns it as variables_set wants it. */
const char *variables_take_target(Reader *reader, SqlLexer *lexer);

/* action.c: a statement that holds no others. */
Outcome action_read(Reader *reader, SqlSpan statement, Path path);
void action_declare(Reader *reader, SqlSpan declaration);

/* names.c */
void names_add(GPtrArray *names, const char *name);
void names_collect(Reader *reader, SqlSpan sql);

/* lookup.c */
void lookups_read(Reader *reader, const SqlExpr *refusal);
