/* Reports each statement as it starts to run. The application always holds the statement that it prepared,
 * with its names and parameters; a mutant is stepped and read behind that handle. */
#include "standin.h"

#include <ctype.h>
#include <stdatomic.h>
#include <strings.h>

enum { EACH_TIME = 1 }; /* in a skeleton's slot: it is tallied also when a test repeats it */

static atomic_int mutant_count;
static _Thread_local bool gets_table;

static sqlite3_stmt *running(sqlite3_stmt *handle)
{
    const Statement *statement = mutant_count ? entry_find(handle, 0) : NULL;
    return statement && statement->mutant ? statement->mutant : handle;
}

static int drop_mutant(Statement *statement)
{
    if (!statement || !statement->mutant)
        return SQLITE_OK;
    sqlite3_stmt *mutant = statement->mutant;
    statement->mutant = NULL;
    mutant_count--;
    return real.finalize(mutant);
}

/* A transaction that has read cannot wait for the right to write. So before we read ahead of a write that is
 * its transaction's first statement, we take that right, by a pragma that changes no rows. */
static int lock_as_it_would(sqlite3 *db, sqlite3_stmt *handle)
{
    if (sqlite3_stmt_readonly(handle) || sqlite3_get_autocommit(db) ||
        sqlite3_txn_state(db, NULL) != SQLITE_TXN_NONE)
        return SQLITE_OK;
    return (real.exec(db, "PRAGMA incremental_vacuum(1)", NULL, NULL, NULL) & 0xff) == SQLITE_BUSY
               ? SQLITE_BUSY
               : SQLITE_OK;
}

static void answer_query(Channel *channel, sqlite3_stmt *handle, const Statement *statement)
{
    sqlite3 *db = sqlite3_db_handle(handle);
    int64_t seconds = wire_take(&channel->in).integer;
    const char *text = wire_take_text(&channel->in);
    sqlite3_stmt *query = NULL;
    int status = !text || connection_has_effects(db, text) ? SQLITE_AUTH : lock_as_it_would(db, handle);
    if (status == SQLITE_OK)
        status = sqlite3_prepare_v2(db, text, -1, &query, NULL);
    for (int i = 1; query && wire_has_more(&channel->in); i++)
        bindings_copy(statement, (int)wire_take(&channel->in).integer, query, i);
    if (query)
        status = sqlite3_stmt_readonly(query) ? connection_step(db, query, seconds) : SQLITE_READONLY;
    wire_start(&channel->out);
    wire_put(&channel->out, wire_integer(status & 0xff));
    for (int i = 0; status == SQLITE_ROW && i < real.data_count(query); i++)
        wire_put(&channel->out, value_of(real.column_value(query, i)));
    real.finalize(query);
}

static void prepare_mutant(Channel *channel, sqlite3_stmt *handle, const char *text)
{
    sqlite3 *db = sqlite3_db_handle(handle);
    Statement *statement = entry_find(handle, sizeof *statement);
    if (statement && sqlite3_prepare_v2(db, text, -1, &statement->mutant, NULL) == SQLITE_OK &&
        statement->mutant) {
        mutant_count++;
        for (int i = 1; i <= statement->count; i++)
            bindings_copy(statement, i, statement->mutant, i);
        return;
    }
    wire_start(&channel->out);
    wire_put(&channel->out, wire_text(sqlite3_errmsg(db)));
    channel_ask(channel, WIRE_INVALID);
}

/* Returns how many of its next executions need no report. */
static int64_t report(Channel *channel, sqlite3_stmt *handle, const char *text, uint64_t skeleton)
{
    sqlite3 *db = sqlite3_db_handle(handle);
    const Statement *statement = entry_find(handle, 0);
    wire_start(&channel->out);
    wire_put(&channel->out, wire_integer(connection_number(db)));
    wire_put(&channel->out, wire_integer((int64_t)skeleton));
    wire_put(&channel->out, wire_text(text));
    bindings_put(statement, &channel->out);
    sqlite3_mutex_enter(sqlite3_db_mutex(db));
    channel->is_busy = true;
    int kind = channel_ask(channel, WIRE_RUN);
    for (; kind == WIRE_QUERY; kind = channel_ask(channel, WIRE_RESULT))
        answer_query(channel, handle, statement);
    int64_t quiet = kind == WIRE_DONE ? wire_take(&channel->in).integer : 0;
    int64_t grants = kind == WIRE_DONE ? wire_take(&channel->in).integer : 0;
    channel->may_tally = grants & WIRE_PROCESS_MAY_TALLY;
    if (grants & WIRE_MAY_TALLY_SKELETON && tally_slot(skeleton))
        *tally_slot(skeleton) = skeleton | (quiet ? 0 : EACH_TIME);
    const char *mutant = kind == WIRE_DONE ? wire_take_text(&channel->in) : NULL;
    if (mutant)
        prepare_mutant(channel, handle, mutant);
    channel->is_busy = false;
    sqlite3_mutex_leave(sqlite3_db_mutex(db));
    return quiet;
}

/* They are frequent, and have neither rules nor mutants. */
static bool is_dull(const char *text)
{
    static const char *const verbs[] = {"SAVEPOINT", "RELEASE", "ROLLBACK TO", "BEGIN", "PRAGMA", "EXPLAIN"};
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (strncasecmp(text, verbs[i], strlen(verbs[i])) == 0)
            return true;
    return false;
}

static bool is_quiet(Channel *channel, uint64_t hash, int64_t position)
{
    Quiet *quiet = &channel->quiet[hash % QUIET_TEXTS];
    return quiet->hash == hash && quiet->position == position && quiet->executions-- > 0;
}

static bool tally(Channel *channel, uint64_t skeleton, int64_t position)
{
    const _Atomic uint64_t *slot = channel->may_tally || may_always_tally ? tally_slot(skeleton) : NULL;
    uint64_t held = slot ? *slot : 0;
    if (!slot || (held | EACH_TIME) != (skeleton | EACH_TIME))
        return false;
    if (is_quiet(channel, skeleton, position))
        return true;
    channel->quiet[skeleton % QUIET_TEXTS] = (Quiet){skeleton, position, held & EACH_TIME ? 0 : INT64_MAX};
    return tally_add(skeleton, position);
}

static void announce(sqlite3_stmt *handle)
{
    const char *text = sqlite3_sql(handle);
    Channel *channel = channel_get();
    while (text && isspace((unsigned char)*text))
        text++;
    if (!text || !channel || channel->is_busy || is_dull(text) ||
        wire_is_tool_file(sqlite3_db_filename(sqlite3_db_handle(handle), "main")))
        return;
    int saved = errno;
    int64_t position = marks_position();
    uint64_t hash = text_hash(text);
    if (!is_quiet(channel, hash, position)) {
        uint64_t skeleton = text_skeleton(text);
        if (!tally(channel, skeleton, position))
            channel->quiet[hash % QUIET_TEXTS] =
                (Quiet){hash, position, report(channel, handle, text, skeleton)};
    }
    errno = saved;
}

static int step(sqlite3_stmt *handle)
{
    if (handle && !is_unwatched && !real.stmt_busy(running(handle))) {
        drop_mutant(mutant_count ? entry_find(handle, 0) : NULL);
        announce(handle);
    }
    return real.step(running(handle));
}

EXPORTED int sqlite3_step(sqlite3_stmt *handle)
{
    return CALLED_BY_SQLITE() ? real.step(handle) : step(handle);
}

/* The mutant goes last, as the connection's error must be its. */
EXPORTED int sqlite3_reset(sqlite3_stmt *pStmt)
{
    int status = real.reset(pStmt);
    int mutants = drop_mutant(mutant_count ? entry_find(pStmt, 0) : NULL);
    return mutants != SQLITE_OK ? mutants : status;
}

EXPORTED int sqlite3_finalize(sqlite3_stmt *pStmt)
{
    Statement *statement = entry_remove(pStmt);
    int status = real.finalize(pStmt);
    int mutants = drop_mutant(statement);
    if (statement)
        bindings_clear(statement);
    free(statement);
    return mutants != SQLITE_OK ? mutants : status;
}

EXPORTED int sqlite3_stmt_busy(sqlite3_stmt *handle)
{
    return real.stmt_busy(running(handle));
}

EXPORTED int sqlite3_data_count(sqlite3_stmt *pStmt)
{
    return real.data_count(running(pStmt));
}

#define COLUMN(Type, name)                                                                                   \
    EXPORTED Type sqlite3_column_##name(sqlite3_stmt *handle, int iCol)                                      \
    {                                                                                                        \
        return real.column_##name(running(handle), iCol);                                                    \
    }

COLUMN(const void *, blob)
COLUMN(int, bytes)
COLUMN(int, bytes16)
COLUMN(double, double)
COLUMN(int, int)
COLUMN(sqlite3_int64, int64)
COLUMN(const unsigned char *, text)
COLUMN(const void *, text16)
COLUMN(int, type)
COLUMN(sqlite3_value *, value)

typedef int (*RowCallback)(void *, int, char **, char **);

/* False if the callback asked to stop. */
static bool give_rows(sqlite3_stmt *handle, RowCallback callback, void *data)
{
    char **cells = NULL;
    bool goes_on = true;
    while (goes_on && step(handle) == SQLITE_ROW) {
        int count = sqlite3_column_count(handle);
        if (!callback)
            continue;
        cells = cells ? cells : calloc(2 * (size_t)count + 1, sizeof *cells);
        for (int i = 0; cells && i < count; i++) {
            cells[i] = (char *)sqlite3_column_name(handle, i);
            cells[count + i] = (char *)real.column_text(running(handle), i);
        }
        goes_on = cells && callback(data, count, cells + count, cells) == 0;
    }
    free(cells);
    return goes_on;
}

static int refuse(void *data, int count, char **values, char **names)
{
    (void)data, (void)count, (void)values, (void)names;
    return 1;
}

/* The real one's own calls of sqlite3_step may not come here. */
EXPORTED int sqlite3_exec(sqlite3 *db, const char *sql, RowCallback callback, void *data, char **errmsg)
{
    if (!db || !sql || !*sql || (CALLED_BY_SQLITE() && !gets_table))
        return real.exec(db, sql, callback, data, errmsg);
    gets_table = false;
    int status = SQLITE_OK;
    sqlite3_mutex_enter(sqlite3_db_mutex(db));
    while (status == SQLITE_OK && *sql) {
        sqlite3_stmt *handle = NULL;
        status = sqlite3_prepare_v2(db, sql, -1, &handle, &sql);
        if (!handle)
            continue;
        bool goes_on = give_rows(handle, callback, data);
        status = sqlite3_finalize(handle);
        if (!goes_on) /* leaves the connection with the error of a callback that stops */
            status = real.exec(db, "SELECT 1", refuse, NULL, NULL);
    }
    if (errmsg)
        *errmsg = status == SQLITE_OK ? NULL : sqlite3_mprintf("%s", sqlite3_errmsg(db));
    sqlite3_mutex_leave(sqlite3_db_mutex(db));
    return status;
}

EXPORTED int sqlite3_get_table(sqlite3 *db, const char *zSql, char ***pazResult, int *pnRow, int *pnColumn,
                               char **pzErrmsg)
{
    gets_table = !CALLED_BY_SQLITE();
    int status = real.get_table(db, zSql, pazResult, pnRow, pnColumn, pzErrmsg);
    gets_table = false;
    return status;
}
