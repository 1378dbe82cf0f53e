/* The files under page/, which the build embeds with embed.cmake. */
#pragma once

struct tl_asset {
    const char *name; /* its path below page/ */
    const char *text;
};

/* Ends with one that has no name. */
extern const struct tl_asset tl_assets[];
