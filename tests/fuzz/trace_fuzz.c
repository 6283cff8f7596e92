#include "explore/aim.h"

/* Bytes are spread over the fields, so that most records name earlier ones and known sites. They are also
 * read as a table of sites. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { FIELDS = 10, MOST = 256 };
    size_t count = MIN(size / FIELDS, MOST);
    g_auto(Arena) arena = {0};
    sites_read(&(Sites){&arena, arena_list(&arena), 0}, 1, arena_strndup(&arena, (const char *)data, size));
    g_autofree TraceFile *file = g_malloc0(sizeof *file + (count + 1) * sizeof(TraceRecord));
    file->used = (uint32_t)count + 1;
    for (size_t i = 1; i <= count; i++, data += FIELDS)
        file->records[i] = (TraceRecord){data[0],
                                         data[1],
                                         0,
                                         data[2],
                                         data[3],
                                         data[4],
                                         data[5],
                                         data[6],
                                         data[7],
                                         data[8],
                                         .value = (int8_t)data[9]};
    Sites sites = {&arena, arena_list(&arena), 0};
    sites_read(&sites, 1, "1\t1\tf\t\t2 3\ta.c\n2\t1\tf\t\t3=1 4=2 5\t\n3\t1\tf\tg\t\t\n");
    Trace *trace = trace_read(file, &(TraceSpec){&sites, true, 0});
    for (guint i = 0; i < trace->branches->len; i++) {
        Route route = route_to(trace, i, 0, &arena);
        route_on_inputs(&route, &arena);
    }
    trace_free(trace);
    return 0;
}
