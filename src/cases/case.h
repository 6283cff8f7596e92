/* Test cases, and their YAML files (docs/cases.md). A zeroed part is one that was not given, and a NULL list
 * is an empty one, so a case to save can be written with designated initialisers. */
#pragma once

#include "base/error.h"
#include "config/yaml.h"
#include "sql/value.h"

static inline const GPtrArray *case_list(const GPtrArray *list)
{
    static const GPtrArray empty = {0};
    return list ? list : &empty;
}

#define CASE_EACH(Type, item, list) FOR_EACH(Type, item, case_list(list))

/* A parameter, a variable of the environment, or a cell. Positional ones have no name. A file gives NULL,
 * booleans, numbers, blobs and text, which their users read as a column's type. A row is a GPtrArray of
 * them. */
typedef struct {
    const char *name;
    SqlValue value;
    bool any; /* in an expectation: it may hold anything */
} CaseField;

/* Appends a copy of the name and the value. */
void case_add_field(GPtrArray *row, const char *name, SqlValue value, Arena *arena);
const SqlValue *case_find_field(const GPtrArray *row, const char *name); /* or NULL */

/* As a file or a command line shows it. It must not be NULL. */
const char *case_value_text(const SqlValue *value, Arena *arena);

/* A step towards the starting state: SQL, or else one row of a table. */
typedef struct {
    const char *origin; /* FILE:LINE, when read from a file */
    const char *sql;
    const char *table;
    GPtrArray *row;
} CaseGiven;

typedef struct {
    const char *origin;
    const char *sql; /* may hold the case's parameters, and before.TABLE */
} CaseCondition;

/* All that is given must hold. */
typedef struct {
    const char *equals, *json;
    GPtrArray *contains, *matches; /* text, and regular expressions */
} CaseText;

/* A row's change. Columns that an inserted or deleted row leaves out may hold anything. */
typedef struct {
    GPtrArray *before; /* `deleted`, or an update's `where` */
    GPtrArray *after;  /* `inserted`, or an update's `set`, beyond which nothing may change */
} CaseChange;

typedef enum { CASE_INSERTED, CASE_UPDATED, CASE_DELETED, CASE_CHANGE_KINDS } CaseChangeKind;
enum { CASE_ANY = -1 };

typedef struct {
    GPtrArray *rows;      /* CaseChange; if it is NULL, only the count is checked */
    int64_t count;        /* or CASE_ANY */
    const YamlNode *node; /* as it was read, and will be written; or NULL */
} CaseChanges;

typedef struct {
    const char *origin;
    const char *table;
    CaseChanges kinds[CASE_CHANGE_KINDS];
} CaseTableChanges;

typedef struct {
    int exit;            /* 128 + a signal; or CASE_ANY */
    CaseText out, err;   /* stdout and stderr */
    bool refused;        /* the engine must refuse the statement... */
    CaseText error;      /* ...with such a message */
    GPtrArray *rows;     /* the result; NULL: any. The order counts if the statement has an ORDER BY */
    bool counts_rows;    /* instead, there must be... */
    int64_t row_count;   /* ...so many */
    GPtrArray *changes;  /* CaseTableChanges; other tables must not change... */
    bool any_changes;    /* ...unless this is set */
    bool schema_changes; /* it must run DDL, which it otherwise must not */
} CaseExpect;

/* The keys of `expect`, and the conditions. */
typedef enum {
    CASE_EXIT = 1,
    CASE_STDOUT = 2,
    CASE_STDERR = 4,
    CASE_ERROR = 8,
    CASE_ROWS = 16,
    CASE_CHANGES = 32,
    CASE_SCHEMA = 64,
    CASE_CONDITIONS = 128,
} CasePart;

typedef struct {
    const char *name;
    const char *comment; /* only written: a line above the case */
    const char *file;    /* only read, as the next two are. Commands run in its folder */
    int line;
    const YamlNode *node; /* the case, or its row of `each` */

    GPtrArray *command; /* text: the program and its arguments; NULL in a SQL case */
    GPtrArray *env;     /* CaseField; a NULL value removes the variable */
    const char *input;
    const char *sql;
    GPtrArray *params; /* CaseField */
    double timeout;    /* seconds; 0: the settings' */
    const char *skip;  /* the reason */

    GPtrArray *given;                                       /* CaseGiven */
    GPtrArray *preconditions, *postconditions, *invariants; /* CaseCondition */
    GPtrArray *mask;                                        /* text: COLUMN, TABLE.COLUMN or TABLE.* */
    CaseExpect expect;
} Case;

/* Appends a file's cases to `cases`, one for each row of an `each`. Everything lives in `arena`. */
bool cases_read(const char *path, GPtrArray *cases, Arena *arena, GError **error);
bool cases_parse(const char *text, const char *path, GPtrArray *cases, Arena *arena, GError **error);

/* The cases of files, and of the *.yaml files below folders, with names that are unique among them all. */
GPtrArray *cases_collect(const GPtrArray *paths, Arena *arena, GError **error);

/* A file that cases_parse reads back as `cases`. The caller frees it. */
char *cases_format(const GPtrArray *cases);

/* Writes that file atomically; "-" is standard output. */
bool cases_save(const GPtrArray *cases, const char *path, GError **error);

/* `sql` with a quoted literal for each ?, ?1, $1 and :name. A missing value is an ERROR_INPUT. */
char *case_bind(SqlDialect dialect, const char *sql, const GPtrArray *params, GError **error);
