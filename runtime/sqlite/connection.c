/* Redirects the files that connections open, and hides our queries from their callbacks. */
#include "standin.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stddef.h>
#include <time.h>

enum { STEPS_PER_LOOK = 20000 };

typedef struct Function {
    struct Function *next;
    char name[];
} Function;

typedef struct {
    Entry entry;
    int64_t number;
    Function *functions; /* those that may have effects */
    int (*authorize)(void *, int, const char *, const char *, const char *, const char *);
    int (*progress)(void *);
    int (*trace_v2)(unsigned, void *, void *, void *);
    void (*trace)(void *, const char *);
    void (*profile)(void *, const char *, sqlite3_uint64);
    void *authorize_data, *progress_data, *trace_data, *profile_data;
    int progress_steps;
} Connection;

/* Not the handle itself, whose address a statement may have later. */
#define KEY(db) ((const void *)((uintptr_t)(db) + 1))

static Connection *connection_of(sqlite3 *db)
{
    static _Atomic int64_t count;
    Connection *connection = entry_find(KEY(db), sizeof *connection);
    if (!connection)
        abort();
    if (!connection->number)
        connection->number = ++count;
    return connection;
}

int64_t connection_number(sqlite3 *db)
{
    return connection_of(db)->number;
}

static int (*_Atomic real_full_path)(sqlite3_vfs *, const char *, int, char *);

/* Every name comes through here: plain, in a URI, or from ATTACH. Without an answer, nothing is opened. */
static int full_path(sqlite3_vfs *vfs, const char *name, int room, char *path)
{
    int status = real_full_path(vfs, name, room, path);
    if ((status & 0xff) != SQLITE_OK || (known_copy && strcmp(path, known_copy) == 0))
        return status;
    Channel *channel = channel_get();
    if (!channel || channel->is_busy)
        return SQLITE_CANTOPEN;
    wire_start(&channel->out);
    wire_put(&channel->out, wire_text(path));
    const char *other = channel_ask(channel, WIRE_OPEN) == WIRE_DONE ? wire_take_text(&channel->in) : NULL;
    return other && snprintf(path, (size_t)room, "%s", other) < room ? status : SQLITE_CANTOPEN;
}

static void redirect_files(void)
{
    for (sqlite3_vfs *vfs = sqlite3_vfs_find(NULL); vfs; vfs = vfs->pNext) {
        if (strncmp(vfs->zName, "unix", 4) == 0 && !real_full_path)
            real_full_path = vfs->xFullPathname;
        if (vfs->xFullPathname == real_full_path)
            vfs->xFullPathname = full_path;
    }
}

/* Entries outlive their connections, whose last statements may still call back. An address that is used again
 * starts afresh. */
static int opened(int status, sqlite3 **db)
{
    Connection *connection = db ? entry_find(KEY(*db), 0) : NULL;
    for (Function *function; connection && (function = connection->functions); free(function))
        connection->functions = function->next;
    if (connection)
        memset(&connection->number, 0, sizeof *connection - offsetof(Connection, number));
    return status;
}

EXPORTED int sqlite3_open(const char *filename, sqlite3 **ppDb)
{
    redirect_files();
    return opened(real.open(filename, ppDb), ppDb);
}

EXPORTED int sqlite3_open16(const void *filename, sqlite3 **ppDb)
{
    redirect_files();
    return opened(real.open16(filename, ppDb), ppDb);
}

EXPORTED int sqlite3_open_v2(const char *filename, sqlite3 **ppDb, int flags, const char *zVfs)
{
    redirect_files();
    return opened(real.open_v2(filename, ppDb, flags, zVfs), ppDb);
}

typedef void (*Scalar)(sqlite3_context *, int, sqlite3_value **);

static void note_function(sqlite3 *db, const char *name, int flags, Scalar scalar)
{
    if (!db || !name || !*name || !scalar || flags & SQLITE_DETERMINISTIC)
        return;
    Connection *connection = connection_of(db);
    for (const Function *known = connection->functions; known; known = known->next)
        if (strcmp(known->name, name) == 0)
            return;
    Function *function = malloc(sizeof *function + strlen(name) + 1);
    if (!function)
        abort();
    function->next = connection->functions;
    memcpy(function->name, name, strlen(name) + 1);
    connection->functions = function;
}

EXPORTED int sqlite3_create_function(sqlite3 *db, const char *zFunctionName, int nArg, int eTextRep,
                                     void *pApp, Scalar xFunc, Scalar xStep,
                                     void (*xFinal)(sqlite3_context *))
{
    if (!CALLED_BY_SQLITE())
        note_function(db, zFunctionName, eTextRep, xFunc);
    return real.create_function(db, zFunctionName, nArg, eTextRep, pApp, xFunc, xStep, xFinal);
}

EXPORTED int sqlite3_create_function_v2(sqlite3 *db, const char *zFunctionName, int nArg, int eTextRep,
                                        void *pApp, Scalar xFunc, Scalar xStep,
                                        void (*xFinal)(sqlite3_context *), void (*xDestroy)(void *))
{
    if (!CALLED_BY_SQLITE())
        note_function(db, zFunctionName, eTextRep, xFunc);
    return real.create_function_v2(db, zFunctionName, nArg, eTextRep, pApp, xFunc, xStep, xFinal, xDestroy);
}

/* REGEXP is written without parentheses, and is taken to have no effects. */
bool connection_has_effects(sqlite3 *db, const char *text)
{
    for (const Function *function = connection_of(db)->functions; function; function = function->next)
        for (const char *at = text; (at = strcasestr(at, function->name)); at++) {
            const char *end = at + strlen(function->name);
            bool starts_word = at == text || !(isalnum((unsigned char)at[-1]) || at[-1] == '_');
            if (starts_word && end[strspn(end, "\"`] \t\r\n")] == '(')
                return true;
        }
    return false;
}

static int authorize(void *data, int action, const char *a, const char *b, const char *database,
                     const char *view)
{
    const Connection *connection = data;
    return channel_is_busy()
               ? SQLITE_OK
               : connection->authorize(connection->authorize_data, action, a, b, database, view);
}

EXPORTED int sqlite3_set_authorizer(sqlite3 *db,
                                    int (*xAuth)(void *, int, const char *, const char *, const char *,
                                                 const char *),
                                    void *pUserData)
{
    Connection *connection = connection_of(db);
    connection->authorize = xAuth;
    connection->authorize_data = pUserData;
    return real.set_authorizer(db, xAuth ? authorize : NULL, connection);
}

static int trace_v2(unsigned event, void *data, void *subject, void *detail)
{
    const Connection *connection = data;
    return channel_is_busy() ? 0 : connection->trace_v2(event, connection->trace_data, subject, detail);
}

EXPORTED int sqlite3_trace_v2(sqlite3 *db, unsigned uMask, int (*xCallback)(unsigned, void *, void *, void *),
                              void *pCtx)
{
    Connection *connection = connection_of(db);
    connection->trace_v2 = xCallback;
    connection->trace_data = pCtx;
    return real.trace_v2(db, uMask, xCallback ? trace_v2 : NULL, connection);
}

static void trace(void *data, const char *text)
{
    const Connection *connection = data;
    if (!channel_is_busy())
        connection->trace(connection->trace_data, text);
}

EXPORTED void *sqlite3_trace(sqlite3 *db, void (*xTrace)(void *, const char *), void *data)
{
    Connection *connection = connection_of(db);
    void *before = connection->trace_data;
    connection->trace = xTrace;
    connection->trace_data = data;
    real.trace(db, xTrace ? trace : NULL, connection);
    return before;
}

static void profile(void *data, const char *text, sqlite3_uint64 nanoseconds)
{
    const Connection *connection = data;
    if (!channel_is_busy())
        connection->profile(connection->profile_data, text, nanoseconds);
}

EXPORTED void *sqlite3_profile(sqlite3 *db, void (*xProfile)(void *, const char *, sqlite3_uint64),
                               void *data)
{
    Connection *connection = connection_of(db);
    void *before = connection->profile_data;
    connection->profile = xProfile;
    connection->profile_data = data;
    real.profile(db, xProfile ? profile : NULL, connection);
    return before;
}

EXPORTED void sqlite3_progress_handler(sqlite3 *db, int steps, int (*progress)(void *), void *data)
{
    Connection *connection = connection_of(db);
    connection->progress = progress;
    connection->progress_data = data;
    connection->progress_steps = steps;
    real.progress_handler(db, steps, progress, data);
}

/* Of this thread's processor time, so that a busy machine changes nothing. */
static double seconds_used(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

typedef struct {
    double seconds, start;
} Limit;

static int is_past(void *data)
{
    Limit *limit = data;
    if (limit->start == 0)
        limit->start = seconds_used();
    return seconds_used() - limit->start > limit->seconds;
}

int connection_step(sqlite3 *db, sqlite3_stmt *query, int64_t seconds)
{
    const Connection *connection = connection_of(db);
    real.progress_handler(db, STEPS_PER_LOOK, is_past, &(Limit){(double)seconds, 0});
    int status = real.step(query);
    real.progress_handler(db, connection->progress_steps, connection->progress, connection->progress_data);
    return status;
}
