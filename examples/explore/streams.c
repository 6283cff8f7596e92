/* Reads "add,MEMBER" or "show,MEMBER" in one block, and serves it in a thread of a child process. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static sqlite3 *db;

static sqlite3_stmt *prepare(const char *sql, void *number)
{
    sqlite3_stmt *statement;
    sqlite3_open("app.db", &db);
    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    sqlite3_bind_int64(statement, 1, (intptr_t)number);
    return statement;
}

static void *show(void *member)
{
    sqlite3_stmt *rows = prepare("SELECT tier FROM member WHERE id = ?", member);
    if (sqlite3_step(rows) != SQLITE_ROW)
        return "= no such member";
    return sqlite3_column_int(rows, 0) == 3 ? "= a patron" : "= an ordinary member";
}

static void *add(void *member)
{
    sqlite3_step(prepare("INSERT INTO member VALUES (?1, 'new', 'here', 0, NULL, ?1 - 5, 0)", member));
    if (sqlite3_extended_errcode(db) == SQLITE_CONSTRAINT_PRIMARYKEY)
        return "= that number is taken";
    return sqlite3_extended_errcode(db) == SQLITE_CONSTRAINT_CHECK ? "= that number is too low" : "= added";
}

static const char *serve(void)
{
    char request[64] = "", *rest = request;
    int first = getc_unlocked(stdin);
    if (first == '#')
        return "= a comment";
    ungetc(first, stdin);
    if (fread(request, 1, sizeof request - 1, stdin) < 4)
        return "= too short";
    if (strcmp(request, "quit\n") == 0)
        return "= goodbye";
    const char *verb = strsep(&rest, ",");
    if (!rest)
        return "= no number";
    void *(*action)(void *) = strcmp(verb, "show") == 0 ? show : strcmp(verb, "add") == 0 ? add : NULL;
    if (!action)
        return "= no such verb";
    pthread_t thread;
    void *answer;
    pthread_create(&thread, NULL, action, (void *)atol(rest));
    pthread_join(thread, &answer);
    return answer;
}

int main(void)
{
    if (fork() == 0)
        puts(serve());
    wait(NULL);
    return 0;
}
