/* static_app DATABASE SQL: no library can be loaded into it. */
#include <sqlite3.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    sqlite3 *db;
    if (count != 3)
        return 2;
    int status = sqlite3_open(arguments[1], &db) || sqlite3_exec(db, arguments[2], NULL, NULL, NULL);
    puts(sqlite3_errmsg(db));
    sqlite3_close(db);
    return status;
}
