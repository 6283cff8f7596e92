#include "generate/verdict.h"

#include "generate/plan.h"
#include "generate/step.h"

static TableOutcome outcome_of(const Fill *fill)
{
    if (!fill->wanted)
        return TABLE_LEFT;
    uint64_t added = plan_added_rows(fill);
    if (added >= fill->goal && !(fill->per_parent && fill->reason))
        return TABLE_FILLED;
    return added > 0 || (fill->initial > 0 && fill->is_full) ? TABLE_CAPPED : TABLE_UNFILLED;
}

static const char *reason_of(const Fill *fill)
{
    return fill->reason ? fill->reason : "triggers deleted its rows; pass --no-triggers";
}

static bool refuse_exact(const Fill *fill, GError **error)
{
    uint64_t added = plan_added_rows(fill);
    if (added == 0 && !fill->is_full)
        return error_set(error, ERROR_INPUT, "%s cannot get the %" G_GUINT64_FORMAT " rows asked for: %s",
                         fill->table->label, fill->goal, reason_of(fill));
    return error_set(error, ERROR_INPUT,
                     "%s cannot get the %" G_GUINT64_FORMAT " rows asked for, only %" G_GUINT64_FORMAT
                     ": %s. Ask for at most %" G_GUINT64_FORMAT "%s",
                     fill->table->label, fill->goal, added, reason_of(fill), added,
                     fill->links->len > 0 ? ", or for more rows in its parents" : "");
}

static bool may_yet_gain(const Fill *fill)
{
    FOR_EACH(const Link, link, fill->links)
        for (size_t i = 0; i < link->origin_count; i++)
            if (link->origins[i].parent && (link->origins[i].parent->written_by_triggers ||
                                            outcome_of(link->origins[i].parent) == TABLE_UNFILLED))
                return true;
    return fill->written_by_triggers;
}

bool verdict_check(const Run *run, bool provisional, GError **error)
{
    g_autoptr(GString) unfilled = g_string_new(NULL);
    unsigned count = 0;
    FOR_EACH(const Fill, fill, run->order) {
        TableOutcome outcome = outcome_of(fill);
        if (outcome == TABLE_FILLED || outcome == TABLE_LEFT || (provisional && may_yet_gain(fill)))
            continue;
        if (fill->exact)
            return refuse_exact(fill, error);
        if (outcome == TABLE_UNFILLED) {
            g_string_append_printf(unfilled, "\n  %s: %s", fill->table->label, reason_of(fill));
            count++;
        }
    }
    if (count == 0 || provisional || run->settings->keep_going)
        return true;
    return error_set(error, ERROR_UNFILLED,
                     "%u table%s cannot be filled, so nothing was written. --keep-going fills the others.%s",
                     count, count == 1 ? "" : "s", unfilled->str);
}

static void describe_cell(const Cell *cell, const char *constraints, const char **lines, Arena *arena)
{
    if (!cell->drawer) {
        lines[cell->column] = lines[cell->column] ? lines[cell->column] : "NULL";
        return;
    }
    lines[cell->column] = arena_printf(arena, "%s%s%s%s%s", cell->drawer->kind,
                                       cell->place.kind == PLACE_ANY ? "" : ", for a unique key",
                                       cell->nulls.threshold > 0 ? ", or NULL" : "",
                                       constraints ? ", within " : "", constraints ? constraints : "");
}

static void describe_step(const Step *step, const char **lines, Arena *arena)
{
    for (size_t i = 0; i < step->cell_count; i++)
        describe_cell(&step->cells[i], NULL, lines, arena);
    for (const Cluster *cluster = step->clusters; cluster < step->clusters + step->cluster_count; cluster++)
        for (const Branch *branch = cluster->branches; branch < cluster->branches + cluster->branch_count;
             branch++)
            for (size_t i = 0; i < branch->cell_count; i++)
                describe_cell(&branch->cells[i], step->names, lines, arena);
    for (size_t i = 0; i < step->ref_count; i++) {
        const Link *link = step->refs[i]->link;
        for (size_t j = 0; j < link->columns.count; j++)
            lines[link->columns.at[j]] =
                arena_printf(arena, "a row of %s%s", link->target,
                             db_columns_contain(&link->nullable, link->columns.at[j]) ? ", or NULL" : "");
    }
}

static GPtrArray *describe_columns(const Fill *fill, Arena *arena)
{
    GPtrArray *columns = arena_list(arena);
    if (fill->batches->len == 0)
        return columns;
    const Batch *batch = fill->batches->pdata[fill->batches->len - 1];
    const char **lines = arena_new(arena, const char *, fill->table->column_count);
    for (size_t i = 0; i < batch->program.count; i++)
        describe_step(batch->program.steps[i], lines, arena);
    for (size_t i = 0; i < batch->late.count; i++)
        describe_step(batch->late.steps[i], lines, arena);
    for (size_t i = 0; i < fill->table->column_count; i++)
        g_ptr_array_add(columns, arena_printf(arena, "%s: %s", fill->table->columns[i].name,
                                              fill->omitted[i] ? "filled by the database" : lines[i]));
    return columns;
}

GenerateReport *verdict_report(const Run *run, const char *destination)
{
    GenerateReport *report = g_new0(GenerateReport, 1);
    Arena *arena = &report->arena;
    report->tables = arena_list(arena);
    report->notes = arena_list(arena);
    report->destination = arena_strdup(arena, destination);
    bool sharded = run->settings->shard_count > 1 && !run->settings->dry_run;
    FOR_EACH(const Fill, fill, run->order) {
        TableReport *table = arena_new(arena, TableReport, 1);
        *table = (TableReport){
            .name = arena_strdup(arena, fill->table->label),
            .outcome = outcome_of(fill),
            .existing = fill->initial + fill->deleted,
            .deleted = fill->deleted,
            .added = sharded ? fill->emitted : plan_added_rows(fill),
            .columns = run->settings->dry_run ? describe_columns(fill, arena) : arena_list(arena),
        };
        if (table->outcome != TABLE_FILLED)
            table->note = arena_strdup(arena, reason_of(fill));
        g_ptr_array_add(report->tables, table);
    }
    FOR_EACH(const char, note, run->notes)
        g_ptr_array_add(report->notes, arena_strdup(arena, note));
    return report;
}

void generate_report_free(GenerateReport *report)
{
    arena_clear(&report->arena);
    g_free(report);
}
