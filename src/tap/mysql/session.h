/* Private: one client of the MariaDB and MySQL proxy. The protocol takes turns: a command, then its answer.
 */
#pragma once

#include "tap/proxy/proxy.h"

#include <mysql.h>

enum { MY_OK = 0, MY_INFILE = 0xFB, MY_END = 0xFE, MY_ERROR = 0xFF };
#define MY_DEPRECATE_EOF (UINT32_C(1) << 24) /* MariaDB's header lacks it */

typedef struct {
    uint16_t type; /* with the flag for unsigned in its high byte */
    bool is_null;
    Bytes bytes;        /* without its length */
    GString *long_data; /* held back until the next execution; or NULL */
} MyParameter;

typedef struct {
    uint32_t id, count;
    char *text;
    MyParameter *parameters;
    char *mutant; /* the text that `mutant_id` was prepared from; or NULL */
    uint32_t mutant_id;
    uint32_t running_id; /* the one that ran last, and has the cursor */
} MyPrepared;

/* What an answer said. */
typedef struct {
    bool is_secret; /* set it to keep all but an error from the client */
    bool hides_error;
    bool is_binary;
    uint8_t *row; /* if set, gets what TapLink's probe gives */
    size_t width;
    GString *first_value; /* if set, gets that of a text row */

    bool has_row;
    unsigned error;
    char message[MYSQL_ERRMSG_SIZE];
} MyAnswer;

typedef struct {
    ProxyLink *link;
    uint8_t client_sequence, server_sequence;
    GString *command, *packet; /* the last from the client, and from the server */
    uint32_t capabilities;
    char scramble[SCRAMBLE_LENGTH]; /* the server's last */
    bool uses_sha2;
    unsigned status;

    GHashTable *prepared; /* by id; NULL until the login is through */
    uint32_t last_prepared;
    const MyPrepared *statement; /* the one being observed, or NULL */

    bool has_snapshot;     /* the transaction has made a plain read */
    bool has_next_options; /* SET TRANSACTION waits for the next one */
    GStrv writers;         /* the stored functions that may write; NULL until it is needed */
} MySession;

/* wire.c */

uint64_t my_take_number(Bytes *bytes); /* length-encoded */
void my_put_counted(GString *out, Bytes bytes);

/* A value of the binary protocol. */
Bytes my_take_value(Bytes *bytes, uint8_t type);
void my_put_value(GString *out, Bytes value, uint8_t type);
SqlValue my_parameter_value(const MyParameter *parameter, Arena *arena);

bool my_read_client(MySession *session); /* into `command` */
bool my_read_server(MySession *session); /* into `packet` */
void my_tell_client(MySession *session, Bytes packet);
void my_tell_server(MySession *session, Bytes packet);
void my_send_command(MySession *session, uint8_t command, Bytes rest);

/* Each reads a whole answer, and is false if the server is gone. */
bool my_take_results(MySession *session, MyAnswer *answer);
bool my_take_rows(MySession *session, MyAnswer *answer);
bool my_take_packet(MySession *session, MyAnswer *answer);

/* Gives the statement's id, or 0, and the number of its parameters. */
uint32_t my_prepare(MySession *session, Bytes text, MyAnswer *answer, uint32_t *count);
void my_send_about(MySession *session, uint8_t command, uint32_t id);

/* `numbers` picks the parameters, counting from 1; NULL takes the first `count`. */
void my_send_execute(MySession *session, uint32_t id, uint8_t flags, const int *numbers, size_t count);

/* login.c */
bool my_log_in(MySession *session);
bool my_change_user(MySession *session, Bytes rest);

/* probe.c */
enum TapProbeResult my_probe(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width);

/* Notes what a statement that has run means for later probes. */
void my_note_statement(MySession *session, const char *text);

/* session.c: relays until either side ends. */
void my_relay(MySession *session);
