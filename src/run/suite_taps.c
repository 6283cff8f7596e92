#include "run/suite.h"

struct SuiteTaps {
    TapSpec spec;
    DbUrl *original;
    Tap **taps;
    int count;
};

SuiteTaps *suite_taps_new(Session *session, const Settings *settings, const TapLogSpec *log, GError **error)
{
    DbUrl *original = settings->db ? db_url_parse(settings->db, error) : NULL;
    if (settings->db && !original)
        return NULL;
    SuiteTaps *taps = g_new(SuiteTaps, 1);
    *taps = (SuiteTaps){{tap_log_new(log), session_dialect(session), original},
                        original,
                        g_new0(Tap *, settings->jobs),
                        settings->jobs};
    return taps;
}

void suite_taps_free(SuiteTaps *taps)
{
    if (!taps)
        return;
    for (int i = 0; i < taps->count; i++)
        tap_free(taps->taps[i]);
    tap_log_free(taps->spec.log);
    g_clear_pointer(&taps->original, db_url_free);
    g_free(taps->taps);
    g_free(taps);
}

TapLog *suite_taps_log(SuiteTaps *taps)
{
    return taps->spec.log;
}

TapLog *suite_taps_replace_log(SuiteTaps *taps, const TapLogSpec *log)
{
    TapLog *old = taps->spec.log;
    taps->spec.log = tap_log_new(log);
    for (int i = 0; i < taps->count; i++)
        if (taps->taps[i])
            tap_set_log(taps->taps[i], taps->spec.log);
    return old;
}

Tap *suite_tap(SuiteTaps *taps, const Worker *worker, GError **error)
{
    Tap **tap = &taps->taps[worker_index(worker)];
    return *tap ? *tap : (*tap = tap_new(&taps->spec, error));
}
