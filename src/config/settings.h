/* Settings, from dbassay.yaml and then the command line. Table and column names are checked later, against
 * the schema, so each entry keeps its origin ("dbassay.yaml:12", "--rows") for messages. */
#pragma once

#include "config/groups.h"

#include <stdint.h>

/* A fixed day, so that a seed gives the same rows whenever it is used. */
#define SETTINGS_DEFAULT_NOW "2026-01-01"

typedef enum {
    DISTRIBUTION_NATURAL,
    DISTRIBUTION_UNIFORM,
    DISTRIBUTION_NORMAL,
    DISTRIBUTION_ZIPF
} Distribution;

/* Values are text, to be read as the column's type. */
typedef struct {
    const char *origin;
    const char *name;
    const char *kind;          /* what it holds, if not what its name suggests: email, city, price */
    const char *min, *max;     /* or NULL */
    const char *pattern;       /* a regular expression for the whole value, or NULL */
    DataGroups *groups;        /* or NULL; a constant and a plain list are one group */
    double null_rate;          /* from 0 to 1, or -1 if it was not given */
    bool use_default;          /* leave it out, for the engine to fill */
    Distribution distribution; /* on a foreign key, over its parents */
    const char *mean, *stddev; /* normal; or NULL */
    double exponent;           /* Zipf; 1 unless given */
} ColumnSettings;

/* A row with some of its values given. */
typedef struct {
    const char *origin;
    GPtrArray *columns, *values; /* text; a NULL value is SQL's NULL */
} FixedRow;

/* A foreign key that the schema does not declare. A polymorphic one has a type column, and one entry for each
 * of that column's values. */
typedef struct {
    const char *origin;
    GPtrArray *columns;
    const char *parent;
    GPtrArray *parent_columns;            /* empty: its primary key */
    const char *type_column, *type_value; /* or NULL */
} ReferenceSettings;

typedef struct {
    const char *origin;
    const char *name;
    int64_t rows;           /* exact, or -1 */
    const char *per_parent; /* a parent table, or a column of the key to it; or NULL */
    int64_t per_parent_min, per_parent_max;
    bool skip;             /* gets no rows, but --replace may empty it */
    bool keep;             /* is never written to or emptied */
    GPtrArray *columns;    /* ColumnSettings */
    GPtrArray *fixed_rows; /* FixedRow */
    GPtrArray *references; /* ReferenceSettings */
    GPtrArray *unique;     /* each a GPtrArray of column names */
    GPtrArray *checks;     /* SQL */
} TableSettings;

typedef enum {
    HEURISTIC_BOUNDARY = 1,
    HEURISTIC_NULLS = 2,
    HEURISTIC_DUPLICATES = 4,
    HEURISTIC_ALL_GROUPS = 8,
} Heuristic;

/* A file of the --groups folder. */
typedef struct {
    const char *name; /* COLUMN or TABLE.COLUMN */
    DataGroups *groups;
} GroupFile;

typedef enum { DIFF_TEXT, DIFF_JSON, DIFF_SQL } DiffFormat;

/* What every state must obey: a query that finds offending rows, or else a condition that must be true. */
typedef struct {
    const char *origin;
    const char *name; /* or NULL */
    const char *sql;
} Invariant;

typedef enum { MUTATE_SQL = 1, MUTATE_SCHEMA = 2, MUTATE_C = 4 } MutantKind;

/* A mutant that does not count. */
typedef struct {
    const char *id; /* * is any text */
    const char *reason;
} Dismissal;

typedef struct {
    Arena arena;
    GPtrArray *schema; /* paths */
    const char *engine, *db, *scratch;
    const char
        *db_folder; /* of the file that named `db`, if not ours; the CLI resolves a path in `db` by it */
    uint64_t seed;
    int jobs;
    int shard, shard_count; /* the shard counts from 1; 1 of 1 unless given */
    bool json;

    int64_t rows;                /* the target for every table */
    const char *now;             /* as typed, or NULL */
    const char *format, *output; /* or NULL */
    bool append, replace, dry_run, keep_going, no_triggers, invalid;
    bool cover;
    const char *cover_file; /* NULL: the recorded run */
    bool yes;               /* --replace need not ask */
    unsigned heuristics;
    GPtrArray *only;        /* names of the tables to fill, with the parents that they need; empty: all */
    GPtrArray *tables;      /* TableSettings; several may name one table, and the later one wins */
    GPtrArray *group_files; /* GroupFile, sorted by name */

    const char *const *arguments; /* the command line, from the command's name on; ends with NULL */
    GPtrArray *typed_options;     /* its options, each as --NAME=VALUE */
    GPtrArray *operands;          /* unless they are schema files */
    const char *const *command;   /* what follows --, or NULL; ends with NULL */

    double timeout;    /* seconds for a case, or 0 if it was not given */
    GPtrArray *env;    /* NAME=TEMPLATE, for children */
    GPtrArray *mask;   /* COLUMN, TABLE.COLUMN or TABLE.* */
    GPtrArray *cases;  /* files and folders, for when no operand names any */
    GPtrArray *filter; /* patterns for the names of cases */
    bool accept, fail_fast;
    GPtrArray *each;   /* patterns of files, for each of which the command is a test */
    GPtrArray *ignore; /* patterns of statements that are not scored */
    const char *order, *tests;
    bool no_rules, no_paths;
    double min; /* percent, or 0 */
    const char *baseline;
    const char *html, *junit, *lcov, *uncovered, *tables_used, *matrix, *save_baseline;
    GPtrArray *invariants; /* Invariant */

    GPtrArray *lcov_inputs, *junit_inputs, *migrations; /* paths */
    GPtrArray *requirements;                            /* their kinds; empty: all */
    const char *faults, *since;                         /* or NULL */
    double time, budget;                                /* seconds, or 0 if not given */
    int method, metric, name_format;                    /* as regress/ numbers them */

    unsigned kinds; /* MutantKind bits */
    GPtrArray *operators, *mutant_filter;
    GPtrArray *dismissals; /* Dismissal */
    int64_t sample;        /* 0: all */
    int64_t explained;     /* how many survivors are shown */
    bool chose_kinds, all_killers, set_up, exhaustive, fresh;
    const char *stryker, *survivors;

    const char *stdin_path, *function; /* or NULL */
    GPtrArray *variables;              /* names of those in the environment that are inputs */
    int64_t fixed_arguments;
    bool no_auxiliary, no_new_rows, show_queries;

    GPtrArray *examined; /* names of the tables that diff and check look at; empty: all */
    int64_t limit;       /* of the rows that they show */
    DiffFormat diff_format;
    const char *init_output, *cases_output; /* or NULL */

    const char *root, *xml_output, *url, *save; /* or NULL */
    int64_t count;                              /* of XML messages, or -1 */
    GPtrArray *headers;
} Settings;

/* The defaults. */
Settings *settings_new(void);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* The moment of `now`, in microseconds since 1970. */
bool settings_read_now(const Settings *settings, int64_t *now, GError **error);

/* New entries with nothing given, added to their lists. */
TableSettings *settings_add_table(Settings *settings, const char *name, const char *origin);
ColumnSettings *settings_add_column(Settings *settings, TableSettings *table, const char *name,
                                    const char *origin);

/* Adds each file of a --groups folder. */
bool settings_add_group_folder(Settings *settings, const char *folder, GError **error);

/* Replaces any earlier entry of that name. */
void settings_add_group_file(Settings *settings, const char *name, DataGroups *groups);
