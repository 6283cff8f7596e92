#include "db/postgres/roles.h"

/* What has these names on the private server is that server's own. */
#define IS_COPIED(ROLE) ROLE ".rolname !~ '^(pg_|postgres$|dbassay_scratch_)'"

/* A superuser gets the rights of the one who owns everything. */
static const char roles_query[] =
    "SELECT format('CREATE ROLE %I %s %s', rolname, CASE WHEN NOT rolinherit THEN 'NOINHERIT' END,"
    "  CASE WHEN rolsuper THEN 'BYPASSRLS IN ROLE ' || $1 WHEN rolbypassrls THEN 'BYPASSRLS' END), 1"
    " FROM pg_roles r WHERE " IS_COPIED(
        "r") " UNION SELECT format('GRANT %I TO %I', r.rolname, m.rolname), 2"
             " FROM pg_auth_members JOIN pg_roles r ON r.oid = roleid JOIN pg_roles m ON m.oid = member"
             " WHERE " IS_COPIED("r") " AND " IS_COPIED("m") " ORDER BY 2";

/* An owner's rights are among those that an object has by default. */
static const char privileges_query[] =
    "WITH objects(space, name, part, acl) AS ("
    "  SELECT oid, format('SCHEMA %I', nspname), '', coalesce(nspacl, acldefault('n', nspowner))"
    "   FROM pg_namespace"
    "  UNION ALL SELECT relnamespace, oid::regclass::text, '', coalesce(relacl,"
    "    acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::\"char\", relowner))"
    "   FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'S')"
    "  UNION ALL SELECT relnamespace, c.oid::regclass::text, format('(%I)', attname), attacl"
    "   FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE attacl IS NOT NULL AND NOT attisdropped"
    "  UNION ALL SELECT pronamespace, 'ROUTINE ' || oid::regprocedure, '', proacl FROM pg_proc"
    "   WHERE proacl IS NOT NULL),"
    " ours AS (SELECT objects.* FROM objects JOIN pg_namespace n ON n.oid = space WHERE " PG_IS_USER_SCHEMA
    ")"
    " SELECT format('REVOKE ALL ON %s FROM PUBLIC', name), 1 FROM ours WHERE name ~ '^(ROUTINE|SCHEMA) '"
    " UNION ALL SELECT format('GRANT %s ON %s TO %s', string_agg(privilege_type || part, ', '), name,"
    "  coalesce(quote_ident(rolname), 'PUBLIC')), 2"
    " FROM ours, aclexplode(nullif(acl, '{}')) LEFT JOIN pg_roles r ON r.oid = grantee"
    " WHERE grantee = 0 OR NOT rolsuper AND " IS_COPIED("r") " GROUP BY name, rolname ORDER BY 2";

/* Runs the first column of `statements`. One may name what the copy leaves out, or an extension's object. */
static bool run_each(PGconn *link, const PGresult *statements, GError **error)
{
    for (int row = 0; row < PQntuples(statements); row++) {
        g_autoptr(PGresult) result = PQexec(link, PQgetvalue(statements, row, 0));
        if (!pg_failed_with(result, "0L 3F 42") && !pg_check(link, result, error))
            return false;
    }
    return true;
}

bool pg_copy_roles(PGconn *from, const PgScratch *to, GError **error)
{
    g_autoptr(PGresult) statements =
        PQexecParams(from, roles_query, 1, NULL, (const char *[]){to->name}, NULL, NULL, 0);
    return pg_check(from, statements, error) && run_each(to->claim, statements, error);
}

bool pg_copy_privileges(PGconn *from, PGconn *to, GError **error)
{
    /* With no search path, names come with their schemas. */
    g_autoptr(PGresult) statements =
        pg_run(from, "SET search_path = ''", error) ? pg_fetch(from, privileges_query, error) : NULL;
    return statements && run_each(to, statements, error);
}

bool pg_grant_roles(PGconn *admin, const char *worker, GError **error)
{
    g_autoptr(PGresult) names = pg_fetch(
        admin, "SELECT string_agg(quote_ident(rolname), ', ') AS names FROM pg_roles r WHERE " IS_COPIED("r"),
        error);
    return names && (!pg_text(names, 0, "names") ||
                     pg_runf(admin, error, "GRANT %s TO %s", pg_text(names, 0, "names"), worker));
}

/* The triggers of foreign keys take a superuser. The session's user is one from the start of such a statement
 * to its end, within its transaction, so that no other statement or session sees it. As parts of plpgsql, the
 * objects stay out of dumps. */
#define GAP "(\\s|;|/\\*[^*]*[^*/]\\*/)*"
static const char trigger_switches[] =
    "CREATE FUNCTION pg_catalog.dbassay_switch_triggers() RETURNS event_trigger LANGUAGE plpgsql"
    " SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$ BEGIN"
    "  IF session_user <> current_user AND pg_trigger_depth() = 0 AND current_query() ~* '^(" GAP
    "alter\\s+table\\s+(if\\s+exists\\s+)?(only\\s+)?([\\w.]|\"[^\"]*\")+\\s+"
    "(dis|en)able\\s+trigger\\s+all\\M)+" GAP "$'"
    "  THEN EXECUTE format('ALTER ROLE %I %s', session_user,"
    "   CASE tg_event WHEN 'ddl_command_start' THEN 'SUPERUSER' ELSE 'NOSUPERUSER' END); END IF; END $$;"
    "CREATE EVENT TRIGGER dbassay_start ON ddl_command_start WHEN TAG IN ('ALTER TABLE')"
    " EXECUTE FUNCTION dbassay_switch_triggers();"
    "CREATE EVENT TRIGGER dbassay_end ON ddl_command_end WHEN TAG IN ('ALTER TABLE')"
    " EXECUTE FUNCTION dbassay_switch_triggers();"
    "ALTER EXTENSION plpgsql ADD FUNCTION dbassay_switch_triggers;"
    "ALTER EXTENSION plpgsql ADD EVENT TRIGGER dbassay_start;"
    "ALTER EXTENSION plpgsql ADD EVENT TRIGGER dbassay_end";

bool pg_allow_trigger_switches(const PgAddress *admin, const char *database, GError **error)
{
    g_autoptr(PgAddress) inside = pg_address_with(admin, "dbname", database);
    g_autoptr(PGconn) link = pg_connect(inside, error);
    return link && pg_run(link, trigger_switches, error);
}
