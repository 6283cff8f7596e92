/* A message from the stand-in libsqlite3. Its texts are also taken as a database's definitions. */
#include "../runtime/sqlite/wire.h"
#include "tap/sqlite/definitions.h"

static void read_definitions(const char *listing, const char *statement)
{
    g_autoptr(TapLog) log = tap_log_new(&(TapLogSpec){0});
    g_autoptr(Tap) tap = tap_new(&(TapSpec){log, SQL_SQLITE}, NULL);
    Definitions *definitions = definitions_new(listing);
    definitions_schema_for(definitions, statement, tap);
    definitions_free(definitions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    g_assert(write(ends[1], data, MIN(size, WIRE_FIRST_READ)) >= 0);
    close(ends[1]);
    WireMessage message = {0}, copy = {0};
    const char *earlier = "";
    wire_start(&copy);
    for (int kind = wire_receive(ends[0], &message); kind >= 0 && wire_has_more(&message);) {
        WireValue value = wire_take(&message);
        if (value.type >= WIRE_TEXT)
            wire_put(&copy, value);
        if (value.type == WIRE_TEXT) {
            read_definitions(earlier, value.bytes);
            earlier = value.bytes;
        }
    }
    free(message.bytes);
    free(copy.bytes);
    close(ends[0]);
    return 0;
}
