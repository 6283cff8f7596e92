#include "tap/proxy/peer.h"

#include <glib.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    struct ucred owner;
    uint64_t inode; /* of a TCP peer, whose process takes a search */
} Peer;

static bool ask_kernel(const struct sockaddr_in *theirs, const struct sockaddr_in *ours, Peer *peer)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
        {AF_INET, IPPROTO_TCP, .idiag_states = UINT32_MAX,
         .id = {theirs->sin_port,
                ours->sin_port,
                {theirs->sin_addr.s_addr},
                {ours->sin_addr.s_addr},
                0,
                {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return false;
    bool is_found = send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                    answer.body.id.idiag_dport == ours->sin_port;
    close(kernel);
    if (is_found)
        *peer = (Peer){{.uid = answer.body.idiag_uid}, answer.body.idiag_inode};
    return peer->inode != 0;
}

/* For kernels that do not answer the above; it takes milliseconds. After the addresses a line has the state,
 * the queues, a timer, retransmits, uid, timeout and inode. A socket that was closed has no inode, and seems
 * to be root's. */
static bool find_in_table(const char *path, const char *addresses, Peer *peer)
{
    enum { UID = 4, INODE = 6 };
    g_autofree char *table = NULL;
    const char *line = g_file_get_contents(path, &table, NULL, NULL) ? strstr(table, addresses) : NULL;
    if (!line)
        return false;
    line += strlen(addresses);
    for (int field = 0; field <= INODE; field++, line += strcspn(line, " ")) {
        line += strspn(line, " ");
        if (field == UID)
            peer->owner.uid = (uid_t)g_ascii_strtoull(line, NULL, 10);
        peer->inode = g_ascii_strtoull(line, NULL, 10);
    }
    return peer->inode != 0;
}

static bool find_peer(int socket, Peer *peer)
{
    struct sockaddr_in ours = {0}, theirs = {0};
    if (getsockname(socket, (struct sockaddr *)&ours, &(socklen_t){sizeof ours}) != 0)
        return false;
    if (ours.sin_family == AF_UNIX)
        return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer->owner, &(socklen_t){sizeof peer->owner}) ==
               0;
    if (getpeername(socket, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs}) != 0)
        return false;
    if (ask_kernel(&theirs, &ours, peer))
        return true;
    g_autofree char *mapped = g_strdup_printf("%016X%08X", 0, htonl(0xFFFF));
    for (int six = 0; six < 2; six++) {
        const char *prefix = six ? mapped : "";
        g_autofree char *addresses =
            g_strdup_printf(": %s%08X:%04X %s%08X:%04X ", prefix, theirs.sin_addr.s_addr,
                            ntohs(theirs.sin_port), prefix, ours.sin_addr.s_addr, ntohs(ours.sin_port));
        if (find_in_table(six ? "/proc/net/tcp6" : "/proc/net/tcp", addresses, peer))
            return true;
    }
    return false;
}

bool peer_is_our_user(int socket)
{
    Peer peer = {0};
    return find_peer(socket, &peer) && peer.owner.uid == geteuid();
}

static bool has_open(const char *process, const char *file)
{
    g_autofree char *folder = g_build_filename("/proc", process, "fd", NULL);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *target = g_file_read_link(path, NULL);
        if (g_strcmp0(target, file) == 0)
            return true;
    }
    return false;
}

int peer_process(int socket)
{
    Peer peer = {0};
    if (!find_peer(socket, &peer) || !peer.inode)
        return peer.owner.pid;
    g_autofree char *file = g_strdup_printf("socket:[%" G_GUINT64_FORMAT "]", peer.inode);
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));)
        if (g_ascii_isdigit(*name) && has_open(name, file))
            return (int)g_ascii_strtoll(name, NULL, 10);
    return 0;
}
