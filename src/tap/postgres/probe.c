/* Runs a probe on the application's connection, between two of its messages. A simple query would destroy its
 * unnamed statement, so all goes through a named one. */
#include "tap/postgres/session.h"

#define NAME "dbassay_probe"

static const char limits[] = "SELECT pg_catalog.set_config('transaction_read_only', 'on', true),"
                             " pg_catalog.set_config('statement_timeout', '1s', true), "
                             "pg_catalog.set_config('lock_timeout', '20ms', true),"
                             " pg_catalog.set_config('jit', 'off', true)";
G_STATIC_ASSERT(TAP_PROBE_SECONDS == 1);

static void send_close(PgSession *session)
{
    pg_send_about(session, PG_SECRET, 'C', 'P', NAME);
    pg_send_about(session, PG_SECRET, 'C', 'S', NAME);
}

static void send_sync(PgSession *session)
{
    pg_message_put(session->link->server.out, 'S', (Bytes){.at = ""});
    pg_expect(session, 'S', PG_SECRET, NULL);
}

static const PgParameter *parameter_at(const PgSession *session, const DerivedSql *sql, size_t index)
{
    return &g_array_index(session->parameters, PgParameter, sql->parameters[index] - 1);
}

static void send_bind(PgSession *session, const DerivedSql *sql, PgAudience audience)
{
    GString *out = session->link->server.out;
    size_t start = pg_message_start(out, 'B');
    put_string(out, NAME);
    put_string(out, NAME);
    put_big(out, sql->parameter_count, 2);
    for (size_t i = 0; i < sql->parameter_count; i++)
        put_big(out, parameter_at(session, sql, i)->is_binary, 2);
    put_big(out, sql->parameter_count, 2);
    for (size_t i = 0; i < sql->parameter_count; i++) {
        const PgParameter *parameter = parameter_at(session, sql, i);
        put_big(out, parameter->is_null ? UINT32_MAX : parameter->bytes.left, 4);
        put_bytes(out, parameter->bytes);
    }
    put_big(out, 0, 2);
    pg_message_end(out, start);
    pg_expect(session, 'B', audience, NULL);
}

static void send_statement(PgSession *session, const DerivedSql *sql, PgAudience audience)
{
    g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (size_t i = 0; i < sql->parameter_count; i++)
        g_array_append_val(types, g_array_index(session->statement->types, uint32_t, sql->parameters[i] - 1));
    pg_send_parse(session, audience, NAME, sql->text, types);
    send_bind(session, sql, audience);
    GString *out = session->link->server.out;
    size_t start = pg_message_start(out, 'E');
    put_string(out, NAME);
    put_big(out, audience & PG_PROBE ? 1 : 0, 4);
    pg_message_end(out, start);
    pg_expect(session, 'E', audience, NULL);
    send_close(session);
}

static void send_command(PgSession *session, const char *text)
{
    send_statement(session, &(DerivedSql){.text = text}, PG_SECRET);
}

static bool is_healthy(PgSession *session)
{
    return pg_settle(session) && !session->is_skipping && session->status != 'E';
}

bool pg_learn_types(PgSession *session)
{
    const GArray *types = session->statement->types;
    bool is_known = types->len >= session->parameters->len;
    for (guint i = 0; i < types->len; i++)
        is_known &= g_array_index(types, uint32_t, i) != 0;
    if (is_known || session->statement->is_described || !is_healthy(session))
        return is_known;
    pg_send_about(session, PG_HIDDEN, 'D', 'S', session->name);
    return is_healthy(session) && session->statement->is_described;
}

static bool has_parameters(PgSession *session, const DerivedSql *sql)
{
    if (sql->parameter_count && !(session->statement && pg_learn_types(session)))
        return false;
    for (size_t i = 0; i < sql->parameter_count; i++)
        if (sql->parameters[i] < 1 ||
            (guint)sql->parameters[i] > MIN(session->parameters->len, session->statement->types->len))
            return false;
    return true;
}

enum TapProbeResult pg_probe(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width)
{
    PgSession *session = ((ProxyLink *)link)->session;
    if (session->link->is_early || !is_healthy(session))
        return TAP_PROBE_NOT_NOW;
    /* Outside a transaction block our Sync would commit what the pipeline has done so far. */
    bool is_in_block = session->status == 'T';
    if (!is_in_block && (session->status != 'I' || session->has_bound))
        return TAP_PROBE_NOT_NOW;
    pg_set_busy(session, true);
    if (!has_parameters(session, sql))
        return TAP_PROBE_NOT_NOW;
    session->result = TAP_PROBE_NOT_NOW;
    session->row = row;
    session->width = width;
    send_command(session, is_in_block ? "SAVEPOINT " NAME : "BEGIN");
    send_command(session, limits);
    send_statement(session, sql, PG_SECRET | PG_PROBE);
    send_sync(session);
    send_close(session);
    send_command(session, is_in_block ? "ROLLBACK TO " NAME : "ROLLBACK");
    if (is_in_block)
        send_command(session, "RELEASE " NAME);
    send_sync(session);
    bool is_settled = pg_settle(session);
    session->width = 0;
    return is_settled ? session->result : TAP_PROBE_NOT_NOW;
}
