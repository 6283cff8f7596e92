#include "store/whole.h"

#include <stdio.h>
#include <unistd.h>

static char *aside_path(const char *path)
{
    return g_strconcat(path, ".whole", NULL);
}

bool store_is_partial(Store *store)
{
    return store_has_table(store, "partial");
}

void store_mark_partial(Store *store)
{
    store_execute(store, "CREATE TABLE IF NOT EXISTS partial (unused)");
}

bool store_commit_run(Store *store, const char *path, GError **error)
{
    if (!store_check(store, error))
        return false;
    bool is_partial = store_is_partial(store);
    Store *last = is_partial ? store_open(path, false, NULL) : NULL;
    bool was_whole = last && !store_is_partial(last);
    store_close(last);
    g_autofree char *aside = aside_path(path);
    /* By a link where there are links, so that the last run stays in place until the new one is whole. */
    if (was_whole) {
        remove(aside);
        if (link(path, aside) != 0)
            rename(path, aside);
    }
    bool done = store_commit(store, error);
    if (done && !is_partial)
        remove(aside);
    return done;
}

Store *store_open_whole(const char *path, bool *is_earlier, GError **error)
{
    g_autoptr(Store) last = store_open(path, false, error);
    g_autofree char *aside = aside_path(path);
    Store *earlier = last && store_is_partial(last) ? store_open(aside, false, NULL) : NULL;
    *is_earlier = earlier;
    return earlier ? earlier : g_steal_pointer(&last);
}
