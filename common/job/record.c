#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/retry.h"
#include "job/record.h"
#include "proc/descriptors.h"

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

static int
memfd_open(const struct descriptor *each, void *context)
{
	int *fd = context;

	if (!descriptor_is_memfd(each, RECORD_FILE))
		return 0;
	/* The flags are for a descriptor that changes under us. */
	*fd = descriptor_open(each->tid, each->fd,
	    O_RDONLY | O_NONBLOCK | O_NOCTTY);
	return 1;
}

int
record_open(pid_t keeper)
{
	int fd = -1;

	if (descriptors_each(keeper, memfd_open, &fd) == 0)
		errno = ENOENT;
	return fd;
}
