/* Keys, foreign keys, checks and the bounds of partitions. What a partition alone declares is taken to hold
 * for its whole table, except for its checks. Columns go by name, since a partition numbers them anew. */
#include "db/postgres/catalog.h"

static int find_column(const DbTable *table, const char *name)
{
    for (size_t i = 0; name && i < table->column_count; i++)
        if (g_str_equal(table->columns[i].name, name))
            return (int)i;
    return -1;
}

/* A row for each part of a key. Servers before 15 lack indnullsnotdistinct, hence the JSON. */
static const char keys_query[] =
    ", keys AS MATERIALIZED ("
    "  SELECT root, r.relispartition, c.relname, indexrelid, indrelid, indnkeyatts, indkey, indcollation, "
    "conexclop,"
    "   indisprimary AND NOT r.relispartition AS is_primary, indisexclusion,"
    "   to_jsonb(i) ->> 'indnullsnotdistinct' AS nulls_equal, pg_get_expr(indpred, indrelid) AS condition"
    "  FROM rels r JOIN pg_index i ON indrelid = r.oid JOIN pg_class c ON c.oid = indexrelid"
    "  LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u', 'x')"
    "  WHERE (indisunique OR indisexclusion) AND indisready AND NOT c.relispartition),"
    " parts AS (SELECT *, generate_series(0, indnkeyatts - 1) AS place FROM keys)"
    " SELECT root, relispartition, relname, indnkeyatts, place, is_primary, indisexclusion, nulls_equal, "
    "condition,"
    "  attname, indcollation[place] AS collation, oprname,"
    "  CASE WHEN attname IS NULL THEN pg_get_indexdef(indexrelid, place + 1, false) END AS expression"
    " FROM parts LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]"
    " LEFT JOIN pg_operator o ON o.oid = conexclop[place + 1]"
    " ORDER BY root, relispartition, relname, indexrelid, place";

static bool same_key(const void *first, const void *second)
{
    const DbKey *a = first, *b = second;
    bool same = a->part_count == b->part_count && a->nulls_equal == b->nulls_equal &&
                g_strcmp0(a->where_text, b->where_text) == 0;
    for (size_t i = 0; same && i < a->part_count; i++) {
        const DbKeyPart *x = &a->parts[i], *y = &b->parts[i];
        same = x->column == y->column && x->ignores_case == y->ignores_case &&
               g_strcmp0(x->text, y->text) == 0 && g_strcmp0(x->operator, y->operator) == 0;
    }
    return same;
}

/* Sibling partitions tend to declare the same things. */
static void drop_last_if_repeated(GPtrArray *list, bool (*same)(const void *, const void *))
{
    for (guint i = 0; i + 1 < list->len; i++) {
        if (same(list->pdata[i], list->pdata[list->len - 1])) {
            g_ptr_array_remove_index(list, list->len - 1);
            return;
        }
    }
}

static void take_key_part(PgCatalog *catalog)
{
    DbTable *table = catalog->table;
    size_t count = (size_t)pg_catalog_integer(catalog, "indnkeyatts");
    if (pg_catalog_integer(catalog, "place") == 0) {
        DbKey key = {.name = pg_catalog_text(catalog, "relname"),
                     .parts = arena_new(catalog->arena, DbKeyPart, count),
                     .primary = pg_catalog_flag(catalog, "is_primary"),
                     .exclusion = pg_catalog_flag(catalog, "indisexclusion"),
                     .nulls_equal = g_strcmp0(pg_catalog_text(catalog, "nulls_equal"), "true") == 0,
                     .where_text = pg_catalog_text(catalog, "condition")};
        g_ptr_array_add(table->keys, arena_copy(catalog->arena, &key, sizeof key));
    }
    DbKey *key = table->keys->pdata[table->keys->len - 1];
    int column = find_column(table, pg_catalog_text(catalog, "attname"));
    key->parts[key->part_count++] = (DbKeyPart){
        .column = column,
        .text = pg_catalog_text(catalog, "expression"),
        .ignores_case = pg_types_ignore_case(catalog->types, (Oid)pg_catalog_integer(catalog, "collation")) ||
                        (column >= 0 && table->columns[column].type.ignores_case),
        .operator= pg_catalog_text(catalog, "oprname")};
    if (key->part_count == count && pg_catalog_flag(catalog, "relispartition"))
        drop_last_if_repeated(table->keys, same_key);
}

const PgCatalogStep pg_keys_step = {keys_query, take_key_part};

/* A row for each pair of columns. */
static const char foreign_keys_query[] =
    ", pairs AS MATERIALIZED ("
    "  SELECT root, relispartition, k.oid, conname, conrelid, confrelid, conkey, confkey, confmatchtype, "
    "confdeltype,"
    "   condeferrable, coalesce(pg_partition_root(confrelid)::oid, confrelid) AS parent,"
    "   generate_subscripts(conkey, 1) AS place"
    "  FROM rels r JOIN pg_constraint k ON conrelid = r.oid WHERE contype = 'f' AND conparentid = 0)"
    " SELECT root, relispartition, conname, parent, place, cardinality(conkey) AS count, condeferrable,"
    "  confmatchtype = 'f' AS match_full, confdeltype IN ('c', 'n', 'd') AS cascades,"
    "  confrelid::regclass AS parent_name, confrelid <> parent AS to_partition,"
    "  a.attname AS child_column, b.attname AS parent_column"
    " FROM pairs JOIN pg_attribute a ON a.attrelid = conrelid AND a.attnum = conkey[place]"
    " JOIN pg_attribute b ON b.attrelid = confrelid AND b.attnum = confkey[place]"
    " ORDER BY root, relispartition, conname, pairs.oid, place";

static bool same_columns(const DbColumnList *a, const DbColumnList *b)
{
    return a->count == b->count && memcmp(a->at, b->at, a->count * sizeof *a->at) == 0;
}

static bool same_foreign_key(const void *first, const void *second)
{
    const DbForeignKey *a = first, *b = second;
    return a->parent == b->parent && a->match_full == b->match_full && a->cascades == b->cascades &&
           a->deferrable == b->deferrable && same_columns(&a->columns, &b->columns) &&
           same_columns(&a->parent_columns, &b->parent_columns);
}

/* The key refers to the whole table, and this check to the one partition. */
static void require_row_in(PgCatalog *catalog, const DbForeignKey *key, const char *partition)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < key->columns.count; i++) {
        db_append_columns(text, SQL_POSTGRES, catalog->table, &(DbColumnList){&key->columns.at[i], 1});
        g_string_append(text, " IS NULL OR ");
    }
    db_append_columns(g_string_append_c(text, '('), SQL_POSTGRES, catalog->table, &key->columns);
    db_append_columns(g_string_append(text, ") IN (SELECT "), SQL_POSTGRES, key->parent,
                      &key->parent_columns);
    g_string_append_printf(text, " FROM %s)", partition);
    g_ptr_array_add(catalog->table->checks, pg_new_check(catalog->arena, key->name, text->str));
}

static void take_foreign_key_pair(PgCatalog *catalog)
{
    DbTable *table = catalog->table, *parent = pg_catalog_table(catalog, "parent");
    size_t count = (size_t)pg_catalog_integer(catalog, "count");
    if (pg_catalog_integer(catalog, "place") == 1) {
        DbForeignKey key = {.name = pg_catalog_text(catalog, "conname"),
                            .columns.at = arena_new(catalog->arena, int, count),
                            .parent_columns.at = arena_new(catalog->arena, int, count),
                            .parent = parent,
                            .parent_name = parent ? parent->label : pg_catalog_text(catalog, "parent_name"),
                            .match_full = pg_catalog_flag(catalog, "match_full"),
                            .deferrable = pg_catalog_flag(catalog, "condeferrable"),
                            .cascades = pg_catalog_flag(catalog, "cascades")};
        g_ptr_array_add(table->foreign_keys, arena_copy(catalog->arena, &key, sizeof key));
    }
    DbForeignKey *key = table->foreign_keys->pdata[table->foreign_keys->len - 1];
    key->columns.at[key->columns.count++] = find_column(table, pg_catalog_text(catalog, "child_column"));
    if (parent)
        key->parent_columns.at[key->parent_columns.count++] =
            find_column(parent, pg_catalog_text(catalog, "parent_column"));
    if (key->columns.count < count)
        return;
    if (parent && pg_catalog_flag(catalog, "to_partition"))
        require_row_in(catalog, key, pg_catalog_text(catalog, "parent_name"));
    if (pg_catalog_flag(catalog, "relispartition"))
        drop_last_if_repeated(table->foreign_keys, same_foreign_key);
}

const PgCatalogStep pg_foreign_keys_step = {foreign_keys_query, take_foreign_key_pair};

/* Each pg_get_expr takes time by the square of the table's width. So in a wide table, of the CHECKs that
 * differ only in their columns one is spelled out, and the others put their own names into its text. That is
 * sound if the names occur as often as the columns do, and so stand for nothing else. */
static const char checks_query[] =
    ", checks AS MATERIALIZED ("
    "  SELECT root, k.oid, conname, conbin, conrelid, conkey,"
    "   CASE WHEN relnatts > 200 AND 0 < ALL (conkey) THEN ARRAY("
    "   SELECT array_position(conkey, n[1]::int2)"
    "   FROM regexp_matches(conbin::text, ':varattno (-?\\d+)', 'g') n) END AS places"
    "  FROM rels r JOIN pg_constraint k ON conrelid = r.oid JOIN pg_class c ON c.oid = r.oid"
    "  WHERE contype = 'c' AND NOT r.relispartition),"
    " shaped AS MATERIALIZED ("
    "  SELECT *, min(oid) OVER (PARTITION BY root, places, CASE WHEN places IS NULL THEN oid::text"
    "    ELSE regexp_replace(conbin::text, ':(location|varattno|varattnosyn|varoattno) -?\\d+', '', 'g')"
    "    END) AS model, CASE WHEN places IS NOT NULL THEN ARRAY("
    "   SELECT (SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = conrelid AND attnum = n)"
    "   FROM unnest(conkey) n) END AS names FROM checks),"
    " models AS MATERIALIZED ("
    "  SELECT model, names, pg_get_expr(conbin, conrelid) AS text FROM shaped WHERE oid = model)"
    " SELECT root, conname, CASE WHEN oid = model THEN m.text ELSE coalesce(("
    "  SELECT string_agg(coalesce(k.names[array_position(m.names, token[1])], token[1]), '' ORDER BY at)"
    "  FROM regexp_matches(m.text, '(?:''[^'']*'')+|(?:\"[^\"]*\")+|\\w+|.', 'g')"
    "   WITH ORDINALITY t(token, at)"
    "  HAVING count(k.names[array_position(m.names, token[1])]) = cardinality(places)"
    " ), pg_get_expr(conbin, conrelid)) END AS text"
    " FROM shaped k JOIN models m USING (model) ORDER BY root, conname";

static void take_check(PgCatalog *catalog)
{
    g_ptr_array_add(catalog->table->checks, pg_new_check(catalog->arena, pg_catalog_text(catalog, "conname"),
                                                         pg_catalog_text(catalog, "text")));
}

const PgCatalogStep pg_checks_step = {checks_query, take_check};

/* Each partition tree from the leaves up. `bounds` include those of the levels above. A partitioned table is
 * `whole` if it has a default partition or every remainder of its hash, and no foreign partition. */
static const char partitions_query[] =
    "SELECT r.root, r.oid, t.parentrelid::oid AS parent, t.isleaf,"
    "  pg_get_partition_constraintdef(r.oid) AS bounds,"
    "  (SELECT string_agg(rule, ' AND ' ORDER BY rule) FROM ("
    "    SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = r.oid AND contype = 'c'"
    "     AND conname NOT IN (SELECT conname FROM pg_constraint WHERE conrelid = r.root)"
    "    UNION ALL SELECT format('(%I IS NOT NULL)', attname) FROM pg_attribute WHERE attrelid = r.oid AND "
    "attnotnull"
    "     AND attname NOT IN (SELECT attname FROM pg_attribute WHERE attrelid = r.root AND attnotnull)) "
    "own(rule)"
    "  ) AS rules,"
    "  CASE WHEN NOT t.isleaf THEN ("
    "   SELECT bool_and(c.relkind <> 'f') AND (bool_or(bound = 'DEFAULT')"
    "    OR sum(1 / substring(bound FROM '^FOR VALUES WITH \\(modulus (\\d+)')::numeric) > 0.999999999)"
    "   FROM pg_partition_tree(r.oid) child, LATERAL (SELECT relkind, pg_get_expr(relpartbound, oid) AS bound"
    "    FROM pg_class WHERE oid = child.relid OFFSET 0) c WHERE child.level = 1) END AS whole"
    " FROM rels r JOIN (SELECT (pg_partition_tree(oid)).* FROM rels WHERE relkind = 'p' AND NOT "
    "relispartition) t"
    "  ON t.relid = r.oid ORDER BY r.root, t.level DESC, r.nspname, r.relname";

/* What the partitions of one table accept. */
typedef struct {
    GString *union_text;
    bool narrowed; /* some partition accepts less than its bounds */
} Routes;

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

static Routes *routes_of(PgCatalog *catalog, const char *oid_column)
{
    void *oid = GUINT_TO_POINTER(pg_catalog_integer(catalog, oid_column));
    Routes *routes = g_hash_table_lookup(catalog->partitions, oid);
    if (!routes) {
        routes = arena_new(&catalog->work, Routes, 1);
        routes->union_text = arena_own(&catalog->work, g_string_new(NULL), free_text);
        g_hash_table_insert(catalog->partitions, oid, routes);
    }
    return routes;
}

static void take_partition(PgCatalog *catalog)
{
    const char *bounds = pg_text(catalog->result, catalog->row, "bounds");
    const char *accepted = bounds ? bounds : "true";
    bool narrowed;
    if (pg_catalog_flag(catalog, "isleaf")) {
        const char *rules = pg_text(catalog->result, catalog->row, "rules");
        if ((narrowed = rules != NULL))
            accepted = arena_printf(&catalog->work, "%s AND %s", accepted, rules);
    } else {
        const Routes *own = routes_of(catalog, "oid");
        if ((narrowed = own->narrowed || !pg_catalog_flag(catalog, "whole")))
            accepted = own->union_text->str;
    }

    if (pg_catalog_integer(catalog, "parent")) {
        Routes *above = routes_of(catalog, "parent");
        above->narrowed |= narrowed;
        if (*accepted)
            g_string_append_printf(above->union_text, "%s(%s)", above->union_text->len ? " OR " : "",
                                   accepted);
    } else if (!*accepted) {
        pg_catalog_refuse(catalog,
                          "it is partitioned and has no partition; add one, such as CREATE TABLE ... "
                          "PARTITION OF %s DEFAULT",
                          catalog->table->sql_name);
    } else if (narrowed) {
        DbCheck *check = pg_new_check(catalog->arena, "the bounds of its partitions", accepted);
        check->routes = true;
        g_ptr_array_add(catalog->table->checks, check);
    }
}

const PgCatalogStep pg_partitions_step = {partitions_query, take_partition};
