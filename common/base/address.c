#include <sys/stat.h>

#include <arpa/inet.h>

#include <netdb.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/address.h"
#include "base/parse.h"

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

static const char forms[] =
    "PORT, HOST:PORT, [::1]:PORT, udp:HOST:PORT, unix:PATH or unix:@NAME";

const char *
address_parse_unix(const char *path, struct address *address)
{
	const size_t length = strlen(path);
	const bool abstract = path[0] == '@';

	memset(address, 0, sizeof(*address));
	if (length == abstract)
		return "a path, or @NAME";
	if (length >= sizeof(address->un.sun_path) + abstract)
		return "a path of at most 107 bytes; a relative one is shorter";
	address->type = SOCK_STREAM;
	address->un.sun_family = AF_UNIX;
	memcpy(address->un.sun_path + abstract, path + abstract,
	    length - abstract);
	address->length = (socklen_t)(PATH_OFFSET + length + !abstract);
	return nullptr;
}

/* A name with both kinds of address means the IPv4 one, as a bare port does. */
static bool
host_resolve(const char *host, int family, struct address *address)
{
	const struct addrinfo hints = { .ai_family = family,
		.ai_socktype = SOCK_STREAM,
		.ai_flags = family == AF_INET6 ? AI_NUMERICHOST : 0 };
	struct addrinfo *found;

	if (getaddrinfo(host, nullptr, &hints, &found) != 0)
		return false;

	const struct addrinfo *best = found;

	for (const struct addrinfo *each = found->ai_next; each != nullptr;
	    each = each->ai_next)
		if (each->ai_family == AF_INET && best->ai_family != AF_INET)
			best = each;
	memcpy(&address->room, best->ai_addr,
	    address->length = best->ai_addrlen);
	freeaddrinfo(found);
	return true;
}

static const char *
host_parse(char *host, struct address *address)
{
	const size_t length = strlen(host);

	if (length == 0)
		return "a host before the colon: 127.0.0.1 for this machine, 0.0.0.0 for all";
	if (host[0] == '[' && host[length - 1] == ']') {
		host[length - 1] = '\0';
		return host_resolve(host + 1, AF_INET6, address) ?
		    nullptr :
		    "an IPv6 address between the brackets";
	}
	if (strpbrk(host, ":/[]") != nullptr)
		return forms;
	address->in.sin_family = AF_INET;
	address->length = sizeof(address->in);
	if (strcmp(host, "*") == 0 ||
	    inet_pton(AF_INET, host, &address->in.sin_addr) == 1)
		return nullptr;
	/* The resolver would read 127.1 or 0 as an address too. */
	if (host[strspn(host, "0123456789.")] == '\0')
		return "an IPv4 address of four numbers up to 255";
	return host_resolve(host, AF_UNSPEC, address) ?
	    nullptr :
	    "a host name that can be resolved";
}

const char *
address_parse(const char *text, struct address *address)
{
	char word[NI_MAXHOST + 16], loopback[] = "127.0.0.1";
	long long port;

	text += strspn(text, " \t");
	if (strncasecmp(text, "unix:", 5) == 0)
		return address_parse_unix(text + 5, address);
	if (parse_word(text, word, sizeof(word)) == -1)
		return forms;

	const bool udp = strncasecmp(word, "udp:", 4) == 0;
	char *host = udp || strncasecmp(word, "tcp:", 4) == 0 ? word + 4 : word;
	char *colon = strrchr(host, ':'),
	     *number = colon != nullptr ? colon + 1 : host;

	if (number[0] == '\0' || number[strspn(number, "0123456789")] != '\0')
		return forms;
	if (parse_number(number, 0, 65535, &port) == -1)
		return "a port from 0 to 65535";
	if (colon != nullptr)
		*colon = '\0';
	memset(address, 0, sizeof(*address));
	address->type = udp ? SOCK_DGRAM : SOCK_STREAM;

	const char *expected =
	    host_parse(colon != nullptr ? host : loopback, address);

	address->in.sin_port =
	    htons((uint16_t)port); /* IPv6 has it in the same place */
	return expected;
}

int
address_of(int fd, struct address *address)
{
	socklen_t size = sizeof(address->type);

	memset(address, 0, sizeof(*address));
	address->length = sizeof(address->room);
	if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &address->type, &size) == -1)
		return -1;
	return getsockname(fd, &address->any, &address->length);
}

int
address_port(const struct address *address)
{
	const sa_family_t family = address->any.sa_family;

	return family == AF_INET || family == AF_INET6 ?
	    ntohs(address->in.sin_port) :
	    0;
}

const char *
address_path(const struct address *address)
{
	return address->any.sa_family == AF_UNIX &&
		address->un.sun_path[0] != '\0' ?
	    address->un.sun_path :
	    nullptr;
}

bool
address_equal(const struct address *a, const struct address *b)
{
	struct stat first, second;

	if (a->type != b->type)
		return false;
	if (a->length == b->length &&
	    memcmp(&a->room, &b->room, a->length) == 0)
		return true;
	return address_path(a) != nullptr && address_path(b) != nullptr &&
	    stat(a->un.sun_path, &first) == 0 &&
	    stat(b->un.sun_path, &second) == 0 &&
	    first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *
address_format_bare(const struct address *address, char text[ADDRESS_SIZE])
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET)
		snprintf(text, ADDRESS_SIZE, "%s:%d",
		    inet_ntop(AF_INET, &address->in.sin_addr, host,
			sizeof(host)),
		    address_port(address));
	else if (address->any.sa_family == AF_INET6)
		snprintf(text, ADDRESS_SIZE, "[%s]:%d",
		    inet_ntop(AF_INET6, &address->in6.sin6_addr, host,
			sizeof(host)),
		    address_port(address));
	else if (address->any.sa_family != AF_UNIX)
		snprintf(text, ADDRESS_SIZE, "family %d",
		    address->any.sa_family);
	else if (address_path(address) != nullptr)
		snprintf(text, ADDRESS_SIZE, "%.108s", address->un.sun_path);
	else
		snprintf(text, ADDRESS_SIZE, "@%.107s",
		    address->un.sun_path + 1);
	return text;
}

const char *
address_format(const struct address *address, char text[ADDRESS_SIZE])
{
	char bare[ADDRESS_SIZE];

	snprintf(text, ADDRESS_SIZE, "%s%.120s",
	    address->any.sa_family == AF_UNIX ? "unix:" :
		address->type == SOCK_DGRAM   ? "udp:" :
						"",
	    address_format_bare(address, bare));
	return text;
}
