#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "reader.h"

void
reader_close(struct reader *reader)
{
	fd_close(reader->fd);
	reader->fd = -1;
}

/* One read a turn, so that a peer that never stops cannot hold the loop. */
void
reader_fill(struct reader *reader)
{
	if (reader->fd == -1)
		return;
	const ssize_t length = read(reader->fd, reader->text + reader->used,
	    sizeof(reader->text) - reader->used);

	if (length > 0)
		reader->used += (size_t)length;
	else if (length == 0 || errno == ECONNRESET)
		reader_close(reader);
}

enum line
reader_next(struct reader *reader, char line[LINE_SIZE])
{
	const char *end = memchr(reader->text, '\n', reader->used);

	if (end == nullptr && reader->used < sizeof(reader->text))
		return LINE_NONE;
	if (end == nullptr) {
		reader->used = 0;
		reader->overlong = true;
		return LINE_BAD;
	}

	size_t length = (size_t)(end - reader->text);
	const bool bad =
	    reader->overlong || memchr(reader->text, '\0', length) != nullptr;

	memcpy(line, reader->text, length);
	reader->used -= length + 1;
	memmove(reader->text, end + 1, reader->used);
	reader->overlong = false;
	line[length - (length > 0 && line[length - 1] == '\r')] = '\0';
	return bad ? LINE_BAD : LINE_WHOLE;
}
