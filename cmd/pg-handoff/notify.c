#include <sys/stat.h>

#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/retry.h"
#include "base/text.h"
#include "net/slot.h"
#include "notify.h"
#include "proc/proc.h"

#define FOLDER "pg-handoff."

/*
 * Where the folders go.  A service may have several runtime directories.  A
 * server may leave root for another user, who must still get through.
 */
static void
base_format(char path[ADDRESS_SIZE], const char *rest)
{
	const char *named = getenv("RUNTIME_DIRECTORY") ?:
	    getenv("TMPDIR")				?:
							  "";
	char base[ADDRESS_SIZE];
	struct stat st;

	snprintf(base, sizeof(base), "%.*s", (int)strcspn(named, ":"), named);
	const bool fit = base[0] == '/' && strlen(base) <= 64 &&
	    stat(base, &st) == 0 && (geteuid() != 0 || (st.st_mode & S_IXOTH));

	snprintf(path, ADDRESS_SIZE, "%.64s/" FOLDER "%s", fit ? base : "/tmp",
	    rest);
}

void
notify_sweep(void)
{
	char pattern[ADDRESS_SIZE];
	struct address address;
	struct stat st;
	glob_t found;

	base_format(pattern, "*/*");
	if (glob(pattern, GLOB_NOSORT, nullptr, &found) != 0)
		return;
	for (char **path = found.gl_pathv; *path != nullptr; path++)
		if (address_parse_unix(*path, &address) == nullptr &&
		    lstat(dirname(*path), &st) == 0 && S_ISDIR(st.st_mode) &&
		    st.st_uid == geteuid() && slot_remove_stale(&address))
			rmdir(*path);
	globfree(&found);
}

/*
 * A member may have changed its user, so anyone may write to the socket; but
 * its name is secret.  The kernel shows all users the name that a socket was
 * bound to, so it is renamed afterwards.  The sticky bit keeps cleaners away.
 */
static int
path_bind(struct notify *notify)
{
	char folder[ADDRESS_SIZE], first[ADDRESS_SIZE] = "";
	struct address address;
	unsigned long long secret;

	base_format(folder, "XXXXXX");
	if (getentropy(&secret, sizeof(secret)) == -1 ||
	    mkdtemp(folder) == nullptr)
		return -1;
	text_append(first, sizeof(first), "%s/notify", folder);
	text_append(notify->name, sizeof(notify->name), "%s/%016llx", folder,
	    secret);
	if (address_parse_unix(first, &address) == nullptr &&
	    bind(notify->fd, &address.any, address.length) == 0 &&
	    chmod(first, S_ISVTX | 0666) == 0 && chmod(folder, 0711) == 0 &&
	    rename(first, notify->name) == 0)
		return 0;
	unlink(first);
	rmdir(folder);
	notify->name[0] = '\0';
	return -1;
}

/* With nowhere to write, an abstract name serves most servers. */
static int
abstract_bind(struct notify *notify)
{
	struct address address = { .un.sun_family = AF_UNIX };

	if (bind(notify->fd, &address.any, sizeof(sa_family_t)) == -1 ||
	    address_of(notify->fd, &address) == -1 ||
	    address_path(&address) != nullptr)
		return -1;
	address_format_bare(&address, notify->name);
	return 0;
}

int
notify_open(struct notify *notify)
{
	const int on = 1;

	*notify = (struct notify){
		.fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
		    0)
	};
	if (notify->fd == -1 ||
	    setsockopt(notify->fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) ==
		-1)
		return -1;
	return path_bind(notify) == 0 ? 0 : abstract_bind(notify);
}

void
notify_close(struct notify *notify)
{
	if (notify->name[0] == '/' && RETRY(unlink(notify->name)) == 0)
		RETRY(rmdir(dirname(notify->name)));
	notify->name[0] = '\0';
	fd_close(notify->fd);
	notify->fd = -1;
}

size_t
notice_find(const char *notice, const char *start, const char **line)
{
	for (*line = notice; **line != '\0'; *line += **line == '\n') {
		const size_t length = strcspn(*line, "\n");

		if (strncmp(*line, start, strlen(start)) == 0)
			return length;
		*line += length;
	}
	return 0;
}

bool
notice_says_ready(const char *notice)
{
	const char *line;

	return notice_find(notice, "READY=", &line) == strlen("READY=1") &&
	    line[strlen("READY=")] == '1';
}

static void
notice_take(struct notify *notify, const char *notice)
{
	const char *line;
	const size_t length = notice_find(notice, "STATUS=", &line);

	notify->ready |= notice_says_ready(notice);
	if (length > 0)
		snprintf(notify->status, sizeof(notify->status), "%.*s",
		    (int)(length - strlen("STATUS=")),
		    line + strlen("STATUS="));
}

/* A sender that has ended cannot be traced, but it did know the secret name. */
static bool
is_member(const struct notify *notify, pid_t guard, pid_t sender)
{
	struct proc proc = { .ppid = sender };

	while (proc.ppid > 1 && proc.ppid != guard)
		if (proc_read(proc.ppid, &proc) == -1 ||
		    proc.state == PROC_UNKNOWN)
			return notify->name[0] == '/';
	return proc.ppid == guard;
}

/* There is room for credentials only, so the kernel closes any descriptors. */
bool
notify_read(struct notify *notify, pid_t guard, char notice[NOTICE_SIZE])
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
	struct iovec data = { notice, NOTICE_SIZE - 1 };
	struct msghdr message = { .msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control) };
	const ssize_t length = notify->fd != -1 ?
	    recvmsg(notify->fd, &message, MSG_CMSG_CLOEXEC) :
	    -1;
	const struct cmsghdr *header =
	    length > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
	struct ucred sender;

	if (header == nullptr || header->cmsg_type != SCM_CREDENTIALS ||
	    (message.msg_flags & MSG_TRUNC))
		return false;
	notice[length] = '\0';
	memcpy(&sender, CMSG_DATA(header), sizeof(sender));
	if (sender.uid != geteuid() && !is_member(notify, guard, sender.pid))
		return false;
	notice_take(notify, notice);
	return true;
}
