/* Which tables of a database were written, from the server's binary log. */
#pragma once

#include "db/mysql/connection.h"

typedef struct {
    char file[64]; /* empty if we do not know */
    uint64_t offset;
} MyPosition;

bool mydb_log_position(MyDb *admin, MyPosition *position, GError **error);

/* Sets `written` for each table that may have changed since `start`. Sets *unknown if anything may have. */
bool mydb_log_read(MyDb *admin, const MyPosition *start, const char *database, const DbSchema *schema,
                   bool *written, bool *unknown, GError **error);
