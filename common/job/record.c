#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/retry.h"
#include "job/record.h"
#include "proc/procfs.h"

/* A request is one int: the signal, a flag for seconds, and the grace. */
enum {
	SIGNAL_MASK = 0x7f,
	IN_SECONDS = 0x80,
	GRACE_SHIFT = 8,
	GRACE_NEVER = 0x7fffff
};

bool
record_id_valid(const char *id)
{
	return id[0] >= 'a' &&
	    strspn(id, "0123456789abcdef") == JOB_ID_LENGTH &&
	    id[JOB_ID_LENGTH] == '\0';
}

/* What reads as a number is a pid, or a mistake for one. */
bool
record_name_valid(const char *text)
{
	const char *bare = text + strspn(text, " \t\r\n");

	bare += bare[0] == '-' || bare[0] == '+';
	return strlen(text) <= JOB_NAME_MAX &&
	    bare[strspn(bare, " \t\r\n0123456789")] != '\0';
}

bool
record_valid(const struct record *r)
{
	return memcmp(r->magic, RECORD_MAGIC, sizeof(r->magic)) == 0 &&
	    r->id[JOB_ID_LENGTH] == '\0' && record_id_valid(r->id) &&
	    r->name[JOB_NAME_MAX] == '\0' && r->grace >= 0 &&
	    (r->grace <= DURATION_MAX || r->grace == NEVER) && r->signal > 0 &&
	    r->signal < NSIG && r->state >= RECORD_RUNNING &&
	    r->state <= RECORD_FAILED;
}

int
record_read(int fd, struct record *record)
{
	struct record found;
	const int length = RETRY(pread(fd, &found, sizeof(found), 0));

	if (length == -1)
		return -1;
	if (length != sizeof(found) || !record_valid(&found)) {
		errno = EBADMSG;
		return -1;
	}
	*record = found;
	return 0;
}

int
record_write(int fd, const struct record *record)
{
	return RETRY(pwrite(fd, record, sizeof(*record), 0)) ==
		sizeof(*record) ?
	    0 :
	    -1;
}

const char *
record_keeper_id(const char *process_name)
{
	const size_t prefix = strlen(KEEPER_PREFIX);

	if (strncmp(process_name, KEEPER_PREFIX, prefix) != 0 ||
	    !record_id_valid(process_name + prefix))
		return NULL;
	return process_name + prefix;
}

static int
memfd_open(const struct procfs_fd *each, void *context)
{
	char file[32];
	int *fd = context;

	if (strcmp(each->link, "/memfd:" RECORD_FILE " (deleted)") != 0)
		return 0;
	/* The flags are for a descriptor that changes under us. */
	snprintf(file, sizeof(file), "fd/%d", each->fd);
	*fd = procfs_open(each->tid, file, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	return 1;
}

int
record_open(pid_t keeper)
{
	int fd = -1;

	if (procfs_each_fd(keeper, memfd_open, &fd) == 0)
		errno = ENOENT;
	return fd;
}

int
request_pack(struct request request)
{
	if (request.grace < GRACE_NEVER)
		return request.signal | (int)request.grace << GRACE_SHIFT;
	if (request.grace / SECOND >= GRACE_NEVER)
		return request.signal | GRACE_NEVER << GRACE_SHIFT;
	return request.signal | IN_SECONDS |
	    (int)(request.grace / SECOND) << GRACE_SHIFT;
}

struct request
request_unpack(int value)
{
	msec_t grace = (unsigned)value >> GRACE_SHIFT & GRACE_NEVER;

	if (grace == GRACE_NEVER)
		grace = NEVER;
	else if (value & IN_SECONDS)
		grace *= SECOND;
	return (struct request){ value & SIGNAL_MASK, grace };
}
