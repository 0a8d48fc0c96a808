AC_PREREQ([2.69])
AC_INIT([clsvm], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_OPENMP

AC_SEARCH_LIBS([exp], [m])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([OPENCL], [OpenCL])
PKG_CHECK_MODULES([CHECK], [check], [],
    [AC_MSG_NOTICE([Check was not found; only make check needs it])])

# Tests that cap memory or preload a library cannot run under a sanitizer.
AS_CASE([$CFLAGS], [*-fsanitize=*], [SANITIZED=yes], [SANITIZED=no])
AC_SUBST([SANITIZED])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
