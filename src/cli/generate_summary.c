#include "cli/generate_summary.h"

#include "cli/terminal.h"
#include "report/pieces.h"

#include <string.h>

static const struct {
    const char *name;
    Style style;
} outcomes[] = {
    [TABLE_FILLED] = {"filled", STYLE_PLAIN},
    [TABLE_CAPPED] = {"capped", STYLE_WARNING},
    [TABLE_LEFT] = {"left", STYLE_FAINT},
    [TABLE_UNFILLED] = {"unfilled", STYLE_BAD},
};

enum { EXISTING, DELETED, ADDED, FIGURES };

static const struct {
    const char *heading, *key;
    size_t field;
} figures[FIGURES] = {
    [EXISTING] = {"Existing", "existing", offsetof(TableReport, existing)},
    [DELETED] = {"Deleted", "deleted", offsetof(TableReport, deleted)},
    [ADDED] = {"Added", "added", offsetof(TableReport, added)},
};

static uint64_t figure_of(const TableReport *table, int figure)
{
    return G_STRUCT_MEMBER(uint64_t, table, figures[figure].field);
}

static uint64_t total_of(const GenerateReport *report, int figure)
{
    uint64_t total = 0;
    FOR_EACH(const TableReport, table, report->tables)
        total += figure_of(table, figure);
    return total;
}

size_t generate_summary_count(const GenerateReport *report, TableOutcome outcome)
{
    size_t count = 0;
    FOR_EACH(const TableReport, table, report->tables)
        count += table->outcome == outcome;
    return count;
}

typedef struct {
    int name, figures[FIGURES]; /* 0 for a figure that is not shown */
} Widths;

static Widths measure(const GenerateReport *report, Arena *arena)
{
    Widths widths = {.name = (int)strlen("Table")};
    FOR_EACH(const TableReport, table, report->tables)
        widths.name = MAX(widths.name, terminal_width(table->name));
    for (int figure = 0; figure < FIGURES; figure++) {
        uint64_t total = total_of(report, figure);
        if (total > 0 || figure == ADDED)
            widths.figures[figure] =
                2 + (int)MAX(strlen(figures[figure].heading), strlen(terminal_number(total, arena)));
    }
    return widths;
}

static void print_table(FILE *out, const TableReport *table, const Widths *widths, Arena *arena)
{
    fprintf(out, "%s%*s", table->name, widths->name - terminal_width(table->name), "");
    for (int figure = 0; figure < FIGURES; figure++)
        if (widths->figures[figure])
            fprintf(out, "%*s", widths->figures[figure], terminal_number(figure_of(table, figure), arena));
    if (table->outcome != TABLE_FILLED)
        terminal_print(out, outcomes[table->outcome].style, "  %s%s", outcomes[table->outcome].name,
                       table->note ? ":" : "");
    if (table->note)
        fprintf(out, "%s%s", table->outcome == TABLE_FILLED ? "  " : " ", table->note);
    fputc('\n', out);
    for (guint i = 0; table->columns && i < table->columns->len; i++)
        terminal_print(out, STYLE_FAINT, "    %s\n", (const char *)table->columns->pdata[i]);
}

static const char *counted(uint64_t count, const char *noun, Arena *arena)
{
    return arena_printf(arena, "%s %s%s", terminal_number(count, arena), noun, count == 1 ? "" : "s");
}

void generate_summary_print(FILE *out, const GenerateReport *report, bool dry_run, double seconds)
{
    g_auto(Arena) arena = {0};
    Widths widths = measure(report, &arena);
    terminal_print(out, STYLE_HEADING, "%-*s", widths.name, "Table");
    for (int figure = 0; figure < FIGURES; figure++)
        if (widths.figures[figure])
            terminal_print(out, STYLE_HEADING, "%*s", widths.figures[figure], figures[figure].heading);
    fputc('\n', out);
    size_t written = 0;
    FOR_EACH(const TableReport, table, report->tables) {
        print_table(out, table, &widths, &arena);
        written += table->added > 0;
    }
    for (guint i = 0; report->notes && i < report->notes->len; i++)
        fprintf(out, "Note: %s\n", (const char *)report->notes->pdata[i]);

    const char *what = arena_printf(&arena, "%s in %s to %s", counted(total_of(report, ADDED), "row", &arena),
                                    counted(written, "table", &arena), report->destination);
    if (dry_run)
        fprintf(out, "Would write %s. Nothing was written.\n", what);
    else
        fprintf(out, "Wrote %s (%.2f s).\n", what, seconds);
    size_t unfilled = generate_summary_count(report, TABLE_UNFILLED);
    if (unfilled)
        terminal_print(out, STYLE_BAD, "%s could not be filled.\n", counted(unfilled, "table", &arena));
}

static json_t *json_table(const TableReport *table, bool dry_run)
{
    json_t *object = json_pack("{s:o, s:s}", "name", report_json_text(table->name), "outcome",
                               outcomes[table->outcome].name);
    for (int figure = 0; figure < FIGURES; figure++)
        json_object_set_new(object, figures[figure].key, json_integer((json_int_t)figure_of(table, figure)));
    json_object_set_new(object, "note", report_json_text(table->note));
    if (dry_run)
        json_object_set_new(object, "columns", report_json_texts(table->columns));
    return object;
}

static json_t *json_report(const GenerateReport *report, bool dry_run)
{
    json_t *tables = json_array();
    FOR_EACH(const TableReport, table, report->tables)
        json_array_append_new(tables, json_table(table, dry_run));
    return json_pack("{s:o, s:b, s:I, s:o, s:o}", "destination", report_json_text(report->destination),
                     "dry_run", dry_run, "added", (json_int_t)total_of(report, ADDED), "tables", tables,
                     "notes", report_json_texts(report->notes));
}

static void print_json(FILE *out, json_t *root)
{
    g_autofree char *text = json_dumps(root, 0);
    fprintf(out, "%s\n", text);
    json_decref(root);
}

void generate_summary_print_json(FILE *out, const GenerateReport *report, bool dry_run)
{
    print_json(out, json_report(report, dry_run));
}

void cover_summary_print_json(FILE *out, const CoverReport *report, bool dry_run)
{
    json_t *root = json_report(report->state, dry_run), *rules = json_array();
    FOR_EACH(const CoverGoal, goal, report->goals)
        json_array_append_new(
            rules, json_pack("{s:o, s:s, s:s, s:o, s:b, s:o, s:o}", "statement",
                             report_json_text(goal->statement), "key", goal->key, "kind", goal->kind, "needs",
                             report_json_text(goal->needs), "covered", goal->covered, "parameters",
                             report_json_text(goal->parameters), "query", report_json_text(goal->query)));
    json_object_set_new(root, "rules", rules);
    json_object_set_new(root, "search_seconds", json_real(report->seconds));
    print_json(out, root);
}

void cover_summary_print(FILE *out, const CoverReport *report, bool dry_run, double seconds)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    generate_summary_print(out, report->state, dry_run, seconds);
    uint64_t covered = 0;
    FOR_EACH(const CoverGoal, goal, report->goals) {
        char *line = goal->parameters
                         ? arena_printf(&arena, "%s: run it with %s", goal->statement, goal->parameters)
                         : NULL;
        if (goal->covered && line && g_hash_table_add(shown, line))
            fprintf(out, "%s\n", line);
        covered += goal->covered;
    }
    fprintf(out, "Covered %s of %s.\n", terminal_number(covered, &arena),
            counted(report->goals->len, "rule", &arena));
    if (covered < report->goals->len)
        fputs("These may be impossible, or need a state of their own:\n", out);
    FOR_EACH(const CoverGoal, goal, report->goals)
        if (!goal->covered)
            terminal_print(out, STYLE_WARNING, "  %s: %s\n", goal->statement, goal->needs);
}
