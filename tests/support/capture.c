#include "capture.h"

#include <stdlib.h>

static FILE *stream;
static char *text;
static size_t size;

FILE *capture_begin(void)
{
    g_clear_pointer(&text, free);
    stream = open_memstream(&text, &size);
    return stream;
}

const char *capture_end(void)
{
    fclose(stream);
    return text;
}
