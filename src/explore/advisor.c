#include "explore/advisor.h"

#include "cover/cover.h"
#include "db/call.h"

enum {
    ROWS_ASKED = 24,
    ANSWERS = 6,
    MOST_ARMS = 4,
    MOST_ROUNDS = 6,
    GUESSES = 30,
    COSTLY_GUESSES = 10,
    ENOUGH_GUESSED = 2
};

struct Advisor {
    Session *session;
    const Settings *settings;
    void (*show)(const char *sql);
    DbCopy *copy;
    DbSchema *schema;
    Db *db;
    Aux aux;
    const char *given;
    Arena lasting;
    GHashTable *results; /* on the pristine state */
    GHashTable *indexed; /* "table (columns)" */
    size_t queries, scans;
};

Advisor *advisor_new(Session *session, const Settings *settings, void (*show)(const char *sql))
{
    Advisor *advisor = g_new0(Advisor, 1);
    *advisor = (Advisor){session, settings, .show = show};
    advisor->results = arena_name_map(&advisor->lasting);
    advisor->indexed = arena_name_map(&advisor->lasting);
    return advisor;
}

void advisor_free(Advisor *advisor)
{
    if (!advisor)
        return;
    g_clear_pointer(&advisor->db, db_close);
    g_clear_pointer(&advisor->schema, db_schema_free);
    g_clear_pointer(&advisor->copy, db_copy_free);
    arena_clear(&advisor->lasting);
    g_free(advisor);
}

size_t advisor_queries(const Advisor *advisor)
{
    return advisor->queries;
}

size_t advisor_scans(const Advisor *advisor)
{
    return advisor->scans;
}

static void count_query(const char *sql, void *data)
{
    Advisor *advisor = data;
    advisor->queries++;
    if (advisor->show)
        advisor->show(sql);
}

static bool open_copy(Advisor *advisor, GError **error)
{
    if (!advisor->copy && !(advisor->copy = session_new_copy(advisor->session, error)))
        return false;
    if (!advisor->db && !(advisor->db = db_open(db_copy_address(advisor->copy), DB_WRITE, error)))
        return false;
    return advisor->schema || (advisor->schema = db_read_schema(advisor->db, error));
}

Aux *advisor_begin(Advisor *advisor, Arena *arena, const char *given, double seconds, GError **error)
{
    if (!open_copy(advisor, error) ||
        (given && !(db_begin(advisor->db, error) && db_execute(advisor->db, given, error))))
        return NULL;
    advisor->given = given;
    advisor->aux = (Aux){.db = advisor->db,
                         .schema = advisor->schema,
                         .arena = arena,
                         .seconds = seconds,
                         .show = count_query,
                         .data = advisor};
    return &advisor->aux;
}

bool advisor_end(Advisor *advisor, GError **error)
{
    GError *failure = g_steal_pointer(&advisor->aux.failure);
    /* Closing is how a transaction is undone, and a server's slow query ends only with its copy. */
    if (advisor->given || failure)
        g_clear_pointer(&advisor->db, db_close);
    if (!error_is(failure, ERROR_TIMEOUT))
        return error_pass(error, failure);
    g_error_free(failure);
    g_clear_pointer(&advisor->copy, db_copy_free);
    g_hash_table_remove_all(advisor->indexed);
    return true;
}

/* The copy is ours, so it may have the indexes that a question needs. */
static void add_indexes(Advisor *advisor, const GPtrArray *fields)
{
    Aux *aux = &advisor->aux;
    for (guint i = 0; i < fields->len && !advisor->given && !aux->failure;) {
        const DbField *first = fields->pdata[i], *field;
        g_autoptr(GString) columns = g_string_new(NULL);
        bool is_indexed = false;
        for (; i < fields->len && (field = fields->pdata[i])->table == first->table &&
               field->source == first->source;
             i++) {
            if (!strstr(columns->str, ask_name(aux, field->column->name)))
                append_part(columns, ", ", "%s", ask_name(aux, field->column->name));
            FOR_EACH(const DbKey, key, field->table->keys)
                is_indexed |= key->parts->column == field->column->index;
        }
        char *index = arena_printf(&advisor->lasting, "%s (%s)", first->table->sql_name, columns->str);
        if (!is_indexed && g_hash_table_add(advisor->indexed, index))
            db_execute(advisor->db,
                       arena_printf(aux->arena, "CREATE INDEX dbassay_index_%u ON %s",
                                    g_hash_table_size(advisor->indexed), index),
                       NULL);
    }
}

/* Many runs put the same question, so answers outlive their traces. */
static const GPtrArray *ask_question(Advisor *advisor, const Question *question)
{
    add_indexes(advisor, question->lookups);
    Aux aux = advisor->aux;
    if (!advisor->given) {
        aux.arena = &advisor->lasting;
        aux.results = advisor->results;
    }
    size_t before = advisor->queries;
    const GPtrArray *rows = ask(&aux, "%s LIMIT %d", question->sql, ROWS_ASKED);
    advisor->scans += question->scans && advisor->queries > before;
    advisor->aux.failure = aux.failure;
    return rows;
}

static gboolean is_same_answer(const void *first, const void *second)
{
    const GPtrArray *a = first, *b = second;
    FOR_EACH(const Unknown, unknown, a)
        if (a->len != b->len ||
            sql_value_compare(&unknown->value, &((const Unknown *)b->pdata[unknown_at])->value) != 0)
            return false;
    return true;
}

static void add_answers(Advisor *advisor, const Question *question, GPtrArray *answers)
{
    Arena *arena = advisor->aux.arena;
    const GPtrArray *rows = ask_question(advisor, question);
    FOR_EACH(const SqlValue, row, rows) {
        GPtrArray *answer = arena_list(arena);
        FOR_EACH(const Unknown, unknown, question->unknowns) {
            Unknown found = *unknown;
            found.value = row[unknown_at];
            if (found.value.kind != SQL_NULL)
                g_ptr_array_add(answer, arena_copy(arena, &found, sizeof found));
        }
        if (answer->len == question->unknowns->len && answers->len < ANSWERS &&
            !g_ptr_array_find_with_equal_func(answers, answer, is_same_answer, NULL))
            g_ptr_array_add(answers, answer);
    }
}

static void add_guess(GArray *guesses, SqlValue value)
{
    for (guint i = 0; i < guesses->len; i++)
        if (sql_value_compare(&g_array_index(guesses, SqlValue, i), &value) == 0)
            return;
    if (value.kind != SQL_NULL)
        g_array_append_val(guesses, value);
}

static void guess_limits(GArray *guesses, const Unknown *unknown, const GPtrArray *conditions)
{
    FOR_EACH(const Condition, condition, conditions) {
        const Term *term = condition->term;
        if (!trace_is_comparison(term->op) || term->inputs != unknown->term->inputs || term_varies(term->b) ||
            term->from_rows)
            continue;
        double limit = term->b->width == TRACE_REAL ? term->b->real : (double)term->b->value;
        for (int step = -1; step <= 1 && limit > -1e18 && limit < 1e18; step++)
            add_guess(guesses, sql_int((int64_t)limit + step));
    }
}

/* For an unknown that no row decides: itself, values that its column lacks, and the ends of its range. */
static GArray *guesses_for(Aux *aux, const Unknown *unknown, const QuestionSpec *spec)
{
    GArray *guesses =
        arena_own(aux->arena, g_array_new(false, false, sizeof(SqlValue)), (GDestroyNotify)g_array_unref);
    SqlValue now = unknown->value;
    add_guess(guesses, now);
    if (now.kind == SQL_TEXT && now.length) {
        char *similar = arena_strndup(aux->arena, now.bytes, now.length);
        char *last = g_utf8_find_prev_char(similar, similar + now.length);
        if (last && g_ascii_isalnum(*last))
            *last = (char)(g_ascii_isdigit(*last) ? '0' + (*last - '0' + 1) % 10
                                                  : *last + (g_ascii_tolower(*last) == 'z' ? -1 : 1));
        add_guess(guesses, sql_text(similar));
    }
    if (unknown->field) {
        add_guess(guesses, value_beyond(aux, unknown->field, 1));
        SqlValue below = value_beyond(aux, unknown->field, -1);
        add_guess(guesses, below.kind == SQL_TEXT && !below.length ? sql_text("0") : below);
    }
    if (now.kind != SQL_TEXT) {
        guess_limits(guesses, unknown, spec->conditions);
        guess_limits(guesses, unknown, spec->path);
    }
    if (unknown->field)
        add_guess(guesses, value_held(aux, unknown->field, 0));
    static const int64_t usual[] = {1, 1000000, 3, 100, 0, -1};
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        add_guess(guesses, now.kind == SQL_TEXT
                               ? sql_text(arena_printf(aux->arena, "%" G_GINT64_FORMAT, usual[i]))
                               : sql_int(usual[i]));
    return guesses;
}

/* Tries the combinations of guesses whose positions add up to `sum`. */
static void guess(Advisor *advisor, const QuestionSpec *spec, const GPtrArray *open, guint index, guint sum,
                  int *left, GPtrArray *answers)
{
    Aux *aux = &advisor->aux;
    if (index == open->len) {
        Question question = sum == 0 ? question_build(aux, spec) : (Question){0};
        *left -= sum == 0;
        if (question.sql)
            add_answers(advisor, &question, answers);
        return;
    }
    Unknown unknown = *(const Unknown *)open->pdata[index];
    const GArray *guesses = sum ? guesses_for(aux, &unknown, spec) : NULL;
    for (guint i = index + 1 < open->len ? 0 : sum;
         i <= sum && i < (guesses ? guesses->len : 1) && *left > 0 && !answers->len; i++) {
        QuestionSpec next = *spec;
        GPtrArray *fixed = arena_list(aux->arena);
        g_ptr_array_extend(fixed, (GPtrArray *)spec->fixed, NULL, NULL);
        unknown.value = guesses ? g_array_index(guesses, SqlValue, i) : unknown.value;
        g_ptr_array_add(fixed, &unknown);
        next.fixed = fixed;
        guess(advisor, &next, open, index + 1, sum - i, left, answers);
    }
}

static void answer(Advisor *advisor, const QuestionSpec *spec, const Question *question, GPtrArray *answers)
{
    if (question->sql) {
        add_answers(advisor, question, answers);
        return;
    }
    GPtrArray *open = arena_list(advisor->aux.arena);
    FOR_EACH(Unknown, unknown, question->unknowns)
        if (!unknown->text)
            g_ptr_array_add(open, unknown);
    int left = question->scans ? COSTLY_GUESSES : GUESSES;
    /* One that ran this way before comes first, so more are wanted. */
    for (guint sum = 0; sum < GUESSES && left > 0 && answers->len < ENOUGH_GUESSED && !advisor->aux.failure;
         sum++) {
        GPtrArray *found = arena_list(advisor->aux.arena);
        guess(advisor, spec, open, 0, sum, &left, found);
        g_ptr_array_extend(answers, found, NULL, NULL);
        if (found->len && question->scans)
            break;
    }
}

static Unknown *latest_value(const QuestionSpec *spec, Unknown *unknown)
{
    for (guint i = 0; spec->earlier && i < spec->earlier->len; i++)
        if (((Unknown *)spec->earlier->pdata[i])->hash == unknown->hash)
            return spec->earlier->pdata[i];
    return unknown;
}

/* Unknowns from several queries multiply the rows to look at. So first those of one query change alone. */
static void answer_by_source(Advisor *advisor, const QuestionSpec *spec, const Question *whole,
                             GPtrArray *answers)
{
    FOR_EACH(const Unknown, changing, whole->unknowns) {
        QuestionSpec part = *spec;
        GPtrArray *fixed = arena_list(advisor->aux.arena);
        g_ptr_array_extend(fixed, (GPtrArray *)spec->fixed, NULL, NULL);
        FOR_EACH(Unknown, other, whole->unknowns)
            if (changing->source && other->source && other->source != changing->source)
                g_ptr_array_add(fixed, latest_value(spec, other));
        if (answers->len || fixed->len == spec->fixed->len)
            continue;
        part.fixed = fixed;
        Question question = question_build(&advisor->aux, &part);
        if (question.sql)
            add_answers(advisor, &question, answers);
    }
}

static GPtrArray *find(Advisor *advisor, QuestionSpec spec, Miss *miss)
{
    GPtrArray *answers = arena_list(advisor->aux.arena);
    for (size_t arms = 1; spec.arm < MIN(arms, MOST_ARMS) && !answers->len; spec.arm++) {
        spec.uses_bounds = true;
        Question question = question_build(&advisor->aux, &spec);
        arms = question.arms;
        if (miss && question.is_unreadable)
            *miss = MISS_UNREADABLE_SQL;
        if (miss && !question.unknowns->len)
            break;
        answer_by_source(advisor, &spec, &question, answers);
        if (!answers->len)
            answer(advisor, &spec, &question, answers);
        if (answers->len || !question.used_bounds)
            continue;
        spec.uses_bounds = false;
        question = question_build(&advisor->aux, &spec);
        answer(advisor, &spec, &question, answers);
    }
    return answers;
}

static GPtrArray *with_more(const GPtrArray *list, const GPtrArray *more, const void *one, Arena *arena)
{
    GPtrArray *all = arena_list(arena);
    g_ptr_array_extend(all, (GPtrArray *)list, NULL, NULL);
    FOR_EACH(void, item, more ? more : list)
        if (!g_ptr_array_find(all, item, NULL))
            g_ptr_array_add(all, item);
    if (one)
        g_ptr_array_add(all, (void *)one);
    return all;
}

/* The other unknowns stay as they are if they can. */
static GPtrArray *complete(Advisor *advisor, const Aim *aim, const GPtrArray *conditions,
                           const GPtrArray *fixed)
{
    QuestionSpec spec = {conditions, aim->path, fixed, .keeps_others = true, .reads_first = aim->reads_first};
    GPtrArray *answers = find(advisor, spec, NULL);
    spec.keeps_others = false;
    return answers->len ? answers : find(advisor, spec, NULL);
}

/* Joining the whole path at once can be slow, and most of it seldom matters. So a condition joins the
 * question only once it has ruled out an answer. */
GPtrArray *advisor_find(Advisor *advisor, const Aim *aim, Miss *miss)
{
    Arena *arena = advisor->aux.arena;
    GPtrArray *asked = aim->core, *all = with_more(aim->core, aim->others, NULL, arena),
              *partial = arena_list(arena);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        QuestionSpec spec = {asked, aim->path, arena_list(arena), .reads_first = aim->reads_first,
                             .earlier = partial->len ? partial->pdata[0] : NULL};
        GPtrArray *answers = find(advisor, spec, miss), *whole = arena_list(arena);
        if (!answers->len || asked->len == all->len)
            return answers->len ? answers : partial;
        partial = answers;
        FOR_EACH(const GPtrArray, found, answers) {
            const GPtrArray *completed =
                whole->len < ENOUGH_GUESSED ? complete(advisor, aim, all, found) : NULL;
            if (completed && completed->len)
                g_ptr_array_add(whole, completed->pdata[0]);
        }
        if (whole->len)
            return whole;
        GPtrArray *sofar = asked, *next = all;
        FOR_EACH(const Condition, condition, aim->others) {
            if (g_ptr_array_find(asked, condition, NULL))
                continue;
            sofar = with_more(sofar, NULL, condition, arena);
            if (!complete(advisor, aim, sofar, answers->pdata[0])->len) {
                next = round + 2 < MOST_ROUNDS ? with_more(asked, NULL, condition, arena) : all;
                break;
            }
        }
        asked = next;
    }
    return partial;
}

typedef struct {
    Cover *cover;
    const char *select;
    GString *script;
} RowsWanted;

static bool add_rows(void *data, GError **error)
{
    const RowsWanted *wanted = data;
    return cover_select(wanted->cover, wanted->select, wanted->script, error) == COVER_ADDED;
}

GPtrArray *advisor_find_with_rows(Advisor *advisor, const Aim *aim, const char **given)
{
    Aux *aux = &advisor->aux;
    GPtrArray *answers = arena_list(aux->arena), *fixed = arena_list(aux->arena);
    QuestionSpec spec = {with_more(aim->core, aim->others, NULL, aux->arena), aim->path, fixed,
                         .uses_bounds = true};
    Question question = question_build(aux, &spec);
    FOR_EACH(Unknown, unknown, question.unknowns)
        if (!unknown->text)
            g_ptr_array_add(fixed, unknown);
    if (fixed->len)
        question = question_build(aux, &spec);
    add_indexes(advisor, question.lookups);
    if (!question.sql || question.is_unreadable || aux->failure ||
        (!advisor->given && !db_begin(advisor->db, &aux->failure)))
        return answers;
    g_autoptr(GString) script = g_string_new(advisor->given);
    g_autoptr(Cover) cover = cover_new(advisor->db, advisor->schema, advisor->settings);
    advisor->scans++;
    count_query(arena_printf(aux->arena, "-- rows are wanted for: %s", question.sql), advisor);
    bool added = db_within(advisor->db, aux->seconds, add_rows, &(RowsWanted){cover, question.sql, script},
                           &aux->failure);
    if (error_is(aux->failure, ERROR_REJECTED))
        g_clear_error(&aux->failure);
    advisor->given = *given = arena_strdup(aux->arena, script->str);
    aux->results = NULL;
    if (added)
        add_answers(advisor, &question, answers);
    return answers;
}
