/* What each engine provides for private copies, and what they share. Only db/ includes this. */
#pragma once

#include "db/copy.h"

typedef struct DbCopier DbCopier;

/* Each engine's own start with these. */
struct DbPristine {
    const DbCopier *copier;
    SqlDialect dialect;
};

struct DbCopy {
    const DbCopier *copier;
    DbUrl *address;
    DbSchema *schema;
    DbSchema *compared; /* NULL if it is `schema` */
};

struct DbSnapshot {
    void (*free)(DbSnapshot *snapshot);
};

/* Where the changes of one call of db_copy_changes go. */
typedef struct {
    DbChangeCallback callback;
    void *data;
    bool schema_changed;
    DbSchema *before, *after; /* read by db_changes_in_full when it first needs them */
} DbChanges;

struct DbCopier {
    DbPristine *(*of_url)(const DbUrl *url, const DbUrl *scratch, GError **error);
    DbPristine *(*of_scratch)(Db *scratch, GError **error);
    void (*free_pristine)(DbPristine *pristine);

    size_t copy_size;
    /* Fills a zeroed copy, with its address and schema. It is closed also if that fails. */
    bool (*open)(DbCopy *copy, DbPristine *pristine, GError **error);
    void (*close)(DbCopy *copy);

    Db *(*connection)(DbCopy *copy, GError **error);
    bool (*mark)(DbCopy *copy, GError **error);
    bool (*changes)(DbCopy *copy, DbChanges *changes, GError **error);
    char *(*table_before)(DbCopy *copy, const DbTable *table, GError **error);
    bool (*reset)(DbCopy *copy, GError **error);

    /* Optional. */
    DbSnapshot *(*snapshot)(DbCopy *copy);
    bool (*restore)(DbCopy *copy, const DbSnapshot *snapshot, GError **error);
    uint64_t (*digest)(DbCopy *copy);
};

extern const DbCopier db_sqlite_copier, db_postgres_copier, db_mysql_copier;

/* An address with no parts. */
DbUrl *db_address_new(SqlDialect dialect);

/* Reports the difference between two SELECTs of the table's columns. They must hold every row that changed,
 * and may hold others, if both do. */
bool db_changes_between(DbChanges *changes, const DbTable *table, Db *before, const char *old_rows, Db *after,
                        const char *new_rows, GError **error);

/* Compares all the rows of a pristine table, which either database may lack or define otherwise. */
bool db_changes_in_full(DbChanges *changes, const DbTable *table, Db *before, Db *after, GError **error);
bool db_changes_of_all(DbChanges *changes, const DbSchema *schema, Db *before, Db *after, GError **error);

/* A result as text: the values of a row one after another with a space, and a line end after each row. */
char *db_query_text(Db *db, const char *sql, GError **error);
