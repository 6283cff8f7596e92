/* One LOAD DATA LOCAL statement, fed from memory. The client library pulls its input, so the statement runs
 * on a thread of its own, which has the connection until mydb_infile_finish. */
#pragma once

#include "db/mysql/connection.h"

typedef struct MyInfile MyInfile;

/* Thread-safe. */
void mydb_infile_encode(const DbTarget *target, const SqlValue *cells, size_t rows, GString *out);

MyInfile *mydb_infile_start(MyDb *db, const DbTarget *target, GError **error);

/* False if the statement has ended early; mydb_infile_finish then says why. */
bool mydb_infile_write(MyInfile *infile, const char *bytes, size_t size);

/* Ends the statement and frees `infile`. The server skips or alters a bad row with only a warning, so any
 * warning or missing row is an ERROR_REJECTED. The other rows are then still there. */
bool mydb_infile_finish(MyInfile *infile, GError **error);
