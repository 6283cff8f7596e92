#include "db/guess.h"
#include "db/migrations.h"
#include "db/sqlite/definition.h"
#include "db/sqlite/types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Arena) arena = {0};
    char *text = arena_strndup(&arena, (const char *)data, size);
    bool softened = false;
    sqlite_read_table(text, size % 4, &arena);
    sqlite_read_index(text, &arena);
    sqlite_read_trigger(text, &arena);
    sqlite_read_view(text, &arena);
    sqlite_read_default(text, &arena);
    sqlite_read_type(text, NULL, &arena);
    sqlite_soften_trigger(text, &softened, &arena);
    db_keep_up_part(text);
    db_guess_dialect(&(DbScript){"input", text}, 1);
    return 0;
}
