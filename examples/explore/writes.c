/* writes pay FROM TO AMOUNT PIN | hold CARD ISBN: bound parameters, and reading its own writes. */
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sqlite3 *db;

static void stop_if(int condition, const char *message)
{
    if (condition) {
        puts(message);
        exit(1);
    }
}

/* `types` has an i or an s for each parameter. */
static sqlite3_stmt *prepare(const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement;
    va_list values;
    va_start(values, types);
    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    for (int i = 0; types[i]; i++) {
        if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(values, long));
        else
            sqlite3_bind_text(statement, i + 1, va_arg(values, char *), -1, SQLITE_TRANSIENT);
    }
    va_end(values);
    return statement;
}

static long whole_number(const char *text)
{
    char *end;
    long number = strtol(text, &end, 10);
    stop_if(end == text || *end, "= not a number");
    return number;
}

static void pay(long from, long to, long amount, const char *pin)
{
    stop_if(amount <= 0, "= the amount must be positive");
    stop_if(from == to, "= the same member");
    sqlite3_stmt *payer = prepare("SELECT pin, daily_limit FROM member WHERE id = :id", "i", from);
    stop_if(sqlite3_step(payer) != SQLITE_ROW, "= no such payer");
    stop_if(sqlite3_column_type(payer, 0) == SQLITE_NULL, "= no PIN is set");
    stop_if(strcmp(pin, (const char *)sqlite3_column_text(payer, 0)) != 0, "= wrong PIN");
    stop_if(amount > sqlite3_column_int(payer, 1), "= over the limit");
    sqlite3_exec(db, "BEGIN", NULL, NULL, NULL);
    int code =
        sqlite3_step(prepare("UPDATE member SET balance = balance - ? WHERE id = ?", "ii", amount, from));
    stop_if(code != SQLITE_DONE, "= too little money");
    sqlite3_step(prepare("UPDATE member SET balance = balance + ?2 WHERE id = ?1", "ii", to, amount));
    stop_if(sqlite3_changes(db) == 0, "= no such payee");
    sqlite3_stmt *after = prepare("SELECT balance FROM member WHERE id = ?", "i", to);
    sqlite3_step(after);
    stop_if(sqlite3_column_int(after, 0) > 901500, "= the payee would be too rich");
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    puts(amount >= 10000 ? "= paid, and reported" : "= paid");
}

static void hold(const char *card, const char *isbn)
{
    sqlite3_stmt *member = prepare("SELECT id FROM member WHERE card = ?", "s", card);
    stop_if(sqlite3_step(member) != SQLITE_ROW, "= no such card");
    long id = sqlite3_column_int(member, 0);
    sqlite3_stmt *book =
        prepare("SELECT copies - (SELECT count(*) FROM loan l WHERE l.isbn = b.isbn AND state = 'out') "
                "FROM book b WHERE isbn = ?",
                "s", isbn);
    stop_if(sqlite3_step(book) != SQLITE_ROW, "= no such book");
    stop_if(sqlite3_column_int(book, 0) <= 0, "= every copy is out");
    stop_if(sqlite3_step(prepare("INSERT INTO hold VALUES (?, ?)", "is", id, isbn)) != SQLITE_DONE,
            "= held already");
    sqlite3_stmt *count = prepare("SELECT count(*) FROM hold WHERE member = ?", "i", id);
    sqlite3_step(count);
    puts(sqlite3_column_int(count, 0) > 1 ? "= a further hold" : "= a first hold");
}

int main(int argc, char **argv)
{
    sqlite3_open(getenv("DATABASE_URL"), &db);
    if (argc == 6 && strcmp(argv[1], "pay") == 0)
        pay(whole_number(argv[2]), whole_number(argv[3]), whole_number(argv[4]), argv[5]);
    else if (argc == 4 && strcmp(argv[1], "hold") == 0)
        hold(argv[2], argv[3]);
    else
        puts("= usage");
    return 0;
}
