/* The start of a connection. The proxy checks the client's login itself, and gives the server the copy's. */
#include "base/random.h"
#include "tap/postgres/session.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

enum { CANCEL_REQUEST = 80877102, TLS_REQUEST = 80877103, GSS_REQUEST = 80877104, PROTOCOL = 3 };
enum {
    AUTH_OK = 0,
    AUTH_CLEAR = 3,
    AUTH_MD5 = 5,
    AUTH_SASL = 10,
    AUTH_SASL_CONTINUE = 11,
    AUTH_SASL_FINAL = 12
};
enum { LARGEST_START = 10000, SALT_SIZE = 4, HEAD_START_MILLISECONDS = 20 };

static bool refuse(ProxyLink *link, const char *state, const char *message)
{
    proxy_note_refusal(link, message);
    GString *out = link->client.out;
    size_t start = pg_message_start(out, 'E');
    g_string_append_printf(out, "SFATAL%cVFATAL%cC%s%cM%s%c%c", 0, 0, state, 0, message, 0, 0);
    pg_message_end(out, start);
    return false;
}

/* Gives the first message that is no request for encryption, without its length. */
static bool read_start(Channel *client, GString *start)
{
    for (;;) {
        Bytes unread = channel_need_only(client, 4) ? channel_unread(client) : (Bytes){.at = ""};
        uint64_t size = bytes_big(&unread, 4);
        if (size < 8 || size > LARGEST_START || !channel_need_only(client, size))
            return false;
        unread = channel_unread(client);
        client->taken += size;
        put_bytes(g_string_truncate(start, 0), (Bytes){unread.at + 4, size - 4, false});
        Bytes body = bytes_of(start);
        uint64_t code = bytes_big(&body, 4);
        if (code != TLS_REQUEST && code != GSS_REQUEST)
            return true;
        g_string_append_c(client->out, code == TLS_REQUEST ? 'S' : 'N');
        if (code == TLS_REQUEST && !channel_start_tls(client, true))
            return false;
    }
}

static bool reach_server(ProxyLink *link)
{
    bool is_remote;
    Channel *server = &link->server;
    if (!proxy_connect(link, &is_remote))
        return false;
    if (!is_remote)
        return true;
    put_big(server->out, 8, 4);
    put_big(server->out, TLS_REQUEST, 4);
    if (!channel_need_only(server, 1))
        return false;
    return server->in->str[server->taken++] != 'S' || channel_start_tls(server, false);
}

void pg_set_busy(PgSession *session, bool is_busy)
{
    if (session->is_busy == is_busy)
        return;
    Proxy *proxy = session->link->proxy;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&proxy->lock);
    session->link->is_busy = session->is_busy = is_busy;
    g_cond_broadcast(&proxy->changed);
}

static bool is_busy(const Proxy *proxy, uint64_t key)
{
    FOR_EACH(const ProxyLink, link, proxy->links)
        if (link->key == key && link->is_busy)
            return true;
    return false;
}

/* It would hit the probe, or nothing, and the application's statement would then run in full. */
static void pass_cancel(ProxyLink *link, const GString *request)
{
    Proxy *proxy = link->proxy;
    Bytes body = bytes_of(request);
    bytes_take(&body, 4);
    uint64_t key = bytes_big(&body, sizeof key);
    bool has_waited = false;
    g_mutex_lock(&proxy->lock);
    for (; is_busy(proxy, key); has_waited = true)
        g_cond_wait(&proxy->changed, &proxy->lock);
    g_mutex_unlock(&proxy->lock);
    if (has_waited)
        g_usleep(HEAD_START_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
    if (!reach_server(link))
        return;
    pg_message_put(link->server.out, 0, bytes_of(request));
    channel_need(&link->server, 1); /* clients take the end of the connection for a receipt */
}

static char *md5_answer(const char *user, const char *password, Bytes salt)
{
    g_autofree char *login = g_strconcat(password, user, NULL);
    g_autofree char *secret = g_compute_checksum_for_string(G_CHECKSUM_MD5, login, -1);
    g_autoptr(GString) salted = g_string_new(secret);
    put_bytes(salted, salt);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, salted->str, (gssize)salted->len);
    return g_strconcat("md5", digest, NULL);
}

static bool check_client(ProxyLink *link, const char *user)
{
    if (proxy_trusts(link, user))
        return true;
    g_autofree char *secret = random_secret();
    g_autoptr(GString) challenge = g_string_new(NULL);
    put_big(challenge, AUTH_MD5, 4);
    put_big(challenge, g_ascii_strtoull(secret + strlen(secret) / 2, NULL, 16), SALT_SIZE);
    pg_message_put(link->client.out, 'R', bytes_of(challenge));
    char kind;
    Bytes body;
    if (!pg_message_await(&link->client, &kind, &body))
        return false;
    const char *answer = bytes_string(&body);
    ProxyPasswords passwords = proxy_passwords(link);
    for (const char **password = passwords.list; *password; password++) {
        g_autofree char *right = md5_answer(user, *password, (Bytes){challenge->str + 4, SALT_SIZE, false});
        if (g_str_equal(answer, right))
            return true;
    }
    g_autofree char *message = g_strdup_printf("password authentication failed for user \"%s\"", user);
    return refuse(link, "28P01", message);
}

/* RFC 5802. `first` is our first message, and `challenge` the server's "r=NONCE,s=SALT,i=COUNT". */
static void put_scram_proof(GString *out, const char *password, const char *first, Bytes challenge)
{
    g_autofree char *text = g_strndup(challenge.at, challenge.left);
    g_auto(GStrv) fields = g_strsplit(text, ",", -1);
    if (g_strv_length(fields) < 3 || !g_str_has_prefix(fields[1], "s=") || !g_str_has_prefix(fields[2], "i="))
        return;
    gsize salt_size;
    g_autofree uint8_t *salt = g_base64_decode(fields[1] + 2, &salt_size);
    uint8_t salted[SHA256_DIGEST_LENGTH], key[sizeof salted], stored[sizeof salted], proof[sizeof salted];
    if (!PKCS5_PBKDF2_HMAC(password, -1, salt, (int)salt_size, (int)g_ascii_strtoll(fields[2] + 2, NULL, 10),
                           EVP_sha256(), sizeof salted, salted))
        return;
    HMAC(EVP_sha256(), salted, sizeof salted, (const uint8_t *)"Client Key", strlen("Client Key"), key, NULL);
    SHA256(key, sizeof key, stored);
    g_autofree char *all = g_strdup_printf("%s,%s,c=biws,%s", first, text, fields[0]);
    HMAC(EVP_sha256(), stored, sizeof stored, (const uint8_t *)all, strlen(all), proof, NULL);
    for (size_t i = 0; i < sizeof proof; i++)
        proof[i] ^= key[i];
    g_autofree char *encoded = g_base64_encode(proof, sizeof proof);
    g_string_append_printf(out, "c=biws,%s,p=%s", fields[0], encoded);
}

static bool answer_server(ProxyLink *link, uint64_t method, Bytes challenge, const char *scram_first)
{
    const DbUrl *copy = link->proxy->copy;
    g_autoptr(GString) answer = g_string_new(NULL);
    if (method == AUTH_CLEAR) {
        put_string(answer, copy->password);
    } else if (method == AUTH_MD5) {
        g_autofree char *digest = md5_answer(copy->user, copy->password, challenge);
        put_string(answer, digest);
    } else if (method == AUTH_SASL) {
        put_string(answer, "SCRAM-SHA-256");
        put_big(answer, strlen("n,,") + strlen(scram_first), 4);
        g_string_append_printf(answer, "n,,%s", scram_first);
    } else if (method == AUTH_SASL_CONTINUE) {
        put_scram_proof(answer, copy->password, scram_first, challenge);
    } else {
        return method == AUTH_SASL_FINAL ||
               refuse(link, "28000", "the scratch server wants a login other than by password");
    }
    pg_message_put(link->server.out, 'p', bytes_of(answer));
    return true;
}

/* The client gets all that the server says but its challenges. */
static bool join_server(ProxyLink *link)
{
    g_autofree char *nonce = random_secret(), *scram_first = g_strconcat("n=,r=", nonce, NULL);
    char kind;
    for (Bytes body; pg_message_await(&link->server, &kind, &body);) {
        Bytes rest = body;
        uint64_t method = kind == 'R' ? bytes_big(&rest, 4) : AUTH_OK;
        if (method == AUTH_OK)
            pg_message_put(link->client.out, kind, body);
        else if (!answer_server(link, method, rest, scram_first))
            return false;
        if (kind == 'E')
            proxy_note_refusal(link, pg_error_field(body, 'M'));
        if (kind == 'K') {
            g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->proxy->lock);
            link->key = bytes_big(&rest, sizeof link->key);
        }
        if (kind == 'Z')
            return true;
    }
    return false;
}

bool pg_log_in(ProxyLink *link)
{
    g_autoptr(GString) start = g_string_new(NULL);
    if (!read_start(&link->client, start))
        return false;
    Bytes rest = bytes_of(start);
    uint64_t version = bytes_big(&rest, 4);
    if (version == CANCEL_REQUEST) {
        pass_cancel(link, start);
        return false;
    }
    if (version >> 16 != PROTOCOL)
        return refuse(link, "0A000", "unsupported frontend protocol");
    g_autoptr(GString) ours = g_string_new(NULL);
    put_big(ours, version, 4);
    const char *user = "", *database = "";
    for (const char *name; *(name = bytes_string(&rest));) {
        const char *value = bytes_string(&rest);
        if (g_str_equal(name, "user"))
            user = value;
        else if (g_str_equal(name, "database"))
            database = value;
        else
            g_string_append_printf(ours, "%s%c%s%c", name, 0, value, 0);
    }
    if (!check_client(link, user))
        return false;
    if (!reach_server(link))
        return refuse(link, "08006", "dbassay cannot reach the private copy's server");
    link->database = proxy_database(link, *database ? database : user);
    g_string_append_printf(ours, "user%c%s%cdatabase%c%s%c%c", 0, link->proxy->copy->user, 0, 0,
                           link->database, 0, 0);
    pg_message_put(link->server.out, 0, bytes_of(ours));
    return join_server(link);
}
