/* MySQL's packets and values, and where an answer ends. */
#include "tap/mysql/session.h"

enum { HEADER_SIZE = 4, FULL_PACKET = 0xFFFFFF, LARGEST_PACKET = 1 << 30, LARGEST_LOGIN = 1 << 17 };
enum { NULL_MARK = 0xFB, TWO_BYTES = 0xFC, THREE_BYTES = 0xFD, EIGHT_BYTES = 0xFE, UNSIGNED_TYPE = 0x8000 };

uint64_t my_take_number(Bytes *bytes)
{
    uint64_t first = bytes_little(bytes, 1);
    if (first < TWO_BYTES)
        return first == NULL_MARK ? 0 : first;
    return bytes_little(bytes, first == TWO_BYTES ? 2 : first == THREE_BYTES ? 3 : 8);
}

void my_put_counted(GString *out, Bytes bytes)
{
    if (bytes.left >= NULL_MARK)
        put_little(out, EIGHT_BYTES, 1);
    put_little(out, bytes.left, bytes.left >= NULL_MARK ? 8 : 1);
    put_bytes(out, bytes);
}

/* 0 for a type whose values come after their length. */
static size_t fixed_size(uint8_t type)
{
    static const uint8_t sizes[] = {
        [MYSQL_TYPE_TINY] = 1,  [MYSQL_TYPE_SHORT] = 2, [MYSQL_TYPE_YEAR] = 2,     [MYSQL_TYPE_LONG] = 4,
        [MYSQL_TYPE_INT24] = 4, [MYSQL_TYPE_FLOAT] = 4, [MYSQL_TYPE_LONGLONG] = 8, [MYSQL_TYPE_DOUBLE] = 8};
    return type < sizeof sizes ? sizes[type] : 0;
}

Bytes my_take_value(Bytes *bytes, uint8_t type)
{
    return bytes_take(bytes,
                      fixed_size(type) || type == MYSQL_TYPE_NULL ? fixed_size(type) : my_take_number(bytes));
}

void my_put_value(GString *out, Bytes value, uint8_t type)
{
    (fixed_size(type) || type == MYSQL_TYPE_NULL ? put_bytes : my_put_counted)(out, value);
}

/* Fields that are left off the end are 0. */
static SqlValue time_value(Bytes bytes, uint8_t type, Arena *arena)
{
    GString *text = g_string_new(NULL);
    unsigned hours = 0;
    if (type == MYSQL_TYPE_TIME) {
        g_string_append(text, bytes_little(&bytes, 1) ? "-" : "");
        hours = 24 * (unsigned)bytes_little(&bytes, 4);
    } else {
        g_string_append_printf(text, "%04u", (unsigned)bytes_little(&bytes, 2));
        for (int i = 0; i < 2; i++)
            g_string_append_printf(text, "-%02u", (unsigned)bytes_little(&bytes, 1));
    }
    if (type != MYSQL_TYPE_DATE) {
        g_string_append_printf(text, type == MYSQL_TYPE_TIME ? "%02u" : " %02u",
                               hours + (unsigned)bytes_little(&bytes, 1));
        for (int i = 0; i < 2; i++)
            g_string_append_printf(text, ":%02u", (unsigned)bytes_little(&bytes, 1));
    }
    if (bytes.left)
        g_string_append_printf(text, ".%06u", (unsigned)bytes_little(&bytes, 4));
    return sql_text(arena_own(arena, g_string_free(text, FALSE), g_free));
}

SqlValue my_parameter_value(const MyParameter *parameter, Arena *arena)
{
    uint8_t type = (uint8_t)parameter->type;
    Bytes bytes = parameter->bytes;
    size_t size = fixed_size(type);
    if (parameter->is_null || type == MYSQL_TYPE_NULL)
        return sql_null();
    if (type == MYSQL_TYPE_DATE || type == MYSQL_TYPE_TIME || type == MYSQL_TYPE_DATETIME ||
        type == MYSQL_TYPE_TIMESTAMP)
        return time_value(bytes, type, arena);
    if (!size)
        return sql_bytes(g_utf8_validate_len(bytes.at, bytes.left, NULL) ? SQL_TEXT : SQL_BLOB, bytes.at,
                         bytes.left);
    uint64_t bits = bytes_little(&bytes, size);
    if (type == MYSQL_TYPE_FLOAT || type == MYSQL_TYPE_DOUBLE)
        return sql_real(bits_as_real(bits, size));
    if (!(parameter->type & UNSIGNED_TYPE))
        return sql_int(bits_as_signed(bits, size));
    return bits <= INT64_MAX ? sql_int((int64_t)bits)
                             : sql_text(arena_printf(arena, "%" G_GUINT64_FORMAT, bits));
}

/* Until the login is through, what follows a packet may be the start of TLS. */
static bool read_packet(const MySession *session, Channel *channel, uint8_t *sequence, GString *packet)
{
    bool (*need)(Channel *, size_t) = session->prepared ? channel_need : channel_need_only;
    g_string_truncate(packet, 0);
    for (size_t size = FULL_PACKET; size == FULL_PACKET; channel->taken += HEADER_SIZE + size) {
        Bytes unread = need(channel, HEADER_SIZE) ? channel_unread(channel) : (Bytes){.at = ""};
        size = bytes_little(&unread, 3);
        *sequence = (uint8_t)(bytes_little(&unread, 1) + 1);
        if (unread.is_short || packet->len + size > (session->prepared ? LARGEST_PACKET : LARGEST_LOGIN) ||
            !need(channel, HEADER_SIZE + size)) {
            channel->is_closed = true;
            return false;
        }
        put_bytes(packet, (Bytes){channel_unread(channel).at + HEADER_SIZE, size, false});
    }
    return true;
}

bool my_read_client(MySession *session)
{
    return read_packet(session, &session->link->client, &session->client_sequence, session->command);
}

bool my_read_server(MySession *session)
{
    ProxyLink *link = session->link;
    if (!channel_unread(&link->server).left || link->client.out->len > FULL_PACKET)
        channel_flush(&link->client);
    return read_packet(session, &link->server, &session->server_sequence, session->packet);
}

static void write_packet(Channel *channel, uint8_t *sequence, Bytes packet)
{
    for (size_t size = FULL_PACKET; size == FULL_PACKET;) {
        size = MIN(packet.left, FULL_PACKET);
        put_little(channel->out, size, 3);
        put_little(channel->out, (*sequence)++, 1);
        put_bytes(channel->out, bytes_take(&packet, size));
    }
}

void my_tell_client(MySession *session, Bytes packet)
{
    write_packet(&session->link->client, &session->client_sequence, packet);
}

void my_tell_server(MySession *session, Bytes packet)
{
    write_packet(&session->link->server, &session->server_sequence, packet);
}

void my_send_command(MySession *session, uint8_t command, Bytes rest)
{
    g_autoptr(GString) packet = g_string_sized_new(rest.left + 1);
    put_bytes(g_string_append_c(packet, (char)command), rest);
    session->server_sequence = 0;
    my_tell_server(session, bytes_of(packet));
}

static uint8_t first_byte(const MySession *session)
{
    return (uint8_t)*session->packet->str;
}

static void pass_packet(MySession *session, MyAnswer *answer)
{
    Bytes rest = bytes_of(session->packet);
    bool is_error = bytes_little(&rest, 1) == MY_ERROR;
    if (is_error) {
        answer->error = (unsigned)bytes_little(&rest, 2);
        answer->error += !answer->error;
        bytes_take(&rest, strlen("#HY000"));
        g_strlcpy(answer->message, rest.is_short ? "" : rest.at, sizeof answer->message);
    }
    if (!answer->is_secret || (is_error && !answer->hides_error))
        my_tell_client(session, bytes_of(session->packet));
}

bool my_take_packet(MySession *session, MyAnswer *answer)
{
    if (!my_read_server(session))
        return false;
    pass_packet(session, answer);
    return true;
}

static bool is_end(const MySession *session)
{
    return first_byte(session) == MY_END && session->packet->len < FULL_PACKET;
}

static void take_status(MySession *session)
{
    Bytes rest = bytes_of(session->packet);
    if (bytes_little(&rest, 1) == MY_END && !(session->capabilities & MY_DEPRECATE_EOF)) {
        bytes_take(&rest, 2);
    } else {
        my_take_number(&rest);
        my_take_number(&rest);
    }
    session->status = (unsigned)bytes_little(&rest, 2);
}

/* `types` are those of a binary row, or NULL. */
static void take_row(Bytes rest, const GString *types, MyAnswer *answer)
{
    enum { SPARE_BITS = 2 };
    Bytes nulls = bytes_take(&rest, types ? 1 + (types->len + SPARE_BITS + 7) / 8 : 0);
    for (size_t i = 0; i < MIN(answer->width, types ? types->len : SIZE_MAX) && !rest.is_short; i++) {
        if (types && (uint8_t)nulls.at[1 + (i + SPARE_BITS) / 8] >> (i + SPARE_BITS) % 8 & 1)
            continue;
        uint8_t type = types ? (uint8_t)types->str[i] : MYSQL_TYPE_STRING;
        Bytes value = my_take_value(&rest, type);
        if (answer->first_value && !i)
            put_bytes(answer->first_value, value);
        answer->row[i] =
            fixed_size(type) ? bytes_little(&value, value.left) != 0 : bytes_count_as_true(value);
    }
}

static bool take_rows(MySession *session, MyAnswer *answer, const GString *types)
{
    while (my_take_packet(session, answer)) {
        if (is_end(session))
            take_status(session);
        if (answer->error || is_end(session))
            return true;
        if (answer->row && !answer->has_row)
            take_row(bytes_of(session->packet), types, answer);
        answer->has_row = true;
    }
    return false;
}

bool my_take_rows(MySession *session, MyAnswer *answer)
{
    return take_rows(session, answer, NULL);
}

/* SHOW TABLES names its column after the database, and suites read it by that name. */
static void restore_column_name(MySession *session)
{
    enum { TEXTS_BEFORE_NAME = 4 };
    Bytes rest = bytes_of(session->packet);
    for (int i = 0; i < TEXTS_BEFORE_NAME; i++)
        bytes_take(&rest, my_take_number(&rest));
    size_t start = session->packet->len - rest.left;
    Bytes name = bytes_take(&rest, my_take_number(&rest));
    if (rest.is_short || !session->link->has_renamed || !g_str_has_prefix(name.at, "Tables_in_"))
        return;
    g_autoptr(GString) restored = g_string_new_len(name.at, (gssize)name.left);
    proxy_restore_database(session->link, restored);
    g_autoptr(GString) packet = g_string_new_len(session->packet->str, (gssize)start);
    my_put_counted(packet, bytes_of(restored));
    put_bytes(packet, rest);
    put_bytes(g_string_truncate(session->packet, 0), bytes_of(packet));
}

/* A column's type stands at a fixed distance from the end of its definition. */
static bool take_columns(MySession *session, MyAnswer *answer, uint64_t count, GString *types)
{
    enum { TYPE_FROM_END = 6 };
    const GString *packet = session->packet;
    for (uint64_t i = 0; i < count && !answer->error; i++) {
        if (!my_read_server(session))
            return false;
        if (i == 0 && first_byte(session) != MY_ERROR)
            restore_column_name(session);
        pass_packet(session, answer);
        if (types)
            g_string_append_c(types, packet->str[packet->len - MIN(packet->len, TYPE_FROM_END)]);
    }
    return !count || answer->error || (session->capabilities & MY_DEPRECATE_EOF) ||
           my_take_packet(session, answer);
}

static bool take_result_set(MySession *session, MyAnswer *answer)
{
    Bytes rest = bytes_of(session->packet);
    g_autoptr(GString) types = answer->row && answer->is_binary ? g_string_new(NULL) : NULL;
    if (!take_columns(session, answer, my_take_number(&rest), types))
        return false;
    if (is_end(session))
        take_status(session);
    bool is_cursor = answer->is_binary && is_end(session) && (session->status & SERVER_STATUS_CURSOR_EXISTS);
    return answer->error || is_cursor || take_rows(session, answer, types);
}

static bool pass_file(MySession *session)
{
    do {
        if (!my_read_client(session))
            return false;
        my_tell_server(session, bytes_of(session->command));
        channel_flush(&session->link->server);
    } while (session->command->len);
    return true;
}

bool my_take_results(MySession *session, MyAnswer *answer)
{
    while (my_take_packet(session, answer)) {
        uint8_t kind = first_byte(session);
        if (kind == MY_OK || is_end(session))
            take_status(session);
        else if (kind == MY_INFILE ? answer->is_secret || !pass_file(session)
                                   : !answer->error && !take_result_set(session, answer))
            return false;
        if (answer->error || (kind != MY_INFILE && !(session->status & SERVER_MORE_RESULTS_EXIST)))
            return true;
    }
    return false;
}

uint32_t my_prepare(MySession *session, Bytes text, MyAnswer *answer, uint32_t *count)
{
    my_send_command(session, COM_STMT_PREPARE, text);
    if (!my_take_packet(session, answer) || answer->error)
        return 0;
    Bytes rest = bytes_of(session->packet);
    bytes_take(&rest, 1);
    uint32_t id = (uint32_t)bytes_little(&rest, 4);
    uint64_t columns = bytes_little(&rest, 2);
    *count = (uint32_t)bytes_little(&rest, 2);
    return take_columns(session, answer, *count, NULL) && take_columns(session, answer, columns, NULL) ? id
                                                                                                       : 0;
}

void my_send_about(MySession *session, uint8_t command, uint32_t id)
{
    uint32_t bytes = GUINT32_TO_LE(id);
    my_send_command(session, command, (Bytes){(const char *)&bytes, sizeof bytes, false});
}

void my_send_execute(MySession *session, uint32_t id, uint8_t flags, const int *numbers, size_t count)
{
    g_autoptr(GString) out = g_string_new(NULL), values = g_string_new(NULL);
    put_little(out, id, 4);
    put_little(out, flags, 1);
    put_little(out, 1, 4);
    size_t nulls = out->len;
    for (size_t i = 0; i < count; i += 8)
        put_little(out, 0, 1);
    if (count)
        put_little(out, 1, 1); /* types follow */
    for (size_t i = 0; i < count; i++) {
        const MyParameter *parameter = &session->statement->parameters[numbers ? (size_t)numbers[i] - 1 : i];
        put_little(out, parameter->type, 2);
        if (parameter->is_null)
            ((uint8_t *)out->str)[nulls + i / 8] |= (uint8_t)(1U << i % 8);
        else
            my_put_value(values, parameter->bytes, (uint8_t)parameter->type);
    }
    put_bytes(out, bytes_of(values));
    my_send_command(session, COM_STMT_EXECUTE, bytes_of(out));
}
