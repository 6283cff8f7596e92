/* The tables and routines that SQL names. It goes by tokens, so that nothing is missed in statements that the
 * parser does not know. */
#include "sql/trigger/reader.h"

/* What is going on within one pair of parentheses. */
typedef struct {
    bool in_statement; /* so FROM brings tables, unlike in EXTRACT(x FROM y) */
    GPtrArray *list;   /* where the table after a comma or JOIN goes; NULL outside a list of tables */
} Frame;

typedef struct {
    Reader *reader;
    SqlLexer lexer;
    SqlToken previous;
    GPtrArray *expected; /* where the next name goes, if a table is due */
    bool may_be_call;    /* the expected name is a function if a parenthesis follows */
} Scan;

void names_add(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        g_ptr_array_add(names, (char *)name);
}

static void expect_tables(Scan *scan, Frame *frame, GPtrArray *names)
{
    scan->expected = frame->list = names;
    scan->may_be_call = true;
}

/* True if the word has a meaning of its own here. */
static bool note_keyword(Scan *scan, Frame *frame, SqlToken token)
{
    SqlTriggerFacts *facts = &scan->reader->facts;
    bool mysql = sql_is_mysql_family(scan->reader->dialect);
    bool before_parenthesis = sql_token_is(sql_peek(&scan->lexer), "(");
    if (sql_token_in(token, "select perform ;")) {
        *frame = (Frame){.in_statement = !sql_token_is(token, ";")};
        scan->expected = NULL;
    } else if (sql_token_in(token, "insert replace merge") && !before_parenthesis) {
        *frame = (Frame){.in_statement = true};
        scan->expected = facts->written;
        scan->may_be_call = false;
    } else if (sql_token_in(token, "update delete truncate") && !before_parenthesis &&
               !sql_token_in(scan->previous, "for key do")) {
        frame->in_statement = true;
        expect_tables(scan, frame, facts->written);
    } else if (scan->expected &&
               sql_token_in(token, "into from only lateral table or ignore abort fail rollback "
                                   "low_priority high_priority delayed quick")) {
        return true;
    } else if (frame->in_statement && sql_token_in(token, "from using") &&
               !sql_token_is(scan->previous, "distinct") &&
               !(before_parenthesis && sql_token_is(token, "using"))) {
        /* MySQL's DELETE a FROM t AS a names its targets by their aliases. */
        expect_tables(scan, frame, mysql && frame->list ? frame->list : facts->read);
    } else if (sql_token_in(token, "join straight_join") || (sql_token_is(token, ",") && frame->list)) {
        expect_tables(scan, frame, frame->list ? frame->list : facts->read);
    } else if (sql_token_in(token, "where set values group order having limit window returning into union "
                                   "intersect except for do loop")) {
        scan->expected = frame->list = NULL;
    } else {
        return false;
    }
    return true;
}

static void note_name(Scan *scan, SqlToken token)
{
    static const char not_functions[] =
        "and or not in exists any all some if elsif elseif when then else case while "
        "return as on using over filter cast array row conflict raise between by "
        "like distinct assert from key";
    Reader *reader = scan->reader;
    while (sql_lex_if(&scan->lexer, ".") && sql_token_is_name(sql_peek(&scan->lexer)))
        token = sql_lex(&scan->lexer);
    bool is_call = sql_token_is(sql_peek(&scan->lexer), "(") || sql_token_is(scan->previous, "call");
    GPtrArray *names = g_steal_pointer(&scan->expected);
    if (is_call && (!names || scan->may_be_call))
        names = sql_token_in(token, not_functions) || sql_token_is(scan->previous, "::")
                    ? NULL
                    : reader->facts.called;
    if (names)
        names_add(names, sql_token_text(reader->dialect, token, reader->arena));
}

void names_collect(Reader *reader, SqlSpan sql)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, TRUE, sizeof(Frame));
    Scan scan = {.reader = reader, .lexer = reader_lexer(reader, sql)};
    g_array_set_size(frames, 1);
    for (SqlToken token = sql_lex(&scan.lexer); token.length;
         scan.previous = token, token = sql_lex(&scan.lexer)) {
        if (sql_token_is(token, "(")) {
            Frame inner = {.list = scan.expected};
            g_array_append_val(frames, inner);
        } else if (sql_token_is(token, ")")) {
            g_array_set_size(frames, MAX(frames->len - 1, 1));
            scan.expected = NULL;
        } else if (!note_keyword(&scan, &g_array_index(frames, Frame, frames->len - 1), token) &&
                   sql_token_is_name(token)) {
            note_name(&scan, token);
        }
    }
}
