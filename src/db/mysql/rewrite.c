#include "db/mysql/rewrite.h"

bool mydb_rewrite_init(MyRewrite *rewrite, MyDb *server, Arena *arena, GError **error)
{
    /* MariaDB lists its UCA 14 collations without their character sets. */
    *rewrite =
        (MyRewrite){.dialect = server->base.dialect,
                    .version = mysql_get_server_version(server->mysql),
                    .collations = mydb_select_list(
                        server, arena, error, "SELECT collation_name FROM information_schema.collations"),
                    .databases = arena_list(arena)};
    return rewrite->collations != NULL;
}

static bool server_reads(const MyRewrite *rewrite, SqlToken opening)
{
    enum { MYSQL_5_7 = 50700, MARIADB_10 = 100000 };
    bool for_mariadb = opening.start[2] == 'M';
    unsigned long version = 0;
    for (size_t i = for_mariadb ? 4 : 3; i < opening.length; i++)
        version = 10 * version + (unsigned long)(opening.start[i] - '0');
    if (rewrite->dialect == SQL_MARIADB && !for_mariadb && version >= MYSQL_5_7 && version < MARIADB_10)
        return false;
    return version <= rewrite->version;
}

MyStatement mydb_statement(const MyRewrite *rewrite, const char *text, size_t length, Arena *arena)
{
    char *copy = arena_strndup(arena, text, length);
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(SqlToken));
    SqlLexer lexer = sql_lexer(rewrite->dialect, copy, length);
    lexer.shows_versioned = true;
    const char *dropped = NULL;
    for (bool inside = false;; inside = lexer.in_versioned) {
        SqlToken token = sql_lex(&lexer);
        if (token.kind == SQL_TOKEN_END)
            break;
        if (inside != lexer.in_versioned) {
            const char *from = dropped ? dropped : token.start;
            dropped = !inside && !server_reads(rewrite, token) ? token.start : NULL;
            memset(copy + (from - copy), ' ', (size_t)(lexer.at - from));
        } else if (!dropped) {
            g_array_append_val(tokens, token);
        }
    }
    return (MyStatement){copy,
                         tokens->len ? arena_copy(arena, tokens->data, tokens->len * sizeof(SqlToken)) : NULL,
                         tokens->len};
}

char *mydb_token_name(const MyStatement *statement, size_t index, Arena *arena)
{
    SqlToken token = mydb_token(statement, index);
    bool ansi_quoted = token.kind == SQL_TOKEN_STRING && *token.start == '"';
    if (token.kind != SQL_TOKEN_WORD && token.kind != SQL_TOKEN_NAME && !ansi_quoted)
        return NULL;
    return sql_token_text(SQL_MYSQL, token, arena);
}

static bool touches_previous(const MyStatement *statement, size_t index)
{
    SqlToken previous = mydb_token(statement, index - 1);
    return previous.start + previous.length == mydb_token(statement, index).start;
}

/* How many tokens a DEFINER clause here has, or 0. */
static size_t definer_length(const MyStatement *statement, size_t index)
{
    enum { AFTER_ALGORITHM = 6 }; /* CREATE OR REPLACE ALGORITHM = MERGE */
    if (index > AFTER_ALGORITHM || !mydb_token_in(statement, 0, "create alter") ||
        !mydb_token_in(statement, index - 1, "create alter replace undefined merge temptable") ||
        !mydb_token_in(statement, index, "definer") || !mydb_token_in(statement, index + 1, "="))
        return 0;
    size_t end = index + 3;
    if (mydb_token_in(statement, end, "("))
        return 5;
    if (mydb_token_in(statement, end, "@"))
        end += 2;
    else if (mydb_token(statement, end).kind == SQL_TOKEN_PARAMETER)
        end++;
    while (mydb_token(statement, end).kind != SQL_TOKEN_WORD && touches_previous(statement, end))
        end++; /* the rest of a bare 127.0.0.1 */
    return end - index;
}

/* Whether the name also stands alone in the statement, as a table or an alias would. */
static bool names_table(const MyStatement *statement, const char *name, Arena *arena)
{
    for (size_t i = 0; i < statement->count; i++)
        if (!mydb_token_in(statement, i + 1, ".") &&
            g_strcmp0(mydb_token_name(statement, i, arena), name) == 0)
            return true;
    return false;
}

/* In shop.id, shop may be a table that is named like its database. */
static bool is_own_database(const MyRewrite *rewrite, const MyStatement *statement, size_t index,
                            Arena *arena)
{
    if (!mydb_token_in(statement, index + 1, ".") || mydb_token_in(statement, index - 1, "."))
        return false;
    const char *name = mydb_token_name(statement, index, arena);
    if (!mydb_list_has(rewrite->databases, name))
        return false;
    bool queries = false;
    for (size_t i = 0; i < index; i++)
        queries |= mydb_token_in(statement, i, "select where join set");
    return !queries || mydb_token_in(statement, index + 3, ". (") ||
           mydb_token_in(statement, index - 1, "from join into update table references exists call") ||
           !names_table(statement, name, arena);
}

/* MySQL 8 has the 0900 collations and MariaDB 10.10 the uca1400 ones. */
static const char *nearest_collation(const MyRewrite *rewrite, const MyStatement *statement, size_t index,
                                     Arena *arena)
{
    SqlToken token = statement->tokens[index];
    size_t before = index - 1 - mydb_token_in(statement, index - 1, "=");
    bool is_value = mydb_token_in(statement, before, "collate collation_connection collation_database");
    if (!is_value || token.kind == SQL_TOKEN_SYMBOL)
        return NULL;
    g_autofree char *name = g_ascii_strdown(sql_token_text(SQL_MYSQL, token, arena), -1);
    const char *family = strchr(name, '_');
    if (!family || !(strstr(family, "_0900_") || strstr(family, "_uca1400_")) ||
        mydb_list_has(rewrite->collations, name) || mydb_list_has(rewrite->collations, family + 1))
        return NULL;
    return arena_printf(arena, "%.*s_%s", (int)(family - name), name,
                        g_str_has_suffix(name, "_ci") ? "unicode_520_ci" : "bin");
}

char *mydb_rewrite(const MyRewrite *rewrite, const MyStatement *statement, size_t from, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    const char *copied = mydb_token(statement, from).start;
    for (size_t i = from; i < statement->count; i++) {
        const char *collation = nearest_collation(rewrite, statement, i, arena);
        size_t replaced = collation                                       ? 1
                          : is_own_database(rewrite, statement, i, arena) ? 2
                                                                          : definer_length(statement, i);
        if (!replaced)
            continue;
        g_string_append_len(out, copied, statement->tokens[i].start - copied);
        g_string_append(out, collation ? collation : " ");
        i = MIN(i + replaced, statement->count) - 1;
        copied = statement->tokens[i].start + statement->tokens[i].length;
    }
    g_string_append(out, copied);
    return arena_strdup(arena, out->str);
}
