/* Laying text out for whoever reads a stream. */
#pragma once

#include <threadlane/render/page.h>

/* A page as wide as $COLUMNS or the terminal, and styled on one unless $NO_COLOR is set. */
struct tl_page tl_cli_page(FILE *out);
