/* An application that uses much of SQLite's interface, and prints all that it can see. */
#include "../../runtime/dbassay.h"

#include <pthread.h>
#include <sqlite3.h>
#include <sys/wait.h>

static int calls;

static int print_row(void *stops, int count, char **values, char **names)
{
    for (int i = 0; i < count; i++)
        printf("%s=%s%c", names[i], values[i] ? values[i] : "NULL", i + 1 < count ? ' ' : '\n');
    return stops != NULL;
}

static void run(sqlite3 *db, const char *sql, void *stops)
{
    char *message = NULL;
    int status = sqlite3_exec(db, sql, print_row, stops, &message);
    printf("%d %d %s / %s, %d changed\n", status, sqlite3_extended_errcode(db), message ? message : "-",
           sqlite3_errmsg(db), sqlite3_total_changes(db));
    sqlite3_free(message);
}

static sqlite3 *connect(void)
{
    sqlite3 *db;
    sqlite3_open_v2("file:app.db", &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI, NULL);
    sqlite3_busy_timeout(db, 60000);
    sqlite3_exec(db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
    return db;
}

static void scripts(sqlite3 *db)
{
    run(db, "SELECT * FROM orders WHERE total > 1; -- next\n; SELECT max(id) AS m FROM orders;  ", NULL);
    run(db, "SELECT id FROM orders ORDER BY id; DELETE FROM orders", db);
    run(db, "INSERT INTO orders VALUES (1, 1, NULL)", NULL);
    run(db, "SELECT nothing FROM orders", NULL);
    run(db,
        "CREATE VIRTUAL TABLE words USING fts5(w); INSERT INTO words VALUES ('a b'); VACUUM;"
        "SELECT w FROM words WHERE words MATCH 'b'",
        NULL);
    run(db, "ATTACH 'other.db' AS other; DELETE FROM other.notes; SELECT count(*) FROM other.notes", NULL);
    char **cells;
    int rows = 0;
    sqlite3_get_table(db, "SELECT total FROM orders WHERE id <> 7", &cells, &rows, NULL, NULL);
    printf("%d rows\n", rows);
    sqlite3_free_table(cells);
}

static int count_trace(unsigned event, void *data, void *subject, void *detail)
{
    return calls += 100, 0;
}

static int count_action(void *data, int action, const char *a, const char *b, const char *c, const char *d)
{
    return calls++, SQLITE_OK;
}

/* Its boundary is covered only if a probe gets each value exactly. */
static void bindings(sqlite3 *db)
{
    run(db,
        "CREATE TABLE exact (r real, t text, w text, b blob);"
        "INSERT INTO exact VALUES (0.1 + 0.2, 'a' || char(0) || 'b', 'hi', zeroblob(3))",
        NULL);
    sqlite3_trace_v2(db, SQLITE_TRACE_STMT | SQLITE_TRACE_ROW, count_trace, NULL);
    sqlite3_set_authorizer(db, count_action, NULL);
    sqlite3_stmt *query;
    sqlite3_prepare_v2(db, "SELECT w FROM exact WHERE r = ? AND t = :t AND w = ?4 AND b = ?3", -1, &query,
                       NULL);
    char text[] = "a\0b";
    sqlite3_bind_double(query, 1, 0.1 + 0.2);
    sqlite3_bind_text(query, 2, text, 3, SQLITE_TRANSIENT);
    sqlite3_bind_zeroblob(query, 3, 3);
    sqlite3_bind_text16(query, 4, u"hi", -1, SQLITE_STATIC);
    text[0] = 'x';
    while (sqlite3_step(query) == SQLITE_ROW)
        printf("%s=%s\n", sqlite3_column_name(query, 0), sqlite3_column_text(query, 0));
    sqlite3_finalize(query);
    printf("%d calls, %s\n", calls, sqlite3_next_stmt(db, NULL) ? "a statement is left" : "none left");
}

/* A probe that read before this write would make it fail as busy. */
static void *add_up(void *failures)
{
    sqlite3 *db = connect();
    for (int i = 0; i < 15; i++)
        if (sqlite3_exec(db, "BEGIN; UPDATE orders SET total = total + 1 WHERE id = 2; COMMIT", NULL, NULL,
                         NULL))
            ++*(int *)failures;
    sqlite3_close(db);
    return NULL;
}

static void contention(sqlite3 *db)
{
    int failures[3] = {0};
    fflush(stdout);
    if (fork() == 0) {
        add_up(&failures[0]);
        _exit(failures[0]);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, add_up, &failures[1]);
    add_up(&failures[2]);
    pthread_join(thread, NULL);
    wait(&failures[0]);
    printf("%d failures\n", failures[0] + failures[1] + failures[2]);
    run(db, "SELECT total FROM orders WHERE id = 2", NULL);
}

int main(void)
{
    void (*const tests[])(sqlite3 *) = {scripts, bindings, contention};
    const char *const names[] = {"scripts", "bindings", "contention"};
    for (int i = 0; i < 3; i++) {
        sqlite3 *db = connect();
        if (dbassay_test(names[i]))
            tests[i](db);
        printf("closed with %d\n", sqlite3_close(db));
    }
    return 0;
}
