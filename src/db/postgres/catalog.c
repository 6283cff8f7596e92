/* Tables, columns, privileges, triggers and routines. */
#include "db/postgres/catalog.h"

#define IN_EXTENSION(OID) OID " IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"

static const char relations[] = "WITH rels AS MATERIALIZED ("
                                " SELECT c.oid, coalesce(pg_partition_root(c.oid)::oid, c.oid) AS root, "
                                "relkind, relname, relispartition, nspname"
                                " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                                " WHERE relkind IN ('r', 'p') AND " PG_IS_USER_SCHEMA
                                " AND NOT " IN_EXTENSION("c.oid") " AND NOT " IN_EXTENSION("n.oid") ") ";

const char *pg_catalog_text(PgCatalog *catalog, const char *column)
{
    return arena_strdup(catalog->arena, pg_text(catalog->result, catalog->row, column));
}

bool pg_catalog_flag(const PgCatalog *catalog, const char *column)
{
    return pg_flag(catalog->result, catalog->row, column);
}

int64_t pg_catalog_integer(const PgCatalog *catalog, const char *column)
{
    return pg_integer(catalog->result, catalog->row, column);
}

DbTable *pg_catalog_table(const PgCatalog *catalog, const char *oid_column)
{
    return g_hash_table_lookup(catalog->tables, GUINT_TO_POINTER(pg_catalog_integer(catalog, oid_column)));
}

void pg_catalog_refuse(PgCatalog *catalog, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!catalog->table->unfillable)
        catalog->table->unfillable = arena_strdup(catalog->arena, reason);
}

static const char tables_query[] =
    "SELECT r.oid, nspname, r.relname, r.relkind,"
    "  CASE WHEN NOT has_schema_privilege(nspname, 'USAGE')"
    "   THEN format('GRANT USAGE ON SCHEMA %I TO %I', nspname, current_user)"
    "  WHEN NOT has_any_column_privilege(r.oid, 'INSERT') OR NOT bool_and(has_column_privilege(r.oid, "
    "attnum, 'SELECT'))"
    "   THEN format('GRANT SELECT, INSERT ON %I.%I TO %I', nspname, r.relname, current_user) END AS needed,"
    "  has_schema_privilege(nspname, 'USAGE') AND has_any_column_privilege(r.oid, 'SELECT') AS may_read"
    " FROM rels r LEFT JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped"
    " WHERE NOT relispartition GROUP BY r.oid, nspname, r.relname, r.relkind";

static void refuse_without(PgCatalog *catalog, const char *grant)
{
    if (grant)
        pg_catalog_refuse(catalog, "permission is missing; have its owner run %s", grant);
}

static void take_table(PgCatalog *catalog)
{
    DbTable *table = catalog->table = db_schema_add_table(
        catalog->schema, pg_catalog_text(catalog, "nspname"), pg_catalog_text(catalog, "relname"));
    g_hash_table_insert(catalog->tables, GUINT_TO_POINTER(pg_catalog_integer(catalog, "oid")), table);
    if (*pg_catalog_text(catalog, "relkind") == 'p')
        table->sql_rows = table->sql_name;
    table->unreadable = !pg_catalog_flag(catalog, "may_read");
    refuse_without(catalog, pg_catalog_text(catalog, "needed"));
}

/* A column's sequence is that of its identity, or the one whose next value is its default, whoever owns it.
 * Old dumps name it by text, which leaves no dependency. Given a table, pg_get_expr takes time by the square
 * of its width. */
static const char columns_query[] =
    ", columns AS MATERIALIZED ("
    "  SELECT r.root, nspname, relname, a.attnum, attname, atttypid, atttypmod, attcollation, attnotnull, "
    "attidentity,"
    "   attgenerated, d.oid AS default_oid, "
    "   pg_get_expr(adbin, CASE attgenerated WHEN '' THEN 0::oid ELSE adrelid END) AS expression"
    "  FROM rels r JOIN pg_attribute a ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped"
    "  LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum WHERE NOT relispartition)"
    " SELECT k.*, format_type(atttypid, atttypmod) AS declared, s.relname AS sequence, sn.nspname AS "
    "sequence_schema,"
    "  has_column_privilege(root, attnum, 'INSERT') AS may_write,"
    "  has_sequence_privilege(s.oid, 'UPDATE') AND has_sequence_privilege(s.oid, 'SELECT')"
    "   AND has_schema_privilege(sn.oid, 'USAGE') AS may_move,"
    "  attidentity <> '' OR has_sequence_privilege(s.oid, 'USAGE, UPDATE') AS may_draw,"
    "  quote_ident(current_user) AS me, count(*) OVER (PARTITION BY root) AS width"
    " FROM columns k LEFT JOIN pg_class s ON s.oid = CASE"
    "  WHEN attidentity <> '' THEN (SELECT min(objid) FROM pg_depend WHERE refclassid = 'pg_class'::regclass"
    "   AND refobjid = root AND refobjsubid = attnum AND classid = 'pg_class'::regclass AND deptype = 'i')"
    "  WHEN expression ~ '^\\(*nextval\\(''([^'']|'''')*''::regclass\\)(\\)::\\w+)?$'"
    "   THEN (SELECT min(refobjid) FROM pg_depend WHERE classid = 'pg_attrdef'::regclass AND objid = "
    "default_oid"
    "    AND refclassid = 'pg_class'::regclass AND refobjid <> root)"
    "  WHEN expression ~ '^nextval\\(\\(''[\\w.\"]+''::text\\)::regclass\\)$'"
    "   THEN to_regclass(split_part(expression, '''', 2)) END AND s.relkind = 'S'"
    " LEFT JOIN pg_namespace sn ON sn.oid = s.relnamespace ORDER BY root, attnum";

static void take_sequence(PgCatalog *catalog, DbColumn *column)
{
    const char *sequence = pg_catalog_text(catalog, "sequence");
    if (!sequence || (column->type.kind != SQL_TYPE_INTEGER && column->type.kind != SQL_TYPE_DECIMAL))
        return;
    g_autofree char *schema = pg_name(pg_catalog_text(catalog, "sequence_schema")), *name = pg_name(sequence);
    column->serial = true;
    column->sequence = arena_printf(catalog->arena, "%s.%s", schema, name);
    column->identity_always = *pg_catalog_text(catalog, "attidentity") == 'a';
    column->engine_fills = !pg_catalog_flag(catalog, "may_move");
    if (column->engine_fills && !pg_catalog_flag(catalog, "may_draw"))
        refuse_without(catalog, arena_printf(catalog->arena, "GRANT USAGE ON SEQUENCE %s TO %s",
                                             column->sequence, pg_catalog_text(catalog, "me")));
}

static void take_column(PgCatalog *catalog)
{
    DbTable *table = catalog->table;
    g_assert(table);
    if (!table->columns)
        table->columns = arena_new(catalog->arena, DbColumn, pg_catalog_integer(catalog, "width"));
    DbColumn *column = &table->columns[table->column_count++];
    Oid type = (Oid)pg_catalog_integer(catalog, "atttypid");
    column->name = pg_catalog_text(catalog, "attname");
    column->type = pg_types_resolve(catalog->types, type, pg_text(catalog->result, catalog->row, "declared"),
                                    (Oid)pg_catalog_integer(catalog, "attcollation"));
    column->not_null = pg_catalog_flag(catalog, "attnotnull");
    bool generated = *pg_catalog_text(catalog, "attgenerated");
    *(generated ? &column->generated_text : &column->default_text) = pg_catalog_text(catalog, "expression");
    pg_types_constrain(catalog->types, type, table, column);
    take_sequence(catalog, column);
    if (generated || pg_catalog_flag(catalog, "may_write") || table->unfillable)
        return;
    column->engine_fills = true;
    g_autofree char *name = pg_name(column->name);
    if (column->not_null && !column->default_text && !column->serial)
        refuse_without(catalog, arena_printf(catalog->arena, "GRANT INSERT (%s) ON %s TO %s", name,
                                             table->sql_name, pg_catalog_text(catalog, "me")));
}

/* `events` holds the bits of DbEvent. Row security is listed with its policies'
 * condition on new rows, which is false if there is no policy. */
static const char triggers_query[] =
    "SELECT DISTINCT root, tgname::text AS name, tginitdeferred AS deferred, prosrc AS body, NULL AS policy,"
    "  (tgtype & 4) / 4 + (tgtype & 16) / 8 + (tgtype & 8) / 2 AS events,"
    "  CASE WHEN tgqual IS NOT NULL"
    "   THEN substring(pg_get_triggerdef(t.oid) FROM ' WHEN \\((.*)\\) EXECUTE FUNCTION ') END AS condition"
    " FROM rels r JOIN pg_trigger t ON tgrelid = r.oid JOIN pg_proc p ON p.oid = tgfoid"
    " WHERE NOT tgisinternal AND tgenabled IN ('O', 'A') AND tgtype & 28 <> 0"
    " UNION ALL SELECT root, '" PG_RULE_PREFIX
    "' || rulename, false, regexp_replace(parts[2], '^(INSTEAD)? *', ''), NULL,"
    "  CASE ev_type WHEN '3' THEN 1 WHEN '2' THEN 2 ELSE 4 END, parts[1]"
    " FROM rels r JOIN pg_rewrite w ON ev_class = r.oid,"
    "  regexp_match(pg_get_ruledef(w.oid), '^.*?(?:\\n +WHERE (.*?))?? DO (.*)$') parts"
    " WHERE NOT relispartition AND ev_enabled IN ('O', 'A')"
    " UNION ALL SELECT root, '" PG_ROW_SECURITY "', false, '', ("
    "  SELECT concat_ws(' AND ', '(' || coalesce(string_agg(test, ' OR ') FILTER (WHERE polpermissive), "
    "'false') || ')',"
    "   string_agg(test, ' AND ') FILTER (WHERE NOT polpermissive))"
    "  FROM pg_policy, pg_get_expr(coalesce(polwithcheck, polqual), polrelid) test"
    "  WHERE polrelid = r.oid AND polcmd IN ('*', 'a') AND EXISTS ("
    "   SELECT FROM unnest(polroles) role WHERE CASE role WHEN 0 THEN true ELSE pg_has_role(role, 'USAGE') "
    "END)),"
    "  7, NULL"
    " FROM rels r WHERE NOT relispartition AND row_security_active(r.oid)"
    " ORDER BY 1, 2, 4";

static void take_policy(PgCatalog *catalog, const char *policy)
{
    if (g_str_has_prefix(policy, "(false)"))
        pg_catalog_refuse(catalog,
                          "row security lets this user insert no row; add a policy FOR INSERT, or connect "
                          "as a user with BYPASSRLS");
    /* A subquery names the table itself, which a check over loose values cannot. */
    else if (!strstr(policy, "SELECT"))
        g_ptr_array_add(catalog->table->checks,
                        pg_new_check(catalog->arena, PG_ROW_SECURITY,
                                     arena_printf(&catalog->work, "(%s) IS TRUE", policy)));
}

static void take_trigger(PgCatalog *catalog)
{
    const char *body = pg_catalog_text(catalog, "body"), *policy = pg_catalog_text(catalog, "policy");
    DbTrigger *trigger = arena_new(catalog->arena, DbTrigger, 1);
    *trigger = (DbTrigger){.name = pg_catalog_text(catalog, "name"),
                           .events = (unsigned)pg_catalog_integer(catalog, "events"),
                           .deferred = pg_catalog_flag(catalog, "deferred"),
                           .when = pg_catalog_text(catalog, "condition"),
                           .body = body ? body : ""};
    g_ptr_array_add(catalog->table->triggers, trigger);
    if (policy)
        take_policy(catalog, policy);
}

/* A function with a BEGIN ATOMIC or RETURN body has no source text. */
static const char sources_query[] =
    "SELECT false AS view, proname AS name, nspname, p.oid, CASE prosrc WHEN '' THEN"
    "  substring(pg_get_functiondef(p.oid) FROM '\\n((BEGIN ATOMIC|RETURN ).*)$') ELSE prosrc END AS source"
    " FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang"
    " WHERE lanname IN ('sql', 'plpgsql') AND " PG_IS_USER_SCHEMA " AND NOT " IN_EXTENSION(
        "p.oid") " UNION ALL SELECT true, relname, nspname, c.oid, rtrim(pg_get_viewdef(c.oid), ';')"
                 " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                 " WHERE relkind IN ('v', 'm') AND " PG_IS_USER_SCHEMA
                 " AND NOT " IN_EXTENSION("c.oid") " ORDER BY 3, 4";

static void take_source(PgCatalog *catalog)
{
    GHashTable *sources =
        pg_catalog_flag(catalog, "view") ? catalog->schema->views : catalog->schema->routines;
    const char *name = pg_catalog_text(catalog, "name"), *source = pg_catalog_text(catalog, "source");
    if (source && !g_hash_table_contains(sources, name))
        g_hash_table_insert(sources, (char *)name, (char *)source);
}

static bool run_step(PgCatalog *catalog, PGconn *link, const PgCatalogStep *step, GError **error)
{
    g_autofree char *sql = g_strconcat(relations, step->query, NULL);
    g_autoptr(PGresult) result = pg_fetch(link, sql, error);
    bool rooted = PQfnumber(result, "root") >= 0;
    catalog->result = result;
    for (catalog->row = 0; catalog->row < PQntuples(result); catalog->row++)
        if (!rooted || (catalog->table = pg_catalog_table(catalog, "root")))
            step->take(catalog);
    return result != NULL;
}

static bool run_steps(PgCatalog *catalog, PGconn *link, bool with_checks, GError **error)
{
    const PgCatalogStep steps[] = {{tables_query, take_table},
                                   {columns_query, take_column},
                                   pg_keys_step,
                                   pg_foreign_keys_step,
                                   pg_checks_step,
                                   pg_partitions_step,
                                   {triggers_query, take_trigger},
                                   {sources_query, take_source}};
    catalog->types = pg_types_read(link, catalog->arena, error);
    bool done = catalog->types != NULL;
    for (size_t i = 0; done && i < G_N_ELEMENTS(steps); i++)
        if (with_checks || steps[i].take != pg_checks_step.take)
            done = run_step(catalog, link, &steps[i], error);
    pg_types_free(catalog->types);
    return done;
}

static DbSchema *read_schema(Db *db, bool with_checks, GError **error)
{
    PGconn *link = ((PgDb *)db)->link;
    g_autoptr(DbSchema) schema = db_schema_new(SQL_POSTGRES);
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL), partitions = g_hash_table_new(NULL, NULL);
    PgCatalog catalog = {
        .schema = schema, .arena = &schema->arena, .tables = tables, .partitions = partitions};
    /* The statistics of a new database's catalog say that it is tiny, and loops over it would be quadratic.
     */
    bool nested = PQtransactionStatus(link) != PQTRANS_IDLE;
    bool done = pg_runf(link, error, "%s; SET LOCAL enable_nestloop = off",
                        nested ? "SAVEPOINT dbassay_catalog" : "BEGIN ISOLATION LEVEL REPEATABLE READ") &&
                run_steps(&catalog, link, with_checks, error);
    pg_run(link, nested ? "ROLLBACK TO dbassay_catalog; RELEASE dbassay_catalog" : "ROLLBACK", NULL);
    arena_clear(&catalog.work);
    if (!done) {
        g_prefix_error(error, "cannot read the catalog: ");
        return NULL;
    }
    db_schema_finish(schema);
    return g_steal_pointer(&schema);
}

DbSchema *pg_read_schema(Db *db, GError **error)
{
    return read_schema(db, true, error);
}

/* No comparison needs the CHECKs, and those of a wide table take the server seconds to spell out. */
DbSchema *pg_read_compared_schema(Db *db, GError **error)
{
    return read_schema(db, false, error);
}
