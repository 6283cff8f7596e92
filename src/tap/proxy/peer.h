/* Who is at the other end of a Unix or loopback socket. */
#pragma once

#include <stdbool.h>

bool peer_is_our_user(int socket);
int peer_process(int socket); /* or 0 */
