/* An engine names only the first constraint that a row breaks, so we see to it that the others hold. */
#include "generate/invalid/subject.h"

#include "db/statements.h"

enum { MOST_PARENTS_MADE = 24 };

static bool same_columns(Subject *subject, const SqlExpr *expr, const SqlValue *a, const SqlValue *b)
{
    const bool *read = subject_marks(subject, expr);
    for (size_t i = 0; i < subject->table->column_count; i++)
        if ((read[i] || !expr) && !same_value(&a[i], &b[i]))
            return false;
    return true;
}

static bool parts_collide(Subject *subject, const DbKey *key, const DbKeyPart *part, const SqlValue *a,
                          const SqlValue *b)
{
    const SqlExpr *expr = part->column >= 0 ? subject->columns[part->column] : part->expr;
    bool wants_same = g_strcmp0(part->operator, "<>") != 0;
    SqlValue x, y;
    if (!expr ||
        sql_eval(expr, &(SqlEvalContext){a, subject->run->now, &subject->arena}, &x) != SQL_EVAL_OK ||
        sql_eval(expr, &(SqlEvalContext){b, subject->run->now, &subject->arena}, &y) != SQL_EVAL_OK)
        return same_columns(subject, expr, a, b) == wants_same;
    if (x.kind == SQL_NULL || y.kind == SQL_NULL)
        return key->nulls_equal && x.kind == y.kind;
    if (part->ignores_case && x.kind == SQL_TEXT && y.kind == SQL_TEXT && x.length == y.length)
        return (g_ascii_strncasecmp(x.bytes, y.bytes, x.length) == 0) == wants_same;
    return same_value(&x, &y) == wants_same;
}

bool rows_collide(Subject *subject, const DbKey *key, const SqlValue *a, const SqlValue *b)
{
    for (size_t i = 0; i < key->part_count; i++)
        if (!parts_collide(subject, key, &key->parts[i], a, b))
            return false;
    const Goal *covered = goal_with(subject, NULL, key->where_expr, SQL_TRUE);
    return goal_allows(subject, covered, a) && goal_allows(subject, covered, b);
}

/* The key other than `except` that refuses the row, or NULL. */
static const DbKey *refusing_key(Subject *subject, const SqlValue *row, const SqlValue *first,
                                 const void *except)
{
    FOR_EACH(const DbKey, key, subject->table->keys) {
        if (key == except || key->assumed)
            continue;
        if (first && rows_collide(subject, key, row, first))
            return key;
        FOR_EACH(const SqlValue, stored, subject->stored)
            if (rows_collide(subject, key, row, stored))
                return key;
    }
    return NULL;
}

/* Where the evaluator cannot tell, a CHECK that passes the twin passes a row with the same values. */
static const DbCheck *doubtful_check(Subject *subject, const Case *test)
{
    SqlEvalContext context = {test->bad, subject->run->now, &subject->arena};
    FOR_EACH(const DbCheck, check, subject->table->checks) {
        SqlTruth truth = check->expr ? sql_eval_truth(check->expr, &context) : SQL_UNKNOWN;
        if (check != test->constraint && !check->assumed && !(truth & (SQL_TRUE | SQL_UNKNOWN)) &&
            !same_columns(subject, check->expr, test->bad, test->twin))
            return check;
    }
    return NULL;
}

static bool breaks_one_alone(Subject *subject, const Case *test)
{
    const DbKey *key = refusing_key(subject, test->bad, test->first, test->constraint);
    const DbCheck *check = key || !test->twin ? NULL : doubtful_check(subject, test);
    if (key || check)
        subject->refusal = arena_printf(&subject->arena, "the rows that break it %s %s",
                                        key ? "also break" : "may also break", key ? key->name : check->name);
    return !key && !check;
}

static const char *insert_of(Subject *subject, const SqlValue *row)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    db_append_statements(sql, subject->run->schema->dialect,
                         &(DbTarget){.table = subject->table, .columns = subject->written}, row, 1);
    return arena_strdup(&subject->arena, sql->str);
}

bool case_keep_base(Subject *subject)
{
    const char *insert = insert_of(subject, subject->base);
    bool kept = subject_give_parents(subject, subject->base, NULL, subject->script) &&
                subject_execute(subject, insert);
    g_string_append(subject->script, kept ? insert : "");
    return kept;
}

static bool run_step(Subject *subject, const char *sql, GString *text)
{
    g_string_append(text, sql);
    return subject_execute(subject, sql);
}

static bool expect_refusal(Subject *subject, const ConstraintReport *report, const SqlValue *bad,
                           GString *text)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    db_expect_refusal(
        sql, subject->run->schema->dialect, subject->table, report->kind, insert_of(subject, bad),
        arena_printf(&subject->arena, "FAILED: %s took a row that breaks %s", report->table, report->name));
    bool refused = run_step(subject, sql->str, text);
    subject->was_taken = !refused && subject->refusal && strstr(subject->refusal, "FAILED: ");
    if (subject->was_taken)
        subject->refusal =
            "the engine took the rows that were tried, as when a trigger or a default mends them";
    return refused;
}

static bool run_case(Subject *subject, const ConstraintReport *report, const Case *test, GString *text)
{
    /* Where a key has room for one row, the twin is the bad row without the first. */
    if (!test->twin) {
        subject_save(subject, "dbassay_twin", text);
        bool is_taken = run_case(subject, report, &(Case){.twin = test->bad}, text);
        subject_restore(subject, "dbassay_twin", text);
        if (!is_taken)
            return false;
    }
    if (test->first && !(subject_give_parents(subject, test->first, NULL, text) &&
                         run_step(subject, insert_of(subject, test->first), text)))
        return false;
    if (test->bad && !(subject_give_parents(subject, test->bad, test->constraint, text) &&
                       expect_refusal(subject, report, test->bad, text)))
        return false;
    return !test->twin || (subject_give_parents(subject, test->twin, NULL, text) &&
                           run_step(subject, insert_of(subject, test->twin), text));
}

bool case_confirm(Subject *subject, ConstraintReport *report, const Case *test)
{
    if (test->bad && !test->jointly && !breaks_one_alone(subject, test))
        return false;
    if (test->twin ? refusing_key(subject, test->twin, test->first, NULL) != NULL : !test->first)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    subject_save(subject, "dbassay_case", text);
    bool confirmed = run_case(subject, report, test, text);
    subject_restore(subject, "dbassay_case", text);
    if (!confirmed || !report)
        return confirmed;
    char *title = arena_printf(&subject->arena, "%s: %s%s", report->table, report->name,
                               test->jointly ? ", together with another key"
                               : test->bad   ? ""
                                             : " allows this row");
    g_string_append_printf(subject->script, "\n-- %s\n%s", g_strdelimit(title, "\r\n", ' '), text->str);
    report->rows += test->bad && !test->jointly;
    return true;
}

ConstraintReport *case_begin(Subject *subject, DbConstraintKind kind, const char *name)
{
    Arena *arena = &subject->report->arena;
    ConstraintReport *report = arena_new(arena, ConstraintReport, 1);
    *report = (ConstraintReport){arena_strdup(arena, subject->table->label), arena_strdup(arena, name),
                                 .kind = kind};
    g_ptr_array_add(subject->report->constraints, report);
    subject->lasting = subject->arena;
    subject->arena = (Arena){0};
    subject->parents_left = MOST_PARENTS_MADE;
    subject->was_taken = false;
    if (subject->base)
        subject->refusal = NULL;
    return report;
}

void case_end(Subject *subject, ConstraintReport *report, const char *reason)
{
    Arena *arena = &subject->report->arena;
    if (!subject->base)
        report->reason = arena_printf(arena, "no valid row to start from: %s",
                                      subject->refusal ? subject->refusal : "none was found");
    else if (report->rows == 0 && (reason || subject->refusal))
        report->reason = arena_strdup(arena, reason ? reason : subject->refusal);
    else if (report->rows == 0)
        report->reason = "no row was found that breaks it alone and has a valid twin";
    arena_clear(&subject->arena);
    subject->arena = subject->lasting;
}
