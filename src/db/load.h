/* Where rows go: into a database, a SQL script, or a folder of files. All of them arrive, or none. */
#pragma once

#include "db/db.h"

/* Rows come in blocks of cells, row after row, with a cell for every column of the table. */
typedef struct {
    const DbTable *table;
    DbColumnList columns; /* the cells to write; may be empty, for rows of defaults */
    DbColumnList key;     /* empty: insert. Otherwise update `columns` in the row that these cells identify */
    uint64_t rows;        /* about how many will come */
} DbTarget;

/* Takes one target's rows, in two steps so that the costly one runs on many threads. */
typedef struct DbSink DbSink;
struct DbSink {
    /* Appends a block of one or more rows to `out`, in any form. Thread-safe. */
    void (*encode)(const DbSink *sink, const SqlValue *cells, size_t rows, GString *out);
    /* Takes one or more whole encoded blocks, in order, on the thread that opened the sink. */
    bool (*write)(DbSink *sink, const char *bytes, size_t size, GError **error);
    /* Ends the rows, or abandons them if not `complete`, and frees the sink. */
    bool (*close)(DbSink *sink, bool complete, GError **error);
};

typedef struct {
    const DbSchema *schema;
    const uint64_t *rows; /* by table index: about how many will come; 0 for a table that is left alone */
    bool no_triggers;     /* keep user triggers and rules from firing */
    /* Triggers will fire, or only the engine can judge some rows. It must then check each statement at once,
     * foreign keys too, and a table's sequences must be moved as soon as rows have gone into it. Otherwise
     * the rows are right by construction, and it may check keys and build indexes in bulk, at commit. */
    bool cautious;
    bool rehearsal; /* it will be rolled back: do nothing that outlasts that, or locks others out */
} DbLoadSpec;

/* One sink is open at a time. With none open, the connection may be queried. */
typedef struct DbLoad DbLoad;
struct DbLoad {
    /* `target` outlives the sink. In a database, a sink's rows go in together: after an ERROR_REJECTED or an
     * incomplete close none of them is there, and the load goes on. A sink is cheap for a single row. */
    DbSink *(*open)(DbLoad *load, const DbTarget *target, GError **error);
    /* The rows inserted between these two may refer to rows that come later between them. If the end, or a
     * sink on the way, fails with ERROR_REJECTED, call end_cycle with `complete` false: none is then there.
     */
    bool (*begin_cycle)(DbLoad *load, GError **error);
    bool (*end_cycle)(DbLoad *load, bool complete, GError **error);
    /* Restores what bulk loading set aside, fires deferred triggers, and moves sequences forward past the
     * rows. Files appear now; a database still needs db_commit. */
    bool (*finish)(DbLoad *load, GError **error);
    void (*free)(DbLoad *load); /* before db_close */
};

/* Appends SQL that puts the table's sequences back where they are now, on an engine whose rollback does not
 * and that lets us. Only for a scratch database: a user's sequences never move back. */
bool db_save_sequences(Db *db, const DbTable *table, GString *restore, GError **error);

/* Within db_begin. `spec` outlives the load. */
DbLoad *db_load_into(Db *db, const DbLoadSpec *spec, GError **error);

typedef enum { DB_FORMAT_SQL, DB_FORMAT_CSV, DB_FORMAT_JSONL } DbFormat;

/* SQL is one script for the engine's own client. The others are a folder with a file for each table. "-" is
 * standard output. */
DbLoad *db_load_to_files(DbFormat format, const char *path, const DbLoadSpec *spec, GError **error);

/* Appends bare INSERT and UPDATE statements to `out`. Sequences and cycles are left to the caller. */
DbLoad *db_load_to_text(SqlDialect dialect, GString *out);

static inline void db_load_free(DbLoad *load)
{
    load->free(load);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbLoad, db_load_free)
