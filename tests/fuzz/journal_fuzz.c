/* The first byte picks a rollback journal or a write-ahead log, and the rest is its content. */
#include "fuzz.h"

#include "db/sqlite/journals.h"

#include <fcntl.h>
#include <unistd.h>

enum { PAGE = 512, VERSION_OFFSET = 18 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static PageFile file = {.page_size = PAGE};
    static Journals *journals;
    if (size == 0)
        return 0;
    if (!journals) {
        file.path = fuzz_file("db", (char[4 * PAGE]){0}, 4UL * PAGE);
        file.descriptor = open(file.path, O_RDWR | O_CLOEXEC);
        journals = journals_new(&file);
    }
    char version = (char)(1 + *data % 2);
    g_assert(pwrite(file.descriptor, &version, 1, VERSION_OFFSET) == 1);
    journals_arm(journals);
    g_autofree char *log = fuzz_file(version == 2 ? "db-wal" : "db-journal", data + 1, size - 1);
    g_assert(pwrite(file.descriptor, &version, 1, VERSION_OFFSET) == 1);
    unlink(log);
    g_autoptr(GHashTable) pages = page_set_new();
    journals_collect(journals, pages);
    g_assert(!page_set_has(pages, 0));
    return 0;
}
