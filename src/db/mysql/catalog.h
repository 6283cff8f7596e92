/* Reads a schema from information_schema. Each of its tables is read once and joined here, because the server
 * joins them slowly. */
#pragma once

#include "db/mysql/connection.h"

/* The tables of one database. */
typedef struct {
    MyDb *db;
    DbSchema *schema;
    Arena *arena;        /* the schema's */
    const char *literal; /* the database's name, as a string literal */
    GHashTable *tables;  /* by name */
} MyCatalog;

DbSchema *mydb_read_schema(Db *db, GError **error);

/* -1 if there is none. */
int mydb_column_index(const DbTable *table, const char *name);

/* An expression from the catalog, as SQL. */
const char *mydb_catalog_expression(const MyCatalog *catalog, const char *text);

bool mydb_read_columns(MyCatalog *catalog, GError **error);
bool mydb_read_keys(MyCatalog *catalog, GError **error);
bool mydb_read_checks(MyCatalog *catalog, GError **error);
bool mydb_read_partitions(MyCatalog *catalog, GError **error);

/* What information_schema.columns says of a type. Numbers that it leaves NULL are 0. */
typedef struct {
    const char *name, *declared, *collation;
    int64_t characters, bytes;
    int precision, scale, second_digits;
} MyTypeFacts;

SqlType mydb_type(const MyTypeFacts *facts, Arena *arena);
