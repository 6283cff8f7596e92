#include "tap/proxy/channel.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

/* A read takes more than a TLS record holds, so that nothing waits unseen within OpenSSL. */
enum { READ_SIZE = 1 << 16, DAY_SECONDS = 86400, CERTIFICATE_DAYS = 365 };

Channel channel_on(int socket)
{
    if (socket >= 0) {
        fcntl(socket, F_SETFL, O_NONBLOCK);
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    return (Channel){socket, .in = g_string_new(NULL), .out = g_string_new(NULL), .is_closed = socket < 0};
}

void channel_clear(Channel *channel)
{
    if (channel->tls && !channel->is_closed)
        SSL_shutdown(channel->tls);
    SSL_free(channel->tls);
    if (channel->socket >= 0)
        close(channel->socket);
    g_string_free(channel->in, TRUE);
    g_string_free(channel->out, TRUE);
}

/* After a transfer that moved nothing. */
static bool may_retry(const Channel *channel, ssize_t result)
{
    if (!channel->tls)
        return result < 0 && (errno == EAGAIN || errno == EINTR);
    int cause = SSL_get_error(channel->tls, (int)result);
    ERR_clear_error();
    return cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE;
}

static void receive(Channel *channel, size_t most)
{
    g_string_erase(channel->in, 0, (gssize)channel->taken);
    channel->taken = 0;
    char *room = buffer_reserve(channel->in, most);
    ssize_t count =
        channel->tls ? SSL_read(channel->tls, room, (int)most) : read(channel->socket, room, most);
    buffer_commit(channel->in, room + MAX(count, 0));
    channel->is_closed |= count <= 0 && !may_retry(channel, count);
}

static short await(const Channel *channel, short events)
{
    struct pollfd wanted = {channel->socket, events, 0};
    poll(&wanted, 1, -1);
    return wanted.revents;
}

void channel_flush(Channel *channel)
{
    for (size_t sent = 0; sent < channel->out->len && channel->socket >= 0;) {
        const char *rest = channel->out->str + sent;
        size_t size = MIN(channel->out->len - sent, INT_MAX);
        ssize_t count = channel->tls ? SSL_write(channel->tls, rest, (int)size)
                                     : send(channel->socket, rest, size, MSG_NOSIGNAL);
        if (count > 0)
            sent += (size_t)count;
        else if (!may_retry(channel, count))
            break;
        else if (await(channel, channel->is_closed ? POLLOUT : POLLOUT | POLLIN) & POLLIN)
            receive(channel, READ_SIZE);
    }
    g_string_truncate(channel->out, 0);
}

/* True if something came meanwhile. */
static bool flush_and_look(Channel *channel)
{
    size_t before = channel_unread(channel).left;
    channel_flush(channel);
    return channel->is_closed || channel_unread(channel).left > before;
}

void channel_wait(Channel *channel, Channel *other)
{
    bool has_news = flush_and_look(channel);
    if ((other && flush_and_look(other)) || has_news)
        return;
    struct pollfd wanted[] = {{channel->socket, POLLIN, 0}, {other ? other->socket : -1, POLLIN, 0}};
    poll(wanted, G_N_ELEMENTS(wanted), -1);
    if (wanted[0].revents)
        receive(channel, READ_SIZE);
    if (other && wanted[1].revents)
        receive(other, READ_SIZE);
}

bool channel_need(Channel *channel, size_t size)
{
    while (channel_unread(channel).left < size && !channel->is_closed)
        channel_wait(channel, NULL);
    return channel_unread(channel).left >= size;
}

bool channel_need_only(Channel *channel, size_t size)
{
    channel_flush(channel);
    while (!channel->tls && channel_unread(channel).left < size && !channel->is_closed) {
        await(channel, POLLIN);
        receive(channel, size - channel_unread(channel).left);
    }
    return channel_need(channel, size);
}

static void *make_context(G_GNUC_UNUSED void *data)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    bool made =
        context && key && X509_set_version(certificate, X509_VERSION_3) &&
        ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"localhost", -1, -1, 0) &&
        X509_set_issuer_name(certificate, name) &&
        X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_SECONDS) &&
        X509_gmtime_adj(X509_getm_notAfter(certificate), (long)CERTIFICATE_DAYS * DAY_SECONDS) &&
        X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256()) &&
        SSL_CTX_use_certificate(context, certificate) && SSL_CTX_use_PrivateKey(context, key) &&
        SSL_CTX_set_num_tickets(context, 0);
    X509_free(certificate);
    EVP_PKEY_free(key);
    if (!made)
        g_clear_pointer(&context, SSL_CTX_free);
    return context;
}

bool channel_start_tls(Channel *channel, bool as_server)
{
    static GOnce context = G_ONCE_INIT;
    channel_flush(channel);
    if (channel->is_closed || channel->tls || channel_unread(channel).left ||
        !(channel->tls = SSL_new(g_once(&context, make_context, NULL))))
        return false;
    SSL_set_fd(channel->tls, channel->socket);
    if (!as_server)
        SSL_certs_clear(channel->tls);
    for (int result; (result = (as_server ? SSL_accept : SSL_connect)(channel->tls)) != 1;) {
        if ((channel->is_closed = !may_retry(channel, result)))
            return false;
        await(channel, SSL_want_write(channel->tls) ? POLLOUT : POLLIN);
    }
    return true;
}
