/* Private: one client of the PostgreSQL proxy. */
#pragma once

#include "tap/proxy/proxy.h"

/* A prepared statement, in a g_rc_box. */
typedef struct {
    char *text;
    GArray *types; /* uint32_t; 0 where the server has yet to tell */
    bool is_described;
} PgPrepared;

void pg_prepared_unref(void *prepared);

/* What becomes of the answers to a request. */
typedef enum {
    PG_FOR_CLIENT = 0,
    PG_HIDDEN = 1, /* only an error goes to the client, as that of its own next request */
    PG_SECRET = 2, /* not even that */
    PG_MUTANT = 4,
    PG_PROBE = 8, /* its first row is the probe's result */
} PgAudience;

typedef struct {
    bool is_binary, is_null;
    Bytes bytes;
} PgParameter;

typedef struct {
    ProxyLink *link;
    GHashTable *prepared; /* by name */

    GQueue requests;  /* those that the server has not answered in full */
    char status;      /* as in ReadyForQuery; '?' where only the next one can tell */
    bool is_skipping; /* after an error the server drops all up to a Sync, and none has been sent */
    bool is_copying;  /* COPY FROM STDIN, during which it drops Sync */
    bool has_bound;   /* a portal was made since the last Sync */
    bool is_busy;     /* as the link's */

    /* The Bind being observed, if any. */
    const char *name;
    PgPrepared *statement;
    GArray *parameters;

    enum TapProbeResult result; /* of the probe under way */
    uint8_t *row;
    size_t width;
} PgSession;

/* wire.c */

/* A message goes into `out` between these two. */
size_t pg_message_start(GString *out, char kind);
void pg_message_end(GString *out, size_t start);
void pg_message_put(GString *out, char kind, Bytes body);

/* Takes the next message if all of it has come. `body` lasts as channel_unread does. */
bool pg_message_take(Channel *channel, char *kind, Bytes *body);
bool pg_message_await(Channel *channel, char *kind, Bytes *body);

const char *pg_error_field(Bytes body, char field); /* or "" */

/* Notes that a request was written to the server. `described` is its statement if it is a Describe. */
void pg_expect(PgSession *session, char kind, PgAudience audience, PgPrepared *described);

/* Requests of our own. `object` is 'S' for a statement and 'P' for a portal; `types` may be NULL. */
void pg_send_parse(PgSession *session, PgAudience audience, const char *name, const char *text,
                   const GArray *types);
void pg_send_about(PgSession *session, PgAudience audience, char kind, char object, const char *name);

void pg_forget_requests(PgSession *session);

/* Passes on the answers that have come. */
void pg_take_answers(PgSession *session);

/* Waits until all requests are answered; false if the server is gone. */
bool pg_settle(PgSession *session);

/* login.c */
bool pg_log_in(ProxyLink *link);

/* Holds back requests to cancel while we are busy with a statement that the server does not have yet. */
void pg_set_busy(PgSession *session, bool is_busy);

/* probe.c */
enum TapProbeResult pg_probe(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width);

/* Has the server name the types that the client left open, for the Bind being observed. */
bool pg_learn_types(PgSession *session);

/* session.c: relays until either side ends. */
void pg_relay(ProxyLink *link);
