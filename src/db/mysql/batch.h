/* Gathers rows into statements that stay far below any server's max_allowed_packet. */
#pragma once

#include "db/mysql/connection.h"

/* Takes statements, each ending in ";\n". The text also ends in NUL. */
typedef bool (*MyEmit)(void *output, const char *sql, size_t length, GError **error);

typedef struct {
    const DbTarget *target;
    MyEmit emit;
    void *output;
    GString *pending;
} MyBatch;

MyBatch mydb_batch(const DbTarget *target, MyEmit emit, void *output);
void mydb_batch_clear(MyBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MyBatch, mydb_batch_clear)

/* Ends each row in NUL, so that statements are cut at the same rows however the blocks fall. Thread-safe. */
void mydb_batch_encode(const DbTarget *target, const SqlValue *cells, size_t rows, GString *out);
bool mydb_batch_add(MyBatch *batch, const char *encoded, size_t size, GError **error);
bool mydb_batch_flush(MyBatch *batch, GError **error);

/* Emits the rows of `table` for which `condition` holds (NULL: all) as INSERTs. `emit` must not use `db`. */
bool mydb_dump_rows(MyDb *db, const DbTable *table, const char *condition, MyEmit emit, void *output,
                    GError **error);

/* Appends the statements that move MariaDB's sequences past the table's rows. They never move back. */
void mydb_append_sequence_moves(GString *out, const DbTable *table);
