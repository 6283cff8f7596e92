/* Cases as YAML trees, and as files. */
#include "cases/write.h"

#include "base/text.h"
#include "cases/scalar.h"
#include "cases/tree.h"
#include "sql/format.h"

typedef struct {
    const GPtrArray *params;
    Arena *arena;
} Writer;

static const YamlNode *scalar(const Writer *writer, const char *text, bool plain)
{
    YamlNode *node = tree_new(YAML_TEXT, false, writer->arena);
    node->text = scalar_escape(text, writer->params, writer->arena);
    node->plain = plain;
    return node;
}

static const YamlNode *count_node(const Writer *writer, int64_t count)
{
    return scalar(writer, count == CASE_ANY ? "any" : arena_printf(writer->arena, "%" G_GINT64_FORMAT, count),
                  true);
}

static const YamlNode *value_node(const Writer *writer, const SqlValue *value)
{
    if (value->kind == SQL_NULL)
        return tree_new(YAML_NULL, false, writer->arena);
    /* YAML holds neither NUL nor broken UTF-8. */
    if (value->kind == SQL_BLOB || (value->kind == SQL_TEXT && value->length &&
                                    !g_utf8_validate_len(value->bytes, value->length, NULL))) {
        char *hex = arena_alloc(writer->arena, 2 * (size_t)value->length + SQL_SCALAR_ROOM);
        *sql_write_hex(hex, value->bytes, value->length) = '\0';
        return scalar(writer, arena_printf(writer->arena, "x'%s'", hex), true);
    }
    return scalar(writer, case_value_text(value, writer->arena), value->kind != SQL_TEXT);
}

static const YamlNode *row_node(const Writer *writer, const GPtrArray *row)
{
    bool positional = row && row->len && !((const CaseField *)row->pdata[0])->name;
    YamlNode *node = tree_new(positional ? YAML_LIST : YAML_MAP, true, writer->arena);
    CASE_EACH(const CaseField, field, row)
        tree_add(node, field->name ? field->name : arena_printf(writer->arena, "%zu", node->count + 1),
                 field->any ? scalar(writer, "any", true) : value_node(writer, &field->value), writer->arena);
    return node;
}

static void add_text(const Writer *writer, YamlNode *map, const char *key, const char *text)
{
    if (text)
        tree_add(map, key, scalar(writer, text, false), writer->arena);
}

static void add_unless_empty(const Writer *writer, YamlNode *map, const char *key, const YamlNode *node)
{
    if (node->count)
        tree_add(map, key, node, writer->arena);
}

static const YamlNode *texts_node(const Writer *writer, const GPtrArray *texts)
{
    YamlNode *node = tree_new(YAML_LIST, true, writer->arena);
    CASE_EACH(const char, text, texts)
        add_text(writer, node, NULL, text);
    return node;
}

static const YamlNode *output_node(const Writer *writer, const CaseText *text, bool is_error)
{
    YamlNode *node = tree_new(YAML_MAP, false, writer->arena);
    add_text(writer, node, "equals", text->equals);
    add_unless_empty(writer, node, "contains", texts_node(writer, text->contains));
    add_unless_empty(writer, node, "matches", texts_node(writer, text->matches));
    add_text(writer, node, "json", text->json);
    if (!is_error)
        return node->count == 1 && text->equals ? node->items[0] : node;
    if (node->count == 1 && text->contains && text->contains->len == 1)
        return node->items[0]->items[0];
    return node->count ? node : scalar(writer, "true", true);
}

static const YamlNode *kind_node(const Writer *writer, const CaseChanges *changes, CaseChangeKind kind)
{
    if (!changes->rows)
        return count_node(writer, changes->count);
    YamlNode *rows = tree_new(YAML_LIST, false, writer->arena);
    CASE_EACH(const CaseChange, change, changes->rows) {
        const YamlNode *row = row_node(writer, kind == CASE_INSERTED ? change->after : change->before);
        if (kind == CASE_UPDATED) {
            YamlNode *update = tree_new(YAML_MAP, true, writer->arena);
            tree_add(update, "where", row, writer->arena);
            tree_add(update, "set", row_node(writer, change->after), writer->arena);
            row = update;
        }
        tree_add(rows, NULL, row, writer->arena);
    }
    return rows;
}

static const YamlNode *changes_node(const Writer *writer, const CaseExpect *expect)
{
    YamlNode *node = tree_new(YAML_MAP, false, writer->arena);
    CASE_EACH(const CaseTableChanges, table, expect->changes) {
        YamlNode *kinds = tree_new(YAML_MAP, false, writer->arena);
        for (CaseChangeKind kind = 0; kind < CASE_CHANGE_KINDS; kind++) {
            const CaseChanges *changes = &table->kinds[kind];
            if (changes->rows ? changes->rows->len : changes->count)
                tree_add(kinds, case_change_keys[kind],
                         changes->node ? changes->node : kind_node(writer, changes, kind), writer->arena);
        }
        tree_add(node, table->table, kinds, writer->arena);
    }
    if (!node->count)
        return scalar(writer, expect->any_changes ? "any" : "none", true);
    if (expect->any_changes)
        tree_add(node, "*", scalar(writer, "any", true), writer->arena);
    return node;
}

static const YamlNode *rows_node(const Writer *writer, const CaseExpect *expect)
{
    if (!expect->rows)
        return count_node(writer, expect->counts_rows ? expect->row_count : CASE_ANY);
    YamlNode *node = tree_new(YAML_LIST, false, writer->arena);
    CASE_EACH(const GPtrArray, row, expect->rows)
        tree_add(node, NULL, row_node(writer, row), writer->arena);
    return node;
}

YamlNode *tree_of_expect(const CaseExpect *expect, unsigned parts, const GPtrArray *params, Arena *arena)
{
    const Writer *writer = &(Writer){params, arena};
    YamlNode *node = tree_new(YAML_MAP, false, arena);
    if (parts & CASE_EXIT)
        tree_add(node, "exit", count_node(writer, expect->exit), arena);
    if (parts & CASE_STDOUT)
        tree_add(node, "stdout", output_node(writer, &expect->out, false), arena);
    if (parts & CASE_STDERR)
        tree_add(node, "stderr", output_node(writer, &expect->err, false), arena);
    if (parts & CASE_ERROR)
        tree_add(node, "error",
                 expect->refused ? output_node(writer, &expect->error, true) : scalar(writer, "false", true),
                 arena);
    if (parts & CASE_ROWS)
        tree_add(node, "rows", rows_node(writer, expect), arena);
    if (parts & CASE_CHANGES)
        tree_add(node, "changes", changes_node(writer, expect), arena);
    if (parts & CASE_SCHEMA)
        tree_add(node, "schema_changes", scalar(writer, expect->schema_changes ? "true" : "false", true),
                 arena);
    return node;
}

static bool is_given(const CaseText *text)
{
    return text->equals || text->json || text->contains || text->matches;
}

unsigned tree_telling_parts(const CaseExpect *expect)
{
    return (expect->exit ? CASE_EXIT : 0) | (is_given(&expect->out) ? CASE_STDOUT : 0) |
           (is_given(&expect->err) ? CASE_STDERR : 0) | (expect->refused ? CASE_ERROR : 0) |
           (expect->rows || expect->counts_rows ? CASE_ROWS : 0) |
           (expect->any_changes || (expect->changes && expect->changes->len) ? CASE_CHANGES : 0) |
           (expect->schema_changes ? CASE_SCHEMA : 0);
}

static const YamlNode *given_node(const Writer *writer, const Writer *verbatim, const GPtrArray *steps)
{
    YamlNode *node = tree_new(YAML_LIST, false, writer->arena);
    CASE_EACH(const CaseGiven, given, steps) {
        add_text(verbatim, node, NULL, given->sql);
        if (given->sql)
            continue;
        YamlNode *step = tree_new(YAML_MAP, false, writer->arena);
        tree_add(step, given->table, row_node(writer, given->row), writer->arena);
        tree_add(node, NULL, step, writer->arena);
    }
    return node;
}

static void add_conditions(const Writer *writer, YamlNode *map, const char *key, const GPtrArray *conditions)
{
    YamlNode *node = tree_new(YAML_LIST, false, writer->arena);
    CASE_EACH(const CaseCondition, condition, conditions)
        add_text(writer, node, NULL, condition->sql);
    add_unless_empty(writer, map, key, node);
}

static const YamlNode *case_node(const Case *test, Arena *arena)
{
    const Writer *writer = &(Writer){test->params, arena}, *verbatim = &(Writer){NULL, arena};
    YamlNode *node = tree_new(YAML_MAP, false, arena);
    add_text(verbatim, node, "name", test->name);
    add_text(verbatim, node, "skip", test->skip);
    add_unless_empty(writer, node, "command", texts_node(writer, test->command));
    add_text(verbatim, node, "sql", test->sql);
    add_unless_empty(writer, node, "params", row_node(verbatim, test->params));
    if (!test->sql) {
        add_unless_empty(writer, node, "env", row_node(writer, test->env));
        add_text(writer, node, "stdin", test->input);
    }
    char seconds[G_ASCII_DTOSTR_BUF_SIZE];
    if (test->timeout > 0)
        tree_add(node, "timeout",
                 scalar(writer,
                        arena_strdup(arena, g_ascii_formatd(seconds, sizeof seconds, "%g", test->timeout)),
                        true),
                 arena);
    add_unless_empty(writer, node, "given", given_node(writer, verbatim, test->given));
    add_conditions(verbatim, node, "preconditions", test->preconditions);
    add_conditions(verbatim, node, "postconditions", test->postconditions);
    add_conditions(verbatim, node, "invariants", test->invariants);
    add_unless_empty(writer, node, "mask", texts_node(writer, test->mask));
    unsigned foreign = test->sql ? CASE_EXIT | CASE_STDOUT | CASE_STDERR : CASE_ERROR | CASE_ROWS;
    add_unless_empty(
        writer, node, "expect",
        tree_of_expect(&test->expect, tree_telling_parts(&test->expect) & ~foreign, test->params, arena));
    return node;
}

char *cases_format(const GPtrArray *cases)
{
    GString *out = g_string_new(cases->len ? "cases:" : "cases: []\n");
    CASE_EACH(const Case, test, cases) {
        g_auto(Arena) arena = {0};
        if (test->comment) {
            g_autofree char *comment = g_utf8_make_valid(test->comment, -1);
            g_string_append(out, "\n  # ");
            for (const char *at = comment; *at; at = g_utf8_next_char(at)) {
                gunichar character = g_utf8_get_char(at);
                g_string_append_unichar(
                    out, g_unichar_isprint(character) && !g_unichar_isspace(character) ? character : ' ');
            }
        }
        YamlNode *list = tree_new(YAML_LIST, false, &arena);
        tree_add(list, NULL, case_node(test, &arena), &arena);
        tree_append_entry(out, list, 0, 2, true);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, FALSE);
}

bool cases_save(const GPtrArray *cases, const char *path, GError **error)
{
    g_autofree char *body = cases_format(cases);
    g_autofree char *text =
        g_strconcat(CASES_SAVED_MARK " Remove this line to keep it from replacing the file.\n", body, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777); /* if that fails, so does the write */
    return text_write_file(path, text, error);
}
