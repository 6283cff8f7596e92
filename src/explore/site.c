#include "explore/site.h"

#include <string.h>

enum { LINE, COLUMN, FUNCTION, LIBRARY, OUTCOMES, FILE_NAME, FIELDS, MOST_SITES = 1 << 24 };

static void read_edges(Sites *sites, Site *site, const char *text)
{
    g_auto(GStrv) outcomes = g_strsplit(text, " ", 0);
    site->edge_count = g_strv_length(outcomes);
    site->edges = arena_new(sites->arena, Edge, site->edge_count);
    for (size_t i = 0; i < site->edge_count; i++) {
        char *end;
        site->edges[i] = (Edge){site, .line = (unsigned)g_ascii_strtoull(outcomes[i], &end, 10)};
        site->edges[i].value = *end ? g_ascii_strtoll(end + 1, NULL, 10) : 0;
        site->is_switch |= *end != '\0';
    }
    sites->edge_count += site->edge_count;
}

void sites_read(Sites *sites, uint32_t first, const char *table)
{
    g_auto(GStrv) lines = g_strsplit(table, "\n", 0);
    const char *file = "?";
    for (uint32_t i = 0; lines[i] && first + i < MOST_SITES && first + i >= sites->all->len; i++) {
        g_auto(GStrv) fields = g_strsplit(lines[i], "\t", FIELDS);
        if (g_strv_length(fields) != FIELDS)
            return;
        if (*fields[FILE_NAME])
            file = arena_strdup(sites->arena, fields[FILE_NAME]);
        Site *site = arena_new(sites->arena, Site, 1);
        *site = (Site){first + i,
                       file,
                       arena_strdup(sites->arena, fields[FUNCTION]),
                       arena_strdup(sites->arena, fields[LIBRARY]),
                       (unsigned)g_ascii_strtoull(fields[LINE], NULL, 10),
                       .column = (unsigned)g_ascii_strtoull(fields[COLUMN], NULL, 10)};
        read_edges(sites, site, fields[OUTCOMES]);
        g_ptr_array_set_size(sites->all, (int)site->number);
        g_ptr_array_add(sites->all, site);
    }
}

Site *sites_find(const Sites *sites, uint32_t number)
{
    return number < sites->all->len ? sites->all->pdata[number] : NULL;
}
