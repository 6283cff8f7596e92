/* A case is read in layers: the top of its file, its own entry, and its row of `each`. */
#include "base/text.h"
#include "cases/scalar.h"
#include "config/options.h"

#include <sys/stat.h>

/* Each case repeats what its layers share, so a small file could otherwise ask for endless memory. */
enum { MOST_VALUES = 5000000 };

typedef struct {
    Case *test;
    GPtrArray *args;
    size_t values, bytes;
    Arena *arena;
    GError **error;
} Reader;

#define CASE_KEYS                                                                                            \
    "command", "args", "env", "stdin", "sql", "params", "timeout", "skip", "given", "preconditions",         \
        "postconditions", "invariants", "mask", "expect"

static void add(Reader *reader, GPtrArray **list, const void *item)
{
    if (!*list)
        *list = arena_list(reader->arena);
    g_ptr_array_add(*list, (void *)item);
    reader->values++;
}

static const char *expand(Reader *reader, const char *text, const GPtrArray *params)
{
    const char *expanded =
        reader->bytes > CASES_MOST_TEXT ? text : scalar_expand(text, params, reader->arena);
    reader->bytes += expanded == text ? 0 : strlen(expanded);
    return expanded;
}

static bool is_word(const YamlNode *node, const char *word)
{
    return node->plain && g_str_equal(node->text, word);
}

/* YAML also spells it True and TRUE. */
static bool is_truth(const YamlNode *node, const char *truth)
{
    return node->plain && g_ascii_strcasecmp(node->text, truth) == 0;
}

static bool expect_scalar(Reader *reader, const YamlNode *node)
{
    return node->kind == YAML_TEXT || node->kind == YAML_NULL ||
           yaml_fail(node, reader->error,
                     "expected a single value; put one that starts with [ or { in quotes");
}

/* Like the readers below, it does nothing for a key that was not given. */
static bool read_text(Reader *reader, const YamlNode *node, bool expands, const char **text)
{
    if (node)
        *text = expand(reader, node->text, expands ? reader->test->params : NULL);
    return !node || expect_scalar(reader, node);
}

static bool read_texts(Reader *reader, const YamlNode *node, GPtrArray **texts)
{
    for (size_t i = 0; node && i < yaml_list_length(node); i++) {
        const char *text = NULL;
        if (!read_text(reader, yaml_list_item(node, i), true, &text))
            return false;
        add(reader, texts, text);
    }
    return true;
}

static bool read_switch(Reader *reader, const YamlNode *node, bool *on)
{
    return !node || option_parse_switch(node->text, on, reader->error) || yaml_blame(node, reader->error);
}

static bool read_count(Reader *reader, const YamlNode *node, int64_t most, int64_t *count)
{
    *count = CASE_ANY;
    return is_word(node, "any") || g_ascii_string_to_signed(node->text, 10, 0, most, count, NULL) ||
           yaml_fail(node, reader->error, "expected %s or \"any\" here",
                     most == G_MAXINT64 ? "a list of rows, their number" : "a status from 0 to 255");
}

static SqlValue value_of(Reader *reader, const YamlNode *node, const GPtrArray *params)
{
    const char *end = NULL;
    const SqlValue *parameter = scalar_parameter(node->text, params, &end);
    if (parameter && !*end)
        return *parameter;
    const char *text = expand(reader, node->text, params);
    return node->kind == YAML_NULL ? sql_null()
           : node->plain           ? scalar_value(text, reader->arena)
                                   : sql_text(text);
}

/* Adds a map's or a list's values to *row. A name that is there already takes the new value. */
static bool read_fields(Reader *reader, const YamlNode *node, const GPtrArray *params, GPtrArray **row)
{
    if (node && !*row)
        *row = arena_list(reader->arena);
    bool named = node && node->kind == YAML_MAP, merges = node && (*row)->len > 0;
    for (size_t i = 0; node && i < (named ? node->count : yaml_list_length(node)); i++) {
        const YamlNode *item = named ? node->items[i] : yaml_list_item(node, i);
        if (!expect_scalar(reader, item))
            return false;
        CaseField field = {named ? node->keys[i]->text : NULL, value_of(reader, item, params),
                           is_word(item, "any")};
        SqlValue *earlier = named && merges ? (SqlValue *)case_find_field(*row, field.name) : NULL;
        if (earlier)
            *earlier = field.value;
        else
            add(reader, row, arena_copy(reader->arena, &field, sizeof field));
    }
    return true;
}

static bool read_map(Reader *reader, const YamlNode *node, GPtrArray **row)
{
    return !node ||
           (yaml_expect_map(node, reader->error) && read_fields(reader, node, reader->test->params, row));
}

static bool read_command(Reader *reader, const YamlNode *node, GPtrArray **words)
{
    if (!node || node->kind != YAML_TEXT)
        return read_texts(reader, node, words);
    g_auto(GStrv) argv = NULL;
    if (!g_shell_parse_argv(node->text, NULL, &argv, NULL))
        return yaml_fail(node, reader->error,
                         "this is empty or has an open quote; write its words as a list");
    reader->bytes += strlen(node->text);
    for (char **word = argv; *word; word++)
        add(reader, words, expand(reader, arena_strdup(reader->arena, *word), reader->test->params));
    return true;
}

/* As a word of its own, outside quotes. The program would get it as an argument, and may well ignore it. */
static bool has_shell_operator(const char *line)
{
    return g_regex_match_simple("(?:'[^']*+'|\"(?:\\\\.|[^\"\\\\])*+\"|\\\\.)(*SKIP)(*FAIL)|"
                                "(?<=\\s)(?:\\|\\|?|&&|\\d?>>?|<)(?:\\s|/|&)|;\\s",
                                line, G_REGEX_RAW, 0);
}

static bool read_given(Reader *reader, const YamlNode *node)
{
    for (size_t i = 0; node && i < yaml_list_length(node); i++) {
        const YamlNode *step = yaml_list_item(node, i);
        if (step->kind == YAML_TEXT) {
            CaseGiven given = {yaml_origin(step, reader->arena), .sql = step->text};
            add(reader, &reader->test->given, arena_copy(reader->arena, &given, sizeof given));
        } else if (!yaml_expect_map(step, reader->error)) {
            return false;
        }
        for (size_t t = 0; t < step->count; t++) {
            for (size_t r = 0; r < yaml_list_length(step->items[t]); r++) {
                const YamlNode *row = yaml_list_item(step->items[t], r);
                CaseGiven given = {yaml_origin(row, reader->arena), .table = step->keys[t]->text};
                if (!read_map(reader, row, &given.row))
                    return false;
                add(reader, &reader->test->given, arena_copy(reader->arena, &given, sizeof given));
            }
        }
    }
    return true;
}

static bool read_conditions(Reader *reader, const YamlNode *node, GPtrArray **conditions)
{
    for (size_t i = 0; node && i < yaml_list_length(node); i++) {
        const YamlNode *item = yaml_list_item(node, i);
        if (item->kind != YAML_TEXT)
            return yaml_fail(item, reader->error, "expected SQL here; put it in quotes if it holds \": \"");
        CaseCondition condition = {yaml_origin(item, reader->arena), item->text};
        add(reader, conditions, arena_copy(reader->arena, &condition, sizeof condition));
    }
    return true;
}

/* JSON may be written as itself, since it is YAML too. */
static void append_json(Reader *reader, GString *out, const YamlNode *node)
{
    if (node->kind == YAML_LIST || node->kind == YAML_MAP) {
        g_string_append_c(out, node->kind == YAML_MAP ? '{' : '[');
        for (size_t i = 0; i < node->count && out->len <= CASES_MOST_TEXT; i++) {
            g_string_append(out, i ? ", " : "");
            if (node->kind == YAML_MAP) {
                append_json(reader, out, &(YamlNode){.kind = YAML_TEXT, .text = node->keys[i]->text});
                g_string_append(out, ": ");
            }
            append_json(reader, out, node->items[i]);
        }
        g_string_append_c(out, node->kind == YAML_MAP ? '}' : ']');
        return;
    }
    SqlValue value = value_of(reader, node, reader->test->params), number;
    const char *text = value.kind == SQL_NULL ? "null" : case_value_text(&value, reader->arena);
    if (value.kind < SQL_TEXT || (node->plain && strpbrk(text, "eE") &&
                                  sql_scan_number(text, strlen(text), &number) == strlen(text))) {
        g_string_append(out, text);
        return;
    }
    g_string_append_c(out, '"');
    for (; *text; text++)
        if ((uint8_t)*text < ' ' || *text == '"' || *text == '\\')
            g_string_append_printf(out, "\\u%04x", *text);
        else
            g_string_append_c(out, *text);
    g_string_append_c(out, '"');
}

static bool read_output(Reader *reader, const YamlNode *node, CaseText *text)
{
    if (!node)
        return true;
    *text = (CaseText){0};
    if (node->kind != YAML_MAP)
        return read_text(reader, node, true, &text->equals);
    for (size_t i = 0; i < node->count; i++)
        if (node->items[i]->kind == YAML_NULL && !*node->items[i]->text)
            return yaml_fail(node->keys[i], reader->error,
                             "\"%s\" needs a value; put text with a # in quotes", node->keys[i]->text);
    const YamlNode *json = yaml_get(node, "json");
    if (json && (json->kind == YAML_LIST || json->kind == YAML_MAP)) {
        g_autoptr(GString) out = g_string_new(NULL);
        append_json(reader, out, json);
        text->json = arena_strdup(reader->arena, out->str);
        reader->bytes += out->len;
        json = NULL;
    }
    return yaml_expect_keys(node, (const char *[]){"equals", "contains", "matches", "json", NULL},
                            reader->error) &&
           read_text(reader, yaml_get(node, "equals"), true, &text->equals) &&
           read_text(reader, json, true, &text->json) &&
           read_texts(reader, yaml_get(node, "contains"), &text->contains) &&
           read_texts(reader, yaml_get(node, "matches"), &text->matches);
}

static bool read_change(Reader *reader, const YamlNode *node, CaseChangeKind kind, CaseChange *change)
{
    if (kind != CASE_UPDATED)
        return read_map(reader, node, kind == CASE_INSERTED ? &change->after : &change->before);
    return yaml_expect_keys(node, (const char *[]){"where", "set", NULL}, reader->error) &&
           read_map(reader, yaml_get(node, "where"), &change->before) &&
           read_map(reader, yaml_get(node, "set"), &change->after) &&
           (change->after || yaml_fail(node, reader->error, "an update needs set: {COLUMN: VALUE}"));
}

static bool read_table_changes(Reader *reader, const YamlNode *node, CaseTableChanges *table)
{
    bool any = is_word(node, "any");
    if (!any && !yaml_expect_keys(node, case_change_keys, reader->error))
        return false;
    for (CaseChangeKind kind = 0; kind < CASE_CHANGE_KINDS; kind++) {
        const YamlNode *rows = any ? node : yaml_get(node, case_change_keys[kind]);
        CaseChanges *changes = &table->kinds[kind];
        changes->node = rows;
        if (rows && rows->kind == YAML_TEXT && !read_count(reader, rows, G_MAXINT64, &changes->count))
            return false;
        for (size_t i = 0; rows && rows->kind != YAML_TEXT && i < yaml_list_length(rows); i++) {
            CaseChange *change = arena_new(reader->arena, CaseChange, 1);
            if (!read_change(reader, yaml_list_item(rows, i), kind, change))
                return false;
            add(reader, &changes->rows, change);
            changes->count++;
        }
    }
    return true;
}

static bool read_changes(Reader *reader, const YamlNode *node, CaseExpect *expect)
{
    if (!node)
        return true;
    expect->changes = NULL;
    if (is_word(node, "any"))
        return expect->any_changes = true;
    if (!is_word(node, "none") && !yaml_expect_map(node, reader->error))
        return false;
    expect->any_changes = false;
    for (size_t i = 0; i < node->count; i++) {
        if (g_str_equal(node->keys[i]->text, "*") && is_word(node->items[i], "any")) {
            expect->any_changes = true;
            continue;
        }
        CaseTableChanges table = {yaml_origin(node->keys[i], reader->arena), .table = node->keys[i]->text};
        if (!read_table_changes(reader, node->items[i], &table))
            return false;
        add(reader, &expect->changes, arena_copy(reader->arena, &table, sizeof table));
    }
    return true;
}

static bool read_rows(Reader *reader, const YamlNode *node, CaseExpect *expect)
{
    if (!node)
        return true;
    expect->counts_rows = node->kind == YAML_TEXT && !is_word(node, "any");
    expect->rows = node->kind == YAML_TEXT ? NULL : arena_list(reader->arena);
    if (node->kind == YAML_TEXT)
        return read_count(reader, node, G_MAXINT64, &expect->row_count);
    for (size_t i = 0; i < yaml_list_length(node); i++) {
        const YamlNode *item = yaml_list_item(node, i);
        GPtrArray *row = NULL;
        if (!read_fields(reader, item, reader->test->params, &row))
            return false;
        if (item->kind == YAML_NULL)
            case_add_field(row, NULL, sql_null(), reader->arena);
        add(reader, &expect->rows, row);
    }
    return true;
}

static bool read_expect(Reader *reader, const YamlNode *node, CaseExpect *expect)
{
    static const char *const keys[] = {"exit", "stdout",  "stderr",         "error",
                                       "rows", "changes", "schema_changes", NULL};
    if (!node || !yaml_expect_keys(node, keys, reader->error))
        return !node;
    const YamlNode *status = yaml_get(node, "exit"), *refusal = yaml_get(node, "error");
    int64_t number = expect->exit;
    if (status && !read_count(reader, status, UINT8_MAX, &number))
        return false;
    expect->exit = (int)number;
    if (refusal) {
        expect->refused = !is_truth(refusal, "false") && refusal->kind != YAML_NULL;
        expect->error = (CaseText){0};
        /* Engines word their messages in their own ways, so a plain text need only occur. */
        if (expect->refused && !is_truth(refusal, "true") &&
            !(refusal->kind == YAML_MAP ? read_output(reader, refusal, &expect->error)
                                        : read_texts(reader, refusal, &expect->error.contains)))
            return false;
    }
    return read_output(reader, yaml_get(node, "stdout"), &expect->out) &&
           read_output(reader, yaml_get(node, "stderr"), &expect->err) &&
           read_rows(reader, yaml_get(node, "rows"), expect) &&
           read_changes(reader, yaml_get(node, "changes"), expect) &&
           read_switch(reader, yaml_get(node, "schema_changes"), &expect->schema_changes);
}

static bool read_layer(Reader *reader, const YamlNode *node)
{
    Case *test = reader->test;
    const YamlNode *command = yaml_get(node, "command"), *sql = yaml_get(node, "sql");
    const YamlNode *timeout = yaml_get(node, "timeout"), *skip = yaml_get(node, "skip");
    if (command && sql)
        return yaml_fail(sql, reader->error, "a case has a command or sql, not both");
    if (command || sql) {
        test->command = NULL;
        test->sql = NULL;
    }
    if (timeout && !option_parse_seconds(timeout->text, &test->timeout, reader->error))
        return yaml_blame(timeout, reader->error);
    bool skips = false;
    if (skip && skip->kind != YAML_NULL && !option_parse_switch(skip->text, &skips, NULL))
        skips = true; /* it is a reason */
    if (skip)
        test->skip = skips ? skip->text : NULL;
    if (command && command->kind == YAML_TEXT && has_shell_operator(command->text))
        return yaml_fail(command, reader->error,
                         "a command runs with no shell; for |, >, < or &&, write [sh, -c, 'COMMAND']");
    return read_command(reader, command, &test->command) &&
           read_command(reader, yaml_get(node, "args"), &reader->args) &&
           read_text(reader, sql, false, &test->sql) && read_map(reader, yaml_get(node, "env"), &test->env) &&
           read_text(reader, yaml_get(node, "stdin"), true, &test->input) &&
           read_given(reader, yaml_get(node, "given")) &&
           read_conditions(reader, yaml_get(node, "preconditions"), &test->preconditions) &&
           read_conditions(reader, yaml_get(node, "postconditions"), &test->postconditions) &&
           read_conditions(reader, yaml_get(node, "invariants"), &test->invariants) &&
           read_texts(reader, yaml_get(node, "mask"), &test->mask) &&
           read_expect(reader, yaml_get(node, "expect"), &test->expect);
}

/* A key that would have no effect is a mistake, unless the whole file shares it. */
static bool check_keys_apply(Reader *reader, const YamlNode *node)
{
    static const char *const for_sql[] = {"error", "rows", NULL};
    static const char *const for_commands[] = {"args", "env", "stdin", "exit", "stdout", "stderr", NULL};
    const YamlNode *expect = yaml_get(node, "expect");
    for (const char *const *key = reader->test->sql ? for_commands : for_sql; *key; key++) {
        const YamlNode *found =
            expect && yaml_get(expect, *key) ? yaml_get(expect, *key) : yaml_get(node, *key);
        if (found)
            return yaml_fail(found, reader->error, "\"%s\" is only for a case with %s", *key,
                             reader->test->sql ? "a command" : "sql");
    }
    return true;
}

static const char *name_of(const YamlNode *node, const char *fallback, Arena *arena)
{
    const YamlNode *name = yaml_get(node, "name");
    char *text = arena_strdup(arena, name && *name->text ? name->text : fallback);
    return g_strstrip(g_strdelimit(text, "\t\r\n", ' '));
}

static bool read_case(Reader *reader, const YamlNode *const *layers, size_t count, const char *name,
                      GPtrArray *cases)
{
    const YamlNode *node = layers[count - 1];
    Case *test = reader->test = arena_new(reader->arena, Case, 1);
    *test = (Case){.name = name, .file = node->file, .line = (int)node->line, .node = node};
    reader->args = NULL;
    for (size_t i = 0; i < count; i++) {
        const YamlNode *params = yaml_get(layers[i], "params");
        if (params && params->kind != YAML_MAP)
            test->params = NULL;
        if (!read_fields(reader, params, NULL, &test->params))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!read_layer(reader, layers[i]))
            return false;
    if (!test->command && !(test->sql && *test->sql))
        return yaml_fail(node, reader->error, "the case \"%s\" needs a command or sql", name);
    for (size_t i = 1; i < count; i++)
        if (!check_keys_apply(reader, layers[i]))
            return false;
    if (test->command && reader->args)
        g_ptr_array_extend(test->command, reader->args, NULL, NULL);
    g_ptr_array_add(cases, test);
    return (reader->values <= MOST_VALUES && reader->bytes <= CASES_MOST_TEXT) ||
           yaml_fail(
               node, reader->error,
               "the cases pass the limit of %d values or %d MiB, counting what they repeat; split the file",
               MOST_VALUES, CASES_MOST_TEXT >> 20);
}

static bool read_entry(Reader *reader, const YamlNode *top, const YamlNode *entry, size_t index,
                       GPtrArray *cases)
{
    if (!yaml_expect_keys(entry, (const char *[]){"name", "each", CASE_KEYS, NULL}, reader->error))
        return false;
    g_autofree char *base = g_path_get_basename(entry->file);
    const char *name = name_of(entry, arena_printf(reader->arena, "%s #%zu", base, index + 1), reader->arena);
    const YamlNode *each = yaml_get(entry, "each");
    if (!each)
        return read_case(reader, (const YamlNode *[]){top, entry}, 2, name, cases);
    if (each->kind != YAML_LIST || each->count == 0)
        return yaml_fail(each, reader->error, "each takes a list of rows, such as - {params: {id: 1}}");
    for (size_t i = 0; i < each->count; i++) {
        const YamlNode *row = each->items[i];
        const char *label = name_of(row, arena_printf(reader->arena, "%zu", i + 1), reader->arena);
        if (!yaml_expect_keys(row, (const char *[]){"name", CASE_KEYS, NULL}, reader->error) ||
            !read_case(reader, (const YamlNode *[]){top, entry, row}, 3,
                       arena_printf(reader->arena, "%s [%s]", name, label), cases))
            return false;
    }
    return true;
}

bool cases_parse(const char *text, const char *path, GPtrArray *cases, Arena *arena, GError **error)
{
    static const YamlNode nothing = {.kind = YAML_NULL, .text = ""};
    const YamlNode *root = yaml_parse(text, path, arena, error);
    if (!root || (root->kind != YAML_LIST &&
                  !yaml_expect_keys(root, (const char *[]){"cases", CASE_KEYS, NULL}, error)))
        return false;
    const YamlNode *top = root->kind == YAML_MAP ? root : &nothing;
    const YamlNode *entries = root->kind == YAML_MAP ? yaml_get(root, "cases") : root;
    if (!entries)
        return yaml_fail(root, error, "this file has no cases; list them under \"cases:\"");
    Reader reader = {.arena = arena, .error = error};
    for (size_t i = 0; i < yaml_list_length(entries); i++)
        if (!read_entry(&reader, top, yaml_list_item(entries, i), i, cases))
            return false;
    return true;
}

bool cases_read(const char *path, GPtrArray *cases, Arena *arena, GError **error)
{
    g_autofree char *text = text_read_file(path, YAML_LARGEST_FILE, error);
    return text && cases_parse(text, path, cases, arena, error);
}

/* `seen` holds the files and folders so far, so that none is read twice under two names. */
static bool collect(const char *path, bool named, GHashTable *seen, GPtrArray *cases, Arena *arena,
                    GError **error)
{
    struct stat info = {0};
    if (stat(path, &info) == 0 &&
        !g_hash_table_add(seen,
                          arena_printf(arena, "%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino)))
        return true;
    if (!S_ISDIR(info.st_mode))
        return !(named || g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml")) ||
               cases_read(path, cases, arena, error);
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    if (!listing)
        return error_set(error, ERROR_INPUT, "%s is a folder that cannot be read", path);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing));)
        if (*name != '.' && !g_str_equal(name, "dbassay.yaml") && !g_str_equal(name, "dbassay.yml"))
            g_ptr_array_add(paths, g_build_filename(path, name, NULL));
    g_ptr_array_sort(paths, text_compare_at);
    CASE_EACH(const char, inner, paths)
        if (!collect(inner, false, seen, cases, arena, error))
            return false;
    return true;
}

GPtrArray *cases_collect(const GPtrArray *paths, Arena *arena, GError **error)
{
    GPtrArray *cases = arena_list(arena);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    CASE_EACH(const char, path, paths)
        if (!collect(path, true, files, cases, arena, error))
            return NULL;
    CASE_EACH(const Case, test, cases) {
        const Case *twin = g_hash_table_lookup(names, test->name);
        if (twin) {
            yaml_fail(test->node, error, "the name \"%s\" is taken by the case at %s:%d; rename one",
                      test->name, twin->file, twin->line);
            return NULL;
        }
        g_hash_table_insert(names, (void *)test->name, (void *)test);
    }
    return cases;
}
