/* A run of the generator, and what it knows about each table. See docs/architecture.md for how they fit. */
#pragma once

#include "base/progress.h"
#include "config/settings.h"
#include "db/db.h"
#include "solve/solve.h"

typedef struct Run Run;
typedef struct Fill Fill;
typedef struct Batch Batch;

/* Where a link's values come from. */
typedef struct {
    Fill *parent;         /* NULL for a lookup, and for a table that does not exist */
    DbColumnList columns; /* the parent's */
    const char *tag;      /* polymorphic: the type column's value */
} LinkOrigin;

typedef enum {
    LINK_KEY,         /* a foreign key; one origin */
    LINK_POLYMORPHIC, /* an origin for each type; the type column comes last */
    LINK_LOOKUP,      /* a trigger's demand that the columns occur in `query` */
} LinkKind;

typedef enum {
    LINK_AFTER_PARENT,
    LINK_SELF,
    LINK_FORWARD, /* closes a cycle of NOT NULL keys: refers to rows that are yet to come */
    LINK_LATE,    /* closes a cycle: NULL at first, and updated when all tables are in */
} LinkTiming;

/* Columns whose values must occur together somewhere else. */
typedef struct {
    const char *name;
    const char *target; /* for messages */
    LinkKind kind;
    LinkTiming timing;
    DbColumnList columns;
    DbColumnList nullable; /* the columns that are NULL when it refers to nothing; empty if it is required */
    LinkOrigin *origins;
    size_t origin_count;
    const char *query;
    bool match_full, assumed;
    bool last_resort; /* a lookup that is costly, or narrower than the trigger demands */
} Link;

/* A row with some of its values given. */
typedef struct {
    const char *origin;
    DbColumnList columns;
    SqlValue *values;
    bool optional; /* wanted only as another row's parent */
    bool filler;   /* and only if the table has no other row */
} PinnedRow;

struct Fill {
    Run *run;
    const DbTable *table;

    /* What the user asked for. */
    uint64_t goal;
    bool exact, skip, keep;
    bool chosen;                     /* named in --only, or there is no such list */
    const ColumnSettings **settings; /* by column; may hold NULL */
    const DataGroups **groups;       /* likewise */
    GPtrArray *references;           /* ReferenceSettings */
    GPtrArray *pinned;               /* PinnedRow */
    const TableSettings *per_parent;

    /* What the schema allows. */
    bool surveyed;
    SqlDomain *domains;    /* by column: of its type, its settings and its children */
    const SqlDomain *hull; /* those, narrowed by the conditions */
    bool *referenced;      /* by column */
    bool *omitted;         /* by column: the engine fills it */
    DbColumnList written;
    GArray *conditions; /* SolveCondition: the CHECKs, then what triggers refuse */
    size_t check_count;
    GPtrArray *links;
    const Link *per_parent_link;
    GPtrArray *trigger_reads, *trigger_writes; /* Fill */
    bool fires_triggers, written_by_triggers;
    bool needs_engine; /* only the engine can tell whether it takes a row */
    bool derives_key;  /* a CHECK ties its surrogate key to other columns, so that cannot just count */
    bool postponed;    /* it gave way to the tables that its triggers use */
    bool desperate;    /* it fell short, so its last resorts apply */
    bool has_spares;   /* rows past its goal, for a child that could use no other */
    bool read_back;    /* its keys may differ from those that we compute */
    Fill *cycle;       /* the first table of its cycle of NOT NULL keys, or NULL */

    /* Its rows: `stored` in the database, then those of the batches from `first_unstored` on. */
    bool wanted, blocked; /* it is to get rows; the catalog shows that it cannot */
    uint64_t deleted, initial, stored;
    uint64_t emitted; /* by this shard */
    GPtrArray *batches;
    guint first_unstored;
    uint64_t firings_seen;
    GHashTable *sources; /* what source.c knows of its keys, by a description */
    GHashTable *taken;   /* a DbKey or a DbColumn to what taken.c knows of it */
    const char *reason;  /* why it is left alone, or short of rows */
    bool is_full;        /* a key allows no more */
};

/* A sparing run reads at most so many rows of a table. */
enum { SPARING_ROWS = 1000 };

struct Run {
    Arena arena;
    const Settings *settings;
    DbSchema *schema;
    Db *db;
    int64_t now;
    bool to_files;
    bool on_scratch;  /* `db` is ours */
    bool sparing;     /* it adds a few given rows, and never reads a whole table */
    bool verbatim;    /* see fill_takes_verbatim */
    GPtrArray *fills; /* indexed like the schema's tables; after run_open_sparing, only those in use */
    Fill **by_table;  /* may hold NULL */
    GPtrArray *order; /* the same, parents first, with each cycle's tables together */
    GPtrArray *notes;
    bool loading;     /* the tables before the current one are in the database */
    uint64_t firings; /* grows whenever triggers have run */
    bool hastens;     /* triggers that wait for the commit run at once, so that a refusal has a table */
    bool shows_progress;
    Progress *progress;
};

/* Reads the schema, counts the rows, and applies the settings. `db` must outlive the run. */
Run *run_new(const Settings *settings, Db *db, GError **error);

/* The same on the caller's schema, and with no rows counted. */
Run *run_open(const Settings *settings, Db *db, DbSchema *schema, GError **error);

/* The same for a sparing run, which takes in a table only when run_fill asks for it. */
Run *run_open_sparing(const Settings *settings, Db *db, DbSchema *schema, GError **error);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

Fill *run_fill(Run *run, const DbTable *table);
Fill *run_find(Run *run, const char *name, GError **error);
void run_note(Run *run, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets `stored` for tables that have no batches yet, in few queries. */
bool fills_count(const GPtrArray *fills, GError **error);

/* Counts the table's rows in the database, which now holds all of its batches, and forgets its keys. */
bool fill_recount(Fill *fill, GError **error);

/* Drops the batches that are not in the database. */
void fill_discard_plan(Fill *fill);

uint64_t fill_planned_rows(const Fill *fill); /* in all of its batches */
uint64_t fill_row_count(const Fill *fill);    /* stored or planned */

/* In a script, triggers would give their rows other keys than they did when we tried it. */
bool fill_ignores_trigger_rows(const Fill *fill);

/* Appends " WHERE a = 1 AND b = 'x'", or nothing for no columns. */
void fill_append_match(GString *sql, const Fill *fill, const DbColumnList *columns, const SqlValue *values);

bool fill_in_key(const Fill *fill, int column);
bool fill_in_link(const Fill *fill, int column);
/* Whether a given value goes to the engine as it is, even one that we would never make. */
bool fill_takes_verbatim(const Fill *fill, int column);

/* Sets `used` for the columns that an expression reads, with generated ones replaced by their sources. */
void fill_mark_columns(const Fill *fill, const SqlExpr *expr, bool *used);
void fill_mark_key_columns(const Fill *fill, const DbKey *key, bool *used);

/* The columns for which `marks` is set. */
DbColumnList fill_column_list(const Fill *fill, const bool *marks);

/* What a row gives of a link's columns, as a row of its parent. False if the parent cannot hold that. */
bool link_project(const Link *link, const PinnedRow *row, PinnedRow *parent_row);

/* Whether one of its columns is part of a key of `fill`. */
bool link_is_keyed(const Fill *fill, const Link *link);

static inline Fill *link_parent(const Link *link)
{
    return link->kind == LINK_KEY ? link->origins[0].parent : NULL;
}
