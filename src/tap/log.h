/* Private: what the core knows of statements. Hold the log's lock for all of it. */
#pragma once

#include "rules/rules.h"
#include "store/mentions.h"
#include "store/statements.h"
#include "tap/listener.h"
#include "tap/marks.h"

/* A rule to cover, or a mutant to tell from the original. */
typedef struct {
    const char *key;
    guint index; /* among its statement's */
    Rule rule;
    const char *description;
    TapMutant mutant;
    bool was_refused, was_reached; /* its query, by the engine; by any test */
} Goal;

/* A test's executions of a statement. */
typedef struct {
    GByteArray *reached; /* a flag for each goal */
    int fruitless;       /* probes since one that reached something */
    int pause;           /* executions until the next */
    bool is_slow;
} Visit;

/* A shape. */
typedef struct {
    StoreStatement record;
    Shape shape;
    SqlDialect dialect;
    const DbSchema *schema; /* one of the log's, or NULL */
    bool has_lost_schema;   /* the log dropped it to make room */
    uint64_t generation;    /* in which it was asked for */
    int tries_left;         /* to find its tables in a later one, while some are unknown */
    GPtrArray *goals;
    GHashTable *goals_by_key;
    GHashTable *visits; /* by the log's copy of a test's name */
    int slow_probes;
    bool has_caller; /* the application said where it comes from */
} Statement;

/* One text of a shape. It is counted, as the cache may drop it while a probe runs. */
typedef struct {
    char *text;
    Shape shape;
    Statement *statement;   /* NULL until it is needed */
    const DbSchema *schema; /* its statement's at that time */
    GHashTable *schemas;    /* the log's at that time, which keeps that one alive */
    RuleSet *rules;
    MutantSet *mutants;
    GPtrArray *goals;   /* as its set has them; NULL for a mutant that is not wanted */
    bool *refused;      /* for each */
    bool probes_singly; /* the engine refused its goals together */
} Text;

struct TapLog {
    GMutex lock;
    TapLogSpec spec;
    Arena arena;
    GStringChunk *names; /* of tests, tables and the like, each once */
    GHashTable *texts, *schemas;
    GHashTable *mentions; /* a set of StoreMention, from all schemas so far */
    GHashTable *statements_by_key;
    GPtrArray *statements;
    size_t schema_tables; /* in all of `schemas` */
    uint64_t generations;
    char *whole_schema, *whole_schema_key;
    DbSchema *(*read_whole_schema)(void *text);
};

static inline char *log_intern(TapLog *log, const char *name)
{
    return g_string_chunk_insert_const(log->names, name);
}

Text *log_text(TapLog *log, SqlDialect dialect, const char *text);
void text_unref(Text *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Text, text_unref)

Statement *log_add_statement(TapLog *log, const Text *text, SqlDialect dialect, const DbSchema *schema,
                             const SqlValue *parameters, size_t count);

/* Finds its columns in the schema that it now has. */
void log_parse(TapLog *log, Statement *statement);

MutantSet *text_mutants(Text *text); /* NULL if it cannot be parsed */
void log_add_goals(TapLog *log, Text *text);

Visit *log_visit(TapLog *log, Statement *statement, const char *test);

static inline bool visit_has(const Visit *visit, const Goal *goal)
{
    return goal->index < visit->reached->len && visit->reached->data[goal->index];
}

void visit_reach(Visit *visit, Goal *goal);

void log_rename_test(TapLog *log, const char *from, const char *to); /* takes the lock itself */

/* From schemas.c. */
void log_start_schemas(TapLog *log);

/* Gives a text its statement and its schema. Others may have the lock meanwhile. */
void log_find_statement(TapLink *link, Text *text, const SqlValue *parameters, size_t count);

/* From tap.c, without the log's lock. */
TapLog *tap_log(Tap *tap);
const char *tap_count_statement(TapLink *link, Place *caller); /* gives the test that it is in */
char *tap_active_mutant(Tap *tap, const char *shape);          /* its id, if it is of that shape */
void tap_note_mutant_ran(Tap *tap);
uint64_t tap_generation(Tap *tap, bool advances);
