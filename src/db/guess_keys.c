#include "db/guess_keys.h"

#include "db/names.h"

enum { EXAMPLE_TYPES = 2, FEWEST_BARE_KEYS = 3 };

/* Last words that make a column a reference: to any unique column, and to a primary key of that name only. */
static const char id_words[] = " id uuid guid ";
static const char key_words[] = " key code no nr num number name slug ";

/* Words before a table's name: a part that its rows play, and signs of another system's identifier. */
static const char kin_words[] = " parent root previous prev next reply original from to of by source last ";
static const char role_words[] = " target default current primary owner main first active new old child "
                                 "author sender recipient creator billing shipping ";
static const char foreign_words[] = " external ext remote legacy provider vendor upstream foreign stripe "
                                    "paypal braintree google github gitlab "
                                    "facebook twitter slack discord telegram apple microsoft azure aws "
                                    "shopify salesforce jira oauth sso ldap ";
static const char measure_words[] = " is has per max min num total sort display count ";

static const char user_words[] = " by author creator assignee reviewer approver inviter uploader ";
static const char polymorphic_words[] =
    " item record resource owner subject target source entity object parent model actor recipient ";

/* What MediaWiki's columns refer to, after their table's prefix, where the name does not say. */
static const struct {
    const char *column, *parent_key;
} wiki_columns[] = {{"from", "page"},
                    {"curid", "page"},
                    {"latest", "rev"},
                    {"thisoldid", "rev"},
                    {"lastoldid", "rev"},
                    {"item", "wl"},
                    {"reasonid", "comment"},
                    {"deletedreasonid", "comment"},
                    {"descriptionid", "comment"},
                    {"targetid", "lt"},
                    {"tagid", "ctd"}};

typedef struct {
    const DbSchema *schema;
    Arena *arena;
    GHashTable *names;      /* tables by their names */
    GHashTable *models;     /* by their names without an application's prefix */
    GHashTable *key_names;  /* by their primary key's noun and suffix: "rev id" for revision */
    GHashTable *precedents; /* a column's name to the DbForeignKey of all that have it, or to NULL */
    bool bare;              /* it is this schema's way to name a column just as its parent */
} Guesser;

/* A column's name, taken apart. */
typedef struct {
    const DbTable *table;
    const DbColumn *column;
    Words noun;         /* all but the suffix */
    const char *suffix; /* one of id_words or key_words, or "" */
    size_t prefix;      /* 1 if every column of the table starts with the same word */
} Reference;

static const DbColumn *sole_column(const DbTable *table, const DbKey *key)
{
    bool plain =
        key && key->part_count == 1 && key->parts[0].column >= 0 && !key->exclusion && !key->where_text;
    return plain ? &table->columns[key->parts[0].column] : NULL;
}

static const DbColumn *primary_column(const DbTable *table)
{
    return sole_column(table, db_table_primary_key(table));
}

static bool is_declared(const DbTable *table, const DbColumn *column)
{
    for (guint i = 0; i < table->foreign_keys->len; i++)
        if (db_columns_contain(&((DbForeignKey *)table->foreign_keys->pdata[i])->columns, column->index))
            return true;
    return false;
}

static SqlTypeKind key_kind(const DbColumn *column)
{
    const SqlType *type = &column->type;
    bool whole = type->kind == SQL_TYPE_DECIMAL && type->precision > 0 && type->scale == 0;
    return whole || type->kind == SQL_TYPE_ANY ? SQL_TYPE_INTEGER : type->kind;
}

static bool types_fit(const DbColumn *child, const DbColumn *parent)
{
    SqlTypeKind kind = key_kind(child);
    return parent && kind == key_kind(parent) &&
           (kind == SQL_TYPE_INTEGER || kind == SQL_TYPE_UUID || kind == SQL_TYPE_TEXT ||
            kind == SQL_TYPE_BINARY);
}

static size_t prefix_words(const DbTable *table)
{
    const char *first = table->columns[0].name;
    size_t length = strcspn(first, "_") + 1;
    for (size_t i = 1; i < table->column_count; i++)
        if (length == 1 || g_ascii_strncasecmp(first, table->columns[i].name, length) != 0)
            return 0;
    return table->column_count > 1;
}

static Reference read_name(const Guesser *guesser, const DbTable *table, const DbColumn *column)
{
    Reference name = {table, column, words_of_name(column->name, guesser->arena), "", prefix_words(table)};
    const char *last = words_last(name.noun);
    size_t length = strlen(last);
    if (word_is_in(last, id_words) || word_is_in(last, key_words)) {
        name.suffix = last;
        name.noun.count--;
    } else if (length > 4 && (g_str_has_suffix(last, "id") || g_str_has_suffix(last, "key"))) {
        name.suffix = last[length - 1] == 'd' ? "id" : "key";
        name.noun.at[name.noun.count - 1] = arena_strndup(guesser->arena, last, length - strlen(name.suffix));
    }
    name.prefix = MIN(name.prefix, name.noun.count);
    return name;
}

static const char *noun_from(const Guesser *guesser, const Reference *name, size_t from)
{
    return words_join(words_slice(name->noun, from, name->noun.count), guesser->arena);
}

/* The column that identifies the parent's rows in the way that the child's suffix says. */
static const DbColumn *target_column(const Guesser *guesser, const Reference *child, const DbTable *parent)
{
    bool by_id = !*child->suffix || g_str_equal(child->suffix, "id");
    const char *noun = noun_from(guesser, child, 0);
    for (guint i = 0; i < parent->keys->len; i++) {
        const DbKey *key = parent->keys->pdata[i];
        const DbColumn *column = sole_column(parent, key);
        if (!types_fit(child->column, column) || !(key->primary || word_is_in(child->suffix, id_words)))
            continue;
        Reference name = read_name(guesser, parent, column);
        if (g_str_equal(name.suffix, child->suffix) &&
            g_str_has_suffix(noun, noun_from(guesser, &name, name.prefix)))
            return column;
    }
    const DbColumn *column =
        parent->keys->len == 1 ? sole_column(parent, parent->keys->pdata[0]) : primary_column(parent);
    if (!column && !db_table_primary_key(parent)) /* Rails finds rows by id, whatever the keys */
        column = db_table_find(parent, "id", NULL);
    return by_id && types_fit(child->column, column) ? column : NULL;
}

static bool has_word(Words words, const char *list)
{
    for (size_t i = 0; i < words.count; i++)
        if (word_is_in(words.at[i], list))
            return true;
    return false;
}

/* Whether the words before a parent's name leave it a reference to that parent. Other systems' identifiers
 * are mostly text, so there a word that we do not know counts against it. */
static bool allows(const Reference *name, Words before, const DbTable *parent)
{
    if (has_word(before, foreign_words) || (!*name->suffix && has_word(before, measure_words)))
        return false;
    if (before.count > 0 && name->column == primary_column(name->table))
        return false;
    if (parent == name->table || has_word(before, kin_words))
        return has_word(before, kin_words);
    return before.count == 0 || key_kind(name->column) != SQL_TYPE_TEXT || has_word(before, role_words) ||
           g_str_has_suffix(words_last(before), "ed");
}

/* blob, for active_storage_attachments, may be active_storage_blobs. */
static const DbTable *find_sibling(const Guesser *guesser, const DbTable *table, const char *noun)
{
    Words own = words_of_name(table->name, guesser->arena);
    for (size_t count = own.count; count > 0; count--) {
        g_autofree char *longer =
            g_strconcat(words_join(words_slice(own, 0, count), guesser->arena), noun, NULL);
        const DbTable *found = db_names_find(guesser->names, longer, table);
        if (found)
            return found;
    }
    return NULL;
}

static const DbTable *find_table(const Guesser *guesser, const DbTable *near, const char *noun, bool whole)
{
    const DbTable *found = db_names_find(guesser->names, noun, near);
    if (!found && whole)
        found = find_sibling(guesser, near, noun);
    return found ? found : db_names_find(guesser->models, noun, near);
}

static const DbTable *find_by_key_name(const Guesser *guesser, const Reference *name, const char *noun)
{
    g_autofree char *key_name = g_strconcat(noun, " ", *name->suffix ? name->suffix : "id", NULL);
    return db_names_find(guesser->key_names, key_name, name->table);
}

/* The table that the longest ending of the noun names. */
static const DbTable *find_by_noun(const Guesser *guesser, const Reference *name)
{
    for (size_t from = 0; from < name->noun.count; from++) {
        const char *noun = noun_from(guesser, name, from);
        const DbTable *parent = find_table(guesser, name->table, noun, from == name->prefix);
        if (!parent && (*name->suffix || name->prefix))
            parent = find_by_key_name(guesser, name, noun);
        if (parent)
            return allows(name, words_slice(name->noun, MIN(from, name->prefix), from), parent) ? parent
                                                                                                : NULL;
    }
    return NULL;
}

static const DbTable *find_in_wiki(const Guesser *guesser, const Reference *name)
{
    if (!name->prefix || !find_by_key_name(guesser, name, "rev"))
        return NULL;
    g_autofree char *whole = g_strconcat(noun_from(guesser, name, name->prefix), name->suffix, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(wiki_columns); i++)
        if (g_str_equal(whole, wiki_columns[i].column))
            return find_by_key_name(guesser, name, wiki_columns[i].parent_key);
    return NULL;
}

static const DbTable *find_by_role(const Guesser *guesser, const Reference *name)
{
    const char *noun = noun_from(guesser, name, name->prefix);
    bool is_id = word_is_in(name->suffix, id_words);
    if (word_is_in(noun, " parent replyto inreplyto reportsto ") &&
        (is_id || key_kind(name->column) == SQL_TYPE_INTEGER))
        return name->column->not_null && !name->column->default_text ? NULL : name->table;

    const char *last = words_last(name->noun);
    bool acts = name->noun.count > 1 && g_str_has_suffix(name->noun.at[name->noun.count - 2], "ed");
    if (!word_is_in(last, user_words) ||
        (g_str_equal(last, "by") ? !acts : name->noun.count > name->prefix + 1))
        return NULL;
    bool typed = !*name->suffix && key_kind(name->column) != SQL_TYPE_TEXT;
    bool by_other = has_word(name->noun, " replaced superseded blocked followed caused triggered ");
    return (is_id || typed) && !by_other && name->column != primary_column(name->table)
               ? find_table(guesser, name->table, "user", false)
               : NULL;
}

/* Whether it can be a reference without a suffix: artist, rev_page. */
static bool may_be_bare(const Reference *name)
{
    const char *last = words_last(name->noun);
    bool plural =
        g_str_has_suffix(last, "s") && !g_str_has_suffix(last, "ss") && !g_str_has_suffix(last, "us");
    return (!plural || word_is_in(last, " series alias ")) &&
           (name->column->type.kind == SQL_TYPE_INTEGER || name->column->type.kind == SQL_TYPE_UUID);
}

static bool add_parent(GPtrArray *parents, DbGuessedParent parent, Arena *arena)
{
    if (parent.column)
        g_ptr_array_add(parents, arena_copy(arena, &parent, sizeof parent));
    return parent.column;
}

/* Prisma's implicit many-to-many table _PostToTag has the columns A and B. */
static const DbTable *find_prisma_side(const Guesser *guesser, const DbTable *table, const DbColumn *column)
{
    if (table->name[0] != '_' || table->column_count != 2 || !word_is_in(column->name, " A B "))
        return NULL;
    Words words = words_of_name(table->name, guesser->arena);
    for (size_t i = 0; i < words.count; i++) {
        const DbTable *a =
            find_table(guesser, table, words_join(words_slice(words, 0, i), guesser->arena), false);
        const DbTable *b = find_table(
            guesser, table, words_join(words_slice(words, i + 1, words.count), guesser->arena), false);
        if (a && b && g_str_equal(words.at[i], "to"))
            return column->name[0] == 'A' ? a : b;
    }
    return NULL;
}

static DbGuessedParent find_parent(const Guesser *guesser, const Reference *name)
{
    const DbTable *parent = find_prisma_side(guesser, name->table, name->column);
    if (!parent)
        parent = find_in_wiki(guesser, name);
    if (!parent && (*name->suffix || (guesser->bare && may_be_bare(name))))
        parent = find_by_noun(guesser, name);
    const DbForeignKey *precedent = g_hash_table_lookup(guesser->precedents, name->column->name);
    if (precedent && name->column != primary_column(name->table) &&
        (!parent || parent == precedent->parent)) {
        const DbColumn *column = &precedent->parent->columns[precedent->parent_columns.at[0]];
        if (types_fit(name->column, column) && precedent->parent != name->table)
            return (DbGuessedParent){precedent->parent, column, NULL};
    }
    if (!parent)
        parent = find_by_role(guesser, name);
    const DbColumn *column = parent ? target_column(guesser, name, parent) : NULL;
    return (DbGuessedParent){parent, column == name->column ? NULL : column, NULL};
}

/* subject_type, for subject_id. */
static const DbColumn *find_type_column(const Guesser *guesser, const Reference *name)
{
    const char *noun = noun_from(guesser, name, 0);
    if (!*noun || !word_is_in(name->suffix, id_words) ||
        (find_by_noun(guesser, name) && !g_str_has_suffix(noun, "able") &&
         !word_is_in(noun, polymorphic_words)))
        return NULL;
    /* In media_files, media_id and media_type describe the row itself. */
    if (strstr(name_squeeze(name->table->name, guesser->arena), noun) && !word_is_in(noun, polymorphic_words))
        return NULL;
    g_autofree char *wanted = g_strconcat(noun, "type", NULL);
    for (size_t i = 0; i < name->table->column_count; i++) {
        const DbColumn *column = &name->table->columns[i];
        if ((column->type.kind == SQL_TYPE_TEXT || column->type.kind == SQL_TYPE_ENUM) &&
            !column->generated_text && g_str_equal(name_squeeze(column->name, guesser->arena), wanted))
            return is_declared(name->table, column) ? NULL : column;
    }
    return NULL;
}

static void add_type(const Guesser *guesser, const DbGuessedKey *key, const DbTable *parent,
                     const char *value, GPtrArray *parents)
{
    if (parent && types_fit(key->column, primary_column(parent)))
        add_parent(parents, (DbGuessedParent){parent, primary_column(parent), value}, guesser->arena);
}

static void add_named_type(const Guesser *guesser, const DbGuessedKey *key, const char *value,
                           GPtrArray *parents)
{
    const DbTable *parent = NULL;
    for (const char *rest = value; !parent && *rest;
         rest += strcspn(rest, ":\\."), rest += strspn(rest, ":\\."))
        parent = find_table(guesser, key->table, name_squeeze(rest, guesser->arena), false);
    add_type(guesser, key, parent, value, parents);
}

typedef struct {
    int column;
    bool mentioned;
    GPtrArray *texts;
    Arena *arena;
} Literals;

static bool collect_literal(const SqlExpr *expr, void *data)
{
    Literals *literals = data;
    literals->mentioned |= expr->kind == SQL_EXPR_COLUMN && expr->column == literals->column;
    if (expr->kind != SQL_EXPR_LITERAL || expr->value.kind != SQL_TEXT)
        return true;
    char *text = arena_strndup(literals->arena, expr->value.bytes, expr->value.length);
    if (!g_ptr_array_find_with_equal_func(literals->texts, text, g_str_equal, NULL))
        g_ptr_array_add(literals->texts, text);
    return true;
}

/* The values that an enum or a CHECK lists for the type column. */
static GPtrArray *listed_types(const DbGuessedKey *key, Arena *arena)
{
    GPtrArray *values = arena_list(arena);
    for (size_t i = 0; i < key->type_column->type.label_count; i++)
        g_ptr_array_add(values, (char *)key->type_column->type.labels[i]);
    for (guint i = 0; values->len == 0 && i < key->table->checks->len; i++) {
        const DbCheck *check = key->table->checks->pdata[i];
        Literals literals = {key->type_column->index, false, arena_list(arena), arena};
        if (check->expr)
            sql_expr_walk(check->expr, collect_literal, &literals);
        if (literals.mentioned)
            values = literals.texts;
    }
    return values;
}

static bool has_table(const DbSchema *schema, const char *name, const char *column)
{
    const DbTable *table = db_schema_find(schema, name, NULL);
    return table && db_table_find(table, column, NULL);
}

/* Rails keeps a count of a post's comments in comments_count. Failing that, the tables that most keys lead to
 * are the likeliest. */
static void add_example_types(const Guesser *guesser, DbGuessedKey *key, const guint *children)
{
    const GPtrArray *tables = guesser->schema->tables;
    g_autofree char *counter = g_strconcat(key->table->name, "_count", NULL);
    const char *space = has_table(guesser->schema, "migrations", "batch") ? "App\\Models\\" : "";
    g_autofree guint *scores = g_new0(guint, tables->len);
    guint counted = 0;
    for (guint i = 0; i < tables->len; i++) {
        const DbTable *table = tables->pdata[i];
        if (table == key->table || table->bookkeeping || !types_fit(key->column, primary_column(table)))
            continue;
        scores[i] = db_table_find(table, counter, NULL) ? G_MAXUINT : children[i];
        counted += scores[i] == G_MAXUINT;
    }
    for (guint left = counted ? counted : EXAMPLE_TYPES; left > 0; left--) {
        guint best = 0;
        for (guint i = 1; i < tables->len; i++)
            best = scores[i] > scores[best] ? i : best;
        const char *value =
            arena_printf(guesser->arena, "%s%s", space, db_class_name(tables->pdata[best], guesser->arena));
        add_type(guesser, key, scores[best] ? tables->pdata[best] : NULL, value, key->parents);
        scores[best] = 0;
    }
    key->examples = true;
}

static void add_types(const Guesser *guesser, DbGuessedKey *key, const guint *children)
{
    const GPtrArray *values = listed_types(key, guesser->arena);
    for (guint i = 0; i < values->len; i++)
        add_named_type(guesser, key, values->pdata[i], key->parents);
    /* Other applications do not keep class names there. */
    Reference name = read_name(guesser, key->table, key->column);
    if (values->len == 0 && (g_str_has_suffix(words_last(name.noun), "able") ||
                             has_table(guesser->schema, "ar_internal_metadata", "key") ||
                             has_table(guesser->schema, "migrations", "batch")))
        add_example_types(guesser, key, children);
}

/* Django puts an application's name before each table's, and other programs their own before all. */
static void index_models(Guesser *guesser)
{
    const GPtrArray *tables = guesser->schema->tables;
    g_autoptr(GHashTable) by_prefix = g_hash_table_new(g_str_hash, g_str_equal);
    bool django = has_table(guesser->schema, "django_migrations", "app");
    for (int counted = 0; counted <= 1; counted++) {
        for (guint i = 0; i < tables->len; i++) {
            const DbTable *table = tables->pdata[i];
            Words words = words_of_name(table->name, guesser->arena);
            if (words.count < 2 || table->bookkeeping)
                continue;
            if (!counted)
                db_names_add(by_prefix, words.at[0], table, guesser->arena);
            else if (django ||
                     2 * ((GPtrArray *)g_hash_table_lookup(by_prefix, words.at[0]))->len > tables->len)
                db_names_add(guesser->models, words_join(words_slice(words, 1, words.count), guesser->arena),
                             table, guesser->arena);
        }
    }
}

/* A key that is named after another table, as profiles.user_id is, does not stand for its own. */
static void index_key_name(Guesser *guesser, const DbTable *table)
{
    const DbColumn *column = primary_column(table);
    if (!column || table->bookkeeping || is_declared(table, column))
        return;
    Reference name = read_name(guesser, table, column);
    const char *noun = noun_from(guesser, &name, name.prefix < name.noun.count ? name.prefix : 0);
    Words own = words_of_name(table->name, guesser->arena);
    bool resembles = own.count > 0 && name.noun.count > 0 &&
                     g_str_has_prefix(words_join(own, guesser->arena), noun) && own.count == 1;
    bool labels = name.prefix && name.noun.count == 1 && table->columns[0].name[strlen(noun)] == '_';
    if (*noun && *name.suffix && (resembles || labels) && !find_by_noun(guesser, &name))
        db_names_add(guesser->key_names, arena_printf(guesser->arena, "%s %s", noun, name.suffix), table,
                     guesser->arena);
}

/* What author_id refers to in one table, it does in the next. That is not so for parent_id or type_id. */
static void index_precedents(Guesser *guesser, const DbTable *table)
{
    for (guint i = 0; i < table->foreign_keys->len; i++) {
        DbForeignKey *key = table->foreign_keys->pdata[i];
        if (key->columns.count != 1 || key->parent_columns.count != 1 || !key->parent || key->mismatched)
            continue;
        Reference name = read_name(guesser, table, &table->columns[key->columns.at[0]]);
        const DbForeignKey *earlier = g_hash_table_contains(guesser->precedents, name.column->name)
                                          ? g_hash_table_lookup(guesser->precedents, name.column->name)
                                          : key;
        bool telling = name.noun.count > 0 && key->parent != table && word_is_in(name.suffix, id_words) &&
                       !word_is_in(words_last(name.noun), polymorphic_words) &&
                       !word_is_in(words_last(name.noun), " type status ");
        g_hash_table_insert(guesser->precedents, (char *)name.column->name,
                            telling && earlier && earlier->parent == key->parent ? key : NULL);
    }
}

static bool prefers_bare_names(const Guesser *guesser)
{
    guint counts[2] = {0}; /* without a suffix, and with one */
    for (guint t = 0; t < guesser->schema->tables->len; t++) {
        const DbTable *table = guesser->schema->tables->pdata[t];
        for (size_t i = 0; i < table->column_count; i++) {
            Reference name = read_name(guesser, table, &table->columns[i]);
            const DbTable *parent =
                db_names_find(guesser->names, noun_from(guesser, &name, name.prefix), table);
            if (parent && parent != table && (*name.suffix || may_be_bare(&name)))
                counts[*name.suffix != '\0']++;
        }
    }
    return counts[0] >= FEWEST_BARE_KEYS && 2 * counts[0] >= counts[1];
}

static Guesser guesser_new(const DbSchema *schema, Arena *arena)
{
    Guesser guesser = {.schema = schema, .arena = arena};
    GHashTable **maps[] = {&guesser.names, &guesser.models, &guesser.key_names, &guesser.precedents};
    for (size_t i = 0; i < G_N_ELEMENTS(maps); i++)
        *maps[i] = arena_name_map(arena);
    for (guint i = 0; i < schema->tables->len; i++) {
        const DbTable *table = schema->tables->pdata[i];
        if (!table->bookkeeping)
            db_names_add(guesser.names, name_squeeze(table->name, arena), table, arena);
    }
    index_models(&guesser);
    return guesser;
}

static void guess_column(const Guesser *guesser, const DbTable *table, const DbColumn *column,
                         GPtrArray *keys)
{
    /* Only SQLite counts a key that nobody asked it to. */
    bool counts = column->serial && guesser->schema->dialect != SQL_SQLITE;
    if (counts || column->generated_text || table->bookkeeping || is_declared(table, column))
        return;
    Reference name = read_name(guesser, table, column);
    DbGuessedKey key = {table, column, find_type_column(guesser, &name), arena_list(guesser->arena), false};
    if (key.type_column || add_parent(key.parents, find_parent(guesser, &name), guesser->arena))
        g_ptr_array_add(keys, arena_copy(guesser->arena, &key, sizeof key));
}

static void add_all_types(const Guesser *guesser, const GPtrArray *keys)
{
    const GPtrArray *tables = guesser->schema->tables;
    guint *children = arena_new(guesser->arena, guint, tables->len + 1);
    for (guint t = 0; t < tables->len; t++) {
        const GPtrArray *declared = ((DbTable *)tables->pdata[t])->foreign_keys;
        for (guint i = 0; i < declared->len; i++) {
            const DbTable *parent = ((DbForeignKey *)declared->pdata[i])->parent;
            children[parent ? (guint)parent->index : tables->len]++;
        }
    }
    for (guint i = 0; i < keys->len; i++) {
        const DbGuessedKey *key = keys->pdata[i];
        if (!key->type_column)
            children[((DbGuessedParent *)key->parents->pdata[0])->table->index]++;
    }
    for (guint i = 0; i < keys->len; i++)
        if (((DbGuessedKey *)keys->pdata[i])->type_column)
            add_types(guesser, keys->pdata[i], children);
}

GPtrArray *db_guess_keys(const DbSchema *schema, Arena *arena)
{
    Guesser guesser = guesser_new(schema, arena);
    for (guint t = 0; t < schema->tables->len; t++) {
        index_key_name(&guesser, schema->tables->pdata[t]);
        index_precedents(&guesser, schema->tables->pdata[t]);
    }
    guesser.bare = prefers_bare_names(&guesser);
    GPtrArray *keys = arena_list(arena);
    for (guint t = 0; t < schema->tables->len; t++) {
        const DbTable *table = schema->tables->pdata[t];
        for (size_t i = 0; i < table->column_count; i++)
            guess_column(&guesser, table, &table->columns[i], keys);
    }
    add_all_types(&guesser, keys);
    return keys;
}

GPtrArray *db_guess_types(const DbSchema *schema, const DbGuessedKey *key, const GPtrArray *values,
                          Arena *arena)
{
    Guesser guesser = guesser_new(schema, arena);
    GPtrArray *parents = arena_list(arena);
    for (guint i = 0; i < values->len; i++)
        add_named_type(&guesser, key, values->pdata[i], parents);
    return parents;
}
