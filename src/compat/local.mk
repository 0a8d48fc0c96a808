# The two installed libraries. Each holds all of libcore, and exports only its own names.
lib_LTLIBRARIES += libclsvm.la
libclsvm_la_SOURCES =
libclsvm_la_LIBADD = libcore.la
libclsvm_la_LDFLAGS = -version-info 0:0:0 -no-undefined -export-symbols-regex '^clsvm_'
include_HEADERS = src/clsvm.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = clsvm.pc

# In folders of their own, so that they never hide a system's LIBSVM.
pkglib_LTLIBRARIES = libsvm.la
libsvm_la_SOURCES = \
	src/compat/convert.c src/compat/convert.h \
	src/compat/one_row.c \
	src/compat/svm.c
libsvm_la_LIBADD = libcore.la
libsvm_la_LDFLAGS = -version-info 4:0:0 -no-undefined -export-symbols-regex '^(svm_|libsvm_version)'
pkginclude_HEADERS = src/compat/svm.h
