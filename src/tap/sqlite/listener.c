/* Answers the stand-in libsqlite3 (runtime/sqlite), with a thread for each thread of the application. */
#include "tap/listener.h"

#include "../runtime/sqlite/wire.h"
#include "base/runtime.h"
#include "tap/sqlite/definitions.h"
#include "tap/sqlite/guard.h"
#include "tap/sqlite/redirect.h"
#include "tap/sqlite/tally.h"

#include <dlfcn.h>
#include <sqlite3.h>
#include <sys/inotify.h>

#define SONAME "libsqlite3.so.0"

typedef struct {
    TapListener base;
    const DbUrl *original;
    char *libraries;
    int socket, watch;
    GThread *acceptor;
    Guard *guard;
    Tally *tally;

    GMutex lock;
    GCond is_idle;
    GPtrArray *clients;
    Redirects redirects;
    char *refused; /* the first file that the guard kept the run from */
    bool is_running, was_called, told_of_unseen, told_of_rewrite;
} Listener;

/* Its link stands for whichever connection the thread is using. */
typedef struct {
    TapLink link;
    Listener *listener;
    int socket, process;
    WireMessage request, in, out;
    int64_t connection; /* of the statement at hand */
    const char *text;
    Definitions *definitions; /* as last read, or NULL */
    int64_t defined_for;      /* a connection */
    uint64_t generation;
} Client;

/* SQLite's result code. The row is then in client->in. */
static int query(Client *client, const DerivedSql *sql)
{
    wire_start(&client->out);
    wire_put(&client->out, wire_integer(TAP_PROBE_SECONDS));
    wire_put(&client->out, wire_text(sql->text));
    for (size_t i = 0; i < sql->parameter_count; i++)
        wire_put(&client->out, wire_integer(sql->parameters[i]));
    if (!wire_send(client->socket, &client->out, WIRE_QUERY) ||
        wire_receive(client->socket, &client->in) != WIRE_RESULT)
        return SQLITE_BUSY;
    return (int)wire_take(&client->in).integer;
}

static enum TapProbeResult probe(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width)
{
    Client *client = (Client *)link;
    int status = query(client, sql);
    for (size_t i = 0; i < width; i++) {
        WireValue value = wire_take(&client->in);
        row[i] = value.type == WIRE_INTEGER && value.integer != 0;
    }
    return status == SQLITE_ROW                               ? TAP_PROBE_ROW
           : status == SQLITE_DONE                            ? TAP_PROBE_EMPTY
           : status == SQLITE_INTERRUPT                       ? TAP_PROBE_SLOW
           : status == SQLITE_BUSY || status == SQLITE_LOCKED ? TAP_PROBE_NOT_NOW
                                                              : TAP_PROBE_FAILED;
}

static void define(Client *client, const char *listing)
{
    if (client->definitions && definitions_are(client->definitions, listing))
        return;
    g_clear_pointer(&client->definitions, definitions_free);
    client->definitions = definitions_new(listing);
    definitions_tell(client->definitions, client->link.tap);
}

static const DbSchema *schema(TapLink *link, uint64_t generation)
{
    Client *client = (Client *)link;
    if (!client->definitions || client->defined_for != client->connection ||
        client->generation != generation) {
        if (query(client, &(DerivedSql){.text = definitions_query}) != SQLITE_ROW)
            return NULL;
        const char *listing = wire_take_text(&client->in);
        define(client, listing ? listing : "");
        client->defined_for = client->connection;
        client->generation = generation;
    }
    return definitions_schema_for(client->definitions, client->text, link->tap);
}

static int process(TapLink *link)
{
    return ((Client *)link)->process;
}

static SqlValue parameter_of(WireValue value)
{
    return value.type == WIRE_INTEGER ? sql_int(value.integer)
           : value.type == WIRE_REAL  ? sql_real(value.real)
           : value.type == WIRE_NULL
               ? sql_null()
               : sql_bytes(value.type == WIRE_TEXT ? SQL_TEXT : SQL_BLOB, value.bytes, value.length);
}

static void answer_run(Client *client)
{
    client->connection = wire_take(&client->request).integer;
    uint64_t skeleton = (uint64_t)wire_take(&client->request).integer;
    const char *text = client->text = wire_take_text(&client->request);
    if (!text)
        return;
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(SqlValue));
    while (wire_has_more(&client->request)) {
        SqlValue value = parameter_of(wire_take(&client->request));
        g_array_append_val(parameters, value);
    }
    Tally *tally = client->listener->tally;
    tally_read(tally, &client->link);
    int quiet = tap_link_observe(&client->link, text, (SqlValue *)parameters->data, parameters->len);
    g_autofree char *mutant = quiet ? NULL : tap_link_rewrite(&client->link, text);
    wire_start(&client->out);
    wire_put(&client->out, wire_integer(quiet));
    wire_put(&client->out, wire_integer(tally_grant(tally, &client->link, skeleton, text)));
    if (mutant)
        wire_put(&client->out, wire_text(mutant));
}

static void answer_open(Client *client, bool is_seen)
{
    const char *path = wire_take_text(&client->request);
    if (wire_is_tool_file(path)) {
        wire_put(&client->out, wire_text(path));
        return;
    }
    g_autoptr(GError) error = NULL;
    Listener *listener = client->listener;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listener->lock);
    g_autofree char *other = path ? redirects_find(&listener->redirects, path, is_seen, &error) : NULL;
    listener->was_called |= is_seen;
    if (!is_seen && other && !g_str_equal(other, path) && !listener->told_of_unseen) {
        listener->told_of_unseen = true;
        g_printerr("warning: a program opened %s %s. It gets a private copy, but its SQL is not seen\n", path,
                   tap_dialect(listener->base.tap) == SQL_SQLITE ? "with a SQLite of its own"
                                                                 : "in a run on another engine");
    }
    if (other)
        wire_put(&client->out, wire_text(other));
    if (error)
        g_printerr("dbassay: %s\n", error->message);
}

static void *serve(void *data)
{
    Client *client = data;
    for (int kind; (kind = wire_receive(client->socket, &client->request)) >= 0;) {
        wire_start(&client->out);
        if (kind == WIRE_RUN)
            answer_run(client);
        else if (kind == WIRE_OPEN || kind == WIRE_OPEN_UNSEEN)
            answer_open(client, kind == WIRE_OPEN);
        const char *complaint = kind == WIRE_INVALID ? wire_take_text(&client->request) : NULL;
        if (complaint)
            tap_link_invalid(&client->link, complaint);
        if (!wire_send(client->socket, &client->out, WIRE_DONE))
            break;
    }
    g_clear_pointer(&client->definitions, definitions_free);
    free(client->request.bytes);
    free(client->in.bytes);
    free(client->out.bytes);
    Listener *listener = client->listener;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listener->lock);
    close(client->socket);
    g_ptr_array_remove_fast(listener->clients, client);
    g_cond_signal(&listener->is_idle);
    return NULL;
}

static void admit(Listener *listener, int socket)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listener->lock);
    struct ucred peer = {0};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    Client *client = g_new0(Client, 1);
    *client =
        (Client){.link = {.tap = listener->base.tap, .probe = probe, .schema = schema, .process = process},
                 .listener = listener,
                 .socket = socket,
                 .process = peer.pid};
    GThread *thread = listener->is_running ? g_thread_try_new("tap", serve, client, NULL) : NULL;
    if (thread) {
        g_thread_unref(thread);
        g_ptr_array_add(listener->clients, client);
    } else {
        close(socket);
        g_free(client);
    }
}

static void *accept_clients(void *data)
{
    Listener *listener = data;
    for (int socket; (socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0 || errno != EINVAL;)
        if (socket >= 0)
            admit(listener, socket);
        else
            g_usleep(G_TIME_SPAN_MILLISECOND);
    return NULL;
}

static bool allows_writing(const char *path, void *data)
{
    Listener *listener = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listener->lock);
    if (wire_is_tool_file(path) || redirects_may_write(&listener->redirects, path))
        return true;
    if (!listener->refused)
        listener->refused = g_utf8_make_valid(path, -1);
    return false;
}

ProcessHook tap_sqlite_guard(TapListener *listener)
{
    bool is_off = g_strcmp0(g_getenv("DBASSAY_GUARD"), "off") == 0;
    return (ProcessHook){is_off ? NULL : guard_enter, ((Listener *)listener)->guard};
}

static bool link_library(const Listener *listener, const char *name, const char *target)
{
    g_autofree char *path = g_build_filename(listener->libraries, name, NULL);
    g_autofree char *absolute = realpath(target, NULL);
    return absolute && symlink(absolute, path) == 0;
}

static void close_listener(TapListener *base)
{
    Listener *listener = (Listener *)base;
    if (listener->acceptor) {
        shutdown(listener->socket, SHUT_RDWR);
        g_thread_join(listener->acceptor);
    }
    if (listener->socket >= 0)
        close(listener->socket);
    if (listener->watch >= 0)
        close(listener->watch);
    g_clear_pointer(&listener->guard, guard_free);
    g_clear_pointer(&listener->tally, tally_free);
    g_free(listener->refused);
    redirects_clear(&listener->redirects);
    g_ptr_array_unref(listener->clients);
    g_cond_clear(&listener->is_idle);
    g_mutex_clear(&listener->lock);
    g_free(listener->libraries);
    g_free(listener);
}

/* The real library is the one that we loaded, under the user's own LD_LIBRARY_PATH. */
static TapListener *open_listener(Tap *tap, const DbUrl *original, GError **error)
{
    g_autofree char *stand_in = runtime_path("sqlite/" SONAME, error);
    if (!stand_in)
        return NULL;
    Listener *listener = g_new0(Listener, 1);
    *listener = (Listener){.base = {tap},
                           .original = original,
                           .libraries = g_build_filename(tap_folder(tap), "lib", NULL),
                           .socket = wire_socket(tap_folder(tap), true),
                           .watch = original ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1,
                           .clients = g_ptr_array_new_with_free_func(g_free)};
    g_mutex_init(&listener->lock);
    g_cond_init(&listener->is_idle);
    Dl_info real;
    if (listener->socket < 0 || g_mkdir_with_parents(listener->libraries, 0700) != 0 ||
        !dladdr(sqlite3_sourceid(), &real) || !link_library(listener, WIRE_REAL_LIBRARY, real.dli_fname) ||
        !link_library(listener, SONAME, stand_in) || !link_library(listener, "libsqlite3.so", stand_in)) {
        error_set(error, ERROR_FAILURE, "cannot set up the SQLite tap in %s: %s", tap_folder(tap),
                  g_strerror(errno));
    } else if ((listener->tally = tally_new(tap, error))) {
        listener->guard = guard_new(allows_writing, listener, error);
    }
    if (!listener->guard) {
        close_listener(&listener->base);
        return NULL;
    }
    listener->acceptor = g_thread_new("tap", accept_clients, listener);
    return &listener->base;
}

/* A SQLite that is not redirected opens the user's file for writing. */
static bool original_was_opened(const Listener *listener)
{
    char events[4096];
    bool was_opened = false;
    while (listener->watch >= 0 && read(listener->watch, events, sizeof events) > 0)
        was_opened = true;
    return was_opened;
}

static const DbUrl *begin(TapListener *base, const DbUrl *copy, GPtrArray *environment, GError **error)
{
    Listener *listener = (Listener *)base;
    if (!tally_begin(listener->tally, error) ||
        !tap_preload(base->tap, "redirect-files.so", environment, error))
        return NULL;
    const char *original = listener->original ? listener->original->path : NULL;
    if (listener->watch >= 0)
        inotify_add_watch(listener->watch, original,
                          IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE_SELF | IN_MOVE_SELF);
    original_was_opened(listener);
    if (tap_dialect(base->tap) == SQL_SQLITE)
        tap_prepend(environment, "LD_LIBRARY_PATH", listener->libraries);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listener->lock);
    redirects_begin(&listener->redirects, tap_folder(base->tap), original, copy->path);
    listener->is_running = true;
    listener->was_called = false;
    return copy;
}

static void end(TapListener *base, TapResult *result, Arena *arena)
{
    Listener *listener = (Listener *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listener->lock);
    listener->is_running = false;
    FOR_EACH(Client, client, listener->clients)
        shutdown(client->socket, SHUT_RDWR);
    while (listener->clients->len)
        g_cond_wait(&listener->is_idle, &listener->lock);
    tally_read(listener->tally, NULL);
    const char *changed =
        original_was_opened(listener) ? listener->original->path : redirects_changed(&listener->redirects);
    if (changed)
        result->bypass = arena_printf(arena,
                                      "%s was opened for writing past the tap: as a plain file, or by "
                                      "another program. It may have been changed",
                                      changed);
    else if (listener->refused)
        result->bypass = arena_printf(
            arena,
            "%s was reached past the tap, and writing to it was refused: a program that is linked "
            "statically, is written in Go or drops LD_PRELOAD must take its path from DATABASE_URL or --env",
            listener->refused);
    g_clear_pointer(&listener->refused, g_free);
    /* Suites do that with fixtures, so it stops nothing. */
    if (!changed && listener->redirects.rewritten && !listener->told_of_rewrite) {
        listener->told_of_rewrite = true;
        g_printerr("warning: the suite changed %s itself, and not its private copy\n",
                   listener->redirects.rewritten);
    }
    result->silence =
        listener->was_called
            ? "the application opened a SQLite database, and ran no statement"
            : "no process ran any through " SONAME
              ". Perhaps SQLite is linked statically, as in better-sqlite3, node:sqlite, go-sqlite3 (build "
              "it with -tags libsqlite3) and rusqlite's \"bundled\", or is found by an RPATH, or "
              "LD_LIBRARY_PATH was replaced. For PostgreSQL or MySQL, name the database in --db";
}

const TapEngine tap_sqlite_engine = {open_listener, begin, end, close_listener};
