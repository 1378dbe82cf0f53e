#include "rows.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bisect.h"

/* A mapping is slower to fill than the heap, so it is not used until the heap holds this much. */
#define HEAP_ALLOWANCE (32 << 20)
#define LEAST_MAPPED_BYTES (32 << 10)
/* Half of what the kernel allows a process by default. */
#define MOST_MAPPINGS 32000
/* The largest page of any architecture. */
#define EXTENT_ALIGNMENT (64 << 10)
/* An extent is followed by a hole in the file, into which it grows with no copy. */
#define SPAN_FACTOR 1024
#define MOST_SPARE_SPAN ((size_t)1 << 30)
#define MOVES_PER_ROW 8

static struct {
    GMutex lock;
    char *folder;
    int fd;
    int64_t end;
    size_t heap_bytes, mappings;
} scratch = {.fd = -1};

void tl_rows_spill_to(const char *folder)
{
    g_free(scratch.folder);
    scratch.folder = g_strdup(folder);
}

static size_t room_bytes(const struct tl_rows *rows)
{
    return (size_t)rows->room * rows->row_size;
}

static bool open_scratch_file(void)
{
    g_autofree char *path = g_build_filename(scratch.folder, "scratch-XXXXXX", NULL);

    scratch.fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return scratch.fd >= 0 && unlink(path) == 0;
}

/* The blocks are reserved first, since a store into a hole of a full disk is a SIGBUS. */
static bool reserve_blocks(int64_t offset, size_t bytes)
{
    if ((scratch.fd >= 0 || open_scratch_file()) &&
        fallocate(scratch.fd, 0, offset, (off_t)bytes) == 0)
        return true;
    tl_rows_spill_to(NULL);
    return false;
}

static bool map_extent(struct tl_rows *rows)
{
    size_t bytes = room_bytes(rows), span = MIN(bytes * SPAN_FACTOR, bytes + MOST_SPARE_SPAN);

    if (!scratch.folder || bytes < LEAST_MAPPED_BYTES || scratch.mappings == MOST_MAPPINGS ||
        scratch.heap_bytes + bytes < HEAP_ALLOWANCE || !reserve_blocks(scratch.end, bytes))
        return false;
    rows->data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, scratch.fd, scratch.end);
    if (rows->data == MAP_FAILED)
        return false;
    rows->home = TL_ROWS_IN_SCRATCH_FILE;
    rows->offset = scratch.end;
    rows->limit = scratch.end += (int64_t)(span + -span % EXTENT_ALIGNMENT);
    scratch.mappings++;
    return true;
}

static bool widen_extent(struct tl_rows *rows, size_t old_bytes)
{
    size_t bytes = room_bytes(rows);

    if (rows->home != TL_ROWS_IN_SCRATCH_FILE || !scratch.folder ||
        (int64_t)bytes > rows->limit - rows->offset || !reserve_blocks(rows->offset, bytes))
        return false;
    rows->data = mremap(rows->data, old_bytes, bytes, MREMAP_MAYMOVE);
    return rows->data != MAP_FAILED;
}

static void release(const struct tl_rows *rows)
{
    if (rows->home == TL_ROWS_ON_HEAP) {
        scratch.heap_bytes -= room_bytes(rows);
        g_free(rows->data);
    } else if (rows->home == TL_ROWS_IN_SCRATCH_FILE) {
        scratch.mappings--;
        munmap(rows->data, room_bytes(rows));
        /* This also spares the kernel writing those pages out. */
        fallocate(scratch.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, rows->offset,
                  rows->limit - rows->offset);
    } else {
        g_mapped_file_unref(rows->lender);
    }
}

static void grow(struct tl_rows *rows, uint32_t len)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scratch.lock);
    struct tl_rows old = *rows;

    /* The kernel clears pages ahead of those in use, so a mapping is given little spare room. */
    uint64_t room = old.room + (uint64_t)old.room / (old.home == TL_ROWS_ON_HEAP ? 1 : 8);

    rows->room = (uint32_t)CLAMP(room, len, UINT32_MAX);
    if (widen_extent(rows, room_bytes(&old)))
        return;
    if (!map_extent(rows)) {
        rows->home = TL_ROWS_ON_HEAP;
        scratch.heap_bytes += room_bytes(rows);
        rows->data = g_realloc(old.home == TL_ROWS_ON_HEAP ? g_steal_pointer(&old.data) : NULL,
                               room_bytes(rows));
    }
    if (old.data)
        memcpy(rows->data, old.data, (size_t)old.len * old.row_size);
    release(&old);
}

struct tl_rows *tl_rows_create(size_t row_size)
{
    return g_memdup2(&(struct tl_rows){.row_size = (uint16_t)row_size}, sizeof(struct tl_rows));
}

void tl_rows_destroy(struct tl_rows *rows)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&scratch.lock);

    if (rows)
        release(rows);
    g_free(rows);
}

void tl_rows_resize(struct tl_rows *rows, uint32_t len)
{
    if (len > rows->room)
        grow(rows, len);
    rows->len = len;
}

void tl_rows_append(struct tl_rows *rows, const void *first, uint32_t count)
{
    size_t used = (size_t)rows->len * rows->row_size;

    tl_rows_resize(rows, rows->len + count);
    if (count)
        memcpy(rows->data + used, first, (size_t)count * rows->row_size);
}

void tl_rows_remove(struct tl_rows *rows, uint32_t first, uint32_t count)
{
    size_t size = rows->row_size;

    rows->len -= count;
    if (count)
        memmove(rows->data + first * size, rows->data + (first + count) * size,
                (rows->len - first) * size);
}

/* The libraries' sorts would take as much heap as the rows fill. `spare` has room for half. */
static void merge_sort(char *rows, size_t count, size_t size, GCompareFunc compare, char *spare)
{
    if (count < 2)
        return;

    size_t half = count / 2;
    char *right = rows + half * size, *end = rows + count * size;
    char *left = spare, *left_end = spare + half * size;

    merge_sort(rows, half, size, compare, spare);
    merge_sort(right, count - half, size, compare, spare);
    if (compare(right - size, right) <= 0)
        return;
    memcpy(spare, rows, half * size);
    for (; left < left_end; rows += size) {
        char **next = right < end && compare(left, right) > 0 ? &right : &left;

        memcpy(rows, *next, size);
        *next += size;
    }
}

/* Events are written a little late, so what is filed from them is only a little out of order. */
void tl_rows_sort(struct tl_rows *rows, GCompareFunc compare)
{
    size_t size = rows->row_size;
    g_autofree char *lifted = g_malloc(size);
    uint64_t moves = 0;

    for (uint32_t i = 1; i < rows->len; i++) {
        char *row = rows->data + i * size;
        uint32_t place;

        if (compare(row - size, row) <= 0)
            continue;
        TL_BISECT(place, i, compare(rows->data + place * size, row) > 0);
        moves += i - place;
        if (moves > (uint64_t)MOVES_PER_ROW * rows->len) {
            g_autoptr(tl_rows) spare = tl_rows_create(size);

            tl_rows_resize(spare, rows->len / 2);
            merge_sort(rows->data, rows->len, size, compare, spare->data);
            return;
        }
        memcpy(lifted, row, size);
        memmove(rows->data + (place + 1) * size, rows->data + place * size, (i - place) * size);
        memcpy(rows->data + place * size, lifted, size);
    }
}
