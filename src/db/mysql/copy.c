/* Copies a scratch database, object by object. DDL commits, so each object goes into the undo log. */
#include "db/mysql/catalog.h"
#include "db/mysql/load.h"
#include "db/mysql/rewrite.h"
#include "db/mysql/undo.h"

typedef struct {
    const char *keyword;
    const char *names; /* a query on information_schema */
    int mode_field;    /* in the result of SHOW CREATE; 0 if it has no sql_mode */
    int text_field;
} Kind;

#define OF_TYPE(types)                                                                                       \
    "table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type IN " types
#define ROUTINES(type)                                                                                       \
    "routine_name FROM information_schema.routines WHERE routine_schema = DATABASE() AND routine_type "      \
    "= " type

static const Kind sequences = {"SEQUENCE", OF_TYPE("('SEQUENCE')"), 0, 1};
static const Kind tables = {"TABLE", OF_TYPE("('BASE TABLE', 'SYSTEM VERSIONED') ORDER BY 1"), 0, 1};
static const Kind functions = {"FUNCTION", ROUTINES("'FUNCTION'"), 1, 2};
static const Kind procedures = {"PROCEDURE", ROUTINES("'PROCEDURE'"), 1, 2};
static const Kind views = {"VIEW", OF_TYPE("('VIEW') ORDER BY 1"), 0, 1};
#define TRIGGERS "trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE()"
static const Kind triggers = {"TRIGGER", TRIGGERS " ORDER BY action_order, 1", 1, 2};
static const Kind events = {
    "EVENT", "event_name FROM information_schema.events WHERE event_schema = DATABASE()", 1, 3};

typedef struct {
    const char *name;   /* quoted */
    const char *create; /* with the sql_mode that it needs around it */
    const char *drop;
} Definition;

typedef struct {
    MyDb *from, *to;
    MyRewrite rewrite;
    Arena *arena;
} Copy;

static bool start_copy(Copy *copy, MyDb *from, MyDb *to, Arena *arena, GError **error)
{
    *copy = (Copy){.from = from, .to = to, .arena = arena};
    if (!mydb_rewrite_init(&copy->rewrite, to, arena, error))
        return false;
    g_ptr_array_add(copy->rewrite.databases, from->login.database);
    return true;
}

/* MySQL 8 refuses this mode, which MariaDB has by default. */
static const char *portable_mode(const char *mode, Arena *arena)
{
    g_autoptr(GString) text = g_string_new(mode);
    g_string_replace(text, "NO_AUTO_CREATE_USER", "", 1);
    return mydb_string(arena, text->str);
}

static Definition *read_definition(Copy *copy, const Kind *kind, const char *name, GError **error)
{
    Arena *arena = copy->arena;
    Definition *definition = arena_new(arena, Definition, 1);
    definition->name = mydb_name(arena, name);
    g_autoptr(MYSQL_RES) result =
        mydb_select(copy->from, error, "SHOW CREATE %s %s", kind->keyword, definition->name);
    if (!result)
        return NULL;
    MYSQL_ROW row = mysql_fetch_row(result);
    if (!row || !row[kind->text_field]) {
        error_set(error, ERROR_FAILURE, "%s does not show the definition of %s %s; connect as its definer",
                  copy->from->login.display, kind->keyword, definition->name);
        return NULL;
    }
    size_t length = mysql_fetch_lengths(result)[kind->text_field];
    MyStatement statement = mydb_statement(&copy->rewrite, row[kind->text_field], length, arena);
    /* The file may have been lenient, as about zero dates in defaults. */
    definition->create = arena_printf(arena, "SET sql_mode = %s; %s",
                                      portable_mode(kind->mode_field ? row[kind->mode_field] : "", arena),
                                      mydb_rewrite(&copy->rewrite, &statement, 0, arena));
    definition->drop = arena_printf(arena, "DROP %s IF EXISTS %s", kind->keyword, definition->name);
    return definition;
}

static GPtrArray *read_definitions(Copy *copy, const Kind *kind, GError **error)
{
    GPtrArray *list = mydb_select_list(copy->from, copy->arena, error, "SELECT %s", kind->names);
    for (guint i = 0; list && i < list->len; i++)
        if (!(list->pdata[i] = read_definition(copy, kind, list->pdata[i], error)))
            return NULL;
    return list;
}

/* A view may use a later one, so those that fail are tried again while any other succeeds. */
static bool copy_kind(Copy *copy, const Kind *kind, GError **error)
{
    GPtrArray *left = read_definitions(copy, kind, error);
    while (left && left->len) {
        GPtrArray *failed = arena_list(copy->arena);
        g_autoptr(GError) cause = NULL;
        for (guint i = 0; i < left->len; i++) {
            const Definition *next = left->pdata[i];
            if (!mydb_run_undoable(copy->to, next->create, next->drop, cause ? NULL : &cause))
                g_ptr_array_add(failed, left->pdata[i]);
        }
        if (cause && (failed->len == left->len || kind != &views))
            return error_set(error, ERROR_FAILURE, "cannot create %s %s in %s: %s", kind->keyword,
                             ((Definition *)failed->pdata[0])->name, copy->to->login.display, cause->message);
        left = failed;
    }
    return left != NULL;
}

static bool run_insert(void *db, const char *sql, G_GNUC_UNUSED size_t length, GError **error)
{
    return mydb_write(db, sql, error);
}

static bool copy_rows(Copy *copy, GError **error)
{
    g_autoptr(DbSchema) schema = mydb_read_schema(&copy->from->base, error);
    g_autoptr(GString) moves = g_string_new("DO 0;");
    bool done = schema && mydb_run(copy->to, "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", error);
    for (guint i = 0; done && i < schema->tables->len; i++) {
        const DbTable *table = schema->tables->pdata[i];
        done = table->schema || mydb_dump_rows(copy->from, table, NULL, run_insert, copy->to, error);
        mydb_append_sequence_moves(moves, table);
    }
    return done && mydb_run(copy->to, moves->str, error);
}

bool mydb_copy_database(Db *db, Db *scratch, GError **error)
{
    g_auto(Arena) arena = {0};
    Copy copy;
    if (!start_copy(&copy, (MyDb *)scratch, (MyDb *)db, &arena, error))
        return false;
    copy.to->disposable = true;
    for (guint i = 0; i < copy.from->at_commit->len; i++)
        g_ptr_array_add(copy.to->at_commit, arena_strdup(&copy.to->arena, copy.from->at_commit->pdata[i]));
    /* Triggers come after the rows, which already hold their effects. */
    bool done = mydb_run(copy.to, "SET foreign_key_checks = 0", error) &&
                copy_kind(&copy, &sequences, error) && copy_kind(&copy, &tables, error) &&
                copy_rows(&copy, error) && copy_kind(&copy, &functions, error) &&
                copy_kind(&copy, &procedures, error) && copy_kind(&copy, &views, error) &&
                copy_kind(&copy, &triggers, error) && copy_kind(&copy, &events, error);
    return mydb_run(copy.to, "SET foreign_key_checks = 1, sql_mode = " MYDB_SQL_MODE, done ? error : NULL) &&
           done;
}

bool mydb_set_triggers_aside(MyDb *db, const DbSchema *schema, const bool *chosen, GError **error)
{
    Copy copy = {0};
    FOR_EACH(const DbTable, table, schema->tables) {
        if (!table->triggers->len || (chosen && !chosen[table->index]))
            continue;
        Kind own = triggers;
        own.names = arena_printf(&db->arena, TRIGGERS " AND event_object_table = %s ORDER BY action_order, 1",
                                 mydb_string(&db->arena, table->name));
        const GPtrArray *list = copy.from || start_copy(&copy, db, db, &db->arena, error)
                                    ? read_definitions(&copy, &own, error)
                                    : NULL;
        if (!list)
            return false;
        FOR_EACH(const Definition, trigger, list) {
            if (!mydb_run(db, trigger->drop, error))
                return false;
            g_ptr_array_add(db->at_commit, (char *)trigger->create);
        }
    }
    return true;
}

char *mydb_read_definitions(MyDb *db, GError **error)
{
    static const Kind *const kinds[] = {&sequences, &tables,   &functions, &procedures,
                                        &views,     &triggers, &events};
    g_auto(Arena) arena = {0};
    Copy copy;
    if (!start_copy(&copy, db, db, &arena, error))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        GPtrArray *list = read_definitions(&copy, kinds[i], error);
        if (!list)
            return NULL;
        for (guint j = 0; j < list->len; j++)
            g_string_append(text, ((const Definition *)list->pdata[j])->create);
    }
    g_autoptr(GRegex) counter = g_regex_new(" AUTO_INCREMENT=\\d+", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(counter, text->str, -1, 0, "", 0, error);
}
