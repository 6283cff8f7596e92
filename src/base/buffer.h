/* Writing straight into a GString, for loops in which g_string_append costs too much. */
#pragma once

#include <glib.h>

/* Room for `size` more bytes. Write into it, then call buffer_commit with the end. */
static inline char *buffer_reserve(GString *buffer, size_t size)
{
    size_t length = buffer->len;
    if (G_UNLIKELY(length + size >= buffer->allocated_len)) {
        g_string_set_size(buffer, length + size);
        buffer->len = length;
    }
    return buffer->str + length;
}

static inline void buffer_commit(GString *buffer, char *end)
{
    *end = '\0';
    buffer->len = (size_t)(end - buffer->str);
}
