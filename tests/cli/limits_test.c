/* The table of docs/limits.md, through the program, with little memory and time. */
#include "support/cli.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#define SCHEMA "CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT CHECK (a <> ''));\n"
#define XML_MUTATE "xml mutate a.dtd x -o out"

enum { CAP_SECONDS = 30, MIB = 1 << 20 };

static Cli *capped_cli(void)
{
    Cli *cli = cli_new();
    assert_int_equal(setrlimit(RLIMIT_CPU, &(struct rlimit){CAP_SECONDS, CAP_SECONDS}), 0);
    if (dlsym(RTLD_DEFAULT, "__asan_init")) /* which reserves terabytes */
        cli_set_variable(cli, "ASAN_OPTIONS=exitcode=99:hard_rss_limit_mb=1024");
    else
        assert_int_equal(setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 30, RLIM_INFINITY}), 0);
    cli_write(cli, "schema.sql", SCHEMA);
    cli_write(cli, "a.dtd", "<!ELEMENT a (#PCDATA | a)*>");
    cli_write(cli, "matrix.tsv", "a\t1\tr\n");
    return cli;
}

/* A file's text: `head`, `count` times `opening` with its # as a number, as often `closing`, and `tail`. */
typedef struct {
    const char *head, *opening;
    int count;
    const char *closing, *tail;
} Text;

static void write_text(Cli *cli, const char *name, Text text)
{
    g_autoptr(GString) out = g_string_new(text.head);
    int before = (int)strcspn(text.opening, "#");
    for (int i = 1; i <= text.count; i++) {
        g_string_append_len(out, text.opening, before);
        if (text.opening[before])
            g_string_append_printf(out, "%d%s", i, text.opening + before + 1);
    }
    for (int i = 0; *text.closing && i < text.count; i++)
        g_string_append(out, text.closing);
    cli_write(cli, name, g_string_append(out, text.tail)->str);
}

static void refuses_a_file_one_byte_too_large(G_GNUC_UNUSED void **state)
{
    static const struct {
        off_t mebibytes;
        const char *arguments, *message;
    } cases[] = {
        {1024, "generate x/a", "limit of 1 GiB"},
        {8, "generate schema.sql --config x/a", "limit of 8 MiB"},
        {64, "generate schema.sql --groups x", "limit of 64 MiB"},
        {16, "generate schema.sql --cover x/a", "limit of 16 MiB"},
        {8, "test x/a --schema schema.sql", "limit of 8 MiB"},
        {64, "test --order x/a --schema schema.sql -- true", "limit of 64 MiB"},
        {1024, "score matrix.tsv x/a", "limit of 1 GiB"},
        {1024, "reduce --lcov x/a", "limit of 1 GiB"},
        {8, "xml generate x/a -o out", "8 MiB"},
        {8, "xml mutate a.dtd x/a -o out", "8 MiB"},
    };
    g_autoptr(Cli) cli = capped_cli();
    cli_write(cli, "x/a", "");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(truncate(cli_path(cli, "x/a"), cases[i].mebibytes * MIB + 1), 0);
        assert_contains(cli_run(cli, 2, "%s", cases[i].arguments)->err->str, cases[i].message);
    }
}

static void names_the_limit_that_a_text_passes(G_GNUC_UNUSED void **state)
{
    static const struct {
        Text text;
        const char *arguments, *message;
    } cases[] = {
        {{"rows: ", "[", 64, "]", ""}, "generate schema.sql --config x", "limit of 64 levels"},
        {{"a: &a [1,1,1,1,1,1,1,1,1]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\nc: [", "*b,", 10000, "", "]"},
         "generate schema.sql --config x",
         "limit of 1000000 values"},
        {{"SELECT 1 FROM t WHERE ", "(id = 1 OR ", 125, "a)", ""},
         "generate schema.sql --cover x",
         "250 levels"},
        {{"SELECT 1 FROM t WHERE id", "+1", 1001, "", ""}, "generate schema.sql --cover x", "1000 levels"},
        {{"SELECT 1 FROM t WHERE ", "CASE ", 20, "id WHEN 1 THEN 1 WHEN 2 THEN 2 END + ", "1"},
         "generate schema.sql --cover x",
         "1000000 terms"},
        {{"SELECT 1 FROM t WHERE id IN (0", ",#", 13000, "", ")"},
         "generate schema.sql --cover x",
         "limit of 64 KiB"},
        {{"SELECT a FROM t;\nDELETE\u00a0FROM t", "", 0, "", ""},
         "generate schema.sql --cover x",
         "x:2: the statement has a no-break space"},
        {{"", "<a>", 258, "</a>", ""}, XML_MUTATE, "256"},
        {{"<a", " b#=''", 10001, "", "/>"}, XML_MUTATE, "10000 attributes"},
        {{"a\t1e15\tr\nb\t1.1e15\tr\n", "", 0, "", ""},
         "reduce x",
         "x:2: the cost \"1.1e15\" is not a number from 0 to 10^15"},
    };
    g_autoptr(Cli) cli = capped_cli();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_text(cli, "x", cases[i].text);
        assert_contains(cli_run(cli, 2, "%s", cases[i].arguments)->err->str, cases[i].message);
    }
}

static void refuses_parameters_that_repeat_too_much(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = capped_cli();
    g_autofree char *value = g_strnfill(100000, 'x');
    g_autofree char *head = g_strconcat("- command: cat\n  params: {a: ", value, "}\n  args: [", NULL);
    write_text(cli, "x", (Text){head, "$a$a,", 100000, "", "]"});
    assert_contains(cli_run(cli, 2, "test x --schema schema.sql")->err->str, "256 MiB");
}

static void refuses_numbers_past_their_range(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"generate --rows 1000000000001", "from 0 to 10^12"},
        {"generate --jobs 1025", "from 1 to 1024"},
        {"generate --shard 1/1000001", "at most 1000000"},
        {"generate --seed 18446744073709551616", "to 18446744073709551615"},
        {"test --timeout 604801", "from 1ms to a week"},
        {"test --timeout 0.0009", "from 1ms to a week"},
    };
    g_autoptr(Cli) cli = capped_cli();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_contains(cli_run(cli, 2, "%s", cases[i][0])->err->str, cases[i][1]);
}

/* Each is large enough to pass the cap if its time or memory grew with the square of its size. */
static void takes_large_inputs(G_GNUC_UNUSED void **state)
{
    static const struct {
        Text text;
        const char *arguments, *output;
    } cases[] = {
        {{SCHEMA "INSERT INTO t VALUES (0, 'a')", ",(#,'a')", 30000, "", ";"},
         "generate x/a --append --rows 1",
         "(30001, "},
        {{"CREATE TABLE t (n INT NOT NULL CHECK (n BETWEEN 2 AND 99999 AND n NOT IN (0", ",#0", 20000, "",
          ")));"},
         "generate x/a --rows 1",
         "INSERT"},
        {{"", "town #\n", 100000, "", ""}, "generate schema.sql --groups x --rows 9", "'town "},
        {{"tables:\n t:\n  fixed_rows:\n", "  - {id: #}\n", 3000, "", ""},
         "generate schema.sql --config x/a --rows 3001",
         "(3001, "},
        {{"sql: SELECT :a\ncases:\n- name: n\n  each:\n", "  - params: {a: #}\n", 20000, "", ""},
         "test x/a --schema schema.sql -f 20000",
         "1 passed"},
        {{"", "-- name: n\nDROP TABLE t#;\n", 50000, "", "SELECT a FROM t WHERE id = 7"},
         "generate schema.sql --cover x/a",
         "(7, "},
        {{"", "t#\t1\tr\n", 100000, "", "best\t0.5\tr s\n"}, "reduce x/a", "best\n"},
    };
    g_autoptr(Cli) cli = capped_cli();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_text(cli, "x/a", cases[i].text);
        const ProcessResult *result = cli_run(cli, 0, "%s", cases[i].arguments);
        assert_contains(result->out->str, cases[i].output);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_a_file_one_byte_too_large),
        cmocka_unit_test(names_the_limit_that_a_text_passes),
        cmocka_unit_test(refuses_parameters_that_repeat_too_much),
        cmocka_unit_test(refuses_numbers_past_their_range),
        cmocka_unit_test(takes_large_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
