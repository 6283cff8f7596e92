#include "store/c_code.h"
#include "support/cli.h"

#define CC BUILD_DIR "/dbassay-cc"

static char *shell(Cli *cli, const char *script)
{
    const char *environment[] = {"CC=" CC, "ASAN_OPTIONS=detect_leaks=0", NULL};
    ProcessSpec spec = {(const char *[]){"sh", "-ec", script, NULL}, environment, cli_path(cli, "."),
                        .time_limit = 60};
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    if (result.status)
        fail_msg("%s: %s%s", script, result.out->str, result.err->str);
    return g_strdup(result.out->str);
}

static void expect_output(Cli *cli, const char *script, const char *expected)
{
    g_autofree char *output = shell(cli, script);
    assert_string_equal(output, expected);
}

static Store *recorded(Cli *cli)
{
    Store *store = store_open(cli_path(cli, ".dbassay/run.db"), false, NULL);
    assert_non_null(store);
    return store;
}

/* A line for each test: its name, and the lines of `file` where the nodes start that it covers. */
static void expect_nodes(Cli *cli, const char *file, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Store) store = recorded(cli);
    g_autoptr(GString) text = g_string_new(NULL);
    const GPtrArray *tests = store_tests(store, &arena), *requirements = store_requirements(store, &arena);
    FOR_EACH(const StoreTest, test, tests) {
        g_autoptr(GArray) ids = store_coverage(store, test->id);
        g_string_append(text, test->name);
        for (guint i = 0; i < ids->len; i++) {
            const StoreRequirement *node = requirements->pdata[g_array_index(ids, uint32_t, i) - 1];
            if (g_str_equal(node->kind, "node") && g_str_equal(node->file, file))
                g_string_append_printf(text, " %d", node->line);
        }
        g_string_append_c(text, '\n');
    }
    assert_string_equal(text->str, expected);
}

static void cases_leave_a_residue(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "fee.c",
              "int main(int count, char **words)\n"
              "{\n"
              "    int fee = 0;\n"
              "    if (count > 1)\n"
              "        fee = 5;\n"
              "    if (count == 2)\n"
              "        return fee - 5;\n"
              "    return fee;\n"
              "}\n");
    cli_write(cli, "cases.yaml",
              "cases:\n- {name: none, command: [./fee]}\n- {name: one, command: [./fee, a]}\n");
    expect_output(cli, "$CC -O2 fee.c -o fee", "");
    assert_contains(
        cli_run(cli, 0, "test")->out->str,
        "5 of 5 nodes (100.0%), 4 of 4 edges (100.0%), 2 of 4 paths (50.0%), 4 of 6 def-use pairs");
    expect_nodes(cli, "fee.c", "none 1 6 8\none 1 5 6 7\n");
    assert_contains(cli_run(cli, 0, "report")->out->str, "60.0%    50.0%    25.0%    50.0%  none\n");
    assert_contains(cli_run(cli, 0, "report --uncovered -")->out->str,
                    "fee.c:1:\n  - path: the path from here to 5, 8\n  - path: the path from here to 6, 7\n"
                    "fee.c:7:\n  - def-use: fee as set at 3\nfee.c:8:\n  - def-use: fee as set at 5\n");
    assert_contains(cli_run(cli, 0, "report --json")->out->str,
                    "\"covered\": {\"node\": 5, \"edge\": 4, \"path\": 2, \"def-use\": 4}");

    assert_contains(cli_run(cli, 0, "test --no-paths --filter none")->out->str, "2 of 4 edges (50.0%)\n");
    assert_contains(cli_run(cli, 0, "report --lcov -")->out->str,
                    "/fee.c\nFN:1,main\nFNDA:1,main\nFNF:1\nFNH:1\n"
                    "BRDA:4,0,0,0\nBRDA:4,0,1,1\nBRDA:6,0,2,0\nBRDA:6,0,3,1\nBRF:4\nBRH:2\n"
                    "DA:1,1\nDA:3,1\nDA:4,1\nDA:5,0\nDA:6,1\nDA:7,0\nDA:8,1\nLF:7\nLH:5\nend_of_record\n");
}

/* Without paths, two tests of one value are one branch. With them, each keeps its own. */
static void joined_tests_keep_their_edges(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "kind.c",
              "#include <stdio.h>\n"
              "int main(int count, char **words) {\n"
              "  const char *at = words[1];\n"
              "  if (*at >= '0' && *at <= '9') puts(\"digit\");\n"
              "  if (*at < 'a' || !(*at <= 'z')) puts(\"other\");\n"
              "  if (*at++ >= 'a' && *at == '!') puts(\"cry\");\n"
              "}\n");
    expect_output(cli, "$CC -O2 kind.c -o kind; for word in ! 5 a! '~'; do ./kind $word; done",
                  "other\ndigit\nother\ncry\nother\n");
    for (const char *first = "!5a~"; *first; first++) {
        cli_run(cli, 0, "test -- ./kind '%c'", *first);
        g_autofree char *apart = g_strdup(cli_run(cli, 0, "report --lcov -")->out->str);
        cli_run(cli, 0, "test --no-paths -- ./kind '%c'", *first);
        assert_string_equal(cli_run(cli, 0, "report --lcov -")->out->str, apart);
    }
}

static void survives_forks_threads_and_crashes(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "work.c",
              "void *plain(void *p) { return p; }\n"
              "void *threaded(void *p) { return p; }\n"
              "void *forked(void *p) { return p; }\n"
              "int crash(volatile int *p) { return *p; }\n"
              "void unused(void) {}\n");
    cli_write(cli, "suite.c",
              "#include <pthread.h>\n#include <signal.h>\n#include <sys/wait.h>\n#include <dbassay.h>\n"
              "void *plain(void *), *threaded(void *), *forked(void *); int crash(volatile int *);\n"
              "int main(void) {\n"
              "  pthread_t thread;\n"
              "  for (int i = 0; i < 700; i++) if (dbassay_test(\"plain\")) plain(0);\n"
              "  if (dbassay_test(\"thread\"))\n"
              "    plain(0), pthread_create(&thread, 0, threaded, 0), pthread_join(thread, 0);\n"
              "  if (dbassay_test(\"fork\") && !fork()) forked(0), raise(SIGKILL);\n"
              "  wait(0);\n"
              "  return dbassay_test(\"crash\") && crash(0);\n"
              "}\n");
    expect_output(cli,
                  "$CC -O2 -fPIC -shared work.c -o libwork.so\n"
                  "$CC -I'" SOURCE_DIR "/runtime' suite.c -L. -lwork -Wl,-rpath,. -pthread -o suite",
                  "");
    cli_run(cli, 1, "test -- ./suite");
    expect_nodes(cli, "work.c", "plain 1\nthread 1 2\nfork 3\ncrash 4\n(outside any test)\n");
}

static void stands_in_for_cc(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "a.h", "#define ANSWER 42\n");
    cli_write(
        cli, "a.c",
        "#include <setjmp.h>\n#include \"a.h\"\n"
        "static jmp_buf back;\n"
        "static void leave(int *p) { if (*p) longjmp(back, 1); }\n"
        "static int jump(int n) { void *to[] = {&&x, &&y}; goto *to[n]; x: return 0; y: return ANSWER; }\n"
        "static void clean(int *p) { *p = 0; }\n"
        "static int tidy(int n) { __attribute__((cleanup(clean))) int m = n; leave(&m); return m; }\n"
        "int answer(void) { return setjmp(back) ? jump(1) : tidy(1); }\n");
    cli_write(cli, "b.c",
              "#include <stdio.h>\nint answer(void);\nint main(void) { printf(\"%d\", answer()); }\n");
    expect_output(cli, "echo ANSWER | $CC -include a.h -E -P -; $CC -MM a.c", "42\na.o: a.c a.h\n");
    expect_output(cli,
                  "$CC -Os -g -fexceptions -MMD -c a.c; cat a.d; ar rc liba.a a.o; $CC b.c -L. -la; ./a.out",
                  "a.o: a.c a.h\n42");
    cli_run(cli, 0, "test -- ./a.out");
    assert_contains(cli_run(cli, 0, "report --lcov -")->out->str, "FNDA:1,jump\n");
    cli_run(cli, 0, "test --no-paths -- ./a.out");
    assert_contains(cli_run(cli, 0, "report --lcov -")->out->str, "FNDA:1,leave\n");
}

static GPtrArray *mutants_of(Cli *cli, const char *source, Arena *arena)
{
    cli_write(cli, "rules.c", source);
    expect_output(cli, "$CC -O1 -w rules.c -o rules", "");
    cli_run(cli, 0, "test -- ./rules");
    g_autoptr(Store) store = recorded(cli);
    return store_c_mutants(store, arena);
}

static void compare_with_rebuilt(Cli *cli, const char *source, const StoreCMutant *mutant, Arena *arena)
{
    const char *at = source;
    for (int line = 1; line < mutant->line; line++)
        at = strchr(at, '\n') + 1;
    assert_true(g_str_has_prefix(at, mutant->source));
    at += mutant->column - 1;
    assert_true(g_str_has_prefix(at, mutant->before));
    cli_write(cli, "edited.c",
              arena_printf(arena, "%.*s%s%s", (int)(at - source), source, mutant->after,
                           at + strlen(mutant->before)));
    g_autofree char *rebuilt = shell(cli, "cc -w edited.c -o edited; ./edited | head -n 40");
    expect_output(cli, arena_printf(arena, "%s ./rules | head -n 40", mutant->setting), rebuilt);
}

/* bench/coverage.py compares them all. */
static void mutants_do_what_their_text_says(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    g_auto(Arena) arena = {0};
    g_autofree char *source = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/tests/instrument/rules.c.in", &source, NULL, NULL));
    const GPtrArray *mutants = mutants_of(cli, source, &arena);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const StoreCMutant, mutant, mutants) {
        bool is_unreached = strstr(mutant->source, "puts(argv") || strstr(mutant->source, "exit(");
        assert_int_equal(mutant->tests->len, !is_unreached);
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, mutant->op));
        g_hash_table_insert(counts, (void *)mutant->op, GUINT_TO_POINTER(count + 1));
        if (count < 2 || g_str_equal(mutant->op, "logical"))
            compare_with_rebuilt(cli, source, mutant, &arena);
    }
    assert_int_equal(g_hash_table_size(counts), 7);

    g_autoptr(Cli) elsewhere = cli_new();
    g_autoptr(GString) moved = g_string_prepend(g_string_new(source), "\n\n");
    g_string_replace(moved, "\n", "\r\n", 0);
    const GPtrArray *again = mutants_of(elsewhere, moved->str, &arena);
    assert_int_equal(again->len, mutants->len);
    FOR_EACH(const StoreCMutant, mutant, again)
        assert_string_equal(mutant->id, ((StoreCMutant *)mutants->pdata[mutant_at])->id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_leave_a_residue),
        cmocka_unit_test(joined_tests_keep_their_edges),
        cmocka_unit_test(survives_forks_threads_and_crashes),
        cmocka_unit_test(stands_in_for_cc),
        cmocka_unit_test(mutants_do_what_their_text_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
