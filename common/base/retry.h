/* For a step of a clean-up, which a passing shortage must not make us skip. */
#pragma once

/* Makes a call that gives -1 on failure, up to three times. */
#define RETRY(call)                                                   \
	({                                                            \
		int result_, tries_ = 3;                              \
		while ((result_ = (int)(call)) == -1 && --tries_ > 0) \
			continue;                                     \
		result_;                                              \
	})
