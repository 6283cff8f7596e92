/* Private: what each engine's tap provides, and what the core offers it. A listener moves bytes. It knows
 * nothing of shapes, rules, mutants and tests. */
#pragma once

#include "tap/tap.h"

/* Each engine's listener starts with this. */
typedef struct {
    Tap *tap;
} TapListener;

typedef struct {
    TapListener *(*open)(Tap *tap, const DbUrl *original, GError **error); /* `original` may be NULL */

    /* A run starts, on `copy`. Gives the address for the application, which lasts until the next call, and
     * adds any "NAME=value" that it needs to `environment`, which frees them. */
    const DbUrl *(*begin)(TapListener *listener, const DbUrl *copy, GPtrArray *environment, GError **error);

    /* Ends every link, and waits for their threads. Sets the result's `bypass` and `silence`, in `arena`. */
    void (*end)(TapListener *listener, TapResult *result, Arena *arena);
    void (*close)(TapListener *listener);
} TapEngine;

/* tap/tap.c picks one by dialect. */
extern const TapEngine tap_sqlite_engine, tap_postgres_engine, tap_mysql_engine;

ProcessHook tap_sqlite_guard(TapListener *listener);

SqlDialect tap_dialect(const Tap *tap);

/* Puts `value` first in a variable that is a list with colons. */
void tap_prepend(GPtrArray *environment, const char *name, const char *value);

/* One connection of the application. One thread uses it at a time, and the core calls back on that thread,
 * with no lock held. Embed it in the connection's own struct, and zero what the core keeps. */
typedef struct TapLink TapLink;
struct TapLink {
    Tap *tap;

    /* Runs a SELECT on the application's connection, with parameters of the statement being observed, for at
     * most TAP_PROBE_SECONDS. The first `width` values of its first row go to `row`, which is zeroed: 1 for a
     * number other than 0. Whatever happens, the application must not notice. */
    enum TapProbeResult {
        TAP_PROBE_ROW,
        TAP_PROBE_EMPTY,
        TAP_PROBE_FAILED,  /* the engine refused it */
        TAP_PROBE_SLOW,    /* it ran out of time */
        TAP_PROBE_NOT_NOW, /* within a pipeline or a failed transaction, locked out, or disconnected */
    } (*probe)(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width);

    /* The schema that the connection sees, as tap_schema gives it; or NULL. It is asked for once for each new
     * shape, and again if the log has had to drop it. `generation` is 0 in the pristine state, and gets a
     * value that it never had when any link runs DDL or ends the transaction that did. */
    const DbSchema *(*schema)(TapLink *link, uint64_t generation);

    /* The client's process, or 0. With a proxy it takes a search, so it is asked for only while several tests
     * run at once. May be NULL. */
    int (*process)(TapLink *link);

    /* If it observes what ran earlier: the size of $DBASSAY_MARKS at that time. Its texts have needed no
     * answer before, and it has neither `probe` nor `schema`. */
    bool is_late;
    int64_t position;

    /* The core's. */
    bool ran_ddl;
    bool needs_no_answer; /* the shape that it last observed is never probed, nor replaced in this run */
};

/* Whether the test that a process was in can be told after the process has ended. */
bool tap_can_place_later(Tap *tap, int process);

enum { TAP_PROBE_SECONDS = 1 };

/* The schema that the log keeps under `key`, such as a digest of the definitions, or the database's name with
 * the generation. `read` is called if there is none yet, and may return NULL. */
const DbSchema *tap_schema(Tap *tap, const char *key, DbSchema *(*read)(void *data), void *data);

/* For one that the schemas leave out. */
void tap_note_trigger(Tap *tap, const char *table, const char *sql);

/* For an engine whose statements each get only a part of the schema: the latest text of all of it, which is
 * read when the run is saved, unless tap_schema has it under `key`. The log takes both strings. */
void tap_keep_whole_schema(Tap *tap, char *key, DbSchema *(*read)(void *text), char *text);

/* Call it just before each execution, with the application's own text, and its parameters' values by number
 * as far as they are known (text will do). It may call `probe` and `schema`. A text of several statements is
 * only counted, so split it where you can. It returns for how many executions of this text the listener may
 * leave out this call and the next, while the size of $DBASSAY_MARKS stays the same. Above 0, the text has no
 * mutant to run.
 */
int tap_link_observe(TapLink *link, const char *text, const SqlValue *parameters, size_t count);

/* The text to prepare or run in place of `text`, with the same parameters; or NULL. The caller frees it. It
 * may call `schema`. */
char *tap_link_rewrite(TapLink *link, const char *text);

/* The engine would not compile that replacement: a syntax or type error, as opposed to a broken constraint.
 */
void tap_link_invalid(TapLink *link, const char *message);
