/* Spatial values: extended WKT for PostGIS, and for MySQL and MariaDB their own form, an SRID followed by
 * WKB. Each is a small figure in a cell of a grid that is valid as latitude and longitude in either order. */
#include "sql/format.h"
#include "values/parts.h"

enum { GRID = 800000, SCALE = 5, CELL = 10, ROOM = 1024, WKB_POINT = 1, WKB_POLYGON = 3 };

typedef struct {
    const char *name;
    const char *opening, *closing;
    uint32_t code;   /* in WKB */
    uint32_t member; /* the code of the one figure that it holds, or its own */
    int corners;
} Shape;

static const Shape shapes[] = {
    {"point", "(", ")", 1, 1, 1},
    {"linestring", "(", ")", 2, 2, 3},
    {"polygon", "((", "))", 3, 3, 4},
    {"multipoint", "((", "))", 4, 1, 1},
    {"multilinestring", "((", "))", 5, 2, 3},
    {"multipolygon", "(((", ")))", 6, 3, 4},
    {"geometrycollection", "(POINT(", "))", 7, 1, 1},
    {"geomcollection", "(POINT(", "))", 7, 1, 1},
};

static const int corner_offsets[4][2] = {{0, 0}, {CELL / 2, 0}, {0, CELL / 2}, {0, 0}};

typedef struct {
    Drawer drawer;
    const Shape *shape;
    const char *opening; /* NULL for WKB */
    const char *more_axes;
    uint32_t srid;
    uint64_t seed;
} Geometry;

static char *put_count(char *out, uint32_t count)
{
    count = GUINT32_TO_LE(count);
    return mempcpy(out, &count, sizeof count);
}

static char *put_header(char *out, uint32_t code)
{
    *out = 1; /* little-endian */
    return put_count(out + 1, code);
}

static char *write_binary(char *out, const Geometry *geometry, const int64_t origin[2])
{
    const Shape *shape = geometry->shape;
    out = put_header(put_count(out, geometry->srid), shape->code);
    if (shape->member != shape->code)
        out = put_header(put_count(out, 1), shape->member);
    if (shape->member == WKB_POLYGON)
        out = put_count(out, 1);
    if (shape->member != WKB_POINT)
        out = put_count(out, (uint32_t)shape->corners);
    for (int i = 0; i < 2 * shape->corners; i++) {
        int64_t count = origin[i % 2] + corner_offsets[i / 2][i % 2];
        double real = (double)count / (double)sql_powers_of_ten[SCALE];
        uint64_t bits;
        memcpy(&bits, &real, sizeof bits);
        out = put_count(put_count(out, (uint32_t)bits), (uint32_t)(bits >> 32));
    }
    return out;
}

static char *write_text(char *out, const Geometry *geometry, const int64_t origin[2])
{
    out = stpcpy(out, geometry->opening);
    for (int i = 0; i < geometry->shape->corners; i++) {
        SqlValue x = sql_decimal(origin[0] + corner_offsets[i][0], SCALE);
        SqlValue y = sql_decimal(origin[1] + corner_offsets[i][1], SCALE);
        out = sql_write_scalar(stpcpy(out, i ? "," : ""), &x);
        out = stpcpy(sql_write_scalar(stpcpy(out, " "), &y), geometry->more_axes);
    }
    return stpcpy(out, geometry->shape->closing);
}

static void put_cell(const Geometry *geometry, uint64_t cell, Arena *scratch, SqlValue *out)
{
    int64_t origin[2] = {(int64_t)(cell / GRID * CELL), (int64_t)(cell % GRID * CELL)};
    char *start = arena_reserve(scratch, ROOM);
    char *end =
        geometry->opening ? write_text(start, geometry, origin) : write_binary(start, geometry, origin);
    arena_commit(scratch, end);
    *out = sql_bytes(geometry->opening ? SQL_TEXT : SQL_BLOB, start, (size_t)(end - start));
}

static void draw_geometry(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    put_cell((const Geometry *)drawer, random_below(draw->bits, drawer->capacity), draw->scratch, out);
}

static void nth_geometry(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Geometry *geometry = (const Geometry *)drawer;
    put_cell(geometry, random_permute(geometry->seed, index, drawer->capacity), draw->scratch, out);
}

static const Shape *find_shape(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(shapes); i++)
        if (g_ascii_strncasecmp(name, shapes[i].name, strlen(shapes[i].name)) == 0)
            return &shapes[i];
    return NULL;
}

/* PostGIS puts Z, M or both after the shape's name. */
static void choose_text_form(const Job *job, Geometry *geometry)
{
    const SqlType *type = job->spec.domain->type;
    g_autofree char *shape = g_ascii_strup(type->shape ? type->shape : "", -1);
    bool has_m = g_str_has_suffix(shape, "M"), has_z = g_str_has_suffix(shape, has_m ? "ZM" : "Z");
    g_autofree char *name = g_ascii_strup(geometry->shape->name, -1);
    const char *srid = type->srid > 0 ? arena_printf(job->arena, "SRID=%d;", type->srid) : "";
    geometry->opening = arena_printf(job->arena, "%s%s%s%s", srid, name, has_m && !has_z ? "M" : "",
                                     geometry->shape->opening);
    geometry->more_axes = has_m && has_z ? " 0 0" : has_m || has_z ? " 0" : "";
}

Drawer *geometry_drawer(const Job *job)
{
    const SqlType *type = job->spec.domain->type;
    bool binary = job->spec.dialect != SQL_POSTGRES;
    const Shape *named = binary ? find_shape(type->name) : NULL, *shape = find_shape(type->shape);
    if (!named && !g_str_equal(type->name, "geometry") && !g_str_equal(type->name, "geography"))
        return NULL;
    Geometry geometry = {.drawer = {.draw = draw_geometry,
                                    .nth = job->spec.distinct ? nth_geometry : NULL,
                                    .capacity = (uint64_t)GRID * GRID,
                                    .exact = true},
                         .shape = shape   ? shape
                                  : named ? named
                                          : shapes,
                         .srid = (uint32_t)MAX(type->srid, 0),
                         .seed = job->spec.seed};
    if (!binary)
        choose_text_form(job, &geometry);
    return arena_copy(job->arena, &geometry, sizeof geometry);
}
