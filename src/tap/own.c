/* A link for the statements that we run ourselves, those of SQL cases. It probes on a connection of its own,
 * which a time limit may ruin. */
#include "db/call.h"
#include "tap/log.h"

typedef struct {
    TapLink link;
    const DbUrl *copy;
    Db *db;
    uint8_t *row;
    size_t width;
    bool has_row;
} OwnLink;

static bool connect_once(OwnLink *own)
{
    return own->db || (own->db = db_open_as_application(own->copy, NULL));
}

static void take_row(DbCursor *cursor, void *data)
{
    OwnLink *own = data;
    for (size_t i = 0; !own->has_row && i < MIN(cursor->count, own->width); i++)
        own->row[i] = cursor->row[i].kind != SQL_NULL && cursor->row[i].integer != 0;
    own->has_row = true;
}

static enum TapProbeResult probe(TapLink *link, const DerivedSql *sql, uint8_t *row, size_t width)
{
    OwnLink *own = (OwnLink *)link;
    *own = (OwnLink){own->link, own->copy, own->db, row, width, false};
    g_autoptr(GError) error = NULL;
    if (!connect_once(own))
        return TAP_PROBE_NOT_NOW;
    if (db_call(own->db, sql->text, TAP_PROBE_SECONDS, take_row, own, &error))
        return own->has_row ? TAP_PROBE_ROW : TAP_PROBE_EMPTY;
    if (error_is(error, ERROR_REJECTED))
        return TAP_PROBE_FAILED;
    g_clear_pointer(&own->db, db_close);
    return TAP_PROBE_SLOW;
}

static DbSchema *read_schema(void *data)
{
    return connect_once(data) ? db_read_schema(((OwnLink *)data)->db, NULL) : NULL;
}

static const DbSchema *schema(TapLink *link, G_GNUC_UNUSED uint64_t generation)
{
    return tap_schema(link->tap, "", read_schema, link);
}

char *tap_own_statement(Tap *tap, const DbUrl *copy, const char *text)
{
    OwnLink own = {{.tap = tap, .probe = probe, .schema = schema}, .copy = copy};
    tap_link_observe(&own.link, text, NULL, 0);
    char *mutant = tap_link_rewrite(&own.link, text);
    g_clear_pointer(&own.db, db_close);
    return mutant;
}
