/* What the proxy does with each of a client's messages. */
#include "tap/postgres/session.h"

#define MUTANT_NAME "dbassay_mutant"

enum {
    BOOL = 16,
    INT8 = 20,
    INT2 = 21,
    INT4 = 23,
    TEXT = 25,
    FLOAT4 = 700,
    FLOAT8 = 701,
    BPCHAR = 1042,
    VARCHAR = 1043
};

static void pass_on(PgSession *session, char kind, Bytes body, PgPrepared *described)
{
    pg_message_put(session->link->server.out, kind, body);
    pg_expect(session, kind, PG_FOR_CLIENT, described);
}

static void take_query(PgSession *session, Bytes body)
{
    Bytes rest = body;
    const char *text = bytes_string(&rest);
    g_autofree char *mutant = proxy_observe_script(session->link, text);
    g_autofree char *renamed = proxy_rename(session->link, mutant ? mutant : text);
    const char *changed = renamed ? renamed : mutant;
    pg_message_put(session->link->server.out, 'Q',
                   changed ? (Bytes){changed, strlen(changed) + 1, false} : body);
    pg_expect(session, 'Q', mutant ? PG_MUTANT : PG_FOR_CLIENT, NULL);
}

static void take_parse(PgSession *session, Bytes body)
{
    Bytes rest = body;
    const char *name = bytes_string(&rest);
    PgPrepared *prepared = g_rc_box_new0(PgPrepared);
    prepared->text = g_strdup(bytes_string(&rest));
    prepared->types = g_array_new(FALSE, TRUE, sizeof(uint32_t));
    for (uint64_t count = bytes_big(&rest, 2); count && rest.left; count--)
        g_array_append_vals(prepared->types, &(uint32_t){(uint32_t)bytes_big(&rest, 4)}, 1);
    g_hash_table_insert(session->prepared, g_strdup(name), prepared);
    g_autofree char *renamed = proxy_rename(session->link, prepared->text);
    if (renamed)
        pg_send_parse(session, PG_FOR_CLIENT, name, renamed, prepared->types);
    else
        pass_on(session, 'P', body, NULL);
}

/* One format stands for all. */
static bool read_parameters(Bytes rest, GArray *parameters)
{
    size_t format_count = bytes_big(&rest, 2);
    Bytes formats = bytes_take(&rest, 2 * format_count);
    PgParameter parameter = {0};
    for (uint64_t count = bytes_big(&rest, 2); count && !rest.is_short; count--) {
        if (formats.left)
            parameter.is_binary = bytes_big(&formats, 2);
        uint64_t size = bytes_big(&rest, 4);
        parameter.is_null = size == UINT32_MAX;
        parameter.bytes = bytes_take(&rest, parameter.is_null ? 0 : size);
        g_array_append_val(parameters, parameter);
    }
    return !rest.is_short;
}

static SqlValue value_of(const PgParameter *parameter, uint32_t type)
{
    Bytes bytes = parameter->bytes;
    size_t size = bytes.left;
    if (parameter->is_null)
        return sql_null();
    if (!parameter->is_binary || type == TEXT || type == BPCHAR || type == VARCHAR)
        return sql_bytes(g_utf8_validate_len(bytes.at, size, NULL) ? SQL_TEXT : SQL_BLOB, bytes.at, size);
    if (size && size <= sizeof(int64_t)) {
        if (type == BOOL)
            return sql_counted(SQL_BOOL, bytes_big(&bytes, size) != 0);
        if (type == INT2 || type == INT4 || type == INT8)
            return sql_int(bits_as_signed(bytes_big(&bytes, size), size));
        if (type == FLOAT4 || type == FLOAT8)
            return sql_real(bits_as_real(bytes_big(&bytes, size), size));
    }
    return sql_bytes(SQL_BLOB, bytes.at, size);
}

static char *observe_bind(PgSession *session)
{
    const GArray *types = session->statement->types, *parameters = session->parameters;
    g_autofree SqlValue *values = g_new(SqlValue, parameters->len);
    for (guint i = 0; i < parameters->len; i++)
        values[i] = value_of(&g_array_index(parameters, PgParameter, i),
                             i < types->len ? g_array_index(types, uint32_t, i) : 0);
    return proxy_observe(session->link, session->statement->text, values, parameters->len);
}

/* The client's statement stays as it is, since it may outlive the mutant. */
static void bind_mutant(PgSession *session, const char *mutant, const char *portal, Bytes rest)
{
    pg_learn_types(session);
    pg_send_about(session, PG_HIDDEN, 'C', 'S', MUTANT_NAME);
    pg_send_parse(session, PG_HIDDEN | PG_MUTANT, MUTANT_NAME, mutant, session->statement->types);
    GString *out = session->link->server.out;
    size_t start = pg_message_start(out, 'B');
    put_string(out, portal);
    put_string(out, MUTANT_NAME);
    put_bytes(out, rest);
    pg_message_end(out, start);
    pg_expect(session, 'B', PG_FOR_CLIENT, NULL);
}

static void take_bind(PgSession *session, Bytes body)
{
    Bytes rest = body;
    const char *portal = bytes_string(&rest);
    session->name = bytes_string(&rest);
    session->statement = g_hash_table_lookup(session->prepared, session->name);
    g_autofree char *mutant =
        session->statement && read_parameters(rest, session->parameters) ? observe_bind(session) : NULL;
    if (mutant)
        bind_mutant(session, mutant, portal, rest);
    else
        pass_on(session, 'B', body, NULL);
    session->statement = NULL;
    g_array_set_size(session->parameters, 0);
}

static void take_request(PgSession *session, char kind, Bytes body)
{
    Bytes rest = body;
    const char *name =
        (kind == 'D' || kind == 'C') && bytes_big(&rest, 1) == 'S' ? bytes_string(&rest) : NULL;
    if (name && kind == 'C')
        g_hash_table_remove(session->prepared, name);
    if (kind == 'Q')
        take_query(session, body);
    else if (kind == 'P')
        take_parse(session, body);
    else if (kind == 'B')
        take_bind(session, body);
    else
        pass_on(session, kind, body, name ? g_hash_table_lookup(session->prepared, name) : NULL);
}

void pg_relay(ProxyLink *link)
{
    g_autoptr(GHashTable) prepared =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pg_prepared_unref);
    g_autoptr(GArray) parameters = g_array_new(FALSE, FALSE, sizeof(PgParameter));
    g_autoptr(GString) request = g_string_new(NULL); /* the channel's buffer may move during a probe */
    PgSession session = {link, prepared, .status = 'I', .parameters = parameters};
    link->session = &session;
    link->base.probe = pg_probe;
    for (;;) {
        char kind;
        for (Bytes body; pg_message_take(&link->client, &kind, &body);) {
            put_bytes(g_string_truncate(request, 0), body);
            take_request(&session, kind, bytes_of(request));
        }
        if (session.is_busy)
            channel_flush(&link->server);
        pg_set_busy(&session, false);
        pg_take_answers(&session);
        if (link->client.is_closed || link->server.is_closed)
            break;
        channel_wait(&link->client, &link->server);
    }
    pg_forget_requests(&session);
    link->session = NULL;
}
