#include "sql/script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    SqlDialect dialect = data[0] % 4;
    const char *script = (const char *)data + 1, *end = script + size - 1, *reached = script;
    g_autoptr(GArray) statements = sql_split_script(dialect, script, size - 1);
    g_auto(Arena) arena = {0};
    for (guint i = 0; i < statements->len; i++) {
        const SqlScriptStatement *statement = &g_array_index(statements, SqlScriptStatement, i);
        g_assert(statement->length > 0 && statement->text >= reached);
        reached = statement->text + statement->length;
        g_assert(reached <= end &&
                 (!statement->copy_data || statement->copy_data + statement->copy_length <= end));
        SqlLexer lexer = sql_lexer(dialect, statement->text, statement->length);
        for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer))
            g_assert(token.length > 0 && sql_token_content(dialect, token, &arena).length <= token.length);
    }
    return 0;
}
