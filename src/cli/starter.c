#include "cli/starter.h"

#include "db/guess_keys.h"
#include "db/violations.h"
#include "sql/format.h"
#include "values/drawer.h"

enum { SHOWN_TABLES = 8, LINE_WIDTH = 100, MOST_TYPES = 50 };

typedef struct {
    GString *out;
    Db *db;
    DbSchema *schema;
    Arena *arena;
    bool elsewhere;
    bool *skipped; /* by table */
    GError *error;
} Starter;

/* As YAML, on one line, so that it is also safe in a comment. */
static const char *quote(Starter *self, const char *text)
{
    if (g_regex_match_simple("^(?!null$)[a-z_/$][\\w./()-]*\\z", text, G_REGEX_CASELESS, 0) &&
        g_str_is_ascii(text))
        return text;
    g_autoptr(GString) out = g_string_new("\"");
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character != ' ' && (!g_unichar_isprint(character) || g_unichar_isspace(character)))
            g_string_append_printf(out, "\\U%08x", character);
        else
            g_string_append_unichar(g_string_append(out, *at == '"' || *at == '\\' ? "\\" : ""), character);
    }
    return arena_printf(self->arena, "%s\"", out->str);
}

/* Values are searched for variables, and keys are not. */
static const char *literally(Starter *self, const char *text)
{
    g_autoptr(GString) copy = g_string_new(text);
    g_string_replace(copy, "${", "$${", 0);
    return arena_strdup(self->arena, copy->str);
}

static const char *quote_value(Starter *self, const char *text)
{
    return quote(self, literally(self, text));
}

static const char *quote_path(Starter *self, const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    return quote_value(self, self->elsewhere ? whole : path);
}

/* `typed`, with a variable in place of any password. */
static const char *quote_url(Starter *self, const DbUrl *url, const char *typed, const char *variable)
{
    if (url->path)
        return quote_path(self, url->path);
    g_autoptr(GRegex) secrets = g_regex_new("(^[^/]*//[^:/?]*:).*(?=@)|([?&][^=&]*(?:password|pwd)=)[^&]*",
                                            G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
    g_autofree char *replacement = g_strdup_printf("\\1\\2${%s}", variable);
    g_autofree char *text = g_regex_replace(secrets, literally(self, typed), -1, 0, replacement, 0, NULL);
    bool hidden = text && (!url->password || strstr(text, variable));
    return hidden ? arena_strdup(self->arena, quote(self, text))
                  : arena_printf(self->arena, "${%s_URL}", variable);
}

static void write_sources(Starter *self, const Site *site)
{
    const Settings *settings = site->settings;
    FOR_EACH(const char, path, settings->schema)
        g_string_append_printf(self->out,
                               settings->schema->len == 1 ? "schema: %s\n"
                               : path_at                  ? "  - %s\n"
                                                          : "schema:\n  - %s\n",
                               quote_path(self, path));
    if (site->url)
        g_string_append_printf(self->out, "db: %s  # \"dbassay generate\" fills this database\n",
                               quote_url(self, site->url, settings->db, "DB_PASSWORD"));
    else
        g_string_append_printf(
            self->out, "engine: %s\n# db: URL  # a database to fill; without one, you get a SQL script\n",
            db_dialect_name(self->db->dialect));
    if (site->scratch_url)
        g_string_append_printf(self->out, "scratch: %s\n",
                               quote_url(self, site->scratch_url, settings->scratch, "SCRATCH_PASSWORD"));
    g_string_append_printf(self->out, "rows: %" G_GINT64_FORMAT "  # for every empty table\n",
                           settings->rows);
}

static bool has_rows(Starter *self, const char *select)
{
    int64_t found = 0;
    g_autofree char *sql = g_strdup_printf("SELECT count(*) FROM (%s LIMIT 1) one", select);
    g_autoptr(GError) failure = NULL;
    if (!db_query_integer(self->db, sql, &found, &failure) && !error_is(failure, ERROR_REJECTED) &&
        !self->error)
        self->error = g_steal_pointer(&failure);
    return found;
}

static bool holds_rows(Starter *self, const DbTable *table)
{
    return has_rows(self, arena_printf(self->arena, "SELECT 1 FROM %s", table->sql_rows));
}

/* Continues a comment's list, as far as the line has room. */
static void append_item(GString *line, const char *item)
{
    if (!g_str_has_suffix(line->str, " ..."))
        g_string_append_printf(line, "%s %s", g_str_has_suffix(line->str, ":") ? "" : ",",
                               line->len + strlen(item) > LINE_WIDTH ? "..." : item);
}

static void write_list(Starter *self, const GString *line)
{
    if (!g_str_has_suffix(line->str, ":"))
        g_string_append_printf(self->out, "%s\n", line->str);
}

static void write_census(Starter *self)
{
    guint keys = 0, references = 0, checks = 0, triggers = 0;
    g_autoptr(GString) held = g_string_new("# Left alone, as they hold rows:");
    g_autoptr(GString) tools = g_string_new("# Left alone, as a migration tool's:");
    FOR_EACH(const DbTable, table, self->schema->tables) {
        keys += table->keys->len;
        references += table->foreign_keys->len;
        checks += table->checks->len;
        triggers += table->triggers->len;
        if (table->bookkeeping || holds_rows(self, table))
            append_item(table->bookkeeping ? tools : held, quote(self, table->label));
    }
    g_string_append_printf(
        self->out,
        "\n# Found, and obeyed with no settings: tables %u, unique keys %u, foreign keys %u, "
        "checks %u, triggers %u.\n",
        self->schema->tables->len, keys, references, checks, triggers);
    write_list(self, held);
    write_list(self, tools);
}

static bool is_required(const DbTable *table, const DbForeignKey *key)
{
    bool required = key->parent != NULL;
    for (size_t i = 0; i < key->columns.count; i++)
        required &= table->columns[key->columns.at[i]].not_null;
    return required;
}

/* Marks the table, and those whose declared keys need a row of it. */
static void mark_dependents(const DbSchema *schema, const DbTable *table, bool *marks)
{
    marks[table->index] = true;
    FOR_EACH(const DbTable, child, schema->tables)
        FOR_EACH(const DbForeignKey, key, child->foreign_keys)
            if (key->parent == table && !marks[child->index] && is_required(child, key))
                mark_dependents(schema, child, marks);
}

static bool needs_row_of(const DbTable *table, const DbTable *ancestor, bool *seen)
{
    seen[table->index] = true;
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        if (is_required(table, key) && !seen[key->parent->index] && needs_row_of(key->parent, ancestor, seen))
            return true;
    return table == ancestor;
}

/* What generate would stop at. */
static void write_obstacles(Starter *self)
{
    const DbTable *triggered = NULL, *first = NULL;
    FOR_EACH(const DbTable, table, self->schema->tables) {
        if (!table->unfillable || table->bookkeeping || holds_rows(self, table))
            continue;
        if (table->unfillable_by_trigger) {
            triggered = table;
        } else {
            first = first ? first : table;
            mark_dependents(self->schema, table, self->skipped);
        }
    }
    if (triggered)
        g_string_append_printf(self->out,
                               "no_triggers: true  # those of %s cannot run outside the application\n",
                               quote(self, triggered->label));
    if (first)
        g_string_append_printf(self->out,
                               "# No row can go into these, or into their parents. For %s: %s\nskip:\n",
                               quote(self, first->label), quote(self, first->unfillable));
    FOR_EACH(const DbTable, table, self->schema->tables)
        if (self->skipped[table->index])
            g_string_append_printf(self->out, "  - %s\n", quote_value(self, table->label));
}

static bool is_reference(const DbTable *table, const DbColumn *column, const GPtrArray *guesses)
{
    FOR_EACH(const DbForeignKey, key, table->foreign_keys)
        if (db_columns_contain(&key->columns, column->index))
            return true;
    FOR_EACH(const DbGuessedKey, key, guesses)
        if (key->column == column || key->type_column == column)
            return true;
    return false;
}

static void write_kinds(Starter *self, const GPtrArray *guesses)
{
    g_string_append(self->out,
                    "# What columns are taken to hold (\"dbassay generate --dry-run\" shows them all):\n");
    int shown = 0;
    FOR_EACH(const DbTable, table, self->schema->tables) {
        if (shown == SHOWN_TABLES)
            break;
        g_autoptr(GString) line =
            g_string_new(arena_printf(self->arena, "#   %s:", quote(self, table->label)));
        for (size_t i = 0; !table->bookkeeping && i < table->column_count; i++) {
            const DbColumn *column = &table->columns[i];
            if (!column->serial && !column->generated_text && !is_reference(table, column, guesses))
                append_item(line, arena_printf(self->arena, "%s (%s)", quote(self, column->name),
                                               values_guess_kind(table, column)));
        }
        shown += !g_str_has_suffix(line->str, ":");
        write_list(self, line);
    }
}

static void add_type(const SqlValue *row, G_GNUC_UNUSED size_t count, void *data)
{
    if (row->kind == SQL_TEXT)
        g_ptr_array_add(data, g_strndup(row->bytes, row->length));
}

/* The rows that are there know better than the names. */
static void learn_types(Starter *self, DbGuessedKey *key)
{
    g_autoptr(GString) sql = g_string_new("SELECT DISTINCT ");
    sql_append_name(sql, self->db->dialect, key->type_column->name);
    g_string_append_printf(sql, " FROM %s ORDER BY 1 LIMIT %d", key->table->sql_rows, MOST_TYPES);
    GPtrArray *values = arena_list(self->arena);
    g_ptr_array_set_free_func(values, g_free);
    db_query(self->db, sql->str, add_type, values, NULL);
    GPtrArray *parents = values->len ? db_guess_types(self->schema, key, values, self->arena) : values;
    if (parents->len) {
        key->parents = parents;
        key->examples = false;
    }
}

static bool is_broken(Starter *self, const DbGuessedKey *guess, const DbGuessedParent *parent)
{
    int columns[] = {guess->column->index, parent->column->index};
    DbForeignKey key = {.columns = {columns, 1},
                        .parent_columns = {columns + 1, 1},
                        .parent = (DbTable *)parent->table,
                        .assumed = true};
    return has_rows(
        self, db_orphan_query(self->schema, guess->table, &key, guess->type_column, parent->type_value)->sql);
}

static const char *name_parent(Starter *self, const DbGuessedParent *parent)
{
    const DbKey *key = db_table_primary_key(parent->table);
    bool implied = key && key->part_count == 1 && key->parts[0].column == parent->column->index;
    return quote_value(
        self, implied ? parent->table->label
                      : arena_printf(self->arena, "%s(%s)", parent->table->label, parent->column->name));
}

/* Why the key should not be in force, or NULL. */
static const char *find_doubt(Starter *self, const DbGuessedKey *key, const DbGuessedParent *parent)
{
    if (strchr(key->column->name, ',') || strpbrk(parent->table->label, "()") ||
        strpbrk(parent->column->name, ",()"))
        return "a key cannot have such names";
    if (self->skipped[parent->table->index])
        return "its parent is skipped";
    g_autofree bool *seen = g_new0(bool, self->schema->tables->len);
    if (key->column->not_null && parent->table != key->table && needs_row_of(parent->table, key->table, seen))
        return "each table would need a row of the other first";
    return is_broken(self, key, parent) ? "rows that are there break it" : NULL;
}

/* One line; a comment if the key is in doubt. */
static void write_guess(Starter *self, DbGuessedKey *key)
{
    GString *out = self->out;
    if (key->type_column)
        learn_types(self, key);
    const char *doubt = key->parents->len ? NULL : "add the types, such as Post: posts";
    g_autoptr(GString) targets = g_string_new(NULL);
    FOR_EACH(const DbGuessedParent, parent, key->parents) {
        if (key->type_column)
            g_string_append_printf(targets, "%s%s: ", parent_at ? ", " : "",
                                   quote_value(self, parent->type_value));
        g_string_append(targets, name_parent(self, parent));
        doubt = doubt ? doubt : find_doubt(self, key, parent);
    }
    g_string_append_printf(out, "      %s%s: ", doubt ? "# " : "", quote(self, key->column->name));
    if (key->type_column)
        g_string_append_printf(out, "{type_column: %s, types: {%s}}",
                               quote_value(self, key->type_column->name), targets->str);
    else
        g_string_append(out, targets->str);
    if (doubt || key->examples)
        g_string_append_printf(out, "  # %s", doubt ? doubt : "likely types; put in your own");
    g_string_append_c(out, '\n');
}

static void write_tables(Starter *self, const GPtrArray *guesses)
{
    g_string_append(
        self->out, "\ntables:\n"
                   "  # To shape a table's rows:\n"
                   "  # TABLE:\n"
                   "  #   rows: 500  # or {per: PARENT, min: 1, max: 5}\n"
                   "  #   columns: {role: [member, admin], age: {min: 18, max: 90}, login: {kind: email}}\n");
    if (guesses->len)
        g_string_append(self->out, "\n  # Foreign keys that the schema does not declare, told from names. "
                                   "Delete any that is wrong.\n");
    int table = -1;
    FOR_EACH(DbGuessedKey, key, guesses) {
        if (key->table->index != table)
            g_string_append_printf(self->out, "  %s:\n    references:\n", quote(self, key->table->label));
        table = key->table->index;
        write_guess(self, key);
    }
    g_string_append(self->out, "\n# What \"dbassay check\" and \"dbassay test\" verify: a query that must "
                               "find no row, or a condition.\n"
                               "# invariants:\n"
                               "#   no debts: SELECT id FROM accounts WHERE balance < 0\n");
}

bool starter_write(GString *out, const Site *site, Db *db, bool elsewhere, GError **error)
{
    g_autoptr(DbSchema) schema = db_read_schema(db, error);
    if (!schema)
        return false;
    if (!schema->tables->len)
        return error_set(error, ERROR_INPUT,
                         "there are no tables; run the migrations first, or name a schema file");
    Starter self = {
        out, db, schema, &schema->arena, elsewhere, arena_new(&schema->arena, bool, schema->tables->len),
        NULL};
    const GPtrArray *guesses = db_guess_keys(schema, self.arena);
    g_string_append(out, "# Settings for dbassay. Options on the command line override them.\n");
    write_sources(&self, site);
    write_obstacles(&self);
    write_census(&self);
    write_kinds(&self, guesses);
    write_tables(&self, guesses);
    return error_pass(error, self.error);
}
