#include <stdio.h>

#include "base/text.h"
#include "duration.h"

const char *
duration_format(msec_t duration, char text[DURATION_SIZE])
{
	const long long seconds = duration / SECOND;
	const bool hours = seconds >= 3600;
	const long long parts = hours ? seconds / 60 : seconds;

	if (duration > 0 && seconds == 0)
		snprintf(text, DURATION_SIZE, "%dms", (int)duration);
	else if (seconds < 60)
		snprintf(text, DURATION_SIZE, "%gs", (double)duration / SECOND);
	else {
		snprintf(text, DURATION_SIZE, "%lld%c", parts / 60,
		    hours ? 'h' : 'm');
		if (parts % 60 != 0)
			text_append(text, DURATION_SIZE, "%lld%c", parts % 60,
			    hours ? 'm' : 's');
	}
	return text;
}
