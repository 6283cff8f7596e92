/* Both tables are read in step. Where the engines are known to give the rows in our order, that is the whole
 * diff. Otherwise it only drops the identical rows that happen to meet; we sort the rest and walk them again.
 * So the engine's order, with its collations, bears on the speed and never on the result. */
#include "db/diff.h"

#include "db/engine.h"
#include "db/sorter.h"
#include "db/statements.h"
#include "sql/format.h"

enum { LANDMARKS = 4096 };

/* A row that found no twin. */
typedef struct {
    uint64_t hash, number;
} Landmark;

typedef struct {
    Db *db;
    const DbTable *table;     /* or NULL */
    DbCursor *cursor;         /* or NULL */
    DbSorter *rest;           /* takes the rows that found no twin, in the first of two walks */
    Landmark *landmarks;      /* by hash; made when first needed */
    uint64_t number, matched; /* of the current row and of the last that had a twin, from 1 */
    uint64_t lag;             /* rows to pass, to catch up with the other side */
} Side;

typedef struct {
    Arena arena;
    const DbTable *table;
    Side a, b;
    DbColumnList key, others, skipped; /* the first two are compared */
    SqlValue *before;
    DbChangeCallback callback;
    void *data;
} Diff;

static bool key_has(const DbTable *table, const DbColumn *namesake)
{
    const DbColumn *column = db_column_in(table, namesake);
    return column && db_key_contains(db_table_primary_key(table), column->index);
}

static void choose_columns(Diff *diff, const bool *ignored)
{
    const DbTable *table = diff->table, *other = diff->a.table ? diff->a.table : table;
    const DbKey *key = db_table_primary_key(table), *other_key = db_table_primary_key(other);
    DbColumnList *lists[] = {&diff->key, &diff->others, &diff->skipped};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        lists[i]->at = arena_new(&diff->arena, int, table->column_count + (key ? key->part_count : 0));
    bool keyed = key && other_key && key->part_count == other_key->part_count;
    for (size_t i = 0; keyed && i < key->part_count; i++) {
        int column = diff->key.at[i] = key->parts[i].column;
        keyed = column >= 0 && !(ignored && ignored[column]) && key_has(other, &table->columns[column]);
    }
    diff->key.count = keyed ? key->part_count : 0;
    for (int i = 0; i < (int)table->column_count; i++) {
        bool skipped = (ignored && ignored[i]) || !db_column_in(other, &table->columns[i]);
        DbColumnList *list = skipped ? &diff->skipped : &diff->others;
        if (!db_columns_contain(&diff->key, i))
            list->at[list->count++] = i;
    }
}

static inline int compare_values(const SqlValue *a, const SqlValue *b)
{
    if (a->kind == SQL_INT && b->kind == SQL_INT)
        return (a->integer > b->integer) - (a->integer < b->integer);
    int order = sql_value_compare(a, b);
    if (order || db_values_identical(a, b))
        return order;
    if (a->kind != b->kind)
        return a->kind - b->kind;
    if (sql_has_bytes(a))
        return a->length < b->length ? -1 : 1;
    return a->scale != b->scale ? a->scale - b->scale : a->integer < b->integer ? -1 : 1;
}

static int compare_rows(const SqlValue *a, const SqlValue *b, const void *data)
{
    const Diff *diff = data;
    bool identified = diff->key.count > 0;
    int order = 0;
    for (size_t i = 0; !order && i < diff->key.count; i++) {
        order = compare_values(&a[diff->key.at[i]], &b[diff->key.at[i]]);
        identified &= a[diff->key.at[i]].kind != SQL_NULL;
    }
    for (size_t i = 0; !order && !identified && i < diff->others.count; i++)
        order = compare_values(&a[diff->others.at[i]], &b[diff->others.at[i]]);
    return order;
}

static inline bool agree(const DbColumnList *columns, const SqlValue *a, const SqlValue *b)
{
    for (size_t i = 0; i < columns->count; i++)
        if (!db_values_identical(&a[columns->at[i]], &b[columns->at[i]]))
            return false;
    return true;
}

static void pass_on(Diff *diff, const SqlValue *before, const SqlValue *after)
{
    if (diff->a.rest) {
        if (before)
            db_sorter_add(diff->a.rest, before);
        if (after)
            db_sorter_add(diff->b.rest, after);
        return;
    }
    if (before && after && diff->skipped.count) {
        before = memcpy(diff->before, before, diff->table->column_count * sizeof *before);
        for (size_t i = 0; i < diff->skipped.count; i++)
            diff->before[diff->skipped.at[i]] = after[diff->skipped.at[i]];
    }
    diff->callback(diff->table, before, after, diff->data);
}

/* Keeps the first failure. */
static void close_side(Side *side, GError **failure)
{
    if (side->cursor)
        side->cursor->close(side->cursor, failure && !*failure ? failure : NULL);
    side->cursor = NULL;
}

static inline void advance(Side *side, GError **failure)
{
    side->number++;
    if (side->cursor && !side->cursor->next(side->cursor))
        close_side(side, failure);
}

static uint64_t hash_identity(const Diff *diff, const SqlValue *row)
{
    const DbColumnList *columns = diff->key.count ? &diff->key : &diff->others;
    uint64_t hash = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const SqlValue *value = &row[columns->at[i]];
        if (sql_has_bytes(value))
            for (size_t at = 0; at < value->length; at++)
                hash = hash * 33 + (uint8_t)value->bytes[at];
        else if (value->kind != SQL_NULL)
            hash += (uint64_t)value->integer;
        hash *= UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash ^ hash >> 32;
}

static Landmark *landmark(Diff *diff, Side *side, uint64_t hash)
{
    if (!side->landmarks)
        side->landmarks = arena_new(&diff->arena, Landmark, LANDMARKS);
    return &side->landmarks[hash % LANDMARKS];
}

/* Remembers the side's row. If the other side passed it since the last twins, this one lags by as many rows.
 */
static void take_bearings(Diff *diff, Side *side, Side *other)
{
    uint64_t hash = hash_identity(diff, side->cursor->row);
    Landmark *own = landmark(diff, side, hash), *theirs = landmark(diff, other, hash);
    if (own->number <= side->matched)
        *own = (Landmark){hash, side->number};
    if (theirs->number > other->matched && theirs->hash == hash)
        side->lag = other->number - theirs->number;
}

/* For two rows that differ, in an order that we do not know: which side to move, as a comparison says it. */
static int guess_order(Diff *diff)
{
    Side *a = &diff->a, *b = &diff->b;
    if (!a->lag && !b->lag) {
        take_bearings(diff, a, b);
        take_bearings(diff, b, a);
    }
    if (a->lag)
        b->lag = 0;
    int order = a->lag ? -1 : b->lag > 0;
    a->lag -= order < 0;
    b->lag -= order > 0;
    return order;
}

static inline bool are_twins(const Diff *diff, const DbCursor *a, const DbCursor *b)
{
    return a && b && agree(&diff->key, a->row, b->row) && agree(&diff->others, a->row, b->row);
}

static const SqlValue *whole_row(DbCursor *cursor)
{
    if (cursor->complete)
        cursor->complete(cursor);
    return cursor->row;
}

static bool walk(Diff *diff, GError **error)
{
    GError *failure = NULL;
    for (int order = 0;;) {
        if (order <= 0)
            advance(&diff->a, &failure);
        if (order >= 0)
            advance(&diff->b, &failure);
        DbCursor *a = diff->a.cursor, *b = diff->b.cursor;
        if (failure || (!a && !b))
            return error_pass(error, failure);
        if (are_twins(diff, a, b)) {
            diff->a.matched = diff->a.number;
            diff->b.matched = diff->b.number;
            diff->a.lag = diff->b.lag = 0;
            order = 0;
            continue;
        }
        order = !a ? 1 : !b ? -1 : diff->a.rest ? guess_order(diff) : compare_rows(a->row, b->row, diff);
        const SqlValue *before = order <= 0 ? whole_row(a) : NULL, *after = order >= 0 ? whole_row(b) : NULL;
        if (order || !are_twins(diff, a, b))
            pass_on(diff, before, after);
    }
}

/* Whether ORDER BY gives our order. In SQLite only the rowid is sure to hold integers. */
static bool has_integer_key(const Diff *diff, const Side *side)
{
    for (size_t i = 0; side->table && i < diff->key.count; i++) {
        const DbColumn *column = db_column_in(side->table, &diff->table->columns[diff->key.at[i]]);
        if (side->db->dialect == SQL_SQLITE ? !column->serial : column->type.kind != SQL_TYPE_INTEGER)
            return false;
    }
    return diff->key.count > 0;
}

static char *select_rows(const Diff *diff, const Side *side)
{
    SqlDialect dialect = side->db->dialect;
    GString *sql = g_string_new("SELECT ");
    for (size_t i = 0; i < diff->table->column_count; i++) {
        const DbColumn *column = db_column_in(side->table, &diff->table->columns[i]);
        g_string_append(sql, i ? ", " : "");
        if (column)
            db_append_exact_column(sql, dialect, column);
        else
            g_string_append(sql, "NULL");
    }
    g_string_append_printf(sql, " FROM %s", side->table->sql_rows);
    /* SQLite would sort in memory, and may lack the collation. */
    if (dialect == SQL_SQLITE ? has_integer_key(diff, side) : diff->key.count > 0)
        db_append_columns(g_string_append(sql, " ORDER BY "), dialect, diff->table, &diff->key);
    return g_string_free(sql, FALSE);
}

/* Whether rows that store the same values also compute the same ones. */
static bool computes_alike(const Diff *diff)
{
    const DbTable *a = diff->a.table, *b = diff->b.table;
    bool alike = a && b && a->column_count == b->column_count && !diff->skipped.count;
    for (size_t i = 0; alike && i < a->column_count; i++) {
        const DbColumn *one = &a->columns[i], *other = db_column_in(b, one);
        alike = g_strcmp0(one->generated_text, other->generated_text) == 0 &&
                g_strcmp0(one->type.declared, other->type.declared) == 0 &&
                one->type.ignores_case == other->type.ignores_case &&
                one->type.sorts_by_bytes == other->type.sorts_by_bytes;
    }
    return alike;
}

static bool open_side(Diff *diff, Side *side, GError **error)
{
    if (!side->table)
        return true;
    size_t count = diff->table->column_count;
    const char **names = arena_new(&diff->arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        if (db_column_in(side->table, &diff->table->columns[i]))
            names[i] = diff->table->columns[i].name;
    if (side->db->engine->scan)
        side->cursor = side->db->engine->scan(side->db, side->table, names, count, computes_alike(diff));
    g_autofree char *sql = side->cursor ? NULL : select_rows(diff, side);
    if (sql)
        side->cursor = db_cursor_open(side->db, sql, error);
    return side->cursor != NULL;
}

static bool read_sides(Diff *diff, GError **error)
{
    if (!open_side(diff, &diff->a, error))
        return false;
    /* A connection gives one result at a time. */
    if (diff->a.db == diff->b.db && !walk(diff, error))
        return false;
    bool done = open_side(diff, &diff->b, error) && walk(diff, error);
    close_side(&diff->a, NULL);
    close_side(&diff->b, NULL);
    return done;
}

static bool read_and_sort(Diff *diff, GError **error)
{
    diff->a.rest = db_sorter_new(diff->table->column_count, DB_SORTER_MEMORY, compare_rows, diff);
    diff->b.rest = db_sorter_new(diff->table->column_count, DB_SORTER_MEMORY, compare_rows, diff);
    bool read = read_sides(diff, error);
    diff->a.cursor = db_sorter_finish(g_steal_pointer(&diff->a.rest));
    diff->b.cursor = db_sorter_finish(g_steal_pointer(&diff->b.rest));
    bool done = read && walk(diff, error);
    close_side(&diff->a, NULL);
    close_side(&diff->b, NULL);
    return done;
}

bool db_diff_table_ignoring(Db *a, const DbTable *in_a, Db *b, const DbTable *in_b, const bool *ignored,
                            DbChangeCallback callback, void *data, GError **error)
{
    Diff diff = {
        .table = in_b ? in_b : in_a, .a = {a, in_a}, .b = {b, in_b}, .callback = callback, .data = data};
    if (!diff.table)
        return true;
    choose_columns(&diff, ignored);
    diff.before = arena_new(&diff.arena, SqlValue, diff.table->column_count);
    bool ordered = a != b && has_integer_key(&diff, &diff.a) && has_integer_key(&diff, &diff.b);
    bool done = ordered ? read_sides(&diff, error) : read_and_sort(&diff, error);
    if (!done)
        g_prefix_error(error, "%s: ", diff.table->label);
    arena_clear(&diff.arena);
    return done;
}

bool db_diff_table(Db *a, const DbTable *in_a, Db *b, const DbTable *in_b, DbChangeCallback callback,
                   void *data, GError **error)
{
    return db_diff_table_ignoring(a, in_a, b, in_b, NULL, callback, data, error);
}
