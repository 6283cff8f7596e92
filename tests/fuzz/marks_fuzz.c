#include "tap/marks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Marks) marks = {0};
    marks_reset(&marks);
    marks_add(&marks, (const char *)data, size);
    marks_test_at(&marks, 0, (int64_t)size / 2);
    marks_finish(&marks);
    g_assert(!marks_test_at(&marks, 0, marks.position));
    return 0;
}
