#include "db/bookkeeping.h"

/* An application might use a generic name too, so such a table must have exactly the tool's columns. */
static const struct {
    const char *name; /* in lower case; may hold a * */
    const char *columns;
} tools[] = {
    {"schema_migrations", NULL}, /* Rails, Ecto, golang-migrate, dbmate */
    {"ar_internal_metadata", NULL},
    {"data_migrations", "version"},
    {"django_migrations", NULL},
    {"south_migrationhistory", NULL},
    {"alembic_version*", NULL},
    {"_yoyo_*", NULL},
    {"yoyo_lock", NULL},
    {"aerich", "id version app content"},
    {"_prisma_migrations", NULL},
    {"flyway_schema_history", NULL},
    {"schema_version", "installed_rank version description type script checksum installed_by installed_on "
                       "execution_time success"},
    {"schema_version", "version"},
    {"schema_info", "version"},  /* Sequel */
    {"databasechangelog", NULL}, /* Liquibase */
    {"databasechangeloglock", NULL},
    {"databasechangeloghistory", NULL},
    {"goose_db_version", NULL},
    {"gorp_migrations", NULL},
    {"atlas_schema_revisions", NULL},
    {"knex_migrations", NULL},
    {"knex_migrations_lock", NULL},
    {"sequelizemeta", NULL},
    {"sequelizedata", NULL},
    {"typeorm_metadata", NULL},
    {"typeorm_migrations", NULL},
    {"migrations", "id timestamp name"},            /* TypeORM */
    {"migrations", "id migration batch"},           /* Laravel */
    {"migrations", "id name batch migration_time"}, /* Knex */
    {"migrations", "id name run_on"},               /* db-migrate */
    {"migrations", "id name hash executed_at"},     /* postgres-migrations */
    {"migrations_lock", "index is_locked"},
    {"migration", "version apply_time"}, /* Yii */
    {"pgmigrations", NULL},
    {"mikro_orm_migrations", NULL},
    {"kysely_migration", NULL},
    {"kysely_migration_lock", NULL},
    {"adonis_schema", NULL},
    {"adonis_schema_versions", NULL},
    {"__drizzle_migrations", NULL},
    {"d1_migrations", NULL},
    {"__efmigrationshistory", NULL},
    {"__efmigrationslock", NULL},
    {"__migrationhistory", NULL},
    {"schemaversions", "schemaversionsid scriptname applied"}, /* DbUp */
    {"versioninfo", "version appliedon description"},          /* FluentMigrator */
    {"_sqlx_migrations", NULL},
    {"__diesel_schema_migrations", NULL},
    {"seaql_migrations", NULL},
    {"refinery_schema_history", NULL},
    {"doctrine_migration_versions", NULL},
    {"phinxlog", NULL},
    {"play_evolutions", NULL},
    {"room_master_table", NULL},
    {"android_metadata", "locale"},
    {"grdb_migrations", NULL},
};

static bool has_exactly(const DbTable *table, const char *columns)
{
    g_auto(GStrv) names = g_strsplit(columns, " ", -1);
    for (size_t i = 0; i < table->column_count; i++) {
        g_autofree char *name = g_ascii_strdown(table->columns[i].name, -1);
        if (!g_strv_contains((const char *const *)names, name))
            return false;
    }
    return g_strv_length(names) == table->column_count;
}

bool db_table_is_bookkeeping(const DbTable *table)
{
    g_autofree char *name = g_ascii_strdown(table->name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
        if (*tools[i].name == *name && g_pattern_match_simple(tools[i].name, name) &&
            (!tools[i].columns || has_exactly(table, tools[i].columns)))
            return true;
    return false;
}
