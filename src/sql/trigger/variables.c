/* Follows a body's variables, by writing their values into the SQL that uses them. */
#include "sql/trigger/reader.h"

enum { LONGEST_VALUE = 8192 };

const char *variables_key(Reader *reader, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return arena_strdup(&reader->scratch, lower);
}

static const char *token_key(Reader *reader, SqlToken token)
{
    return variables_key(reader, sql_token_text(reader->dialect, token, &reader->scratch));
}

static const char *find(Reader *reader, const char *name, const char *field)
{
    return g_hash_table_lookup(reader->variables,
                               field ? arena_printf(&reader->scratch, "%s.%s", name, field) : name);
}

static void store(Reader *reader, const char *key, const char *value)
{
    g_hash_table_insert(reader->variables, (char *)key, (char *)value);
    g_ptr_array_add(reader->changes, (char *)key);
}

void variables_set(Reader *reader, const char *name, const char *value)
{
    const char *key = variables_key(reader, name), *dot = strchr(key, '.');
    if (g_str_has_prefix(key, "new.") && dot[1]) {
        names_add(reader->facts.assigned, arena_strdup(reader->arena, name + strlen("new.")));
        store(reader, key, UNREADABLE); /* the column's type may change the value */
        return;
    }
    const char *base = dot ? arena_strndup(&reader->scratch, key, (size_t)(dot - key)) : key;
    store(reader, base, dot || strcmp(key, "new") == 0 ? UNREADABLE : value);
    store(reader, arena_printf(&reader->scratch, "%s.", base), dot && !dot[1] ? value : UNREADABLE);
}

void variables_forget_since(Reader *reader, guint first_change)
{
    for (guint i = first_change; i < reader->changes->len; i++)
        g_hash_table_insert(reader->variables, reader->changes->pdata[i], (char *)UNREADABLE);
    g_ptr_array_set_size(reader->changes, (int)first_change);
}

void variables_forget_all(Reader *reader)
{
    for (guint i = 0; i < reader->changes->len; i++)
        g_hash_table_insert(reader->variables, reader->changes->pdata[i], (char *)UNREADABLE);
}

const char *variables_take_target(Reader *reader, SqlLexer *lexer)
{
    const char *name = sql_token_text(reader->dialect, sql_lex(lexer), &reader->scratch);
    if (!sql_lex_if(lexer, "."))
        return name;
    return arena_printf(&reader->scratch, "%s.%s", name,
                        sql_token_text(reader->dialect, sql_lex(lexer), &reader->scratch));
}

/* What name.field stands for, or NULL if it stays. */
static const char *replace_field(Reader *reader, const char *name, SqlToken field)
{
    if (strcmp(name, "old") == 0)
        return "NULL";
    if (strcmp(name, "new") == 0)
        return find(reader, name, NULL) || find(reader, name, token_key(reader, field)) ? UNREADABLE : NULL;
    const char *row = find(reader, name, "");
    if (!row || strcmp(row, UNREADABLE) == 0)
        return row;
    return arena_printf(&reader->scratch, "SELECT %.*s %s", (int)field.length, field.start, row);
}

static bool is_stale(const Reader *reader, const char *name)
{
    const GPtrArray *written = reader->facts.written;
    for (guint i = 0; i < written->len; i++)
        if (g_ascii_strcasecmp(written->pdata[i], name) == 0)
            return true;
    return reader->state_changed && strcmp(name, "from") == 0;
}

static const char *replace_name(Reader *reader, const char *name)
{
    if (reader->dialect == SQL_POSTGRES && g_str_has_prefix(name, "tg_"))
        return strcmp(name, "tg_op") == 0 ? "'INSERT'" : UNREADABLE;
    return strcmp(name, "old") == 0 ? "NULL" : find(reader, name, NULL);
}

const char *variables_replace(Reader *reader, const char *sql)
{
    g_autoptr(GString) out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(reader->dialect, sql, strlen(sql));
    bool in_new = false; /* at the dot or the column of NEW.x */
    SqlToken previous = {SQL_TOKEN_END, sql, 0};
    for (SqlToken token = sql_lex(&lexer); token.length; previous = token, token = sql_lex(&lexer)) {
        if (out->len && previous.start + previous.length < token.start)
            g_string_append_c(out, ' ');
        const char *name = sql_token_is_name(token) ? token_key(reader, token) : NULL, *value = NULL;
        SqlLexer after = lexer;
        in_new =
            sql_token_is(token, ".") ? sql_token_is(previous, "new") : in_new && sql_token_is(previous, ".");
        if (name && !in_new &&
            is_stale(reader, name)) /* a table that the trigger itself has changed by now */
            value = UNREADABLE;
        else if (name && !sql_token_in(previous, ". ::") && !sql_token_is(sql_peek(&lexer), "("))
            value = sql_lex_if(&after, ".") ? replace_field(reader, name, sql_lex(&after))
                                            : replace_name(reader, name);
        if (value) {
            g_string_append_printf(out, "(%s)", value);
            lexer = after;
        } else {
            g_string_append_len(out, token.start, (gssize)token.length);
        }
        if (out->len > LONGEST_VALUE)
            return UNREADABLE;
    }
    return arena_strdup(&reader->scratch, out->str);
}
