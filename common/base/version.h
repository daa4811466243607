/* The one place for the version: the Makefile reads it here too. */
#define VERSION "0.2.0"
