c_tests += tests/solver/forecast tests/solver/passes tests/solver/rounding
tests_solver_forecast_SOURCES = tests/solver/forecast.c
tests_solver_forecast_LDADD = $(TEST_LIBS)
tests_solver_passes_SOURCES = tests/solver/passes.c
tests_solver_passes_LDADD = $(LEARN_TEST_LIBS)
tests_solver_rounding_SOURCES = tests/solver/rounding.c
tests_solver_rounding_LDADD = $(TEST_LIBS)

shell_tests += tests/solver/objectives.sh
