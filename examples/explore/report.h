/* What riskit.c and unixusage.c share. With -DFUZZ they are libFuzzer targets, whose input is three lines. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef sqlite3_stmt Rows;

static sqlite3 *db;

static void dispatch(const char *command, const char *a, const char *b);

#define say(message) puts(message)
#define next_row(rows) (sqlite3_step(rows) == SQLITE_ROW)
#define number(rows, column) sqlite3_column_int(rows, column)
#define text(rows, column) ((const char *)sqlite3_column_text(rows, column))
#define is_null(rows, column) (sqlite3_column_type(rows, column) == SQLITE_NULL)
#define select_rows(...) prepare(sqlite3_mprintf(__VA_ARGS__))
#define change(...) (sqlite3_step(select_rows(__VA_ARGS__)), sqlite3_changes(db))

static Rows *prepare(char *sql)
{
    Rows *rows;
    sqlite3_prepare_v2(db, sql, -1, &rows, NULL);
    sqlite3_free(sql);
    return rows;
}

static void serve(const char *command, const char *a, const char *b)
{
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    dispatch(command, a, b);
    while (sqlite3_next_stmt(db, NULL))
        sqlite3_finalize(sqlite3_next_stmt(db, NULL));
    sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
}

#ifdef FUZZ
int LLVMFuzzerTestOneInput(const char *bytes, size_t size)
{
    char *all = strndup(bytes, size), *rest = all, *words[3];
    for (int i = 0; i < 3; i++)
        words[i] = strsep(&rest, "\n");
    if (words[2] && (db || sqlite3_open(getenv("DATABASE_URL"), &db) == SQLITE_OK))
        serve(words[0], words[1], words[2]);
    free(all);
    return 0;
}
#else
int main(int argc, char **argv)
{
    sqlite3_open(getenv("DATABASE_URL"), &db);
    if (argc == 4)
        serve(argv[1], argv[2], argv[3]);
    return 0;
}
#endif
