#include "daemon/regions/receiver.h"

#include "daemon/regions/region.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    WireMessageKind kind;
    uint32_t size;
    bool has_descriptor;
} Form;

static const Form *form_of(const WireMessageHeader *header) {
    static const Form forms[] = {
        {WIRE_MESSAGE_REGION, 0, true},
        {WIRE_MESSAGE_MODULE_FILE, sizeof(WireModuleFile), true},
        {WIRE_MESSAGE_REFUSAL, sizeof(WireHeader), false},
        {WIRE_MESSAGE_KEY, sizeof(WireKey), false},
        {WIRE_MESSAGE_TIMERS, sizeof(WireIdentity), true},
        {WIRE_ORDER_STATUS, 0, false},
        {WIRE_ORDER_SYNC, 0, false},
        {WIRE_ORDER_STOP, 0, false},
        {WIRE_ORDER_BEGIN_RUN, sizeof(WireRun), false},
        {WIRE_ORDER_END_RUN, sizeof(WireRun), false},
        {WIRE_ORDER_PAUSE, sizeof(WirePause), false},
        {WIRE_ORDER_WATCH, sizeof(WireWatch), false},
        {WIRE_ORDER_UNWATCH, sizeof(WireWatch), false},
    };
    for (const Form *form = forms; form < forms + G_N_ELEMENTS(forms); form++)
        if (header->magic == WIRE_MESSAGE_MAGIC && header->version == WIRE_VERSION && header->kind == form->kind &&
            header->size == form->size)
            return form;
    return NULL;
}

static void take_ancillary(struct msghdr *received, Message *message) {
    for (struct cmsghdr *part = CMSG_FIRSTHDR(received); part; part = CMSG_NXTHDR(received, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS) {
            struct ucred sender;
            memcpy(&sender, CMSG_DATA(part), sizeof sender);
            message->pid = sender.pid;
        }
        for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at + sizeof(int)) <= part->cmsg_len;
             at += sizeof(int)) {
            if (message->fd >= 0)
                close(message->fd);
            memcpy(&message->fd, CMSG_DATA(part) + at, sizeof(int));
        }
    }
}

/* Never reads past the message, so that a descriptor cannot come with the wrong one. */
static Received read_part(Receiver *receiver, int socket, void *into, size_t size) {
    alignas(struct cmsghdr) char ancillary[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int))];
    struct msghdr received = {.msg_iov = &(struct iovec){into, size},
                              .msg_iovlen = 1,
                              .msg_control = ancillary,
                              .msg_controllen = sizeof ancillary};
    ssize_t count = recvmsg(socket, &received, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (count <= 0)
        return count < 0 && (errno == EAGAIN || errno == EINTR) ? RECEIVED_TOO_LITTLE : RECEIVED_END;
    take_ancillary(&received, receiver->message);
    receiver->received += (size_t)count;
    return (size_t)count == size ? RECEIVED_MESSAGE : RECEIVED_TOO_LITTLE;
}

static bool check_run(WireRun *run) {
    WireSampling *sampling = &run->sampling;
    run->label[WIRE_LABEL_SIZE - 1] = run->rules[WIRE_RULES_SIZE - 1] = '\0';
    for (size_t i = 0; i < WIRE_MAX_COUNTERS; i++)
        sampling->counters[i].name[WIRE_COUNTER_NAME_SIZE - 1] = '\0';
    bool has_rate = sampling->rate_hz > 0 && sampling->rate_hz <= WIRE_MAX_RATE_HZ;
    return region_check_identity(&run->recorder) && sampling->target_count <= WIRE_MAX_TARGETS &&
           sampling->counter_count <= WIRE_MAX_COUNTERS && (has_rate || !sampling->counter_count);
}

static Received read_message(Receiver *receiver, int socket) {
    Message *message = receiver->message;
    const size_t header_size = sizeof message->header;
    Received result = RECEIVED_MESSAGE;
    if (receiver->received < header_size)
        result = read_part(receiver, socket, (char *)&message->header + receiver->received,
                           header_size - receiver->received);
    if (result != RECEIVED_MESSAGE)
        return result;
    const Form *form = form_of(&message->header);
    if (!form)
        return RECEIVED_NONSENSE;
    size_t done = receiver->received - header_size;
    if (done < form->size &&
        (result = read_part(receiver, socket, (char *)&message->body + done, form->size - done)) != RECEIVED_MESSAGE)
        return result;
    if (form->size == sizeof(WireRun) && !check_run(&message->body.run))
        return RECEIVED_NONSENSE;
    if (form->size == sizeof(WireWatch) && !wire_watch_is_sound(&message->body.watch))
        return RECEIVED_NONSENSE;
    return form->has_descriptor == (message->fd >= 0) ? RECEIVED_MESSAGE : RECEIVED_NONSENSE;
}

Received receiver_read(Receiver *receiver, int socket, Message *message) {
    if (!receiver->message) {
        receiver->message = g_new0(Message, 1);
        receiver->message->fd = -1;
    }
    Received result = read_message(receiver, socket);
    if (result == RECEIVED_MESSAGE) {
        *message = *receiver->message;
        receiver->message->fd = -1;
    }
    if (result != RECEIVED_TOO_LITTLE || receiver->received == 0)
        receiver_clear(receiver);
    return result;
}

void receiver_clear(Receiver *receiver) {
    if (receiver->message && receiver->message->fd >= 0)
        close(receiver->message->fd);
    g_free(receiver->message);
    *receiver = (Receiver){0};
}
