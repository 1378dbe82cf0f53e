/* The code that each of the program's processes has mapped. Files are opened at their first use. */
#pragma once

#include "image.h"

#include <sys/types.h>

/* A mapping, as perf and /proc tell of it. */
struct tl_mapped_code {
    uint64_t start, end, file_offset, inode;
    const char *path; /* no path where it does not start with a slash */
};

struct tl_code_region {
    struct tl_mapped_code mapped; /* its path is interned */
    struct tl_image *image;       /* NULL for generated code, and for a file that cannot be read */
    uint64_t bias;
    bool opened;  /* `image` and `bias` are settled */
    bool written; /* the recording has its `module` event */
};

struct tl_space {
    pid_t pid;
    struct tl_spaces *all;
    GArray *regions;    /* struct tl_code_region, in order and apart */
    GHashTable *stacks; /* those that are interned, for as long as no code is replaced */
    int64_t read_ns;    /* when /proc was last asked for its mappings, if perf does not tell */
    bool written;       /* the recording has its `process` event */
    bool ended;         /* as of the last sweep */
};

/* Adds a descriptor of each file to `binary_fds`, by which it can be read wherever it goes. */
struct tl_spaces *tl_spaces_create(GArray *binary_fds);
void tl_spaces_destroy(struct tl_spaces *spaces);

/* An empty one for a process that has none. */
struct tl_space *tl_spaces_require(struct tl_spaces *spaces, pid_t pid);
/* The child starts with its parent's code. */
void tl_spaces_fork(struct tl_spaces *spaces, pid_t pid, pid_t parent_pid);
void tl_spaces_forget(struct tl_spaces *spaces, pid_t pid);
/* Each stack is then defined anew at its next use. */
void tl_spaces_forget_stacks(struct tl_spaces *spaces);
/* Forgets the processes that had ended at the last sweep, whose records must have been handled. */
void tl_spaces_sweep(struct tl_spaces *spaces);

void tl_space_map(struct tl_space *space, struct tl_mapped_code mapped);
/* For a process that was running before the recording began. */
void tl_space_read_maps(struct tl_space *space, pid_t tid);

/* NULL outside all code. A region is valid until the next mapping. */
struct tl_code_region *tl_space_find_code(struct tl_space *space, uint64_t address);
/* The code of the file whose variables include that address, or NULL. */
struct tl_code_region *tl_space_find_data(struct tl_space *space, uint64_t address);
