/* What the proxy does with each of a client's commands. */
#include "tap/mysql/session.h"

#include <mysqld_error.h>

static void drop_long_data(MyPrepared *prepared)
{
    for (uint32_t i = 0; i < prepared->count; i++)
        if (prepared->parameters[i].long_data)
            g_string_free(g_steal_pointer(&prepared->parameters[i].long_data), TRUE);
}

static void prepared_free(void *data)
{
    MyPrepared *prepared = data;
    drop_long_data(prepared);
    g_free(prepared->parameters);
    g_free(prepared->text);
    g_free(prepared->mutant);
    g_free(prepared);
}

static void judge_mutant(MySession *session, const MyAnswer *answer)
{
    static const unsigned will_not_compile[] = {ER_PARSE_ERROR,
                                                ER_BAD_FIELD_ERROR,
                                                ER_NON_UNIQ_ERROR,
                                                ER_WRONG_FIELD_WITH_GROUP,
                                                ER_WRONG_GROUP_FIELD,
                                                ER_INVALID_GROUP_FUNC_USE,
                                                ER_OPERAND_COLUMNS,
                                                ER_MIX_OF_GROUP_FUNC_AND_FIELDS,
                                                ER_CANT_AGGREGATE_2COLLATIONS,
                                                ER_NOT_SUPPORTED_YET,
                                                ER_WRONG_USAGE,
                                                ER_SP_DOES_NOT_EXIST};
    for (size_t i = 0; i < G_N_ELEMENTS(will_not_compile); i++)
        if (answer->error == will_not_compile[i])
            tap_link_invalid(&session->link->base, answer->message);
}

static Bytes text_or(const char *text, Bytes otherwise)
{
    return text ? (Bytes){text, strlen(text), false} : otherwise;
}

/* A string may hold NUL, which the core's texts cannot; \0 means the same. */
static char *text_of(Bytes rest)
{
    GString *text = g_string_sized_new(rest.left);
    for (const char *end; (end = memchr(rest.at, 0, rest.left)); bytes_take(&rest, 1)) {
        put_bytes(text, bytes_take(&rest, (size_t)(end - rest.at)));
        g_string_append(text, "\\0");
    }
    put_bytes(text, rest);
    return g_string_free(text, FALSE);
}

static bool take_query(MySession *session, Bytes rest)
{
    g_autofree char *text = text_of(rest), *mutant = proxy_observe_script(session->link, text);
    g_autofree char *renamed = proxy_rename(session->link, mutant ? mutant : text);
    my_send_command(session, COM_QUERY, text_or(renamed ? renamed : mutant, rest));
    MyAnswer answer = {0};
    bool is_answered = my_take_results(session, &answer);
    if (mutant)
        judge_mutant(session, &answer);
    my_note_statement(session, text);
    return is_answered;
}

static bool take_prepare(MySession *session, Bytes rest)
{
    g_autofree char *text = text_of(rest), *renamed = proxy_rename(session->link, text);
    MyAnswer answer = {0};
    uint32_t count = 0,
             id = session->last_prepared = my_prepare(session, text_or(renamed, rest), &answer, &count);
    if (!id)
        return answer.error;
    MyPrepared *prepared = g_new(MyPrepared, 1);
    *prepared = (MyPrepared){id, count, g_steal_pointer(&text), g_new0(MyParameter, count), .running_id = id};
    g_hash_table_insert(session->prepared, GUINT_TO_POINTER(id), prepared);
    return true;
}

/* Types are sent only when they change. */
static bool read_parameters(MyPrepared *prepared, Bytes rest)
{
    Bytes nulls = bytes_take(&rest, (prepared->count + 7) / 8);
    bool has_types = prepared->count && bytes_little(&rest, 1);
    for (uint32_t i = 0; has_types && i < prepared->count; i++)
        prepared->parameters[i].type = (uint16_t)bytes_little(&rest, 2);
    for (uint32_t i = 0; i < prepared->count && !rest.is_short; i++) {
        MyParameter *parameter = &prepared->parameters[i];
        parameter->is_null = !parameter->long_data && (uint8_t)nulls.at[i / 8] >> i % 8 & 1;
        parameter->bytes = parameter->long_data ? bytes_of(parameter->long_data)
                           : parameter->is_null ? bytes_take(&rest, 0)
                                                : my_take_value(&rest, (uint8_t)parameter->type);
    }
    return !rest.is_short;
}

static char *observe_execution(MySession *session, const MyPrepared *prepared)
{
    g_auto(Arena) arena = {0};
    size_t count = session->statement ? prepared->count : 0;
    SqlValue *values = arena_new(&arena, SqlValue, count);
    for (size_t i = 0; i < count; i++)
        values[i] = my_parameter_value(&prepared->parameters[i], &arena);
    return proxy_observe(session->link, prepared->text, values, count);
}

/* The client's statement stays as it is, since it may outlive the mutant. Gives the mutant's id, or 0 after
 * an error that the client has been told. */
static uint32_t prepare_mutant(MySession *session, MyPrepared *prepared, const char *mutant)
{
    if (prepared->mutant_id && g_str_equal(prepared->mutant, mutant))
        return prepared->mutant_id;
    if (prepared->mutant_id)
        my_send_about(session, COM_STMT_CLOSE, prepared->mutant_id);
    g_free(prepared->mutant);
    prepared->mutant = g_strdup(mutant);
    g_autofree char *renamed = proxy_rename(session->link, mutant);
    const char *text = renamed ? renamed : mutant;
    MyAnswer answer = {.is_secret = true};
    prepared->mutant_id = my_prepare(session, (Bytes){text, strlen(text), false}, &answer, &(uint32_t){0});
    if (answer.error)
        tap_link_invalid(&session->link->base, answer.message);
    return prepared->mutant_id;
}

/* The client's command, for the statement `id`. */
static void pass_on_for(MySession *session, uint32_t id)
{
    uint32_t bytes = GUINT32_TO_LE(id);
    if (session->command->len > sizeof bytes)
        memcpy(session->command->str + 1, &bytes, sizeof bytes);
    session->server_sequence = 0;
    my_tell_server(session, bytes_of(session->command));
}

/* MariaDB's bulk execution has many rows of parameters, which are not read. */
static bool take_execute(MySession *session, MyPrepared *prepared, bool is_bulk, Bytes rest)
{
    uint8_t flags = (uint8_t)bytes_little(&rest, 1);
    bytes_take(&rest, 4);
    session->statement = !is_bulk && read_parameters(prepared, rest) ? prepared : NULL;
    g_autofree char *mutant = observe_execution(session, prepared);
    uint32_t id = mutant ? prepare_mutant(session, prepared, mutant) : prepared->id;
    /* The server may lack the types, and the long data. */
    bool is_rebuilt = prepared->mutant;
    for (uint32_t i = 0; i < prepared->count; i++)
        is_rebuilt |= prepared->parameters[i].long_data != NULL;
    if (id && is_rebuilt && session->statement)
        my_send_execute(session, id, flags, NULL, prepared->count);
    else if (id)
        pass_on_for(session, id);
    session->statement = NULL;
    drop_long_data(prepared);
    if (!id)
        return true;
    prepared->running_id = id;
    bool is_answered = my_take_results(session, &(MyAnswer){.is_binary = true});
    my_note_statement(session, prepared->text);
    return is_answered;
}

static void take_long_data(MyPrepared *prepared, Bytes rest)
{
    uint64_t index = bytes_little(&rest, 2);
    if (index >= prepared->count)
        return;
    MyParameter *parameter = &prepared->parameters[index];
    if (!parameter->long_data)
        parameter->long_data = g_string_new(NULL);
    put_bytes(parameter->long_data, rest);
}

/* To MariaDB the highest id means the statement that was prepared last, which may be a probe by now. */
static bool take_about_statement(MySession *session, uint8_t command, Bytes rest)
{
    uint32_t id = (uint32_t)bytes_little(&rest, 4);
    id = id == UINT32_MAX ? session->last_prepared : id;
    MyPrepared *prepared = g_hash_table_lookup(session->prepared, GUINT_TO_POINTER(id));
    if (prepared && (command == COM_STMT_EXECUTE || command == COM_STMT_BULK_EXECUTE))
        return take_execute(session, prepared, command != COM_STMT_EXECUTE, rest);
    if (command == COM_STMT_SEND_LONG_DATA) {
        if (prepared)
            take_long_data(prepared, rest);
        return true;
    }
    if (command == COM_STMT_CLOSE) {
        if (prepared && prepared->mutant_id)
            my_send_about(session, command, prepared->mutant_id);
        g_hash_table_remove(session->prepared, GUINT_TO_POINTER(id));
        pass_on_for(session, id);
        return true;
    }
    if (prepared && command == COM_STMT_RESET)
        drop_long_data(prepared);
    pass_on_for(session, prepared ? prepared->running_id : id);
    return (command == COM_STMT_FETCH ? my_take_rows : my_take_results)(session, &(MyAnswer){0});
}

static bool take_database(MySession *session, Bytes rest)
{
    g_autofree char *name = proxy_database(session->link, rest.at);
    my_send_command(session, COM_INIT_DB, text_or(name, rest));
    MyAnswer answer = {0};
    bool is_answered = my_take_results(session, &answer);
    if (!answer.error) {
        g_free(session->link->database);
        session->link->database = g_steal_pointer(&name);
        g_clear_pointer(&session->writers, g_strfreev);
    }
    return is_answered;
}

static bool take_command(MySession *session)
{
    Bytes rest = bytes_of(session->command);
    uint8_t command = (uint8_t)bytes_little(&rest, 1);
    if (command == COM_CHANGE_USER || command == COM_RESET_CONNECTION) {
        g_hash_table_remove_all(session->prepared);
        g_clear_pointer(&session->writers, g_strfreev);
        session->has_snapshot = session->has_next_options = false;
    }
    switch (command) {
    case COM_QUERY:
        return take_query(session, rest);
    case COM_STMT_PREPARE:
        return take_prepare(session, rest);
    case COM_STMT_EXECUTE:
    case COM_STMT_BULK_EXECUTE:
    case COM_STMT_SEND_LONG_DATA:
    case COM_STMT_CLOSE:
    case COM_STMT_RESET:
    case COM_STMT_FETCH:
        return take_about_statement(session, command, rest);
    case COM_INIT_DB:
        return take_database(session, rest);
    case COM_CHANGE_USER:
        return my_change_user(session, rest);
    case COM_FIELD_LIST:
    case COM_BINLOG_DUMP:
        my_send_command(session, command, rest);
        return my_take_rows(session, &(MyAnswer){0});
    case COM_STATISTICS:
    case COM_SET_OPTION:
        my_send_command(session, command, rest);
        return my_take_packet(session, &(MyAnswer){0});
    default:
        my_send_command(session, command, rest);
        return command != COM_QUIT && my_take_results(session, &(MyAnswer){0});
    }
}

/* Unasked, the server speaks only to say why it hangs up. */
static bool await_command(MySession *session)
{
    Channel *client = &session->link->client, *server = &session->link->server;
    while (!channel_unread(client).left && !client->is_closed && !server->is_closed) {
        channel_wait(client, server);
        put_bytes(client->out, channel_unread(server));
        server->taken = server->in->len;
    }
    return channel_unread(client).left && my_read_client(session);
}

void my_relay(MySession *session)
{
    session->link->session = session;
    session->link->base.probe = my_probe;
    session->prepared = g_hash_table_new_full(NULL, NULL, NULL, prepared_free);
    while (await_command(session) && take_command(session))
        continue;
    g_clear_pointer(&session->prepared, g_hash_table_unref);
    g_clear_pointer(&session->writers, g_strfreev);
    session->link->session = NULL;
}
