"""Writes C programs of any size on the schema of examples/explore, for the benchmarks of C."""
import random

# Each has about ten branches. @0 to @3 are numbers that differ from one copy to the next.
COMMANDS = ["""
    Rows *member = select_rows("SELECT tier, balance, town FROM member WHERE card = %Q", a);
    int amount = atoi(b);
    if (!next_row(member))
        say("no such card");
    else if (amount < @0)
        say("too little");
    else if (number(member, 1) < amount + @1)
        say("too much");
    else if (number(member, 0) == @2 % 3)
        say("a favoured tier");
    else if (strcmp(text(member, 2), "hamlet-58") == 0)
        say("far away");
""", """
    Rows *loans = select_rows("SELECT days, state FROM loan WHERE member = %d", atoi(a) + @0);
    int count = 0, days = 0;
    while (next_row(loans)) {
        count++;
        if (strcmp(text(loans, 1), "out") == 0)
            days += number(loans, 0);
    }
    if (count == 0)
        say("no loans");
    else if (days > 20 + @1 % 20)
        say("overdue");
    else if (count > 2)
        say("a keen reader");
""", """
    int width = atoi(a), height = atoi(b);
    if (width < @0 || height < 1)
        say("too small");
    else if (width > 90000)
        say("too wide");
    else if (width + 3 * height == @1 + 5000)
        say("an exact fit");
    else if (height % 7 == @2 % 7)
        say("odd");
""", """
    Rows *book = select_rows("SELECT shelf, price FROM book WHERE isbn = %Q", a);
    if (!next_row(book))
        say("no such book");
    else if (strncmp(b, "move@0", 5) != 0)
        say("left alone");
    else if (number(book, 1) > 1000 + @1 % 100)
        say("precious");
    else if (number(book, 0) != 5000 + @2 % 100 * 13)
        say("another shelf");
    else if (change("UPDATE loan SET days = days + @3 WHERE isbn = %Q", a) > 0)
        say("renewed");
"""]


def source(commands: int) -> str:
    """It includes report.h, and takes a command and two values."""
    draw = random.Random(commands)
    functions, tests = [], []
    for index in range(commands):
        body = COMMANDS[index % len(COMMANDS)]
        for hole in range(4):
            body = body.replace(f"@{hole}", str(draw.randrange(10, 999)))
        functions.append(f"static void command{index}(const char *a, const char *b)\n{{{body}}}\n")
        word = "".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=6))
        tests.append(f'if (strcmp(command, "{word}") == 0)\n        command{index}(a, b);\n')
    dispatch = "static void dispatch(const char *command, const char *a, const char *b)\n"
    dispatch += f"{{\n    {'    else '.join(tests)}}}\n"
    return "\n".join(['#include "report.h"\n', *functions, dispatch])


def chain(tests: int) -> str:
    """One function of independent tests on the same inputs and row, whose paths are exponentially many."""
    draw = random.Random(1)
    kinds = ["x * {0} + y == {1}", "number(row, 0) == 1000 + {1} % 4000 && y > {0}",
             'strcmp(command, "w{1}") == 0', "x > {1}"]
    conditions = [kinds[index % len(kinds)].format(draw.randrange(2, 9), draw.randrange(999, 99999))
                  for index in range(tests)]
    return """#include "report.h"
static void dispatch(const char *command, const char *a, const char *b)
{
    int x = atoi(a), y = atoi(b);
    Rows *row = select_rows("SELECT balance FROM member WHERE id = %d", x + 700000);
    if (!next_row(row))
        return;
""" + "".join(f'    if ({condition})\n        say("yes");\n' for condition in conditions) + "}\n"
