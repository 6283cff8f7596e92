/* The values that a cell may choose from, by narrowing its domain, and expressions that are tried on them. */
#include "cover/model.h"

#include "sql/format.h"
#include "values/drawer.h"

enum {
    MOST_INPUTS = 3,
    RANDOM_CHOICES = 24,
    MOST_COMBINATIONS = 2000,
    COMBINATIONS_AN_OUTCOME = 30,
    LONGEST_GUESS = 300
};

typedef struct {
    Model *model;
    const Scope *scope;
    Symbol inputs[MOST_INPUTS];
    size_t count;
    bool is_refused;
    GPtrArray *uses; /* for each column in the order of the walk, its input */
} Reading;

static bool read_input(const SqlExpr *expr, void *data)
{
    Reading *reading = data;
    reading->is_refused |= expr->select || db_is_aggregate(expr) || (expr->detail && expr->detail->window);
    if (expr->kind != SQL_EXPR_COLUMN || reading->is_refused)
        return !reading->is_refused;
    Symbol symbol = encode_column(reading->model, reading->scope, expr);
    size_t index = 0;
    while (index < reading->count && reading->inputs[index].cell != symbol.cell)
        index++;
    reading->is_refused = !symbol.cell || index == MOST_INPUTS;
    if (!reading->is_refused) {
        reading->inputs[index] = symbol;
        reading->count = MAX(reading->count, index + 1);
        g_ptr_array_add(reading->uses, GSIZE_TO_POINTER(index));
    }
    return false;
}

static const char *const input_names[MOST_INPUTS] = {"a", "b", "c"};

Sample *sample_new(Model *model, const Scope *scope, const SqlExpr *expr)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    Reading reading = {.model = model, .scope = scope, .uses = uses};
    if (!expr->start || sql_is_simple_arm(expr))
        return NULL;
    sql_expr_walk(expr, read_input, &reading);
    if (reading.is_refused || !reading.count)
        return NULL;
    Arena *arena = &model->search->arena; /* a drawer that was made for it may outlive the model */
    SqlDialect dialect = model->subject->dialect;
    Sample sample = {sql_parse_expr(dialect, arena_strndup(arena, expr->start, expr->length), arena, NULL),
                     arena_copy(arena, reading.inputs->cell->row->table, sizeof(DbTable)),
                     arena_copy(arena, reading.inputs, sizeof reading.inputs),
                     NULL,
                     {0},
                     false};
    if (!sample.expr)
        return NULL;
    sample.table->columns = arena_new(arena, DbColumn, reading.count);
    sample.table->column_count = reading.count;
    SqlScopeColumn columns[MOST_INPUTS];
    for (size_t i = 0; i < reading.count; i++) {
        const Cell *cell = reading.inputs[i].cell;
        DbColumn *column = &sample.table->columns[i];
        *column = (DbColumn){
            .name = input_names[i], .index = (int)i, .type = cell->row->table->columns[cell->column].type};
        columns[i] = (SqlScopeColumn){column->name, &column->type, NULL};
    }
    sample.uses = arena_own(arena, expr_columns(sample.expr, false), (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < MIN(uses->len, sample.uses->len); i++)
        ((SqlExpr *)sample.uses->pdata[i])->name = input_names[GPOINTER_TO_SIZE(uses->pdata[i])];
    sql_bind(sample.expr, &(SqlScope){dialect, columns, reading.count}, arena);
    return reading.count == 1 || sql_is_supported(sample.expr) ? arena_copy(arena, &sample, sizeof sample)
                                                               : NULL;
}

static bool ask_engine(const Model *model, const Sample *sample, const SqlValue *value, SqlValue *result)
{
    SqlDialect dialect = model->subject->dialect;
    g_autoptr(GString) text = g_string_new(NULL);
    const char *at = sample->expr->start, *end = at + sample->expr->length;
    FOR_EACH(const SqlExpr, use, sample->uses) {
        if (use->start < at)
            continue;
        g_string_append(g_string_append_len(text, at, use->start - at),
                        dialect == SQL_POSTGRES ? " CAST(" : " (");
        sql_append_literal(text, dialect, value);
        if (dialect == SQL_POSTGRES)
            g_string_append_printf(text, " AS %s", sample->table->columns->type.declared);
        g_string_append_c(text, ')');
        at = use->start + use->length;
    }
    const GPtrArray *rows = search_ask(model->search, "SELECT %s%.*s", text->str, (int)(end - at), at);
    if (rows && rows->len)
        *result = *(const SqlValue *)rows->pdata[0];
    return rows && rows->len;
}

/* False if the engine would fail, or we cannot tell. */
static bool evaluate(const Model *model, const Sample *sample, const SqlValue *row, SqlValue *result)
{
    SqlEvalStatus status =
        sql_eval(sample->expr, &(SqlEvalContext){row, g_get_real_time(), model->arena}, result);
    return status == SQL_EVAL_OK ||
           (status == SQL_EVAL_UNKNOWN && sample->is_used && sample->table->column_count == 1 &&
            ask_engine(model, sample, row, result));
}

static SqlValue draw(Model *model, const Drawer *drawer)
{
    Cover *cover = model->search->cover;
    uint64_t bits = random_at(cover->settings->seed, cover->draws++);
    SqlValue value;
    drawer->draw(drawer, &(Draw){bits, random_at(bits, 1), model->arena}, &value);
    return sql_value_copy(&value, model->arena);
}

static const Drawer *new_drawer(const Cover *cover, const Cell *cell, const SqlDomain *domain, Arena *arena)
{
    const DbTable *table = cell->row->table;
    const Fill *fill = cover->run->fills->pdata[table->index];
    DrawerSpec spec = {.dialect = cover->schema->dialect,
                       .table = table,
                       .column = &table->columns[cell->column],
                       .domain = domain,
                       .settings = fill->settings[cell->column],
                       .now = cover->run->now,
                       .seed = cover->settings->seed,
                       .rows = 1};
    return domain->allows_values ? drawer_new(&spec, arena, NULL) : NULL;
}

static const Drawer *plain_drawer(Cover *cover, const Cell *cell)
{
    void *column = &cell->row->table->columns[cell->column];
    if (!g_hash_table_contains(cover->drawers, column))
        g_hash_table_insert(cover->drawers, column,
                            (void *)new_drawer(cover, cell, cell->domain, &cover->arena));
    return g_hash_table_lookup(cover->drawers, column);
}

Symbol sample_use(Model *model, Sample *sample)
{
    SqlValue row[MOST_INPUTS] = {0}, example = sql_null();
    for (size_t i = 0; i < sample->table->column_count; i++) {
        const Drawer *drawer = plain_drawer(model->search->cover, sample->inputs[i].cell);
        sample->inputs[i].cell->sampled = true;
        row[i] = drawer ? draw(model, drawer) : sql_null();
    }
    sample->is_used = true;
    sample->result = symbol_fresh(model, evaluate(model, sample, row, &example) ? example.kind : SQL_NULL);
    g_ptr_array_add(model->samples, sample);
    return sample->result;
}

/* Draws from the values for which all of the samples have that truth; NULL if narrowing leaves none. */
static const Drawer *narrowed_drawer(Model *model, const Cell *cell, Sample *const *samples, guint count,
                                     SqlTruth truth)
{
    Search *search = model->search;
    g_autoptr(GString) key = g_string_new(NULL);
    g_autofree SolveCondition *conditions = g_new(SolveCondition, count);
    g_string_printf(key, "%d %d %d", cell->row->table->index, cell->column, truth);
    for (guint i = 0; i < count; i++) {
        conditions[i] = (SolveCondition){"", samples[i]->expr, truth};
        g_string_append_printf(key, "\n%.*s", (int)samples[i]->expr->length, samples[i]->expr->start);
    }
    void *drawer;
    if (g_hash_table_lookup_extended(search->drawers, key->str, NULL, &drawer))
        return drawer;
    SqlDomain *domain = arena_copy(&search->arena, cell->domain, sizeof *domain);
    domain->allows_null = false;
    SolveProblem problem = {model->subject->dialect,  samples[0]->table, domain,
                            &(SolveRole){SOLVE_FREE}, conditions,        count,
                            search->cover->run->now};
    const Solution *solution = domain->allows_values ? solve(&problem, &search->arena, NULL) : NULL;
    drawer = solution ? (void *)new_drawer(search->cover, cell, solution->domains, &search->arena) : NULL;
    g_hash_table_insert(search->drawers, arena_strdup(&search->arena, key->str), drawer);
    return drawer;
}

typedef struct {
    Model *model;
    Cell *cell;
    GArray *offers; /* SqlValue */
} Offering;

static void offer(const Offering *offering, SqlValue value)
{
    SqlValue converted;
    if (sql_domain_convert(offering->cell->domain, &value, offering->model->arena, &converted) &&
        sql_domain_contains(offering->cell->domain, &converted))
        g_array_append_val(offering->offers, converted);
}

static void offer_draws(const Offering *offering, const Drawer *drawer, int count)
{
    for (int i = 0; drawer && i < count; i++)
        offer(offering, draw(offering->model, drawer));
}

static void offer_day(const Offering *offering, int64_t day)
{
    if (day > -700000 && day < 2900000)
        offer(offering, sql_counted(SQL_DATE, day));
}

/* A whole number may be meant as a year, a month, a day, an hour, a count of days, or a length. */
static void offer_near_number(const Offering *offering, int64_t number)
{
    const SqlDomain *domain = offering->cell->domain;
    int64_t now = offering->model->search->cover->run->now, today = now / SQL_DAY;
    int year = sql_civil_from_days(today).year - 1;
    if (domain->kind != SQL_DATE && domain->kind != SQL_TIMESTAMP) {
        offer(offering, sql_int(number));
        if (domain->type->kind == SQL_TYPE_TEXT && number >= 0 && number < LONGEST_GUESS)
            offer(offering,
                  sql_text(arena_own(offering->model->arena, g_strnfill((size_t)number, 'n'), g_free)));
    } else if (number >= 0 && number <= 9999) {
        offer_day(offering, today - number);
        offer_day(offering, today + number);
        offer_day(offering, g_get_real_time() / SQL_DAY - number);
        offer(offering, sql_counted(SQL_TIMESTAMP, now + number % 24 * 3600 * SQL_SECOND));
        offer_day(offering, sql_days_from_civil(number > 31   ? (SqlCivilDate){(int)number, 6, 15}
                                                : number > 12 ? (SqlCivilDate){year, 1, (int)number}
                                                              : (SqlCivilDate){year, MAX((int)number, 1),
                                                                               MAX((int)number, 1)}));
    }
}

static void offer_near_text(const Offering *offering, const char *text)
{
    Arena *arena = offering->model->arena;
    SqlValue moment;
    if (offering->cell->domain->type->kind == SQL_TYPE_TEXT) {
        g_auto(GStrv) words = g_strsplit_set(text, " %", 4);
        for (char **word = words; *word; word++)
            offer(offering, sql_text(*word));
        offer(offering, sql_text(text));
        offer(offering, sql_text(arena_printf(arena, "%sa", text)));
        offer(offering, sql_text(arena_own(arena, g_utf8_strdown(text, -1), g_free)));
    }
    g_auto(GStrv) elements =
        *text == '{' ? g_strsplit_set(text, "{\",}", RANDOM_CHOICES) : NULL; /* of an array */
    for (char **element = elements; element && *element; element++)
        if (**element)
            offer(offering, sql_text(*element));
    const char *day = strlen(text) == strlen("2024-05") ? arena_printf(arena, "%s-15", text) : text;
    if (sql_value_parse(&(SqlType){.kind = SQL_TYPE_TIMESTAMP, .precision = 6}, day, strlen(day), arena,
                        &moment)) {
        offer(offering, moment);
        for (int distance = 0; distance <= 400; distance = distance ? distance * 20 : 1) {
            offer_day(offering, moment.integer / SQL_DAY + distance);
            offer_day(offering, moment.integer / SQL_DAY - distance);
        }
    }
}

static bool offer_near_literal(const SqlExpr *expr, void *offering)
{
    SqlValue number = expr->value;
    if (expr->kind != SQL_EXPR_LITERAL)
        return true;
    if (number.kind == SQL_TEXT && g_utf8_validate(number.bytes, number.length, NULL)) {
        offer_near_text(offering, number.bytes);
        if (!sql_scan_number(expr->value.bytes, expr->value.length, &number))
            return false;
    }
    if (number.kind == SQL_DECIMAL)
        offer(offering, number);
    for (int step = -1; number.kind == SQL_INT && ABS(number.integer / 2) < INT64_MAX / 4 && step <= 1;
         step++)
        offer_near_number(offering, number.integer + step);
    return false;
}

/* What the samples that read the cell alone make of a value. */
static uint64_t signature(const Model *model, const GPtrArray *samples, const SqlValue *value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH(const Sample, sample, samples) {
        SqlValue result = *value;
        if (sample->table->column_count > 1 || evaluate(model, sample, value, &result))
            sql_append_display(text, &result);
        g_string_append_c(text, '\n');
    }
    return random_stream(1, text->str);
}

void sample_choose(Model *model, Cell *cell, const SqlValue *fresh)
{
    g_autoptr(GArray) offers = g_array_new(FALSE, FALSE, sizeof(SqlValue));
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    Offering offering = {model, cell, offers};
    const Drawer *plain = plain_drawer(model->search->cover, cell);
    if (fresh)
        offer(&offering, *fresh);
    if (cell->hints->len)
        offer_draws(&offering,
                    narrowed_drawer(model, cell, (Sample **)cell->hints->pdata, cell->hints->len, SQL_TRUE),
                    2);
    offer_draws(&offering, plain, 2);
    guint always = offers->len;
    FOR_EACH(Sample, sample, model->samples) {
        for (size_t i = 0; i < sample->table->column_count; i++) {
            if (sample->inputs[i].cell != cell)
                continue;
            g_ptr_array_add(readers, sample);
            for (SqlTruth truth = SQL_TRUE; sample->table->column_count == 1 && truth <= SQL_FALSE; truth++)
                offer_draws(&offering, narrowed_drawer(model, cell, &sample, 1, truth), 3);
            sql_expr_walk(sample->expr, offer_near_literal, &offering);
            offer_near_number(&offering, 0);
        }
    }
    offer_draws(&offering, plain, readers->len ? RANDOM_CHOICES : 0);
    g_ptr_array_extend(readers, cell->hints, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < offers->len && g_hash_table_size(seen) < RANDOM_CHOICES; i++) {
        const SqlValue *value = &g_array_index(offers, SqlValue, i);
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(signature(model, readers, value))) || i < always) {
            g_ptr_array_add(cell->choices, arena_copy(model->arena, value, sizeof *value));
            f_value(model, value);
        }
    }
}

/* With several inputs, only some combinations are allowed for each outcome. */
void sample_define(Model *model, const Sample *sample)
{
    size_t count = sample->table->column_count, total = 1;
    for (size_t i = 0; i < count; i++)
        total *= sample->inputs[i].cell->choices->len + 1;
    g_autoptr(GHashTable) outcomes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Z3_ast any = f_bool(model, false);
    for (size_t combination = 0; combination < MIN(total, MOST_COMBINATIONS); combination++) {
        SqlValue row[MOST_INPUTS], result;
        for (size_t i = 0, rest = combination; i < count; i++) {
            const GPtrArray *choices = sample->inputs[i].cell->choices;
            size_t choice = rest % (choices->len + 1);
            rest /= choices->len + 1;
            row[i] = choice ? *(SqlValue *)choices->pdata[choice - 1] : sql_null();
        }
        if (!evaluate(model, sample, row, &result))
            continue;
        GString *outcome = g_string_new(NULL);
        sql_append_display(outcome, &result);
        int seen = GPOINTER_TO_INT(g_hash_table_lookup(outcomes, outcome->str));
        g_hash_table_insert(outcomes, g_string_free(outcome, FALSE), GINT_TO_POINTER(seen + 1));
        if (count > 1 && seen >= COMBINATIONS_AN_OUTCOME)
            continue;
        Z3_ast all = symbol_same(model, sample->result, symbol_constant(model, &result));
        for (size_t i = 0; i < count; i++)
            all = f_and(model, all, symbol_same(model, sample->inputs[i], symbol_constant(model, &row[i])));
        any = f_or(model, any, all);
    }
    if (g_hash_table_size(outcomes) > 1 || total <= 2)
        f_require(model, NULL, any);
}
