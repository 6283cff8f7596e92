#include "explore/statement.h"

#include "inputs/relax.h"
#include "inputs/rows_query.h"
#include "sql/script.h"

enum { MOST_WRITES = 12, MOST_EARLIER = 200 };

typedef struct {
    const Aux *aux;
    const Term *bindings;
    GString *text;     /* as it ran */
    GPtrArray *pieces; /* Term */
    GString *out;
    GPtrArray *holes;
    GPtrArray *names; /* of the parameters so far, by number; NULL for one without */
} Puncher;

SqlValue term_value(const Term *term, Arena *arena)
{
    if (term->width != TRACE_TEXT)
        return term->width == TRACE_REAL ? sql_real(term->real) : sql_int(term->value);
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    term_pieces(term, pieces);
    FOR_EACH(const Term, piece, pieces)
        g_string_append(text, piece->text);
    return sql_text(arena_strdup(arena, text->str));
}

static void add_hole(Puncher *puncher, const Term *term)
{
    g_ptr_array_add(puncher->holes, (void *)term);
    g_string_append_printf(puncher->out, " $%u ", puncher->holes->len);
}

static void add_literal(Puncher *puncher, const Term *term)
{
    SqlValue value = term ? term_value(term, puncher->aux->arena) : sql_null();
    g_string_append_printf(puncher->out, " %s ", ask_literal(puncher->aux, &value));
}

/* The wildcards around a value stay in the statement, so that the hole is that value. */
static void add_value(Puncher *puncher, const Term *term)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    if (!term || (!term->inputs && !term->from_rows)) {
        add_literal(puncher, term);
        return;
    }
    term_pieces(term, pieces);
    size_t others = 0;
    FOR_EACH(const Term, piece, pieces)
        others += term_varies(piece) || !g_str_equal(piece->text, "%");
    if (others > 1 || pieces->len == 1) {
        add_hole(puncher, term);
        return;
    }
    FOR_EACH(const Term, piece, pieces) {
        g_string_append(puncher->out, piece_at ? "||" : "(");
        (term_varies(piece) ? add_hole : add_literal)(puncher, piece);
    }
    g_string_append_c(puncher->out, ')');
}

/* What the text from `start` to `end` is made of; NULL if none of it varies, or a piece overhangs it. */
static const Term *stretch_term(const Puncher *puncher, size_t start, size_t end)
{
    Arena *arena = puncher->aux->arena;
    const Term *joined = NULL;
    size_t from = 0;
    FOR_EACH(const Term, piece, puncher->pieces) {
        size_t to = from + strlen(piece->text);
        if (from < end && to > start) {
            if (term_varies(piece) && (from < start || to > end))
                return NULL;
            const Term *part = term_varies(piece)
                                   ? piece
                                   : term_of_text(arena_strndup(arena, puncher->text->str + MAX(from, start),
                                                                MIN(to, end) - MAX(from, start)),
                                                  arena);
            joined = joined ? term_new((Term){TRACE_JOIN, TRACE_TEXT, joined, .b = part}, arena) : part;
        }
        from = to;
    }
    return joined && (joined->inputs || joined->from_rows) ? joined : NULL;
}

/* Numbers them as SQLite does. */
static const Term *bound_value(Puncher *puncher, SqlToken token)
{
    const char *name = arena_strndup(puncher->aux->arena, token.start, token.length);
    guint64 number = 0;
    guint known = 0;
    bool is_numbered = g_ascii_string_to_unsigned(name + 1, 10, 1, SQL_MAX_PARAMETERS, &number, NULL);
    FOR_EACH(const char, earlier, puncher->names)
        known = name[1] && g_strcmp0(earlier, name) == 0 ? earlier_at + 1 : known;
    if (!is_numbered)
        number = known ? known : puncher->names->len + 1;
    if (number > puncher->names->len)
        g_ptr_array_set_size(puncher->names, (int)number);
    puncher->names->pdata[number - 1] = (void *)name;
    for (const Term *binding = puncher->bindings; binding; binding = binding->b)
        if (binding->x == number)
            return binding->a;
    return NULL;
}

static const Term *number_at(const Puncher *puncher, size_t start, size_t end, SqlToken token)
{
    const Term *text = stretch_term(puncher, start, end);
    if (!text || text->op == TRACE_WRITTEN)
        return text ? text->a : NULL;
    Term number = {TRACE_NUMBER, memchr(token.start, '.', token.length) ? TRACE_REAL : 64, text, .x = 10};
    if (number.width == TRACE_REAL)
        number.real = g_ascii_strtod(puncher->text->str + start, NULL);
    else
        number.value = g_ascii_strtoll(puncher->text->str + start, NULL, 10);
    return term_new(number, puncher->aux->arena);
}

static void punch(Puncher *puncher, const SqlScriptStatement *part)
{
    SqlLexer lexer = sql_lexer(puncher->aux->schema->dialect, part->text, part->length);
    const char *copied = part->text;
    for (SqlToken token, before = {0}; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END; before = token) {
        size_t start = (size_t)(token.start - puncher->text->str), end = start + token.length;
        const Term *value = NULL;
        if (token.kind == SQL_TOKEN_PARAMETER) {
            value = bound_value(puncher, token);
        } else if (token.kind == SQL_TOKEN_STRING && *token.start == '\'') {
            value = stretch_term(puncher, start + 1, end - 1);
        } else if (token.kind == SQL_TOKEN_NUMBER && !(value = number_at(puncher, start, end, token)) &&
                   sql_token_is(before, "-")) {
            value = number_at(puncher, --start, end, token);
        }
        if (!value && token.kind != SQL_TOKEN_PARAMETER)
            continue;
        g_string_append_len(puncher->out, copied, puncher->text->str + start - copied);
        copied = token.start + token.length;
        (sql_token_in(before, "limit offset by") ? add_literal : add_value)(puncher, value);
    }
    g_string_append_len(puncher->out, copied, part->text + part->length - copied);
}

Statement *statement_variant(const Aux *aux, const Statement *like, const char *text)
{
    const SqlStatement *tree = sql_parse_statement(aux->schema->dialect, text, aux->arena, NULL);
    const DbResolved *resolved = tree ? db_resolve(aux->schema, tree, aux->arena) : NULL;
    if (!tree || resolved->parameters->count > like->holes->len)
        return NULL;
    Statement *statement = arena_new(aux->arena, Statement, 1);
    *statement = (Statement){tree, resolved, like->holes, like->writes, statement};
    return statement;
}

static void find_rows(const Aux *aux, Statement *statement)
{
    const SqlStatement *tree = statement->tree;
    if (tree->kind == SQL_STATEMENT_SELECT && !tree->select->locking.length)
        return;
    SqlRewrite *rewrite = sql_rewrite_new(aux->schema->dialect, tree, aux->arena);
    bool returns = tree->returning.count && tree->kind != SQL_STATEMENT_INSERT;
    const char *columns =
        returns ? sql_rewrite_text(rewrite, tree->returning.span) + strlen("RETURNING") : "1";
    Statement *rows = statement_variant(aux, statement, rows_query(aux, tree, columns, NULL));
    if (rows && returns && tree->kind == SQL_STATEMENT_UPDATE) {
        rows->writes = arena_list(aux->arena);
        g_ptr_array_extend(rows->writes, statement->writes, NULL, NULL);
        g_ptr_array_add(rows->writes, statement);
    }
    statement->rows = rows;
}

static GPtrArray *script_of(const Aux *aux, const Query *query, Puncher *puncher)
{
    *puncher =
        (Puncher){aux, query->term->b, .pieces = arena_list(aux->arena), .names = arena_list(aux->arena)};
    term_pieces(query->term->a, puncher->pieces);
    puncher->text = g_string_new(term_value(query->term->a, aux->arena).bytes);
    g_autoptr(GArray) parts = sql_split_script(aux->schema->dialect, puncher->text->str, puncher->text->len);
    GPtrArray *list = arena_list(aux->arena);
    for (guint i = 0; i < parts->len; i++)
        g_ptr_array_add(list, arena_copy(aux->arena, &g_array_index(parts, SqlScriptStatement, i),
                                         sizeof(SqlScriptStatement)));
    return list;
}

/* The writes in effect, and how many of them a ROLLBACK would leave. */
typedef struct {
    GPtrArray *writes;
    guint committed;
} History;

static void read_query(const Aux *aux, Query *query, History *history, bool wants_reads)
{
    Puncher puncher;
    GPtrArray *statements = arena_list(aux->arena);
    const GPtrArray *parts = script_of(aux, query, &puncher);
    FOR_EACH(const SqlScriptStatement, part, parts) {
        SqlToken verb = sql_peek((SqlLexer[]){sql_lexer(aux->schema->dialect, part->text, part->length)});
        if (sql_token_in(verb, "begin start commit end"))
            history->committed = history->writes->len;
        if (sql_token_in(verb, "rollback abort"))
            g_ptr_array_set_size(history->writes, (int)history->committed);
        if (!wants_reads && (query->was_refused || history->writes->len >= MOST_WRITES ||
                             !sql_token_in(verb, "insert replace update delete")))
            continue;
        g_autoptr(GString) out = puncher.out = g_string_new(NULL);
        puncher.holes = arena_list(aux->arena);
        punch(&puncher, part);
        Statement like = {.holes = puncher.holes, .writes = arena_list(aux->arena)};
        g_ptr_array_extend(like.writes, history->writes, NULL, NULL);
        Statement *statement = statement_variant(aux, &like, out->str);
        if (!statement)
            continue;
        find_rows(aux, statement);
        g_ptr_array_add(statements, statement);
        if (statement_target(statement))
            g_ptr_array_add(history->writes, statement);
    }
    g_string_free(puncher.text, true);
    if (wants_reads)
        query->statements = statements;
}

const Statement *query_statement(const Aux *aux, Query *query)
{
    if (!query->statements) {
        History history = {arena_list(aux->arena), 0};
        g_autoptr(GPtrArray) earlier = g_ptr_array_new();
        for (const Query *before = query->previous; before && earlier->len < MOST_EARLIER;
             before = before->previous)
            g_ptr_array_add(earlier, (void *)before);
        for (guint i = earlier->len; i--;)
            read_query(aux, earlier->pdata[i], &history, false);
        read_query(aux, query, &history, true);
    }
    const Statement *last =
        query->statements->len ? query->statements->pdata[query->statements->len - 1] : NULL;
    return last && last->rows ? last : NULL;
}

bool statement_is_summary(const Statement *statement)
{
    const SqlSelect *select = statement->tree->select;
    const SqlQuery *query =
        statement->tree->kind == SQL_STATEMENT_SELECT && select->query_count == 1 ? select->queries : NULL;
    return query && query->results.count && !query->group.count && !query->having.expr &&
           (query_is_grouped(query) || (!query->from.count && !query->where.expr));
}

const DbSource *statement_target(const Statement *write)
{
    const SqlStatement *tree = write->tree;
    const DbSource *source =
        tree->kind != SQL_STATEMENT_SELECT && tree->target.count == 1 && !tree->from.count
            ? db_resolved_source(write->resolved, tree->target.sources)
            : NULL;
    return source && source->table ? source : NULL;
}

const SqlExpr *statement_stored(const Statement *write, const DbColumn *column)
{
    FOR_EACH(const DbStore, store, write->resolved->stores)
        if (store->column == column && store->updates == (write->tree->kind == SQL_STATEMENT_UPDATE))
            return store->value;
    return NULL;
}
