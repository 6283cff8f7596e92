#include <stdbool.h>
#include <stdlib.h>

bool dbassay_tracing;

void dbassay_trace_unit(void);
void dbassay_trace_unit(void)
{
    dbassay_tracing = getenv("DBASSAY_TRACE");
}
