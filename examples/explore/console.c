/* console: reads commands from standard input, and has bugs. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sqlite3_stmt *find(sqlite3 *db, const char *card)
{
    sqlite3_stmt *member;
    sqlite3_prepare_v2(db, "SELECT pin, tier, balance, town FROM member WHERE card = ?", -1, &member, NULL);
    sqlite3_bind_text(member, 1, card, -1, SQLITE_STATIC);
    return sqlite3_step(member) == SQLITE_ROW ? member : NULL;
}

static void quote(sqlite3 *db, const char *card, int months, double rate)
{
    sqlite3_stmt *member = find(db, card);
    if (!member)
        puts("= no quote");
    else if (sqlite3_column_int(member, 1) == 3 && months == 18)
        puts(rate * 4 > 10.5 ? "= a dear quote" : "= a cheap quote");
    else if (strcmp((const char *)sqlite3_column_text(member, 3), "Atlantis") == 0)
        puts("= a quote for Atlantis");
}

int main(void)
{
    sqlite3 *db;
    sqlite3_open(getenv("DATABASE_URL"), &db);
    const char *mode = getenv("CONSOLE_MODE");
    if (mode && strcmp(mode, "loud") == 0)
        puts("= loud");
    quote(db, "none", 12, 1.5);
    char line[100], command[16], card[32];
    int parts;
    while (fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "%15s %31s %d", command, card, &parts) != 3) {
            puts("= three words are needed");
            continue;
        }
        sqlite3_stmt *member = find(db, card);
        if (!member)
            puts("= no such card");
        else if (strcmp(command, "pin") == 0)
            printf("= the PIN has %zu characters\n", strlen((const char *)sqlite3_column_text(member, 0)));
        else if (strcmp(command, "split") == 0)
            printf("= each pays %d\n", sqlite3_column_int(member, 2) / (parts - 7));
        else if (strcmp(command, "wait") == 0 && parts == 4242)
            for (volatile int forever = 1; forever;)
                ;
    }
    return 0;
}
