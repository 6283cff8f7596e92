/* PostgreSQL's messages, and which request each answer belongs to. */
#include "tap/postgres/session.h"

enum { HEADER_SIZE = 5, LARGEST_MESSAGE = 1 << 30 };

typedef struct {
    char kind;
    PgAudience audience;
    PgPrepared *described;
} Request;

size_t pg_message_start(GString *out, char kind)
{
    if (kind)
        g_string_append_c(out, kind);
    put_big(out, 0, 4);
    return out->len - 4;
}

void pg_message_end(GString *out, size_t start)
{
    uint32_t size = GUINT32_TO_BE((uint32_t)(out->len - start));
    memcpy(out->str + start, &size, sizeof size);
}

void pg_message_put(GString *out, char kind, Bytes body)
{
    size_t start = pg_message_start(out, kind);
    put_bytes(out, body);
    pg_message_end(out, start);
}

bool pg_message_take(Channel *channel, char *kind, Bytes *body)
{
    Bytes unread = channel_unread(channel);
    *kind = (char)bytes_big(&unread, 1);
    uint64_t size = bytes_big(&unread, 4) - 4;
    channel->is_closed |= !unread.is_short && (size > LARGEST_MESSAGE || !*kind);
    *body = bytes_take(&unread, size);
    if (unread.is_short || !*kind)
        return false;
    channel->taken += HEADER_SIZE + size;
    return true;
}

bool pg_message_await(Channel *channel, char *kind, Bytes *body)
{
    while (!pg_message_take(channel, kind, body)) {
        if (channel->is_closed)
            return false;
        channel_wait(channel, NULL);
    }
    return true;
}

const char *pg_error_field(Bytes body, char field)
{
    for (const char *text; *(text = bytes_string(&body));)
        if (*text == field)
            return text + 1;
    return "";
}

static void clear_prepared(void *data)
{
    PgPrepared *prepared = data;
    g_free(prepared->text);
    g_array_unref(prepared->types);
}

void pg_prepared_unref(void *prepared)
{
    g_rc_box_release_full(prepared, clear_prepared);
}

static void request_free(void *data)
{
    Request *request = data;
    g_clear_pointer(&request->described, pg_prepared_unref);
    g_free(request);
}

void pg_forget_requests(PgSession *session)
{
    g_queue_clear_full(&session->requests, request_free);
}

static bool ends_copy(char kind)
{
    return kind == 'c' || kind == 'f';
}

/* The end of a COPY has no answer of its own. It is kept only to tell which Syncs came before it. */
void pg_expect(PgSession *session, char kind, PgAudience audience, PgPrepared *described)
{
    if (session->is_copying && (kind == 'S' || ends_copy(kind))) {
        session->is_copying = kind == 'S';
        return;
    }
    session->is_skipping &= kind != 'S';
    session->has_bound = kind == 'B' || kind == 'E' || (session->has_bound && kind != 'S' && kind != 'Q');
    if (session->is_skipping || !strchr(session->requests.length ? "QFSPBDECcf" : "QFSPBDEC", kind))
        return;
    Request request = {kind, audience, described ? g_rc_box_acquire(described) : NULL};
    g_queue_push_tail(&session->requests, g_memdup2(&request, sizeof request));
}

void pg_send_parse(PgSession *session, PgAudience audience, const char *name, const char *text,
                   const GArray *types)
{
    GString *out = session->link->server.out;
    size_t start = pg_message_start(out, 'P');
    put_string(out, name);
    put_string(out, text);
    put_big(out, types ? types->len : 0, 2);
    for (guint i = 0; types && i < types->len; i++)
        put_big(out, g_array_index(types, uint32_t, i), 4);
    pg_message_end(out, start);
    pg_expect(session, 'P', audience, NULL);
}

void pg_send_about(PgSession *session, PgAudience audience, char kind, char object, const char *name)
{
    GString *out = session->link->server.out;
    size_t start = pg_message_start(out, kind);
    put_string(g_string_append_c(out, object), name);
    pg_message_end(out, start);
    pg_expect(session, kind, audience, kind == 'D' ? session->statement : NULL);
}

static char first_kind(const PgSession *session)
{
    return (char)(session->requests.head ? ((Request *)session->requests.head->data)->kind : 0);
}

static void finish_request(PgSession *session)
{
    do
        request_free(g_queue_pop_head(&session->requests));
    while (ends_copy(first_kind(session)));
}

static void start_copy(PgSession *session)
{
    GList *head = session->requests.head;
    char kind = 0;
    while (head->next && ((kind = ((Request *)head->next->data)->kind) == 'S' || ends_copy(kind))) {
        request_free(g_queue_pop_nth(&session->requests, 1));
        if (ends_copy(kind))
            return;
    }
    session->is_copying = true;
}

static void take_error(PgSession *session, const Request *request, Bytes body)
{
    const char *state = pg_error_field(body, 'C');
    if ((request->audience & PG_MUTANT) &&
        (g_str_has_prefix(state, "42") || g_str_has_prefix(state, "0A") || g_str_equal(state, "22P02")))
        tap_link_invalid(&session->link->base, pg_error_field(body, 'M'));
    if (request->audience & PG_PROBE)
        session->result = g_str_equal(state, "57014")                                    ? TAP_PROBE_SLOW
                          : g_str_equal(state, "55P03") || g_str_has_prefix(state, "40") ? TAP_PROBE_NOT_NOW
                                                                                         : TAP_PROBE_FAILED;
    session->is_copying = false;
    if (strchr("QFS", request->kind))
        return;
    while (first_kind(session) && first_kind(session) != 'S')
        finish_request(session);
    session->is_skipping = !first_kind(session);
}

static void take_row(PgSession *session, Bytes body)
{
    size_t count = bytes_big(&body, 2);
    for (size_t i = 0; i < MIN(count, session->width); i++) {
        uint64_t size = bytes_big(&body, 4);
        session->row[i] = size != UINT32_MAX && bytes_count_as_true(bytes_take(&body, size));
    }
    session->result = TAP_PROBE_ROW;
}

static void take_types(PgPrepared *prepared, Bytes body)
{
    g_array_set_size(prepared->types, (guint)bytes_big(&body, 2));
    for (guint i = 0; i < prepared->types->len; i++)
        g_array_index(prepared->types, uint32_t, i) = (uint32_t)bytes_big(&body, 4);
    prepared->is_described = true;
}

/* ROLLBACK TO and COMMIT AND CHAIN have the tags of their plain forms. */
static void take_tag(PgSession *session, const char *tag)
{
    if (g_str_equal(tag, "BEGIN") || g_str_equal(tag, "START TRANSACTION"))
        session->status = 'T';
    else if (g_str_equal(tag, "COMMIT") || g_str_equal(tag, "ROLLBACK") ||
             g_str_equal(tag, "PREPARE TRANSACTION"))
        session->status = '?';
}

static bool is_last_answer(char request, char answer)
{
    static const char *const last[] = {['P'] = "1",   ['B'] = "2", ['C'] = "3", ['D'] = "Tn",
                                       ['E'] = "CIs", ['Q'] = "Z", ['F'] = "Z", ['S'] = "Z"};
    return strchr(last[(int)request], answer);
}

static void take_answer(PgSession *session, const Request *request, char kind, Bytes body)
{
    if (kind == 'E') {
        take_error(session, request, body);
        return;
    }
    if (kind == 'Z')
        session->status = (char)bytes_big(&body, 1);
    else if (kind == 'C')
        take_tag(session, bytes_string(&body));
    else if (kind == 'G')
        start_copy(session);
    else if (kind == 't' && request->described)
        take_types(request->described, body);
    else if (kind == 'D' && (request->audience & PG_PROBE))
        take_row(session, body);
    else if (kind == '2' && (request->audience & PG_PROBE))
        session->result = TAP_PROBE_EMPTY;
    if (is_last_answer(request->kind, kind))
        finish_request(session);
}

static bool is_for_client(PgAudience audience, char kind, Bytes body)
{
    if (kind == 'E' && (audience & PG_SECRET))
        return !g_str_equal(pg_error_field(body, 'V'), "ERROR"); /* it ends the session */
    return !(audience & (PG_HIDDEN | PG_SECRET)) || strchr("EAS", kind);
}

void pg_take_answers(PgSession *session)
{
    char kind;
    for (Bytes body; pg_message_take(&session->link->server, &kind, &body);) {
        const Request *request = g_queue_peek_head(&session->requests);
        if (!request || is_for_client(request->audience, kind, body))
            pg_message_put(session->link->client.out, kind, body);
        if (request)
            take_answer(session, request, kind, body);
    }
}

bool pg_settle(PgSession *session)
{
    Channel *server = &session->link->server;
    const Request *last = g_queue_peek_tail(&session->requests);
    if (last && last->kind != 'S')
        pg_message_put(server->out, 'H', (Bytes){.at = ""});
    /* The client may need earlier answers to end a wait of the server's. */
    for (pg_take_answers(session); session->requests.length && !session->is_copying && !server->is_closed;
         pg_take_answers(session)) {
        channel_flush(&session->link->client);
        channel_wait(server, NULL);
    }
    return !session->requests.length;
}
