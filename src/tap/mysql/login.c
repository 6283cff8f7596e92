/* The start of a connection. The proxy checks the client's login itself, and gives the server the copy's. */
#include "tap/mysql/session.h"

#include <mysqld_error.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#define NATIVE "mysql_native_password"
#define SHA2 "caching_sha2_password"

enum { MORE_DATA = 1, WANTS_KEY = 2, SHA2_KNOWN = 3, SHA2_UNKNOWN = 4 };
enum { FIXED_PART = 32, LARGEST_DIGEST = 32, COUNTED_PROOF = 1 << 21 };

/* Those that change how packets look, and that we do not read: compression by zlib and zstd, results without
 * columns, query attributes, several factors. MariaDB's own: progress reports, several commands in one,
 * cached columns and the results of each row of a bulk. */
static const uint32_t withheld = CLIENT_COMPRESS | 1U << 25 | 1U << 26 | 1U << 27 | 1U << 28;
static const uint8_t mariadb_offered = 1U << 2 | 1U << 3;

static bool refuse(MySession *session, unsigned code, const char *state, const char *message)
{
    proxy_note_refusal(session->link, message);
    g_autoptr(GString) packet = g_string_new(NULL);
    put_little(packet, MY_ERROR, 1);
    put_little(packet, code, 2);
    g_string_append_printf(packet, "#%s%s", state, message);
    my_tell_client(session, bytes_of(packet));
    return false;
}

static size_t hash(GChecksumType type, Bytes first, Bytes second, char *digest)
{
    g_autoptr(GChecksum) sum = g_checksum_new(type);
    g_checksum_update(sum, (const uint8_t *)first.at, (gssize)first.left);
    g_checksum_update(sum, (const uint8_t *)second.at, (gssize)second.left);
    gsize size = LARGEST_DIGEST;
    g_checksum_get_digest(sum, (uint8_t *)digest, &size);
    return size;
}

static Bytes prove(const MySession *session, bool by_sha2, const char *password, char *proof)
{
    GChecksumType type = by_sha2 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1;
    char once[LARGEST_DIGEST], twice[LARGEST_DIGEST];
    Bytes none = {.at = ""}, scramble = {session->scramble, sizeof session->scramble, false};
    size_t size = hash(type, (Bytes){password, strlen(password), false}, none, once);
    Bytes stored = {twice, hash(type, (Bytes){once, size, false}, none, twice), false};
    hash(type, by_sha2 ? stored : scramble, by_sha2 ? scramble : stored, proof);
    for (size_t i = 0; i < size; i++)
        proof[i] = (char)(proof[i] ^ once[i]);
    return (Bytes){proof, size, false};
}

/* Passes the server's greeting on. *has_tls tells whether the server itself offers TLS. */
static bool greet(MySession *session, bool *has_tls)
{
    if (!my_read_server(session))
        return false;
    uint8_t *start = (uint8_t *)session->packet->str;
    Bytes rest = bytes_of(session->packet);
    bytes_string(&rest);
    bytes_take(&rest, 4);
    Bytes first = bytes_take(&rest, 8);
    uint8_t *fields = start + (bytes_take(&rest, 19).at - session->packet->str);
    Bytes second = bytes_take(&rest, sizeof session->scramble - 8);
    bool is_greeting = !rest.is_short && *start != MY_ERROR;
    if (is_greeting) {
        memcpy(session->scramble, first.at, first.left);
        memcpy(session->scramble + first.left, second.at, second.left);
        bytes_string(&rest);
        session->uses_sha2 = g_str_equal(rest.at, SHA2);
        enum { LOW = 1, HIGH = 6, MARIADB = 15 };
        *has_tls = fields[LOW + 1] & CLIENT_SSL >> 8;
        fields[LOW] &= (uint8_t)~withheld;
        fields[LOW + 1] |= CLIENT_SSL >> 8;
        fields[HIGH + 1] &= (uint8_t) ~(withheld >> 24);
        fields[MARIADB] &= mariadb_offered;
        session->capabilities = fields[HIGH + 1] & 1 ? UINT32_MAX : ~MY_DEPRECATE_EOF;
    }
    my_tell_client(session, bytes_of(session->packet));
    return is_greeting;
}

static bool is_right(const MySession *session, Bytes given)
{
    ProxyPasswords passwords = proxy_passwords(session->link);
    for (const char **password = passwords.list; *password; password++) {
        char room[LARGEST_DIGEST];
        Bytes proof = prove(session, given.left == LARGEST_DIGEST, *password, room);
        if (given.left == proof.left && CRYPTO_memcmp(given.at, proof.at, proof.left) == 0)
            return true;
    }
    return false;
}

static bool check_client(MySession *session, const char *user, Bytes proof, const char *plugin)
{
    bool is_trusted = proxy_trusts(session->link, user);
    if (!is_trusted && *plugin && !g_str_equal(plugin, proof.left == LARGEST_DIGEST ? SHA2 : NATIVE)) {
        g_autoptr(GString) request = g_string_new(NULL);
        put_little(request, MY_END, 1);
        put_string(request, session->uses_sha2 ? SHA2 : NATIVE);
        g_string_append_c(g_string_append_len(request, session->scramble, sizeof session->scramble), 0);
        my_tell_client(session, bytes_of(request));
        if (!my_read_client(session))
            return false;
        proof = bytes_of(session->command);
    }
    if (!is_trusted && !is_right(session, proof)) {
        g_autofree char *message = g_strdup_printf(
            "Access denied for user '%s'@'localhost' (using password: %s)", user, proof.left ? "YES" : "NO");
        return refuse(session, ER_ACCESS_DENIED_ERROR, "28000", message);
    }
    if (proof.left == LARGEST_DIGEST)
        my_tell_client(session, (Bytes){(const char[]){MORE_DATA, SHA2_KNOWN}, 2, false});
    return true;
}

/* Without TLS, a server that has not cached the password wants it under its public key. */
static void send_sealed(MySession *session, Bytes key_text)
{
    g_autoptr(GString) text = g_string_new(NULL);
    put_string(text, session->link->proxy->copy->password);
    for (size_t i = 0; i < text->len; i++)
        text->str[i] = (char)(text->str[i] ^ session->scramble[i % sizeof session->scramble]);
    BIO *source = BIO_new_mem_buf(key_text.at, (int)key_text.left);
    EVP_PKEY *key = PEM_read_bio_PUBKEY(source, NULL, NULL, NULL);
    EVP_PKEY_CTX *context = key ? EVP_PKEY_CTX_new(key, NULL) : NULL;
    uint8_t sealed[OPENSSL_RSA_MAX_MODULUS_BITS / 8];
    size_t size = sizeof sealed;
    bool is_sealed = context && EVP_PKEY_encrypt_init(context) > 0 &&
                     EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_OAEP_PADDING) > 0 &&
                     EVP_PKEY_encrypt(context, sealed, &size, (uint8_t *)text->str, text->len) > 0;
    my_tell_server(session, (Bytes){(char *)sealed, is_sealed ? size : 0, false});
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(key);
    BIO_free(source);
}

static void answer_more(MySession *session, Bytes rest)
{
    const DbUrl *copy = session->link->proxy->copy;
    bool is_secure = session->link->server.tls || proxy_copy_socket(copy);
    if (rest.left > 1)
        send_sealed(session, rest);
    else if (*rest.at == SHA2_UNKNOWN && is_secure)
        my_tell_server(session, (Bytes){copy->password, strlen(copy->password) + 1, false});
    else if (*rest.at == SHA2_UNKNOWN)
        my_tell_server(session, (Bytes){&(char){WANTS_KEY}, 1, false});
}

/* The client gets only the server's verdict. */
static bool join_server(MySession *session)
{
    for (MyAnswer answer = {.is_secret = true}; my_take_packet(session, &answer);) {
        Bytes rest = bytes_of(session->packet);
        uint64_t kind = bytes_little(&rest, 1);
        if (kind == MORE_DATA) {
            answer_more(session, rest);
        } else if (kind == MY_END) {
            session->uses_sha2 = g_str_equal(bytes_string(&rest), SHA2);
            memcpy(session->scramble, rest.at, MIN(rest.left, sizeof session->scramble));
            char room[LARGEST_DIGEST];
            my_tell_server(session,
                           prove(session, session->uses_sha2, session->link->proxy->copy->password, room));
        } else if (answer.error) {
            proxy_note_refusal(session->link, answer.message);
            return false;
        } else {
            my_tell_client(session, bytes_of(session->packet));
            bytes_take(&rest, 2);
            session->status = (unsigned)bytes_little(&rest, 2);
            return true;
        }
    }
    return false;
}

static void put_login(MySession *session, GString *out, const char *database)
{
    ProxyLink *link = session->link;
    char room[LARGEST_DIGEST];
    put_string(out, link->proxy->copy->user);
    my_put_counted(out, prove(session, session->uses_sha2, link->proxy->copy->password, room));
    g_free(link->database);
    link->database = *database ? proxy_database(link, database) : NULL;
    put_string(out, link->database ? link->database : "");
}

static bool read_response(MySession *session)
{
    return my_read_client(session) &&
           (session->command->len != FIXED_PART ||
            (channel_start_tls(&session->link->client, true) && my_read_client(session)));
}

bool my_log_in(MySession *session)
{
    bool is_remote = false, has_tls = false;
    if (!proxy_connect(session->link, &is_remote))
        return refuse(session, ER_UNKNOWN_ERROR, "HY000", "dbassay cannot reach the private copy's server");
    if (!greet(session, &has_tls) || !read_response(session))
        return false;
    g_autoptr(GString) response = g_string_new_len(session->command->str, (gssize)session->command->len);
    Bytes rest = bytes_of(response);
    uint32_t wanted = (uint32_t)bytes_little(&rest, 4);
    Bytes fixed = bytes_take(&rest, FIXED_PART - 4);
    const char *user = bytes_string(&rest);
    Bytes proof = bytes_take(&rest, wanted & COUNTED_PROOF ? my_take_number(&rest) : bytes_little(&rest, 1));
    if (rest.is_short || !(wanted & CLIENT_PROTOCOL_41))
        return refuse(session, ER_HANDSHAKE_ERROR, "08S01", "Bad handshake");
    const char *database = wanted & CLIENT_CONNECT_WITH_DB ? bytes_string(&rest) : "";
    if (!check_client(session, user, proof, wanted & CLIENT_PLUGIN_AUTH ? bytes_string(&rest) : ""))
        return false;

    bool uses_tls = is_remote && has_tls;
    session->capabilities &= wanted & ~(withheld | CLIENT_SSL | CLIENT_CONNECT_ATTRS);
    session->capabilities |= CLIENT_CONNECT_WITH_DB | CLIENT_PLUGIN_AUTH | (uses_tls ? CLIENT_SSL : 0);
    g_autoptr(GString) ours = g_string_new(NULL);
    put_little(ours, session->capabilities, 4);
    put_bytes(ours, fixed);
    ours->str[FIXED_PART - 4] = (char)(ours->str[FIXED_PART - 4] & mariadb_offered);
    if (uses_tls) {
        my_tell_server(session, bytes_of(ours));
        if (!channel_start_tls(&session->link->server, false))
            return false;
    }
    put_login(session, ours, database);
    put_string(ours, session->uses_sha2 ? SHA2 : NATIVE);
    my_tell_server(session, bytes_of(ours));
    return join_server(session);
}

/* The client has been let in already, and stays the copy's user. */
bool my_change_user(MySession *session, Bytes rest)
{
    bytes_string(&rest);
    bytes_take(&rest, bytes_little(&rest, 1));
    g_autoptr(GString) ours = g_string_new(NULL);
    put_login(session, ours, bytes_string(&rest));
    put_little(ours, bytes_little(&rest, 2), 2);
    put_string(ours, session->uses_sha2 ? SHA2 : NATIVE);
    my_send_command(session, COM_CHANGE_USER, bytes_of(ours));
    return join_server(session) || !session->link->server.is_closed;
}
