/* A library with SQLite's soname. It defines the few functions that it must watch, and the rest are found in
 * the real library, which it depends on. */
#pragma once

#include "wire.h"

#include <sqlite3.h>

#define EXPORTED __attribute__((visibility("default")))

// clang-format off
#define WRAPPED(X) \
    X(open) X(open16) X(open_v2) X(exec) X(get_table) \
    X(create_function) X(create_function_v2) \
    X(set_authorizer) X(progress_handler) X(trace) X(trace_v2) X(profile) \
    X(step) X(reset) X(finalize) X(stmt_busy) X(data_count) X(clear_bindings) \
    X(bind_blob) X(bind_blob64) X(bind_double) X(bind_int) X(bind_int64) X(bind_null) X(bind_pointer) \
    X(bind_text) X(bind_text16) X(bind_text64) X(bind_value) X(bind_zeroblob) X(bind_zeroblob64) \
    X(column_blob) X(column_bytes) X(column_bytes16) X(column_double) X(column_int) X(column_int64) \
    X(column_text) X(column_text16) X(column_type) X(column_value)
// clang-format on

typedef struct {
#define MEMBER(name) __typeof__(sqlite3_##name) *(name);
    WRAPPED(MEMBER)
#undef MEMBER
    uintptr_t start, end; /* of its code */
} RealLibrary;

extern RealLibrary real;
extern const char *known_copy; /* of WIRE_COPY, or NULL */
extern bool is_unwatched;
extern bool may_always_tally; /* with no grant for the process */

/* SQLite runs statements of its own through the same functions, for its schema, full-text search and VACUUM.
 */
#define CALLED_BY_SQLITE() ((uintptr_t)__builtin_return_address(0) - real.start < real.end - real.start)

/* What we know of the application's connections and statements, by their handles. */
typedef struct Entry {
    const void *handle;
    struct Entry *next;
} Entry;

/* With a `size`, a missing entry is made, and zeroed. NULL if there is none, or no memory. */
void *entry_find(const void *handle, size_t size);
void *entry_remove(const void *handle); /* the caller frees it */

/* A text that needs no report for so many executions, while the marks stay at that position. */
typedef struct {
    uint64_t hash;
    int64_t position, executions;
} Quiet;

enum { QUIET_TEXTS = 509 };

/* Each thread's line to dbassay. */
typedef struct {
    int socket;
    ino_t inode;
    bool is_busy; /* a report is under way, and what SQLite does now is not the application's */
    bool may_tally;
    WireMessage in, out;
    Quiet quiet[QUIET_TEXTS];
} Channel;

Channel *channel_get(void); /* NULL without memory */
bool channel_is_busy(void);

/* Sends `out`, and receives `in`. Its kind, or -1. */
int channel_ask(Channel *channel, WireKind kind);

/* It changes when a test begins or ends. */
int64_t marks_position(void);

/* The place of a skeleton among those that may be tallied; or NULL. */
_Atomic uint64_t *tally_slot(uint64_t skeleton);
bool tally_add(uint64_t skeleton, int64_t position);

/* The same for texts that differ only in their values, and so have one shape. */
uint64_t text_skeleton(const char *text);
uint64_t text_hash(const char *text);

/* Unique in this process. */
int64_t connection_number(sqlite3 *db);

/* Whether a text calls a function of the application that is not declared deterministic. */
bool connection_has_effects(sqlite3 *db, const char *text);

/* Steps one of our own queries, for at most `seconds`. */
int connection_step(sqlite3 *db, sqlite3_stmt *query, int64_t seconds);

typedef struct {
    Entry entry;
    struct Binding *bindings;
    int count;
    sqlite3_stmt *mutant; /* runs in its place */
} Statement;

/* Gives parameter `to` of `query` the value of the statement's number `from`. `statement` may be NULL. */
void bindings_copy(const Statement *statement, int from, sqlite3_stmt *query, int to);
void bindings_put(const Statement *statement, WireMessage *message);
void bindings_clear(Statement *statement);

WireValue value_of(sqlite3_value *value);
