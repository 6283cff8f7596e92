/* libpq CARD ISBN DAYS: PQexecParams, PQexecPrepared and escaped SQL. */
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static PGconn *connection;

static const char *review_loans(const char *member)
{
    char sql[200];
    snprintf(sql, sizeof sql, "SELECT state, fine FROM loan WHERE member = %s", member);
    PGresult *loans = PQexec(connection, sql);
    int out = 0;
    double fines = 0;
    for (int i = 0; i < PQntuples(loans); i++) {
        if (strcmp(PQgetvalue(loans, i, 0), "lost") == 0)
            return "= has lost a book";
        out += strcmp(PQgetvalue(loans, i, 0), "out") == 0;
        fines += strtod(PQgetvalue(loans, i, 1), NULL);
    }
    return out >= 4 ? "= has too many books" : fines > 50 ? "= owes much" : NULL;
}

static const char *lend(const char *card, const char *isbn, int days)
{
    PGresult *member = PQexecParams(connection, "SELECT id, tier, pin FROM member WHERE card = $1", 1, NULL,
                                    &card, NULL, NULL, 0);
    if (PQntuples(member) != 1)
        return "= no such card";
    if (PQgetisnull(member, 0, 2))
        return "= no PIN is set";
    const char *refusal = review_loans(PQgetvalue(member, 0, 0));
    if (refusal)
        return refusal;
    char *quoted = PQescapeLiteral(connection, isbn, strlen(isbn)),
         sql[200] = "SELECT price FROM book WHERE isbn = ";
    PGresult *book = PQexec(connection, strncat(sql, quoted, 100));
    if (PQntuples(book) == 0)
        return "= no such book";
    if (atof(PQgetvalue(book, 0, 0)) > 1000 && atoi(PQgetvalue(member, 0, 1)) < 3)
        return "= only for patrons";
    if (days > 7 * (1 + atoi(PQgetvalue(member, 0, 1))))
        return "= too long";
    const char *values[] = {PQgetvalue(member, 0, 0), isbn};
    PQprepare(connection, "hold", "INSERT INTO hold (member, isbn) VALUES ($1, $2)", 2, NULL);
    if (PQresultStatus(PQexecPrepared(connection, "hold", 2, values, NULL, NULL, 0)) != PGRES_COMMAND_OK)
        return "= held already";
    return days > 25 ? "= held for long" : "= held";
}

int main(int argc, char **argv)
{
    connection = PQconnectdb(getenv("DATABASE_URL"));
    puts(argc == 4 ? lend(argv[1], argv[2], atoi(argv[3])) : "= usage");
    PQfinish(connection);
    return 0;
}
