#include "ctf.h"

#include "metadata.h"
#include "tracer/record/system/failure.h"

#include <threadlane/recording.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PACKET_BYTES = 128 * 1024,
    STREAMS_WITHOUT_CORE = -TL_STREAM_DEFINITIONS,
};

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
    GPtrArray *classes;     /* by id; too few to be worth hashing */
    unsigned recent_ids[2]; /* those of a flood, such as switches in and out, take no search */
    struct tl_ctf_class record_classes[TL_RECORD_TYPE_COUNT];
    int cpu_count;
    struct stream streams[]; /* from TL_STREAM_DEFINITIONS on */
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

    ctf->cpu_count = cpu_count;
    ctf->whole_until_ns = INT64_MAX;
    ctf->classes = g_ptr_array_new();
    for (size_t i = 0; i < TL_RECORD_TYPE_COUNT; i++) {
        const struct tl_record_class *class = &tl_record_classes[i];

        ctf->record_classes[i] = (struct tl_ctf_class){
            g_strconcat("threadlane:", class->name, NULL), class->fields, class->field_count};
    }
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
    for (size_t i = 0; i < TL_RECORD_TYPE_COUNT; i++)
        g_free((char *)ctf->record_classes[i].name);
    g_ptr_array_unref(ctf->classes);
    close(ctf->metadata.fd);
    close(ctf->folder_fd);
    g_free(ctf);
}

static uint16_t find_class(struct tl_ctf *ctf, const struct tl_ctf_class *class)
{
    unsigned id = 0;

    for (; id < ctf->classes->len; id++) {
        if (ctf->classes->pdata[id] == class)
            return id;
    }

    g_autofree char *description = tl_ctf_describe_class(class, id);

    append_whole(ctf, &ctf->metadata, description, strlen(description));
    g_ptr_array_add(ctf->classes, (void *)class);
    return id;
}

static uint16_t class_id(struct tl_ctf *ctf, const struct tl_ctf_class *class)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(ctf->recent_ids) && ctf->classes->len; i++) {
        if (ctf->classes->pdata[ctf->recent_ids[i]] == class)
            return ctf->recent_ids[i];
    }
    ctf->recent_ids[1] = ctf->recent_ids[0];
    return ctf->recent_ids[0] = find_class(ctf, class);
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

static void create_stream(struct tl_ctf *ctf, int number, struct stream *stream)
{
    g_autofree char *name =
        number == TL_STREAM_DEFINITIONS
            ? g_strdup(TL_DEFINITIONS_CHANNEL "_0")
            : g_strdup_printf(TL_EVENTS_CHANNEL "_%d",
                              number >= 0 ? number : ctf->cpu_count - 1 - number);

    create_file(ctf, name, &stream->file);
    stream->packet = g_malloc(PACKET_BYTES);
}

/* Leaves room for `size` bytes of payload at the stream's `used`. */
static struct stream *begin_event(struct tl_ctf *ctf, struct tl_place place,
                                  const struct tl_ctf_class *class, size_t size)
{
    struct stream *stream = &ctf->streams[place.stream + STREAMS_WITHOUT_CORE];
    struct tl_ctf_event_header header = {class_id(ctf, class), MAX(place.time_ns, stream->last_ns)};

    if (!stream->packet)
        create_stream(ctf, place.stream, stream);
    if (stream->used + sizeof header + size > PACKET_BYTES)
        end_packet(ctf, place.stream);
    if (!stream->used) {
        stream->used = sizeof(struct tl_ctf_packet_header);
        stream->begin_ns = header.time_ns;
    }
    stream->last_ns = header.time_ns;
    memcpy(stream->packet + stream->used, &header, sizeof header);
    stream->used += sizeof header;
    return stream;
}

static uint8_t *encode_value(uint8_t *out, enum tl_record_field_type type, union tl_ctf_value value)
{
    switch (type) {
    case TL_RECORD_FIELD_U8:
        *out = value.number;
        return out + 1;
    case TL_RECORD_FIELD_I32:
    case TL_RECORD_FIELD_U32:
        return mempcpy(out, &(uint32_t){value.number}, sizeof(uint32_t));
    case TL_RECORD_FIELD_U64:
        return mempcpy(out, &value.number, sizeof value.number);
    case TL_RECORD_FIELD_TEXT:
        out = mempcpy(out, value.text, strnlen(value.text, TL_MAX_TEXT_BYTES));
        *out = '\0';
        return out + 1;
    default:
        g_assert_not_reached();
    }
}

void tl_ctf_write(struct tl_ctf *ctf, struct tl_place place, const struct tl_ctf_class *class,
                  const union tl_ctf_value *values)
{
    struct stream *stream =
        begin_event(ctf, place, class, class->field_count * (TL_MAX_TEXT_BYTES + 1));
    uint8_t *out = stream->packet + stream->used;

    for (size_t i = 0; i < class->field_count; i++)
        out = encode_value(out, class->fields[i].type, values[i]);
    stream->used = out - stream->packet;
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
    struct stream *stream = begin_event(ctf, place, &ctf->record_classes[type], size);

    memcpy(stream->packet + stream->used, payload, size);
    stream->used += size;
}

void tl_ctf_flush(struct tl_ctf *ctf)
{
    for (int number = TL_STREAM_DEFINITIONS; number < ctf->cpu_count; number++)
        end_packet(ctf, number);
}

int tl_ctf_error(const struct tl_ctf *ctf)
{
    return ctf->error;
}

int64_t tl_ctf_whole_until_ns(const struct tl_ctf *ctf)
{
    return ctf->whole_until_ns;
}
