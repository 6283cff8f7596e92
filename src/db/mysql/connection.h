/* A session on MariaDB or MySQL. Names here start with mydb, because the client library owns mysql_. */
#pragma once

#include "db/engine.h"

#include <mysql.h>

/* Strict, with standard quoting, and 0 stays 0 in an AUTO_INCREMENT column. */
#define MYDB_SQL_MODE                                                                                        \
    "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION'"

#define MYDB_SCRIPT_HEAD "SET NAMES utf8mb4;\nSET time_zone = '+00:00';\nSET sql_mode = " MYDB_SQL_MODE ";\n"

typedef struct MyUndo MyUndo;
typedef struct MyScratch MyScratch;

typedef struct {
    Db base;
    MYSQL *mysql;
    Arena arena;
    DbUrl login;   /* a copy, in the arena */
    int infile;    /* what LOAD DATA LOCAL reads, or -1 if the server's request is to be refused */
    bool is_users; /* what we fail to take back outlasts us */
    bool in_transaction;
    bool spoiled;    /* the transaction lost rows or kept some that it should not have, and must not commit */
    bool disposable; /* we made every table in it, and they go away unless we commit */
    GPtrArray *at_commit; /* statements that restore the triggers that a load set aside */
    MyUndo *undo;         /* NULL until something needs it */
    MyScratch *scratch;   /* NULL for a user's database */
} MyDb;

/* `login` names the database to use, or none. */
MyDb *mydb_connect(const DbUrl *login, GError **error);
void mydb_disconnect(MyDb *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyDb, mydb_disconnect)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MYSQL_RES, mysql_free_result)

static inline bool mydb_is_mariadb(const MyDb *db)
{
    return db->base.dialect == SQL_MARIADB;
}

/* Reports the session's last error, and returns false. */
bool mydb_fail(MyDb *db, GError **error);

/* One or more statements. Their results are dropped. */
bool mydb_run(MyDb *db, const char *sql, GError **error);
bool mydb_runf(MyDb *db, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The whole result of one query, as text. */
MYSQL_RES *mydb_select(MyDb *db, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Its first column, in `arena`. NULLs are left out. */
GPtrArray *mydb_select_list(MyDb *db, Arena *arena, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* A quoted identifier and a string literal, in `arena`. */
const char *mydb_name(Arena *arena, const char *name);
const char *mydb_string(Arena *arena, const char *text);

/* As db_cursor_open. */
DbCursor *mydb_open_cursor(Db *base, const char *sql, GError **error);

bool mydb_alter(Db *base, const DbAlteration *alteration, GString *out, GError **error);
