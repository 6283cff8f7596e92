/* unixusage COMMAND A B: reports on the schema of the UnixUsage application, a university's shell logs. */
#include "report.h"

static void login(const char *id, const char *password)
{
    Rows *user =
        select_rows("SELECT PASSWORD, YEARS_USING_UNIX, OFFICE_ID FROM USER_INFO WHERE USER_ID = %Q", id);
    if (!next_row(user)) {
        say("no such user");
    } else if (strcmp(text(user, 0), password) != 0) {
        say("a wrong password");
    } else if (is_null(user, 2)) {
        say("a user with no office");
    } else {
        Rows *office =
            select_rows("SELECT HAS_PRINTER FROM OFFICE_INFO WHERE OFFICE_ID = %d", number(user, 2));
        if (next_row(office) && number(office, 0))
            say(number(user, 1) > 20 ? "a veteran with a printer" : "a novice with a printer");
    }
}

static void transcript(const char *id, int pass)
{
    int courses = 0, failed = 0, total = 0;
    Rows *rows = select_rows("SELECT SCORE FROM TRANSCRIPT WHERE USER_ID = %Q", id);
    while (next_row(rows)) {
        courses++;
        total += number(rows, 0);
        if (number(rows, 0) < pass)
            failed++;
    }
    if (courses == 0)
        say("no courses");
    else if (failed >= 4)
        say("failing");
    else if (courses > 5 && total / courses > 70)
        say("honours");
}

static void course(const char *name, const char *department)
{
    Rows *found = select_rows(
        "SELECT COURSE_ID, GRADUATE_LEVEL FROM COURSE_INFO WHERE COURSE_NAME = %Q AND OFFERED_DEPT IN "
        "(SELECT DEPT_ID FROM DEPT_INFO WHERE DEPT_NAME = %Q)",
        name, department);
    if (!next_row(found)) {
        say("no such course there");
        return;
    }
    Rows *scores =
        select_rows("SELECT count(*), avg(SCORE) FROM TRANSCRIPT WHERE COURSE_ID = %d", number(found, 0));
    next_row(scores);
    if (number(scores, 0) < 3)
        say("a small course");
    else if (number(scores, 1) > 60)
        say(number(found, 1) ? "an easy graduate course" : "an easy course");
}

static void session(const char *id, int session_id)
{
    int lines = 0;
    Rows *rows = select_rows(
        "SELECT LINE_NO, COMMAND FROM USAGE_HISTORY WHERE USER_ID = %Q AND SESSION_ID = %d", id, session_id);
    while (next_row(rows)) {
        lines++;
        if (is_null(rows, 1))
            say("a blank line");
        else if (number(rows, 0) == 1)
            say("the first line");
    }
    if (lines > 1)
        say("a session of several lines");
}

static void enrol(const char *id, int course_id)
{
    Rows *level = select_rows(
        "SELECT u.GRADUATE, c.GRADUATE_LEVEL, u.DEPT_ID = c.OFFERED_DEPT FROM USER_INFO u, COURSE_INFO c "
        "WHERE u.USER_ID = %Q AND c.COURSE_ID = %d",
        id, course_id);
    if (!next_row(level)) {
        say("no such user or course");
    } else if (number(level, 0) < number(level, 1)) {
        say("too advanced");
    } else if (change("INSERT INTO TRANSCRIPT (USER_ID, COURSE_ID) VALUES (%Q, %d)", id, course_id) == 0) {
        say("enrolled already");
    } else {
        Rows *load = select_rows("SELECT count(*) FROM TRANSCRIPT WHERE USER_ID = %Q", id);
        next_row(load);
        if (number(load, 0) > 8)
            say("overloaded");
        else if (number(level, 2))
            say("enrolled at home");
    }
}

static void category(const char *name)
{
    Rows *found = select_rows("SELECT CATEGORY FROM UNIX_COMMAND WHERE UNIX_COMMAND = %Q", name);
    if (!next_row(found))
        say("no such command");
    else if (is_null(found, 0))
        say("no category");
}

static void dispatch(const char *command, const char *a, const char *b)
{
    if (strcmp(command, "login") == 0)
        login(a, b);
    else if (strcmp(command, "transcript") == 0)
        transcript(a, atoi(b));
    else if (strcmp(command, "course") == 0)
        course(a, b);
    else if (strcmp(command, "session") == 0)
        session(a, atoi(b));
    else if (strcmp(command, "enrol") == 0)
        enrol(a, atoi(b));
    else if (strcmp(command, "category") == 0)
        category(a);
}
