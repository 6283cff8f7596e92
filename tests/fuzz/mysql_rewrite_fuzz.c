#include "db/mysql/rewrite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Arena) arena = {0};
    MyRewrite rewrite = {size % 2 ? SQL_MARIADB : SQL_MYSQL, 90000, arena_list(&arena), arena_list(&arena)};
    g_ptr_array_add(rewrite.databases, (char *)"a");
    MyStatement statement = mydb_statement(&rewrite, (const char *)data, size, &arena);
    mydb_rewrite(&rewrite, &statement, 0, &arena);
    return 0;
}
