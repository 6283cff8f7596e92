#include "base/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, REDRAW_MILLISECONDS = 100 };

struct Progress {
    GMutex lock;
    uint64_t total, done;
    int64_t next_draw;
    bool visible, drawn;
};

static int64_t next_draw_time(void)
{
    return g_get_monotonic_time() + REDRAW_MILLISECONDS * G_TIME_SPAN_MILLISECOND;
}

Progress *progress_new(uint64_t total)
{
    Progress *progress = g_new0(Progress, 1);
    g_mutex_init(&progress->lock);
    progress->total = MAX(total, 1);
    progress->next_draw = next_draw_time();
    progress->visible = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return progress;
}

static void draw(const Progress *progress, const char *label)
{
    double share = MIN((double)progress->done / (double)progress->total, 1);
    g_autoptr(GString) line = g_string_new(NULL);
    for (int cell = 0; cell < BAR_WIDTH; cell++)
        g_string_append(line, cell < (int)(share * BAR_WIDTH) ? "█" : "░");
    g_string_append_printf(line, " %3d%%  %s", (int)(share * 100), label ? label : "");
    /* A line that wraps could not be erased. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    long width = MIN(g_utf8_strlen(line->str, -1), window.ws_col ? window.ws_col - 1 : 79);
    fprintf(stderr, "\r%.*s\033[K", (int)(g_utf8_offset_to_pointer(line->str, width) - line->str), line->str);
}

void progress_advance(Progress *progress, const char *label, uint64_t done)
{
    if (!progress || !progress->visible)
        return;
    g_mutex_lock(&progress->lock);
    progress->done += done;
    if (g_get_monotonic_time() >= progress->next_draw) {
        draw(progress, label);
        progress->drawn = true;
        progress->next_draw = next_draw_time();
    }
    g_mutex_unlock(&progress->lock);
}

void progress_free(Progress *progress)
{
    if (!progress)
        return;
    if (progress->drawn)
        fputs("\r\033[K", stderr);
    g_mutex_clear(&progress->lock);
    g_free(progress);
}
