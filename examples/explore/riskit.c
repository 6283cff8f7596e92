/* riskit COMMAND A B: insurance estimates on the census schema of the RiskIt application. */
#include "report.h"

static void person(int ssn)
{
    Rows *user = select_rows("SELECT AGE, SEX, ZIP FROM userrecord WHERE SSN = %d", ssn);
    if (!next_row(user)) {
        say("no such person");
        return;
    }
    int score = 0, age = number(user, 0);
    if (age < 21)
        score += 3;
    else if (age > 75)
        score += 5;
    Rows *job = select_rows("SELECT WEEKWAGE, WORKWEEKS, INDUSTRYCODE FROM job WHERE SSN = %d", ssn);
    if (!next_row(job)) {
        say("no job");
    } else if (number(job, 1) == 0) {
        say("did not work");
    } else {
        Rows *industry =
            select_rows("SELECT STABILITY FROM industry WHERE INDUSTRYCODE = %d", number(job, 2));
        if (next_row(industry) && number(industry, 0) % 50 == 7)
            score += 2;
        if (number(job, 0) / number(job, 1) > 100)
            say("high pay for few weeks");
    }
    Rows *money = select_rows("SELECT CAPITALGAINS, CAPITALLOSSES FROM investment WHERE SSN = %d", ssn);
    if (next_row(money) && number(money, 0) - 1.5 * number(money, 1) < -500)
        score += 4;
    say(score >= 9 ? "high risk" : score > 0 ? "some risk" : "low risk");
}

static void district(const char *zip, int oldest)
{
    int people = 0, seniors = 0;
    long wages = 0;
    Rows *rows = select_rows(
        "SELECT u.AGE, j.WEEKWAGE FROM userrecord u, job j WHERE u.SSN = j.SSN AND u.ZIP = %Q", zip);
    while (next_row(rows)) {
        people++;
        if (number(rows, 0) > 70) {
            seniors++;
            wages += number(rows, 1);
        }
    }
    if (people == 0)
        say("an empty district");
    else if (seniors >= 3)
        say("a district of seniors");
    else if (wages > 1200)
        say("well-paid seniors");
    else
        say(people > oldest ? "a crowded district" : "a quiet district");
}

static void wage(int industry, int occupation)
{
    Rows *mean = select_rows("SELECT MEANWEEKWAGE FROM wage WHERE INDUSTRYCODE = %d AND OCCUPATIONCODE = %d",
                             industry, occupation);
    if (!next_row(mean)) {
        say("no such trade");
        return;
    }
    Rows *best =
        select_rows("SELECT count(*), max(WEEKWAGE) FROM job WHERE INDUSTRYCODE = %d AND OCCUPATIONCODE = %d",
                    industry, occupation);
    next_row(best);
    if (number(best, 0) == 0)
        say("nobody works in it");
    else if (number(best, 1) > 20 * number(mean, 0))
        say("someone is paid far above the mean");
    else if (is_null(mean, 0))
        say("no mean is known");
}

static void namesake(const char *name, const char *zip)
{
    Rows *user =
        select_rows("SELECT SSN, CITIZENSHIP FROM userrecord WHERE NAME = %Q AND ZIP = %Q", name, zip);
    if (!next_row(user)) {
        say("no such name there");
        return;
    }
    if (is_null(user, 1))
        say("citizenship is unknown");
    if (!next_row(select_rows("SELECT 1 FROM education WHERE SSN = %d", number(user, 0))))
        say("no schooling is known");
    else if (next_row(select_rows("SELECT 1 FROM youth y WHERE SSN = %d AND EXISTS (SELECT 1 FROM migration "
                                  "WHERE SSN = y.SSN)",
                                  number(user, 0))))
        say("a young migrant");
}

static void raise_wage(int ssn, int amount)
{
    if (amount <= 0 || amount > 100) {
        say("a bad amount");
        return;
    }
    if (change("UPDATE job SET WEEKWAGE = WEEKWAGE + %d WHERE SSN = %d", amount, ssn) == 0) {
        say("no job to raise");
        return;
    }
    Rows *job = select_rows("SELECT WEEKWAGE, EMPLOYERSIZE FROM job WHERE SSN = %d", ssn);
    next_row(job);
    if (is_null(job, 0))
        say("no wage to raise");
    else if (number(job, 0) == 777)
        say(number(job, 1) < 10 ? "a lucky wage at a small firm" : "a lucky wage");
}

static void state(const char *abbreviation)
{
    Rows *name = select_rows("SELECT NAME FROM stateabbv WHERE ABBV = %Q", abbreviation);
    if (!next_row(name))
        say("no such state");
    else if (strlen(text(name, 0)) > 20)
        say("a state with a long name");
}

static void dispatch(const char *command, const char *a, const char *b)
{
    if (strcmp(command, "person") == 0)
        person(atoi(a));
    else if (strcmp(command, "district") == 0)
        district(a, atoi(b));
    else if (strcmp(command, "wage") == 0)
        wage(atoi(a), atoi(b));
    else if (strcmp(command, "namesake") == 0)
        namesake(a, b);
    else if (strcmp(command, "raise") == 0)
        raise_wage(atoi(a), atoi(b));
    else if (strcmp(command, "state") == 0)
        state(a);
}
