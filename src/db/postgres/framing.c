#include "db/postgres/framing.h"

#include "db/postgres/postgres.h"

/* Below this, checking row by row takes less time than altering the table. */
enum { BULK_ROWS = 5000 };

/* Drops the foreign keys and then the indexes that can be put back exactly, of the tables that we own and
 * that are not already much larger than the load. Event triggers would see it, and may object. */
static const char set_aside[] =
    "  IF EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D') THEN RETURN; END IF;\n"
    "  tables := ARRAY(SELECT c.oid FROM unnest(tables, counts) t(oid, count) JOIN pg_class c ON c.oid = "
    "t.oid\n"
    "    WHERE relkind = 'r' AND NOT relrowsecurity AND pg_has_role(relowner, 'USAGE')\n"
    "      AND pg_relation_size(c.oid) / 400 < count);\n"
    "  PERFORM set_config('lock_timeout', '1s', true);\n"
    "  FOR item IN SELECT k.oid, conrelid::regclass AS owner, conname FROM pg_constraint k\n"
    "    WHERE contype = 'f' AND conrelid = ANY (tables) AND convalidated\n"
    "      AND confrelid IN (SELECT oid FROM pg_class WHERE relkind = 'r' AND NOT relrowsecurity)\n"
    "      AND has_table_privilege(confrelid, 'REFERENCES') AND has_table_privilege(confrelid, 'SELECT')\n"
    "      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = k.oid AND tgenabled <> 'O')\n"
    "    ORDER BY k.oid\n"
    "  LOOP\n"
    "    keys := concat(keys, format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s;', item.owner, item.conname,\n"
    "        pg_get_constraintdef(item.oid)),\n"
    "      format('COMMENT ON CONSTRAINT %I ON %s IS %L;', item.conname, item.owner,\n"
    "        obj_description(item.oid, 'pg_constraint')));\n"
    "    EXECUTE format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', item.owner, item.conname);\n"
    "  END LOOP;\n"
    "  FOR item IN SELECT indexrelid::regclass AS index, indrelid::regclass AS owner, relname, "
    "indisclustered,\n"
    "      indisreplident, k.oid AS key, conname, contype, condeferrable, condeferred\n"
    "    FROM pg_index JOIN pg_class c ON c.oid = indexrelid\n"
    "    LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u')\n"
    "    WHERE indrelid = ANY (tables) AND indisvalid AND NOT indisexclusion AND reltablespace = 0\n"
    "      AND has_schema_privilege(relnamespace, 'CREATE')\n"
    "      AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attstattarget >= 0)\n"
    "      AND NOT EXISTS (SELECT FROM pg_depend WHERE refobjid IN (c.oid, k.oid) AND deptype = 'n'\n"
    "        AND refclassid IN ('pg_class'::regclass, 'pg_constraint'::regclass))\n"
    "      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid\n"
    "        AND deptype = 'x')\n"
    "    ORDER BY c.oid\n"
    "  LOOP\n"
    "    indexes := concat(indexes, pg_get_indexdef(item.index), ';',\n"
    "      CASE WHEN item.key IS NOT NULL THEN format(\n"
    "        'ALTER TABLE ONLY %1$s ADD CONSTRAINT %2$I %3$s USING INDEX %2$I %4$s %5$s;'\n"
    "        'COMMENT ON CONSTRAINT %2$I ON %1$s IS %6$L;', item.owner, item.conname,\n"
    "        CASE item.contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END,\n"
    "        CASE WHEN item.condeferrable THEN 'DEFERRABLE' END,\n"
    "        CASE WHEN item.condeferred THEN 'INITIALLY DEFERRED' END,\n"
    "        obj_description(item.key, 'pg_constraint')) END,\n"
    "      format('COMMENT ON INDEX %s IS %L;', item.index, obj_description(item.index, 'pg_class')),\n"
    "      CASE WHEN item.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I;', item.owner, "
    "item.relname) END,\n"
    "      CASE WHEN item.indisreplident\n"
    "        THEN format('ALTER TABLE ONLY %s REPLICA IDENTITY USING INDEX %I;', item.owner, item.relname) "
    "END);\n"
    "    EXECUTE CASE WHEN item.key IS NULL THEN format('DROP INDEX %s', item.index)\n"
    "      ELSE format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', item.owner, item.conname) END;\n"
    "  END LOOP;\n"
    "  PERFORM set_config('dbassay.keys', keys, true), set_config('dbassay.indexes', indexes, true),\n"
    "    set_config('lock_timeout', patience, true);\n"
    "EXCEPTION WHEN insufficient_privilege OR lock_not_available OR object_in_use OR out_of_memory\n"
    "  OR dependent_objects_still_exist OR deadlock_detected THEN NULL;\n";

/* Switching a partitioned table's trigger switches its partitions' too, so parents come first both ways, and
 * each trigger is switched only if it still needs to be. */
static const char disable_triggers[] =
    "  FOR item IN\n"
    "    WITH family AS (SELECT unnest(tables)::oid AS oid, 0 AS level\n"
    "      UNION SELECT relid, level FROM unnest(tables) t, pg_partition_tree(t))\n"
    "    SELECT level, tgrelid::regclass AS owner, 'TRIGGER' AS kind, tgname AS name, tgenabled AS state,\n"
    "        format('SELECT tgenabled FROM pg_catalog.pg_trigger WHERE oid = %s', t.oid) AS probe\n"
    "      FROM family f JOIN pg_trigger t ON tgrelid = f.oid\n"
    "      WHERE NOT EXISTS (SELECT FROM pg_constraint k WHERE k.oid = tgconstraint AND contype <> 't')\n"
    "    UNION ALL SELECT level, ev_class, 'RULE', rulename, ev_enabled,\n"
    "        format('SELECT ev_enabled FROM pg_catalog.pg_rewrite WHERE oid = %s', w.oid)\n"
    "      FROM family f JOIN pg_rewrite w ON ev_class = f.oid\n"
    "    ORDER BY 1\n"
    "  LOOP\n"
    "    off := concat(off, format('IF (%s) IN (''O'', ''A'') THEN ALTER TABLE %s DISABLE %s %I; END IF;',\n"
    "      item.probe, item.owner, item.kind, item.name));\n"
    "    back := concat(back, format('IF (%s) <> %L THEN ALTER TABLE %s %s %s %I; END IF;', item.probe,\n"
    "      item.state, item.owner, CASE item.state WHEN 'O' THEN 'ENABLE' WHEN 'A' THEN 'ENABLE ALWAYS'\n"
    "      WHEN 'R' THEN 'ENABLE REPLICA' ELSE 'DISABLE' END, item.kind, item.name));\n"
    "  END LOOP;\n"
    "  EXECUTE format('DO %L', concat('BEGIN ', off, ' END'));\n"
    "  PERFORM set_config('dbassay.triggers', format('DO %L', concat('BEGIN ', back, ' END')), true);\n"
    "EXCEPTION WHEN insufficient_privilege THEN\n"
    "  RAISE insufficient_privilege USING MESSAGE = 'triggers cannot be switched off: ' || SQLERRM\n"
    "    || '; connect as the owner, or leave out --no-triggers';\n";

/* SET CONSTRAINTS goes by name, and refuses to defer a name that anything not deferrable shares. */
static const char sort_constraints[] =
    "DECLARE keys text; triggers text; any_trigger boolean;\n"
    "BEGIN\n"
    "  SELECT string_agg(name, ', ') FILTER (WHERE NOT trigger), string_agg(name, ', ') FILTER (WHERE "
    "trigger AND late),\n"
    "      bool_or(trigger) INTO keys, triggers, any_trigger\n"
    "    FROM (SELECT format('%s.%I', connamespace::regnamespace, conname) AS name,\n"
    "        bool_or(contype = 't') AS trigger, bool_or(condeferred) AS late\n"
    "      FROM pg_constraint JOIN pg_namespace n ON n.oid = connamespace\n"
    "      WHERE " PG_IS_USER_SCHEMA " AND has_schema_privilege(n.oid, 'USAGE')\n"
    "      GROUP BY connamespace, conname HAVING bool_and(condeferrable)) deferrable_names;\n"
    "  SET CONSTRAINTS ALL IMMEDIATE;\n"
    "  EXECUTE coalesce('SET CONSTRAINTS ' || triggers || ' DEFERRED', '');\n"
    "  PERFORM set_config('dbassay.deferrable', CASE WHEN any_trigger THEN coalesce(keys, '') ELSE 'ALL' "
    "END, true);\n"
    "END";

static void append_block(GString *out, const char *body)
{
    g_autoptr(GString) quote = g_string_new("$dbassay$");
    while (strstr(body, quote->str))
        g_string_insert_c(quote, 1, '_');
    g_string_append_printf(out, "DO %s%s %s;\n", quote->str, body, quote->str);
}

/* Runs the statements that a setting holds, once. */
static void append_restore(GString *out, const char *setting)
{
    g_autofree char *body = g_strdup_printf("BEGIN EXECUTE coalesce(current_setting('%s', true), '');"
                                            " PERFORM set_config('%s', '', true); END",
                                            setting, setting);
    append_block(out, body);
}

bool pg_loads_in_bulk(const DbLoadSpec *spec, const DbTable *table)
{
    return !spec->cautious && !spec->rehearsal && spec->rows[table->index] >= BULK_ROWS;
}

static bool silences(const DbLoadSpec *spec, const DbTable *table)
{
    return spec->no_triggers && spec->rows[table->index] && table->triggers->len;
}

typedef bool (*TableFilter)(const DbLoadSpec *spec, const DbTable *table);

static bool any_table(const DbLoadSpec *spec, TableFilter wanted)
{
    for (guint i = 0; i < spec->schema->tables->len; i++)
        if (wanted(spec, spec->schema->tables->pdata[i]))
            return true;
    return false;
}

/* A block in which `tables` and `counts` are the wanted tables and their rows, if there are any. */
static void append_block_over(GString *out, const DbLoadSpec *spec, TableFilter wanted, const char *variables,
                              const char *statements)
{
    g_autoptr(GString) names = g_string_new(NULL), counts = g_string_new(NULL);
    for (guint i = 0; i < spec->schema->tables->len; i++) {
        const DbTable *table = spec->schema->tables->pdata[i];
        if (!wanted(spec, table))
            continue;
        g_autofree char *name = pg_literal(table->sql_name);
        g_string_append_printf(names, ", %s", name);
        g_string_append_printf(counts, ", %" G_GUINT64_FORMAT, spec->rows[i]);
    }
    if (!names->len)
        return;
    g_autofree char *body =
        g_strdup_printf("DECLARE\n  tables regclass[] := ARRAY[%s];\n"
                        "  counts numeric[] := ARRAY[%s];\n  item record; %s\nBEGIN\n%sEND",
                        names->str + 2, counts->str + 2, variables, statements);
    append_block(out, body);
}

void pg_append_prologue(GString *out, const DbLoadSpec *spec)
{
    /* A table with pending checks cannot be altered. */
    g_string_append(out, "SET CONSTRAINTS ALL IMMEDIATE;\n");
    append_block_over(out, spec, silences, "off text; back text;", disable_triggers);
    if (any_table(spec, pg_loads_in_bulk))
        g_string_append(out,
                        "SET LOCAL maintenance_work_mem = '256MB';\nSET LOCAL default_tablespace = '';\n");
    append_block_over(
        out, spec, pg_loads_in_bulk,
        "keys text := ''; indexes text := ''; patience text := current_setting('lock_timeout');", set_aside);
    append_block(out, sort_constraints);
}

void pg_append_index_restore(GString *out)
{
    append_restore(out, "dbassay.indexes");
}

void pg_append_epilogue(GString *out, const DbLoadSpec *spec)
{
    g_string_append(out, "SET CONSTRAINTS ALL IMMEDIATE;\n");
    if (any_table(spec, pg_loads_in_bulk)) {
        pg_append_index_restore(out);
        append_restore(out, "dbassay.keys");
    }
    if (any_table(spec, silences))
        append_restore(out, "dbassay.triggers");
}

void pg_append_deferral(GString *out, bool deferred)
{
    g_autofree char *body =
        g_strdup_printf("BEGIN EXECUTE coalesce('SET CONSTRAINTS ' || "
                        "nullif(current_setting('dbassay.deferrable'), '') || ' %s', ''); END",
                        deferred ? "DEFERRED" : "IMMEDIATE");
    append_block(out, body);
}

void pg_append_sequence_moves(GString *out, const DbTable *table)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        if (!column->sequence || column->engine_fills)
            continue;
        g_autofree char *name = pg_name(column->name), *sequence = pg_literal(column->sequence);
        g_autofree char *body = g_strdup_printf(
            "BEGIN PERFORM setval(seqrelid, greatest(seqmin, least(seqmax, reached))::bigint)\n"
            "  FROM pg_catalog.pg_sequence, %s, (SELECT max(t.%s), min(t.%s) FROM %s t) used(high, low),\n"
            "    LATERAL (SELECT CASE WHEN seqincrement > 0 THEN high ELSE low END) far(reached)\n"
            "  WHERE seqrelid = %s::regclass AND ((reached::numeric - last_value) * seqincrement > 0\n"
            "    OR reached = last_value AND NOT is_called); END",
            column->sequence, name, name, table->sql_rows, sequence);
        append_block(out, body);
    }
}
