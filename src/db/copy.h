/* Private copies of a database, for tests. The user's database is read once and never written. A change log
 * tells what a test did to a copy and undoes it, at a cost that follows the change and not the database. */
#pragma once

#include "db/db.h"

/* The state that every test starts from. Its functions are thread-safe. */
typedef struct DbPristine DbPristine;

/* Reads the database at `url`, with its settings. Copies live in a temporary folder, on the `scratch` server,
 * or if that is NULL on a private one. Call it from a thread that outlives them. */
DbPristine *db_pristine_of_url(const DbUrl *url, const DbUrl *scratch, GError **error);

/* Takes over a scratch database from db_open_files, with what is committed in it; also on failure. */
DbPristine *db_pristine_of_scratch(Db *scratch, GError **error);

SqlDialect db_pristine_dialect(const DbPristine *pristine);
void db_pristine_free(DbPristine *pristine); /* after its copies */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbPristine, db_pristine_free)

/* One worker's copy. One thread uses it at a time. */
typedef struct DbCopy DbCopy;

DbCopy *db_copy_new(DbPristine *pristine, GError **error);
void db_copy_free(DbCopy *copy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DbCopy, db_copy_free)

/* Where an application finds it: a path, or a loopback address with a user and a password that reach nothing
 * but the copy. It stays the same for the copy's life. */
const DbUrl *db_copy_address(const DbCopy *copy);

/* The pristine tables, without the log's own. The copy owns it, and no other copy shares it. */
DbSchema *db_copy_schema(DbCopy *copy);

/* The same as db_read_compared_schema has it. Changes are to these tables. */
const DbSchema *db_copy_compared_schema(const DbCopy *copy);

/* Our own connection, which the copy owns. It lasts until the next call of a function below. No transaction
 * may be open on it then, or while an application runs. */
Db *db_copy_connection(DbCopy *copy, GError **error);

/* From here on changes count: what came before, such as a test's own rows, is the state "before". Without it,
 * that is the pristine state. Call it last before an application starts: it also lets go of a SQLite file. */
bool db_copy_mark(DbCopy *copy, GError **error);

/* One row's net change. `before` is NULL for an insert, and `after` for a delete. Rows have a value for each
 * column of the table, as db_query gives them, and last until the callback returns. */
typedef void (*DbChangeCallback)(const DbTable *table, const SqlValue *before, const SqlValue *after,
                                 void *data);

/* Once the application has ended, gives what it committed: table by table in the schema's order, in an order
 * that is the same on every run. A row whose primary key changed is deleted and inserted; so is a changed row
 * of a table with no key. *schema_changed tells whether it also ran DDL that had an effect. */
bool db_copy_changes(DbCopy *copy, DbChangeCallback callback, void *data, bool *schema_changed,
                     GError **error);

/* SQL that can stand in a FROM clause, before an alias, for the table's rows as they were at the mark. It is
 * for the copy's connection, until the copy is next written or reset. The caller frees it. */
char *db_copy_table_before(DbCopy *copy, const DbTable *table, GError **error);

/* Back to the pristine state, sequences and definitions too. It ends connections that were left open. */
bool db_copy_reset(DbCopy *copy, GError **error);

/* A state at a mark, to which the same copy can return for less than it took to make. */
typedef struct DbSnapshot DbSnapshot;

/* Right after db_copy_mark. NULL if the engine has no cheap way back to that state. */
DbSnapshot *db_copy_snapshot(DbCopy *copy);
void db_snapshot_free(DbSnapshot *snapshot); /* once the copy is reset or freed */

/* As a reset, the steps that made the snapshot's state, and a mark. */
bool db_copy_restore(DbCopy *copy, const DbSnapshot *snapshot, GError **error);

/* Once the application has ended: a hash that only equal states share, or 0 if the engine has none. */
uint64_t db_copy_digest(DbCopy *copy);

/* "NAME=value" to set and "NAME" to remove, so that a child finds `address` and not the user's database:
 * DATABASE_URL, in the form of `given` (the user's --db, or NULL), the engine's own variables, and each of
 * `mappings` ("DB_PORT={port}", with {url}, {path}, {host}, {port}, {user}, {password} and {database}). */
GStrv db_address_environment(const DbUrl *address, const char *given, const GPtrArray *mappings,
                             GError **error);
