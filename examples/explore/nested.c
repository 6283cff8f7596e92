/* nested KIND VALUE...: inputs within EXISTS, IN, OR, LIKE, ranges and groups, and arithmetic on them. */
#include <ctype.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sqlite3 *db;
static char sql[512];

static sqlite3_stmt *start(void)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    return statement;
}

static void report(const char *if_rows, const char *if_none)
{
    puts(sqlite3_step(start()) == SQLITE_ROW ? if_rows : if_none);
}

static void all_returned(int id)
{
    int rows = 0, is_out = 0, longest = 0;
    snprintf(sql, sizeof sql, "SELECT state, days FROM loan WHERE member = %d ORDER BY id", id);
    for (sqlite3_stmt *loans = start(); sqlite3_step(loans) == SQLITE_ROW; rows++) {
        if (*sqlite3_column_text(loans, 0) != 'b')
            is_out = 1;
        else
            rows += 100;
        if (sqlite3_column_int(loans, 1) > longest)
            longest = sqlite3_column_int(loans, 1);
    }
    if (longest > 40)
        puts("= a long loan");
    if (rows > 0 && rows < 100 && is_out)
        puts("= nothing was ever returned");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    sqlite3_open(getenv("DATABASE_URL"), &db);
    int a = atoi(argv[2]), b = atoi(argv[3]);
    char word[32] = "";
    switch (argv[1][0]) {
    case 'e':
        snprintf(sql, sizeof sql,
                 "SELECT 1 FROM member m WHERE town = '%s' AND EXISTS (SELECT 1 FROM loan "
                 "WHERE member = m.id AND state = 'lost' AND days = %d)",
                 argv[2], b);
        report("= exists", "= does not exist");
        break;
    case 'i':
        snprintf(sql, sizeof sql,
                 "SELECT title FROM book WHERE isbn IN (SELECT isbn FROM hold WHERE member = %d)",
                 a ^ 0x5a5a);
        report("= is in", "= is not in");
        break;
    case 's':
        snprintf(sql, sizeof sql,
                 "SELECT 1 FROM hold WHERE member = (SELECT id FROM member WHERE card = 'C%d')", a);
        report("= has a hold", "= has no hold");
        break;
    case 'o':
        snprintf(sql, sizeof sql,
                 "SELECT 1 FROM member WHERE (tier = 9 AND id = %d) OR (tier = 3 AND id = %d)", a,
                 3 * b + 1000 * (a % 2));
        report("= one arm holds", "= neither arm holds");
        break;
    case 'l':
        for (int i = 0; argv[2][i] && i < 31; i++)
            word[i] = (char)tolower((unsigned char)argv[2][i]);
        snprintf(sql, sizeof sql,
                 "SELECT 1 FROM book WHERE price > 1000 AND isbn LIKE '%s%%' AND length('%s') > 9", word,
                 word);
        report("= alike", "= unlike");
        break;
    case 'r':
        if (b - a > 10)
            return puts("= too wide a range") < 0;
        snprintf(sql, sizeof sql, "SELECT 1 FROM member WHERE id BETWEEN %d AND %d AND pin IS NULL", a, b);
        report("= in range", "= out of range");
        break;
    case 'g':
        snprintf(sql, sizeof sql,
                 "SELECT isbn FROM loan WHERE member = %d GROUP BY member HAVING count(*) > 4", a);
        report("= a large group", "= no large group");
        break;
    case 'a':
        all_returned(a);
        break;
    }
    return 0;
}
