#include "rules/classify.h"

#include "db/bookkeeping.h"

/* A name's text without its quotes. */
static SqlToken unquoted(SqlToken token)
{
    if (token.kind == SQL_TOKEN_NAME && token.length >= 2)
        return (SqlToken){SQL_TOKEN_WORD, token.start + 1, token.length - 2};
    return token;
}

static bool starts_with_any(SqlToken word, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (word.length >= strlen(*prefixes) &&
            g_ascii_strncasecmp(word.start, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

bool is_volatile_function(SqlToken name)
{
    static const char *const prefixes[] = {
        "random",       "gen_random",  "uuid_generate", "uuidv",    "pg_advisory", "pg_try_",
        "pg_sleep",     "pg_current_", "txid_",         "dblink",   "lo_",         "pg_cancel",
        "pg_terminate", "pg_stat",     "pg_logical",    "release_", NULL};
    name = unquoted(name);
    return starts_with_any(name, prefixes) ||
           sql_token_in(name,
                        "rand uuid uuid_short sys_guid nextval setval currval lastval setseed gen_salt "
                        "clock_timestamp timeofday sysdate set_config pg_notify sleep benchmark get_lock "
                        "last_insert_id last_insert_rowid found_rows row_count changes total_changes "
                        "load_extension writefile");
}

static ShapeClass class_of_verb(SqlToken verb, SqlToken next)
{
    if (sql_token_in(verb, "select with values"))
        return SHAPE_QUERY;
    if (sql_token_in(verb, "insert update delete replace"))
        return SHAPE_WRITE;
    if (sql_token_in(verb, "begin commit end rollback abort savepoint release xa") ||
        (sql_token_in(verb, "start set prepare") && sql_token_is(next, "transaction")))
        return SHAPE_TRANSACTION;
    if (sql_token_in(verb, "create alter drop truncate rename comment grant revoke reindex"))
        return SHAPE_DDL;
    return sql_token_in(verb, "pragma show describe desc") ? SHAPE_CATALOG : SHAPE_OTHER;
}

static bool is_tools_table(SqlToken name)
{
    g_autofree char *text = g_strndup(name.start, name.length);
    return db_table_is_bookkeeping(&(DbTable){.name = text});
}

/* `name` follows FROM or its kin, and is a table or its schema. */
static void add_table(Classifier *classifier, SqlToken name, SqlLexer rest)
{
    static const char *const prefixes[][3] = {[SQL_SQLITE] = {"sqlite_", "pragma_"},
                                              [SQL_POSTGRES] = {"pg_"},
                                              [SQL_MARIADB] = {NULL},
                                              [SQL_MYSQL] = {NULL}};
    if (sql_token_is(sql_lex(&rest), ".")) {
        classifier->is_catalog |= sql_token_in(name, "information_schema performance_schema") ||
                                  (sql_is_mysql_family(rest.dialect) && sql_token_in(name, "mysql sys"));
        name = unquoted(sql_lex(&rest));
    }
    classifier->is_catalog |=
        starts_with_any(name, prefixes[rest.dialect]) || (!classifier->has_table && is_tools_table(name));
    classifier->has_table = true;
}

static void add_word(Classifier *classifier, SqlToken word, const SqlLexer *rest)
{
    SqlToken last = classifier->last;
    if (sql_token_is(word, "from")) {
        classifier->has_from = true;
    } else if (sql_token_is(word, "into") ||
               (sql_token_in(word, "update delete") && sql_token_in(last, "( )"))) {
        classifier->writes = true;
    } else if (sql_token_is(word, "tablesample") ||
               (sql_token_is(word, "value") && sql_token_is(last, "next") &&
                sql_token_is(sql_peek(rest), "for"))) {
        classifier->is_volatile = true;
    }
}

void classifier_add(Classifier *classifier, SqlToken token, const SqlLexer *rest)
{
    SqlToken last = classifier->last;
    classifier->is_script |= classifier->has_ended && !sql_token_is(token, ";");
    if (!classifier->has_verb && !sql_token_in(token, "( ;")) {
        classifier->has_verb = true;
        classifier->kind = class_of_verb(token, sql_peek(rest));
    } else if (token.kind == SQL_TOKEN_SYMBOL) {
        classifier->has_ended |= classifier->has_verb && *token.start == ';';
        classifier->is_volatile |= (*token.start == '(' && is_volatile_function(last)) ||
                                   (sql_is_mysql_family(rest->dialect) && sql_token_is(token, ":="));
    } else if (classifier->kind <= SHAPE_WRITE && sql_token_is_name(token)) {
        if (sql_token_in(last, "from join into update"))
            add_table(classifier, unquoted(token), *rest);
        add_word(classifier, token, rest);
    }
    classifier->last = token;
}

Shape classifier_shape(const Classifier *classifier)
{
    Shape shape = {.kind = classifier->kind, .is_volatile = classifier->is_volatile};
    shape.read_only = shape.kind == SHAPE_QUERY && !classifier->writes && !classifier->is_script;
    bool is_script = classifier->is_script && shape.kind != SHAPE_DDL; /* a trigger's body has semicolons */
    bool reads_no_table = shape.kind == SHAPE_QUERY && !classifier->writes && !classifier->has_from;
    if (is_script || (reads_no_table && !classifier->is_catalog))
        shape.kind = SHAPE_OTHER;
    else if (classifier->is_catalog)
        shape.kind = SHAPE_CATALOG;
    else if (shape.kind == SHAPE_QUERY && classifier->writes)
        shape.kind = SHAPE_WRITE;
    return shape;
}
