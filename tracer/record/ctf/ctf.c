#include "ctf.h"

#include "metadata.h"
#include "tracer/record/system/failure.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PACKET_BYTES = 128 * 1024,
    STREAMS_WITHOUT_CORE = -TL_STREAM_CLOSING,
};

/* Readers pass over a name that begins with a dot. */
#define CLOSING_FILE ".closing"

struct file {
    int fd;
    off_t size;
    bool failed;
};

struct stream {
    struct file file;
    uint8_t *packet; /* NULL until the stream's first event, when its file is made */
    size_t used;     /* 0 while no packet is open */
    int64_t begin_ns, last_ns;
};

struct tl_ctf {
    int folder_fd;
    int error;
    int64_t whole_until_ns;
    struct file metadata;
    uint16_t class_ids[TL_RECORD_TYPE_COUNT]; /* the id plus one, or 0 until it is declared */
    uint16_t class_count;
    int cpu_count;
    tl_ctf_interceptor *interceptor;
    void *context;
    unsigned part;
    int64_t part_bytes;
    GString *declarations;   /* all of the metadata */
    struct stream streams[]; /* from TL_STREAM_CLOSING on */
};

static void note_failure(struct tl_ctf *ctf, struct file *file)
{
    file->failed = true;
    ctf->error = ctf->error ?: errno;
}

static void create_file(struct tl_ctf *ctf, const char *name, struct file *file)
{
    file->fd = openat(ctf->folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->fd < 0)
        note_failure(ctf, file);
}

static bool append_whole(struct tl_ctf *ctf, struct file *file, const void *bytes, size_t size)
{
    /* Without its declaration, an event would make the rest of its stream unreadable. */
    if (file->failed || ctf->metadata.failed)
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->fd, (const char *)bytes + done, size - done);

        if (written < 0) {
            note_failure(ctf, file);
            if (ftruncate(file->fd, file->size) != 0)
                ctf->error = errno;
            return false;
        }
        done += written;
    }
    file->size += (off_t)size;
    return true;
}

struct tl_ctf *tl_ctf_create(const char *folder, int cpu_count, GError **error)
{
    struct tl_ctf *ctf =
        g_malloc0(sizeof *ctf + (cpu_count + STREAMS_WITHOUT_CORE) * sizeof *ctf->streams);
    g_autofree char *description = tl_ctf_describe_trace();

    ctf->declarations = g_string_new(description);
    ctf->cpu_count = cpu_count;
    ctf->whole_until_ns = INT64_MAX;
    ctf->folder_fd = mkdir(folder, 0777) == 0 ? open(folder, O_DIRECTORY | O_CLOEXEC) : -1;
    ctf->error = ctf->folder_fd < 0 ? errno : 0;
    create_file(ctf, "metadata", &ctf->metadata);
    append_whole(ctf, &ctf->metadata, description, strlen(description));
    if (ctf->error) {
        tl_fail(error, "cannot write %s: %s", folder, g_strerror(ctf->error));
        g_clear_pointer(&ctf, tl_ctf_destroy);
    }
    return ctf;
}

void tl_ctf_destroy(struct tl_ctf *ctf)
{
    if (!ctf)
        return;
    for (int i = 0; i < ctf->cpu_count + STREAMS_WITHOUT_CORE; i++) {
        if (ctf->streams[i].packet)
            close(ctf->streams[i].file.fd);
        g_free(ctf->streams[i].packet);
    }
    g_string_free(ctf->declarations, true);
    close(ctf->metadata.fd);
    close(ctf->folder_fd);
    g_free(ctf);
}

static uint16_t class_id(struct tl_ctf *ctf, enum tl_record_type type)
{
    if (!ctf->class_ids[type]) {
        g_autofree char *description =
            tl_ctf_describe_class(&tl_record_classes[type], ctf->class_count);

        append_whole(ctf, &ctf->metadata, description, strlen(description));
        g_string_append(ctf->declarations, description);
        ctf->class_ids[type] = ++ctf->class_count;
    }
    return ctf->class_ids[type] - 1;
}

static void end_packet(struct tl_ctf *ctf, int number)
{
    struct stream *stream = &ctf->streams[number + STREAMS_WITHOUT_CORE];
    struct tl_ctf_packet_header header = {
        .magic = TL_CTF_MAGIC,
        .begin_ns = stream->begin_ns,
        .end_ns = stream->last_ns,
        .content_bits = stream->used * 8,
        .packet_bits = stream->used * 8,
        .cpu = MAX(number, 0),
    };

    if (!stream->used)
        return;
    memcpy(stream->packet, &header, sizeof header);
    if (!append_whole(ctf, &stream->file, stream->packet, stream->used))
        ctf->whole_until_ns = MIN(ctf->whole_until_ns, stream->begin_ns);
    stream->used = 0;
}

static char *name_stream(const struct tl_ctf *ctf, int number)
{
    g_autofree char *part = ctf->part ? g_strdup_printf("_%u", ctf->part) : g_strdup("");

    if (number == TL_STREAM_CLOSING)
        return g_strdup(CLOSING_FILE);
    if (number == TL_STREAM_DEFINITIONS)
        return g_strdup_printf(TL_DEFINITIONS_CHANNEL "_0%s", part);
    return g_strdup_printf(TL_EVENTS_CHANNEL "_%d%s",
                           number >= 0 ? number : ctf->cpu_count - 1 - number, part);
}

static void create_stream(struct tl_ctf *ctf, int number, struct stream *stream)
{
    g_autofree char *name = name_stream(ctf, number);

    /* A snapshot that failed has left its own. */
    if (number == TL_STREAM_CLOSING)
        unlinkat(ctf->folder_fd, name, 0);
    create_file(ctf, name, &stream->file);
    stream->packet = g_malloc(PACKET_BYTES);
}

/* Leaves room for `size` bytes of payload at the stream's `used`. */
static struct stream *begin_event(struct tl_ctf *ctf, struct tl_place place,
                                  enum tl_record_type type, size_t size)
{
    struct stream *stream = &ctf->streams[place.stream + STREAMS_WITHOUT_CORE];
    struct tl_ctf_event_header header = {class_id(ctf, type), MAX(place.time_ns, stream->last_ns)};

    if (!stream->packet)
        create_stream(ctf, place.stream, stream);
    if (stream->used + sizeof header + size > PACKET_BYTES)
        end_packet(ctf, place.stream);
    if (!stream->used) {
        stream->used = sizeof(struct tl_ctf_packet_header);
        stream->begin_ns = header.time_ns;
        ctf->part_bytes += (int64_t)stream->used;
    }
    stream->last_ns = header.time_ns;
    memcpy(stream->packet + stream->used, &header, sizeof header);
    stream->used += sizeof header;
    ctf->part_bytes += (int64_t)(sizeof header + size);
    return stream;
}

void tl_ctf_write_record(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                         const void *record)
{
    uint8_t payload[TL_MAX_RECORD_BYTES];

    tl_ctf_write_encoded(ctf, place, type, payload, tl_record_encode(type, record, payload));
}

void tl_ctf_write_encoded(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                          const uint8_t *payload, size_t size)
{
    if (ctf->interceptor)
        ctf->interceptor(ctf->context, place, type, payload, size);
    else
        tl_ctf_store(ctf, place, type, payload, size);
}

void tl_ctf_intercept(struct tl_ctf *ctf, tl_ctf_interceptor *interceptor, void *context)
{
    ctf->interceptor = interceptor;
    ctf->context = context;
}

void tl_ctf_store(struct tl_ctf *ctf, struct tl_place place, enum tl_record_type type,
                  const uint8_t *payload, size_t size)
{
    struct stream *stream = begin_event(ctf, place, type, size);

    memcpy(stream->packet + stream->used, payload, size);
    stream->used += size;
}

void tl_ctf_flush(struct tl_ctf *ctf)
{
    for (int number = TL_STREAM_CLOSING; number < ctf->cpu_count; number++)
        end_packet(ctf, number);
}

GPtrArray *tl_ctf_end_part(struct tl_ctf *ctf, int64_t *bytes)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    tl_ctf_flush(ctf);
    *bytes = 0;
    for (int number = TL_STREAM_CLOSING; number < ctf->cpu_count; number++) {
        struct stream *stream = &ctf->streams[number + STREAMS_WITHOUT_CORE];

        if (!stream->packet)
            continue;
        if (number != TL_STREAM_CLOSING) {
            g_ptr_array_add(names, name_stream(ctf, number));
            *bytes += stream->file.size;
        }
        close(stream->file.fd);
        g_free(stream->packet);
        *stream = (struct stream){0};
    }
    ctf->part++;
    ctf->part_bytes = 0;
    return names;
}

int64_t tl_ctf_part_bytes(const struct tl_ctf *ctf)
{
    return ctf->part_bytes;
}

int64_t tl_ctf_latest_ns(const struct tl_ctf *ctf)
{
    int64_t latest_ns = 0;

    for (int i = 0; i < ctf->cpu_count + STREAMS_WITHOUT_CORE; i++)
        latest_ns = MAX(latest_ns, ctf->streams[i].last_ns);
    return latest_ns;
}

bool tl_ctf_conclude(struct tl_ctf *ctf, const char *folder, GError **error)
{
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    g_autofree char *closing = g_strdup_printf("%s/" TL_EVENTS_CHANNEL "_%d", folder,
                                               ctf->cpu_count - 1 - TL_STREAM_CLOSING);

    if (renameat(ctf->folder_fd, CLOSING_FILE, AT_FDCWD, closing) != 0 && errno != ENOENT)
        return tl_fail_errno(error, "cannot create %s", closing);
    return g_file_set_contents_full(metadata, ctf->declarations->str, -1, G_FILE_SET_CONTENTS_NONE,
                                    0666, error);
}

int tl_ctf_error(const struct tl_ctf *ctf)
{
    return ctf->error;
}

int64_t tl_ctf_whole_until_ns(const struct tl_ctf *ctf)
{
    return ctf->whole_until_ns;
}
