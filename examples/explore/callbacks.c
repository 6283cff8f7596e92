/* callbacks [-v] [-s SHELF] [--town NAME] [CARD]: sqlite3_exec, sqlite3_mprintf, getopt and switch. */
#include <getopt.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sqlite3 *db;

struct member {
    int found, id, tier;
};

struct tally {
    int loans, late, lost;
    double fines;
};

static void each(int (*visit)(void *, int, char **, char **), void *data, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    sqlite3_exec(db, sql, visit, data, NULL);
    sqlite3_free(sql);
}

static int read_member(void *data, int count, char **values, char **names)
{
    *(struct member *)data = (struct member){1, atoi(values[0]), atoi(values[1])};
    return 0;
}

static int add_loan(void *data, int count, char **values, char **names)
{
    struct tally *tally = data;
    tally->loans++;
    if (strcmp(values[0], "lost") == 0)
        tally->lost = 1;
    if (atoi(values[1]) > 30)
        tally->late++;
    tally->fines += atof(values[2]);
    return 0;
}

static int read_number(void *data, int count, char **values, char **names)
{
    *(double *)data = values[0] ? atof(values[0]) : 0;
    return 0;
}

static const char *judge(struct tally tally)
{
    if (tally.lost)
        return "= has lost a book";
    if (tally.loans == 0)
        return "= has never borrowed";
    if (tally.late >= 2)
        return "= is often late";
    if (tally.fines > 50)
        return "= owes much";
    return tally.loans > 4 ? "= reads a lot" : "= is in good standing";
}

static const char *show_member(const char *card, int verbose)
{
    struct member member = {0};
    struct tally tally = {0};
    each(read_member, &member, "SELECT id, tier FROM member WHERE card = %Q", card);
    if (!member.found)
        return "= no such card";
    switch (member.tier) {
    case 3:
        return verbose ? "= a patron, at length" : "= a patron";
    case 1:
        puts("= a student");
        break;
    }
    each(add_loan, &tally, "SELECT state, days, fine FROM loan WHERE member = %d", member.id);
    return judge(tally);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {{"town", required_argument, NULL, 't'}, {0}};
    int verbose = 0;
    double number = 0;
    sqlite3_open(getenv("DATABASE_URL"), &db);
    for (int letter; (letter = getopt_long(argc, argv, "vs:", options, NULL)) != -1;) {
        switch (letter) {
        case 'v':
            verbose = 1;
            break;
        case 's':
            each(read_number, &number, "SELECT max(price) FROM book WHERE shelf = %ld",
                 5000 + 13 * atol(optarg));
            puts(number > 1000 ? "= a precious shelf" : number > 0 ? "= a plain shelf" : "= an empty shelf");
            return 0;
        case 't':
            each(read_number, &number, "SELECT count(*) FROM member WHERE town = '%q'", optarg);
            puts(number == 1 ? "= a lone member" : number == 0 ? "= no members" : "= several members");
            return 0;
        default:
            puts("= unknown option");
            return 2;
        }
    }
    puts(optind < argc ? show_member(argv[optind], verbose) : "= no card was named");
    return 0;
}
