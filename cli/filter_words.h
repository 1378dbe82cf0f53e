/* The options that choose what a command reads, as they would be typed again. */
#pragma once

#include "input.h"

/* Quoted for a shell, each after a space. `timed` includes --from and --to. */
char *tl_filter_words(const struct tl_input *input, bool timed);

/* The loaded recording's path and those options, but for the range. They work in any folder. */
char *tl_source_words(const struct tl_input *input);
