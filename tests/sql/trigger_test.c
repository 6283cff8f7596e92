#include "support/database.h"

#include "base/random.h"
#include "sql/trigger.h"

static void append_names(GString *out, const char *label, const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(out, "%s%s%s", i ? "," : label, (const char *)names->pdata[i],
                               i + 1 == names->len ? ")" : "");
}

static void append_conditions(GString *out, const char *label, const GPtrArray *conditions)
{
    for (guint i = 0; i < conditions->len; i++) {
        const SqlExpr *condition = conditions->pdata[i];
        g_string_append_printf(out, "%s[%.*s]", label, (int)condition->length, condition->start);
    }
}

static void append_lookups(GString *out, const char *label, const GPtrArray *lookups)
{
    for (guint i = 0; i < lookups->len; i++) {
        const SqlTriggerLookup *lookup = lookups->pdata[i];
        g_string_append_printf(out, "%s%s", label, lookup->conditional ? "?" : "");
        append_names(out, "(", lookup->columns);
        append_names(g_string_append(out, lookup->source), "(", lookup->source_columns);
        g_string_append(out, lookup->filter ? lookup->filter : "");
    }
}

static void assert_refusals(SqlDialect dialect, const char *when, const char *body, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    SqlTriggerFacts facts = sql_read_trigger(dialect, when, body, &arena);
    append_conditions(out, "", facts.refusals);
    append_conditions(out, "skip", facts.skips);
    assert_string_equal(out->str, expected);
}

static void assert_lookups(SqlDialect dialect, const char *body, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    SqlTriggerFacts facts = sql_read_trigger(dialect, NULL, body, &arena);
    append_lookups(out, "", facts.lookups);
    append_lookups(out, "remedy", facts.remedies);
    assert_string_equal(out->str, expected);
}

static void assert_names(SqlDialect dialect, const char *body, const char *expected)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) out = g_string_new(NULL);
    SqlTriggerFacts facts = sql_read_trigger(dialect, NULL, body, &arena);
    append_names(out, "sets(", facts.assigned);
    append_names(out, "writes(", facts.written);
    append_names(out, "reads(", facts.read);
    append_names(out, "calls(", facts.called);
    assert_string_equal(out->str, expected);
}

static void sqlite_refusals(G_GNUC_UNUSED void **state)
{
    assert_refusals(SQL_SQLITE, "NEW.a > 0", "BEGIN SELECT RAISE(ABORT, 'x') WHERE NEW.end = ''; END",
                    "[NEW.a > 0 AND NEW.end = '']");
    assert_refusals(SQL_SQLITE, NULL, "SELECT CASE NEW.a WHEN 1 THEN 0 WHEN 2 THEN RAISE(FAIL, 'x') END;",
                    "[((NEW.a) = (1)) IS NOT TRUE AND (NEW.a) = (2)]");
    assert_refusals(SQL_SQLITE, NULL, "SELECT RAISE(ABORT, 'x') FROM t WHERE a = NEW.a;",
                    "[EXISTS (SELECT 1 FROM t WHERE (a = NEW.a))]");
    assert_refusals(SQL_SQLITE, NULL, "SELECT RAISE(IGNORE) WHERE NEW.a; SELECT RAISE(ABORT, 'x');",
                    "skip[NEW.a]");
    assert_refusals(
        SQL_SQLITE, NULL,
        "INSERT INTO t VALUES (NEW.t); SELECT RAISE(ABORT, 'x') WHERE NEW.t NOT IN (SELECT a FROM t);"
        "SELECT RAISE(ABORT, 'x') WHERE NEW.t < 0",
        "[NEW.t < 0]");
}

static void postgres_refusals(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"IF NEW.a THEN RAISE 'x'; ELSIF NEW.b THEN NULL; ELSE RAISE EXCEPTION 'y'; END IF;",
         "[NEW.a][(NEW.b) IS NOT TRUE]"},
        {"IF NEW.a IS NULL THEN RETURN NEW; END IF; ASSERT NEW.a > 0, 'x';",
         "[NOT (NEW.a IS NULL) AND (NEW.a > 0) IS NOT TRUE]"},
        {"IF TG_OP = 'DELETE' THEN RETURN OLD; ELSIF TG_OP IN ('INSERT', 'UPDATE') AND NEW.a THEN RAISE 'x'; "
         "END IF;",
         "[NEW.a]"},
        {"CASE TG_OP WHEN 'UPDATE' THEN RAISE 'x'; ELSE IF NEW.a THEN RETURN NULL; END IF; END CASE;",
         "skip[NEW.a]"},
        {"IF OLD.a <> NEW.a OR NEW.b OR TG_ARGV[0] = 'x' THEN RAISE 'x'; END IF;", "[NEW.b]"},
        {"IF TG_NARGS > 0 THEN RETURN NEW; END IF; RAISE 'x';", ""},
        {"RAISE NOTICE 'x'; NEW.a := 1; IF NEW.a = 2 THEN RAISE 'x'; END IF;", ""},
        {"BEGIN RAISE 'x'; EXCEPTION WHEN OTHERS THEN NULL; END; ASSERT NEW.a;", "[(NEW.a) IS NOT TRUE]"},
        {"FOR i IN 1..NEW.a LOOP RAISE 'x'; END LOOP; IF NEW.b THEN RAISE 'y'; END IF;", "[NEW.b]"},
        {"DECLARE n int := length(NEW.a); BEGIN IF n > 5 THEN RAISE 'x'; END IF; END;",
         "[(length(NEW.a)) > 5]"},
        {"DECLARE n int := 1; BEGIN IF NEW.a THEN n := 2; END IF; IF n = 1 THEN RAISE 'x'; END IF; END;", ""},
        {"<<b>> BEGIN EXIT b WHEN NEW.a; RAISE 'x'; END;", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *body = g_strdup_printf("BEGIN %s RETURN NEW; END", cases[i][0]);
        assert_refusals(SQL_POSTGRES, NULL, body, cases[i][1]);
    }
    assert_refusals(SQL_POSTGRES, "(new.a < 0)", "NOTHING", "skip[new.a < 0]");
}

static void mysql_refusals(G_GNUC_UNUSED void **state)
{
    assert_refusals(SQL_MYSQL, NULL,
                    "IF NEW.a THEN SIGNAL SQLSTATE '01000'; ELSEIF NEW.b THEN SIGNAL SQLSTATE '45000' SET "
                    "MESSAGE_TEXT = 'x'; END IF",
                    "[(NEW.a) IS NOT TRUE AND NEW.b]");
    assert_refusals(SQL_MYSQL, NULL, "b: BEGIN IF NEW.a THEN LEAVE b; END IF; SIGNAL SQLSTATE '45000'; END b",
                    "[(NEW.a) IS NOT TRUE]");
    assert_refusals(SQL_MYSQL, NULL,
                    "BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; SIGNAL SQLSTATE '45000'; END",
                    "");
    assert_refusals(SQL_MYSQL, NULL, "IF @off IS NULL THEN SIGNAL SQLSTATE '45000'; END IF", "");
}

static void lookups_act_as_foreign_keys(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"(SELECT id FROM p WHERE id = NEW.a) IS NULL", "(a)p(id)"},
        {"NEW.a IS NOT NULL AND NOT EXISTS (SELECT 1 FROM p x WHERE NEW.a = x.id AND x.k = NEW.b AND x.kind "
         "= 'a')",
         "(a,b)p(id,k)(kind = 'a')"},
        {"NEW.a NOT IN (SELECT id FROM p) OR (SELECT count(*) FROM q WHERE id = NEW.b) = 0",
         "(a)p(id)(b)q(id)"},
        {"NEW.b AND NOT EXISTS (SELECT 1 FROM p WHERE id = NEW.a)", "remedy?(a)p(id)"},
        {"(SELECT p.kind FROM p WHERE id = NEW.a) != 'a'", "remedy(a)p(id)((kind) != 'a') IS NOT TRUE"},
        {"NOT (SELECT live FROM p WHERE id = NEW.a)", "remedy(a)p(id)(NOT (live)) IS NOT TRUE"},
        {"EXISTS (SELECT 1 FROM p WHERE id = NEW.a)", ""},
        {"(SELECT id FROM p WHERE id = NEW.a) IS NOT NULL", ""},
        {"NOT EXISTS (SELECT 1 FROM p WHERE id = NEW.a AND n > NEW.b)", ""},
        {"NOT EXISTS (SELECT max(n) FROM p WHERE id = NEW.a)", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *body =
            g_strdup_printf("SELECT CASE WHEN %s THEN RAISE(ABORT, 'x') END;", cases[i][0]);
        assert_lookups(SQL_SQLITE, body, cases[i][1]);
    }
    assert_lookups(SQL_POSTGRES,
                   "BEGIN PERFORM 1 FROM s.p WHERE id = NEW.a; IF NOT FOUND THEN RAISE 'x'; END IF; END",
                   "(a)p(id)");
    assert_lookups(SQL_POSTGRES,
                   "DECLARE r p%ROWTYPE; BEGIN SELECT * INTO r FROM p WHERE id = NEW.a; IF r.gone THEN RAISE "
                   "'x'; END IF; END",
                   "remedy(a)p(id)((gone)) IS NOT TRUE");
    assert_lookups(SQL_MARIADB,
                   "BEGIN DECLARE n INT DEFAULT 0; SELECT count(*) INTO n FROM p WHERE id = NEW.a; IF n = 0 "
                   "THEN SIGNAL SQLSTATE '45000'; END IF; END",
                   "(a)p(id)");
}

static void names_are_those_that_an_insert_can_reach(G_GNUC_UNUSED void **state)
{
    assert_names(SQL_POSTGRES,
                 "BEGIN IF TG_OP = 'DELETE' THEN DELETE FROM gone; RETURN OLD; END IF; NEW.\"At\" = now();"
                 "INSERT INTO s.log (a) SELECT extract(day FROM x) FROM (a JOIN b USING (id)), c WHERE x IS "
                 "DISTINCT FROM y "
                 "ON CONFLICT (a) DO UPDATE SET a = 1, b = 2 RETURNING id INTO NEW.log; RETURN NEW; END",
                 "sets(At,log)writes(log)reads(a,b,c)calls(now,extract)");
    assert_names(SQL_POSTGRES, "( UPDATE ONLY a SET x = 1 FROM b; DELETE FROM c USING d; );",
                 "writes(a,c)reads(b,d)");
    assert_names(SQL_POSTGRES, "BEGIN FOR r IN SELECT * FROM a FOR UPDATE LOOP PERFORM s.f(r); END LOOP; END",
                 "reads(a)calls(f)");
    assert_names(SQL_SQLITE,
                 "INSERT OR REPLACE INTO a(x) VALUES (replace(1, 2, 3)); UPDATE OR IGNORE [b c] SET x = 1;",
                 "writes(a,b c)calls(replace)");
    assert_names(SQL_MYSQL, "BEGIN SET NEW.a = 1, NEW.b = 2; CALL p; UPDATE a JOIN b ON x SET y = 1; END",
                 "sets(a,b)writes(a,b)calls(p)");
    assert_names(SQL_MYSQL,
                 "BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION INSERT INTO a VALUES (1); SET NEW.x = 1; "
                 "DELETE FROM b; END",
                 "sets(x)writes(a,b)");
}

static void append_random_test(GString *out, uint64_t *random)
{
    static const char *const tests[] = {"NEW.a > 0",    "NEW.b = 1", "NEW.a IS NULL",    "NEW.a < NEW.b",
                                        "v = 1",        "v > NEW.b", "TG_OP = 'INSERT'", "OLD.a = 1",
                                        "TG_NARGS = 0", "FOUND"};
    uint64_t bits = random_next(random);
    g_string_append(out, random_take(&bits, 4) ? "" : "NOT ");
    g_string_append(out, tests[random_take(&bits, G_N_ELEMENTS(tests))]);
    if (random_take(&bits, 3) == 0)
        append_random_test(g_string_append(out, random_take(&bits, 2) ? " AND " : " OR "), random);
}

/* In a form, ? is a test and # is more statements. */
static void append_random_statements(GString *out, int depth, uint64_t *random)
{
    static const char *const forms[] = {
        "RAISE 'x';",
        "RETURN NEW;",
        "v := NEW.a;",
        "v := v + 1;",
        "NEW.b := 1;",
        "ASSERT ?;",
        "SELECT n INTO v FROM p WHERE id = NEW.a;",
        "PERFORM 1 FROM p WHERE id = NEW.b;",
        "IF ? THEN RAISE 'x'; END IF;",
        "IF ? THEN # END IF;",
        "IF ? THEN # ELSE # END IF;",
        "IF ? THEN # ELSIF ? THEN # END IF;",
        "BEGIN # EXCEPTION WHEN raise_exception OR assert_failure THEN # END;",
        "FOR i IN 1..2 LOOP EXIT WHEN ?; # END LOOP;",
        "<<b>> BEGIN EXIT b WHEN ?; # END;"};
    enum { FLAT_FORMS = 9 };
    for (uint64_t count = 1 + random_below(random_next(random), 3); count; count--) {
        for (const char *at =
                 forms[random_below(random_next(random), depth ? G_N_ELEMENTS(forms) : FLAT_FORMS)];
             *at; at++) {
            if (*at == '?')
                append_random_test(out, random);
            else if (*at == '#')
                append_random_statements(out, depth - 1, random);
            else
                g_string_append_c(out, *at);
        }
    }
}

static void postgres_refuses_every_row_that_a_refusal_names(G_GNUC_UNUSED void **state)
{
    g_autoptr(Db) db = open_scratch_with(
        SQL_POSTGRES,
        "CREATE TABLE t (a int, b int); CREATE TABLE p AS VALUES (0, 1), (1, NULL); ALTER TABLE p RENAME "
        "column1 TO id;"
        "ALTER TABLE p RENAME column2 TO n; CREATE VIEW v AS VALUES (0), (1), (2), (NULL);"
        "CREATE VIEW candidates (a, b) AS SELECT x.column1, y.column1 FROM v x, v y;"
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';"
        "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f();"
        "CREATE FUNCTION accepts(int, int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN INSERT INTO t VALUES ($1, "
        "$2);"
        "RETURN TRUE; EXCEPTION WHEN raise_exception OR assert_failure THEN RETURN FALSE; END';");
    uint64_t random = 1;
    int64_t confirmed = 0;
    for (int i = 0; i < 600; i++) {
        g_auto(Arena) arena = {0};
        g_autoptr(GString) body = g_string_new("DECLARE v int; BEGIN ");
        append_random_statements(body, 2, &random);
        g_string_append(body, " RETURN NEW; END");
        must_execute(db,
                     arena_printf(&arena,
                                  "CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$%s$$",
                                  body->str));
        const GPtrArray *refusals = sql_read_trigger(SQL_POSTGRES, NULL, body->str, &arena).refusals;
        for (guint r = 0; r < refusals->len; r++) {
            const SqlExpr *refusal = refusals->pdata[r];
            g_autofree char *accepted = query_text(
                db, arena_printf(&arena, "SELECT bool_or(accepts(a, b))::int FROM candidates new WHERE %.*s",
                                 (int)refusal->length, refusal->start));
            if (strcmp(accepted, "1") == 0)
                fail_msg("%s accepts a row where %.*s", body->str, (int)refusal->length, refusal->start);
            confirmed += strcmp(accepted, "0") == 0;
        }
    }
    assert_in_range(confirmed, 100, INT_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sqlite_refusals),
        cmocka_unit_test(postgres_refusals),
        cmocka_unit_test(mysql_refusals),
        cmocka_unit_test(lookups_act_as_foreign_keys),
        cmocka_unit_test(names_are_those_that_an_insert_can_reach),
        cmocka_unit_test(postgres_refuses_every_row_that_a_refusal_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
