/* How a program serves the cases that run it. src/run/fork_servers.c is dbassay's end; the other is server.c,
 * or runtime/runners/dbassay_serve.py or .rb.
 *
 * SERVE_VARIABLE holds dbassay's process id and the number of the command's arguments. Only its own child may
 * serve, and one that does not simply runs as the first case. One that does writes a byte to
 * SERVE_DESCRIPTOR: how many arguments, from the end, it can replace. Each packet that it reads there is an
 * order, of strings that end in a zero byte: settings for the environment, an empty string, and the new
 * arguments. It forks, and answers with the child's exit status.
 *
 * The server alone holds a pipe, its lifeline, whose ends the child's process group owns. So the kernel kills
 * that group when the server dies.
 *
 * If LD_BIND_NOW is SERVE_VARIABLE's name, dbassay has set it, for the server alone. */
#pragma once

#define SERVE_VARIABLE "DBASSAY_SERVE"

enum { SERVE_DESCRIPTOR = 3, MOST_ORDER_BYTES = 32768, MOST_SERVED_ARGUMENTS = 255 };
