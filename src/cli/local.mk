# What the commands share.
noinst_LTLIBRARIES += libcli.la
libcli_la_SOURCES = \
	src/cli/files.c src/cli/files.h \
	src/cli/options.c src/cli/options.h \
	src/cli/process.c src/cli/process.h
COMMAND_LIBS = libcli.la libcore.la
