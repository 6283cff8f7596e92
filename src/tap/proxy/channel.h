/* A buffered socket, perhaps under TLS. Any failure closes it. */
#pragma once

#include "tap/proxy/bytes.h"

typedef struct {
    int socket;
    struct ssl_st *tls;
    GString *in, *out;
    size_t taken;   /* of `in` */
    bool is_closed; /* nothing more will come */
} Channel;

/* It owns `socket`. With -1 it is closed, and drops what is written. */
Channel channel_on(int socket);
void channel_clear(Channel *channel);

/* What has come and is not taken. It lasts until a function below is called. */
static inline Bytes channel_unread(const Channel *channel)
{
    return (Bytes){channel->in->str + channel->taken, channel->in->len - channel->taken, false};
}

/* Sends `out`. Meanwhile it takes in what comes, since the peer may write all before it reads. */
void channel_flush(Channel *channel);

/* Flushes, and waits until one of them has more or is closed. `other` may be NULL. */
void channel_wait(Channel *channel, Channel *other);

/* Waits until `size` bytes are unread. */
bool channel_need(Channel *channel, size_t size);

/* Takes `size` bytes and not one more from the socket, as is needed before TLS starts. */
bool channel_need_only(Channel *channel, size_t size);

/* Flushes, and shakes hands: as a server with a certificate made up for this process, or as a client. */
bool channel_start_tls(Channel *channel, bool as_server);
